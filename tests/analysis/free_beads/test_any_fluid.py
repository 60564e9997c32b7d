"""On tables from a generator that shares nothing with the fit."""

import numpy as np
import pytest

from rheotrap.analysis import AnalysisError, Conditions, Trajectory, fit
from rheotrap.analysis.bayes.sluggishness import Sluggishness, as_tracked
from rheotrap.analysis.free_beads import FreeBeads, displacements, fit_free_beads
from rheotrap.analysis.model import AxisModel
from rheotrap.analysis.summary.record_summary import RecordSummary
from tests.analysis import moves
from tests.analysis.free_tables import DUTY, GEL, POLYMER, POWER_LAW, RADIUS, RATE, WATER, Medium, table
from tests.analysis.spectral import ENERGY, KELVIN, relaxing, water

GIVEN = Conditions(RADIUS, KELVIN)
DIFFUSION = ENERGY / (6 * np.pi * RADIUS * 1e-3)


def fits(medium, beads, frames, runs, given=GIVEN, **faults):
    return [fit_free_beads(*table(medium, beads, frames, seed, **faults), RATE, given) for seed in range(runs)]


def held(results, viscosity):
    return sum(result.zero_shear.value is not None and result.zero_shear.covers(viscosity) for result in results)


def in_bands(result, medium):
    found, truth = result.moduli, medium.modulus(result.moduli.omega)
    pairs = (found.storage, truth.real), (found.loss, truth.imag)
    return np.concatenate([((band.low <= part) & (part <= band.high))[band.known] for band, part in pairs])


@pytest.mark.parametrize(
    ("medium", "beads", "frames", "faults"),
    [
        (POWER_LAW, 1, 20_000, {}),
        (POWER_LAW, 60, 500, {"life": 60, "missing": 0.05}),
        (POLYMER, 40, 1000, {}),
        (GEL, 40, 1000, {"sizes": 0.2}),
    ],
)
def test_the_moduli_of_a_complex_fluid(medium, beads, frames, faults):
    results = fits(medium, beads, frames, 4, **faults)
    inside = np.concatenate([in_bands(result, medium) for result in results])
    assert len(inside) >= 4 * 8 and inside.mean() > 0.85
    assert all(result.viscoelastic and result.zero_shear.low for result in results)
    assert sum(result.zero_shear.covers(medium.viscosity) for result in results) >= 3
    assert medium is POLYMER or not any("diffusion" in result.parameters for result in results)


def test_smoothing_does_not_make_a_thick_fluid_with_memory_newtonian():
    medium = Medium(lambda w: water(w) + relaxing(w, [0.019], [0.3]), 0.02, 10e-9)
    tables = (moves.smoothed(medium, 30, 300, seed, moves.running_mean(3)) for seed in range(2))
    inside = np.concatenate([in_bands(fit_free_beads(*columns, RATE, GIVEN), medium) for columns in tables])
    assert len(inside) >= 8 and inside.mean() > 0.8


def test_short_tracks_of_a_polymer_that_passes_for_newtonian_give_no_viscosity_that_is_too_low():
    results = fits(POLYMER, 60, 100, 16)
    assert any(not result.viscoelastic for result in results)
    assert all(result.zero_shear.covers(POLYMER.viscosity) for result in results)


def test_water_behind_a_tracker_that_overshoots():
    result = fit_free_beads(*moves.smoothed(WATER, 30, 300, 1, moves.alpha_beta(0.5, 0.1)), RATE, GIVEN)
    assert held([result], 1e-3) and not result.viscoelastic


def test_a_model_can_be_named_but_no_stiffness():
    columns = table(POWER_LAW, 30, 1000, 0)
    exponent = fit_free_beads(*columns, RATE, GIVEN, "power-law").parameters["exponent"]
    assert exponent.value == pytest.approx(0.6, abs=0.05)
    with pytest.raises(AnalysisError, match="no trap"):
        fit_free_beads(*columns, RATE, Conditions(stiffness=1e-6))


def test_a_lone_bead_gives_what_a_stiffness_of_zero_gives():
    frames, beads, positions = table(WATER, 1, 3000, 1)
    free = fit_free_beads(frames, beads, positions, RATE, GIVEN).zero_shear
    untrapped = fit(Trajectory(positions, RATE), Conditions(RADIUS, KELVIN, stiffness=0)).zero_shear
    assert (free.low, free.value, free.high) == pytest.approx(
        (untrapped.low, untrapped.value, untrapped.high), rel=0.01
    )


def test_a_large_table_shows_no_misfit():
    (result,) = fits(WATER, 1000, 400, 1)
    assert (result.model, result.warnings) == ("newtonian", ()) and result.goodness.p_value > 0.01
    assert result.zero_shear.value == pytest.approx(1e-3, rel=0.01)


def test_short_tracks_with_gaps_leave_no_bias():
    results = fits(WATER, 30, 300, 8, life=20, missing=0.1)
    assert np.mean([result.zero_shear.value for result in results]) == pytest.approx(1e-3, rel=0.025)
    assert held(results, 1e-3) >= 7


@pytest.mark.parametrize("beads", [5, 20])
def test_the_scatter_of_unequal_beads_is_in_the_limits(beads):
    results = fits(WATER, beads, 600, 20, sizes=0.4)
    assert held(results, 1e-3) >= 17
    assert np.mean([in_bands(result, WATER).mean() for result in results if result.moduli]) > 0.85
    assert np.median([result.zero_shear.precision or np.inf for result in results]) < 3.2 * 0.4 / np.sqrt(beads)


@pytest.mark.parametrize(("beads", "frames"), [(1, 5000), (15, 800)])
@pytest.mark.parametrize(
    "faults", [{"lasting": (160e-9, 0.5), "held": 0.25}, {"lasting": (120e-9, 0.8)}, {"blend": 0.6}, {"mean_of": 4}]
)
def test_a_sluggish_tracker_leaves_water_water(beads, frames, faults):
    results = fits(WATER, beads, frames, 6, **faults)
    assert held(results, 1e-3) >= 4
    assert np.mean([result.zero_shear.value for result in results if result.zero_shear.value]) == pytest.approx(
        1e-3, rel=0.12
    )
    elastic = any(result.moduli.storage.known.any() for result in results)
    assert not elastic


def test_fast_elasticity_is_known_only_once_the_noise_is():
    fluid = Medium(lambda w: 3 * water(w) + relaxing(w, [0.006], [0.3]), 0.009, 10e-9)
    (unknown,) = fits(fluid, 60, 1000, 1)
    (known,) = fits(fluid, 60, 1000, 1, Conditions(RADIUS, KELVIN, DUTY / RATE, fluid.noise))
    assert unknown.warning("sluggish_or_elastic") and not unknown.moduli.storage.known.any()
    assert (unknown.moduli.storage.high > fluid.modulus(unknown.moduli.omega).real).mean() > 0.9
    assert known.model == "jeffreys" and known.moduli.storage.known.sum() > 10 and not known.warnings
    assert known.parameters["relaxation_time"].value == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("size", [0.3, -0.6])
def test_the_sluggish_term_has_its_slopes_and_is_drawn_as_fitted(size):
    summary, theta = RecordSummary.foreseen(500, 2), np.array([0.9, size, size / 2])
    term, slopes = Sluggishness(summary), np.zeros((3, *summary.counts.shape))
    variances = term.variances(theta, slopes)
    for step, slope in zip(1e-6 * np.eye(3), slopes, strict=True):
        assert (term.variances(theta + step, slopes.copy()) - variances) / 1e-6 == pytest.approx(
            slope, rel=1e-3, abs=1e-5
        )
    drawn = as_tracked(AxisModel((), (), 1.0, 0.7), theta, 0, 1.0)
    assert drawn.spectrum(summary.omegas / (2 * np.pi)) / 2 == pytest.approx(variances[0])


@pytest.mark.parametrize("beads", [1, 3, 30])
def test_the_msd_has_no_drift_in_it(beads):
    msd = displacements(FreeBeads.of(*table(WATER, beads, 30_000 // beads, 2, missing=0.1), RATE)).msd
    truth = 2 * DIFFUSION * (msd.x - DUTY / RATE / 3) + 2 * WATER.noise**2
    misses = ((msd.value - truth[:, None]) / msd.error)[msd.x < 5]
    assert np.abs(misses).max() < 3.5 and (msd.error[0] < 0.02 * truth[0]).all()


def test_each_bead_s_msd_and_the_steps_show_two_kinds_of_bead():
    frames, beads, positions = table(WATER, 20, 2000, 3)
    positions -= positions.reshape(20, -1, 2).mean(axis=0)[frames]
    positions[beads < 10 * 2000] *= 2
    found = displacements(FreeBeads.of(frames, [f"b{bead // 2000:02}" for bead in beads], positions, RATE))
    first = found.bead_msds[:, 0].mean(axis=1)
    assert found.beads[:2] == ["b00", "b01"]
    assert first[:10].mean() / first[10:].mean() == pytest.approx(4, rel=0.15)
    # Equal shares with variances of 1 and 4.
    assert found.steps[0].non_gaussian == pytest.approx(8.5 / 6.25 - 1, abs=0.08)
    assert np.trapezoid(found.steps[0].density, found.steps[0].steps) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("beads", [1, 12])
def test_beads_that_stick_partway_count_only_while_they_are_free(beads):
    frames, labels, positions = table(WATER, beads, 1500, 3)
    assert not fit_free_beads(frames, labels, positions, RATE, GIVEN, "newtonian").correction("stuck_beads")
    paths, random = positions.reshape(beads, 1500, 2), np.random.default_rng(0)
    for path in paths[::2]:
        moment = random.integers(500, 1100)
        path[moment:] = path[moment] + WATER.noise * random.standard_normal((1500 - moment, 2))
    result = fit_free_beads(frames, labels, positions, RATE, GIVEN, "newtonian")
    assert result.correction("stuck_beads").size == len(paths[::2])
    assert result.zero_shear.value == pytest.approx(1e-3, rel=0.15 / beads**0.5)


def test_slow_motion_that_is_clearly_less_than_the_fit_s_raises_the_upper_limit():
    medium = Medium(lambda w: water(w) + relaxing(w, [0.02, 0.004], [0.1, 2.0]), 0.025, 10e-9)
    result = fit_free_beads(*table(medium, 30, 1000, 8), RATE, GIVEN)
    assert not result.viscoelastic
    assert result.zero_shear.covers(medium.viscosity)


def test_a_weak_slow_mode_that_the_fit_misses_stays_within_the_limits():
    medium = Medium(lambda w: water(w) + relaxing(w, [0.02, 0.004], [0.1, 2.0]), 0.025, 10e-9)
    told = Conditions(RADIUS, KELVIN, exposure=DUTY / RATE, noise=medium.noise)
    assert all(result.zero_shear.covers(medium.viscosity) for result in fits(medium, 30, 1000, 3, told))


@pytest.mark.parametrize("times", [[0.1, 2.0], [0.04, 3.0]])
def test_a_weak_slow_mode_stays_within_the_limits_where_fast_elasticity_passes_for_noise(times):
    medium = Medium(lambda w: water(w) + relaxing(w, [0.02, 0.004], times), 0.025, 10e-9)
    assert all(result.zero_shear.covers(medium.viscosity) for result in fits(medium, 30, 1000, 3))
