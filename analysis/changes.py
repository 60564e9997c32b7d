"""Whether and when a quantity changed, from its logarithm in windows that overlap by half."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .trajectory import Floats

FALSE_ALARM = 0.001
"""For one look at a steady record, however long."""
SHORTEST_STRETCH = 2
"""In windows that do not overlap."""
_TESTS_PER_WINDOW = 3
_OUTLIER = 4.0
_LOCATION_95 = 7.35
"""The 95% point of twice the log-likelihood ratio for a change's position, which is not χ²."""
_SUBDIVISIONS = 10


@dataclass(frozen=True)
class Change:
    """A step at `time`, with its 95% interval, in seconds, and the mean levels on either side."""

    time: float
    earliest: float
    latest: float
    before: float
    after: float


def range_of(changes: tuple[Change, ...]) -> float:
    """Between the logarithms of the highest and the lowest level."""
    levels = [level for change in changes for level in (change.before, change.after)]
    return math.log(max(levels) / min(levels)) if levels else 0.0


def _weights(logs: Floats, errors: Floats) -> Floats:
    """1 / variance, or 0 for a window that is empty or stands out alone."""
    weights = np.zeros(len(logs))
    for parity in (0, 1):
        rows = parity + 2 * np.flatnonzero(np.isfinite(logs[parity::2] + errors[parity::2]))
        if len(rows) < 2 * SHORTEST_STRETCH:
            continue
        # A window's own error is correlated with its value, so it cannot count for more than its neighbours do.
        usual = np.median(sliding_window_view(np.pad(errors[rows], 3, mode="reflect"), 7), axis=1)
        spread = np.maximum(errors[rows], usual)
        jumps = np.diff(logs[rows]) / np.hypot(spread[1:], spread[:-1])
        # Where the windows' model does not hold, as in a viscoelastic fluid, they may scatter more than they claim.
        excess = max(1.0, float(np.median(np.abs(jumps))) / 0.6745)
        weights[rows] = 1 / (excess * spread) ** 2
        alone = (jumps[:-1] * jumps[1:] < 0) & (np.minimum(abs(jumps[:-1]), abs(jumps[1:])) > _OUTLIER * excess)
        weights[rows[1:-1][alone]] = 0.0
    return weights


class _Stretches:
    """Weighted means over any stretch of independent windows."""

    def __init__(self, logs: Floats, weights: Floats, bias: float) -> None:
        self.count, self._bias = len(logs), bias
        self._weights = np.concatenate([[0.0], np.cumsum(weights)])
        self._sums = np.concatenate([[0.0], np.cumsum(weights * logs)])

    def contrast(self, start: np.ndarray | int, cut: np.ndarray | int, end: np.ndarray | int) -> Floats:
        """The difference across a cut, in standard errors."""
        left, right = self._weights[cut] - self._weights[start], self._weights[end] - self._weights[cut]
        difference = (self._sums[end] - self._sums[cut]) / right - (self._sums[cut] - self._sums[start]) / left
        return np.abs(difference) / np.sqrt(1 / left + 1 / right + self._bias**2)

    def p_value(self, contrast: float) -> float:
        return min(1.0, _TESTS_PER_WINDOW * self.count * math.erfc(contrast / math.sqrt(2)))

    def strongest(self, start: int, end: int) -> tuple[float, int]:
        """The least p-value over every cut and every reach to its sides, so that a short episode shows too."""
        cuts = np.arange(start + SHORTEST_STRETCH, end - SHORTEST_STRETCH + 1)
        if not len(cuts):
            return 1.0, start
        reaches = (SHORTEST_STRETCH << octave for octave in range((end - start).bit_length()))
        best = np.max([self.contrast(np.maximum(cuts - r, start), cuts, np.minimum(cuts + r, end)) for r in reaches], 0)
        return self.p_value(best.max()), int(cuts[best.argmax()])

    def cuts(self) -> list[int]:
        found, pending = [0, self.count], [(0, self.count)]
        while pending:
            start, end = pending.pop()
            p_value, cut = self.strongest(start, end)
            if p_value < FALSE_ALARM:
                found.append(cut)
                pending += [(start, cut), (cut, end)]
        edges = np.sort(found)
        # A cut that was made early may separate nothing once its neighbours are in place.
        while len(edges) > 2:
            contrasts = self.contrast(edges[:-2], edges[1:-1], edges[2:])
            if self.p_value(contrasts.min()) < FALSE_ALARM:
                break
            edges = np.delete(edges, 1 + contrasts.argmin())
        return edges[1:-1].tolist()


def _locate(logs: Floats, weights: Floats, before: float, after: float) -> Floats:
    """The best, earliest and latest position of a step, in half windows from the start of the first."""
    # Each frame lies in two windows, so each window counts half.
    weights = weights / 2
    misfit_before, misfit_after = (
        np.cumsum(np.append(0.0, weights * (logs - level) ** 2)) for level in (before, after)
    )
    positions = np.arange(_SUBDIVISIONS, len(logs) * _SUBDIVISIONS) / _SUBDIVISIONS
    second = positions.astype(int)
    misfit = misfit_before[second - 1] - misfit_after[second + 1]
    for straddling in (second - 1, second):
        # A window across the step reads the mean of the two mobilities.
        share = (positions - straddling) / 2
        mixed = -np.log(share * math.exp(-before) + (1 - share) * math.exp(-after))
        misfit += weights[straddling] * (logs[straddling] - mixed) ** 2
    plausible = positions[misfit <= misfit.min() + _LOCATION_95]
    return np.array([positions[misfit.argmin()], plausible[0] - 1 / _SUBDIVISIONS, plausible[-1] + 1 / _SUBDIVISIONS])


def find_changes(
    logs: Floats, errors: Floats, start: float, step: float, bias: float
) -> tuple[tuple[Change, ...], float | None]:
    """The changes, and the p-value of "steady". Window i covers 2 `step` seconds from `start` + i `step`.

    The windows' bias may wander by `bias`, so a change under about four times that is never called.
    """
    weights = _weights(logs, errors)
    logs = np.where(weights > 0, logs, 0.0)
    rows = 2 * np.flatnonzero(weights[::2])
    if len(rows) < 2 * SHORTEST_STRETCH:
        return (), None
    stretches = _Stretches(logs[rows], weights[rows], bias)
    edges = [0, *rows[stretches.cuts()], len(logs)]
    levels = []
    for first, last in itertools.pairwise(edges):
        # The windows beside a cut may lie across the change.
        inner = slice(first + 2 * (first > 0), last - 3 * (last < len(logs)))
        kept = inner if weights[inner].any() else slice(first, last)
        levels.append(float(np.average(logs[kept], weights=weights[kept])))
    changes = []
    for first, last, (before, after) in zip(edges, edges[2:], itertools.pairwise(levels), strict=False):
        time, earliest, latest = start + step * (first + _locate(logs[first:last], weights[first:last], before, after))
        changes.append(Change(float(time), float(earliest), float(latest), math.exp(before), math.exp(after)))
    return tuple(sorted(changes, key=lambda change: change.time)), stretches.strongest(0, len(rows))[0]


def story(changes: tuple[Change, ...]) -> str:
    first, last = changes[0], changes[-1]
    if len(changes) > 1:
        return f"changed {len(changes)} times between {first.time:.1f} s and {last.time:.1f} s"
    ratio = first.after / first.before
    return f"{'rose' if ratio > 1 else 'fell'} by {abs(ratio - 1):.0%} at {first.time:.1f} s"
