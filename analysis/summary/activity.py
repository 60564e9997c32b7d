"""The size of the steps between frames over the course of a record, in a fixed number of stretches."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..changes import Change, find_changes, range_of, story
from ..compiled import kernel
from ..notices import Caveat, Notice
from ..trajectory import Floats
from .screening import WINDOW, window_msds

STRETCHES = 128
HARMLESS = 0.04
"""A change under about four times this is not called."""


@kernel
def _tally(msds: Floats, axes: int, start: int, length: int, sums: Floats) -> float:
    """Returns the largest of the `msds` over the mean of the others."""
    total, largest, count = 0.0, 0.0, 0
    for window in range(len(msds)):
        msd = msds[window]
        if msd > 0:
            stretch = (start + window * WINDOW) // length
            sums[0, stretch] += axes
            sums[1, stretch] += axes * math.log(msd)
            total, largest, count = total + msd, msd if msd > largest else largest, count + 1
    return largest * (count - 1) / (total - largest) if total > largest else 1.0


@dataclass(frozen=True, eq=False)
class Activity:
    length: int = WINDOW
    """Of a stretch, in frames."""
    sums: Floats = field(default_factory=lambda: np.zeros((2, STRETCHES)))
    """For each stretch: its windows times the axes, and the sum of their log mean squared steps."""
    burst: float = 1.0
    """The most by which one window's mean squared step exceeds that of its segment, as a factor."""

    def extended(self, x: Floats, start: int) -> "Activity":
        """With the frames `x` (axes, frames), the first of which is number `start`."""
        length, sums = self.length, self.sums.copy()
        while start + x.shape[1] > length * STRETCHES:
            length, sums = 2 * length, np.pad(sums[:, ::2] + sums[:, 1::2], ((0, 0), (0, STRETCHES // 2)))
        burst = _tally(window_msds(x, 1), len(x), start, length, sums)
        return Activity(length, sums, max(self.burst, burst))

    def notice(self, rate: float, start: float = 0.0) -> Notice | None:
        """For a record whose first frame is at the time `start`."""
        if not (changes := self.changes(rate, start)):
            return None
        text = f"The mean squared step between frames {story(changes)}: the sample, the focus or the light changed."
        advice = "The limits were widened to span that. Look at the viscosity against time."
        return Notice(Caveat.UNSTEADY, f"{text} {advice}")

    @cached_property
    def spread(self) -> float:
        return range_of(self.changes(1.0))

    def changes(self, rate: float, start: float = 0.0) -> tuple[Change, ...]:
        """Of the mean squared step."""
        weights = np.where(self.sums[0] > 0, self.sums[0], np.nan)
        logs = self.sums[1] / weights
        known = logs[self.sums[0] > 0]
        # In a steady record, neighbouring stretches differ as much as distant ones, and the search can be spared.
        if len(known) < 4 or 2 * known.var() < 1.3 * np.mean(np.diff(known) ** 2):
            return ()
        errors = np.sqrt(3 / (WINDOW * weights))
        return find_changes(logs.repeat(2), errors.repeat(2), start, self.length / rate / 2, HARMLESS)[0]
