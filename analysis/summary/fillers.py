"""Rows that hold a constant in place of a lost position: 0,0, −1, or the edge at which a coordinate was clipped.

If a drift was subtracted afterwards, the constant has become a smooth curve.
"""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from ..compiled import helper, kernel
from ..trajectory import Floats

RIVAL = 4
"""A filler has to stand out from the commonest values down to this rank, so that up to three can be found at once."""
FINE = 100
"""With this many different values, neighbouring ones are about equally likely."""
RARE = 10
"""Where other values come more often than this, the tracker may favour some, as the centroid of a mask does."""
STRETCH = 2048
"""Rows over which a drift that was subtracted is a parabola."""
_WIDTHS = (1 / 32, 1 / 256, 1 / 4096)
"""How closely rows may keep to such a curve, in usual steps."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _commonest(bits: NDArray[np.uint64], seen: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """Of the columns of `bits`: where the commonest first stand, how often they come, and how many differ."""
    keys = np.zeros(len(seen), np.uint64)
    for row in bits:
        keys = (keys ^ row) * _MIXER
        keys = (keys ^ (keys >> np.uint64(32))) * _MIXER
    size, (places, tops) = len(seen).bit_length() + 1, np.zeros((2, RIVAL), np.int64)
    slots, counts = np.full(1 << size, -1, np.int32), np.zeros(len(seen), np.int32)
    return places, tops, _rank(keys, seen, 64 - size, slots, counts, places, tops)


@kernel
def _rank(
    keys: NDArray[np.uint64],
    seen: NDArray[np.bool_],
    shift: int,
    slots: NDArray[np.int32],
    counts: NDArray[np.int32],
    places: NDArray[np.int64],
    tops: NDArray[np.int64],
) -> int:
    for t in range(len(seen)):
        if seen[t]:
            slot = np.int64(keys[t] >> np.uint64(shift))
            while slots[slot] >= 0 and keys[slots[slot]] != keys[t]:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot] = t
            counts[slots[slot]] += 1
    distinct = 0
    for t in range(len(seen)):
        distinct += counts[t] > 0
        if counts[t] > tops[-1]:
            rank = RIVAL - 1
            while rank and counts[t] > tops[rank - 1]:
                places[rank], tops[rank] = places[rank - 1], tops[rank - 1]
                rank -= 1
            places[rank], tops[rank] = t, counts[t]
    return distinct


def _beyond_chance(count: float, rival: float) -> bool:
    return count > 1.3 * rival + 5 * rival**0.5


def may_hold_fillers(x: Floats) -> bool:
    """A quick look, at whole positions and at each axis. Values that share a slot only make it less keen."""
    return _has_crowded_slot(x, x.view(np.uint64), np.empty(1 << 14, np.uint16))


@kernel
def _has_crowded_slot(x: Floats, bits: NDArray[np.uint64], counts: NDArray[np.uint16]) -> bool:
    for first in range(2 * len(x) - 1):
        one, other, values = bits[first // 2], bits[(first + 1) // 2], x[first // 2]
        for slot in range(len(counts)):
            counts[slot] = 0
        for t in range(len(one)):
            counts[((one[t] * _MIXER + other[t]) * _MIXER) >> np.uint64(50)] += values[t] == values[t]
        top = np.uint16(0)
        for slot in range(len(counts)):
            top = counts[slot] if counts[slot] > top else top
        if top > 8:
            # The count that would leave the top one just beyond chance.
            rival, rivals = np.uint16(((math.sqrt(25 + 5.2 * top) - 5) / 2.6) ** 2 + 1.5), 0
            for slot in range(len(counts)):
                rivals += counts[slot] > rival
            if rivals < RIVAL or (rival < 6 and top > 11):
                return True
    return False


@helper
def _distance(x: Floats, t: int, curve: Floats, steps: Floats) -> float:
    """In usual steps, along the axis where it is larger. The rows of `curve` multiply the powers of t."""
    first = abs(x[0, t] - curve[0, 0] - t * (curve[1, 0] + t * curve[2, 0])) / steps[0]
    last = abs(x[-1, t] - curve[0, -1] - t * (curve[1, -1] + t * curve[2, -1])) / steps[-1]
    return last if last > first else first


@kernel
def _distances(x: Floats, curve: Floats, steps: Floats) -> Floats:
    out = np.empty(x.shape[1])
    for t in range(len(out)):
        out[t] = _distance(x, t, curve, steps)
    return out


@kernel
def _fullest_cell(x: Floats, cells: Floats, steps: Floats, slots: NDArray[np.intp], counts: NDArray[np.float32]) -> int:
    """Fill in each row's cell, and return the one that is most crowded for a while."""
    fullest = 0
    for t in range(x.shape[1]):
        if x[0, t] == x[0, t]:
            cell = math.floor(x[0, t] / cells[0]) + 97 * math.floor(x[-1, t] / cells[-1]) + 1021 * (t // 700)
            slots[t] = cell & (len(counts) - 1) or 1
            # A slow bead crowds a cell by itself, but does not jump into it.
            jump = ((x[0, t] - x[0, t - (t > 0)]) / steps[0]) ** 2
            counts[slots[t]] += 31.0 if jump > 30 else 1 + jump if jump > 6 else 1.0
            fullest = slots[t] if counts[slots[t]] > counts[fullest] else fullest
    return fullest


@kernel
def _best_line(x: Floats, crowd: NDArray[np.intp], steps: Floats, line: Floats, best: Floats) -> int:
    half, most = len(crowd) // 2, 0
    for i in range(0, half, half // 16 + 1):
        early, late, count = crowd[i], crowd[i + half], 0
        for axis in range(len(x)):
            line[1, axis] = (x[axis, late] - x[axis, early]) / (late - early)
            line[0, axis] = x[axis, early] - line[1, axis] * early
        for member in range(len(crowd)):
            count += _distance(x, crowd[member], line, steps) <= _WIDTHS[1]
        if count > most:
            most = count
            for axis in range(len(x)):
                best[0, axis], best[1, axis] = line[0, axis], line[1, axis]
    return most


def _likeliest_line(x: Floats, cells: Floats, steps: Floats, best: Floats) -> int:
    """The best of some lines through the most crowded cell. Counts the cell's rows on it."""
    slots = np.zeros(x.shape[1], np.intp)
    fullest = _fullest_cell(x, cells, steps, slots, np.zeros(1 << 12, np.float32))
    return _best_line(x, np.flatnonzero(slots == fullest), steps, np.zeros_like(best), best)


def _standing_out(distances: Floats, width: float, axes: int) -> bool:
    near = int(np.count_nonzero(distances <= width))
    return _beyond_chance(near, max((np.count_nonzero(distances <= 5 * width) - near) / (5**axes - 1), 0.3))


def _drifting(x: Floats, curve: Floats | None = None) -> NDArray[np.bool_] | None:
    """The frames of one stretch that hold a filler from which a drift was subtracted, perhaps along this `curve`."""
    sample = x[:, :-1][:, :: x.shape[1] // 64 + 1]
    ranked = np.sort([sample, np.abs(x[:, 1:][:, :: x.shape[1] // 64 + 1] - sample)])
    seen = np.count_nonzero(~np.isnan(ranked[1, 0]))
    if seen < 16 or not (steps := ranked[1, :, seen // 3] * 2.3).all():
        return None
    cells = np.maximum(0.04 * (ranked[0, :, 3 * seen // 4] - ranked[0, :, seen // 4]), steps / 30)
    # A line without a slope is a value, and was judged as such.
    if curve is None and (_likeliest_line(x, cells, steps, curve := np.zeros((3, len(x)))) < 3 or not curve[1].any()):
        return None
    distances = _distances(x, curve, steps)
    if not _standing_out(distances, _WIDTHS[1], len(x)):
        return None
    powers, found = _powers(np.arange(x.shape[1])), None
    for _ in range(4):
        distances = _distances(x, curve := _fitted(powers, x, distances <= 2 * _WIDTHS[1]), steps)
    for width in _WIDTHS:
        distances = _distances(x, curve := _fitted(powers, x, distances <= max(width, _WIDTHS[1])), steps)
        near, wider = (np.count_nonzero(distances <= reach) for reach in (width, 2 * width))
        # The narrowest band is best, as long as it holds nearly all.
        if (found is None or near > 0.85 * wider) and _standing_out(distances, width, len(x)):
            rest = np.rint((x - (powers @ curve).T) / (2 * width * steps[:, None]))
            found = filled if (filled := _filled(rest) & (distances <= width)).any() else found
    # Among coarse numbers, any two equal rows lie on a flat curve with many more.
    return found if found is not None and np.ptp(x[:, found], axis=1).any() else None


def _powers(frames: NDArray[np.intp]) -> Floats:
    return np.vander(frames.astype(np.float64), 3, increasing=True)


def _drop_drifting(x: Floats) -> int:
    bounds = np.linspace(0, x.shape[1], max(x.shape[1] // STRETCH, 1) + 1).astype(int).tolist()
    filled = np.zeros(x.shape[1], bool)
    # What is found in one stretch shows where to look in the others.
    for guided in (False, True):
        for begin, end in itertools.pairwise(bounds):
            if guided and (filled[begin:end].any() or not filled.any()):
                continue
            curve = _fitted(_powers(np.arange(x.shape[1]) - begin), x, filled) if guided else None
            if (found := _drifting(np.ascontiguousarray(x[:, begin:end]), curve)) is not None:
                filled[begin:end] = found
    x[:, filled] = np.nan
    return int(np.count_nonzero(filled))


def _fitted(powers: Floats, x: Floats, rows: NDArray[np.bool_]) -> Floats:
    return np.ascontiguousarray(np.linalg.lstsq(powers[rows], x.T[rows])[0], np.float64)


def may_hold_drifting_fillers(x: Floats) -> bool:
    """A look at one stretch."""
    return _drifting(np.ascontiguousarray(x[:, -STRETCH:])) is not None


def _filled(channels: Floats) -> NDArray[np.bool_]:
    """The frames in which these channels hold a filler."""
    seen = ~np.isnan(channels[0])
    # Adding zero makes −0 and 0 the same.
    places, counts, distinct = _commonest((channels + 0.0).view(np.uint64), seen)
    filled = np.zeros(len(seen), bool)
    # Glitches add many different values to the coarsest numbers, whose commonest then still hold a large share each.
    is_fine = distinct >= FINE and counts[-1] * FINE < RIVAL * np.count_nonzero(seen)
    for place, count in zip(places.tolist(), counts.tolist(), strict=True):
        if not _beyond_chance(count, max(counts[-1], 1) if is_fine else 0):
            break
        value = channels[:, place, None]
        same = (channels == value).all(axis=0)
        if not is_fine:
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
    return count + _drop_drifting(x)
