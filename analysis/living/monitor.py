"""A Newtonian fit in a sliding window, for a record that is still growing and for a whole one."""

import math
from array import array
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..bayes.goodness import shows_motion
from ..bayes.parameters import quantities
from ..bayes.posterior import Peak
from ..bayes.problem import Problem
from ..bayes.search import newtonian_peak
from ..changes import Change, find_changes
from ..conditions import Conditions
from ..errors import AnalysisError
from ..result import Z95
from ..roles import unit_of
from ..summary.stream import RecordStream
from ..trajectory import Floats, Trajectory
from .timeline import Timeline

USUAL_WINDOW = 1.0
USUAL_FEWEST_FRAMES = 200
FEWEST_FRAMES = 50
MOST_WINDOWS = 200_000
"""Over a day of 1 s windows. Past this the older half is forgotten."""
VAGUEST = 0.5
"""A logarithm with a larger standard error than this counts as not determined."""
_CLEARLY_MOVING = 0.08
_CLEAR_STIFFNESS = 0.25
_DRAG_BIAS, _STIFFNESS_BIAS = 0.01, 0.05
"""By how much a window's bias may shift with the noise, the gaps or the other quantity."""
_NOTHING = (math.nan,) * 4


class ViscosityMonitor:
    """Takes positions as they come, and keeps one window of them and four numbers for each earlier window.

    Every window fits its own stiffness and noise, so that a change of laser power or focus does not pass for one of
    viscosity. `conditions` may be changed at any time.
    """

    def __init__(self, rate: float, conditions: Conditions | None = None, window: float | None = None) -> None:
        self.rate, self.conditions = Trajectory([], rate).rate, conditions or Conditions()
        frames = max(USUAL_WINDOW * rate, USUAL_FEWEST_FRAMES) if window is None else window * rate
        if not FEWEST_FRAMES <= frames < math.inf:
            raise AnalysisError(
                f"A window needs {FEWEST_FRAMES} frames, which is {FEWEST_FRAMES / rate:.3g} s, or more."
            )
        self._step = round(frames / 2)
        self._pending: list[Floats] = []
        self._waiting = 0
        self._fits = array("d")
        self._forgotten = 0
        self._previous: Peak | None = None

    def extend(self, positions: ArrayLike) -> None:
        """Append frames: metres, one row each, NaN where there is no position."""
        block = Trajectory(positions, self.rate).positions
        if self._pending and block.shape[1] != self._pending[0].shape[1]:
            raise AnalysisError("The number of axes changed within a record.")
        for start in range(0, len(block), self._step):
            self._pending.append(block[start : start + self._step].copy())
            self._waiting += len(self._pending[-1])
            if self._waiting >= 2 * self._step:
                rows = np.concatenate(self._pending)
                self._fits.extend(self._fit(rows[: 2 * self._step]))
                self._pending, self._waiting = [rows[self._step :]], len(rows) - self._step
            if len(self._fits) > 4 * MOST_WINDOWS:
                del self._fits[: 4 * (MOST_WINDOWS // 2)]
                self._forgotten += MOST_WINDOWS // 2

    def _fit(self, positions: Floats) -> tuple[float, ...]:
        """The logarithm of the drag and its standard error, then the same for the mean of the axes' stiffnesses."""
        conditions = replace(self.conditions, radius=None, height=None, stiffness=None, noise=None)
        previous, self._previous = self._previous, None
        try:
            problem = Problem.posed(RecordStream(positions), self.rate, conditions)
        except AnalysisError:
            return _NOTHING
        peak = newtonian_peak(problem) if previous is None else previous.refitted(problem)
        *stiffnesses, drag = quantities(peak).values()
        if previous and not (peak.cost < math.inf and drag.log_and_deviation(peak)[1] <= _CLEARLY_MOVING):
            peak = newtonian_peak(problem)
        if not peak.cost < math.inf:
            return _NOTHING
        log_drag, error = drag.log_and_deviation(peak)
        if error > VAGUEST or (error > _CLEARLY_MOVING and not shows_motion(peak)):
            return _NOTHING
        self._previous = peak
        logs, errors = zip(*(stiffness.log_and_deviation(peak) for stiffness in stiffnesses), strict=True)
        return log_drag, error, sum(logs) / len(logs), math.hypot(*errors) / len(errors)

    def timeline(self) -> Timeline:
        log_drags, errors, log_stiffnesses, stiffness_errors = np.array(self._fits).reshape(-1, 4).T
        logs = log_drags - math.log(self.conditions.drag_per_friction)
        step = self._step / self.rate
        start = self._forgotten * step
        changes, p_value = find_changes(logs, errors, start, step, _DRAG_BIAS)
        stiffness_changes: tuple[Change, ...] = ()
        # A window of few relaxation times overstates the stiffness, by an amount that follows the viscosity.
        if (stiffness_errors > _CLEAR_STIFFNESS).sum() <= 0.05 * len(logs):
            stiffness_changes, _ = find_changes(log_stiffnesses, stiffness_errors, start, step, _STIFFNESS_BIAS)
        quantity = self.conditions.friction_name
        times = start + step * np.arange(1, len(logs) + 1, dtype=np.float64)
        values, low, high = (np.exp(logs + z * errors) for z in (0, -Z95, Z95))
        return Timeline(
            times, values, low, high, quantity, unit_of(quantity), 2 * step, changes, p_value, stiffness_changes
        )


def follow_viscosity(
    trajectory: Trajectory, conditions: Conditions | None = None, window: float | None = None
) -> Timeline:
    """The viscosity in windows of `window` seconds that overlap by half: by default 1 s, or 200 frames if longer."""
    monitor = ViscosityMonitor(trajectory.rate, conditions, window)
    monitor.extend(trajectory.positions)
    return monitor.timeline()
