from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import AnalysisError, AxisModel, Conditions, Fluid, Role, Trajectory, fit
from rheotrap.analysis.acf import fit_acf, log_slope, scan_acf
from rheotrap.fake_hardware import Effects, simulate

RATE, STIFFNESS = 500.0, 1.4e-6
CAMERA = Conditions(radius=1.95e-6, exposure=2e-3, noise=1.5e-8)
UNCALIBRATED = Conditions(radius=1.95e-6)
WATER, JEFFREYS = Fluid(1e-3), Fluid.jeffreys(1e-3, 0.015, 0.25)
JEFFREYS_TRUTH = {"viscosity": 0.016, "solvent_viscosity": 1e-3, "polymer_viscosity": 0.015, "relaxation_time": 0.25}


def trace(fluid, duration, seed=0, stiffness=STIFFNESS, **effects):
    return simulate(fluid, stiffness, CAMERA, RATE, duration, seed=seed, effects=Effects(**effects))


def test_log_slope_equals_the_recipe_done_slowly():
    traces = np.array([trace(WATER, 1, seed).positions for seed in range(5)])
    for positions, rate, variance in zip(traces, *log_slope(traces, RATE), strict=True):
        r = positions - positions.mean(axis=0)
        npaf = np.array([np.mean(r[lag:] * r[:-lag]) for lag in range(1, 250)]) / np.mean(r * r)
        logs = np.log(npaf[: np.argmax(npaf < 1 / np.e)])
        slope = np.linalg.lstsq(np.arange(1, len(logs) + 1)[:, None] / RATE, logs)[0][0]
        assert (rate, variance * 1e18) == pytest.approx((-slope, np.mean(r * r) * 1e18))
    assert log_slope(traces + 1e-7, RATE, centred=True)[1].min() > 1e-14


def test_slope_intervals_cover_under_unknown_blur_and_noise():
    results = [fit_acf(trace(WATER, 20, seed, dropped=0.03), UNCALIBRATED, "newtonian") for seed in range(80)]
    for name, truth in (("viscosity", 1e-3), ("stiffness_y", STIFFNESS)):
        estimates = [result.parameters[name] for result in results]
        logs = np.log([estimate.value / truth for estimate in estimates])
        assert abs(logs.mean()) < 0.02
        assert 0.75 < 1.96 * logs.std() / np.mean([estimate.precision for estimate in estimates]) < 1.2
        assert np.mean([estimate.covers(truth) for estimate in estimates]) > 0.88


def test_jeffreys_intervals_cover_where_the_least_squares_errors_do_not():
    best = [
        next(r for r in scan_acf(trace(JEFFREYS, 200, seed), UNCALIBRATED, [0.15, 0.6]) if r.best) for seed in range(20)
    ]
    for name, truth in JEFFREYS_TRUTH.items():
        assert np.mean([row.parameters[name].covers(truth) for row in best]) >= 0.85
        assert np.mean([row.parameters[name].precision for row in best]) < 0.25
    misses = [abs(row.values["viscosity"] - 0.016) / row.least_squares_errors["viscosity"] for row in best]
    assert np.median(misses) > 3


def test_two_normal_modes_are_the_papers_eq_19():
    ideal, time = Conditions(radius=1.95e-6), np.arange(500) / RATE
    solvent, ratio, tau = 1e-3 * ideal.drag_per_viscosity, 1 + 15, 0.25
    b = 2 * ideal.thermal_energy / solvent
    a, omega, c = b * ratio / tau**2, STIFFNESS / (tau * solvent), STIFFNESS / solvent + ratio / tau
    nu = np.sqrt(c * c - 4 * omega)
    terms = [(a - b * r * r) / (r * r + r * c + omega) * np.exp(-r * time) for r in ((c - nu) / 2, (c + nu) / 2)]
    model = AxisModel.of(JEFFREYS, STIFFNESS, ideal, RATE)
    np.testing.assert_allclose(model.autocovariance(np.arange(500)), (terms[0] - terms[1]) / nu, rtol=1e-9)


@pytest.mark.parametrize("fluid", [WATER, JEFFREYS])
@pytest.mark.parametrize("conditions", [CAMERA, Conditions()])
def test_reports_like_the_bayesian_fit_with_its_own_numbers(fluid, conditions):
    trajectory = trace(fluid, 200, stiffness=(1e-6, 2e-6), rotation=0.4, drift=(2e-9, 0.0))
    result, bayes = fit_acf(trajectory, conditions), fit(trajectory, conditions)
    fitted = [name for name in bayes.parameters if name not in bayes.with_role(Role.AT_FREQUENCY, Role.CROSSOVER)]
    assert (result.method, result.model, list(result.parameters)) == ("acf", bayes.model, fitted)
    assert (result.fluid is None) == (conditions.radius is None)
    for name, estimate in result.parameters.items():
        other = bayes.parameters[name]
        assert estimate.unit == other.unit
        assert 0 < abs(estimate.value / other.value - 1) < 1.5 * estimate.precision


def test_a_short_record_gives_no_stiffness():
    result = fit_acf(trace(Fluid(0.1), 2), CAMERA, "newtonian")
    assert result.parameters["stiffness_x"].value is None
    assert result.deborah_is_lower_bound
    assert "undetermined" in [notice.code for notice in result.warnings]


def test_water_has_no_relaxation_time():
    result = fit_acf(trace(WATER, 20), replace(CAMERA, stiffness=STIFFNESS), "jeffreys")
    assert result.parameters["relaxation_time"].value is None
    assert "stiffness_unused" in [notice.code for notice in result.warnings]


def test_a_wandering_trap_does_not_give_a_confident_wrong_stiffness():
    for seed in range(4):
        found = fit_acf(trace(WATER, 60, seed, wander=1e-8), CAMERA).parameters["stiffness_x"]
        assert (found.value, found.low, found.high) == (None, None, None) or found.covers(STIFFNESS)
    # Refusing everything would pass the above.
    assert fit_acf(trace(WATER, 60, 0), CAMERA).parameters["stiffness_x"].value == pytest.approx(STIFFNESS, rel=0.1)


def test_bad_input_is_named():
    with pytest.raises(AnalysisError, match="not maxwell:2"):
        fit_acf(trace(WATER, 1), CAMERA, "maxwell:2")
    with pytest.raises(AnalysisError, match="only noise"):
        fit_acf(Trajectory(np.random.default_rng(0).normal(0, 1e-8, (5000, 2)), RATE))
    with pytest.raises(AnalysisError, match="holds 2 lags"):
        scan_acf(trace(JEFFREYS, 10), CAMERA, [0.004])
    with pytest.raises(AnalysisError, match="without gaps"):
        log_slope(np.full((1, 100, 2), np.nan), RATE)
