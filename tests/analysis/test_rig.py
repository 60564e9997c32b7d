"""What the rig and the physics add to a record: inertia, resonances, filters, and misfit that nothing explains."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, signal

from rheotrap.analysis import Conditions, Effect, LiveEstimator, Trajectory, fit
from tests.analysis.spectral import KELVIN, SAMPLES, WATER, Sample, relaxing, ringing, swinging

BEAD = Conditions(1e-6, KELVIN)


def fitted(positions, conditions=BEAD, model="auto"):
    return fit(Trajectory(positions, 1000.0), conditions, model)


def near(estimate, truth, widest):
    return estimate.precision < widest and abs(np.log(estimate.value / truth)) < 1.5 * estimate.precision


@pytest.mark.parametrize("density", [0.0, 998.0])
def test_inertia_may_be_screened_or_not(density):
    sample, told = replace(WATER, radius=2.5e-6, density=density), Conditions(2.5e-6, KELVIN, 5e-4)
    records = [sample.record(seed) for seed in range(25)]
    found = [fitted(record, told, "newtonian").parameters["viscosity"] for record in records]
    assert sum(estimate.covers(1e-3) and estimate.precision < 0.035 for estimate in found) >= 22
    ideal = [fitted(r, replace(told, fluid_density=0), "newtonian").parameters["viscosity"].value for r in records]
    assert np.mean(ideal) == pytest.approx(1.03e-3 if density else 1e-3, rel=0.012)


@pytest.mark.parametrize("hump", [(0.12, 3, 8e-9), (0.3, 5, 6e-9, True)])
def test_a_resonance_is_not_the_fluid(hump):
    result = fitted(WATER.record(0) + ringing(1, 60_000, *hump))
    assert result.model == "newtonian"
    assert near(result.parameters["viscosity"], 1e-3, 0.04)
    assert result.correction(Effect.RESONANCE).size == pytest.approx(2**0.5 * hump[2], rel=0.25)


@pytest.mark.parametrize(
    "smoothed",
    [
        lambda x: ndimage.uniform_filter1d(x, 4, axis=0),
        lambda x: signal.lfilter([0.5], [1, -0.5], x, axis=0),
        lambda x: signal.savgol_filter(x, 9, 2, axis=0),
    ],
)
def test_smoothed_positions_are_fitted_with_their_filter(smoothed):
    result = fitted(smoothed(WATER.record(2)), replace(BEAD, exposure=5e-4, noise=2e-9))
    assert result.model == "newtonian"
    assert near(result.parameters["viscosity"], 1e-3, 0.12)
    assert near(result.parameters["stiffness_x"], 2e-6, 0.12)
    assert result.band[1] == result.correction(Effect.FILTER).size
    assert not result.calibrations


@pytest.mark.parametrize(("memory", "seconds"), [(0.3, 150), (0.5, 15)])
def test_a_filter_near_the_traps_corner_is_not_taken_for_resonances(memory, seconds):
    positions = signal.lfilter([1 - memory], [1, -memory], WATER.record(0, seconds, 400.0), axis=0)
    result = fit(Trajectory(positions, 400.0), BEAD)
    assert result.correction(Effect.FILTER)
    assert not result.correction(Effect.RESONANCE)
    assert (result.parameters["viscosity"].low or 0) < 1e-3 < result.parameters["viscosity"].high < 1.6e-3


def test_a_live_run_keeps_what_it_found_out_about_the_rig():
    positions = ndimage.uniform_filter1d(WATER.record(3), 3, axis=0)
    estimator = LiveEstimator(1000.0, BEAD)
    for block in np.split(positions, [55_000]):
        estimator.extend(block)
        result = estimator.update()
    assert near(result.parameters["viscosity"], 1e-3, 0.1)


def test_a_model_that_misses_gets_wide_limits_and_the_rig_is_not_blamed():
    result = fitted(SAMPLES["Jeffreys"].record(0), model="newtonian")
    assert result.warning("poor_fit")
    assert not result.correction(Effect.RESONANCE)
    assert not result.correction(Effect.FILTER)
    assert (result.parameters["viscosity"].precision or np.inf) > 0.06


def test_no_solvent_is_far_thinner_than_water_unless_the_record_insists():
    stiff = Sample(lambda w: relaxing(w, [1.0], [0.1]), 1e-5)
    for seed in range(3):
        fluid = fitted(stiff.record(seed, 10), replace(BEAD, exposure=5e-4, noise=2e-9), "jeffreys").fluid
        assert fluid.solvent_viscosity > 3e-4
    # A record on a scale that is ten times too large.
    result = fitted(10 * SAMPLES["Jeffreys"].record(0), replace(BEAD, fluid_density=0), "jeffreys")
    assert near(result.parameters["solvent_viscosity"], 1e-5, 0.1)


@pytest.mark.parametrize("name", ["Jeffreys", "power law, exponent 0.5"])
def test_detrended_positions_do_not_cut_the_fluid_short(name):
    positions = SAMPLES[name].record(4)
    result = fitted(positions - ndimage.uniform_filter1d(positions, 1500, axis=0), replace(BEAD, stiffness=2e-6))
    assert result.band[0] == result.correction(Effect.DETRENDING).size > 1
    assert (
        result.parameters["viscosity"].low < SAMPLES[name].viscosity <= (result.parameters["viscosity"].high or np.inf)
    )
    assert not result.is_gel


def test_a_faint_hump_is_not_taken_for_a_filter_alone():
    held = []
    for seed in range(12):
        positions = WATER.record((5, seed)) + ringing((5, seed, 1), 60_000, 0.17, 3, 3e-9)
        result = fit(Trajectory(positions, 1000.0), Conditions(1e-6, KELVIN))
        assert result.correction(Effect.RESONANCE) or not result.correction(Effect.FILTER)
        held.append(result.parameters["viscosity"].covers(1e-3))
    assert sum(held) >= 11


def test_limits_allow_for_a_filter_that_is_only_half_seen():
    def viscosities(sample, memory):
        records = (signal.lfilter([1 - memory], [1, -memory], sample.record((12, s), 30), axis=0) for s in range(30))
        return [fitted(record[50:], model="newtonian").parameters["viscosity"] for record in records]

    assert sum(found.covers(1e-3) for found in viscosities(replace(WATER, density=998.0), 0.06)) >= 26
    assert np.median([found.precision for found in viscosities(WATER, 0.0)]) < 0.025


@pytest.mark.parametrize("hump", [(0.17, 3, 30e-9), (0.02, 5, 30e-9, True), (0.03, 2, 11e-9)])
def test_a_resonances_flanks_are_neither_the_fluid_nor_a_filter(hump):
    results = [fitted(WATER.record((13, seed)) + ringing((13, seed, 1), 60_000, *hump)) for seed in range(6)]
    assert sum(r.parameters["viscosity"].covers(1e-3) and not r.correction(Effect.FILTER) for r in results) >= 5


def test_a_faint_swing_is_no_part_of_a_relaxation():
    sample = SAMPLES["Jeffreys"]
    results = [fitted(sample.record((14, seed)) + swinging(seed, 60_000, 8.3, 22e-9)) for seed in range(10)]
    assert sum("swing" in correction.message for result in results for correction in result.corrections) >= 4
    assert np.median([r.parameters["viscosity"].value for r in results]) == pytest.approx(0.021, rel=0.05)


def test_more_blur_than_the_exposure_explains_widens_the_limits():
    told = Conditions(1e-6, KELVIN, exposure=5e-4)
    for seed in range(4):
        clean = WATER.record((6, seed))
        plain, smoothed = (fit(Trajectory(x, 1000.0), told) for x in (clean, ndimage.gaussian_filter1d(clean, 0.4, 0)))
        assert smoothed.correction(Effect.FILTER) and not plain.correction(Effect.FILTER)
        assert smoothed.parameters["viscosity"].covers(1e-3)


@pytest.mark.parametrize(("name", "scale"), [("water", 2.0), ("water", 0.9), ("Jeffreys", 1.2)])
def test_axes_of_unequal_scale_get_limits_that_hold_either(name, scale):
    sample = SAMPLES.get(name, WATER)
    result = fitted(sample.record(7) * [1, scale])
    found, truth = result.parameters["loss_modulus"], sample.modulus(10.0).imag
    assert found.covers(truth) and found.covers(truth / scale**2)
    assert result.warning("axes_disagree") and result.viscoelastic == (sample is not WATER)


def test_an_elliptical_trap_is_no_unequal_scale():
    x, y = (replace(WATER, stiffness=k).record(8)[:, axis] for axis, k in enumerate((4e-6, 9e-6)))
    result = fitted(np.column_stack([x, y]))
    assert not result.warnings and near(result.parameters["viscosity"], 1e-3, 0.03)


@pytest.mark.parametrize("share", [0.5, 0.15])
def test_limits_span_a_viscosity_that_changed(share):
    thick = Sample(lambda w: 0.8e-3j * w)
    result = fitted(np.vstack([WATER.record(9, 30 * (1 - share)), thick.record(10, 30 * share)]))
    assert result.warning("unsteady")
    assert result.parameters["viscosity"].covers(1e-3) and result.parameters["viscosity"].covers(1.8e-3)


def test_a_stuck_beads_sluggish_noise_is_no_fluid():
    errors = signal.lfilter([0.9e-9], [1, -0.6], np.random.default_rng(11).standard_normal((20_000, 2)), axis=0)
    result = fitted(errors)
    assert result.stuck_notice and result.parameters["viscosity"].low is None
