"""A driven bead, on records that are drawn from the equations in the frequency domain."""

from dataclasses import replace

import numpy as np
import pytest

from rheotrap.analysis import (
    AnalysisError,
    Caveat,
    Conditions,
    Drive,
    Effect,
    Fluid,
    LiveEstimator,
    MaxwellMode,
    Mover,
    Outlook,
    StoppingRule,
    Trajectory,
    cleaned,
    design_drive,
    fit,
    judge,
    plan,
)
from rheotrap.analysis.bayes.posterior import Candidate, Posterior
from rheotrap.analysis.bayes.problem import Problem
from rheotrap.analysis.bayes.search import with_inertia
from rheotrap.analysis.drive import basis, stream
from rheotrap.analysis.models.maxwell import Maxwell
from tests.analysis.driven import POLYMER, TONES, ActiveSample, driven, rumble, square, wandering, waves, with_drive
from tests.analysis.spectral import KELVIN, WATER, Sample

TOLD = Conditions(1e-6, KELVIN, exposure=1e-3, fluid_density=0)
TRUTH = {"stiffness_x": 2e-6, "solvent_viscosity": 1e-3, "polymer_viscosity": 0.02, "relaxation_time": 0.2}


def assert_right(result, truth=TRUTH, within=0.15):
    """Within three standard errors, and with limits no wider than this."""
    for name, value in truth.items():
        estimate = result.parameters[name]
        assert estimate.precision < within, name
        assert abs(estimate.value / value - 1) < 1.55 * estimate.precision, name


def test_the_filters_match_any_relaxation_with_any_delay():
    random, omegas = np.random.default_rng(0), np.geomspace(2e-5, basis.HIGHEST, 400)
    gains = basis.gains(omegas)
    for decay, delay in zip(10 ** random.uniform(-4.5, 1, 20), random.uniform(-2.5, 2.5, 20), strict=True):
        wanted = np.exp(1j * omegas * delay) / (1 + 1j * omegas / decay)
        found = np.linalg.lstsq(np.vstack([gains.real, gains.imag]), np.r_[wanted.real, wanted.imag])[0]
        assert np.abs(gains @ found - wanted).max() < 0.01
    wave = np.exp(0.3j * np.arange(3000))
    rows = np.array(basis.filtered(wave.real.copy(), np.zeros(len(basis.DECAYS))))
    assert rows[:16, 2500] == pytest.approx((basis.gains(np.array([0.3]))[0, :16] * wave[2500]).real)


@pytest.mark.parametrize("mover", [Mover.STAGE, Mover.TRAP])
def test_slopes_are_those_of_the_cost(mover):
    record = driven(POLYMER, 1, 10, mover=mover, direction=0.4)
    problem = with_inertia(Problem.posed(stream.DrivenStream(record), 500.0, Conditions(1e-6, KELVIN)), 2e-8, 2e-6)
    posterior = Posterior(problem.on(replace(problem.rig, activity=1e-27)), Candidate(Maxwell(1)))
    theta = posterior.theta_of({})
    theta[:3], theta[posterior.free[3:]] = np.log([2e-8, 4e-7, 0.2]), theta[posterior.free[3:]] + 0.01
    steps = 1e-6 * np.eye(len(theta))[posterior.free]
    by_differences = [(posterior.slopes(theta + h)[0] - posterior.slopes(theta - h)[0]) / 2e-6 for h in steps]
    assert posterior.slopes(theta)[1] == pytest.approx(by_differences, rel=1e-3, abs=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"delay": 1.7},
        {"mover": Mover.TRAP, "delay": -23.4},
        {"mover": Mover.REFERENCE, "direction": 2.2},
        {"tones": square(0.43, 3e-7), "delay": 0.3},
    ],
    ids=["stage", "trap", "reference", "square"],
)
def test_any_drive_gives_the_fluid_sooner(options):
    result = fit(driven(POLYMER, 2, 50, **options), TOLD)
    assert_right(result, within=0.1)
    assert (result.model, result.equilibrium.verdict, result.warnings) == ("jeffreys", "passive", ())
    assert result.drive.delay * 500 == pytest.approx(options.get("delay", 0), abs=0.15)
    assert not result.stiffness_includes_plateau
    held = np.less(result.equilibrium.low, 1) & np.greater(result.equilibrium.high, 1)
    assert len(held) > 5 and held.mean() > 0.7


def test_a_table_may_have_other_axes_another_scale_noise_and_gaps():
    record, random = driven(POLYMER, 3, 50, delay=1.0), np.random.default_rng(3)
    moved = -1.2 * record.drive.positions[:, ::-1] + 4e-9 * random.standard_normal((len(record), 2)) + 3e-5
    moved[random.random(len(moved)) < 0.05] = moved[9000:9700] = np.nan
    result = fit(with_drive(record, moved), TOLD)
    assert_right(result, within=0.08)
    assert result.warning(Caveat.DRIVE_LOST) and "0.83" in result.warning(Caveat.DRIVE_SCALE).message


@pytest.mark.parametrize(("tones", "delay"), [(TONES, 0), ([(0.7, 4e-8, 0), (44.3, 3e-7, 1), (100.1, 1.3e-7, 2)], -2)])
def test_a_gel_is_told_from_the_trap_without_a_calibration(tones, delay):
    result = fit(driven(Sample(lambda w: 0.4 + 4e-3j * w, 4e-6), 4, 40, tones, delay=delay), TOLD)
    assert_right(result, {"stiffness_x": 4e-6, "plateau_modulus": 0.4, "solvent_viscosity": 5e-3}, 0.07)
    assert result.model == "kelvin-voigt"


def test_active_water_is_water_and_active():
    record = driven(ActiveSample(WATER.polymer), 5, 40)
    result = fit(record, TOLD)
    assert_right(result, {"stiffness_x": 2e-6, "viscosity": 1e-3}, 0.05)
    assert (result.model, result.equilibrium.verdict) == ("newtonian", "active")
    omega = np.array(result.equilibrium.omegas)
    energy = ActiveSample(WATER.polymer).spectrum(omega) / WATER.spectrum(omega)
    assert np.mean((result.equilibrium.low < energy) & (energy < result.equilibrium.high)) > 0.7
    passive = fit(Trajectory(cleaned(record).positions, 500.0), TOLD).equilibrium
    assert passive.verdict == "unknown" and "Driving" in passive.reason


def test_drift_and_hum_are_not_activity_and_the_drive_is_not_hum():
    record = driven(POLYMER, 6, 50)
    hum = 1e-8 * np.sin(2 * np.pi * 50.03 * np.arange(len(record)) / 500)[:, None]
    result = fit(Trajectory(record.positions + hum + wandering(6, len(record), 500, 5e-9), 500, record.drive), TOLD)
    assert_right(result)
    assert result.equilibrium.verdict != "active"
    assert ["50.0" in c.message for c in result.corrections if c.code == Effect.LINE] == [True]


def test_what_the_drives_record_lacks_is_not_activity():
    record = driven(POLYMER, 18, 20, TONES[:6])
    moved = record.drive.positions.clip(-4.5e-7, 4.5e-7)
    result = fit(with_drive(record, moved), TOLD, "jeffreys")
    assert result.equilibrium.verdict == "unknown" and "only along the drive" in result.equilibrium.reason
    assert result.warning(Caveat.DRIVE_MISSING) and result.parameters["viscosity"].low is None


def test_harmonics_leave_no_linear_moduli():
    record = driven(POLYMER, 7, 30, [(0.7, 1e-6, 0.0)])
    x = record.positions
    result = fit(Trajectory(x + x**3 / 6e-7**2, 500.0, record.drive), TOLD)
    assert result.warning(Caveat.NONLINEAR) and result.moduli is None and not result.drive.is_linear
    assert judge(result, StoppingRule()).outlook is Outlook.HOPELESS


@pytest.mark.parametrize("shaken", ["camera", "stage", "nothing"])
def test_a_reference_bead_tells_the_camera_from_the_stage(shaken):
    record = driven(POLYMER, 8, 100, rumble(8, size=3e-8 * (shaken == "stage")), Mover.REFERENCE)
    shift = wandering(8, len(record), 500, 1e-8 * (shaken == "camera"))
    result = fit(record.mapped(lambda rows: rows + shift), TOLD)
    still = fit(Trajectory(POLYMER.record(8, 100, 500.0), 500.0), TOLD)
    for name in TRUTH:
        found, wanted = result.parameters[name], still.parameters[name]
        assert found.value == pytest.approx(wanted.value, rel=wanted.precision / 3)
        assert found.precision < 1.2 * wanted.precision
    assert bool(result.correction(Effect.CAMERA_MOTION)) == (shaken == "camera")
    assert not result.was_driven


@pytest.mark.parametrize(("hertz", "size"), [(1.5, 7e-8), (23.0, 1.5e-7)])
def test_a_camera_that_shakes_hard_is_no_stiff_gel(hertz, size):
    record = driven(POLYMER, 12, 20, [(1.0, 0.0, 0.0)], Mover.REFERENCE)
    shaking = waves(rumble(12, hertz, size), len(record), 500, np.ones_like)
    result = fit(record.mapped(lambda rows: rows + np.outer(shaking, [0.8, 0.6])), TOLD)
    assert not result.was_driven and result.equilibrium.verdict == "unknown"
    assert result.parameters["stiffness_x"].covers(2e-6)


def test_a_stage_may_lag_behind_what_it_was_told():
    record = driven(POLYMER, 13, 30)
    told = waves(TONES, len(record), 500, lambda w: 1 + 1j * w / 200)
    result = fit(with_drive(record, np.outer(told, [1, 0])), TOLD)
    assert_right(result)
    assert (result.model, result.equilibrium.verdict, result.warnings) == ("jeffreys", "passive", ())


def test_a_stage_may_be_logged_more_slowly_than_the_bead():
    record = driven(POLYMER, 14, 30, TONES[:6])
    moved = record.drive.positions.copy()
    moved[np.diff(np.arange(len(moved)) // 8.3, prepend=-1) == 0] = np.nan
    result = fit(with_drive(record, moved), TOLD)
    assert_right(result)
    assert result.was_driven and not result.warnings


@pytest.mark.parametrize(("lost", "delay"), [(slice(4000, None), 0), (slice(36000), 40)])
def test_a_stage_may_be_logged_for_a_part_of_the_record(lost, delay):
    record = driven(POLYMER, 17, 90 if delay else 30, TONES if delay else TONES[:6], delay=delay)
    moved = record.drive.positions.copy()
    moved[lost] = np.nan
    result = fit(with_drive(record, moved), TOLD)
    assert_right(result, within=0.5)
    assert result.drive.delay * 500 == pytest.approx(delay, abs=1) and result.equilibrium.verdict == "passive"


def test_a_long_delay_is_found_from_slow_tones():
    result = fit(driven(POLYMER, 19, 30, [(0.2, 4e-7, 0), (0.7, 3e-7, 1), (2, 2e-7, 2)], delay=16), TOLD, "jeffreys")
    assert_right(result, within=0.2)
    assert result.drive.delay * 500 == pytest.approx(16, abs=2.5) and result.equilibrium.verdict == "passive"


def test_a_response_bounds_motion_within_a_frame_as_far_as_its_scale_is_known():
    told, record = (
        replace(TOLD, exposure=None),
        driven(WATER, 15, 20, [(f, 2e-7, f) for f in (1.1, 7.3, 29.0, 81.0)], Mover.REFERENCE),
    )
    loss = fit(record, told).parameters["loss_modulus"]
    passive = fit(Trajectory(WATER.record(15, 20, 500.0), 500.0), told).parameters["loss_modulus"]
    assert loss.covers(0.01) and loss.precision < 0.7 * passive.precision


def test_a_named_model_is_blamed_for_a_response_that_it_misses():
    assert "you named" in fit(driven(POLYMER, 16, 30), TOLD, "newtonian").warning(Caveat.NO_RESPONSE).message


def test_a_reference_bead_that_lets_go_is_left_out_from_then_on():
    record = driven(POLYMER, 9, 50, mover=Mover.REFERENCE)
    free = replace(POLYMER, stiffness=1e-10).record(99, 20, 500.0)
    moved = record.drive.positions.copy()
    moved[-len(free) :] += free - free[0]
    result = fit(with_drive(record, moved), TOLD)
    assert_right(result)
    assert result.warning(Caveat.REFERENCE_LOOSE) and 29 < result.samples / 500 <= 30
    with pytest.raises(AnalysisError, match="not stuck"):
        fit(with_drive(record.between(0, 20), free), TOLD)


def test_a_live_run_ends_with_the_whole_records_result(monkeypatch):
    monkeypatch.setattr(stream, "STRETCH", 8192)
    monkeypatch.setattr(stream, "LONGEST_OPEN", 12288)
    record, estimator = driven(POLYMER, 10, 60, TONES), LiveEstimator(500.0, TOLD)
    for start, end in [(0, 0.1), (0.1, 50), (50, 55), (55, 60)]:
        piece = record.between(start, end)
        estimator.extend(piece.positions, piece.drive)
        followed = estimator.update()
    whole = fit(record, TOLD)
    assert_right(whole, within=0.08)
    assert estimator.update(thorough=True).parameters == whole.parameters
    assert followed.parameters["relaxation_time"].value == pytest.approx(
        whole.parameters["relaxation_time"].value, 0.005
    )
    with pytest.raises(AnalysisError, match="changed"):
        estimator.extend(piece.positions, Drive(Mover.TRAP, piece.positions))


@pytest.mark.parametrize("mover", [Mover.STAGE, Mover.TRAP])
def test_a_designed_drive_keeps_its_limits_and_its_promise(mover):
    fluid, truth = Fluid(1e-3, (MaxwellMode(0.02, 0.2),)), replace(TOLD, noise=2e-9)
    waveform = design_drive(fluid, 2e-6, truth, 500.0, mover, reach=6e-7, response=1.5e-7)
    assert all(round(tone.frequency * waveform.period, 6) % 2 == 1 for tone in waveform.tones)
    assert np.abs(waveform.at(np.arange(0, waveform.period, 1e-4))).max() <= 6e-7
    tones = [(tone.frequency, tone.amplitude, tone.phase) for tone in waveform.tones]
    record = driven(POLYMER, 11, 40, tones, mover)
    stray = record.positions - POLYMER.record(11, 40, 500.0) - record.drive.positions * (mover is Mover.TRAP)
    assert 5e-8 < stray[:, 0].std() < 1.55e-7
    promised = plan(fluid, 2e-6, truth, 500.0, duration=40, drive=(mover, waveform)).precision
    assert fit(record, TOLD).parameters["relaxation_time"].precision == pytest.approx(promised["relaxation_time"], 0.15)
    assert promised["relaxation_time"] < plan(fluid, 2e-6, truth, 500.0, duration=40).precision["relaxation_time"] / 1.5


def test_without_a_drive_a_calibration_that_activity_explains_gives_limits_that_hold_either_way():
    told = replace(TOLD, stiffness=2e-6)
    result = fit(Trajectory(ActiveSample(WATER.polymer, lasting=0.1).record(12, 120, 500.0), 500.0), told)
    assert result.warning(Caveat.STIFFNESS_MISMATCH)
    assert all(result.parameters["viscosity"].covers(truth) for truth in (1e-3, 3e-3))
    assert result.parameters["loss_modulus"].covers(0.01) and result.parameters["stiffness_x"].covers(2e-6)
    weaker = fit(Trajectory(POLYMER.record(12, 120, 500.0), 500.0), replace(told, stiffness=8e-6))
    assert weaker.warning(Caveat.STIFFNESS_MISMATCH) and not weaker.correction(Effect.FILTER)
    assert_right(weaker, within=0.2)


def test_a_driven_record_without_its_drive_gives_no_number():
    result = fit(Trajectory(driven(POLYMER, 1, 30).positions, 500.0), TOLD)
    assert result.warning(Caveat.DRIVE_MISSING) and result.parameters["viscosity"].low is None
    assert fit(Trajectory(driven(WATER, 1, 30, mover=Mover.TRAP).positions, 500.0), TOLD).warning(Caveat.DRIVE_MISSING)
    assert_right(fit(Trajectory(driven(WATER, 1, 30, TONES[2:3]).positions, 500.0), TOLD), {"viscosity": 1e-3}, 0.05)


@pytest.mark.parametrize("gain", [0.96, 1.04])
def test_a_reference_bead_may_be_tracked_on_a_slightly_other_scale(gain):
    record = driven(Sample(lambda w: 0.2 + 0 * w), 2, 40, mover=Mover.REFERENCE)
    right, off = (fit(with_drive(record, record.drive.positions * g), TOLD).parameters for g in (1, gain))
    for name in ("stiffness_x", "plateau_modulus"):
        assert off[name].value == pytest.approx(right[name].value, rel=right[name].precision / 2)


def test_taking_out_the_cameras_drift_leaves_the_thermal_motion_as_it_was():
    for seed in range(3):
        still = driven(POLYMER, seed, 60, rumble(seed, size=0), Mover.REFERENCE)
        shift = wandering(seed, len(still), 500, 1e-8)
        thermal = stream.DrivenStream.thermal_part(still.mapped(lambda rows, shift=shift: rows + shift))
        assert (thermal.positions - still.positions)[10:-10].std(axis=0).max() < 1.5e-9
