import pickle
from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import (
    AnalysisError,
    Conditions,
    Fluid,
    LiveEstimator,
    Outlook,
    StoppingRule,
    Trajectory,
    fit,
    judge,
    plan,
)
from rheotrap.fake_hardware import BeadMotion, Effects, Line, simulate

RATE = 500.0
TOLD = Conditions(radius=1.95e-6, temperature=295.15, exposure=1e-3)
CAMERA = replace(TOLD, noise=2e-9)
POLYMER = Fluid.jeffreys(1e-3, 0.02, 0.2)


def run(source, rule=StoppingRule(), model="auto", limit=4000):  # noqa: B008
    estimator, frames = LiveEstimator(RATE, TOLD, model), 0
    while frames < limit * RATE:
        more = max(500, frames // 10)
        estimator.extend(source(more))
        frames += more
        result, verdict = estimator.check(rule)
        if verdict.outlook is not Outlook.WAIT:
            break
    return result, verdict


def bead(fluid, seed=0):
    return BeadMotion(fluid, 1.4e-6, CAMERA, RATE, seed).next


def test_a_thorough_update_equals_the_batch_fit_however_the_record_is_cut():
    effects = Effects(lines=(Line(100, 1e-8),), glitches=1e-4, dropped=0.02)
    trajectory = simulate(POLYMER, 1.4e-6, CAMERA, RATE, 90, 0, effects)
    estimator = LiveEstimator(RATE, TOLD)
    assert estimator.update() is None
    for block in np.split(trajectory.positions, np.sort(np.random.default_rng(0).integers(0, len(trajectory), 12))):
        estimator.extend(block)
        estimator.update()
    assert estimator.update(thorough=True) == fit(trajectory, TOLD)


def test_routine_updates_stay_within_a_tenth_of_a_standard_error():
    positions = simulate(POLYMER, 1.4e-6, CAMERA, RATE, 600, 1).positions
    estimator, done = LiveEstimator(RATE, TOLD), 0
    for frames in (250_000, 270_000, 299_900, 300_000):
        estimator.extend(positions[done:frames])
        live, done = estimator.update(), frames
        for name, batch in fit(Trajectory(positions[:frames], RATE), TOLD).parameters.items():
            assert abs(live.parameters[name].value / batch.value - 1) < 0.1 * batch.precision / 1.96
            assert live.parameters[name].precision == pytest.approx(batch.precision, rel=0.1)


def test_a_noise_that_is_refined_needs_no_new_search(monkeypatch):
    estimator, source = LiveEstimator(RATE, CAMERA), bead(POLYMER)
    estimator.extend(source(20_000))
    estimator.update()
    monkeypatch.setattr("rheotrap.analysis.estimator.infer", None)
    estimator.conditions = replace(CAMERA, noise=2.02e-9, gain_uncertainty=0.001)
    estimator.extend(source(100))
    assert estimator.update().conditions.noise == 2.02e-9


def test_memory_does_not_grow_with_the_run():
    estimator, source, sizes = LiveEstimator(RATE, TOLD), bead(POLYMER), []
    for frames in (300_000, 1_500_000):
        estimator.extend(source(frames))
        estimator.update()
        sizes.append(len(pickle.dumps(estimator)))
    assert sizes[1] < 1.1 * sizes[0]


def test_water_stops_when_a_slow_mode_would_have_shown():
    result, verdict = run(bead(Fluid(1e-3)))
    assert verdict.outlook is Outlook.DONE
    assert 20 <= result.duration < 25
    assert verdict.window_position == pytest.approx(np.log(RATE * 0.0263) / np.log(result.samples), abs=0.02)
    assert run(bead(Fluid(1e-3)), model="newtonian")[0].duration < 15


def test_a_wandering_trap_is_watched_for_longer():
    wandering = BeadMotion(Fluid(1e-3), 1.4e-6, CAMERA, RATE, 0, Effects(drift=(1e-9, 0), wander=6e-9)).next(45_500)
    early, late = (fit(Trajectory(wandering[:frames], RATE), TOLD) for frames in (30_000, None))
    assert "wander" in {correction.code for correction in early.corrections}
    assert judge(early, StoppingRule()).time_left == pytest.approx(30)
    assert judge(late, StoppingRule()).outlook is Outlook.DONE


def test_a_slow_polymer_is_not_taken_for_water():
    fluid = Fluid.jeffreys(1e-3, 0.02, 2.0)
    results = [fit(simulate(fluid, 1.4e-6, CAMERA, RATE, t, seed), TOLD) for seed in range(10) for t in (5, 21, 40)]
    assert any(
        result.model == "newtonian" and (result.parameters["viscosity"].precision or 1) < 0.1 for result in results
    )
    assert all(judge(result, StoppingRule(0.1)).outlook is Outlook.WAIT for result in results)


@pytest.mark.parametrize(
    ("fluid", "rule"),
    [(POLYMER, StoppingRule(0.1)), (Fluid(0.01), StoppingRule(deborah=0.001)), (Fluid(1e-3), StoppingRule(0.01))],
)
def test_the_plan_foresees_the_stop(fluid, rule):
    result, verdict = run(bead(fluid), rule)
    assert verdict.outlook is Outlook.DONE
    assert result.duration == pytest.approx(plan(fluid, 1.4e-6, CAMERA, RATE, rule).duration, rel=0.2)
    assert verdict.deborah <= rule.deborah if rule.deborah else verdict.precision <= rule.precision


@pytest.mark.parametrize("rule", [StoppingRule(), StoppingRule(deborah=0.001)])
def test_a_stuck_bead_never_succeeds(rule):
    random = np.random.default_rng(0)
    result, verdict = run(lambda n: random.normal(0, 2e-9, (n, 2)), rule)
    assert verdict.outlook is Outlook.HOPELESS
    assert "stuck" in verdict.message
    assert result.duration < 15


def test_a_target_that_takes_days_is_given_up():
    result = fit(simulate(POLYMER, 1.4e-6, CAMERA, RATE, 400, 0), TOLD)
    verdict = judge(result, StoppingRule(0.001))
    assert verdict.outlook is Outlook.HOPELESS
    assert "more than a day" in verdict.message
    assert plan(POLYMER, 1.4e-6, CAMERA, RATE, StoppingRule(0.001)).duration is None


def test_plan_has_the_slow_mode_and_the_bounds_of_the_bayesian_papers_case():
    foreseen = plan(Fluid.jeffreys(1e-3, 0.1, 1.0), 1e-7, Conditions(radius=1.95e-6), 1000, duration=500)
    assert foreseen.slowest_time == pytest.approx(38.1, rel=0.01)
    assert foreseen.paper_duration == pytest.approx(38_100, rel=0.01)
    assert foreseen.precision["stiffness_x"] / 1.96 == pytest.approx(0.4, rel=0.1)


def test_bad_settings_are_refused():
    with pytest.raises(AnalysisError, match="Unknown model"):
        LiveEstimator(RATE, TOLD, "maxwell:9")
    with pytest.raises(AnalysisError, match="precision"):
        StoppingRule(5)
    with pytest.raises(AnalysisError, match="longer than a frame"):
        fit(simulate(POLYMER, 1.4e-6, CAMERA, RATE, 1), replace(TOLD, exposure=0.01))
