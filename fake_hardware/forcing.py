"""What a moving stage or trap, and a trap that softens, add to a bead's thermal motion."""

import math

import numpy as np

from ..analysis.fluid import Fluid
from ..analysis.trajectory import Floats, Mover, rotation
from ..jit import kernels
from .course import Tabulated
from .effects import Movement
from .state_space import FrameStep


class Following:
    """A movement, and the steady response to it of a bead in a trap whose axes are turned by `angle`.

    Times are those at which exposures begin.
    """

    def __init__(
        self,
        movement: Movement,
        fluid: Fluid,
        drag_per_viscosity: float,
        stiffness: tuple[float, float],
        angle: float,
        exposure: float,
    ) -> None:
        course, self.mover = movement.course, movement.mover
        coupling = drag_per_viscosity * fluid.modulus(course.omegas)
        blur = np.sinc(course.omegas * exposure / (2 * np.pi))
        gains = {k: (coupling if self.mover is Mover.STAGE else k) / (k + coupling) for k in stiffness}
        tables = {k: Tabulated(course, gain * blur) for k, gain in gains.items()}
        self._responses = [tables[k] for k in stiffness]
        self._sharp, self._blurred = Tabulated(course), Tabulated(course, blur)
        self._direction = np.array([math.cos(movement.direction), math.sin(movement.direction)]).round(15)
        self._shares = rotation(angle) @ self._direction
        self._middle = exposure / 2

    def bead(self, times: Floats) -> Floats:
        """Along the trap's axes."""
        return np.column_stack([response.at(times + self._middle) for response in self._responses]) * self._shares

    def sensed(self, times: Floats) -> Floats:
        """The mover, as a sensor reads it in the middle of each exposure."""
        return np.outer(self._sharp.at(times + self._middle), self._direction)

    def filmed(self, times: Floats) -> Floats:
        """The mover, averaged over each exposure."""
        return np.outer(self._blurred.at(times + self._middle), self._direction)


class Softening:
    """A trap whose force is k w tanh(x / w) along each axis. Unlike the rest this is not exact.

    The force that a linear trap would have in excess is held for one frame at a time.
    """

    def __init__(self, steps: list[FrameStep], stiffness: tuple[float, float], width: float) -> None:
        self._transition = np.array([step.transition for step in steps])
        self._state = np.zeros((len(steps), self._transition.shape[2]))
        self._stiffness, self._width = np.array(stiffness), width

    def next(self, linear: Floats) -> Floats:
        """What to add, given the bead's distance from the centre of a linear trap."""
        added = np.empty_like(linear)
        _soften(self._transition, self._state, self._stiffness, self._width, linear, added)
        return added


@kernels()
def _soften(transition: Floats, state: Floats, stiffness: Floats, width: float, linear: Floats, added: Floats) -> None:
    axes, n = state.shape
    new = np.empty(n + 1)
    for frame in range(len(linear)):
        for axis in range(axes):
            x = linear[frame, axis] + state[axis, 0]
            state[axis, n - 1] = stiffness[axis] * (x - width * math.tanh(x / width))
            for i in range(n + 1):
                new[i] = 0.0
                for j in range(n):
                    new[i] += transition[axis, i, j] * state[axis, j]
            for i in range(n):
                state[axis, i] = new[i]
            added[frame, axis] = new[n]
