import dataclasses

import numpy as np
import pytest
from scipy import signal

from rheotrap.analysis import Conditions, Fluid, Mover, Tone, Waveform
from rheotrap.fake_hardware import ActiveForce, BeadMotion, Course, Effects, Line, Movement, Simulation, simulate
from rheotrap.fake_hardware.stage import Stage

POLYMER = Fluid.jeffreys(1e-3, 20e-3, 0.2)
SHARP = Conditions(1e-6, 295.15, 0.0)
DRAG = 6 * np.pi * 1e-6


def added(effects, fluid=POLYMER, stiffness=2e-6, conditions=SHARP, rate=500, duration=4.0):
    """The trajectory, and what the effects add to the same thermal motion."""
    run = simulate(fluid, stiffness, conditions, rate, duration, effects=effects)
    still = Effects(rotation=effects.rotation)
    return run, run.positions - simulate(fluid, stiffness, conditions, rate, duration, effects=still).positions


def tone(values, frequency, rate=500):
    return 2 * np.mean(values * np.exp(-2j * np.pi * frequency * np.arange(len(values)) / rate))


@pytest.mark.parametrize(("mover", "gain", "degrees"), [(Mover.STAGE, 0.46728, 23.739), (Mover.TRAP, 0.60238, -18.197)])
def test_the_response_to_a_tone_is_the_one_worked_out_by_hand(mover, gain, degrees):
    course = Course.of(Waveform((Tone(1.0, 1e-7, 0.4), Tone(7.5, 3e-8)), 2.0))
    run, response = added(Effects(drive=Movement(course, mover)))
    assert run.drive.mover is mover and not run.drive.positions[:, 1].any()
    assert tone(run.drive.positions[:, 0], 1) == pytest.approx(1e-7 * np.exp(0.4j), rel=1e-6, abs=0)
    ratio = tone(response[:, 0], 1) / tone(run.drive.positions[:, 0], 1)
    assert (abs(ratio), np.angle(ratio, deg=True)) == pytest.approx((gain, degrees), rel=5e-5)


@pytest.mark.parametrize("course", [Course("square", 2, 1e-7), Course("chirp", 1, 1e-7), Course("jumps", 16, 1e-7)])
def test_any_waveform_moves_the_bead_as_its_equation_of_motion_says(course):
    """A gel, integrated in time at 20 steps a frame, with an exposure of half a frame."""
    gel, spring, drag = Fluid.kelvin_voigt(0.02, 0.3), 0.3 * DRAG, 0.02 * DRAG
    effects = Effects(drive=Movement(course))
    stage = simulate(gel, 2e-6, SHARP, 10_000, 2.0, effects=effects).drive.positions[:, 0]
    fine = signal.lsim(([drag, spring], [drag, spring + 2e-6]), stage, np.arange(len(stage)) / 1e4)[1]
    blurred = np.trapezoid(fine.reshape(-1, 20)[:, :11], axis=1) / 10
    _, response = added(effects, gel, conditions=dataclasses.replace(SHARP, exposure=1e-3), duration=2.0)
    assert 0.8e-7 < np.abs(stage).max() < 1.3e-7
    assert np.abs(response[400:, 0] - blurred[400:]).max() < 1e-10


def test_a_turned_trap_with_two_stiffnesses_answers_along_its_own_axes():
    drive = Movement(Course("sine", 1, 1e-7), direction=0.5)
    _, response = added(Effects(rotation=0.5, drive=drive), stiffness=(2e-6, 9e-6))
    assert abs(tone(response @ [np.cos(0.5), np.sin(0.5)], 1)) == pytest.approx(0.46728e-7, rel=1e-4, abs=0)
    assert np.abs(response @ [-np.sin(0.5), np.cos(0.5)]).max() < 1e-15


def test_the_camera_shifts_both_beads_alike_and_the_stage_does_not():
    run, shift = added(Effects(reference=True, wander=1e-8, drift=(1e-9, 0), lines=(Line(50, 1e-8),)))
    assert run.drive.mover is Mover.REFERENCE and np.abs(run.drive.positions - shift).max() < 1e-18 < shift.std()
    run, shift = added(Effects(reference=True, vibrations=(Movement(Course("sine", 1, 1e-8)),), delay=0.01))
    ratio = tone(shift[:, 0], 1) / tone(run.drive.positions[:, 0], 1)
    assert (abs(ratio), np.angle(ratio, deg=True)) == pytest.approx((0.46728, 23.739 + 3.6), rel=1e-4)


def test_a_rolling_shutter_sees_the_lower_bead_later():
    simulation = Simulation(effects=Effects(drive=Movement(Course("sine", 10, 1e-6)), reference=True), row_time=1e-5)
    x = Stage(simulation, 500, 0.0, 0).shots(range(500)).centres[:, -1, 0]
    assert np.angle(1j * tone(x, 10)) / (20 * np.pi) == pytest.approx(61.6e-5, rel=1e-3)


def test_an_active_force_has_its_variance_from_the_first_frame():
    force, relaxation = ActiveForce(1e-13, 0.05), 1e-3 * DRAG / 2e-6
    expected = (1e-13 / 2e-6) ** 2 * 0.05 / (0.05 + relaxation)
    _, motion = added(Effects(active=force), Fluid(1e-3), duration=200)
    assert motion.var() / expected == pytest.approx(1, abs=0.06)
    cold = Conditions(1e-6, 200.0, 0.0)
    strong = Effects(active=ActiveForce(1e-11, 0.05))
    starts = [BeadMotion(Fluid(1e-3), 2e-6, cold, 500, seed, strong).next(1) for seed in range(100)]
    assert np.var(starts) / (1e4 * expected) == pytest.approx(1, abs=0.3)


def test_a_trap_that_softens_lets_a_steady_drag_pull_further():
    """The drag's peak is 0.8 of the greatest force, and slow enough for the bead to be at rest."""
    drive = Movement(Course("sine", 0.25, 0.8 * 2e-4 * 1e-6 / (1e-2 * DRAG * np.pi / 2)))
    _, response = added(Effects(drive=drive, trap_width=1e-6), Fluid(1e-2), 2e-4, rate=5000)
    assert np.median(response[9900:10100, 0]) == pytest.approx(-1e-6 * np.arctanh(0.8), rel=0.01)


def test_blocks_change_nothing_and_a_loose_reference_diffuses():
    effects = Effects(
        drive=Movement(Course("square", 1, 1e-7)),
        active=ActiveForce(1e-13, 1),
        trap_width=3e-7,
        reference=True,
        loose_at=1,
    )
    whole, cut = (BeadMotion(Fluid(1e-3), 2e-6, SHARP, 500, 3, effects) for _ in range(2))
    whole, parts = whole.stretch(2000), [cut.stretch(frames) for frames in (1, 700, 0, 1299)]
    assert np.array_equal(whole.bead, np.vstack([part.bead for part in parts]))
    reference = whole.drives[Mover.REFERENCE]
    assert np.array_equal(reference, np.vstack([part.drives[Mover.REFERENCE] for part in parts]))
    assert not reference[:500, 1].any()
    assert np.diff(reference[500:, 1]).var() * 250 * 1e-3 * DRAG / SHARP.thermal_energy == pytest.approx(1, abs=0.12)
