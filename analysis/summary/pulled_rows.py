"""Rows that were pulled from between their neighbours to some slower centre, by whatever recipe.

There are two signs. A measured row is as likely to miss the place where its neighbours expect it on one side as on the
other, whatever its noise, so the rows that land on a centre are set against those that land on its mirror image. And a
burst of filled rows takes steps that are far too short for a thermal bead. Either sign starts `two_paths`, which finds
the rows.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_kernel
from ..trajectory import Floats, Mask
from . import gaps
from .running_means import keeps_to_levels
from .scales import last_digits
from .two_paths import Parting, parted

Singles = NDArray[np.float32]
Reals = NDArray[np.floating]

_STRETCH = 512
"""Rows over which the noise is taken to be steady."""
_CERTAIN, _CERTAIN_NARROW, _EXPECTED = 3.2, 3.7, 2.2
"""In standard deviations. Only uneven segments are tested, and the model then has to find a sharp centre."""
_BLATANT = 10.0
"""Beyond this, values that recur are those of a slow centre, and no tracker's favourites."""
_WINDOWS = (
    *((reach, reach) for reach in (1, 3, 4, 2, 5, 10, 25, 60, 250, 1000, 20_000)),
    *((reach, 0) for reach in (4, 10, 24, 60, 200)),
)
"""The rows before and after. The first three only help to say where a measured row is expected."""
_CENTRES = slice(3, None)
_NEAR = 20
"""The rows in a window of the quick look."""
_FEWEST_ROWS = 300
_WIDTH = 0.3
"""By how much a filled row may miss its centre, in usual departures from it."""
_SLIGHT = 0.04
"""A row's chance of having been filled, beyond that of its mirror image."""
_BLUR, _SHARP, _CALM = 0.45, 0.2, 0.28
"""The most `blur` of a filling with and without the mirror's sign, and the most `calm` of its bursts."""
_LEAST_SWAY, _LOCKED = 2.6, 0.1
_EVIDENCE = 25.0
"""Gaussian motion gives less than 20."""
_SHORT_STEPS = ((0.25, 5), (0.45, 4))
"""For one axis and for two: a length in mean steps, and how many in a row chance hardly ever keeps below it."""
_BLOCK = 128
_COARSEST, _FINE = 2.0, 0.5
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


@summing_kernel
def _surplus(x: Floats, sums: Floats, before: int, after: int, work: Singles) -> float:
    """In standard deviations, of the leaping rows near the mean of this window over those whose mirror image is."""
    misses, pulls, off, mirrored, leaping = work[0], work[1], work[2], work[3], work[4]
    size, one, per_row = len(misses), np.float32(1), 1 / (before + after)
    for axis in range(len(x)):
        row, beside = x[axis, _NEAR - 1 :], x[axis, _NEAR + 1 :]
        own, early, late = x[axis, _NEAR:], sums[axis, _NEAR - before :], sums[axis, _NEAR + after + 1 :]
        of_misses = of_pulls = of_both = np.float32(1e-20)
        for t in range(size):
            centre = (late[t] - early[t] - own[t]) * per_row
            misses[t], pulls[t] = (own[t] - centre) * 1e9, ((row[t] + beside[t]) / 2 - centre) * 1e9
        for t in range(size):
            of_misses, of_pulls = of_misses + misses[t] * misses[t], of_pulls + pulls[t] * pulls[t]
            of_both += misses[t] * pulls[t]
        slope, kept, per_miss = of_both / of_pulls, np.float32(axis > 0), np.float32(size / 0.45 / of_misses)
        per_leap = np.float32(size / (abs(of_misses - slope * of_both) + 1e-20))
        for t in range(size):
            leap = misses[t] - slope * pulls[t]
            image = misses[t] - leap - leap
            off[t] = kept * off[t] + misses[t] * misses[t] * per_miss
            mirrored[t] = kept * mirrored[t] + image * image * per_miss
            leaping[t] = kept * leaping[t] + leap * leap * per_leap
    total = square = np.float32(0)
    for t in range(size):
        surplus = (min(mirrored[t], one) - min(off[t], one)) * min(leaping[t], np.float32(4))
        total, square = total + surplus, square + surplus * surplus
    return np.float64(total) / math.sqrt(square + 1)


def may_be_lopsided(x: Floats) -> bool:
    """A quick form of the mirror test, with the mean of some rows on both sides, and of as many before."""
    if math.isnan(x[0].sum()):
        x = x.compress(~np.isnan(x[0]), axis=1)
    if x.shape[1] < _FEWEST_ROWS:
        return False
    sums, work = np.zeros((len(x), x.shape[1] + 1)), np.zeros((5, x.shape[1] - 2 * _NEAR), np.float32)
    np.cumsum(x, axis=1, out=sums[:, 1:])
    return any(_surplus(x, sums, _NEAR - after, after, work) > 2.5 for after in (_NEAR // 2, 0))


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


def _chances(odds: Singles) -> Singles:
    """Before the share of filled rows is known."""
    return odds / (odds + 20)


def _lopsided(odds: Singles) -> Floats:
    """By centre, in standard deviations, for `odds` (2, centres, frames)."""
    surplus = np.subtract(*_chances(odds))
    # Where the noise is unusual, the expectation is slightly off for many rows. A filled row stands out by itself.
    surplus -= surplus.clip(-_SLIGHT, _SLIGHT)
    return surplus.sum(axis=1) / np.sqrt((surplus**2).sum(axis=1) + 0.5)


def without_stuck(x: Floats) -> Floats:
    """Where the bead has stuck, any mean foretells a row better than the rule that the lively rows follow."""
    steps = np.pad(np.abs(np.diff(x)).sum(axis=0), (0, -x.shape[1] % _BLOCK + 1), "reflect")
    blocks = np.sort(steps.reshape(-1, _BLOCK), axis=1)
    # Filled rows may shorten many steps, or lengthen many, but leave some as they were.
    ranks = (np.isfinite(blocks).sum(axis=1, keepdims=True) * [0.25, 0.94]).astype(int)
    levels = np.nan_to_num(np.take_along_axis(blocks, ranks, 1))
    lasting = np.convolve((levels < 0.5 * np.quantile(levels, 0.8, axis=0)).all(axis=1), np.ones(3), "same") == 3
    stuck = np.convolve(lasting, np.ones(5))[2:-2] > 0
    return np.where(np.repeat(stuck, _BLOCK)[: x.shape[1]], np.nan, x)


def calm_runs(x: Floats) -> Mask | None:
    """The rows in runs of very short steps, if chance would give far fewer."""
    (length, run), steps = _SHORT_STEPS[len(x) - 1], np.abs(np.diff(x))
    if (known := np.count_nonzero(seen := ~np.isnan(steps[0]))) < _FEWEST_ROWS:
        return None
    short = (steps < length / known * steps.sum(axis=1, where=seen, keepdims=True)).all(axis=0)
    starts = np.all([short[lag : len(short) - run + 1 + lag] for lag in range(run)], axis=0)
    if np.count_nonzero(starts) < 10 + 3 * known * min(np.count_nonzero(short) / known, 0.5) ** run:
        return None
    return np.convolve(starts, np.ones(run + 1)) > 0


def _is_fine(x: Floats, coarsest: float) -> bool:
    """Among coarse numbers, the one nearest to the centre is common by itself, and so are steps of no length."""
    digits = last_digits(x)
    limits = np.minimum(coarsest * np.nanmean(np.abs(np.diff(x)), axis=1), 0.45 * np.nanstd(x, axis=1))
    return not (digits > limits).any()


def _is_filling(x: Floats, found: Parting, blur: float, calm: float) -> bool:
    """Whether the second path is sharper than one of these bounds."""
    # Pixel locking crowds an axis loosely about a place that stands still, and one row there foretells no other.
    if len(x) == 1 and x[0, found.filled].std() / np.nanstd(x) / _LEAST_SWAY < found.blur < _BLUR:
        return found.calm < _LOCKED and (found.blur < blur or found.calm < calm)
    return found.blur < blur or found.calm < calm


def shows_pull(x: Floats, expected: bool) -> bool:
    """Whether either sign is there."""
    if np.count_nonzero(~np.isnan(x[0])) < _FEWEST_ROWS or not _is_fine(x, _FINE):
        return False
    scores = _lopsided(np.prod([_Axis(row).odds() for row in x], axis=0))
    return calm_runs(x) is not None or scores.max() > (_EXPECTED if expected else _CERTAIN)


def pulled_rows(x: Floats, narrow: bool, expected: bool, marked: Mask | None = None) -> tuple[Mask, float] | None:
    """A fair draw of the rows of `x` (axes, frames) that were filled on all axes. `None` unless some surely were.

    Second come the rows in doubt. Those that lie too near to their neighbours to be singled out look like uneven noise,
    so they count only with another reason to suspect a `narrow` filling. Less proof is needed where filled rows are
    `expected`. The `marked` ones were found by their recipe.
    """
    marked = np.zeros(x.shape[1], bool) if marked is None else marked
    x = without_stuck(x)
    if (rows := np.count_nonzero(~np.isnan(x[0]) & ~marked)) < _FEWEST_ROWS:
        return None
    # An axis that never moves has nothing to say.
    if not len(x := x[np.nanmax(x, axis=1) > np.nanmin(x, axis=1)]):
        return None
    rest, start = np.where(marked, np.nan, x), np.zeros(len(marked))
    odds = np.prod([_Axis(row).odds() for row in rest], axis=0)
    scores, calm = _lopsided(odds), calm_runs(x)
    calm = np.zeros_like(marked) if calm is None else calm
    best = 1 + int(scores[1:].argmax())
    is_lopsided = scores[best] > (_EXPECTED if expected else _CERTAIN) and _is_fine(
        rest, _COARSEST if best > 1 else _FINE
    )
    if is_lopsided:
        start = _chances(odds[0, best]).astype(np.float64)
    # A line or a copy starts from a measured row, so only the inner rows of a run count.
    inner = np.count_nonzero(calm[:-2] & calm[2:] & ~marked[1:-1])
    if is_calm := inner > 10 + 0.04 * marked.sum() and _is_fine(x, _FINE):
        start = np.maximum(calm * 1.0, 0.3 * start)
    # Copies may be the rest of a burst, whose first row lies on a centre.
    copies = marked[1:] & (x[:, 1:] == x[:, :-1]).all(axis=0)
    if has_bursts := np.count_nonzero(copies[1:] & copies[:-1]) > 10 + 3 * len(marked) * copies.mean() ** 2:
        start[:-1][copies] = 1.0
    is_narrow = narrow and not is_calm and scores[0] > max(_CERTAIN_NARROW, scores[best]) and _is_fine(rest, _FINE)
    if not (is_lopsided or is_calm or has_bursts or is_narrow):
        return None
    digits = last_digits(x)
    if keeps_to_levels(rest, digits, (start > 0.3) | (scores[best] > _BLATANT)):
        return None
    found = parted(x, digits, start, marked) if start.any() else None
    blur = _BLUR if is_lopsided and not is_narrow else _SHARP * (is_lopsided or has_bursts)
    if not (found and _is_filling(x, found, blur, _CALM * is_calm) and (marked.any() or found.evidence > _EVIDENCE)):
        return (marked, 3 * _ROWS_PER_SCORE * float(scores[0]) * math.sqrt(rows)) if is_narrow else None
    # Where the centre is blurred, the draw is surer than it should be.
    unsure = 4 * found.chances @ (1 - found.chances) + 2 * found.blur * np.count_nonzero(found.filled)
    return found.filled | marked, float(unsure)
