"""Knocks, and stages that step without a record of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import rheotrap as rt
from rheotrap.analysis import Caveat, Conditions, Effect, LiveEstimator, Outlook, StoppingRule, Trajectory, fit
from rheotrap.analysis.summary.arrival import frames_on_the_way
from rheotrap.analysis.summary.cleaning import cleaned
from rheotrap.analysis.summary.jolts import gentle_jolts
from rheotrap.analysis.summary.stream import RecordStream
from tests.analysis.driven import POLYMER, driven, square
from tests.analysis.moves import moved
from tests.analysis.spectral import KELVIN, SAMPLES, WATER

TOLD = Conditions(1e-6, KELVIN, exposure=1e-3, fluid_density=0)
GEL = SAMPLES["actin gel"]


def cut_or_widened(result):
    return result.correction(Effect.KNOCKS) or result.warning(Caveat.JOLTED)


@pytest.mark.parametrize(("course", "distance"), [("a jump", 2e-7), ("ringing", 5e-7), ("a jump that rings", 2e-6)])
def test_a_knock_in_a_gel_costs_only_the_frames_about_it(course, distance):
    calm, knocked = (fit(Trajectory(moved(GEL, course, size, 3, 40), 500.0), TOLD) for size in (0, distance))
    assert not calm.correction(Effect.KNOCKS) and 0 < knocked.correction(Effect.KNOCKS).size < 1000
    assert not knocked.warning(Caveat.JOLTED)
    found, without = knocked.parameters["loss_modulus"], calm.parameters["loss_modulus"]
    assert found.covers(GEL.modulus(10.0).imag) and found.precision < 1.2 * without.precision
    assert knocked.parameters["stiffness_x"].high == pytest.approx(calm.parameters["stiffness_x"].high, rel=0.05)


def test_a_stage_that_moves_for_a_second_gives_water_no_relaxation():
    for seed, frames in enumerate((400, 500, 600, 1500)):
        positions = WATER.record(seed, 60, 500.0)
        positions[9000 : 9000 + frames] += 2.6e-5 / frames
        viscosity = fit(Trajectory(positions, 500.0), TOLD).zero_shear
        assert viscosity.value is None or viscosity.value == pytest.approx(WATER.viscosity, rel=0.06)


@pytest.mark.parametrize("frames", [1, 30])
def test_many_knocks_that_would_pass_for_a_gels_creep_leave_no_number(frames):
    positions = GEL.record(2, 30, 500.0)
    for first in range(1321, 15_000, 2900):
        positions[:, 1] += 1e-6 * np.clip((np.arange(len(positions)) - first) / frames, 0, 1)
    result = fit(Trajectory(positions, 500.0), TOLD)
    assert result.warning(Caveat.JOLTED) and not any(estimate.low for estimate in result.parameters.values())


def test_a_sample_that_sets_early_is_no_knock():
    positions = np.vstack([WATER.record(1, 3, 500.0), GEL.record(1, 27, 500.0)])
    assert not fit(Trajectory(positions, 500.0), TOLD, "newtonian").correction(Effect.KNOCKS)


@pytest.mark.parametrize(("sample", "hertz", "size"), [(WATER, 0.1, 3e-7), (POLYMER, 0.03, 3e-7), (WATER, 0.05, 4e-7)])
def test_the_steps_of_a_stage_leave_limits_that_hold_or_no_number(sample, hertz, size):
    result = fit(Trajectory(driven(sample, 1, 60, square(hertz, size, 1000)).positions, 500.0), TOLD)
    assert cut_or_widened(result)
    for name, truth in (("viscosity", sample.viscosity), ("stiffness_x", sample.stiffness)):
        assert result.parameters[name].low is None or result.parameters[name].covers(truth)


def test_glitches_gaps_and_a_sample_that_thickens_are_no_jolts():
    for seed, sample in enumerate([WATER, POLYMER, *SAMPLES.values()]):
        random, positions = np.random.default_rng(seed), sample.record(seed, 10 + 5 * seed, 500.0)
        positions *= np.linspace(1, 0.3, len(positions))[:, None]
        positions[random.integers(len(positions), size=8)] += 5e-7
        positions[random.random(len(positions)) < 0.03] = np.nan
        findings = RecordStream(positions).summary().findings
        assert findings.glitches and not findings.jolts.jumps


def test_other_methods_and_curves_see_the_same_cut_and_none_reads_a_jolted_record():
    positions = POLYMER.record(3, 30, 500.0)
    given = {"rate": 500, "unit": "m", "radius": 1e-6}
    spread = cleaned(Trajectory(positions, 500.0)).positions.std()
    positions[7000:, 0] += 2e-6
    assert np.nanstd(cleaned(Trajectory(positions, 500.0)).positions) == pytest.approx(spread, rel=0.03)
    assert rt.analyze(positions, method="acf", **given).parameters["solvent_viscosity"].covers(1e-3)
    positions[:, 0] += 2e-6 * (np.arange(len(positions)) // 2500)
    result = rt.analyze(positions, **given)
    assert result.warning(Caveat.JOLTED) and result.moduli is None
    for method in ("acf", "cnn"):
        with pytest.raises(rt.RheotrapError, match="jolted"):
            rt.analyze(positions, method=method, **given)


def pushed(sample, seed, distance, seconds, duration=60):
    """The stage moves once, at a steady speed, and comes back in the two thirds of the period that are cut off."""
    frames = 500 * duration
    stage = np.interp(
        np.arange(3 * frames), [12345, 12345 + 500 * seconds, 2 * frames, 3 * frames], [0, distance, distance, 0]
    )
    omega = 2 * np.pi * np.fft.rfftfreq(3 * frames, 1 / 500)[1:]
    medium = 6 * np.pi * sample.radius * sample.modulus(omega)
    response = np.fft.irfft(np.fft.rfft(stage) * np.r_[0, medium / (sample.stiffness + medium)])[:frames]
    return sample.record(seed, duration, 500.0) + np.outer(response, [0.8, 0.6])


@pytest.mark.parametrize(
    ("sample", "distance", "seconds", "lost"),
    [(WATER, 2e-5, 0.5, 0), (POLYMER, 2e-6, 0.5, 0), (POLYMER, 2e-6, 0.01, 100)],
)
def test_a_hand_on_the_stage_is_cut_out_even_if_the_bead_was_lost_meanwhile(sample, distance, seconds, lost):
    positions = pushed(sample, 4, distance, seconds)
    positions[12343 : 12343 + lost] = np.nan
    result = fit(Trajectory(positions, 500.0), TOLD)
    assert result.correction(Effect.KNOCKS)
    for name, truth in (("viscosity", sample.viscosity), ("stiffness_x", sample.stiffness)):
        assert result.parameters[name].value and result.parameters[name].covers(truth)


@pytest.mark.parametrize(("sample", "distance"), [(WATER, 3e-6), (POLYMER, 1e-6), (POLYMER, 3e-6)])
def test_a_bead_that_has_not_yet_reached_the_centre_is_waited_for(sample, distance):
    calm, late = (pushed(sample, 6, size, 0.002, 80)[12350:] for size in (0, distance))
    calm, late = (fit(Trajectory(positions, 500.0), TOLD) for positions in (calm, late))
    assert not calm.correction(Effect.KNOCKS) and "on its way" in late.correction(Effect.KNOCKS).message
    for name in ("viscosity", "stiffness_x"):
        error = late.parameters[name].value / calm.parameters[name].value - 1
        assert abs(error) < 0.4 * calm.parameters[name].precision


def test_a_live_estimate_allows_for_a_bead_that_began_off_centre():
    estimator = LiveEstimator(500.0, TOLD)
    estimator.extend(pushed(POLYMER, 6, 1e-6, 0.002, 80)[12350:])
    result = estimator.update()
    assert result.warning(Caveat.JOLTED)
    assert result.parameters["stiffness_x"].low is None or result.parameters["stiffness_x"].covers(POLYMER.stiffness)


@pytest.mark.parametrize("memory", [0, 0.9, 0.999, 1])
def test_hardly_any_thermal_record_seems_to_begin_off_centre(memory):
    kicks = np.random.default_rng(1).standard_normal((300, 3000, 2))
    assert sum(frames_on_the_way(path[2000:]) > 0 for path in lfilter([1], [1, -memory], kicks, axis=1)) <= 2


def test_a_live_estimate_sees_a_knock_at_once_and_no_rule_stops_on_it():
    positions, estimator = pushed(POLYMER, 5, 3e-6, 0.002), LiveEstimator(500.0, TOLD)
    estimator.extend(positions[:12000])
    assert estimator.update().parameters["viscosity"].low
    estimator.extend(positions[12000:13000])
    for rule in (StoppingRule(), StoppingRule(deborah=0.5)):
        result, verdict = estimator.check(rule)
        assert result.model == "undetermined" and verdict.outlook is Outlook.WAIT and "jolted" in verdict.message


def test_a_tracker_that_hops_for_some_frames_is_followed_across_gaps():
    for seed in range(6):
        random, positions = np.random.default_rng(seed), WATER.record(seed, 20, 500.0)
        for first in range(700, 10_000, 1900):
            positions[first : first + 10] += 1e-6
        positions[random.random(len(positions)) < 0.03] = np.nan
        summary = RecordStream(positions).summary()
        assert not summary.findings.jolts.jumps and np.diag(summary.covariance).max() < 1.15 * 45e-9**2


def test_a_free_bead_may_jump_too():
    positions = replace(WATER, stiffness=1e-12).record(1, 30, 500.0)
    calm = fit(Trajectory(positions, 500.0), replace(TOLD, stiffness=0)).zero_shear
    positions[9000:, 0] += 3e-6
    result = fit(Trajectory(positions, 500.0), replace(TOLD, stiffness=0))
    assert result.correction(Effect.KNOCKS) and result.zero_shear.value == pytest.approx(calm.value, rel=0.005)


@pytest.mark.parametrize(
    ("distance", "seconds", "duration"), [(1.5e-6, 0.7, 30), (2e-6, 1, 30), (3.5e-6, 2, 40), (12e-6, 9, 300)]
)
def test_a_smooth_move_of_the_stage_in_a_polymer_leaves_limits_that_hold_or_no_number(distance, seconds, duration):
    result = fit(Trajectory(pushed(POLYMER, 6, distance, seconds, duration), 500.0), TOLD)
    assert cut_or_widened(result)
    for name, truth in (("viscosity", POLYMER.viscosity), ("stiffness_x", POLYMER.stiffness)):
        assert result.parameters[name].low is None or result.parameters[name].covers(truth)


def test_a_live_estimate_sees_a_slow_move_however_the_record_is_cut():
    positions, stream = pushed(POLYMER, 7, 4e-6, 2), RecordStream()
    for block in np.array_split(positions[:12000], 7):
        stream.extend(block)
    assert not stream.summary(exact=False).findings.jolts.jumps
    stream.extend(positions[12000:14000])
    assert stream.summary(exact=False).findings.jolts.jumps
    stream.extend(positions[14000:])
    assert stream.summary().findings.jolts == RecordStream(positions).summary().findings.jolts


def test_slow_fluids_wander_and_drift_are_no_lasting_force():
    random, alarms = np.random.default_rng(8), 0
    for _ in range(400):
        points = int(random.integers(60, 1500))
        time, kicks = np.linspace(0, 1, points), random.standard_normal((3, 2, points))
        means = kicks[0] + lfilter([1], [1, -1 + 10 ** random.uniform(-3, 0)], kicks[1])
        drift = random.choice([0 * time, np.exp(-4 * time), np.sin(7 * time), kicks[2, 0].cumsum() / points**0.5])
        means += 4 * means.std() * random.standard_normal((2, 1)) * drift
        alarms += gentle_jolts(means, 16).jumps > 0
    assert alarms <= 3
