import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import AnalysisError, Conditions, Fluid, Trajectory
from rheotrap.analysis.network import WINDOWS, fit_network, predict_windows
from rheotrap.fake_hardware import Effects, simulate

IDEAL = Conditions(radius=1e-6, temperature=292.15, exposure=0.0, noise=0.0, stiffness=0.25e-6)
CAMERA = Conditions(radius=1e-6, temperature=295.0, exposure=0.8e-3, noise=3e-9, stiffness=2e-6)
NOTHING_GIVEN = Conditions(radius=1e-6, temperature=295.0)


def trace(seconds, seed=0, viscosity=3e-3, conditions=CAMERA, **effects):
    return simulate(Fluid(viscosity), conditions.stiffness, conditions, 1000.0, seconds, seed, Effects(**effects))


def viscosity_of(trajectory, conditions=CAMERA, window=None):
    return fit_network(trajectory, conditions, window).parameters["viscosity"]


@pytest.mark.parametrize("viscosity", [1e-3, 1e-2, 0.1, 1.0])
def test_ideal_seconds_are_near_the_bound_and_their_average_is_unbiased(viscosity):
    prediction = predict_windows(trace(2048, 1, viscosity, IDEAL), IDEAL, 1000)
    errors = prediction.log_drags.mean(axis=0) - np.log(viscosity * IDEAL.drag_per_viscosity)
    assert 0.023 < np.abs(np.expm1(errors)).mean() <= 0.03
    assert abs(errors.mean()) < 0.003


@pytest.mark.parametrize("given", [CAMERA, NOTHING_GIVEN], ids=["given", "nothing given"])
def test_intervals_cover_for_single_seconds(given):
    estimates = [viscosity_of(trace(1, seed), given) for seed in range(50)]
    assert sum(estimate.covers(3e-3) for estimate in estimates) >= 44
    precisions = [estimate.precision for estimate in estimates if estimate.value]
    assert len(precisions) >= 48
    assert np.mean(precisions) < 0.14


@pytest.mark.parametrize("window", WINDOWS)
def test_a_long_average_covers_and_its_interval_keeps_the_bias(window):
    estimate = viscosity_of(trace(200), NOTHING_GIVEN, window)
    assert estimate.covers(3e-3)
    assert 1.96 * 0.05 / np.sqrt(200) < estimate.precision < 0.6 / np.sqrt(window)


def test_gaps_glitches_drift_and_a_turned_trap():
    elliptical = replace(CAMERA, stiffness=(2e-6, 5e-6))
    trajectory = trace(60, 0, 1e-3, elliptical, dropped=0.005, glitches=1e-4, drift=(1e-8, 0), rotation=0.5)
    result = fit_network(trajectory, elliptical)
    assert (result.method, result.model) == ("cnn", "newtonian")
    assert result.parameters["viscosity"].value == pytest.approx(1e-3, rel=0.02)
    assert result.parameters["stiffness_y"].covers(5e-6)


def test_one_axis_at_another_rate_without_a_radius_gives_the_drag():
    conditions = Conditions(radius=2e-6, temperature=300.0)
    result = fit_network(simulate(Fluid(0.05), 1e-6, conditions, 60.0, 300, axes=1), Conditions(temperature=300.0))
    assert result.parameters["drag"].covers(0.05 * conditions.drag_per_viscosity)


def test_a_wrong_noise_is_set_aside():
    result = fit_network(trace(20, viscosity=0.03), replace(CAMERA, noise=0.0))
    assert result.parameters["viscosity"].covers(0.03)
    assert "noise_mismatch" in [notice.code for notice in result.warnings]


def test_an_uncertain_noise_widens_the_interval():
    trajectory = trace(50, viscosity=0.03)
    sure, unsure = (viscosity_of(trajectory, replace(CAMERA, noise_uncertainty=u)) for u in (0.0, 0.1))
    assert unsure.precision > 1.5 * sure.precision


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: simulate(Fluid.jeffreys(1e-3, 0.02, 0.3), 2e-6, CAMERA, 1000.0, 30), "viscoelastic"),
        (lambda: trace(10, 0, 1e-3, replace(CAMERA, stiffness=25e-6)), "relaxes in"),
        (lambda: trace(30, 0, 1.0, replace(CAMERA, noise=8e-9)), "noise is"),
        (lambda: trace(2, dropped=0.3), "consecutive frames"),
        (lambda: trace(0.04), "consecutive frames"),
        (lambda: Trajectory(2e-9 * np.random.default_rng(0).standard_normal((3000, 2)), 1000.0), "only noise"),
    ],
)
def test_input_outside_the_training_is_refused(make, cause):
    with pytest.raises(AnalysisError, match=cause):
        fit_network(make(), NOTHING_GIVEN)


def test_an_unknown_window_is_refused():
    with pytest.raises(AnalysisError, match="1000, 500, 100, 50"):
        fit_network(trace(1), CAMERA, 200)


def test_it_runs_without_pytorch():
    script = """
import sys
sys.modules["torch"] = None
import numpy as np
from rheotrap.analysis import Conditions, Trajectory
from rheotrap.analysis.network import predict_windows
walk = Trajectory(1e-8 * np.random.default_rng(0).standard_normal((9000, 2)).cumsum(axis=0), 1000.0)
print(np.exp(predict_windows(walk, Conditions(temperature=300.0), 1000).log_drags.mean()))
"""
    drag = float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert drag == pytest.approx(2 * 1.380649e-23 * 300 * 1e-3 / 1e-16, rel=0.06)
