"""Rows that were pulled from between their neighbours to some slower centre, by whatever recipe.

A measured row is as likely to miss the place where its neighbours expect it on one side as on the other, whatever its
noise. So the rows that land on a centre are set against those that land on its mirror image. If there are far more, a
mixture learns the centre as a blend of running means, and gives each row a chance of having been filled.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_kernel
from ..trajectory import Floats
from . import gaps
from .running_means import keeps_to_levels
from .scales import last_digit

Singles = NDArray[np.float32]
Reals = NDArray[np.floating]

_STRETCH = 512
"""Rows over which the noise is taken to be steady."""
_CERTAIN, _CERTAIN_NARROW, _EXPECTED = 3.2, 3.7, 2.2
"""In standard deviations. Only uneven segments are tested, and the mixture then has to find a sharp centre."""
_WINDOWS = (
    *((reach, reach) for reach in (1, 3, 4, 2, 5, 10, 25, 60, 250, 1000, 20_000)),
    *((reach, 0) for reach in (4, 10, 24, 60, 200)),
)
"""The rows before and after. The first three only help to say where a measured row is expected."""
_CENTRES = slice(3, None)
_APART = np.r_[0, 5:11]
"""The neighbours, and the centred windows that are too wide for a filled neighbour to matter."""
_FEWEST_ROWS = 300
_WIDTH, _SHARP = 0.3, 0.2
"""By how much a filled row may miss its centre, in usual departures from it."""
_INDEPENDENT = 1.15
"""The mean distance from the trap's centre, in mean steps, below which successive rows are nearly independent."""
_SLIGHT = 0.04
"""A row's chance of having been filled, beyond that of its mirror image."""
_LEAST_LEAP = 0.6
"""Of the others' leaps. Rows that leap less are merely calm, as between the jumps of a drive."""
_RAREST = 0.004
_ROUNDS = 14
_CALM = 128
_COARSEST = 2.0
"""The last digit, in mean steps."""
_ROWS_PER_SCORE = 0.8
"""Times the root of all rows: the filled ones that raise the score by 1, as measured for a median of five."""


@summing_kernel
def _peakedness(x: Floats, leaps: Singles, places: Singles) -> float:
    """The kurtosis of the leaps from the neighbours or, for nearly independent rows, their crowding at the centre."""
    size, of_leaps, of_places, rows = len(leaps), 0.0, 0.0, 0
    for axis in range(len(x)):
        for first in range(0, x.shape[1] - size - 1, size):
            row, power, centre, count = x[axis, first:], np.float32(0), np.float32(0), np.int32(0)
            for t in range(size):
                leap, place = np.float32((row[t] + row[t + 2] - 2 * row[t + 1]) * 1e9), np.float32(row[t] * 1e9)
                leaps[t], places[t] = leap * leap, place
                power += leap * leap if leap == leap else np.float32(0)
                centre += place if leap == leap else np.float32(0)
                count = np.int32(count + (leap == leap))
            cap, centre = np.float32(36 * power / count), np.float32(centre / count)
            per_cap = np.float32(1) / cap
            second = fourth = wide = crowd = kept = np.float32(0)
            for t in range(size):
                # Beyond the cap lie glitches.
                used = np.float32(leaps[t] < cap)
                leap = leaps[t] * per_cap if leaps[t] < cap else np.float32(0)
                places[t] = (places[t] - centre) ** 2 if leaps[t] < cap else np.float32(np.inf)
                second, fourth, kept = second + leap, fourth + leap * leap, kept + used
                wide += places[t] if leaps[t] < cap else np.float32(0)
            if second > 0:
                of_leaps += kept * (kept * fourth / second**2 - 3)
                rows += int(kept)
            if second * cap > 2 * wide > 0:
                scale = np.float32(kept / wide / 0.16)
                for t in range(size):
                    crowd += max(np.float32(1) - places[t] * scale, np.float32(0))
                # What a Gaussian gives within these 0.4 deviations.
                of_places += crowd - 0.2094 * kept
    # Each over its chance error for one row.
    return np.float64(max(of_leaps / 5.9, of_places / 0.35)) / math.sqrt(rows + 1)


def unevenness(x: Floats) -> float:
    """In standard deviations, and cheap enough for every segment. Motion and noise are Gaussian; a mixture is not."""
    leaps, places = np.empty((2, min(_STRETCH, x.shape[1] - 2)), np.float32)
    return _peakedness(x, leaps, places)


def _means(row: Floats, origin: Floats) -> Singles:
    """(windows, frames): of the other rows in each, from the `origin`."""
    frames, out = len(row), np.empty((len(_WINDOWS), len(row)), np.float32)
    sums, counts = (np.pad(values.cumsum(), (frames + 1, frames), "constant") for values in (row, np.ones(frames)))
    sums[-frames:], counts[-frames:] = sums[-frames - 1], frames
    for own, (before, after) in zip(out, np.minimum(_WINDOWS, frames).tolist(), strict=True):
        late, early = slice(frames + 1 + after, 2 * frames + 1 + after), slice(frames - before, 2 * frames - before)
        own[:] = (sums[late] - sums[early] - row) / np.maximum(counts[late] - counts[early] - 1, 1) - origin
    return out


def _blend(means: Singles, row: Singles, weights: Reals) -> Singles:
    """The blend of the means that comes nearest to the row. Its shares add up to 1, so a drift changes nothing."""
    others = means[1:] - means[0]
    weighted = others * weights
    products = (weighted @ others.T).astype(np.float64)
    products += np.diag(1e-5 * products.diagonal() + 1e-12)
    return means[0] + np.linalg.solve(products, weighted @ (row - means[0])).astype(np.float32) @ others


def _usual(misses: Singles, weights: Reals) -> Singles:
    """The standard deviation by the mean size, which a few glitches hardly move."""
    return 1.2533 * (np.abs(misses) @ weights) / (weights.sum() + 1e-9) + 1e-6


def _deviation(sizes: Floats) -> float:
    """By the median, which holds with many glitches."""
    return 1.48 * float(np.median(sizes[::3])) if len(sizes) else 0.0


class _Axis:
    """Lengths are in usual steps, and count from the middle of a row's neighbours."""

    def __init__(self, row: Floats) -> None:
        whole = gaps.interpolated(row)
        self.path = (whole - whole.mean()) / (np.abs(np.diff(whole)).mean())
        padded = np.pad(self.path, 1, "reflect")
        self.origin, strides = (padded[2:] + padded[:-2]) / 2, np.abs(padded[2:] - padded[:-2])
        self.row, self.means = (self.path - self.origin).astype(np.float32), _means(self.path, self.origin)
        # Beside a glitch or a jump, a measured row seems pulled. Thermal leaps do not depend on the stride across them.
        known, steps = ~np.isnan(np.convolve(row, np.ones(3), "same")), np.abs(np.diff(self.path))
        jumps = np.pad(steps > 4.5 * _deviation(steps[known[1:]]), (4, 4))
        near_jump = np.any([jumps[lag : lag + len(row)] for lag in (0, 1, 2, 5, 6, 7)], axis=0)
        self.plain = known & ~near_jump & (strides <= 2 * _deviation(strides[known]))

    def odds(self) -> Singles:
        """(2, centres, frames): the likelihood ratio for a filled row, as it lies and as its mirror image does."""
        weights = (self.plain & (np.abs(self.row) < 5)).astype(np.float32)
        leaps = self.row - _blend(self.means, self.row, weights)
        usual, misses = _usual(leaps, weights), self.row - self.means[_CENTRES]
        widths = _WIDTH * _usual(misses, weights)[:, None]
        exponents = np.minimum((leaps / usual) ** 2, 12) - (np.array([misses, misses - 2 * leaps]) / widths) ** 2
        return np.where(self.plain, np.exp(np.maximum(exponents, -30) / 2) * (usual / widths), np.float32(1))

    def refined_odds(
        self, chances: Singles, missing: NDArray[np.bool_], windows: NDArray[np.bool_]
    ) -> tuple[Singles, float]:
        """With the centre, a blend of these `windows`, and the measured rows' expectation learned from the chances.

        Second comes by how much the filled rows miss that centre, in the measured ones' departures from it.
        """
        filled, measured = chances * ~missing, (1 - chances) * ~missing
        misses = self.row - _blend(self.means[windows], self.row, filled)
        # A filled neighbour says nothing of the motion, so the rows beyond it speak in its place.
        trust = measured**2
        means, (before, back), (after, ahead) = self.means.copy(), *(self._nearest(trust, way) for way in (1, -1))
        means[0] = (ahead * before + back * after) / (back + ahead) - self.origin
        widening = np.sqrt(2 * back * ahead / (back + ahead)).astype(np.float32) ** 0.7
        means = means[_APART]
        leaps = (self.row - _blend(means, self.row, measured / widening**2)) / widening
        usual, width = _usual(leaps, measured), _usual(misses, filled)
        exponents = np.minimum((leaps / usual) ** 2, 25) / 2 - 4.5 * np.log1p((misses / width) ** 2 / 7)
        return np.exp(exponents) * (1.04 * usual * widening / width), float(width / _usual(misses, measured))

    def _nearest(self, trust: Singles, way: int) -> tuple[Reals, Reals]:
        """The nearest measured row on one side and its distance, each averaged over which row that may be."""
        path, trust = np.pad(self.path[::way], (4, 0), "edge"), np.pad(trust[::way], (4, 0), "edge")
        value, distance = path[:-4], np.full(len(self.path), 4.0)
        for lag in (3, 2, 1):
            share = trust[4 - lag : -lag]
            value, distance = value + share * (path[4 - lag : -lag] - value), distance + share * (lag - distance)
        return value[::way], distance[::way]


def _chances(odds: Singles) -> Singles:
    """Before the share of filled rows is known."""
    return odds / (odds + 20)


def _lopsided(odds: Singles) -> Floats:
    """By centre, in standard deviations, for `odds` (…, 2, centres, frames) along any number of axes."""
    chances = _chances(odds).reshape(-1, *odds.shape[-3:])
    surplus = (chances[:, 0] - chances[:, 1]).sum(axis=0)
    # Where the noise is unusual, the expectation is slightly off for many rows. A filled row stands out by itself.
    surplus -= surplus.clip(-_SLIGHT, _SLIGHT)
    return surplus.sum(axis=1) / np.sqrt((surplus**2).sum(axis=1) + 0.5)


def _without_calm(x: Floats) -> Floats:
    """Where the bead has stuck, any mean foretells a row better than the rule that the lively rows follow."""
    steps = np.abs(np.diff(x, append=np.nan)).sum(axis=0)
    starts, known = np.arange(0, len(steps), _CALM), ~np.isnan(steps)
    levels = np.add.reduceat(np.where(known, steps, 0), starts) / np.maximum(np.add.reduceat(known * 1, starts), 1)
    return np.where(np.repeat(levels < 0.55 * np.quantile(levels, 0.8), _CALM)[: len(steps)], np.nan, x)


def _kindred(before: int, after: int) -> NDArray[np.bool_]:
    """The windows that a centre like this one is blended from. With narrower ones it would creep to the neighbours."""
    widths, is_trailing = np.sum(_WINDOWS, axis=1), np.array(_WINDOWS)[:, 1] == 0
    width = min(before + after, 120)
    return (widths >= width) | np.where(is_trailing, not after, widths >= max(20, width / 3))


def _mixture(axes: list[_Axis], odds: Singles, missing: NDArray[np.bool_], before: int, after: int) -> Floats | None:
    """Each row's chance, from the `odds` along each axis for this window. `None` if rows only crowd about it."""
    # The axes may have been lost together or apart, so each choice of them has its own share.
    choices = (np.arange(2 ** len(axes))[:, None] >> np.arange(len(axes)) & 1).astype(np.float32)
    shares, either, blur = np.where(choices.any(axis=1), 0.02, 1.0), np.zeros(len(missing)), 0.0
    windows = _kindred(before, after)
    for _ in range(_ROUNDS):
        posterior = likelihoods = np.exp(choices @ np.log(odds + 1e-15).astype(np.float64))
        for _ in range(3):
            posterior = shares[:, None] * likelihoods
            posterior /= posterior.sum(axis=0)
            shares = posterior @ ~missing
        chances, either = (choices.T @ posterior).astype(np.float32), (1 - posterior[0]) * ~missing
        refined = [axis.refined_odds(own, missing, windows) for axis, own in zip(axes, chances, strict=True)]
        odds = np.array([own for own, _ in refined])
        blur = np.average([own for _, own in refined], weights=choices.T @ shares + 1e-9)
    leaps = np.sum([np.abs(axis.row) for axis in axes], axis=0)
    if _usual(leaps, either) < _LEAST_LEAP * _usual(leaps, (1 - either) * ~missing):
        return None
    # Pixel locking and a square wave crowd the rows too, but more loosely. The mean of many independent rows is sharp.
    is_sharp = before + after > 20 and np.abs(axes[0].path).mean() < _INDEPENDENT
    return either if blur < (_SHARP if is_sharp else _WIDTH) and either.mean() > _RAREST else None


def pulled_rows(x: Floats, narrow: bool, expected: bool) -> tuple[Floats, float] | None:
    """For each row of `x` (axes, frames), the chance that it was filled on any axis. `None` unless some surely were.

    Second come the filled rows that lie too near to their neighbours to be singled out. Uneven noise can mimic those,
    so they are sought only with another reason to suspect a `narrow` filling. Less proof is needed where
    filled rows are `expected`.
    """
    x = _without_calm(x)
    missing = np.isnan(x[0])
    if (rows := np.count_nonzero(~missing)) < _FEWEST_ROWS:
        return None
    # An axis that never moves has nothing to say.
    if not len(x := x[np.nanmax(x, axis=1) > np.nanmin(x, axis=1)]):
        return None
    axes = [_Axis(row) for row in x]
    odds = np.array([axis.odds() for axis in axes])
    scores = np.maximum(_lopsided(odds.prod(axis=0)), _lopsided(odds))
    best = int(scores.argmax())
    needed = (_EXPECTED if expected else _CERTAIN) if best else _CERTAIN_NARROW if narrow else math.inf
    if not scores[best] > needed:
        return None
    digits = np.array([last_digit(row) for row in x])
    coarsest = _COARSEST if best > 1 else _COARSEST / 4
    # Among coarse numbers the one nearest to the centre is common by itself.
    limits = np.minimum(coarsest * np.nanmean(np.abs(np.diff(x)), axis=1), 0.45 * np.nanstd(x, axis=1))
    if (digits > limits).any() or keeps_to_levels(x, digits):
        return None
    if not best:
        return np.zeros(len(missing)), _ROWS_PER_SCORE * float(scores[best]) * math.sqrt(rows)
    chances = _mixture(axes, odds[:, 0, best], missing, *_WINDOWS[_CENTRES][best])
    return None if chances is None else (chances, 0.0)
