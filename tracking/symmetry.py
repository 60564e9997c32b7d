"""Two positions that need no template: the centroid, and the centre of radial symmetry.

Each is repeated with its window centred on its last answer. A window that stays put pulls the answer towards itself,
and that is why the textbook forms of both read displacements short.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lanes import WIDTH, counting, pixels, positive, same, total
from .pixels import Bytes, as_bytes, greater, inlined, kernel, lesser
from .rows import Flag, Rows, lost_rows
from .state import READING

LOST = int(Flag.LOST)
CENTROID_SETTLED, RADIAL_SETTLED = 0.1, 0.01
"""In pixels. A Newton step leaves a few percent of its length, and the radial step up to a third."""
COARSE = 0.3
"""The wavenumber below which a bead is so smooth that the centroid loses nothing by adding its rows in pairs."""
_ONE_ROW = lost_rows(1)


class Refiner:
    """Moves each row's position to the bead's centre in its frame, or makes the row lost if there is none."""

    def __init__(self, radial: bool, radii: tuple[int, int], wavenumber: float = math.inf) -> None:
        """The window shrinks from the first of `radii` near the edge. A row without room for the second is kept."""
        self._settings = *radii, radial, 2 if wavenumber < COARSE else 1
        self._offset = np.zeros(2)
        """A running mean of the moves. Uneven light makes them all alike, so to start there saves a sweep."""

    def refine(self, frames: NDArray, rows: Rows, readings: NDArray[np.void]) -> None:
        _, height, width = frames.shape
        _refine(as_bytes(frames), frames.itemsize == 2, height, width, rows, readings, self._offset, *self._settings)


def centre(frame: NDArray, x: float, y: float, radius: int, radial: bool) -> tuple[float, float]:
    """Of the bead near a point. NaN if there is none."""
    rows, readings = _ONE_ROW.copy(), np.empty(1, READING)
    rows[0]["x"], rows[0]["y"], readings[0]["other_x"], readings[0]["other_y"] = x, y, np.nan, np.nan
    Refiner(radial, (radius, 4)).refine(frame[None], rows, readings)
    return float(readings[0]["other_x"]), float(readings[0]["other_y"])


@kernel
def _refine(
    data: Bytes,
    wide: bool,
    height: int,
    width: int,
    rows: Any,
    readings: Any,
    offset: NDArray,
    largest: int,
    least: int,
    radial: bool,
    binning: int,
) -> None:
    for frame in range(len(rows)):
        row, reading = rows[frame], readings[frame]
        x, y = row.x, row.y
        room = lesser(lesser(x, y), lesser(width - 1 - x, height - 1 - y)) + 0.5
        if math.isnan(x) or room < least:
            continue
        radius = lesser(largest, math.floor(room)) - 1
        if not radial:  # the squares of the faint outer rings hold more noise than signal
            radius = lesser(radius, greater(7, 2 * largest // 3))
        x, y = x + offset[0], y + offset[1]
        for _ in range(12):
            left = lesser(greater(math.floor(x + 0.5) - radius, 1), width - 2 * radius - 2)
            top = lesser(greater(math.floor(y + 0.5) - radius, 1), height - 2 * radius - 2)
            corner = (frame * height + top) * width + left
            if radial:
                step_x, step_y = _radial_step(data, wide, width, corner, x - left, y - top, radius)
            else:
                step_x, step_y = _centroid_step(data, wide, width, corner, x - left, y - top, radius, binning)
            x, y = x + step_x, y + step_y
            if not (abs(x - row.x) < 0.5 * radius and abs(y - row.y) < 0.5 * radius):
                x, y, row.quality, row.flags = math.nan, math.nan, 0.0, LOST
                offset[0] = offset[1] = 0.0
                break
            if abs(step_x) + abs(step_y) < (RADIAL_SETTLED if radial else CENTROID_SETTLED):
                offset[0] += (x - row.x - offset[0]) / 16
                offset[1] += (y - row.y - offset[1]) / 16
                break
        row.x, row.y, reading.other_x, reading.other_y = x, y, x, y


@inlined
def _centroid_step(
    data: Bytes, wide: bool, width: int, corner: int, x: float, y: float, radius: int, binning: int
) -> Any:
    """A Newton step towards Σ (pixel - level)² w d = 0, with the window w = (1 - (d / radius)⁴)².

    The square suits either polarity, and needs no threshold. The level is that of the window's rim. It is known only
    after the sweep, so the square is multiplied out; its constant term sums to nothing.
    """
    one, four, unit = same(1.0), same(4.0), 1 / radius
    offset = same(2 * total(pixels(data, wide, corner)) / WIDTH)  # near the level, which keeps the sums' digits
    rim = rim_weight = linear_x = linear_y = linear_slope = square_x = square_y = square_slope = same(0.0)
    for i in range(0, 2 * radius + 1, WIDTH):
        dx, dy = counting(i - x) * same(unit), same(((binning - 1) / 2 - y) * unit)
        for j in range(2 * radius // binning + 1):
            first = corner + binning * j * width + i
            value = pixels(data, wide, first) + pixels(data, wide, first + (binning - 1) * width) - offset
            second = dx * dx + dy * dy
            fourth = second * second
            edge = positive(one - fourth)
            outer, inner = edge * fourth * fourth, edge * value
            rim, rim_weight = rim + outer * value, rim_weight + outer
            mass, slope = inner * edge, inner * (edge - four * fourth)
            linear_x, linear_y, linear_slope = linear_x + mass * dx, linear_y + mass * dy, linear_slope + slope
            mass = mass * value
            square_x, square_y, square_slope = square_x + mass * dx, square_y + mass * dy, square_slope + slope * value
            dy = dy + same(binning * unit)
    twice = same(2 * total(rim) / total(rim_weight))
    scale = radius / total(square_slope - twice * linear_slope)
    return scale * total(square_x - twice * linear_x), scale * total(square_y - twice * linear_y)


@inlined
def _radial_step(data: Bytes, wide: bool, width: int, corner: int, x: float, y: float, radius: int) -> Any:
    """To the point nearest to the lines along all gradients (Parthasarathy, Nature Methods 9, 724, 2012).

    The gradients are by Scharr's operator, which errs least in direction.
    """
    side, middle, scale = same(3.0), same(10.0), same(1 / (radius * radius))
    xx = xy = yy = pull_x = pull_y = rise_above = rise = smooth_above = smooth = same(0.0)
    for i in range(0, 2 * radius + 1, WIDTH):
        dx = counting(i - x)
        for j in range(-2, 2 * radius + 1):
            below = corner + (j + 1) * width + i
            before, after = pixels(data, wide, below - 1), pixels(data, wide, below + 1)
            rise_below, smooth_below = after - before, side * (before + after) + middle * pixels(data, wide, below)
            if j >= 0:
                gx, gy, dy = side * (rise_above + rise_below) + middle * rise, smooth_below - smooth_above, same(j - y)
                weight = positive(same(1.0) - (dx * dx + dy * dy) * scale)
                gx, gy = gx * weight, gy * weight
                miss = gy * dx - gx * dy
                xx, xy, yy = xx + gy * gy, xy - gx * gy, yy + gx * gx
                pull_x, pull_y = pull_x + gy * miss, pull_y - gx * miss
            rise_above, rise, smooth_above, smooth = rise, rise_below, smooth, smooth_below
    a, b, c, across, down = total(xx), total(xy), total(yy), total(pull_x), total(pull_y)
    return (c * across - b * down) / (a * c - b * b), (a * down - b * across) / (a * c - b * b)
