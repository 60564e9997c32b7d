"""Rows that were filled with the mean of a wide window, which has too many choices of lost neighbours to try.

The filled rows in such a window are themselves close to its mean, so the mean of all its rows nearly gives one back.
Leaving out those that are found then sharpens it.
"""

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..trajectory import Floats
from .scales import irregular_spread, spread

_NARROWEST = 8
_LADDER = (12, 15, 18, 21, 25, 30, 35, 42, 50, 60, 72, 85, 100, 120, 145, 170, 200, 250, 300, 360, 420, 500, 600, 720)
_LADDER += (850, 1000)
"""A width that is a tenth off still comes close enough for a quick look."""
_RUNG = 1.25
_TOLERANCES = ((0.3, 0.25, 0.2), (0.2, 0.15, 0.12), (0.12, 0.1, 0.08), (0.08, 0.06, 0.05, 0.05, 0.05))
"""In mean departures, round by round."""


def _windows(widths: tuple[int, ...] | range) -> NDArray[np.intp]:
    """The rows before and after a lost one: about it, or ending with it."""
    return np.array([window for width in widths for window in ((width // 2, (width - 1) // 2), (width - 1, 0))])


GLANCE = _windows(_LADDER)


@kernel
def from_means(x: Floats, used: NDArray[np.bool_], windows: NDArray[np.intp], stride: int) -> NDArray[np.float32]:
    """(axes, windows, places): how many nanometres every `stride`-th row lies from the mean of the `used` about it."""
    frames = x.shape[1]
    out = np.empty((len(x), len(windows), (frames + stride - 1) // stride), np.float32)
    sums, counts = np.zeros(frames + 1), np.zeros(frames + 1)
    for axis in range(len(x)):
        row = x[axis]
        for t in range(frames):
            sums[t + 1], counts[t + 1] = sums[t] + (row[t] if used[t] else 0.0), counts[t] + used[t]
        for which in range(len(windows)):
            for place in range(out.shape[2]):
                t = place * stride
                first, end = np.uint64(max(t - windows[which, 0], 0)), np.uint64(min(t + windows[which, 1] + 1, frames))
                others = counts[end] - counts[first] - used[t] or np.nan
                out[axis, which, place] = 1e9 * (row[t] - (sums[end] - sums[first] - row[t] * used[t]) / others)
    return out


def _distances(departures: NDArray[np.float32]) -> NDArray[np.float32]:
    sizes = np.nan_to_num(np.abs(departures))
    return (np.abs(departures) / (sizes.mean(axis=-1, keepdims=True) + 1e-30)).max(axis=0)


def _best(x: Floats, used: NDArray[np.bool_], windows: NDArray[np.intp], tolerance: float) -> NDArray[np.intp]:
    nearness = np.exp(-((_distances(from_means(x, used, windows, 3)) / tolerance * 2) ** 2))
    return windows[None, np.argmax(np.nansum(nearness, axis=1))]


def leaps_to_the_mean(departures: Floats, digits: Floats) -> float:
    """The share of rows, beyond chance, that lie at the mean while both their neighbours lie far to one side of it.

    This shows filled rows even where they are so many that the mean, and so each single one, stays blurred.
    """
    sizes = np.nanmean(np.abs(departures), axis=1, keepdims=True)
    # Coarse numbers have nothing around the mean, and the troughs of a fast vibration may all touch it.
    if (sizes[:, 0] < 4 * digits).any() or any(irregular_spread(row) < spread(row) for row in departures):
        return 0.0
    scaled = departures / sizes
    distances = np.linalg.norm(scaled, axis=0)
    reach = np.minimum(distances[:-2], distances[2:])
    aside = (reach > 1) & ((scaled[:, :-2] * scaled[:, 2:]).sum(axis=0) > 0)
    inner, outer = (np.count_nonzero(aside & (distances[1:-1] < share * reach)) for share in (0.25, 0.5))
    # Measured rows are no denser at the mean than around it. Twice that density is allowed.
    chance = 2 * (outer - inner) / (2 ** len(sizes) - 1)
    return (inner - chance - 4 * np.sqrt(chance) - 10) / max(np.count_nonzero(aside), 1)


def wide_departures(x: Floats) -> Floats:
    """By axis and in metres, from the running mean that the most rows follow."""
    seen = ~np.isnan(x[0])
    used, departures = seen, np.empty(0)
    # The window and the filled rows each come out clearer once the other is roughly known.
    for tolerances in _TOLERANCES:
        width = int(_best(x, used, GLANCE, tolerances[0]).sum()) + 1
        widths = range(int(width / _RUNG) if width > _LADDER[0] else _NARROWEST, int(width * _RUNG) + 1)
        window = _best(x, used, _windows(widths), tolerances[0])
        for tolerance in tolerances:
            departures = from_means(x, used, window, 1)
            used = seen & ~(_distances(departures)[0] < tolerance)
    return 1e-9 * departures[:, 0].astype(np.float64)
