"""Tracker.

Frames come from the tests' renderer, which shares nothing with the simulated camera: 8 bits, shot and read noise, and
a 10% gradient in the light. The bound is the Cramér-Rao bound from all pixels of the frame. Gain is the slope of
measured against true position; with a pixel pattern it is taken on noise-free frames after the bead was learned on
noisy ones, for 20 sensors. Times are per frame on one thread, for a ringed bead that grows with the frame, once it has
been learned and followed for 20,000 frames. They include the flags and the estimates of noise and gain. Frames come in
blocks of 10, as in a live run at 1 kHz, or of 2,048, as from a file. The peer is the fastest tool that follows a bead:
OpenCV's moments after a threshold, which give a position and nothing else.
"""

import tempfile
import time

import cv2
import numpy as np

from benchmarks.harness import Row, best_time, duration, headline, ratio_row, run_python
from benchmarks.sampling import Figure, judged, resampled, rms
from rheotrap.tracking import METHODS, Tracker, TrackerSettings, find_beads, warm_up
from tests.tracking.renderer import KINDS, Scene, accuracy, pattern_gain_errors, track

LIVE, FILE = 10, 2048


def run():
    warm_up()
    cv2.setNumThreads(1)
    for size, magnification in ((64, 1), (128, 2), (256, 4)):
        yield from speed(size, magnification)
    for kind in KINDS:
        yield from precision(kind)
    yield from slow_paths()
    yield from first_use()


def precision(kind):
    scene = Scene(kind)
    truth = scene.wander(3000, 1)
    frames = scene.frames(truth)
    found = {method: accuracy(track(frames, method=method)[0], truth) for method in METHODS}
    error, gain = found.pop("template")
    ratio = error / scene.bound()
    excess = Figure(ratio, ratio / np.sqrt(2 * truth.size), ".2f").at_most(1.1)
    off = Figure(np.abs(gain - 1).max(), form=".2%").at_most(0.005)
    text = f"{excess} × the bound ({error:.4f} px), gain off by {off} on the worse axis"
    text += "".join(
        f"; {method} {error / scene.bound():.2f}×, {np.abs(gain - 1).max():.2%}"
        for method, (error, gain) in found.items()
    )
    yield judged(f"{kind} bead", text, "template: ≤ 1.1×, ≤ 0.5%", excess, off)
    errors = [np.abs(pattern_gain_errors(kind, seed)) for seed in range(20)]
    typical, largest = resampled(rms, errors, ".2%").at_most(0.01), Figure(np.max(errors), form=".2%").at_most(0.01)
    text = f"RMS gain error {typical}; worst of 40 axes {largest}"
    yield judged(f"{kind} bead, 0.1 px motion, 2% pixel pattern", text, "≤ 1%", typical, largest)


def film(scene, count):
    return scene.frames(scene.wander(count, 0.5))


def per_frame(frames, block=LIVE, **settings):
    tracker = Tracker(TrackerSettings(**settings))
    for _ in range(1 + 20_000 // len(frames)):
        tracker.track(frames)
    return best_time(lambda: [tracker.track(frames[i : i + block]) for i in range(0, len(frames), block)]) / len(frames)


def speed(size, magnification):
    frames = film(Scene(size=size, magnification=magnification), 2**23 // size**2)
    level = int(1.2 * np.median(frames[0]))
    peer = best_time(lambda: [cv2.moments(cv2.threshold(frame, level, 0, cv2.THRESH_TOZERO)[1]) for frame in frames])
    for method, block in (("template", LIVE), ("centroid", LIVE), ("radial", LIVE), ("template", FILE)):
        case = (
            f"tracking {size}×{size}, {method}, {'live' if block == LIVE else 'from a file'}, against OpenCV's moments"
        )
        row = ratio_row(case, per_frame(frames, block, method=method), peer / len(frames), 2)
        yield (
            Row(row.case, row.measured)
            if method == "radial"
            else headline(row, (size, method, block) == (64, "template", LIVE))
        )


def first_use():
    source = "import os; os.environ['NUMBA_CACHE_DIR'] = {!r}; from rheotrap.tracking import warm_up; warm_up()"
    with tempfile.TemporaryDirectory() as cache:
        yield Row("starting the tracker for the first time, which compiles it", str(run_python(source.format(cache))))
        yield Row("starting it again", str(run_python(source.format(cache))))


def slow_paths():
    yield Row("64×64, 16 bits", duration(per_frame(film(Scene(bits=16), 1000))))
    yield Row("64×64, one frame a call", duration(per_frame(film(Scene(), 1000), block=1)))
    pair = np.concatenate([film(Scene(seed=seed, gradient=0), 1000) for seed in range(2)], axis=2)
    both = per_frame(pair, reference=(96, 32))
    yield Row("128×64, with a reference bead", duration(both), "< 100 µs", both < 1e-4)
    scene = Scene(size=512)
    frames = film(scene, 60)
    yield Row("512×512 field, the bead of 64×64", duration(per_frame(frames)))
    yield Row("512×512 field, finding the beads", duration(best_time(lambda: find_beads(frames[0]))))
    tracker, empty = Tracker(), scene.expose(np.zeros((60, 512, 512), np.float32))
    start = time.perf_counter()
    tracker.track(frames)
    yield Row("512×512 field, finding and learning the bead, once", duration(time.perf_counter() - start))
    searching = best_time(lambda: tracker.track(empty)) / len(empty)
    yield Row("512×512 field, searching for a lost bead", duration(searching), "< 1 ms", searching < 1e-3)
