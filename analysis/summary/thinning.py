"""Rows that were deleted gradually towards the rim of the trap, and left neither a gap nor a wall.

Such a loss leaves two signs. The tails of the histogram are thinner than a Gaussian's, which shows best if the record
holds many independent positions. And each deleted row joins two steps into one, although thermal steps are alike
everywhere, which shows best if it holds few.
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
"""Steps are compared within a block of groups, so slow changes do not count. The groups give the chance error."""
_LONGEST, _FURTHEST = np.float32(10), np.float32(4)
"""A squared step counts for at most so many usual ones, and a position for so many deviations."""
_MOST_STILL = 0.4
_LAGS = np.array([1, 2, 3, 5, 8, 14, 25, 45, 81, 150, 270, 500, 900])
_SPANS = np.diff(np.r_[0.5, np.sqrt(_LAGS[1:] * _LAGS[:-1]), 1200])
"""The lags that each stands for."""
_CERTAIN_STEPS = np.array([[13.5, 8.0], [12.0, 7.0]])
"""χ² for a slope and for a bowl, by groups and by whole blocks. Bursts of activity seldom pass the second."""
_CERTAIN_TAILS = 3.45
"""In standard deviations. Chance passes one of all these tests in about one record of 300."""
_FAT_TAILS = 2.0
"""In standard deviations. Glitches and uneven noise lengthen the steps at the rim too, but add to its positions."""
_BIAS_PER_SLOPE, _BIAS_PER_SKEW, _BIAS_PER_FLATNESS = np.array([2.5, 3.5]), 0.9, 0.5
"""In the logarithm of a stiffness: the most that was seen with up to 15% of the rows deleted at a soft edge."""
_FLATTEST = 0.55
"""Towards this, a soft edge takes ever more rows without making the histogram any flatter."""
_LEAST_BIAS, _MOST_BIAS = 0.06, 0.7
"""Less is no sign of anything: a real detector's gain or noise may change by 2% over one deviation of the position."""

_BINS = 64
_PLACES = (np.arange(_BINS + 1) + 0.5) * (8 / _BINS) - 4
_WAVES = np.arange(1.8, 4.5, 0.1)
"""Of a ripple in the histogram, in radians per deviation. A faster one leaves the tails as they are."""
_SLOWEST_RIPPLE = 2.25
"""A slower one is like a soft edge, and changes the variance as much."""
_LEAST_RIPPLE = 0.035
"""Of the histogram's Fourier transform. A soft edge gives less, and pixel locking of 0.02 px gives 0.06."""

_ANGLES = np.arange(12) * np.pi / 12
_ALONG = np.array(
    [
        [math.comb(n, k) * np.cos(_ANGLES) ** (n - k) * np.sin(_ANGLES) ** k for k in range(n + 1)]
        + [0 * _ANGLES] * (4 - n)
        for n in (3, 4)
    ]
)
"""From the cumulants of x and y to those along each angle."""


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
def _add_tails(z: Singles, count: int, sums: Floats) -> None:
    """Each segment counts for its independent positions: a Gaussian's nth cumulant errs by n! Σρⁿ over the frames."""
    x, y = z[0], z[-1]
    xx = xxx = xxy = xyy = yyy = xxxx = xxxy = xxyy = xyyy = yyyy = yy = np.float32(0)
    for t in range(len(x)):
        a, b, ab = x[t] * x[t], y[t] * y[t], x[t] * y[t]
        xx, yy, xxx, xxy, xyy, yyy = xx + a, yy + b, xxx + a * x[t], xxy + a * y[t], xyy + b * x[t], yyy + b * y[t]
        xxxx, xxxy, xxyy, xyyy, yyyy = xxxx + a * a, xxxy + a * ab, xxyy + a * b, xyyy + b * ab, yyyy + b * b
    cubes = fourths = 1.0
    for k in range(len(_LAGS)):
        memory, lag = 0.0, min(_LAGS[k], len(x))
        for axis in range(len(z)):
            memory = max(memory, abs(_product(z[axis, lag:], z[axis])) * len(x) / count**2)
        cubes, fourths = cubes + 2 * _SPANS[k] * memory**3, fourths + 2 * _SPANS[k] * memory**4
    # A short record has thin tails by itself, since they are measured against its own variance.
    u, v, short = xx / count, yy / count, 2 * fourths
    ends = xxxx - 3 * (count * u * u - short), yyyy - 3 * (count * v * v - short)
    skews = xxx * 1.0, xxy * 1.0, xyy * 1.0, yyy * 1.0, 0.0, count * 1.0
    flats = ends[0], xxxy * 1.0, xxyy - count * u * v + short, xyyy * 1.0, ends[1], count * 1.0
    for k in range(6):
        sums[0, k] += skews[k] / cubes
        sums[1, k] += flats[k] / fourths


@summing_helper
def _squared_steps(x: Floats, out: Singles, known: Singles) -> tuple[int, int]:
    """Less their mean, and in units of it. Counts the steps, and those of no length."""
    total, count, still = np.float32(0), 0, 0
    for t in range(len(out)):
        square = np.float32((x[t + 1] - x[t]) * 1e9) ** 2
        out[t], known[t] = (square, np.float32(1)) if square >= 0 else (np.float32(0), np.float32(0))
        total, count, still = total + out[t], count + (square >= 0), still + (square == 0)
    scale = np.float32(count / (total + 1e-30))
    for t in range(len(out)):
        out[t] = min(out[t] * scale, _LONGEST) - known[t]
    return int(count), still


@summing_kernel
def _add_segment(
    x: Floats, rest: Floats, z: Singles, room: Singles, tails: Floats, steps: Floats, bins: Floats
) -> None:
    size, present, coarse = _GROUP * _GROUPS, _standardise(rest, z), 0
    known, places = room[2], room[3]
    for first in range(0, x.shape[1] - size, size):
        count = still = 0
        for axis in range(len(x)):
            count, none = _squared_steps(x[axis, first:], room[axis], known)
            still += none
        # Where the numbers are coarse, steps are taken only on the borders between two values.
        coarse += still >= _MOST_STILL * count > 0
        for axis in range(len(x) * (still < _MOST_STILL * count)):
            row, own, other = z[axis, first:], room[axis], room[len(x) - 1 - axis]
            for shape in range(2):
                for t in range(size):
                    middle = (row[t] + row[t + 1]) * np.float32(0.5) * known[t]
                    places[t] = middle * middle if shape else middle
                centre, whole, scatter = np.float32(_product(places, known) / count), 0.0, 0.0
                for t in range(size):
                    places[t] -= centre * known[t]
                for group in range(_GROUPS):
                    product = np.float32(0)
                    for t in range(np.uint64(group * _GROUP), np.uint64((group + 1) * _GROUP)):
                        product += places[t] * (own[t] + other[t])
                    whole, scatter = whole + product, scatter + product * product
                for k, term in enumerate((whole, scatter, whole**2, _product(places, other), _product(places, places))):
                    steps[k, shape, axis] += term
    if x.shape[1] > size and not coarse:
        _add_tails(z, present, tails)
        for axis in range(len(z)):
            for t in range(0, z.shape[1], 3):
                # Zeros stand for gaps, and an axis that never moves is NaN.
                if abs(z[axis, t]) > 0:
                    bins[axis, np.uint64((z[axis, t] + _FURTHEST) * np.float32(_BINS / 8))] += 1


@dataclass(frozen=True, eq=False)
class Thinning:
    tails: Floats = field(default_factory=lambda: np.zeros((2, 6)))
    """The third and the fourth cumulants, by the power of y, times their independent positions; and last those."""
    steps: Floats = field(default_factory=lambda: np.zeros((5, 2, 2)))
    """For the place and its square, by axis: its product with the squared steps, the variance of that by groups and by
    blocks, its product with those along the other axis alone, and with itself."""
    bins: Floats = field(default_factory=lambda: np.zeros((2, _BINS + 1)))
    """By axis, the histogram of a sample of the positions."""
    axes: int = 1

    def extended(self, x: Floats, rest: Floats) -> "Thinning":
        """With a segment (axes, frames), and the `rest` of its trend."""
        tails, steps, room = self.tails.copy(), self.steps.copy(), np.empty((4, _GROUP * _GROUPS), np.float32)
        _add_segment(x, rest, np.empty(x.shape, np.float32), room, tails, steps, bins := self.bins.copy())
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

    @cached_property
    def _lacks(self) -> tuple[Floats, Floats]:
        """The skew and the flatness along each angle, and their chance errors."""
        counts = self.tails[:, -1:] + 1e-9
        cumulants = self.tails[:, :-1] / counts
        skews, flats = np.einsum("nk,nka->na", cumulants, _ALONG) if self.axes > 1 else cumulants[:, :1]
        return np.array([np.abs(skews), -flats]), np.sqrt([[6], [24]] / counts)

    def _by_tails(self, ripple: Floats) -> float:
        lacks = self._lacks[0] - ripple[:, None]
        skewed, flat = lacks / self._lacks[1]
        # One edge, two that face each other, and a ring. Of the flatness along all angles, 3/8 of the error remains.
        ring = flat.mean() * math.sqrt(8 / 3 if self.axes > 1 else 1)
        if max((0.9 * skewed + 0.44 * flat).max() - 0.2, flat.max(), ring) < _CERTAIN_TAILS:
            return 0.0
        skews, flats = lacks.clip(0, 0.99 * _FLATTEST)
        return float((_BIAS_PER_SKEW * skews + _BIAS_PER_FLATNESS * flats / (1 - (flats / _FLATTEST) ** 2)).max())

    def _by_steps(self, is_rippled: bool) -> float:
        """A detector that is not linear lengthens the steps along one axis only, so the other gives the size."""
        lacks, errors = self._lacks
        if lacks[1].mean() < -_FAT_TAILS * errors[1, 0]:
            return 0.0
        products, *variances, across, leverages = self.steps.copy()
        products[1], across[1] = products[1].clip(0), across[1].clip(0)
        if is_rippled:
            # Then only the other axis can be believed, which has half the variance.
            products = across * math.sqrt(2) * (self.axes > 1)
        is_certain = ((products**2 / (np.array(variances) + 1e-30)).sum(axis=2).T > _CERTAIN_STEPS).all(axis=1)
        return float((is_certain * _BIAS_PER_SLOPE) @ np.hypot(*(across / (leverages + 1e-30)).T))

    @cached_property
    def bias(self) -> float:
        bias = max(self._by_tails(np.zeros(2)), self._by_steps(False))
        if bias and (ripple := self._ripple()).any():
            bias = max(self._by_tails(ripple), self._by_steps(True))
        return min(bias, _MOST_BIAS) if bias > _LEAST_BIAS else 0.0
