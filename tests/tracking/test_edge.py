import numpy as np
import pytest

from rheotrap.tracking import METHODS, find_beads, region_size, usable
from tests.tracking.diffraction import Microscope, trapped
from tests.tracking.renderer import KINDS, Scene, accuracy, positions, track


@pytest.mark.parametrize("centre", [(3, 20), (20, 36.5), (4, 4), (35, 6)])
@pytest.mark.parametrize("coma", [0, 0.06])
def test_a_bead_at_an_edge_or_in_a_corner_has_unit_gain_although_its_focus_wanders(centre, coma):
    rng = np.random.default_rng(centre[0])
    truth = centre + trapped(rng, 300, 0.7, 0.8)
    rows, _ = track(Microscope(40, coma=coma).frames(rng, truth, trapped(rng, 300, 0.1, 0.9, 1)[:, 0]))
    assert usable(rows["flags"])[3:].all()  # a bead whose core is cut may take a few frames to be found
    error, gain = accuracy(rows[3:], truth[3:])
    assert error < 0.08
    assert gain == pytest.approx([1, 1], abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS[::2])
def test_a_bead_that_jumps_in_and_out_of_the_frame_has_a_right_position_or_none(kind, method):
    scene = Scene(kind, size=40, coma=0.2 * (method == "template"))
    truth = scene.wander(500, 1.5, memory=0.3)
    truth[60:, 0] -= 22 * np.sin(np.linspace(0, 2 * np.pi, 440)) ** 2
    rows, _ = track(scene.frames(truth), method=method)
    good, errors = usable(rows["flags"]), positions(rows) - truth
    assert good[truth[:, 0] > 0.5].mean() > 0.97
    assert not good[truth[:, 0] < -0.8].any()
    assert np.abs(errors - errors[:60].mean(axis=0))[good].max() < 0.2


@pytest.mark.parametrize(("sd", "expected_sd", "least", "most"), [(0.3, 0, 16, 48), (3, 0, 80, 112), (0.3, 8, 96, 128)])
def test_the_region_is_sized_from_the_motion(sd, expected_sd, least, most):
    scene = Scene("dark", size=64)
    frames = scene.frames(scene.wander(100, sd))
    assert least <= region_size(frames, find_beads(frames[0])[0], expected_sd) <= most
