"""Whether frames are lost at random, or according to where the bead is or how far it steps.

Gaps are filled as if they fell at random. Frames that are lost at the edge of the view hide the bead's widest
excursions instead, and the trap then reads too stiff. The positions next to the gaps show this: they crowd into some
zones of the trap. Where the camera is too slow for that, the positions end more abruptly than a Gaussian does.
What the lost frames held cannot be known, so the result allows for the worst that they could.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.fft import next_fast_len, rfft
from scipy.special import chdtrc, ndtr, ndtri, xlogy

from ..conditions import Conditions
from ..errors import AnalysisError
from ..notices import Caveat, Notice
from ..trajectory import Floats

_TAIL = [0.002, 0.01, 0.04, 0.1, 0.2, 0.35]
_QUANTILES = np.array([*_TAIL, 0.5, *(1 - share for share in reversed(_TAIL))])
ZONES = len(_QUANTILES) + 1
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

    def extended(self, x: Floats) -> "Losses":
        """With a segment (axes, frames) that starts and ends with a position."""
        missing = np.isnan(x[0])
        seen = np.flatnonzero(~missing)
        if len(seen) in (0, len(missing)):
            return self
        lengths = np.pad(np.diff(seen) - 1, 1)
        gaps, lost = np.add(lengths[1:] > 0, lengths[:-1] > 0, dtype=np.float64), (lengths[1:] + lengths[:-1]) / 2
        shown = [_correlation(row) ** 2 for row in x]
        tallies = [(*_tally(row[seen], gaps, lost), share) for row, share in zip(x, shown, strict=True)]
        across = x[:, 2:] - x[:, :-2]
        spanned = ~np.isnan(across[0])
        squares, skipped = across[:, spanned] ** 2, missing[1:-1][spanned] * 1.0
        sizes = (squares / (squares.sum(axis=1, keepdims=True) + 1e-300)).sum(axis=0)
        # The step across a lost frame is the sum of the step that lost it and of another.
        tallies.append((*_tally(sizes, skipped, skipped), 0.25))
        zones, clustering, memory = (np.array(part) for part in zip(*tallies, strict=True))
        count = zones[:, GAPS].sum(axis=1)
        slow = max(shown) < INDEPENDENT
        return Losses(
            self.zones + zones,
            self.clustering + count * clustering,
            self.memory + count * memory,
            self.beyond + (_beyond(x[:, seen]) if slow else 0),
            self.slow_segments + slow,
        )

    def _evidence(self) -> Floats:
        """By coordinate, for the range of zones whose share of the gaps is least like chance."""
        total = self.zones[:, GAPS].sum(axis=1, keepdims=True)
        found, expected = self.zones[:, GAPS] @ _RANGES.T, self.zones[:, EXPECTED] @ _RANGES.T
        sides = ((found, expected), (total - found, total - expected))
        deviance = 2 * sum(xlogy(count, count / np.maximum(chance, 1e-9)) for count, chance in sides)
        return np.max(deviance, axis=1) * total[:, 0] / np.maximum(self.clustering, 1e-9)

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
        if not (share := self._share(samples, self._selective)):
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
        if self._bias(samples) > WORST_BIAS:
            raise AnalysisError(f"{self._cause(samples)}, so the rest do not show its true motion. {self._advice()}")

    def _share(self, samples: int, selective: Floats) -> float:
        frames = min(max(float(selective.sum()), self._cut_off()), float(self.zones[0, LOST].sum()))
        return min(frames / (samples + frames), 0.99) if frames else 0.0

    def _by_step(self) -> bool:
        evidence = self._evidence()
        return bool(evidence[-1] > max(THRESHOLD, *evidence[:-1]))

    def _cause(self, samples: int) -> str:
        frames = f"Up to {100 * self._share(samples, self._selective):.2g}% of the frames"
        if self._on_short_steps():
            return f"{frames} are repeats or gaps across which the bead moved too little"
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


def _correlation(row: Floats) -> float:
    """Between one frame and the next."""
    steps = np.diff(row)
    steps = steps[~np.isnan(steps)]
    return max(0.0, 1 - float(steps @ steps) / (2 * len(steps) * float(np.nanvar(row)) + 1e-300))


def _tally(values: Floats, gaps: Floats, lost: Floats) -> tuple[Floats, float]:
    if not gaps.any():
        return np.zeros((4, ZONES)), 1.0
    edges = np.sort(values)[(_QUANTILES * len(values)).astype(int)]
    zone = np.searchsorted(edges, values)
    seen, found, frames = (np.bincount(zone, weights, ZONES) for weights in (None, gaps, lost))
    # The variance of Σ gaps × values over all shifts in time, against that for gaps which fall one by one.
    length = next_fast_len(len(values), real=True) or len(values)
    own, other = (np.abs(np.asarray(rfft(series - series.mean(), length))) ** 2 for series in (values, gaps))
    clustering = float(own @ other) / (own.sum() * gaps.sum() + 1e-300)
    return np.array([seen, found, seen * gaps.sum() / len(values), frames], np.float64), max(clustering, 1.0)
