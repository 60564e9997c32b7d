"""Exact, seeded and endless trajectories."""

import math
from collections.abc import Sequence

import numpy as np

from ..analysis.conditions import Conditions
from ..analysis.errors import AnalysisError
from ..analysis.fluid import Fluid
from ..analysis.trajectory import Floats, Trajectory
from .effects import Effects
from .state_space import FrameStep, advance, frame_step

Seed = int | Sequence[int] | None
Stiffness = float | tuple[float, float]

IDEAL = Effects()
MAX_FRAMES = 500_000_000


def steps_in(fluid: Fluid, stiffness: Stiffness, conditions: Conditions, rate: float) -> list[FrameStep]:
    """The step along each of the trap's two axes. An unknown exposure or noise counts as zero."""
    pair = stiffness if isinstance(stiffness, Sequence) else (stiffness, stiffness)
    exposure, noise = conditions.exposure or 0.0, conditions.noise or 0.0
    if conditions.drag_per_viscosity is None:
        raise AnalysisError("A simulation needs the bead's radius.")
    if len(pair) != 2 or not all(0 <= k < math.inf for k in pair):
        raise AnalysisError("The stiffness must be one value or (x, y): positive, or zero for a free bead.")
    if not 0 < rate < math.inf:
        raise AnalysisError(f"The frame rate must be positive, not {rate:g}.")
    if exposure * rate > 1 + 1e-9:
        raise AnalysisError(f"An exposure of {exposure * 1e3:g} ms does not fit into a frame at {rate:g} Hz.")
    ladder = fluid.ladder(conditions.drag_per_viscosity, 1 / rate)
    drags, times = np.r_[ladder.drag, ladder.springs / ladder.rates], 1 / ladder.rates
    camera = (1 / rate, min(exposure, 1 / rate), noise)
    steps = {k: frame_step(k + ladder.plateau, drags, times, conditions.thermal_energy, *camera) for k in set(pair)}
    return [steps[k] for k in pair]


class _Walk:
    def __init__(self, steps: list[FrameStep], rng: np.random.Generator) -> None:
        spread = np.array([step.stationary_spread for step in steps])
        self._transition = np.array([step.transition for step in steps])
        self._kick = np.array([step.kick for step in steps])
        self._state = spread * rng.standard_normal(spread.shape)
        self._rng = rng

    def next(self, frames: int) -> Floats:
        positions = np.empty((frames, len(self._state)))
        advance(self._transition, self._kick, self._state, self._rng, positions)
        return positions


class BeadMotion:
    """A bead's positions as a camera measures them, from equilibrium onwards.

    A stiffness of zero is a free bead. The positions depend on the seed, but not on how they are cut into blocks,
    and the thermal part does not depend on the effects.
    """

    def __init__(
        self,
        fluid: Fluid,
        stiffness: Stiffness,
        conditions: Conditions,
        rate: float,
        seed: Seed = 0,
        effects: Effects = IDEAL,
        axes: int = 2,
    ) -> None:
        if axes not in (1, 2):
            raise AnalysisError(f"A trajectory has one or two axes, not {axes}.")
        if seed is not None and np.min(seed) < 0:
            raise AnalysisError("The seed must not be negative.")
        self._rate, self._effects, self._axes = rate, effects, axes
        self._exposure = conditions.exposure or 0.0
        self._frame = 0
        thermal, *others = np.random.SeedSequence(seed).spawn(1 if effects == IDEAL else 5)
        steps = steps_in(fluid, stiffness, conditions, rate)
        self._thermal = _Walk(steps[: 2 if effects.rotation else axes], np.random.Generator(np.random.SFC64(thermal)))
        if others:
            wander, phases, self._glitches, self._drops = map(np.random.default_rng, others)
            self._phases = phases.uniform(0, 2 * math.pi, len(effects.lines))
            # A free bead with unit drag and kB T = ½ is a unit random walk, blurred like the rest.
            unit_walk = frame_step(0.0, np.ones(1), np.empty(0), 0.5, 1 / rate, min(self._exposure, 1 / rate), 0.0)
            self._wander = _Walk([unit_walk] * axes, wander)

    def next(self, frames: int) -> Floats:
        """The next positions in metres, of shape (frames, axes). A dropped frame is a row of NaN."""
        positions = self._thermal.next(frames)
        if self._effects != IDEAL:
            positions = self._disturbed(positions)
        self._frame += frames
        return positions

    def _disturbed(self, positions: Floats) -> Floats:
        effects, axes, frames = self._effects, self._axes, len(positions)
        times = (self._frame + np.arange(frames)) / self._rate
        if effects.rotation:
            cos, sin = math.cos(effects.rotation), math.sin(effects.rotation)
            along, across = positions.T
            positions = np.column_stack([cos * along - sin * across, sin * along + cos * across][:axes])
        if any(effects.drift):
            positions += np.outer(times + self._exposure / 2, effects.drift[:axes])
        if effects.wander:
            positions += effects.wander * self._wander.next(frames)
        for line, phase in zip(effects.lines, self._phases, strict=True):
            positions += line.displacement(times, self._exposure, phase)[:, :axes]
        if effects.glitches:
            draws = self._glitches.random(frames)
            hit = draws < effects.glitches
            angles = 2 * math.pi * draws[hit] / effects.glitches
            positions[hit] += effects.glitch_size * np.column_stack([np.cos(angles), np.sin(angles)][:axes])
        if effects.dropped:
            positions[self._drops.random(frames) < effects.dropped] = np.nan
        return positions


def simulate(
    fluid: Fluid,
    stiffness: Stiffness,
    conditions: Conditions,
    rate: float,
    duration: float,
    seed: Seed = 0,
    effects: Effects = IDEAL,
    axes: int = 2,
) -> Trajectory:
    """The first `duration` seconds of a `BeadMotion`, with the radius, exposure and noise of `conditions`."""
    motion = BeadMotion(fluid, stiffness, conditions, rate, seed, effects, axes)
    if not 0.5 < duration * rate <= MAX_FRAMES:
        raise AnalysisError(f"{duration:g} s at {rate:g} Hz is not between 1 and {MAX_FRAMES:,} frames.")
    return Trajectory(motion.next(round(duration * rate)), rate)
