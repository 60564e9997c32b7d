"""The search of a segment for rows that stand in for lost frames: first by each known recipe, and then by any."""

from typing import NamedTuple

import numpy as np

from ..errors import AnalysisError
from ..regular_clock import is_running_median, repeated
from ..trajectory import Floats
from .fillers import drop_fillers, may_hold_drifting_fillers, may_hold_fillers
from .interpolation import drop_interpolated, drop_medians, drop_pulled, follows_neighbours, suspected_fillings
from .near_copies import near_copies
from .pulled_rows import calm_runs, may_be_lopsided, shows_pull, without_stuck
from .running_means import may_hold_running_means
from .running_medians import may_hold_running_medians

FEWEST_HELD = 8
"""Fewer repeats in a segment change nothing, and rounding can make them."""


class MadeUp(NamedTuple):
    fillers: int = 0
    interpolated: int = 0
    doubtful: int = 0


def _drop_together(x: Floats, stride: int, uneven: bool, expected: bool) -> tuple[MadeUp, bool]:
    """The rows that were filled along all these axes. Second comes whether there was a sign of any."""
    suspected = suspected_fillings(x, stride)
    is_close, is_suspect = stride <= 3, bool(suspected.any())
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
    medians, in_doubt = drop_medians(x) if recurs or expected or (is_close and is_suspect) else (0, 0)
    held = repeated(x.T)
    if (count := int(np.count_nonzero(held))) >= FEWEST_HELD:
        x[:, held] = np.nan
        fillers += count
    if is_close or is_suspect:
        x[:, copies := near_copies(x)] = np.nan
        fillers += len(copies)
    wide = (is_close or uneven or is_suspect) and may_hold_running_means(x)
    interpolated, doubtful = drop_interpolated(x, suspected, wide, calm) if wide or is_suspect else (0, 0)
    expected = expected or in_doubt + doubtful > 0
    # Coarse numbers alone are always suspected.
    is_likely = uneven or expected or wide or calm or interpolated or (is_close and may_be_lopsided(x))
    pulled, unsure = drop_pulled(x, whole, suspected, expected) if is_likely or (is_close and is_suspect) else (0, 0)
    return MadeUp(fillers, medians + interpolated + pulled, in_doubt + doubtful + unsure), bool(is_likely)


def _apart(x: Floats, together: Floats, expected: bool) -> tuple[Floats, MadeUp] | None:
    """`x` without the rows that were filled along either axis, if the two were not lost `together`."""
    rows = [x[axis : axis + 1].copy() for axis in range(len(x))]
    try:
        found = [_drop_together(row, 3, True, expected)[0] for row in rows if np.nanmax(row) > np.nanmin(row)]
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


def drop_made_up(x: Floats, stride: int = 1, uneven: bool = False, expected: bool = False) -> MadeUp:
    """Blank the rows of `x` (axes, frames) that stand in for lost frames.

    With a `stride`, only what a sample of the rows gives reason to suspect is searched for.
    An `uneven` segment is searched for rows that were pulled to a mean, or to any other centre, and so is one in
    which they are `expected` from the segment before.
    """
    stride = min(stride, x.shape[1] // 1000 * 2 + 1)
    whole = x.copy() if len(x) > 1 and (stride <= 3 or uneven or expected) else None
    found, is_likely = _drop_together(x, stride, uneven, expected)
    if whole is None:
        return found
    is_likely = is_likely or any(found) or _may_be_filled_alone(x[:1])
    is_left = is_likely and any(_shows_signs(row[None], expected or any(found)) for row in x)
    if is_left and (apart := _apart(whole, x, expected)):
        x[:], found = apart
    return found


def _may_be_filled_alone(row: Floats) -> bool:
    """A quick look at one axis (1, frames). Rounding makes a value recur after two rows about as often as after one."""
    copies, returns = (np.count_nonzero(row[:, lag:] == row[:, :-lag]) for lag in (1, 2))
    return copies >= 2 * returns + FEWEST_HELD or calm_runs(row) is not None or follows_neighbours(row, 7)


def _shows_signs(row: Floats, expected: bool) -> bool:
    """Of an axis (1, frames) from which the rows that were lost on both are gone."""
    if not (np.abs(np.diff(row)) > 0).any():
        return False
    row = without_stuck(row)
    return bool(repeated(row.T).any()) or shows_pull(row, expected) or follows_neighbours(row)
