"""What a run remembers for drawing, in memory that does not grow."""

import numpy as np
from numpy.typing import NDArray

from ...analysis import Result
from .status import Moment, Trace

MOST_MOMENTS = 256
TRACE_SECONDS = 10.0
MOST_TRACE_ROWS = 20_000
MOST_OVERVIEW_ROWS = 4096


class EstimateHistory:
    """Moments that are evenly spaced in log time, and always the newest."""

    def __init__(self) -> None:
        self._kept: list[Moment] = []
        self._spacing = 1.01
        self.moments: tuple[Moment, ...] = ()

    def add(self, result: Result) -> None:
        moment = Moment(result.duration, result.parameters, result.deborah, result.probabilities)
        while len(self._kept) >= MOST_MOMENTS - 1:
            self._spacing **= 1.5
            earlier, self._kept = self._kept, []
            for old in earlier:
                self._keep(old)
        self.moments = (*(old for old in self._kept if old.time < moment.time), moment)
        self._keep(moment)

    def _keep(self, moment: Moment) -> None:
        if not self._kept or moment.time >= self._spacing * self._kept[-1].time:
            self._kept.append(moment)


class PositionHistory:
    """The last positions, and every `stride`-th of all of them."""

    def __init__(self, axes: int) -> None:
        self._count = 0
        self._stride = 1
        self._recent = self._thinned = np.empty((0, axes))

    def add(self, positions: NDArray[np.float64]) -> None:
        self._recent = np.concatenate([self._recent, positions[-MOST_TRACE_ROWS:]])[-MOST_TRACE_ROWS:]
        self._thinned = np.concatenate([self._thinned, positions[-self._count % self._stride :: self._stride]])
        self._count += len(positions)
        while len(self._thinned) > MOST_OVERVIEW_ROWS:
            self._thinned, self._stride = self._thinned[::2], 2 * self._stride

    def trace(self, rate: float) -> Trace:
        recent = self._recent[-max(1, round(TRACE_SECONDS * rate)) :]
        return Trace(np.arange(self._count - len(recent), self._count) / rate, recent)

    def overview(self, rate: float) -> Trace:
        return Trace(np.arange(len(self._thinned)) * self._stride / rate, self._thinned)
