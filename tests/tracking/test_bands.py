import numpy as np
import pytest

from rheotrap.tracking import find_beads, usable
from rheotrap.tracking.bands import find_bands
from tests.tracking.diffraction import Microscope, texture, trapped
from tests.tracking.renderer import accuracy, positions, track

SCOPE = Microscope()


def banded(depth, period, roll, dirt=1.0):
    rng, (frame, row, _) = np.random.default_rng(period), np.ogrid[:400, :48, :1]
    truth = 23.5 + trapped(rng, 400, 0.45, 0.8)
    lamp = 1 + depth * np.sin(2 * np.pi * row / period + roll * frame)
    return SCOPE.expose(rng, (1 + SCOPE.contrast(truth)) * lamp * dirt), truth


@pytest.mark.parametrize(("depth", "period", "roll"), [(0.08, 19, 1.26), (0.04, 19, 0.1), (0.06, 24, 0), (0.02, 13, 2)])
@pytest.mark.parametrize("turned", [False, True])
def test_rolling_bands_cost_no_frames_and_do_not_move_the_bead(depth, period, roll, turned):
    frames, truth = banded(depth, period, roll)
    rows, report = track(frames.transpose(0, 2, 1) if turned else frames)
    error, gain = accuracy(rows, truth[:, ::-1] if turned else truth)
    assert usable(rows["flags"]).all()
    assert error < 0.018
    assert gain == pytest.approx([1, 1], abs=0.01)
    assert not report.warnings


def test_bands_are_taken_out_together_with_dirt_and_in_any_blocks():
    dirt = 1 + 0.08 * texture(np.random.default_rng(0), (48, 48), 2)
    frames, truth = banded(0.06, 19, 0.7, dirt)
    rows, _ = track(frames, background=SCOPE.level * dirt)
    assert usable(rows["flags"]).all()
    assert (positions(rows) - truth).std(axis=0).max() < 0.04
    assert track(frames, 23, background=SCOPE.level * dirt)[0].tobytes() == rows.tobytes()


@pytest.mark.parametrize(("size", "pixel"), [(16, 0.1), (24, 0.1), (48, 0.045), (48, 0.1)])
def test_a_beads_own_rings_are_no_bands(size, pixel):
    rng = np.random.default_rng(size)
    frames = Microscope(size, pixel).frames(rng, size / 2 - 0.5 + trapped(rng, 50, 0.45, 0.8))
    assert find_bands(frames, find_beads(frames[0])[0]) is None
