"""A streaming power spectrum: Welch's average, on every second level of the cascade so that it reaches down to 1/T.

It transforms the steps between positions, whose spectrum is nearly flat, so that a gap leaks little power. What does
leak is taken out in the lag domain, by dividing by the gaps' own autocorrelation.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..trajectory import Floats
from .kernels import Indices

SEGMENT = 1024
TAPER = 0.2
FIRST_BIN = 16
"""Lower bins come from the next coarser level, where there is one."""
LEAST_AVERAGE = 12
"""Neighbouring bins are joined until a point averages about this many values, so that its error bar means something."""


@lru_cache(maxsize=4)
def _window(length: int) -> tuple[Floats, Floats, Floats]:
    """A Tukey window, its power spectrum, and the correlation that it makes between bins 0, 1, 2... apart.

    Its flat top uses most of the record without overlapping segments.
    """
    position = (np.arange(length) + 0.5) / length
    window = np.sin(np.pi / 2 * np.minimum(np.minimum(position, 1 - position) / TAPER, 1)) ** 2
    return window, _power(window[None]), _power(window[None] ** 2) / (window @ window) ** 2


def _power(segments: Floats) -> Floats:
    parts = np.fft.rfft(segments).view(np.float64)
    squares = np.einsum("ij,ij->j", parts, parts)
    return squares[::2] + squares[1::2]


@dataclass(frozen=True)
class Bins:
    """The part of a spectrum that one level gives."""

    level: int
    cycles: Floats
    """The frequency of each bin, in cycles a block."""
    starts: Indices
    """The first bin of each point."""

    @cached_property
    def sizes(self) -> Indices:
        return np.append(self.starts[1:], len(self.cycles)) - self.starts

    def average(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts) / self.sizes


class Welch:
    """The summed periodograms of one level's segments."""

    def __init__(self, level: int, length: int = SEGMENT) -> None:
        self.level, self._length = level, length
        self._pending, self._waiting = np.empty((2, length)), 0
        self._power, self._gap_power = np.zeros((2, length // 2 + 1))
        self._filled = self._filled_squares = 0.0

    def extend(self, steps: Floats) -> None:
        """Add weighted steps (row 0) with their weights from 0 to 1 (row 1)."""
        taken = min(self._length - self._waiting, steps.shape[1])
        self._pending[:, self._waiting : self._waiting + taken] = steps[:, :taken]
        self._waiting += taken
        if self._waiting < self._length:
            return
        self._waiting = (steps.shape[1] - taken) % self._length
        values, weights = steps[:, taken : steps.shape[1] - self._waiting].reshape(2, -1, self._length)
        window, window_power, _ = _window(self._length)
        segments = np.empty((len(values) + 1, self._length))
        segments[0] = self._pending[0] * window
        np.multiply(values, window, out=segments[1:])
        self._power += _power(segments)
        if weights.min(initial=self._pending[1].min()) == 1:
            self._gap_power += len(segments) * window_power
            self._filled += len(segments)
            self._filled_squares += len(segments)
        else:
            masks = np.vstack([self._pending[1], weights]) * window
            self._gap_power += _power(masks)
            filled = np.einsum("ij,ij->i", masks, masks) / (window @ window)
            self._filled += filled.sum()
            self._filled_squares += filled @ filled
        self._pending[:, : self._waiting] = steps[:, steps.shape[1] - self._waiting :]

    @property
    def ready(self) -> bool:
        return self._filled > 0.05

    def shortened(self) -> "Welch":
        """One segment of whatever has come, for a record that is shorter than a whole one."""
        length = self._waiting // 2 * 2
        short = Welch(self.level, length)
        short.extend(self._pending[:, :length])
        return short

    def spectrum(self, finest: bool, coarsest: bool) -> tuple[Bins, Floats, Floats]:
        """The block means' two-sided spectrum in m² × blocks, and its standard deviation."""
        _, window_power, correlation = _window(self._length)
        products, gaps, full = np.fft.irfft([self._power, self._gap_power, window_power])
        coverage = np.maximum(gaps / full, 0.05 * self._filled)
        numbers = np.arange(2 if coarsest else FIRST_BIN, self._length // 2 if finest else 4 * FIRST_BIN)
        cycles = numbers / self._length
        undo_steps = full[0] * 4 * np.sin(np.pi * cycles) ** 2
        corrected = np.fft.rfft(products / coverage).real[numbers] / undo_steps
        with_leaks = self._power[numbers] * np.sqrt((full / coverage) @ (full / coverage) / (full @ full)) / undo_steps

        segments = self._filled**2 / self._filled_squares
        joined = 1 if segments >= LEAST_AVERAGE else int(np.ceil(1.25 * LEAST_AVERAGE / segments))
        starts = np.arange(0, max(len(numbers) - joined // 2, 1), joined)
        bins = Bins(self.level, cycles, starts)
        # A point that joins unequal bins scatters more, by the mean square of their expected values.
        size = bins.sizes
        correlated = 2 * np.maximum(size[:, None] - np.arange(4), 0) @ correlation[:4] - size
        unequal = bins.average(with_leaks**2) / (1 + (1 - correlated / size**2) / segments)
        return bins, bins.average(corrected), np.sqrt(unequal * correlated / size**2 / segments)
