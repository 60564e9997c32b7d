"""A stuck bead beside the trapped one, while a stage drives both."""

from functools import cache

import numpy as np
import pytest

from rheotrap.tracking import PAIR_ROW, Bead, Flag, TrackingError, region_with_reference, usable
from tests.tracking.diffraction import Microscope, trapped
from tests.tracking.renderer import positions, track

SCOPE = Microscope(size=44)
TRAP, STUCK, SHAPE = np.array([36.3, 24.4]), np.array([108.6, 23.2]), (48, 160)
WITHIN_EXPOSURE = np.array([-1, 0, 1]) / np.sqrt(8)
"""In frames. These three instants smear a steady motion as widely as a whole exposure does."""


def film(rng, *paths):
    """Each path is by frame, instant of the exposure and axis. A bead is absent where it is NaN."""
    light = np.ones((len(paths[0]), *SHAPE), np.float32)
    for path in paths:
        for instant in path.transpose(1, 0, 2):
            (shown,) = np.nonzero(np.isfinite(instant[:, 0]))
            lefts = np.rint(instant[shown, 0]).astype(int) - 22
            patches = SCOPE.contrast(instant[shown] - np.stack([lefts, np.full(len(shown), 2)], axis=1))
            for frame, left, patch in zip(shown, lefts, patches / path.shape[1], strict=True):
                light[frame, 2:46, left : left + 44] += patch
    return SCOPE.expose(rng, light)


DRIVES = {
    "none": lambda t: 0 * t,
    "tones": lambda t: 13 * np.sin(0.05 * t) + 6 * np.sin(0.45 * t),
    "square": lambda t: 18 * np.sign(np.sin(t * np.pi / 60.37 + 0.1)),
}


@cache
def driven(drive, count=500):
    """At 0.1 µm a pixel, the stage moves by up to 1.9 µm each way, straight towards the trap."""
    rng = np.random.default_rng(len(drive))
    stage = DRIVES[drive](np.arange(count)[:, None] + WITHIN_EXPOSURE)[..., None] * [1, 0]
    paths = TRAP + 0.3 * stage + trapped(rng, count, 0.4, 0.7)[:, None], STUCK + stage
    return film(rng, *paths), paths


def reference_of(rows):
    return np.stack([rows["reference_x"], rows["reference_y"]], axis=1)


@pytest.mark.parametrize("drive", DRIVES)
def test_both_beads_are_followed_and_their_errors_stay_right(drive):
    frames, paths = driven(drive)
    rows, report = track(frames, reference=tuple(STUCK))
    assert rows.dtype == PAIR_ROW
    assert report.warnings == ()
    steady = np.ptp(paths[1][..., 0], axis=1) < 10  # the others show the bead in two places
    for measured, path, noise in zip(
        (positions(rows), reference_of(rows)), paths, (rows["noise"], rows["reference_noise"]), strict=True
    ):
        errors = (measured - path.mean(axis=1))[steady]
        assert np.isfinite(errors).mean() > 0.99
        assert np.nanmax(np.abs(errors)) < 0.25
        assert noise[-1] == pytest.approx(np.nanstd(errors, axis=0).mean(), rel=0.2)
    assert usable(rows["flags"][steady]).mean() > 0.99
    assert (rows["gain_x"][-1], rows["gain_uncertainty"][-1]) == (1, 0)


def test_the_rows_of_a_pair_do_not_depend_on_the_blocks():
    frames = driven("square")[0][:200].copy()
    frames[:9, :, 70:] = frames[:9, :, :1]  # the reference comes late, so the two are learned at different times
    rows, report = track(frames, reference=tuple(STUCK))
    again, same = track(frames, block=7, reference=tuple(STUCK))
    assert (again.tobytes(), same) == (rows.tobytes(), report)
    assert len(rows) == 200
    assert 9 <= report.reference_lost < 20


def test_the_reference_is_never_taken_for_the_trapped_bead():
    frames = driven("none")[0][:60]
    for stuck, other in ((TRAP, STUCK), (STUCK, TRAP)):
        assert positions(track(frames, reference=tuple(stuck))[0]).mean(axis=0) == pytest.approx(other, abs=0.5)
    with pytest.raises(TrackingError, match="same bead"):
        track(frames, start=tuple(TRAP), reference=tuple(TRAP + 1))
    with pytest.raises(TrackingError, match=r"reference .* outside"):
        track(frames, reference=(200, 20))


@pytest.mark.parametrize("gone", [0, 1])
def test_a_bead_that_goes_is_lost_and_not_replaced_by_the_other(gone):
    paths = [path[:260].copy() for path in driven("square")[1]]
    paths[gone][100:] = np.nan
    rows, report = track(film(np.random.default_rng(1), *paths), reference=tuple(STUCK))
    seen = (rows["flags"] & Flag.LOST == 0)[100:], np.isfinite(rows["reference_x"])[100:]
    assert not seen[gone].any()
    assert seen[1 - gone].mean() > 0.95
    assert ("reference_lost" in dict(report.warnings)) == bool(gone)


def test_a_background_that_shows_the_reference_is_set_aside():
    frames, paths = driven("none")
    background = film(np.random.default_rng(2), paths[1][:20]).mean(axis=0)
    rows, report = track(frames[:60], reference=tuple(STUCK), background=background)
    assert list(dict(report.warnings)) == ["bead_in_background"]
    assert np.abs(reference_of(rows) - STUCK).max() < 0.2


def test_the_region_holds_both_beads_and_the_swing():
    left, top, width, height = region_with_reference(64, Bead(300, 200, 20, 50, 3), Bead(220, 230, 20, 50, 3), 20)
    assert (left, top) == (220 - 24 - 20, 200 - 32)
    assert 0 <= left + width - (300 + 32) < 16
    assert 0 <= top + height - (230 + 24 + 20) < 16


def test_a_frame_that_shows_the_bead_in_two_places_is_flagged_but_a_restless_focus_is_not():
    rng = np.random.default_rng(4)
    jumps = 3 * np.sign(np.sin(0.1037 * (np.arange(400)[:, None] + WITHIN_EXPOSURE)))[..., None] * [1, 0]
    path = 22 + jumps + trapped(rng, 400, 0.2, 0.8)[:, None]
    rows = track(SCOPE.expose(rng, 1 + sum(SCOPE.contrast(path[:, i]) for i in range(3)) / 3))[0]
    assert 0.96 < (good := usable(rows["flags"])).mean() < 1
    assert np.abs(positions(rows) - path.mean(axis=1))[good][50:].max() < 0.1
    restless = SCOPE.frames(rng, 22 + trapped(rng, 400, 0.4, 0.8), trapped(rng, 400, 0.2, 0.5, 1)[:, 0])
    assert usable(track(restless)[0]["flags"]).all()


def test_the_blur_of_a_fast_tone_is_not_taken_for_a_still_pattern():
    rng, count = np.random.default_rng(3), 1500
    swing = 3 * np.sin(1.1 * (np.arange(count)[:, None] + WITHIN_EXPOSURE))[..., None] * [1, 0]
    path = 22 + swing + trapped(rng, count, 0.4, 0.8)[:, None]
    rows, report = track(SCOPE.expose(rng, 1 + sum(SCOPE.contrast(path[:, i]) for i in range(3)) / 3))
    assert (rows["gain_x"][-1], rows["gain_uncertainty"][-1], report.warnings) == (1, 0, ())
