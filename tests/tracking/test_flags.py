import numpy as np
import pytest

from rheotrap.tracking import Flag, usable
from tests.tracking.diffraction import Microscope, texture, trapped
from tests.tracking.renderer import KINDS, Scene, accuracy, positions, track

BEFORE, DURING, AFTER = slice(0, 100), slice(100, 200), slice(232, None)
NEIGHBOUR = np.array([8, 5])


def check_recovery(rows, truth):
    good = usable(rows["flags"])
    assert good[BEFORE].all()
    assert good[AFTER].all()
    assert not good[DURING].any()
    assert np.abs(positions(rows) - truth)[good].max() < 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_a_lost_bead_is_flagged_and_found_again_elsewhere(kind):
    scene = Scene(kind, size=80)
    truth = scene.wander(280, 0.5)
    truth[200:] += [11, -9]
    contrast = scene.contrast(truth)
    contrast[DURING] = 0
    rows, report = track(scene.expose(contrast))
    check_recovery(rows, truth)
    assert (rows["flags"][DURING] == Flag.LOST).all()
    assert np.isnan(rows["x"][DURING]).all()
    assert report.flagged["lost"] == np.isnan(rows["x"]).sum()


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_bead_is_flagged(kind):
    scene = Scene(kind)
    truth = scene.wander(280, 0.5)
    contrast = scene.contrast(truth)
    contrast[DURING] += scene.contrast(truth[:100] + NEIGHBOUR)
    rows, _ = track(scene.expose(contrast))
    check_recovery(rows, truth)
    assert (rows["flags"][DURING] & Flag.SECOND_BEAD).all()


def test_a_second_bead_near_the_edge_is_not_taken_for_the_first():
    scene = Scene("fluorescent", magnification=2.4)
    truth = scene.wander(280, 0.5)
    contrast = scene.contrast(truth)
    contrast[DURING] += scene.contrast(truth[:100] + 2 * NEIGHBOUR)
    rows, _ = track(scene.expose(contrast))
    check_recovery(rows, truth)
    assert np.abs(positions(rows) - truth).max() < 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_pair_that_is_there_from_the_start_is_not_learned_as_one_bead(kind):
    scene = Scene(kind)
    truth = scene.wander(450, 0.5)
    contrast = scene.contrast(truth)
    contrast[:150] += scene.contrast(truth[300:] + NEIGHBOUR)
    frames = scene.expose(contrast)
    rows, report = track(frames)
    good = usable(rows["flags"])
    assert not good[:150].any()
    assert good[350:].all()
    assert accuracy(rows[good], truth[good])[0] < 1.2 * scene.bound()
    assert list(dict(report.warnings)) == ["flagged_frames"]
    assert "second_bead" in dict(track(frames[:150])[1].warnings)


@pytest.mark.parametrize("kind", KINDS)
def test_defocus_is_flagged(kind):
    scene = Scene(kind)
    truth = scene.wander(280, 0.5)
    contrast = scene.contrast(truth)
    contrast[DURING] = scene.contrast(truth[DURING], focus=1.7) / 1.7**2
    rows, _ = track(scene.expose(contrast))
    check_recovery(rows, truth)
    assert (rows["flags"][DURING] & Flag.DEFOCUSED).all()


@pytest.mark.parametrize("bits", [8, 12])
def test_saturated_frames_are_flagged_but_kept_because_they_are_right(bits):
    scene = Scene("fluorescent", bits=bits, light=1.7)
    truth = scene.wander(300, 1)
    frames = scene.frames(truth)
    rows, report = track(frames, bit_depth=bits)
    clipped = frames.max(axis=(1, 2)) == 2**bits - 1
    assert 0.05 < clipped.mean() < 0.95
    assert np.array_equal(rows["flags"], np.where(clipped, Flag.SATURATED, 0))
    assert usable(rows["flags"]).all()
    assert accuracy(rows, truth)[1] == pytest.approx([1, 1], abs=0.005)
    assert "saturation" in dict(report.warnings)


def test_a_repeated_frame_is_flagged():
    scene = Scene()
    order = np.sort([*range(120), 10, 70, 70])
    rows, _ = track(scene.frames(scene.wander(120, 0.5))[order])
    assert np.array_equal(rows["flags"], Flag.REPEATED * (np.diff(order, prepend=-1) == 0))


def test_a_dim_bead_that_bleaches_is_not_flagged():
    scene = Scene("fluorescent", size=32, bits=12, light=0.1)
    truth = scene.wander(4000, 1)
    rows, _ = track(scene.expose(scene.contrast(truth) * np.geomspace(1, 0.3, 4000, dtype="f")[:, None, None]))
    assert not rows["flags"].any()


def test_a_bead_that_leaves_the_frame_is_right_until_it_is_lost():
    scene = Scene()
    truth = scene.wander(300, 0.2)
    truth[50:, 0] += np.linspace(0, 50, 250)
    rows, _ = track(scene.frames(truth))
    good = usable(rows["flags"])
    assert good[truth[:, 0] < 63].all()
    assert not good[truth[:, 0] > 63.6].any()
    assert np.abs(positions(rows) - truth)[good].max() < 0.1


def test_the_search_does_not_come_back_with_another_bead():
    scene = Scene("dark", size=96)
    contrast = scene.contrast(scene.wander(200, 0.3))
    contrast[100:] = 0
    rows, _ = track(scene.expose(contrast + scene.contrast([18, 20])), start=(47, 47))
    assert usable(rows["flags"][:100]).all()
    assert (rows["flags"][100:] == Flag.LOST).all()


@pytest.mark.parametrize("start", [0, 70])
@pytest.mark.parametrize("noise", ["streaks", "blocks"])
def test_correlated_noise_is_no_second_bead_but_hides_none(noise, start):
    rng, scope = np.random.default_rng(start), Microscope(48)
    truth = 23.5 + trapped(rng, 500, 0.5, 0.8)
    contrast = scope.contrast(truth)
    contrast[400:] += scope.contrast(truth[:100] + NEIGHBOUR)
    blocks = np.kron(rng.standard_normal((500, 12, 12)), np.ones((4, 4)))
    extra = 7 * (texture(rng, contrast.shape, (0, 1, 3)) if noise == "streaks" else blocks)
    extra[:start] = 0
    rows, _ = track(scope.expose(rng, 1 + contrast, extra))
    assert usable(rows["flags"][:400]).mean() > 0.96
    assert usable(rows["flags"][400:]).mean() < 0.05


@pytest.mark.parametrize("course", ["wandering", "drifting"])
def test_a_focus_that_changes_by_degrees_costs_no_frames(course):
    rng = np.random.default_rng(0)
    truth = 23.5 + trapped(rng, 1500, 0.5, 0.8)
    defocus = trapped(rng, 1500, 0.4, 0.98, 1)[:, 0] if course == "wandering" else np.linspace(0, 4, 1500)
    rows, _ = track(Microscope().frames(rng, truth, defocus))
    good = usable(rows["flags"])
    assert good.mean() > 0.99
    assert np.abs(positions(rows) - truth)[good].max() < 0.15


@pytest.mark.parametrize(("step", "ceiling"), [(1, 235), (1, 4095), (16, 65520)])
def test_saturation_is_found_at_any_ceiling(step, ceiling):
    scene = Scene("fluorescent", size=32, bits=8 if ceiling < 256 else 12, light=1.7)
    frames = scene.frames(scene.wander(200, 1))
    frames = np.minimum(frames * step, ceiling)
    rows, report = track(frames)
    assert np.array_equal(rows["flags"] == Flag.SATURATED, frames.max(axis=(1, 2)) == ceiling)
    assert "saturation" in dict(report.warnings)
