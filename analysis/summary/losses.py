"""Whether frames are lost at random, or according to where the bead is or how far it steps.

Gaps are filled as if they fell at random. Frames that are lost at the edge of the view hide the bead's widest
excursions instead, and the trap then reads too stiff. The positions next to the gaps show this: they crowd into some
zones of the trap. Where the camera is too slow for that, or the rows were closed up, the
positions end more abruptly than a Gaussian does.
What the lost frames held cannot be known, so the result allows for the worst that they could.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, chdtri, ndtr, ndtri, xlogy

from ..compiled import summing_helper, summing_kernel
from ..conditions import Conditions
from ..digits import format_number
from ..errors import AnalysisError
from ..notices import Caveat, Notice
from ..trajectory import Floats
from .edges import Edges
from .thinning import Thinning

_TAIL = [0.002, 0.01, 0.04, 0.1, 0.2, 0.35]
_QUANTILES = np.array([*_TAIL, 0.5, *(1 - share for share in reversed(_TAIL))])
ZONES = len(_QUANTILES) + 1
_BORDERS = np.array([ndtri(_QUANTILES), *(chdtri(axes, 1 - _QUANTILES) for axes in (1, 2))], np.float32)
"""Between the zones of a position in standard deviations, and of a squared step along one axis or two."""
_SHIFTS = 400
_JUMP = 60.0
"""A squared step, in its variances, that no thermal motion makes."""
_RANGES = np.array(
    [[low <= zone < high for zone in range(ZONES)] for high in range(ZONES) for low in range(high)], float
)
"""Each run of adjacent zones, which is compared with all the others."""
SEEN, GAPS, EXPECTED, LOST = range(4)
"""In each zone: frames; gaps that they border on; as many as chance would give; and the frames lost in those gaps."""
THRESHOLD = 18.0
"""Twice the log-likelihood ratio. Random gaps pass it in about one record of 500."""
BROAD = 0.3
"""The least share of the frames over which the rate of random losses is measured."""
INDEPENDENT = 0.3
"""The squared correlation of successive frames below which the outermost are as far out as independent ones."""
WORST_BIAS = 0.3
"""In the logarithm of a stiffness. Beyond it the model itself may be chosen wrongly, so there is no result."""
MOST_ON_SHORT_STEPS = 0.2
"""A share of the frames. Repeats that are commoner come from a filter, which changes the other frames too."""


@dataclass(frozen=True, eq=False)
class Losses:
    """Sums over the segments that have gaps. The coordinates are each axis, and then the size of a step."""

    zones: Floats = field(default_factory=lambda: np.zeros((1, 4, ZONES)))
    """By coordinate."""
    clustering: Floats = field(default_factory=lambda: np.zeros(1))
    """The gaps times the factor by which their bunching in time inflates the variance of the counts."""
    memory: Floats = field(default_factory=lambda: np.zeros(1))
    """The gaps times the share of a lost frame's coordinate that shows in its neighbour's."""

    beyond: Floats = field(default_factory=lambda: np.zeros(1))
    """The frames that a Gaussian would put beyond the outermost: below and above on each axis, and then in radius."""
    slow_segments: int = 0
    """Those that count towards `beyond`, each with one frame on average if nothing is cut off."""
    edges: Edges = field(default_factory=Edges)
    thinning: Thinning = field(default_factory=Thinning)
    """Both from all the segments, since rows that were deleted leave no gaps."""
    numbered: bool = False
    """Every lost frame is known to have left a gap."""

    def extended(self, x: Floats, sums: Floats, rest: Floats, missing: NDArray[np.bool_]) -> "Losses":
        """With a segment (axes, frames) from one position to another, its `moments`, and the `rest` of its trend."""
        edges, is_whole = self.edges.extended(x, sums), sums[0, 0] == len(missing)
        thinning = self.thinning if self.numbered and is_whole else self.thinning.extended(x, rest)
        if is_whole:
            return replace(self, edges=edges, thinning=thinning)
        zones, terms = np.zeros((len(x) + 1, 4, ZONES)), np.zeros((3, len(x) + 1))
        _tally_all(rest, np.flatnonzero(missing), self.zones[0, GAPS].sum(), zones, terms)
        slow = bool(terms[2, :-1].max() < INDEPENDENT)
        return Losses(
            self.zones + zones,
            self.clustering + terms[0],
            self.memory + terms[1],
            self.beyond + _beyond(rest[:, ~missing]) if slow else self.beyond,
            self.slow_segments + slow,
            edges,
            thinning,
            self.numbered,
        )

    def _evidence(self) -> Floats:
        """By coordinate, for the range of zones whose share of the gaps is least like chance."""
        total = self.zones[:, GAPS].sum(axis=1, keepdims=True)
        found, expected = self.zones[:, GAPS] @ _RANGES.T, self.zones[:, EXPECTED] @ _RANGES.T
        sides = ((found, expected), (total - found, total - expected))
        deviance = 2 * sum(xlogy(count, count / np.maximum(chance, 1e-9)) for count, chance in sides)
        return np.max(deviance, axis=1) * total[:, 0] / np.maximum(self.clustering, total[:, 0] + 1e-9)

    def _cut_off(self) -> float:
        """The frames that the tails lack, if that is beyond chance."""
        ratios = np.maximum(self.beyond / max(self.slow_segments, 1), 1)
        if 2 * self.slow_segments * (ratios - 1 - np.log(ratios)).max() < THRESHOLD:
            return 0.0
        # The cut also narrows the Gaussian by which it is measured.
        return 3 * float(self.beyond.sum() - self.slow_segments * len(ratios))

    @cached_property
    def _selective(self) -> Floats:
        """By coordinate, the frames that were lost for its value: those beyond the rate where it is safest."""
        frames = np.zeros(len(self.zones))
        for coordinate in np.flatnonzero(self._evidence() > THRESHOLD) if self.zones.any() else ():
            zones = self.zones[coordinate]
            seen, lost = (np.r_[_RANGES @ zones[row], (1 - _RANGES) @ zones[row]] for row in (SEEN, LOST))
            broad = seen >= BROAD * zones[SEEN].sum()
            excess = zones[LOST].sum() - (lost[broad] / seen[broad]).min() * zones[SEEN].sum()
            frames[coordinate] = excess * zones[GAPS].sum() / max(self.memory[coordinate], 1e-9)
        return frames

    def _on_short_steps(self) -> bool:
        """The bead hardly moved across the gaps: they were repeats, or coarse times have misplaced them."""
        found, expected = self.zones[-1, GAPS, : ZONES // 2 - 2].sum(), self.zones[-1, EXPECTED, : ZONES // 2 - 2].sum()
        return bool(self._by_step() and found > 1.1 * expected)

    def _bias(self, samples: int) -> float:
        """A wall makes the steps beside it longer too, and is the better measure."""
        return max(self._counted_bias(samples), 0.0 if self.edges.hidden else self._thinned_bias(samples))

    def _thinned_bias(self, samples: int) -> float:
        if not (self.numbered and self.thinning.bias):
            return self.thinning.bias
        # Only the frames in the gaps can be missing from the rim, and those only show there if the camera is slow.
        lost = float(self.zones[0, LOST].sum())
        return min(self.thinning.bias, _worst_bias(min(lost / samples, 0.99))) if self.slow_segments else 0.0

    def _counted_bias(self, samples: int) -> float:
        if not (self.edges.hidden or self.zones.any()) or not (share := self._share(samples, self._selective)):
            return 0.0
        if not self._on_short_steps():
            return _worst_bias(share)
        if share > MOST_ON_SHORT_STEPS:
            return math.inf
        # At worst, steps of no length are missing from the mean square.
        return _worst_bias(self._share(samples, self._selective[:-1])) - math.log1p(-share)

    def allowed_for(self, conditions: Conditions, samples: int) -> Conditions:
        """To lose the widest excursions is to shrink the motion, as a tracker's gain below 1 does."""
        # With the worst bias at 1.5 standard deviations, the limits hold it on top of the chance error.
        doubt = self._bias(samples) / 1.5 / 2
        return replace(conditions, gain_uncertainty=math.hypot(conditions.gain_uncertainty, doubt))

    def notice(self, samples: int) -> Notice | None:
        if (bias := self._bias(samples)) < 0.005:
            return None
        allowed = f"The limits allow for the {math.expm1(bias):.0%} by which that could shift the values."
        return Notice(Caveat.SELECTIVE_LOSS, f"{self._cause(samples)}. {allowed} {self._advice()}")

    def check(self, samples: int) -> None:
        if self._counted_bias(samples) > WORST_BIAS:
            raise AnalysisError(f"{self._cause(samples)}, so the rest do not show its true motion. {self._advice()}")

    def _share(self, samples: int, selective: Floats) -> float:
        frames = min(max(float(selective.sum()), self._cut_off()), float(self.zones[0, LOST].sum()))
        frames = max(frames, self.edges.hidden)
        return min(frames / (samples + frames), 0.99) if frames else 0.0

    def _by_step(self) -> bool:
        evidence = self._evidence()
        return bool(evidence[-1] > evidence[:-1].max(initial=THRESHOLD))

    def _ends_at_wall(self) -> bool:
        return self.edges.hidden > self.zones[0, LOST].sum() * 3

    def _cause(self, samples: int) -> str:
        if self._bias(samples) > self._counted_bias(samples):
            return "The rim of the trap shows too few positions or too long steps, as if rows had been deleted there"
        frames = f"Up to {format_number(100 * self._share(samples, self._selective), 2)}% of the frames"
        if self._on_short_steps():
            return f"{frames} are repeats or gaps across which the bead moved too little"
        if self._ends_at_wall():
            return f"The positions end at a wall, as if {frames.lower()} had been deleted there"
        reason = "how far the bead stepped" if self._by_step() else "where the bead was"
        return f"{frames} were lost according to {reason}"

    def _advice(self) -> str:
        if self._on_short_steps():
            return (
                "A running median or lossy video does that, and so do times that are too coarse to place a lost frame. "
                "Use the uncompressed video, or unfiltered positions with their frame numbers."
            )
        if self._by_step():
            return "Track again with a wider search range."
        return "Keep the bead away from the edge of the view and from dirt."


def _worst_bias(share: float) -> float:
    """By how much the logarithm of the variance falls if this share of the frames is cut from its two tails."""
    if share <= 0:
        return 0.0
    edge = -float(ndtri(share / 2))
    return -math.log1p(-2 * edge * math.exp(-(edge**2) / 2) / math.sqrt(2 * math.pi) / (1 - share))


def _beyond(x: Floats) -> Floats:
    z = (x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-300)
    whitened = np.linalg.pinv(np.atleast_2d(z @ z.T / z.shape[1])) @ z
    radial = chdtrc(len(z), (z * whitened).sum(axis=0).max())
    return z.shape[1] * np.r_[ndtr(z.min(axis=1)), ndtr(-z.max(axis=1)), radial]


@summing_helper
def _tally(
    values: NDArray[np.float32],
    borders: NDArray[np.float32],
    rows: NDArray[np.intp],
    lost: Floats,
    shifts: int,
    out: Floats,
) -> float:
    """Fill in the zones of `values`, of which these `rows` stand for gaps. Returns the gaps times their clustering."""
    total = square = np.float32(0)
    known, seen = np.empty_like(values), 0
    for t in range(len(values)):
        known[t] = values[t] if values[t] == values[t] else np.float32(0)
        seen += values[t] == values[t]
        total += known[t]
        square += known[t] * known[t]
    below = 0
    for zone in range(len(borders)):
        count, border = np.int32(0), borders[zone]
        for t in range(len(values)):
            count = np.int32(count + (values[t] < border))
        out[SEEN, zone], below = count - below, count
    out[SEEN, -1] = seen - below
    for i in range(len(rows)):
        zone = 0
        for border in borders:
            zone += values[rows[i]] >= border
        out[GAPS, zone] += 1
        out[LOST, zone] += lost[i]
    for zone in range(ZONES):
        out[EXPECTED, zone] = out[SEEN, zone] * len(rows) / max(seen, 1)
    # The variance of the values' sum over the gaps as those are shifted in time, against that of as many single values.
    mean, scatter = total / seen, 0.0
    for shift in range(shifts):
        offset, moved = int((shift + 0.5) * len(values) / shifts), 0.0
        for t in rows:
            value = values[t + offset - len(values) * (t + offset >= len(values))]
            moved += value - mean if value == value else 0.0
        scatter += moved**2 / shifts
    variance = square / seen - mean**2
    return float(scatter / variance * len(values) / seen if variance > 0 else len(rows))


@summing_helper
def _mean_square(late: Floats, early: Floats, weight: float) -> float:
    total, count = 0.0, 0
    for t in range(len(late)):
        square = (late[t] - weight * early[t]) ** 2
        total += square if square >= 0 else 0.0
        count += square >= 0
    return total / max(count, 1) + 1e-300


@summing_kernel
def _tally_all(x: Floats, missing: NDArray[np.intp], earlier: float, zones: Floats, terms: Floats) -> None:
    """By coordinate: its `zones`, and as `terms` the clustering, the memory and the squared correlation."""
    beside, lost, gaps = np.empty(2 * len(missing), np.intp), np.empty(2 * len(missing)), 0
    for t in missing:
        if x[0, t - 1] == x[0, t - 1]:
            beside[gaps] = t - 1
        if x[0, t + 1] == x[0, t + 1]:
            beside[gaps + 1] = t + 1
            lost[gaps] = lost[gaps + 1] = (t - beside[gaps]) / 2
            gaps += 2
    # Errors of the clustering average out over the segments, so the later ones need fewer shifts.
    shifts = max(4, int(_SHIFTS * (gaps / (gaps + earlier)) ** 2))
    values, sizes = np.empty(x.shape[1], np.float32), np.zeros(x.shape[1] - 2, np.float32)
    for axis in range(len(x)):
        row, ahead = x[axis], x[axis, 2:]
        variance, across = _mean_square(row, row, 0.0), 1 / _mean_square(ahead, row, 1.0)
        scale = 1 / math.sqrt(variance)
        for t in range(len(values)):
            values[t] = row[t] * scale
        for t in range(len(sizes)):
            sizes[t] += (ahead[t] - row[t]) ** 2 * across
        terms[0, axis] = _tally(values, _BORDERS[0], beside[:gaps], lost, shifts, zones[axis])
        terms[2, axis] = max(0.0, 1 - _mean_square(row[1:], row, 1.0) / (2 * variance)) ** 2
        terms[1, axis] = gaps * terms[2, axis]
    skipped, count = np.empty(len(missing), np.intp), 0
    for t in missing:
        skipped[count] = t - 1
        count += sizes[t - 1] < _JUMP
    lost[:] = 1.0
    terms[0, -1] = _tally(sizes, _BORDERS[len(x)], skipped[:count], lost, shifts, zones[-1])
    # The step across a lost frame is the sum of the step that lost it and of another.
    terms[1, -1] = 0.25 * count
