"""Rows that were deleted gradually towards the rim of the trap, and left neither a gap nor a wall.

Such a loss leaves two signs. The tails of the histogram are thinner than a Gaussian's, which shows best if the record
holds many independent positions. And each deleted row joins two steps into one, although thermal steps are alike
everywhere, which shows best if it holds few. Both are measured on what each row adds to the forecast from those before
it. These surprises are independent in any fluid, so the chance errors are known, and the signs add up to one test.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_helper, summing_kernel
from ..trajectory import Floats

Singles = NDArray[np.float32]

_GROUP, _GROUPS = 32, 16
"""Steps are compared within a block of groups, so slow changes do not count. The groups show bursts of activity."""
_FURTHEST = np.float32(4)
"""A position or a surprise counts for at most so many deviations."""
_MOST_STILL = 0.4
_PAST = 1 + 4 + 32
"""A forecast draws on the last row, and on the means of so many rows before it."""
_SHAPES = np.array([[1.0, 0.5, 0.55, 0.45], [0.0, 1.0, 0.0, 0.55]])
"""How strongly one edge, and edges that face each other, show as skew, flatness, a slope of the steps and a bowl."""
_CERTAIN = np.array([3.65, 3.7, 3.15])
"""In standard deviations, for those two and a ring. Chance passes one of them in about one record of 250."""
_DOUBTS = 2.5
"""In standard deviations: by how much a sign has to go against deleted rows to rule them out."""
_BIAS_PER_SLOPE, _BIAS_PER_SKEW, _BIAS_PER_FLATNESS = np.array([3.0, 4.5]), 1.0, 0.6
"""In the logarithm of a stiffness: the most that was seen with up to 15% of the rows deleted at a soft edge."""
_FLATTEST = 0.55
"""Towards this, a soft edge takes ever more rows without making the histogram any flatter."""
_LEAST_BIAS, _MOST_BIAS = 0.06, 0.7
"""Less is no sign of one edge: a real detector's gain may change by 2% over one deviation, which skews the positions
but leaves their variance. Whatever flattens them narrows them too."""

_BINS = 64
_PLACES = (np.arange(_BINS + 1) + 0.5) * (8 / _BINS) - 4
_WAVES = np.arange(1.8, 4.5, 0.1)
"""Of a ripple in the histogram, in radians per deviation. A faster one leaves the tails as they are."""
_SLOWEST_RIPPLE = 2.25
"""A slower one is like a soft edge, and changes the variance as much."""
_LEAST_RIPPLE = 0.035
"""Of the histogram's Fourier transform. A soft edge gives less, and pixel locking of 0.02 px gives 0.06."""

_ANGLES = np.arange(24) * np.pi / 12


def _along(power: int, angles: Floats) -> Floats:
    """(powers of y, angles): from the products of x and y to this power of the coordinate along each angle."""
    return np.array(
        [math.comb(power, k) * np.cos(angles) ** (power - k) * np.sin(angles) ** k for k in range(power + 1)]
    )


_LINE, _SQUARE, _CUBE, _FOURTH = (_along(power, _ANGLES) for power in (1, 2, 3, 4))
_ACROSS = _along(2, _ANGLES + np.pi / 2)


@summing_helper
def _product(one: Singles, other: Singles) -> float:
    total = np.float32(0)
    for t in range(len(one)):
        total += one[t] * other[t]
    return np.float64(total)


@summing_helper
def _standardise(rest: Floats, z: Singles) -> int:
    """To uncorrelated axes of unit variance, with zeros in the gaps. Counts the others."""
    count = 0
    for axis in range(len(z)):
        row, own, count = rest[axis], z[axis], 0
        for t in range(len(own)):
            own[t] = row[t] * 1e9 if row[t] == row[t] else 0.0
            count += row[t] == row[t]
        first, shared = z[0], np.float32(_product(own, z[0]) / count if axis else 0.0)
        for t in range(len(own) * axis):
            own[t] -= shared * first[t]
        scale = np.float32(math.sqrt(count / (_product(own, own) + 1e-30)))
        for t in range(len(own)):
            own[t] = min(max(own[t] * scale, -_FURTHEST), _FURTHEST)
    return count


@summing_helper
def _forecast(z: Singles, known: Singles, means: Singles, out: Singles) -> None:
    """Of the rows of one axis from `_PAST` on, by least squares. Zero where a row is not `known`."""
    size, now = len(known), z[_PAST:]
    for k in range(5):
        # Sums of 2, 4, 8, 16 and 32 rows. Those of 4 and 32 stay.
        rows, own = means[(1, 0, 1, 2)[k - 1]] if k else z, means[(1, 0, 1, 2, 1)[k]]
        later = rows[1 << k :]
        for t in range(len(z) + 1 - (2 << k)):
            own[t] = rows[t] + later[t]
    for t in range(size):
        out[t] = 0
    for k in range(3):
        own, rows = means[2 + k, :size], means[k - 1, 32 * (2 - k) :] if k else z[_PAST - 1 :]
        for t in range(size):
            own[t] = rows[t] * known[t]
        for j in range(k):
            other = means[2 + j]
            shared = np.float32(_product(own, other))
            for t in range(size):
                own[t] -= shared * other[t]
        scale = np.float32(1 / math.sqrt(_product(own, own) + 1e-9))
        share = np.float32(_product(own, now)) * scale
        for t in range(size):
            own[t] *= scale
            out[t] += share * own[t]


@summing_helper
def _add_cumulants(x: Singles, y: Singles, count: float, sign: float, sums: Floats) -> None:
    xx = xy = yy = xxx = xxy = xyy = yyy = xxxx = xxxy = xxyy = xyyy = yyyy = np.float32(0)
    for t in range(len(x)):
        a, b, ab = x[t] * x[t], y[t] * y[t], x[t] * y[t]
        xx, xy, yy = xx + a, xy + ab, yy + b
        xxx, xxy, xyy, yyy = xxx + a * x[t], xxy + a * y[t], xyy + b * x[t], yyy + b * y[t]
        xxxx, xxxy, xxyy, xyyy, yyyy = xxxx + a * a, xxxy + a * ab, xxyy + a * b, xyyy + b * ab, yyyy + b * b
    u, w, v = xx / count, xy / count, yy / count
    skews = xxx * 1.0, xxy * 1.0, xyy * 1.0, yyy * 1.0, 0.0
    flats = xxxx - 3 * u * xx, xxxy - 3 * u * xy, xxyy - u * yy - 2 * w * xy, xyyy - 3 * v * xy, yyyy - 3 * v * yy
    for k in range(5):
        sums[0, k] += sign * skews[k]
        sums[1, k] += sign * flats[k]


@summing_helper
def _add_steps(now: Singles, ahead: Singles, known: Singles, first: int, room: Singles, steps: Floats) -> None:
    """Of the block from the row `first` on, by its positions `now` and their forecasts."""
    size, count = room.shape[1], _product(known[first : first + room.shape[1]], known[first:])
    seen, x, y, place = known[first:], room[4], room[5], room[6]
    for axis in range(2):
        own, row, forecast = room[4 + axis], now[axis, first:], ahead[axis, first:]
        for t in range(size):
            own[t] = row[t] - forecast[t]
        scale = np.float32(math.sqrt(count / (_product(own, own) + 1e-9)))
        for t in range(size):
            own[t] = min(max(own[t] * scale, -_FURTHEST), _FURTHEST)
    xx, xy, yy, echo, later_x, later_y = room[0], room[1], room[2], room[3], x[1:], y[1:]
    for t in range(size):
        xx[t], xy[t], yy[t] = x[t] * x[t], x[t] * y[t], y[t] * y[t]
    for t in range(size - 1):
        echo[t] = x[t] * later_x[t] + y[t] * later_y[t]
    usual = np.float32((_product(x, x) + _product(y, y)) / (count + 1e-9))
    for group in range(_GROUPS):
        excess = np.float32(0)
        for t in range(np.uint64(group * _GROUP), np.uint64((group + 1) * _GROUP)):
            excess += xx[t] + yy[t] - usual * seen[t]
        steps[5, 0] += excess * excess
    steps[5, 1] += 2 * usual * count
    for k in range(5):
        one, other = ahead[1 if k in (1, 4) else 0, first:], seen if k < 2 else ahead[1 if k > 2 else 0, first:]
        for t in range(size):
            place[t] = one[t] * other[t]
        centre = np.float32(_product(place, seen) / (count + 1e-9))
        for t in range(size):
            place[t] -= centre * seen[t]
        for row in range(4):
            steps[row, k] += _product(place, room[row])
        steps[4, k] += _product(place, place)


@summing_kernel
def _add_segment(
    x: Floats, rest: Floats, work: Singles, room: Singles, tails: Floats, steps: Floats, bins: Floats
) -> None:
    axes, size, block = len(x), x.shape[1] - _PAST, room.shape[1]
    z, now, ahead, known = work[:axes], work[2:4], work[4:6], work[6, :size]
    present, count, still = _standardise(rest, z), 0, 0
    for axis in range(axes):
        late, early = x[axis, _PAST:], x[axis, _PAST - 1 :]
        for t in range(size):
            known[t] = abs(late[t] - early[t]) >= 0
            count, still = count + (abs(late[t] - early[t]) >= 0), still + (late[t] == early[t])
    # Where the numbers are coarse, steps are taken only on the borders between two values.
    if still >= _MOST_STILL * count or count < axes * block // 2 or not _product(z[-1], z[-1]) > present / 2:
        return
    for axis in range(2):
        own, forecast, row = now[axis], ahead[axis], z[min(axis, axes - 1)]
        for t in range(0, len(row) * (axis < axes), 3):
            # Zeros stand for gaps.
            bins[axis, np.uint64((row[t] + _FURTHEST) * np.float32(_BINS / 8))] += row[t] != 0
        for t in range(1, len(row) * (present < len(row))):
            row[t] = row[t] if x[0, t] == x[0, t] else row[t - 1]
        later, is_there = row[_PAST:], np.float32(axis < axes)
        for t in range(size):
            own[t], forecast[t] = later[t] * known[t] * is_there, 0
        if axis < axes:
            _forecast(row, known, work[7:], forecast)
    rows, memory = count / axes, 0.0
    for axis in range(axes):
        memory += _product(ahead[axis, :size], ahead[axis]) / _product(now[axis, :size], now[axis]) / axes
    for k in range(2):
        _add_cumulants(work[2 + 2 * k, :size], work[3 + 2 * k, :size], rows, 1.0 - 2 * k, tails)
    for k, term in enumerate((rows, rows * memory)):
        tails[2, k] += term
    for first in range(0, size - block + 1, block):
        _add_steps(now, ahead, known, first, room, steps)


@dataclass(frozen=True, eq=False)
class Thinning:
    tails: Floats = field(default_factory=lambda: np.zeros((3, 5)))
    """By the power of y, the third and the fourth cumulants of the positions less those of their forecasts, times the
    rows. Last come the rows, and the same times the share of the variance that is foretold."""
    steps: Floats = field(default_factory=lambda: np.zeros((6, 5)))
    """For the forecast's x, y, xx, xy and yy: its products with the surprises' xx, xy and yy, with their echo in the
    next row, and with itself. Last come the scatter of the squared surprises by groups, and that of chance."""
    bins: Floats = field(default_factory=lambda: np.zeros((2, _BINS + 1)))
    """By axis, the histogram of a sample of the positions."""
    axes: int = 1

    def extended(self, x: Floats, rest: Floats) -> "Thinning":
        """With a segment (axes, frames), and the `rest` of its trend."""
        if x.shape[1] < _PAST + _GROUP * _GROUPS:
            return self
        tails, steps, bins = self.tails.copy(), self.steps.copy(), self.bins.copy()
        work, room = np.empty((12, x.shape[1]), np.float32), np.zeros((7, _GROUP * _GROUPS), np.float32)
        _add_segment(x, rest, work, room, tails, steps, bins)
        return Thinning(tails, steps, bins, len(x))

    def _ripple(self) -> Floats:
        """The most skew and flatness that a ripple in the histogram can account for, such as pixel locking makes."""
        counts = self.bins.sum(axis=1, keepdims=True) + 1e-9
        sizes = np.abs(self.bins @ np.exp(1j * np.outer(_PLACES, _WAVES)) / counts - np.exp(-(_WAVES**2) / 2))
        most = np.zeros(2)
        for own, count in zip(sizes[: self.axes], counts[:, 0], strict=False):
            peak = int(np.argmax(own / _WAVES))
            if _WAVES[peak] > _SLOWEST_RIPPLE and own[peak] > _LEAST_RIPPLE + 1 / math.sqrt(count):
                # Positions that are shifted by a sine. Its wave number is known only roughly, so a lower one is taken.
                shift, wave = 2 * own[peak] / _WAVES[peak], _WAVES[peak] - 0.2
                most = np.maximum(most, shift * math.exp(-(wave**2) / 2) * np.array([3 * wave**2, 4 * wave**3]))
        return most

    def _signs(self, ripple: Floats) -> tuple[Floats, Floats, Floats]:
        """By angle, in chance errors: the skew and the flatness, and then a slope and a bowl each of the steps across
        the angle, of those along it, and of their echo. Also those errors, and how the first four grow with a loss."""
        rows, memory = self.tails[2, 0], self._memory ** np.array([[1.5], [2]])
        lacks = -np.array([self.tails[0, :4] @ _CUBE, self.tails[1] @ _FOURTH]) / rows / (1 - memory)
        lacks -= np.minimum(lacks.clip(0), ripple[:, None])
        products = np.array([self.steps[:4, :2] @ _LINE, self.steps[:4, 2:] @ _SQUARE])
        leverages = np.array([[self.steps[4, :2].sum()], [self.steps[4, 2::2].sum()]]) / self.axes + 1e-9
        across, along = ((products[:, :3] * which).sum(axis=1) / leverages for which in (_ACROSS, _SQUARE))
        bunching, fresh = max(1, self.steps[5, 0] / (self.steps[5, 1] + 1e-9)), np.sqrt((1 - memory) / (1 + memory))
        errors = np.vstack([np.sqrt([[6], [24]] / rows) / fresh, *[np.sqrt(2 * bunching / leverages)] * 3])
        signs = np.vstack([lacks, across, along, products[:, 3] / leverages]) / errors
        return signs[:, :: 1 if self.axes > 1 else len(_ANGLES) // 2], errors, np.r_[fresh[:, 0], [self._memory] * 2]

    @property
    def _memory(self) -> float:
        return min(self.tails[2, 1] / self.tails[2, 0], 0.9999)

    def _bias(self, ripple: Floats) -> float:
        signs, errors, growth = self._signs(ripple)
        (tails, across, along, echo), values = signs.reshape(4, 2, -1), signs * errors
        # Along the angle itself, thin tails shorten the steps again unless the bead is slow. Pixel locking and a
        # detector that is not linear change only those steps, so the others give the size.
        slowness, other = max(5 * self._memory - 4, 0.0), float(self.axes > 1)
        own = 0.0 if ripple.any() else slowness
        weights = _SHAPES * growth
        of_tails, of_steps = (weights[:, :2] ** 2).sum(axis=1), (weights[:, 2:] ** 2).sum(axis=1)
        sums = weights[:, :2] @ tails + weights[:, 2:] @ (other * across + own * along)
        variances = of_tails + of_steps * (other + own**2)
        scores = sums / np.sqrt(variances)[:, None]
        # Of the variance along one angle, 3/8 remains in the mean over all.
        around = weights[1] @ np.r_[tails, across].mean(axis=1)
        ring = other * around / math.sqrt(3 / 8 * (of_tails[1] + of_steps[1]))
        margins = np.r_[scores.max(axis=1), ring] - _CERTAIN
        if margins.max() < 0:
            return 0.0
        shape = min(int(margins.argmax()), 1)
        angles = slice(None) if margins.argmax() == 2 else [int(scores[shape].argmax())]
        mix = weights[shape, 2:] / math.sqrt(of_steps[shape] + 1e-12)
        aside, onward, back = ((mix @ sign[:, angles]).mean() for sign in (across, along, -echo))
        aside, slack = max(aside if other else onward * own, 0), _DOUBTS * (0.7 if margins.argmax() == 2 else 1)
        (skew, flatness), usual = values[:2, angles].mean(axis=1), 1.5 * slowness + 0.25
        # Glitches and noise that grows outwards lengthen the steps at the rim too. But they add to its positions, they
        # lengthen the steps outwards most, and the next step takes theirs back.
        if (
            flatness + 0.7 * abs(skew) < -slack * errors[1, 0]
            or (onward > usual * aside + slack * math.hypot(1, usual) and not ripple.any())
            or (own and back > (0.4 + 2.5 * (1 - self._memory)) * aside + slack)
        ):
            return 0.0
        skews, flats = values[:2].clip(0, 0.99 * _FLATTEST)
        by_tails = (_BIAS_PER_SKEW * skews + _BIAS_PER_FLATNESS * flats / (1 - (flats / _FLATTEST) ** 2)).max()
        by_steps = (_BIAS_PER_SLOPE @ (values[2:4] if other else values[4:6]).clip(0)).max()
        share = of_tails[shape] / variances[shape]
        bias = float(share * by_tails + (1 - share) * by_steps)
        return bias if shape or bias > _LEAST_BIAS else 0.0

    @cached_property
    def bias(self) -> float:
        """In the logarithm of a stiffness."""
        bias = self._bias(np.zeros(2)) if self.steps[5, 1] else 0.0
        if bias and (ripple := self._ripple()).any():
            bias = self._bias(ripple)
        return min(bias, _MOST_BIAS)
