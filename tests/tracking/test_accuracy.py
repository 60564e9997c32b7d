from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from rheotrap.tracking import METHODS, symmetry
from tests.tracking.renderer import KINDS, Scene, accuracy, pattern_gain_errors, positions, track


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("camera", [{}, {"bits": 12, "light": 0.1}, {"magnification": 0.5}, {"magnification": 2}])
def test_the_default_reaches_the_bound_at_unit_gain(kind, camera):
    scene = Scene(kind, **camera)
    truth = scene.wander(600, 1.5, memory=0.5)
    rows, report = track(scene.frames(truth))
    error, gain = accuracy(rows, truth)
    assert 0.9 < error / scene.bound() < 1.1
    assert gain == pytest.approx([1, 1], abs=0.005)
    assert np.abs(np.mean(positions(rows) - truth, axis=0)).max() < 0.1
    assert not rows["flags"].any()
    assert not report.warnings


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_unit_gain_and_says_so(kind, method):
    scene = Scene(kind)
    truth = scene.wander(300, 1, memory=0)
    rows, report = track(scene.frames(truth), method=method)
    error, gain = accuracy(rows, truth)
    assert error < 0.04
    assert gain == pytest.approx([1, 1], abs=0.005)
    assert report.gain == pytest.approx(1, abs=4 * report.gain_error)
    assert report.gain_error < 0.005
    assert report.noise == pytest.approx(error, rel=0.12)


@pytest.mark.parametrize("kind", KINDS)
def test_the_centroid_of_a_wide_bead_loses_nothing_by_adding_rows_in_pairs(kind, monkeypatch):
    scene = Scene(kind, 96, magnification=2)
    truth = scene.wander(150, 1, memory=0)
    frames = scene.frames(truth)
    paired = track(frames, method="centroid")[0]
    monkeypatch.setattr(symmetry, "COARSE", 0)
    single = track(frames, method="centroid")[0]
    error, gain = accuracy(paired, truth)
    assert 0 < np.abs(positions(paired) - positions(single)).mean() < 0.03
    assert error < 1.05 * accuracy(single, truth)[0]
    assert gain == pytest.approx([1, 1], abs=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fixed_pixel_pattern_does_not_shrink_small_motion(kind):
    errors = np.concatenate([pattern_gain_errors(kind, seed) for seed in range(8)])
    assert abs(errors.mean()) < 0.004
    assert np.sqrt(np.mean(errors**2)) < 0.01


@pytest.mark.parametrize("kind", KINDS)
def test_the_gain_is_flat_within_a_pixel_when_the_bead_has_changed_since_it_was_learned(kind):
    scene = Scene(kind, bits=16, gradient=0)
    truth = np.linspace([31, 32], [32, 31], 101)
    clean = np.rint(0.7 * scene.electrons(scene.contrast(truth, focus=1.06)) / scene.electrons_per_level)
    rows, _ = track(np.concatenate([scene.frames(scene.wander(50, 0.1)), clean.astype(np.uint16)]))
    measured = positions(rows[50:])
    assert np.abs((measured[10:] - measured[:-10]) / (truth[10:] - truth[:-10]) - 1).max() < 0.005


@pytest.mark.parametrize("kind", KINDS)
def test_an_asymmetric_bead_that_wanders_in_focus_and_brightness_is_neither_moved_nor_flagged(kind):
    scene = Scene(kind, coma=0.4, ellipticity=0.1)
    truth = scene.wander(400, 1)
    focus, light = (replace(scene, seed=5).wander(400, 1, memory=0.95) - 31.5).T
    rows, report = track(scene.frames(truth, 1 + 0.04 * focus, 1 + 0.1 * light))
    error, gain = accuracy(rows, truth)
    assert error < 2 * scene.bound()
    assert gain == pytest.approx([1, 1], abs=0.005)
    assert not rows["flags"].any()
    assert not report.warnings


@pytest.mark.parametrize(("depth", "warned"), [(0.003, False), (0.03, True)])
def test_a_still_background_is_warned_of_when_it_bends_the_gain(depth, warned):
    errors = []
    for seed in range(4):
        scene = Scene("dark", seed=seed)
        truth = scene.wander(200, 0.3, memory=0)
        blotches = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((64, 64), np.float32), 2)
        rows, report = track(scene.expose(scene.contrast(truth) + depth * blotches / blotches.std()))
        assert ("uneven_background" in dict(report.warnings)) == warned
        errors.append(accuracy(rows, truth)[1] - 1)
    assert (np.sqrt(np.mean(np.square(errors))) > 0.02) == warned


def test_a_bead_that_fills_its_region_keeps_its_farthest_excursions():
    scene = Scene(size=40)
    truth = scene.wander(700, 3, memory=0.9)
    rows, _ = track(scene.frames(truth))
    error, gain = accuracy(rows, truth)
    assert not rows["flags"].any()
    assert error < 0.02
    assert gain == pytest.approx([1, 1], abs=0.005)


def test_jumps_longer_than_a_ring_do_not_land_on_one():
    scene = Scene(size=80)
    truth = scene.wander(150, 4, memory=0)
    rows, _ = track(scene.frames(truth))
    assert np.abs(positions(rows) - truth).max() < 0.1
