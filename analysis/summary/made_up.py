"""The search of a segment for rows that stand in for lost frames: first by each known recipe, and then by any."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisError
from ..regular_clock import is_running_median, repeated
from ..trajectory import Floats, Mask
from .fillers import drop_fillers, may_hold_drifting_fillers, may_hold_fillers
from .interpolation import follows_neighbours, interpolated_rows, suspected_fillings
from .near_copies import near_copies
from .pulled_rows import calm_runs, may_be_lopsided, pulled_rows, shows_pull, without_stuck
from .running_means import may_hold_running_means, running_means
from .running_medians import may_hold_running_medians, running_medians
from .scales import last_digits

FEWEST_HELD = 8
"""Fewer repeats in a segment change nothing, and rounding can make them."""
CLOSE, SPARSE = 3, 11
"""The strides of the quick looks. Only a close one tries every sign."""
_MOST_MISTAKEN, _MOST_MEANS = 0.05, 0.36
"""Of the rows. Each that stays with a wide mean adds two long steps, so more cannot be allowed for."""


class MadeUp(NamedTuple):
    fillers: int = 0
    interpolated: int = 0
    doubtful: int = 0


def _drawn(chances: Floats) -> NDArray[np.intp]:
    """Each row with its chance. Were only the likely ones taken, the rest would not be a fair sample of the motion."""
    order = np.argsort(chances)
    return order[np.diff(np.floor(np.r_[0.5, 0.5 + chances[order].cumsum()])) > 0]


def _refuse_too_many(x: Floats, filled: float, mistaken: float = 0.0) -> None:
    if filled > _MOST_MEANS * np.isfinite(x[0]).sum() or mistaken > _MOST_MISTAKEN * x.shape[1]:
        raise AnalysisError(
            "Lost rows were filled with a running mean or the like, and too many of them cannot be told from measured "
            "ones. Export the positions with those rows left empty."
        )


def _drop_medians(x: Floats) -> tuple[int, int]:
    """Blank the frames that hold a running median. Counts them, and the doubtful."""
    if (chances := running_medians(x)) is None:
        return 0, 0
    _refuse_too_many(x, chances.sum())
    x[:, rows := _drawn(chances)] = np.nan
    return len(rows), round(4 * float(chances @ (1 - chances)))


def _drop_interpolated(x: Floats, suspected: Mask, wide: bool, calm: bool) -> tuple[int, int]:
    """The same for the frames that follow from their neighbours.

    With `wide`, or if a narrow mean leaves some unfound, a mean of any width is tried too, unless there are `calm`
    runs: in a burst, the lost neighbours blur a mean too much.
    """
    digits = last_digits(x)
    rows, doubtful, has_more = interpolated_rows(x, digits, suspected)
    rest = x.copy()
    rest[:, rows] = np.nan
    means = running_means(x, digits) if not calm and (has_more or (wide and may_hold_running_means(rest))) else None
    if means and means.chances.sum() > 1.1 * len(rows):
        _refuse_too_many(x, means.chances.sum(), means.mistaken)
        # Where filled rows crowd, they blur each other's means, and the chances are surer than they should be.
        rows = _drawn(means.chances)
        doubtful = round(4 * means.mistaken + 2 * len(rows) ** 2 / x.shape[1])
    x[:, rows] = np.nan
    return len(rows), doubtful


def _drop_pulled(x: Floats, whole: Floats, is_suspect: bool, expected: bool) -> tuple[int, int]:
    """The same for a recipe that is not known. `whole` still holds the rows that the known ones have taken from `x`."""
    marked = np.isnan(x[0]) & ~np.isnan(whole[0])
    if (found := pulled_rows(whole, is_suspect, expected, marked)) is None:
        return 0, 0
    filled, doubtful = found
    _refuse_too_many(whole, count := int(np.count_nonzero(rows := filled & ~marked)))
    x[:, rows] = np.nan
    return count, math.ceil(doubtful)


def _drop_together(x: Floats, stride: int, uneven: bool, expected: bool) -> tuple[MadeUp, bool]:
    """The rows that were filled along all these axes. Second comes whether there was a sign of any."""
    suspected = suspected_fillings(x, stride)
    is_close, is_suspect = stride <= CLOSE, bool(suspected.any())
    if is_suspect and is_running_median(x[0]):
        raise AnalysisError(
            "The positions were smoothed by a running median, which hides the bead's fastest motion in a way that "
            "cannot be undone. Use the positions as they were tracked."
        )
    fillers = 0
    if stride == 1 or is_suspect or may_hold_fillers(x) or (is_close and may_hold_drifting_fillers(x)):
        fillers = drop_fillers(x)
    if not (is_close or uneven or expected or is_suspect or repeated(x.T).any()):
        return MadeUp(fillers), False
    whole, calm = x.copy(), calm_runs(x) is not None
    recurs = (is_close or uneven) and may_hold_running_medians(x[0])
    medians, in_doubt = _drop_medians(x) if recurs or expected or (is_close and is_suspect) else (0, 0)
    held = repeated(x.T)
    if (count := int(np.count_nonzero(held))) >= FEWEST_HELD:
        x[:, held] = np.nan
        fillers += count
    if is_close or is_suspect:
        x[:, copies := near_copies(x)] = np.nan
        fillers += len(copies)
    wide = (is_close or uneven or is_suspect) and may_hold_running_means(x)
    interpolated, doubtful = _drop_interpolated(x, suspected, wide, calm) if wide or is_suspect else (0, 0)
    expected = expected or in_doubt + doubtful > 0
    # Coarse numbers alone are always suspected.
    is_likely = uneven or expected or wide or calm or interpolated or (is_close and may_be_lopsided(x))
    pulled, unsure = _drop_pulled(x, whole, is_suspect, expected) if is_likely or (is_close and is_suspect) else (0, 0)
    return MadeUp(fillers, medians + interpolated + pulled, in_doubt + doubtful + unsure), bool(is_likely)


def _apart(x: Floats, together: Floats, expected: bool) -> tuple[Floats, MadeUp] | None:
    """`x` without the rows that were filled along either axis, if the two were not lost `together`."""
    rows = [x[axis : axis + 1].copy() for axis in range(len(x))]
    try:
        found = [_drop_together(row, CLOSE, True, expected)[0] for row in rows if np.nanmax(row) > np.nanmin(row)]
    except AnalysisError:
        # One axis alone can be too little to tell rows by, where both together were enough.
        return None
    seen = ~np.isnan(x[0])
    blanked = np.isnan(np.vstack(rows)) & seen
    counts, either = blanked.sum(axis=1), blanked.any(axis=0)
    by_chance = counts.min() * (counts.max() / seen.sum() + 0.15)
    if either.sum() <= 1.1 * (np.isnan(together[0]) & seen).sum() + 8 or counts.sum() - either.sum() > by_chance:
        return None
    fillers = min(sum(own.fillers for own in found), int(either.sum()))
    return np.where(either, np.nan, x), MadeUp(fillers, int(either.sum()) - fillers, sum(own.doubtful for own in found))


def _may_be_filled_alone(row: Floats) -> bool:
    """A quick look at one axis (1, frames). Rounding makes a value recur after two rows about as often as after one."""
    copies, returns = (np.count_nonzero(row[:, lag:] == row[:, :-lag]) for lag in (1, 2))
    return bool(copies >= 2 * returns + FEWEST_HELD or calm_runs(row) is not None or follows_neighbours(row, 7))


def _shows_signs(row: Floats, expected: bool) -> bool:
    """Of an axis (1, frames) from which the rows that were lost on both are gone."""
    if not (np.abs(np.diff(row)) > 0).any():
        return False
    row = without_stuck(row)
    return bool(repeated(row.T).any()) or shows_pull(row, expected) or follows_neighbours(row)


def drop_made_up(x: Floats, stride: int = 1, uneven: bool = False, expected: bool = False) -> MadeUp:
    """Blank the rows of `x` (axes, frames) that stand in for lost frames.

    With a `stride`, only what a sample of the rows gives reason to suspect is searched for.
    An `uneven` segment is searched for rows that were pulled to a mean, or to any other centre, and so is one in
    which they are `expected` from the segment before.
    """
    stride = min(stride, x.shape[1] // 1000 * 2 + 1)
    whole = x.copy() if len(x) > 1 and (stride <= CLOSE or uneven or expected) else None
    found, is_likely = _drop_together(x, stride, uneven, expected)
    if whole is None:
        return found
    is_likely = is_likely or any(found) or _may_be_filled_alone(x[:1])
    is_left = is_likely and any(_shows_signs(row[None], expected or any(found)) for row in x)
    if is_left and (apart := _apart(whole, x, expected)):
        x[:], found = apart
    return found
