"""Gels, cells and polymers, on records that are drawn from their spectra."""

from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import (
    AnalysisError,
    Conditions,
    Fluid,
    LiveEstimator,
    MaxwellMode,
    Outlook,
    StoppingRule,
    Trajectory,
    fit,
    judge,
    plan,
)
from rheotrap.analysis.curves import curves_of, moduli
from rheotrap.fake_hardware import simulate
from tests.analysis.spectral import KELVIN, SAMPLES, WATER, Sample, log_normal, relaxing

RATE = 1000.0
FILMED = Conditions(1e-6, KELVIN, exposure=5e-4)
POWER_LAW = SAMPLES["power law, exponent 0.5"]


def known(sample, **changes):
    return replace(FILMED, **{"noise": 2e-9, "stiffness": sample.stiffness} | changes)


def fitted(sample, conditions=None, seed=0, seconds=60, model="auto"):
    return fit(Trajectory(sample.record(seed, seconds), RATE), conditions or known(sample), model)


def gel(plateau, stiffness=4e-6):
    return Sample(lambda w: plateau + 4e-3j * w, stiffness)


def held(result, sample):
    """For each point of G′ and G″ that has a limit, whether the truth lies within the limits."""
    found = result.moduli
    truth = sample.modulus(found.omega)
    pairs = (found.storage, truth.real), (found.loss, truth.imag)
    return np.concatenate([(~(part < band.low) & (part <= band.high))[band.high > 0] for band, part in pairs])


def codes(result):
    return {notice.code for notice in result.warnings}


def test_bands_hold_the_moduli_of_any_fluid_and_the_viscosity_is_a_number_only_where_it_exists():
    shares, errors, viscosities = [], [], []
    for seed, sample in enumerate([*SAMPLES.values()] * 3):
        result = fitted(sample, seed=seed)
        loss, viscosity = result.moduli.loss, result.parameters["viscosity"]
        assert loss.known.sum() >= 35
        errors += list(np.log(loss.value / sample.modulus(result.moduli.omega).imag)[loss.known])
        shares.append(held(result, sample).mean())
        viscosities.append(viscosity.low is not None and viscosity.covers(sample.viscosity))
    assert np.mean(shares) > 0.9
    assert np.median(np.abs(errors)) < 0.03
    assert sum(viscosities) >= 27


def test_a_power_law_is_told_by_its_moduli_and_exponent():
    result = fitted(POWER_LAW, known(POWER_LAW, frequency=30.0))
    truth, found = POWER_LAW.modulus(30.0), result.parameters
    assert (result.model, result.warnings, result.deborah_is_lower_bound) == ("power-law", (), True)
    assert (found["viscosity"].value, found["viscosity"].high) == (None, None)
    expected = {"storage_modulus": truth.real, "loss_modulus": truth.imag, "complex_viscosity": abs(truth) / 30}
    assert {name: found[name].value for name in expected} == pytest.approx(expected, rel=0.05)
    assert found["exponent"].covers(0.5)
    assert found["exponent"].precision < 0.1
    creep, tangent = result.moduli.compliance, result.moduli.loss_tangent
    late = creep.known & (result.moduli.time > 0.1)
    assert late.sum() >= 10
    assert creep.value[late] == pytest.approx(40 * np.sqrt(result.moduli.time[late] / np.pi), rel=0.15)
    assert np.nanmedian(tangent.value[result.moduli.omega < 3]) == pytest.approx(1, abs=0.12)


def test_a_frequency_beyond_the_record_has_no_moduli():
    assert fitted(POWER_LAW, known(POWER_LAW, frequency=1e5), seconds=5).parameters["loss_modulus"].high is None


def test_the_crossover_of_entangled_polymers():
    sample = Sample(lambda w: relaxing(w, [0.1], [0.1]), 1e-5)
    crossover = fitted(sample).parameters["crossover_frequency"]
    assert crossover.value == pytest.approx(10.2, rel=0.1)
    assert crossover.low < crossover.value < crossover.high
    assert "crossover_frequency" not in fitted(WATER, seconds=10).parameters


def test_the_transform_agrees_with_the_posterior():
    trajectory = Trajectory(POWER_LAW.record(1), RATE)
    result = fit(trajectory, known(POWER_LAW))
    theirs = moduli(curves_of(trajectory), result.conditions, result)
    ours = np.interp(theirs.omega, result.moduli.omega, result.moduli.loss.value)
    assert np.mean(((theirs.loss.low < ours) & (ours < theirs.loss.high))[theirs.loss.known]) > 0.85


@pytest.mark.parametrize("plateau", [0.5, 2.0, 20.0])
def test_a_gel_has_its_plateau(plateau):
    result = fitted(sample := gel(plateau))
    found = result.parameters
    assert (result.model, result.is_gel, codes(result)) == ("kelvin-voigt", True, {"plateau_found"})
    assert found["plateau_modulus"].value == pytest.approx(plateau, rel=0.15)
    assert found["plateau_modulus"].covers(plateau)
    assert (found["viscosity"].value, found["viscosity"].high) == (None, None)
    assert held(result, sample).mean() > 0.9


def test_without_a_calibration_no_limit_rules_a_plateau_out():
    result = fitted(sample := gel(2.0), FILMED)
    assert result.stiffness_includes_plateau
    assert result.parameters["storage_modulus"].high > 2.0
    assert held(result, sample).mean() > 0.9
    with pytest.raises(AnalysisError, match="two-step"):
        fit(Trajectory(sample.record(0, 10), RATE), known(sample), two_step=True)


@pytest.mark.parametrize(("sample", "plateau"), [(gel(0.13), 0.13), (gel(0.0, 6.5e-6), 0.0)])
def test_a_small_excess_stiffness_gives_limits_that_hold_for_a_weak_gel_and_for_a_stronger_trap(sample, plateau):
    result = fitted(sample, known(sample, stiffness=4e-6))
    assert "stiffness_mismatch" in codes(result)
    assert result.parameters["plateau_modulus"].value is None
    assert plateau < result.parameters["plateau_modulus"].high < 0.2
    assert result.parameters["stiffness_x"].covers(sample.stiffness)
    assert result.parameters["viscosity"].high is None
    assert result.parameters["loss_modulus"].value == pytest.approx(0.05, rel=0.04)
    assert judge(result, StoppingRule()).outlook is Outlook.DONE


@pytest.mark.parametrize(("sample", "model"), [(WATER, "newtonian"), (POWER_LAW, "power-law")])
def test_a_bead_without_a_trap(sample, model):
    result = fitted(sample := replace(sample, stiffness=0.0))
    assert (result.model, result.warnings) == (model, ())
    assert "stiffness_x" not in result.parameters
    assert result.parameters["loss_modulus"].value == pytest.approx(sample.modulus(10.0).imag, rel=0.03)
    assert judge(result, StoppingRule()).outlook is Outlook.DONE


@pytest.mark.parametrize("model", ["kelvin-voigt", "power-law", "spectrum"])
@pytest.mark.parametrize("conditions", [FILMED, known(POWER_LAW), Conditions()])
def test_a_model_that_is_asked_for_is_fitted(model, conditions):
    result = fitted(SAMPLES["actin gel"], conditions, seconds=5, model=model)
    assert (result.model, result.model_was_chosen) == (model, False)
    assert (result.moduli is None) <= (conditions.radius is None or model == "kelvin-voigt")


def test_a_run_waits_for_the_moduli_for_as_long_as_planned():
    fluid, conditions = Fluid.power_law(1e-3, 0.05, 0.5), known(POWER_LAW)
    estimator, rule = LiveEstimator(RATE, conditions), StoppingRule(0.05, band=(3.0, 30.0))
    for block in np.split(simulate(fluid, 2e-6, conditions, RATE, 300).positions, 20):
        estimator.extend(block)
        result, verdict = estimator.check(rule)
        if verdict.outlook is not Outlook.WAIT:
            break
    assert verdict.message.startswith("|G*| from 3 to 30 rad/s is known to ±")
    assert verdict.precision <= 0.05
    assert verdict.deborah_is_lower_bound
    assert result.duration == pytest.approx(plan(fluid, 2e-6, conditions, RATE, rule).duration, rel=0.5)


def test_the_plan_for_a_polydisperse_polymer_is_near_its_stop():
    """The default rule ends this fluid after about 150 s."""
    fluid = Fluid(1e-3, MaxwellMode(0.02, 0.1).spread(1.5))
    assert 75 < plan(fluid, 2e-6, known(SAMPLES["log-normal times"]), RATE).duration < 300


def test_a_plateau_that_the_exposure_hides_is_within_the_bands():
    """The bead reaches it in 30 µs, and looks as if it were in a Newtonian fluid of 30 Pa·s."""
    sample = Sample(lambda w: relaxing(w, [30.0], [1.0]))
    for conditions in (known(sample), FILMED):
        loss = fitted(sample, conditions).parameters["loss_modulus"]
        assert loss.value is None or loss.covers(sample.modulus(10.0).imag)


def test_a_camera_too_slow_for_the_polymer():
    sample = SAMPLES["Jeffreys"]
    trajectory, slow = Trajectory(sample.record(0, 600, 15.0), 15.0), replace(FILMED, exposure=1 / 30)
    told, untold = fit(trajectory, replace(slow, noise=2e-9, stiffness=2e-6)), fit(trajectory, slow)
    assert (told.model, len(told.calibrations)) == ("jeffreys", 2)
    assert told.parameters["viscosity"].value == pytest.approx(0.021, rel=0.2)
    assert "fast_motion" in codes(untold)
    assert 0.01 < untold.parameters["viscosity"].low < 0.021


def test_a_polydisperse_polymer_has_a_viscosity_once_the_record_is_far_into_its_terminal_regime():
    sample = Sample(lambda w: log_normal(w, 0.02, 0.01, 1.0))
    found = [fitted(sample, seed=seed).parameters["viscosity"] for seed in range(4)]
    assert all(estimate.covers(0.021) for estimate in found)
    assert sum(estimate.value == pytest.approx(0.021, rel=0.15) for estimate in found) >= 2
