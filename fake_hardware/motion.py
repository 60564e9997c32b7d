"""Exact, seeded and endless trajectories."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.conditions import Conditions
from ..analysis.errors import AnalysisError
from ..analysis.fluid import Fluid
from ..analysis.trajectory import Drive, Floats, Mover, Trajectory, rotation
from .effects import Effects
from .forcing import Following, Softening
from .state_space import FrameStep, advance, forced_step, frame_step

Seed = int | Sequence[int] | None
Stiffness = float | tuple[float, float]

IDEAL = Effects()
MAX_FRAMES = 500_000_000
SETTLING = 1e5
"""Seconds for which an active force has acted before the first frame."""


def _pair(stiffness: Stiffness) -> tuple[float, float]:
    return stiffness if isinstance(stiffness, Sequence) else (stiffness, stiffness)


def _elements(fluid: Fluid, drag_per_viscosity: float, rate: float) -> tuple[float, Floats, Floats]:
    """The plateau's spring, the drags of the solvent and the modes, and the modes' times."""
    ladder = fluid.ladder(drag_per_viscosity, 1 / rate)
    return ladder.plateau, np.r_[ladder.drag, ladder.springs / ladder.rates], 1 / ladder.rates


def steps_in(fluid: Fluid, stiffness: Stiffness, conditions: Conditions, rate: float) -> list[FrameStep]:
    """The step along each of the trap's two axes. An unknown exposure or noise counts as zero."""
    pair = _pair(stiffness)
    exposure, noise = conditions.exposure or 0.0, conditions.noise or 0.0
    if conditions.drag_per_viscosity is None:
        raise AnalysisError("A simulation needs the bead's radius.")
    if len(pair) != 2 or not all(0 <= k < math.inf for k in pair):
        raise AnalysisError("The stiffness must be one value or (x, y): positive, or zero for a free bead.")
    if not 0 < rate < math.inf:
        raise AnalysisError(f"The frame rate must be positive, not {rate:g}.")
    if exposure * rate > 1 + 1e-9:
        raise AnalysisError(f"An exposure of {exposure * 1e3:g} ms does not fit into a frame at {rate:g} Hz.")
    plateau, drags, times = _elements(fluid, conditions.drag_per_viscosity, rate)
    camera = (1 / rate, min(exposure, 1 / rate), noise)
    steps = {k: frame_step(k + plateau, drags, times, conditions.thermal_energy, *camera) for k in set(pair)}
    return [steps[k] for k in pair]


class _Walk:
    def __init__(self, steps: list[FrameStep], rng: np.random.Generator) -> None:
        spread = np.array([step.stationary_spread for step in steps])
        self._transition = np.array([step.transition for step in steps])
        self._kick = np.array([step.kick for step in steps])
        self._state = spread * rng.standard_normal(spread.shape)
        self._rng = rng

    def settle(self, long_steps: list[FrameStep], held: list[bool]) -> None:
        """Start from where these steps lead. A bead that nothing holds still starts at zero."""
        for state, step, is_held in zip(self._state, long_steps, held, strict=False):
            state[:] = (step.kick @ self._rng.standard_normal(len(step.kick)))[:-1]
            state[0] *= is_held

    def next(self, frames: int) -> Floats:
        positions = np.empty((frames, len(self._state)))
        advance(self._transition, self._kick, self._state, self._rng, positions)
        return positions


@dataclass(frozen=True, eq=False)
class Stretch:
    """Positions in metres, each of shape (frames, axes)."""

    bead: Floats
    """A dropped frame is a row of NaN."""
    coverslip: Floats
    """As the camera sees it, without tracking noise."""
    drives: dict[Mover, Floats]
    """What is recorded beside the bead: the stage or the trap that drives it, and the reference bead."""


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
        self._exposure, self._noise = min(conditions.exposure or 0.0, 1 / rate if rate else 0), conditions.noise or 0.0
        self._frame = 0
        thermal, *others = np.random.SeedSequence(seed).spawn(1 if effects == IDEAL else 8)
        steps = steps_in(fluid, stiffness, conditions, rate)
        self._trap_axes = 2 if effects.rotation else axes
        self._thermal = _Walk(steps[: self._trap_axes], np.random.Generator(np.random.SFC64(thermal)))
        if others:
            rngs = map(np.random.default_rng, others)
            wander, phases, self._glitches, self._drops, active, self._reference_noise, loose = rngs
            self._phases = phases.uniform(0, 2 * math.pi, len(effects.lines))
            # A free bead with unit drag and kB T = ½ is a unit random walk, blurred like the rest.
            unit_walk = frame_step(0.0, np.ones(1), np.empty(0), 0.5, 1 / rate, self._exposure, 0.0)
            self._wander = _Walk([unit_walk] * axes, wander)
            self._prepare_forces(fluid, _pair(stiffness), conditions.drag_per_viscosity or 0.0, active)
            if effects.loose_at is not None:
                self._loose = _Walk(steps_in(fluid, 0.0, replace(conditions, noise=None), rate)[:axes], loose)

    def _prepare_forces(
        self, fluid: Fluid, stiffness: tuple[float, float], drag_per_viscosity: float, rng: np.random.Generator
    ) -> None:
        effects, interval = self._effects, 1 / self._rate
        self._movements = [
            Following(movement, fluid, drag_per_viscosity, stiffness, effects.rotation, self._exposure)
            for movement in (effects.drive, *effects.vibrations)
            if movement
        ]
        plateau, drags, times = _elements(fluid, drag_per_viscosity, self._rate)

        def steps(size: float, duration: float, interval: float = interval) -> list[FrameStep]:
            along = stiffness[: self._trap_axes]
            return [forced_step(k + plateau, drags, times, size, duration, interval, self._exposure) for k in along]

        if active := effects.active:
            self._active = _Walk(steps(active.size, active.duration), rng)
            self._active.settle(steps(active.size, active.duration, SETTLING), [k + plateau > 0 for k in stiffness])
        if effects.trap_width:
            self._softening = Softening(steps(0.0, math.inf), stiffness, effects.trap_width)

    def next(self, frames: int) -> Floats:
        """The next positions in metres, of shape (frames, axes). A dropped frame is a row of NaN."""
        return self.stretch(frames).bead

    def stretch(self, frames: int) -> Stretch:
        """The next positions, with those of whatever else moves."""
        effects, bead, first = self._effects, self._thermal.next(frames), self._frame
        self._frame += frames
        if effects == IDEAL:
            return Stretch(bead, np.zeros(bead.shape), {})
        times = (first + np.arange(frames)) / self._rate
        late = times - effects.delay
        wander = effects.wander * self._wander.next(frames) if effects.wander else np.zeros((frames, self._axes))
        bead = self._spoiled(self._forced(bead, times) + self._camera(times) + wander)
        coverslip = self._camera(late) + wander + self._moved(Mover.STAGE, late)[:, : self._axes]
        drives = {}
        if effects.drive:
            drives[effects.drive.mover] = self._movements[0].sensed(late)[:, : self._axes]
        if effects.reference:
            drives[Mover.REFERENCE] = reference = coverslip.copy()
            if self._noise:
                reference += self._noise * self._reference_noise.standard_normal(reference.shape)
            if effects.loose_at is not None and (loose := times >= effects.loose_at).any():
                reference[loose] += self._loose.next(int(loose.sum()))
            reference[np.isnan(bead[:, 0])] = np.nan
        return Stretch(bead, coverslip, drives)

    def _moved(self, mover: Mover, times: Floats) -> Floats:
        return sum((each.filmed(times) for each in self._movements if each.mover is mover), np.zeros((len(times), 2)))

    def _forced(self, positions: Floats, times: Floats) -> Floats:
        """Adds what forces other than heat do, and turns from the trap's axes to the camera's."""
        effects, turn = self._effects, rotation(self._effects.rotation)
        for movement in self._movements:
            positions += movement.bead(times)[:, : self._trap_axes]
        if effects.active:
            positions += self._active.next(len(times))
        if effects.trap_width:
            positions += self._softening.next(
                positions - (self._moved(Mover.TRAP, times) @ turn.T)[:, : self._trap_axes]
            )
        if effects.rotation:
            positions = positions[:, :1] * turn[0] + positions[:, 1:] * turn[1]
        return positions[:, : self._axes]

    def _camera(self, times: Floats) -> Floats:
        shift = np.outer(times + self._exposure / 2, self._effects.drift)
        for line, phase in zip(self._effects.lines, self._phases, strict=True):
            shift += line.displacement(times, self._exposure, phase)
        return shift[:, : self._axes]

    def _spoiled(self, positions: Floats) -> Floats:
        effects = self._effects
        if effects.glitches:
            draws = self._glitches.random(len(positions))
            hit = draws < effects.glitches
            angles = 2 * math.pi * draws[hit] / effects.glitches
            positions[hit] += effects.glitch_size * np.column_stack([np.cos(angles), np.sin(angles)][: self._axes])
        if effects.dropped:
            positions[self._drops.random(len(positions)) < effects.dropped] = np.nan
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
    """The first `duration` seconds of a `BeadMotion`, with the radius, exposure and noise of `conditions`.

    It carries a trap that moves, or else the reference bead, or else a stage that is driven.
    """
    motion = BeadMotion(fluid, stiffness, conditions, rate, seed, effects, axes)
    if not 0.5 < duration * rate <= MAX_FRAMES:
        raise AnalysisError(f"{duration:g} s at {rate:g} Hz is not between 1 and {MAX_FRAMES:,} frames.")
    stretch = motion.stretch(round(duration * rate))
    movers = [mover for mover in (Mover.TRAP, Mover.REFERENCE, Mover.STAGE) if mover in stretch.drives]
    return Trajectory(stretch.bead, rate, Drive(movers[0], stretch.drives[movers[0]]) if movers else None)
