"""A parameter against one of the samples' variables, and the power law through it."""

import math
from dataclasses import dataclass

import numpy as np

from ...analysis import Estimate
from ...analysis.trajectory import Floats
from .series import SeriesContents, Variable, name_key
from .series_statistics import SampleSummary
from .series_units import converted
from .water_check import Z95

FEWEST_VALUES = 3
"""Two points always lie on a power law, and cannot show how well it holds."""
WIDEST_BAND = 100
"""As the ratio of its limits."""


def trend_variable(series: SeriesContents) -> Variable | None:
    """The chosen one, or else the first that every measured sample has. `None` stands for the samples' names."""
    if series.axes.by_name:
        return None
    if chosen := series.axes.variable:
        for variable in series.variables:
            is_named = name_key(variable.name) == name_key(chosen.name)
            if is_named and converted(1.0, chosen.unit, variable.unit) is not None:
                return variable
    samples = [sample for sample, _ in series.counted()]
    return next((v for v in series.variables if all(sample.value_of(v) is not None for sample in samples)), None)


@dataclass(frozen=True, eq=False)
class PowerLaw:
    """A straight line through the logarithms of a group's means. Each sample counts the same."""

    group: str
    x: Floats
    y: Floats
    margins: Floats
    """Two rows: how far the 95% limits of each sample's logarithm lie below it, and above it."""
    unit: str

    @property
    def samples(self) -> int:
        return len(self.x)

    @property
    def span(self) -> tuple[float, float]:
        return float(self.x.min()), float(self.x.max())

    @property
    def slope(self) -> float:
        return float(_slope_weights(self.x) @ np.log(self.y))

    @property
    def exponent(self) -> Estimate:
        value, low, high = self._weighted(_slope_weights(self.x)).tolist()
        return Estimate(value, low, high, "")

    @property
    def prefactor(self) -> Estimate:
        """The value where the variable is 1."""
        value, low, high = self.at(np.ones(1))[:, 0].tolist()
        return Estimate(value, low, high, self.unit)

    @property
    def is_vague(self) -> bool:
        """Whether its band is so wide that it would hide the samples."""
        _, low, high = self.at(np.array(self.span))
        return bool((high > WIDEST_BAND * low).any())

    def at(self, x: Floats) -> Floats:
        """Rows of the value and its limits."""
        weights = 1 / self.samples + np.outer(np.log(x) - np.log(self.x).mean(), _slope_weights(self.x))
        return np.exp(np.clip(self._weighted(weights), -300, 300))

    def _weighted(self, weights: Floats) -> Floats:
        """A sum of the logarithms, and its limits. With a negative weight, a sample's upper limit lowers the sum."""
        value, (down, up) = weights @ np.log(self.y), self.margins
        below, above = (
            np.linalg.norm(weights * np.where(weights > 0, *sides), axis=-1) for sides in ((down, up), (up, down))
        )
        return np.array([value, value - below, value + above])


def _slope_weights(x: Floats) -> Floats:
    across = np.log(x) - np.log(x).mean()
    return across / (across @ across)


def power_laws(summaries: list[SampleSummary], variable: Variable) -> list[PowerLaw]:
    """One for each group that has means at three positive values or more."""
    usable = [s for s in summaries if s.mean.value and (s.sample.value_of(variable) or 0.0) > 0]
    groups = {s.sample.group: [t for t in usable if t.sample.group == s.sample.group] for s in usable}
    enough = (group for group in groups.values() if len({s.sample.value_of(variable) for s in group}) >= FEWEST_VALUES)
    return [_fit(group, variable) for group in enough]


def _fit(group: list[SampleSummary], variable: Variable) -> PowerLaw:
    """Each sample counts the same, since its beads share whatever went wrong in its preparation."""
    from scipy.special import stdtrit

    x = np.array([s.sample.value_of(variable) for s in group], dtype=np.float64)
    columns = [(s.mean.value, s.mean.low, s.mean.high, s.fit_error, s.beads) for s in group]
    y, low, high, fit_errors, beads = np.array(columns, dtype=np.float64).T
    residuals = np.log(y) - np.polyval(np.polyfit(np.log(x), np.log(y), 1), np.log(x))
    scatter = stdtrit(len(x) - 2, 0.975) * math.sqrt((residuals**2).sum() / (len(x) - 2))
    # A few samples can line up by chance, so no margin is narrower than the fits allow.
    margins = np.maximum(scatter, Z95 * fit_errors / (y * np.sqrt(beads)))
    # A doubt to one side, such as a hidden plateau, moves no value and so shows in no scatter.
    sides = np.log([y / low, high / y])
    return PowerLaw(group[0].sample.group, x, y, margins + sides - sides.min(axis=0), group[0].mean.unit)
