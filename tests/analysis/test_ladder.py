"""Ladders, their normal modes and the likelihood's slopes, against slow and obvious forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm

from rheotrap.analysis import AxisModel, Conditions, Fluid, MaxwellMode, PowerLaw
from rheotrap.analysis.bayes.posterior import Candidate, Part, Posterior
from rheotrap.analysis.bayes.problem import Problem
from rheotrap.analysis.bayes.rig import Resonance, Rig
from rheotrap.analysis.ladder import Ladder, normal_modes
from rheotrap.analysis.mixture import limits
from rheotrap.analysis.models.catalogue import model_of
from rheotrap.analysis.models.spectrum import Spectrum
from rheotrap.analysis.moduli import FluidCurves
from rheotrap.analysis.summary.stream import RecordStream
from rheotrap.fake_hardware import simulate
from tests.analysis.spectral import KELVIN, SAMPLES

BEAD = Conditions(radius=1e-6, temperature=295.15)
SEEDS = st.integers(0, 10**6)


@given(SEEDS, st.integers(0, 25))
def test_the_normal_modes_add_up_to_the_response(seed, modes):
    """However weak, slow or close together the Maxwell modes are."""
    random = np.random.default_rng(seed)
    rates = np.exp(random.uniform(-10, 12, modes).round(random.integers(0, 3)))
    ladder = Ladder.of(2e-8, np.exp(random.normal(-14, 5, modes)), rates, random.choice([0, 1e-5]))
    trap, omega = np.exp(random.uniform(-25, -8)), np.geomspace(1e-6, 1e7, 30)
    amplitudes, decays, _, _ = normal_modes(*ladder, trap)
    response = (amplitudes * decays / (1j * omega[:, None] + decays)).sum(axis=1)
    assert response * (trap + ladder.stiffness(omega)[0]) == pytest.approx(np.ones(30), rel=1e-5)


@given(st.floats(0.03, 0.97))
def test_a_ladder_follows_its_power_law(exponent):
    fluid, omega = Fluid.power_law(1e-9, 2.0, exponent), np.geomspace(1e-3, 1e4, 50)
    found, truth = fluid.ladder(1.0, 1e-3).stiffness(omega)[0], fluid.modulus(omega)
    assert found.real == pytest.approx(truth.real, rel=2e-3)
    assert found.imag == pytest.approx(truth.imag, rel=2e-3)


def test_a_power_law_has_its_known_creep_and_msd():
    fluid, times = Fluid.power_law(1e-9, 1.0, 0.5), np.array([1e-3, 0.1, 10])
    assert FluidCurves.of(fluid, [1.0], times).compliance == pytest.approx(2 * np.sqrt(times / np.pi), rel=1e-3)
    # By the Mittag-Leffler function of order ½.
    msd = AxisModel.of(fluid, 1e-5, BEAD, 1000).msd(1000 * times)
    assert msd * 1e18 == pytest.approx([15.201, 133.94, 574.78], rel=2e-3)


@pytest.mark.parametrize(
    ("fluid", "name"),
    [
        (Fluid.power_law(1e-3, 1.0, 0.25), "cytoplasm, exponent 0.25"),
        (Fluid(1e-3, plateau_modulus=0.5, power_laws=(PowerLaw(0.02, 0.75),)), "actin gel"),
    ],
)
def test_the_simulator_agrees_with_records_drawn_from_the_spectrum(fluid, name):
    sample = SAMPLES[name]
    ours = simulate(fluid, sample.stiffness, Conditions(1e-6, KELVIN, 5e-4, 2e-9), 1000, 100).positions
    theirs = sample.record(0, 100)
    for lag in (1, 10, 100):
        msds = [np.var(x[lag:] - x[:-lag]) for x in (ours, theirs)]
        assert msds[0] / msds[1] == pytest.approx(1, abs=0.015 * lag**0.35)


@pytest.mark.parametrize("frames", [45, 20_000])
@pytest.mark.parametrize(
    "fluid",
    [
        Fluid(1e-3, (MaxwellMode(0.004, 0.01), MaxwellMode(0.05, 3.0)), plateau_modulus=0.05),
        Fluid(1e-3, power_laws=(PowerLaw(0.05, 0.3), PowerLaw(0.01, 0.8))),
        None,
    ],
)
def test_the_slopes_are_those_of_the_cost(fluid, frames):
    positions = SAMPLES["Rouse chain"].record(0, frames / 1000)
    rig = Rig((3e-8, 2e-6), (Resonance.start(0.5, 3, np.array([1e-17, 2e-17])),), low_pass_top=3.0)
    problem = Problem.posed(RecordStream(positions), 1000.0, replace(BEAD, height=2e-5)).on(rig)
    model, theta = model_of(fluid or Fluid.jeffreys(1e-3, 0.02, 0.1), BEAD.drag_per_viscosity, problem.span)
    if fluid is None:
        simpler, model = model.ladder(theta), Spectrum(1e-3, 0.3, ends=True)
        (theta,) = model.starts(simpler, problem.span)
    posterior = Posterior(problem, Candidate(model, wander=True))
    theta = posterior.theta_of({Part.FLUID: theta, Part.WANDER: np.log([1e-16, 1e-17, 1e-17, 1e-18])})
    steps = 1e-5 * np.eye(len(theta))[posterior.free]
    differences = [(posterior.slopes(theta + h)[0] - posterior.slopes(theta - h)[0]) / 2e-5 for h in steps]
    assert posterior.slopes(theta)[1] == pytest.approx(differences, rel=1e-3, abs=1e-6 * frames)


@given(SEEDS, st.integers(1, 8))
def test_a_mixtures_limits_are_its_quantiles(seed, count):
    random = np.random.default_rng(seed)
    weights, means, spreads = (
        random.dirichlet(np.ones(count)),
        random.normal(0, 2, count),
        random.uniform(0.05, 2, count),
    )
    found = limits(weights, means[None], spreads[None])[:, 0]
    for limit, share in zip(found, (0.025, 0.5, 0.975), strict=True):
        exact = brentq(lambda x, share=share: weights @ norm.cdf(x, means, spreads) - share, -30, 30)
        assert limit == pytest.approx(exact, abs=1e-3)
