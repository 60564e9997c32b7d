"""The likelihood on a record's summary, against the dense Gaussian and the Kalman filter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.optimize import minimize

from rheotrap.analysis import AxisModel, Conditions, Fluid, Trajectory, cramer_rao, fit, log_likelihood
from rheotrap.analysis.bayes.posterior import Candidate, Part, Posterior
from rheotrap.analysis.bayes.problem import Problem
from rheotrap.analysis.models.catalogue import model_of
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.fake_hardware import Effects, simulate
from tests.analysis import dense

RATE = 500.0
CAMERA = Conditions(radius=1e-6, temperature=295.15, exposure=1.5e-3, noise=2e-9)
JEFFREYS = Fluid.jeffreys(1e-3, 0.01, 0.1)


def summary_log_likelihood(x, fluid, stiffness):
    problem = Problem.posed(RecordStream(x), RATE, CAMERA)
    model, theta = model_of(fluid, CAMERA.drag_per_viscosity, problem.span)
    posterior = Posterior(problem, Candidate(model))
    return -posterior.evaluate(posterior.theta_of({Part.FLUID: theta, Part.STIFFNESS: np.log([stiffness])}))[0]


@given(st.floats(-3, 0), st.floats(-3, 0), st.floats(-2, 0.5), st.floats(-7, -4.7), st.integers(30, 49))
def test_is_exact_for_a_short_record(solvent, polymer, time, stiffness, frames):
    x = simulate(JEFFREYS, 2e-6, CAMERA, RATE, frames / RATE, seed=1, axes=1).positions[:, 0] + 1e-9 * np.arange(frames)
    models = [(Fluid.jeffreys(10**solvent, 10**polymer, 10**time), 10**stiffness), (JEFFREYS, 2e-6)]
    ours = [summary_log_likelihood(x, *model) for model in models]
    exact = [
        dense.log_likelihood(x, dense.autocovariance(*model, CAMERA, RATE, frames), trend=True) for model in models
    ]
    assert ours[0] - ours[1] == pytest.approx(exact[0] - exact[1], rel=1e-6, abs=1e-5)


@pytest.mark.parametrize("stiffness", [2e-7, 2e-6])
def test_has_the_slope_of_the_dense_likelihood_where_the_record_is_short_beside_the_slow_mode(stiffness):
    """The bins leave out the correlation between coefficients, which may cost 2% in efficiency but no more."""
    ends = (0.8 * stiffness, 1.2 * stiffness)
    covariances = [dense.autocovariance(JEFFREYS, k, CAMERA, RATE, 600) for k in ends]
    ours, exact = [], []
    for seed in range(20):
        x = simulate(JEFFREYS, stiffness, CAMERA, RATE, 1.2, seed, axes=1).positions[:, 0]
        ours.append(np.diff([summary_log_likelihood(x, JEFFREYS, k) for k in ends]))
        exact.append(np.diff([dense.log_likelihood(x, c, trend=True) for c in covariances]))
    assert np.sqrt(np.mean(np.subtract(ours, exact) ** 2)) < 0.2 * np.std(exact)


@pytest.mark.parametrize(("dropped", "tolerance"), [(0.0, 0.25), (0.05, 0.5), (0.2, 0.75)])
def test_peaks_where_the_kalman_likelihood_does(dropped, tolerance):
    """Over three levels of block means. The tolerance is in standard errors."""
    x = simulate(JEFFREYS, 4e-6, CAMERA, RATE, 420, seed=3, effects=Effects(dropped=dropped), axes=1).positions[:, 0]
    told = Conditions(radius=1e-6, temperature=295.15, exposure=CAMERA.exposure)
    result = fit(Trajectory(x, RATE), told, "jeffreys")
    names = ["solvent_viscosity", "polymer_viscosity", "relaxation_time", "stiffness_x"]
    values = np.array([result.parameters[name].value for name in names])
    errors = np.array([result.parameters[name].precision / 1.96 for name in names])

    def cost(z):
        *fluid, stiffness = values * np.exp(z[:4] * errors)
        model = AxisModel.of(Fluid.jeffreys(*fluid), stiffness, told, RATE)
        noise = result.axes[0].noise_variance + z[4] * 1e-18
        return -log_likelihood(x, AxisModel(model.amplitudes, model.rates, model.interval, model.exposure, noise))

    start = cost(np.zeros(5))
    found = minimize(lambda z: cost(z) - start, np.zeros(5), method="BFGS", options={"eps": 1e-3, "gtol": 0.02})
    assert np.abs(found.x[:4]).max() < tolerance


def test_bound_matches_the_dense_fisher_information():
    frames, values = 1200, np.array([1e-3, 4e-3, 0.02, 8e-6, 2e-9])

    def covariance(logs):
        *fluid, stiffness, noise = np.exp(logs)
        camera = Conditions(radius=1e-6, exposure=1e-3, noise=noise)
        return toeplitz(dense.autocovariance(Fluid.jeffreys(*fluid), stiffness, camera, RATE, frames))

    inverse = np.linalg.inv(covariance(np.log(values)))
    slopes = [
        inverse @ (covariance(np.log(values) + h) - covariance(np.log(values) - h)) / 2e-4 for h in 1e-4 * np.eye(5)
    ]
    information = np.array([[np.sum(a * b.T) / 2 for a in slopes] for b in slopes])
    # A hundred times the record has a hundred times the information, and makes the priors negligible.
    expected = np.sqrt(np.diag(np.linalg.inv(information)))[:4] / 10
    camera = Conditions(radius=1e-6, exposure=1e-3, noise=2e-9)
    bounds = cramer_rao(Fluid.jeffreys(*values[:3]), values[3], camera, RATE, 100 * frames / RATE, axes=1)
    names = ["solvent_viscosity", "polymer_viscosity", "relaxation_time", "stiffness_x"]
    assert [bounds[name] for name in names] == pytest.approx(expected, rel=0.03)


def test_one_second_bounds_a_newtonian_viscosity_at_the_known_limit():
    bounds = cramer_rao(Fluid(0.1), 2.5e-7, Conditions(radius=1e-6), 1000, 1, stiffness_known=True, noise_known=True)
    assert bounds["viscosity"] == pytest.approx(np.sqrt(2 / 2000), rel=0.01)
