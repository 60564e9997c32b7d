"""A streaming power spectrum: Welch's average, on every second level of the cascade so that it reaches down to 1/T.

It transforms the steps between positions, whose spectrum is nearly flat, so that a gap leaks little power. What does
leak is taken out in the lag domain, by dividing by the gaps' own autocorrelation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..trajectory import Floats
from .multitau import Indices

SEGMENT = 1024
FIRST_BIN = 16
"""Lower bins come from the next coarser level, where there is one."""
LEAST_AVERAGE = 12
"""Neighbouring bins are joined until a point averages about this many values, so that its error bar means something."""


@lru_cache(maxsize=4)
def _hann(length: int) -> tuple[Floats, Floats]:
    """The window and its power spectrum."""
    window = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    return window, _power(window[None])


def _power(segments: Floats) -> Floats:
    parts = np.fft.rfft(segments).view(np.float64)
    return np.einsum("ij,ij->j", parts, parts).reshape(-1, 2).sum(axis=1)


@dataclass(frozen=True)
class Bins:
    """The part of a spectrum that one level gives."""

    level: int
    cycles: Floats
    """The frequency of each bin, in cycles a block."""
    starts: Indices
    """The first bin of each point."""

    def average(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts) / np.diff(self.starts, append=len(values))


class Welch:
    """The summed periodograms of half-overlapping segments of one level."""

    def __init__(self, level: int, length: int = SEGMENT) -> None:
        self.level, self._length = level, length
        self._pending = np.empty((2, 0))
        self._power, self._gap_power = np.zeros((2, length // 2 + 1))
        self._filled = self._filled_squares = 0.0

    def extend(self, steps: Floats) -> None:
        """Add steps (row 0) with weights from 0 to 1 (row 1)."""
        values, weights = pending = np.concatenate([self._pending, steps], axis=1)
        hop = self._length // 2
        count = max(0, len(values) // hop - 1)
        self._pending = pending[:, count * hop :].copy()
        if not count:
            return
        window, window_power = _hann(self._length)
        if weights.min() == 1:
            self._gap_power += count * window_power
            filled = np.ones(count)
        else:
            masks = sliding_window_view(weights, self._length)[::hop] * window
            self._gap_power += _power(masks)
            filled = np.einsum("ij,ij->i", masks, masks) / (window @ window)
            values = values * weights
        self._power += _power(sliding_window_view(values, self._length)[::hop] * window)
        self._filled += filled.sum()
        self._filled_squares += filled @ filled

    @property
    def ready(self) -> bool:
        return self._filled > 0.05

    def shortened(self) -> "Welch":
        """One segment of whatever has come, for a record that is shorter than a whole one."""
        length = self._pending.shape[1] // 2 * 2
        short = Welch(self.level, length)
        short.extend(self._pending[:, :length])
        return short

    def spectrum(self, finest: bool, coarsest: bool) -> tuple[Bins, Floats, Floats]:
        """The block means' two-sided spectrum in m² × blocks, and its standard deviation."""
        products, gaps, full = np.fft.irfft([self._power, self._gap_power, _hann(self._length)[1]])
        coverage = np.maximum(gaps / full, 0.05 * self._filled)
        numbers = np.arange(2 if coarsest else FIRST_BIN, self._length // 2 if finest else 4 * FIRST_BIN)
        cycles = numbers / self._length
        undo_steps = full[0] * 4 * np.sin(np.pi * cycles) ** 2
        corrected = np.fft.rfft(products / coverage).real[numbers] / undo_steps
        with_leaks = self._power[numbers] * np.sqrt(np.average(coverage**-2, weights=full**2)) / undo_steps

        segments = self._filled**2 / self._filled_squares
        joined = 1 if segments >= LEAST_AVERAGE else int(np.ceil(2 * LEAST_AVERAGE / segments)) - 1
        starts = np.arange(0, max(len(numbers) - joined // 2, 1), joined)
        bins = Bins(self.level, cycles, starts)
        # Under a Hann window the power in bins 1 and 2 apart correlates by 4/9 and 1/36, as do overlapping segments
        # by 1/36. A point that joins unequal bins scatters more, by the mean square of their expected values.
        size = np.diff(starts, append=len(numbers))
        correlated = size + 8 / 9 * (size - 1) + np.maximum(size - 2, 0) / 18
        unequal = bins.average(with_leaks**2) / (1 + (1 - correlated / size**2) / segments)
        return bins, bins.average(corrected), np.sqrt(unequal * correlated / size**2 * (19 / 18) / segments)
