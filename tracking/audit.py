"""The noise and the gain of the positions, from the frames themselves.

Neither shows in a trajectory: noise looks like fast motion, and a wrong gain like another stiffness and viscosity.

Even and odd rows see the same motion, so half the difference of their positions is noise alone. It is the positions'
noise only if rows and frames are independent. The decoy tests the first, and a longer lag the second.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .still_pattern import Findings, StillPattern, weighed_gain

STRONGEST_PATTERN, MOST_DOUBT = 0.075, 0.125
"""Uncertainties of the gain that give no value: where the background looks as bad as that, and anywhere."""
LEAST_BY_PULL, BY_PULL = 0.03, 5.0
"""The SD of the gain where a pattern pulls: the least, and what each unit of pull times the bead's wavenumber adds.
A copy of the bead pulls by its loss of gain times its distance, so one that pulls little may simply be near."""
FEWEST_STEPS = 30
NOISE_FLOOR, UNKNOWN_NOISE = 0.03, 0.2
"""Relative uncertainties of the noise: the least, and that from which it counts as unknown."""
NEGLIGIBLE = 0.005
"""An error of the gain that is half of what the pixel size usually has."""
JUMP = 4.0
"""So many mean lengths of a step. Thermal motion makes one such step in 300,000."""
SLOW_ERRORS = 0.6
"""False motion that is a small share of the variance is as bad as a gain that is off by half of that."""


class Errors(NamedTuple):
    """The fields of a row with these names."""

    noise: float = math.nan
    noise_uncertainty: float = math.nan
    gain_x: float = 1.0
    gain_y: float = 1.0
    gain_uncertainty: float = 0.0


class Motion(NamedTuple):
    spread: float
    """The variance of the position along one axis."""
    step: float
    """RMS from one frame to the next, along the axis on which it is shorter."""
    most_kurtosis: float
    """The steps' excess kurtosis, plus its standard error."""
    false_share: float
    """Of the spread: errors that last longer than a frame, as from texture that moves."""

    @classmethod
    def of(cls, spread: float, squares: NDArray, fourths: NDArray, count: int, false_share: float = 0.0) -> "Motion":
        """From the mean powers of so many steps, by axis."""
        kurtosis = float(np.mean(fourths / np.maximum(squares**2, 1e-300))) - 3
        return cls(spread, math.sqrt(squares.min()), max(kurtosis, 0) + math.sqrt(12 / count), false_share)


class _Sums:
    """Of values and of their squares, about the mean of the first ones."""

    def __init__(self) -> None:
        self.count, self._origin, self._totals = 0, np.zeros(1), np.zeros((2, 1))

    def add(self, values: NDArray[np.float64], counted: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Channels by frames. Returns them less the origin, and 0 where they do not count."""
        if not self.count and counted.any():
            self._origin = values[:, counted].mean(axis=1, keepdims=True)
        values = values - self._origin
        values[:, ~counted] = 0
        self.count += int(counted.sum())
        self._totals = self._totals + np.array([values.sum(axis=1), _squares(values)])
        return values

    @property
    def variance(self) -> float:
        mean, square = self._totals / max(self.count, 1)
        return float(np.mean(square - mean**2))


class Audit:
    """Running sums over the readings, so its memory is flat."""

    def __init__(self) -> None:
        self._places, self._decoys, self._pattern = _Sums(), _Sums(), StillPattern()
        self._steps, self._step_powers = 0, np.zeros((2, 2))
        self._edge_steps = 0
        self._pairs, self._changes = np.zeros(2), np.zeros((2, 3))
        """Over one frame and over two: how many, and the squares of the changes in the two splits and the decoy."""
        self._other = np.zeros((3, 2))
        """By axis: the squares of the template's steps, those of the chosen method's, and their products."""

    def add(self, readings: NDArray[np.void]) -> None:
        table = np.ascontiguousarray(readings.view(np.float64).reshape(len(readings), -1).T)
        (window,), place, splits, peak, (curvature, _), other = np.split(table, [1, 3, 6, 9, 11])
        used = np.isfinite(window)
        place, stepped = self._places.add(place, used), used[1:] & used[:-1]
        steps = np.diff(place) * stepped
        self._steps += int(stepped.sum())
        self._step_powers += _squares(steps), _squares(steps * steps)
        if (compared := np.isfinite(theirs := np.diff(other)) & stepped).any():
            ours, theirs = steps * compared, np.where(compared, theirs, 0)
            self._other += _squares(ours), _squares(theirs), (ours * theirs).sum(axis=1)

        # The checks of two windows have other offsets, and a bead at the edge has none.
        window[np.isnan(curvature)] = np.nan
        # A jump of the stage draws the bead out, in the frame before it or the one after.
        lengths = np.hypot(*steps)
        jumps = lengths > JUMP * lengths.sum() / max(stepped.sum(), 1)
        self._edge_steps += int((stepped & (window[1:] != window[:-1])).sum())
        window[1:][jumps] = window[:-1][jumps] = np.nan
        for lag in (1, 2):
            alike = window[lag:] == window[:-lag]
            changes = splits[:, lag:] - splits[:, :-lag]
            changes[:, ~alike] = 0
            self._pairs[lag - 1] += alike.sum()
            self._changes[lag - 1] += _squares(changes)
        (decoy,) = self._decoys.add(splits[2:], np.isfinite(window))
        self._pattern.add(window, place, decoy, peak, curvature)

    @property
    def motion(self) -> Motion:
        count = max(self._steps, 1)
        squares, fourths = self._step_powers / count
        return Motion.of(self._places.variance, squares, fourths, count, self._false_share)

    def noise(self) -> tuple[float, float]:
        """The SD of one axis and its relative uncertainty. NaN where the split is not the noise."""
        count = self._pairs[0]
        if self._pairs.min() < FEWEST_STEPS or self._edge_steps > 0.05 * self._steps or not self._changes.all():
            return math.nan, math.nan
        (x, y, decoy), later = self._changes / (2 * self._pairs[:, None])
        split = (x + y) / 2
        # Each ratio is 1 for honest noise. Its logarithm has this variance by chance, in units of 1 / count.
        ratios = (decoy / split, 4.5), (math.sqrt(x / y), 1.5), ((later[:2].mean() / split) ** 2, 4.0)
        doubts = sum(max(0.0, math.log(ratio) ** 2 - chance / count) for ratio, chance in ratios)
        uncertainty = math.sqrt(NOISE_FLOOR**2 + (1.5 / count + doubts) / 4)
        if uncertainty > UNKNOWN_NOISE:
            return math.nan, math.nan
        # The template is efficient, so its error is uncorrelated with another method's difference from it.
        ours, theirs, product = self._other.mean(axis=1)
        extra = (theirs - product**2 / ours) / (2 * count) if ours else 0.0
        return math.sqrt(split + max(extra, 0.0)), uncertainty

    @property
    def is_at_edge(self) -> bool:
        """Whether most frames had no whole window."""
        return self._edge_steps > 0.5 * self._steps

    @property
    def most_noise(self) -> float:
        """The SD of one axis, or a generous guess where the split does not give it: twice what any check reads."""
        noise = self.noise()[0]
        return math.sqrt(2 * self._changes[0].max() / max(self._pairs[0], 1)) if math.isnan(noise) else noise

    def gain(
        self, expected: float, pull: float, wavenumber: float, own_light: float, at_edge: Findings | None, unseen: float
    ) -> tuple[NDArray[np.float64], float]:
        """By axis, and its uncertainty. `expected` and `unseen` are as `weighed_gain` has them, for small motion."""
        findings = at_edge if self.is_at_edge else self._pattern.findings()
        averaging = 1 + wavenumber**2 * self._places.variance
        most = STRONGEST_PATTERN if expected > STRONGEST_PATTERN * averaging else MOST_DOUBT
        if wavenumber * pull > expected:  # more than the dirt that is seen can pull
            expected = LEAST_BY_PULL + BY_PULL * wavenumber * pull
        gain, uncertainty = weighed_gain(findings, expected / averaging, unseen / averaging, own_light)
        if uncertainty > max(most, 0.4 * np.abs(np.log(gain)).max()):
            # A strong pattern whose effect could not be measured may have captured the tracker.
            gain, uncertainty = np.ones(2), 1.0
        uncertainty = math.hypot(uncertainty, SLOW_ERRORS * self._false_share)
        if self._other[0].all():
            gain = gain * self._other[2] / self._other[0]
        return (gain, uncertainty) if max(uncertainty, *abs(gain - 1)) > NEGLIGIBLE else (np.ones(2), 0.0)

    @property
    def _false_share(self) -> float:
        if self._pairs[0] < FEWEST_STEPS or not (spread := self._places.variance) > 0:
            return 0.0
        white = self._changes[0, 2] / (2 * self._pairs[0])
        return min(1.0, max(0.0, self._decoys.variance - white * (1 + 4 / math.sqrt(self._pairs[0]))) / spread)


def _squares(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("ij,ij->i", values, values)
