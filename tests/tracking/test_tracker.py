import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rheotrap.tracking import METHODS, ROW, Flag, Tracker, TrackerSettings, TrackingError, usable, warm_up
from rheotrap.tracking.gain import GainCheck
from rheotrap.tracking.projection import BRIGHTEST, KERNELS, LANES, RUN, SPAN, SPLIT_X, SQUARES, TOTAL, project
from tests.tracking.renderer import Scene, positions, track


@cache
def eventful(method):
    """No bead, a pair, a lone bead that goes to the edge and back, a loss, a visitor."""
    scene = Scene(size=56)
    truth = scene.wander(1200, 0.5)
    truth[400:600, 0] += 14 * np.sin(np.linspace(0, np.pi, 200))
    contrast = scene.contrast(truth)
    contrast[:7] = contrast[700:740] = 0
    for visit in (slice(7, 80), slice(800, 850)):
        contrast[visit] += scene.contrast(truth[visit] + np.array([8, 5]))
    frames = scene.expose(contrast)
    return frames, *track(frames, method=method)


@settings(max_examples=6)
@given(st.sampled_from(METHODS), st.lists(st.integers(0, 1200), max_size=30))
def test_rows_and_report_do_not_depend_on_the_blocks(method, cuts):
    frames, rows, report = eventful(method)
    tracker = Tracker(TrackerSettings(method))
    parts = [tracker.track(block.copy()) for block in np.split(frames, sorted(cuts))]
    assert np.concatenate([*parts, tracker.flush()]).tobytes() == rows.tobytes()
    assert tracker.report == report


def test_single_frames_from_a_reused_buffer_give_the_same_rows():
    frames, rows, report = eventful("template")
    assert min(report.flagged["lost"], report.flagged["second_bead"]) > 40
    assert usable(rows["flags"]).sum() > 700
    tracker, buffer, parts = Tracker(), np.empty_like(frames[:1]), []
    for frame in frames:
        buffer[0] = frame
        parts.append(tracker.track(buffer))
    assert np.concatenate(parts).tobytes() == rows.tobytes()


@pytest.mark.parametrize("count", [0, 1, 2, 49, 50, 51])
def test_short_videos_give_a_row_for_each_frame(count):
    scene = Scene()
    truth = scene.wander(51, 0.5)
    rows, report = track(scene.frames(truth)[:count], block=20)
    assert rows.dtype == ROW
    assert report.frames == count
    np.testing.assert_allclose(positions(rows), truth[:count], atol=0.05)


def test_the_layout_of_the_frames_does_not_matter():
    scene = Scene(bits=12)
    frames = scene.frames(scene.wander(60, 0.5))
    expected = track(frames)[0].tobytes()
    assert track(frames.astype(">u2"))[0].tobytes() == expected
    assert track(np.asfortranarray(frames))[0].tobytes() == expected
    assert frames.flags.writeable


def test_a_start_picks_its_bead_in_a_full_field_and_follows_it_far():
    scene = Scene("dark", size=48)
    frames = np.repeat(Scene("dark", size=512, gradient=0).frames([[256, 256]]), 80, axis=0)
    truth = scene.wander(80, 0.5)
    for index, patch in enumerate(Scene("dark", size=48, gradient=0).frames(truth)):
        frames[index, 60:108, 4 * index : 4 * index + 48] = patch
    truth += np.stack([4 * np.arange(80), np.full(80, 60)], axis=1)
    np.testing.assert_allclose(positions(track(frames, start=(28, 80))[0]), truth, atol=0.1)
    assert track(frames)[1].bead.x == pytest.approx(256, abs=0.5)
    assert track(frames[:3], start=(400, 400))[1].bead is None


def test_a_video_without_a_bead_is_all_lost():
    rows, report = track(Scene().expose(np.zeros((200, 64, 64), np.float32)))
    assert (rows["flags"] == Flag.LOST).all()
    assert (len(rows), report.bead, report.gain) == (200, None, None)


@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 40))
def test_junk_after_a_bead_gives_rows_and_no_error(seed, height, width):
    rng = np.random.default_rng(seed)
    frames = Scene("fluorescent", size=40).frames(rng.uniform(0, 1, 2) * [width, height] + rng.normal(0, 1, (7, 2)))
    frames[4:] = [rng.integers(0, 256, (40, 40)), np.zeros((40, 40)), np.full((40, 40), 255)]
    rows, _ = track(frames[:, :height, :width])
    assert len(rows) == 7
    assert not usable(rows["flags"][5:]).any()


def test_bad_input_is_named():
    frames = Scene().frames([[32, 32]])
    with pytest.raises(TrackingError, match="8- or 16-bit"):
        Tracker().track(frames.astype(float))
    with pytest.raises(TrackingError, match="outside"):
        track(frames, start=(70, 3))
    with pytest.raises(TrackingError, match="Unknown tracking method"):
        TrackerSettings("gaussian")
    tracker = Tracker()
    tracker.track(frames)
    with pytest.raises(TrackingError, match="changed"):
        tracker.track(frames[:, :60])


def test_the_gain_check_sees_a_wrong_gain_through_noise():
    rng = np.random.default_rng(0)
    efficient = rng.normal(0, 0.1, (400, 1, 2)) + rng.normal(0, 0.02, (400, 1, 2))
    others = efficient + rng.normal(0, 0.02, (400, 2, 2))
    for gain in (1, 0.9):
        check = GainCheck("template")
        for sample in np.concatenate([gain * efficient, others], axis=1):
            check.add(sample)
        assert [found.value for found in check.gains] == pytest.approx([gain, gain], abs=0.025)
        assert [found.off for found in check.gains] == [gain != 1] * 2
        assert check.disagreement == pytest.approx(1 - gain, abs=0.025)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_vector_loop_equals_plain_sums(dtype):
    from numba import njit

    rng = np.random.default_rng(0)
    pixels, runs = rng.integers(0, np.iinfo(dtype).max, 300, dtype), rng.integers(-100, 100, (9, 2))
    kernels = rng.integers(-SPAN, SPAN, (3, 9, KERNELS, LANES), np.int16)
    disc = rng.integers(0, 2, (9, LANES), np.int16)
    call = njit(lambda *arguments: project(*arguments))
    stored = pixels[150 + runs[..., None] + np.arange(RUN)].reshape(9, LANES)
    for level in (40, 50_000) if dtype == np.uint16 else (40,):
        sums = call(pixels.view(np.uint8), 150, runs, disc, kernels, 2, level, dtype == np.uint16)
        values = np.clip(stored - float(level), -SPAN, SPAN)
        even, odd = np.einsum("rhl,rkhl->hk", values.reshape(9, 2, RUN), kernels[2].reshape(9, KERNELS, 2, RUN))
        assert sums[:KERNELS] == pytest.approx(even + odd, rel=1e-4)
        assert sums[SPLIT_X : SPLIT_X + 2] == pytest.approx((even - odd)[:2], rel=1e-4)
        assert (sums[TOTAL], sums[SQUARES]) == pytest.approx([(values**n * disc).sum() for n in (1, 2)], rel=1e-5)
        assert sums[BRIGHTEST] == (stored * disc).max()


def test_warming_up_compiles_every_kernel_once_and_imports_no_trackpy():
    warm_up()
    source = """
import sys
from numba.core.dispatcher import Dispatcher
from rheotrap.tracking import warm_up
warm_up(background=False)
modules = [module for name, module in sys.modules.items() if name.startswith("rheotrap.tracking")]
kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
kernels = [kernel for kernel in kernels if "inline" not in kernel.targetoptions]
print(*sorted(kernel.__name__ for kernel in kernels if not kernel.signatures))
warm_up()
print("trackpy" in sys.modules, *{len(kernel.signatures) for kernel in kernels})
"""
    printed = subprocess.check_output([sys.executable, "-c", source], text=True)
    assert printed.splitlines() == ["_remove flag_saturation", "False 1"]
