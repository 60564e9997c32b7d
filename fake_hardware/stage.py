"""Where the simulated beads are in each frame."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..analysis.trajectory import Floats, Mover
from .effects import Line
from .motion import BeadMotion
from .simulation import Fault, Simulation

GLUE = 1e4  # N/m: holds a bead to under a picometre
VIBRATION_FREQUENCY = 47.0
SKIP_BLOCK = 10_000


@dataclass(frozen=True, eq=False)
class Shots:
    """What the camera is about to see."""

    ids: NDArray[np.int64]
    centres: Floats
    """Shape (frames, beads, 2), in sensor pixels; NaN for a bead that is not there. The first is the trap's,
    and a reference bead is the last."""
    growth: Floats
    """The size of the beads' images, relative to that in focus."""


class Stage:
    """The sample during one acquisition. `take` numbers the acquisitions, so that each has its own motion."""

    def __init__(self, simulation: Simulation, rate: float, exposure: float, take: int) -> None:
        self._simulation, self._rate, self._exposure = simulation, rate, exposure
        self._frame = 0
        self._stuck_at: dict[Fault, Floats] = {}
        self._drops = np.random.default_rng([simulation.seed, take, 1])
        self._homes = _scatter(simulation)

        fluid, conditions = simulation.medium, replace(simulation.conditions, exposure=exposure)
        seed = (simulation.seed, take)
        stiffness = simulation.stiffness if simulation.scene == "trapped" else GLUE
        effects, rows_below = simulation.effects, simulation.reference_place[1] - simulation.trap_centre[1]
        loose_at = min((f.start for f in simulation.faults if f.kind == "loosen_reference"), default=effects.loose_at)
        effects = replace(effects, delay=effects.delay - simulation.row_time * rows_below, loose_at=loose_at)
        self._bead = BeadMotion(fluid, stiffness, conditions, rate, (*seed, 2), effects)
        self._intruder = None
        if any(fault.kind == "second_bead" for fault in simulation.faults):
            self._intruder = BeadMotion(fluid, simulation.stiffness, conditions, rate, (*seed, 3))
        self._free = [BeadMotion(fluid, 0.0, conditions, rate, (*seed, 4, i)) for i in range(simulation.free_beads)]

    def shots(self, ids: range) -> Shots:
        """These frames, less any that are dropped. The beads keep moving through frames that were not asked for."""
        while self._frame < ids.start:
            self._next(min(SKIP_BLOCK, ids.start - self._frame))
        return self._next(len(ids))

    def _next(self, frames: int) -> Shots:
        simulation = self._simulation
        ids = np.arange(self._frame, self._frame + frames, dtype=np.int64)
        self._frame += frames
        times, growth = ids / self._rate, np.ones(frames)
        stretch = self._bead.stretch(frames)
        bead, coverslip, reference = stretch.bead, stretch.coverslip, stretch.drives.get(Mover.REFERENCE)
        kept = ~np.isnan(bead[:, 0])
        if simulation.scene == "stuck" and (simulation.effects.drive or simulation.effects.vibrations):
            bead = coverslip.copy()
        shift = np.zeros((frames, 2))
        second = np.full((frames, 2), np.nan)
        intruder = self._intruder.next(frames) if self._intruder else second
        luck = self._drops.random(frames)

        for fault in simulation.faults:
            during = (fault.start <= times) & (times < fault.end)
            match fault.kind:
                case "drop":
                    kept &= ~during | (luck >= fault.strength)
                case "drift":
                    shift += np.outer(times.clip(fault.start, fault.end) - fault.start, (0.8, 0.6)) * fault.strength
                case "vibrate":
                    shift[during] += Line(VIBRATION_FREQUENCY, fault.strength).displacement(
                        times[during], self._exposure
                    )
                case "stick" if (during & kept).any():
                    bead[during] = self._stuck_at.setdefault(fault, bead[during & kept][0])
                case "lose_bead":
                    bead[during] = np.nan
                case "lose_reference" if reference is not None:
                    reference[during] = np.nan
                case "second_bead":
                    second[during] = intruder[during] + 2 * simulation.radius * np.array([0.8, -0.6])
                case "defocus":
                    growth[during] *= 1 + fault.strength
        bead += shift
        if simulation.scene in ("graticule", "empty"):
            bead[:] = np.nan

        centres = np.empty((frames, 2 + len(self._homes), 2))
        centres[:, 0], centres[:, 1] = (xy / simulation.pixel_size + simulation.trap_centre for xy in (bead, second))
        centres[:, 2:] = self._homes + (coverslip + shift)[:, None] / simulation.pixel_size
        for index, motion in enumerate(self._free, start=2):
            # A free bead that has left the field comes back on the other side.
            margin = 4 * simulation.radius / simulation.pixel_size
            moved = centres[:, index] + motion.next(frames) / simulation.pixel_size
            centres[:, index] = (moved + margin) % (np.array(simulation.sensor) + 2 * margin) - margin
        if reference is not None:
            place = (reference + shift) / simulation.pixel_size + simulation.reference_place
            centres = np.concatenate([centres, place[:, None]], axis=1)
        return Shots(ids[kept], centres[kept], growth[kept])


def _scatter(simulation: Simulation) -> Floats:
    """Places for the further beads, clear of the trap, the edges and each other as far as the field allows."""
    rng = np.random.default_rng([simulation.seed, 0, 5])
    field = np.array(simulation.sensor)
    margin = min(3.2 * simulation.radius / simulation.pixel_size, field.min() / 4)
    taken = [simulation.trap_centre] + [simulation.reference_place] * simulation.effects.reference
    places = np.array(taken)
    for _ in range(simulation.free_beads + simulation.stuck_beads):
        candidates = rng.uniform(margin, field - 1 - margin, (30, 2))
        room = np.linalg.norm(candidates[:, None] - places, axis=2).min(axis=1, initial=math.inf)
        places = np.vstack([places, candidates[room.argmax()]])
    return places[len(taken) :]
