"""Tracker.

Frames come from the tests' renderer, which shares nothing with the simulated camera: 8 bits, shot and read noise, and
a 10% gradient in the light. The bound is the Cramér-Rao bound from all pixels of the frame. Gain is the slope of
measured against true position; with a pixel pattern it is taken on noise-free frames after the bead was learned on
noisy ones, for 20 sensors. Times are per frame on one thread, flags and the gain check included, for a ringed bead
that grows with the frame. OpenCV's moments are taken after a threshold, and trackpy is given the bead's size.
"""

import time

import cv2
import numpy as np
import trackpy

from benchmarks.harness import Row, best_time, duration, ratio_row
from rheotrap.tracking import METHODS, Tracker, TrackerSettings, find_beads, warm_up
from tests.tracking.renderer import KINDS, Scene, accuracy, pattern_gain_errors, track


def run():
    warm_up()
    cv2.setNumThreads(1)
    for kind in KINDS:
        yield from precision(kind)
    for size, magnification in ((64, 1), (128, 2), (256, 4)):
        yield from speed(size, magnification)
    yield from slow_paths()


def precision(kind):
    scene = Scene(kind)
    truth = scene.wander(3000, 1)
    frames = scene.frames(truth)
    for method in METHODS:
        error, gain = accuracy(track(frames, method=method)[0], truth)
        excess, off = error / scene.bound(), np.abs(gain - 1).max()
        measured = f"{excess:.2f}× the bound ({error:.4f} px), gain off by {off:.2%}"
        goal = ("≤ 1.1×, ≤ 0.5%", bool(excess <= 1.1 and off <= 0.005)) if method == "template" else ()
        yield Row(f"{kind} bead, {method}", measured, *goal)
    errors = np.abs(np.concatenate([pattern_gain_errors(kind, seed) for seed in range(20)]))
    case, rms = f"{kind} bead, 0.1 px motion, 2% pixel pattern", np.sqrt(np.mean(errors**2))
    yield Row(f"{case}: RMS gain error", f"{rms:.2%}", "≤ 1%", bool(rms <= 0.01))
    yield Row(f"{case}: worst of 40 axes", f"{errors.max():.2%}", "≤ 1%", bool(errors.max() <= 0.01))


def film(scene, count):
    return scene.frames(scene.wander(count, 0.5))


def per_frame(frames, method="template", block=None):
    tracker, block = Tracker(TrackerSettings(method)), block or len(frames)
    for _ in range(1 + 4096 // len(frames)):  # past the learning, and the dense start of the gain check
        tracker.track(frames)
    return best_time(lambda: [tracker.track(frames[i : i + block]) for i in range(0, len(frames), block)]) / len(frames)


def speed(size, magnification):
    frames = film(Scene(size=size, magnification=magnification), 2**23 // size**2)
    level = int(1.2 * np.median(frames[0]))

    def moments():
        for frame in frames:
            cv2.moments(cv2.threshold(frame, level, 0, cv2.THRESH_TOZERO)[1])

    ours, case = per_frame(frames), f"{size}×{size}"
    locate = best_time(lambda: [trackpy.locate(frame, 8 * magnification + 1, topn=1) for frame in frames[:10]]) / 10
    for peer, seconds, target in (
        ("OpenCV's moments", best_time(moments) / len(frames), 2),
        ("trackpy.locate", locate, 300),
    ):
        row = ratio_row(f"{case}, against {peer}", ours, seconds, target)
        yield row if size == 64 else Row(row.case, row.measured)
    for method in METHODS[1:]:
        yield Row(f"{case}, {method}", duration(per_frame(frames, method)))


def slow_paths():
    yield Row("64×64, 16 bits", duration(per_frame(film(Scene(bits=16), 1000))))
    yield Row("64×64, one frame a call", duration(per_frame(film(Scene(), 1000), block=1)))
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
