"""Rows that hold a constant in place of a lost position: 0,0, −1, or the edge at which a coordinate was clipped."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..trajectory import Floats

RIVAL = 4
"""A filler has to stand out from the commonest values down to this rank, so that up to three can be found at once."""
FINE = 100
"""With this many different values, neighbouring ones are about equally likely."""
RARE = 10
"""Where other values come more often than this, the tracker may favour some, as the centroid of a mask does."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True, nogil=True)
def _commonest(bits: NDArray[np.uint64], seen: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """Of the columns of `bits`: where the commonest first stand, how often they come, and how many differ."""
    shift = 64 - int(np.log2(len(seen)) + 2)
    slots = np.full(1 << (64 - shift), -1, np.int32)
    keys, counts = np.zeros(len(seen), np.uint64), np.zeros(len(seen), np.int32)
    for row in bits:
        for t in range(len(row)):
            key = (keys[t] ^ row[t]) * _MIXER
            keys[t] = (key ^ (key >> np.uint64(32))) * _MIXER
    for t in range(len(seen)):
        if seen[t]:
            slot = np.int64(keys[t] >> np.uint64(shift))
            while slots[slot] >= 0 and keys[slots[slot]] != keys[t]:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot] = t
            counts[slots[slot]] += 1
    places, tops, distinct = np.zeros(RIVAL, np.int64), np.zeros(RIVAL, np.int64), 0
    for t in range(len(seen)):
        distinct += counts[t] > 0
        if counts[t] > tops[-1]:
            rank = RIVAL - 1
            while rank and counts[t] > tops[rank - 1]:
                places[rank], tops[rank] = places[rank - 1], tops[rank - 1]
                rank -= 1
            places[rank], tops[rank] = t, counts[t]
    return places, tops, distinct


@njit(cache=True, nogil=True)
def _beyond_chance(count: float, rival: float) -> bool:
    return count > 1.3 * rival + 5 * rival**0.5


@njit(cache=True, nogil=True)
def may_hold_fillers(x: Floats) -> bool:
    """A quick look. Any filler on one axis alone is left to the full search."""
    counts = _commonest(x.view(np.uint64), ~np.isnan(x[0]))[1]
    return _beyond_chance(counts[0], max(counts[-1], 1))


def _filled(channels: Floats) -> NDArray[np.bool_]:
    """The frames in which these channels hold a filler."""
    seen = ~np.isnan(channels[0])
    # Adding zero makes −0 and 0 the same.
    places, counts, distinct = _commonest((channels + 0.0).view(np.uint64), seen)
    filled = np.zeros(len(seen), bool)
    for place, count in zip(places.tolist(), counts.tolist(), strict=True):
        if not _beyond_chance(count, max(counts[-1], 1) if distinct >= FINE else 0):
            break
        value = channels[:, place, None]
        same = (channels == value).all(axis=0)
        if distinct < FINE:
            filled |= same & _stands_apart(value[:, 0], channels[:, seen & ~same])
        elif counts[-1] <= RARE or _is_out_of_step(channels, same):
            filled |= same
    return filled


def _is_out_of_step(channels: Floats, same: NDArray[np.bool_]) -> bool:
    """Whether these frames hold the very end of the range, or a place that their neighbours are not drawn to."""
    value = channels[:, same.argmax()]
    if ((value == np.nanmin(channels, axis=1)) | (value == np.nanmax(channels, axis=1))).any():
        return True
    distances = ((channels - value[:, None]) ** 2).sum(axis=0)
    others = distances > 0
    beside = others & (np.roll(same, 1) | np.roll(same, -1))
    return bool(beside.any() and np.median(distances[beside]) > 0.8 * np.median(distances[others]))


def _stands_apart(value: Floats, others: Floats) -> bool:
    """Among coarse numbers any may be common, so only one that lies far outside the others' range is no position."""
    if not others.size:
        return False
    low, high = others.min(axis=1), others.max(axis=1)
    return bool(((np.maximum(low - value, value - high) > 2 * (high - low)) & (high > low)).any())


def drop_fillers(x: Floats) -> int:
    """Blank the frames of `x` (axes, frames) that hold a value far more often than a bead would. Counts them."""
    count = 0
    # Rounded coordinates each recur by chance, but hardly together, so whole positions are judged first.
    for channels in (x, *(x[axis : axis + 1] for axis in range(len(x)) if len(x) > 1)):
        if (filled := _filled(channels)).any():
            x[:, filled] = np.nan
            count += int(np.count_nonzero(filled))
    return count
