"""Rows that were filled with a centred running median.

Such a row has as many measured rows above it as below, and to the last digit it equals one of them or lies midway
between the nearest two. Which rows were measured is not known, so each gets a chance, and all are refined together.
"""

import numpy as np

from ..trajectory import Floats, Mask
from . import gaps
from .scales import irregular_spread, last_digits, spread

_LAGS = np.array([sign * lag for lag in range(1, 65) for sign in (-1, 1)])
"""A window holds the first so many. One of an even width reaches further back."""
_NARROWEST, _WIDE = 3, 12
_COARSEST = 0.05
"""The last digit, in deviations of a step."""
_FINEST = 300.0
"""Digits in a usual leap."""
_CERTAIN = 4.5
"""In standard deviations, for the best of all windows."""
_STRAY = 2e-4
"""The share of filled rows that may miss their median, as at the ends of a segment."""
_TOGETHER = 0.1
"""The doubt in a row's rank, for each filled row in its window."""
_REACH, _FEWEST_ROWS = len(_LAGS) // 2, 4 * len(_LAGS)


def may_hold_running_medians(row: Floats) -> bool:
    """A quick look: values recur within a few rows more often than the rounding explains."""

    def ties(lags: range) -> int:
        return sum(int(np.count_nonzero(row[lag:] == row[:-lag])) for lag in lags)

    def ease(lags: range) -> float:
        """Rows are equal by chance the more rarely, the further the bead moves between them."""
        starts = np.arange(0, len(row) - lags.stop, len(row) // 300 + 1)
        moves = np.abs(row[starts + np.array(lags)[:, None]] - row[starts])
        pairs = np.isfinite(moves).sum(axis=1) + 1.0
        return float((pairs**3 / (np.nansum(np.sqrt(moves), axis=1) ** 2 + 1e-30)).sum())

    near, far = range(1, 7), range(13, 25)
    if len(row) < _FEWEST_ROWS or (count := ties(near)) < 12:
        return False
    chance = ties(far) * ease(near) / ease(far)
    return count > 1.3 * chance + 3.5 * chance**0.5


def _padded(row: Floats) -> Floats:
    return np.pad(row, _REACH, constant_values=np.nan)


def _excess(x: Floats, used: Mask, counted: Mask) -> Floats:
    """By window, the `counted` rows on the median of the `used` ones, beyond those two digits off it. In deviations."""
    counts = np.zeros((len(_LAGS), 2))
    for row in x:
        others, tried = _padded(np.where(used, row, np.nan)), np.array([row, row + 2 * (-1) ** np.arange(len(row))])
        balance, (above, below) = np.zeros(tried.shape, np.int16), np.full((2, *tried.shape), np.inf)
        tied = np.zeros(tried.shape, bool)
        for count, start in zip(counts, (_LAGS + _REACH).tolist(), strict=True):
            distances = others[start : start + len(row)] - tried
            higher, lower = distances > 0.3, distances < -0.3
            balance += higher.view(np.int8) - lower.view(np.int8)
            tied |= np.abs(distances) <= 0.3
            np.minimum(above, np.where(higher, distances, np.inf), out=above)
            np.minimum(below, np.where(lower, -distances, np.inf), out=below)
            midway = (above < below + 1.2) & (below < above + 1.2)
            count += np.count_nonzero(counted & (balance == 0) & (tied | midway), axis=1)
    return (
        (counts[:, 0] - counts[:, 1]) / np.sqrt(counts.sum(axis=1) + 4) * (np.arange(1, len(_LAGS) + 1) >= _NARROWEST)
    )


class _Axis:
    """The other rows of each window, from the nearest in value to the furthest. Lengths are in last digits."""

    def __init__(self, row: Floats, others: int) -> None:
        places = np.arange(len(row))[:, None] + _LAGS[:others] + _REACH
        distances = _padded(row)[places] - row[:, None]
        order = np.abs(distances).argsort(axis=1)
        self.places = np.take_along_axis(places, order, 1).T.copy()
        distances = np.take_along_axis(distances, order, 1).T.copy()
        self.tied = np.abs(distances) <= 0.3
        self.sides = np.nan_to_num(np.sign(distances) * ~self.tied).astype(np.float32)
        opposite = (np.abs(distances[1:] + distances[:-1]) < 1.2) & (self.sides[1:] * self.sides[:-1] < 0)
        # Equal values do not stand in each other's way.
        for rank in range(len(opposite) - 2, -1, -1):
            opposite[rank] |= opposite[rank + 1] & (np.abs(distances[rank] - distances[rank + 1]) <= 0.3)
        self.opposite = opposite
        whole = gaps.interpolated(row)
        whole = whole - whole.mean()
        beside = np.convolve(whole, [0.5, 0, 0.5], "same")
        leaps = whole - beside * (beside @ whole) / (beside @ beside)
        usual = spread(leaps)
        # Finer digits would let the slightest chance of a match outweigh everything else.
        self.measured = 0.4 / min(usual, _FINEST) * np.exp(-np.minimum((leaps / usual) ** 2, 6) / 2)

    def odds(self, chances: Floats) -> Floats:
        """The likelihood ratio for a filled row, given the `chances` of the others."""
        filled = np.pad(chances.astype(np.float32), _REACH)[self.places]
        tie = 1 - np.where(self.tied, filled, 1).prod(axis=0)
        nearer_are_filled = np.cumprod(filled[:-2], axis=0)
        midway = np.maximum(self.opposite[0], (self.opposite[1:] * nearer_are_filled).max(axis=0))
        balance = ((1 - filled) * self.sides).sum(axis=0)
        variance = (filled * (1 - filled) * self.sides**2).sum(axis=0) + 0.16
        # The rows of a burst are missed together.
        variance += (_TOGETHER * filled.sum(axis=0)) ** 2
        level = 0.4 / np.sqrt(variance) * np.exp(-(balance**2) / variance / 2)
        return (np.maximum(tie, 0.7 * midway) * level + _STRAY / (1 + balance**2)) / self.measured


def _refined(x: Floats, others: int, chances: Floats) -> Floats:
    axes, seen = [_Axis(row, others) for row in x], ~np.isnan(x[0])
    for _ in range(8):
        # Losses come in bursts, so a row's neighbours say how likely it is to be one.
        beside = np.convolve(chances, [0.2, 0.3, 0, 0.3, 0.2], "same")
        slope = np.clip(np.cov(beside, chances)[0, 1] / (beside.var() + 1e-12), 0, 0.95)
        prior = (1 - slope) * chances.mean() + slope * beside
        odds = prior / (1 - prior) * np.prod([axis.odds(chances) for axis in axes], axis=0) * seen
        chances = 0.4 * chances + 0.6 * odds / (1 + odds)
    return chances


def running_medians(x: Floats) -> Floats | None:
    """For each row of `x` (axes, frames), the chance that it holds one. `None` unless some surely do."""
    if x.shape[1] < _FEWEST_ROWS:
        return None
    digits = last_digits(x)
    for digit, steps in zip(digits, np.diff(x), strict=True):
        # The jumps of a drive do not make coarse numbers any finer.
        least = digit / _COARSEST
        if not (spread(steps) > least and (np.abs(steps) > least / 2).mean() > 0.3 and irregular_spread(steps) > least):
            return None
    x = x / digits[:, None]
    # The centroid of a mask favours some values, and those recur beyond any window too.
    for changes in x[:, 2 * len(_LAGS) :] - x[:, : -2 * len(_LAGS)]:
        if np.count_nonzero(changes == 0) > np.count_nonzero((np.abs(changes) < 4.5) & (changes != 0)) / 2 + 8:
            return None
    same = (x[:, 1:] == x[:, :-1]).any(axis=0)
    repeats = np.r_[same, False] | np.r_[False, same]
    # Near copies and straight lines often lie on a median too, and are judged elsewhere.
    steps = np.diff(x, prepend=np.nan, append=np.nan)
    counted = repeats | ~(np.abs([steps[:, 1:], steps[:, :-1], np.diff(steps)]) < 5).any(axis=(0, 1))
    if not (scores := _excess(x, ~repeats, counted)).max() > _CERTAIN:
        return None
    chances = np.where(repeats, 0.7, 0.05) * ~np.isnan(x[0])
    # The stairs within a long burst look like the medians of a narrow window, so a wide one gets a try too.
    bests = {int(scores.argmax()), _WIDE + int(scores[_WIDE:].argmax())}
    chances = max((_refined(x, best + 1, chances) for best in bests if scores[best] > _CERTAIN / 2), key=np.sum)
    # The window and the filled rows each come out clearer once the other is roughly known.
    return _refined(x, int(_excess(x, chances < 0.5, counted).argmax()) + 1, chances)
