import celerite2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from rheotrap.analysis import AxisModel, Conditions, Fluid, MaxwellMode, innovations, log_likelihood
from rheotrap.analysis.kalman import DiagonalForm, conditional_mean
from rheotrap.fake_hardware import simulate
from tests.analysis import dense

JEFFREYS = Fluid.jeffreys(1e-3, 0.02, 0.3)
RATE = 500.0


def between(low, high):
    return st.floats(np.log(low), np.log(high)).map(np.exp)


fluids = st.builds(
    Fluid,
    between(1e-3, 1),
    st.lists(st.builds(MaxwellMode, between(1e-3, 0.1), between(0.02, 2)), max_size=4).map(tuple),
)


@given(fluids, between(1e-7, 2e-5), st.floats(0, 1), st.sampled_from([0, 2e-9, 2e-8]), st.sampled_from([0, 0.2]))
def test_matches_the_dense_gaussian(fluid, stiffness, duty, noise, dropped):
    conditions = Conditions(radius=1e-6, exposure=duty / RATE, noise=noise)
    x = simulate(fluid, stiffness, conditions, RATE, 0.3, seed=1, axes=1).positions[:, 0].copy()
    x[np.random.default_rng(2).random(len(x)) < dropped] = np.nan
    expected = dense.log_likelihood(x, dense.autocovariance(fluid, stiffness, conditions, RATE, len(x)))
    assert log_likelihood(x, AxisModel.of(fluid, stiffness, conditions, RATE)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "fluid", [Fluid(1e-3), JEFFREYS, Fluid(1e-3, (MaxwellMode(3e-3, 0.03), MaxwellMode(0.02, 0.4)))]
)
@pytest.mark.parametrize("gaps", [[], [5], [150_000, 150_001, 199_999]])
def test_matches_celerite_on_a_long_record(fluid, gaps):
    conditions = Conditions(radius=1.95e-6, noise=3e-9)
    x = simulate(fluid, 1.4e-6, conditions, RATE, 400, seed=3, axes=1).positions[:, 0].copy()
    x[gaps] = np.nan
    seen = np.flatnonzero(np.isfinite(x))
    terms = [celerite2.terms.RealTerm(a=a, c=c) for a, c in zip(*dense.modes(fluid, 1.4e-6, conditions), strict=True)]
    process = celerite2.GaussianProcess(celerite2.terms.TermSum(*terms), t=seen / RATE, yerr=3e-9)
    ours = log_likelihood(x, AxisModel.of(fluid, 1.4e-6, conditions, RATE))
    assert ours == pytest.approx(process.log_likelihood(x[seen]), rel=1e-9)


def test_a_mode_far_faster_than_the_exposure_does_not_overflow():
    model = AxisModel((1e-15,), (2e6,), 1e-3, 1e-3)
    u = 2000
    covariances = 1e-15 * np.array([2 * (u - 1) / u**2, 1 / u**2, *np.zeros(48)])
    x = np.random.default_rng(0).standard_normal(50) * 1e-9
    assert log_likelihood(x, model) == pytest.approx(dense.log_likelihood(x, covariances), rel=1e-9)


def test_innovations_of_an_ar1_series_are_the_noise_that_drove_it():
    noise, phi = np.random.default_rng(4).standard_normal(200), np.exp(-0.1)
    x = lfilter([np.sqrt(1 - phi**2)], [1, -phi], noise)
    assert innovations(x, AxisModel((1.0,), (0.1,), 1.0))[1:] == pytest.approx(noise[1:])


def test_smoother_gives_the_dense_conditional_mean_under_blur():
    conditions = Conditions(radius=1e-6, exposure=1 / RATE)
    x = simulate(JEFFREYS, 1e-6, conditions, RATE, 0.4, seed=5, axes=1).positions.copy()
    missing = np.random.default_rng(6).random(len(x)) < 0.3
    x[missing] = np.nan
    covariance = toeplitz(dense.autocovariance(JEFFREYS, 1e-6, conditions, RATE, len(x)))
    expected = covariance[np.ix_(missing, ~missing)] @ np.linalg.solve(
        covariance[np.ix_(~missing, ~missing)], x[~missing]
    )
    form = DiagonalForm.of(AxisModel.of(JEFFREYS, 1e-6, conditions, RATE))
    assert form.white < 0
    np.testing.assert_allclose(conditional_mean(x, form)[missing], expected, atol=1e-16)


@given(fluids, between(1e-7, 2e-5), st.floats(0, 1))
def test_model_curves_match_the_dense_covariance(fluid, stiffness, duty):
    conditions = Conditions(radius=1e-6, exposure=duty / RATE, noise=1e-9)
    expected = dense.autocovariance(fluid, stiffness, conditions, RATE, 30)
    model = AxisModel.of(fluid, stiffness, conditions, RATE)
    np.testing.assert_allclose(model.autocovariance(range(30)), expected, atol=1e-8 * expected[0])
    frequencies = (np.arange(20_000) + 0.5) / 20_000 * RATE / 2
    half_step = (model.spectrum(frequencies) * (1 - np.cos(2 * np.pi * frequencies / RATE))).mean() * RATE / 2
    assert half_step == pytest.approx(expected[0] - expected[1], rel=1e-3, abs=0)
