from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rheotrap.analysis import AnalysisError, AxisModel, Conditions, Fluid, MaxwellMode
from rheotrap.fake_hardware import BeadMotion, Effects, Line, simulate
from rheotrap.fake_hardware.motion import steps_in

WATER = Fluid(1e-3)
JEFFREYS = Fluid.jeffreys(1e-3, 5e-3, 0.02)
BEAD = Conditions(radius=1e-6, exposure=0.8e-3, noise=3e-9)


def decades(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


modes = st.lists(st.builds(MaxwellMode, decades(-4, 1), decades(-4, 2)), max_size=4).map(tuple)


@given(st.builds(Fluid, decades(-4, 1), modes), decades(-8, -3), decades(0, 5), st.sampled_from([0, 1e-3, 0.4, 1]))
@example(Fluid(1e-4), 1e-2, 1.0, 1)
@example(Fluid(100.0), 1e-9, 1e5, 0.4)
@example(Fluid.jeffreys(1e-4, 10.0, 100.0), 1e-8, 10.0, 1)
def test_step_has_the_covariance_of_the_normal_modes(fluid, stiffness, rate, duty):
    conditions = Conditions(radius=1e-6, exposure=duty / rate)
    step = steps_in(fluid, stiffness, conditions, rate)[0]
    model = AxisModel.of(fluid, stiffness, conditions, rate)
    move, see = step.transition[:-1], step.transition[-1]
    spread, kick = step.stationary_spread, step.kick

    # Frames as sums of independent unit normals, so that a tiny step of a slow bead is compared without cancellation.
    state, frames = np.hstack([np.diag(spread), np.zeros((len(move), 6 * len(kick)))]), []
    for frame in range(6):
        fresh = np.zeros((len(kick), state.shape[1]))
        fresh[:, len(move) + frame * len(kick) :][:, : len(kick)] = kick
        frames.append(see @ state + fresh[-1])
        state = move @ state + fresh[:-1]
    frames = np.array(frames)

    np.testing.assert_allclose(((frames[1:] - frames[0]) ** 2).sum(axis=1), model.msd(range(1, 6)), rtol=1e-6)
    np.testing.assert_allclose((frames**2).sum(axis=1), model.autocovariance(0), rtol=1e-5)
    np.testing.assert_allclose(state @ state.T / np.outer(spread, spread), np.eye(len(move)), atol=1e-9)


@pytest.mark.parametrize("fluid", [WATER, JEFFREYS])
def test_samples_have_the_models_displacements(fluid):
    positions = simulate(fluid, (4e-6, 9e-6), BEAD, 1000, 400, seed=1).positions
    lags = [1, 2, 10, 100]
    for x, stiffness in zip(positions.T, (4e-6, 9e-6), strict=True):
        measured = [np.mean((x[lag:] - x[:-lag]) ** 2) for lag in lags]
        np.testing.assert_allclose(measured, AxisModel.of(fluid, stiffness, BEAD, 1000).msd(lags), rtol=0.03)
    assert abs(np.corrcoef(np.diff(positions, axis=0).T)[0, 1]) < 0.006


def test_starts_in_equilibrium():
    slow = Fluid.jeffreys(1e-3, 1.0, 2.0)
    first = np.concatenate([BeadMotion(slow, 1e-6, BEAD, 100, seed).next(2).T for seed in range(400)])
    model = AxisModel.of(slow, 1e-6, BEAD, 100)
    assert first[:, 0].var() / model.autocovariance(0) == pytest.approx(1, abs=0.15)
    assert np.mean(np.diff(first) ** 2) / model.msd(1) == pytest.approx(1, abs=0.15)


def test_free_bead_diffuses_with_blur():
    bead = Conditions(radius=1e-6, exposure=0.01)
    steps = np.diff(simulate(WATER, 0, bead, 100, 1000).positions, axis=0)
    diffusion = bead.thermal_energy / (6 * np.pi * 1e-6 * 1e-3)
    assert steps.var() / (2 * diffusion * 0.01) == pytest.approx(2 / 3, rel=0.015)


@given(st.lists(st.integers(0, 40), min_size=1, max_size=6), st.sampled_from([1, 2]))
def test_blocks_do_not_matter(sizes, axes):
    effects = Effects(0.3, (1e-9, 2e-9), 1e-9, (Line(50, 1e-8),), glitches=0.1, dropped=0.1)
    whole, cut = (BeadMotion(JEFFREYS, (1e-6, 2e-6), BEAD, 1000, 5, effects, axes) for _ in range(2))
    np.testing.assert_array_equal(np.concatenate([cut.next(size) for size in sizes]), whole.next(sum(sizes)))


def added_by(**effects):
    with_them, without = (simulate(WATER, 2e-6, BEAD, 1000, 50, 3, e) for e in (Effects(**effects), Effects()))
    return (with_them.positions - without.positions) * 1e9


def test_drift_and_wander_have_their_sizes():
    np.testing.assert_allclose(added_by(drift=(1e-9, -2e-9))[10_000], [10.0004, -20.0008])
    assert np.diff(added_by(wander=2e-9), axis=0).var() == pytest.approx(4 * (1e-3 - 0.8e-3 / 3), rel=0.02)


def test_line_is_blurred_and_aliased():
    x, y = added_by(lines=(Line(900, 10e-9, direction=0),)).T
    amplitudes = 2 * np.abs(np.fft.rfft(x)) / len(x)
    assert amplitudes[100 * 50] == pytest.approx(10 * np.sin(0.72 * np.pi) / (0.72 * np.pi))
    assert not y.any()


def test_glitches_and_dropped_frames_have_their_shares():
    throws = np.hypot(*added_by(glitches=0.02, dropped=0.05).T)
    assert np.isnan(throws).mean() == pytest.approx(0.05, rel=0.1)
    assert (throws > 0).mean() == pytest.approx(0.019, rel=0.1)
    np.testing.assert_allclose(throws[throws > 0], 500)


def test_rotation_turns_the_soft_axis():
    positions = simulate(WATER, (2e-6, 8e-6), BEAD, 1000, 100, effects=Effects(rotation=0.5)).positions
    x, y = np.linalg.eigh(np.cov(positions.T))[1][:, -1]
    assert np.arctan(y / x) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"conditions": replace(BEAD, radius=None)}, "radius"),
        ({"stiffness": -1e-6}, "stiffness"),
        ({"rate": 0}, "rate"),
        ({"rate": 2000}, "exposure"),
        ({"duration": 0}, "frames"),
        ({"duration": 1e9}, "frames"),
        ({"seed": -1}, "seed"),
        ({"axes": 3}, "axes"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(AnalysisError, match=cause):
        simulate(**{"fluid": WATER, "stiffness": 1e-6, "conditions": BEAD, "rate": 1000, "duration": 1} | change)
