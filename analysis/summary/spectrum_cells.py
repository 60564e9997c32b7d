"""Cosine coefficients gathered into narrow cells of frequency, which add up from one segment of a record to the next.

The coefficient k of n frames has the frequency ω = πk/n. Its power is stored times s = 4 sin²(ω/2), which makes the
spectra of diffusion and of white noise linear in s, so that a cell's mean s stands for the whole cell.
"""

import math
from functools import lru_cache

import numpy as np

from ..compiled import helper, kernel, summing_kernel
from ..trajectory import Floats

CELLS = 1024
COUNT, SUM_S, SUM_INVERSE_LENGTH, REACHABLE, KEPT = range(5)
"""Columns. REACHABLE is COUNT less what long gaps took. From KEPT on, each channel has COUNT less what all gaps took;
then come the channels' own powers, and last those of each pair."""
PEAK_THRESHOLD = 32.0
"""Twice the log-likelihood ratio. Chance passes it in one cell of 10⁸."""


@lru_cache(maxsize=4)
def squared_sines(length: int) -> Floats:
    return 4 * np.sin(np.arange(length) * (np.pi / (2 * length))) ** 2


@helper
def power_column(channels: int, first: int, second: int) -> int:
    """Pairs are in order of how far apart their channels are."""
    apart = abs(first - second)
    return KEPT + channels * (1 + apart) - apart * (apart - 1) // 2 + min(first, second)


def empty_cells(channels: int) -> Floats:
    return np.zeros((CELLS, power_column(channels, 0, channels - 1) + 1))


def kept_of(cells: Floats, channels: int) -> Floats:
    return cells[:, KEPT : KEPT + channels]


def own_powers_of(cells: Floats, channels: int) -> Floats:
    return cells[:, KEPT + channels : KEPT + 2 * channels]


def gather(coefficients: Floats, s: Floats, first: int) -> Floats:
    """Cells of the `coefficients` (channels, n) from number `first` on, as if there had been no gaps."""
    _gather(coefficients, s, first, cells := empty_cells(len(coefficients)))
    return cells


@summing_kernel
def _gather(coefficients: Floats, s: Floats, first: int, cells: Floats) -> None:
    channels, n = coefficients.shape
    for a in range(channels):
        for b in range(a, channels):
            one, other, column, end = coefficients[a], coefficients[b], power_column(channels, a, b), first
            for c in range(first * CELLS // n, CELLS):
                begin, end = end, max(end, ((c + 1) * n + CELLS - 1) // CELLS)
                total = power = 0.0
                for k in range(np.uint64(begin), np.uint64(end)):
                    total += s[k]
                    power += s[k] * one[k] * other[k]
                cells[c, COUNT] = cells[c, REACHABLE] = cells[c, KEPT + a] = end - begin
                cells[c, SUM_S], cells[c, SUM_INVERSE_LENGTH], cells[c, column] = total, (end - begin) / n, power


@kernel
def strongest_peak(cells: Floats, axes: int, reach: int) -> int:
    """The cell that stands out most above the `reach` cells on each side of it, or −1 if none does beyond chance."""
    size = len(cells)
    best, best_score = -1, PEAK_THRESHOLD
    counts, powers = np.zeros(size + 1), np.zeros(size + 1)
    for axis in range(axes):
        for c in range(size):
            counts[c + 1] = counts[c] + cells[c, KEPT + axis]
            powers[c + 1] = powers[c] + cells[c, KEPT + axes + axis]
        for c in range(3, size):
            n, power = cells[c, KEPT + axis], cells[c, KEPT + axes + axis]
            # The adjacent cells are left out, since a line may straddle two.
            low, high, above = max(c - 1 - reach, c // 3), min(c + 2 + reach, 2 * c, size), min(c + 2, size)
            m, beside = counts[c - 1] - counts[low], powers[c - 1] - powers[low]
            excess = power * m - beside * n
            if m < 6 or excess <= 0 or excess * excess * n < 2 * PEAK_THRESHOLD * (beside * n) ** 2:
                continue
            m_above, power_above = counts[high] - counts[above], powers[high] - powers[above]
            if m_above < 6 and c + 2 + reach <= size:
                continue
            if power_above * m > beside * m_above:
                m, beside = m_above, power_above
            if beside > 0 and power * m > beside * n:
                pooled = (power + beside) / (n + m)
                score = n * math.log(pooled * n / power) + m * math.log(pooled * m / beside)
                if score > best_score:
                    best, best_score = c, score
    return best


def reach_for(length: int) -> int:
    """Enough cells to hold 64 coefficients of a segment, but no more than a tenth of the band."""
    return min(max(8, 64 * CELLS // length), CELLS // 10)


def bin_starts(first: float, last: float, widest: float, growth: float = 0.2) -> list[float]:
    """Edges from `first` that grow in proportion until they are `widest` apart."""
    starts = [first]
    while (edge := starts[-1] + min(max(1.0, growth * starts[-1]), widest)) < last:
        starts.append(edge)
    return starts
