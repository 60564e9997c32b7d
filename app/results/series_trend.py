"""A parameter against one of the samples' variables, and the power law through it."""

import math
from dataclasses import dataclass

import numpy as np

from ...analysis import Estimate
from ...analysis.trajectory import Floats
from .series import SeriesContents, Variable
from .series_statistics import SampleSummary
from .series_units import converted
from .water_check import Z95

FEWEST_VALUES = 3
"""Two points always lie on a power law, and cannot show how well it holds."""


def trend_variable(series: SeriesContents) -> Variable | None:
    """The chosen one, or else the first that every measured sample has. `None` stands for the samples' names."""
    if series.axes.by_name:
        return None
    if chosen := series.axes.variable:
        for variable in series.variables:
            if variable.name == chosen.name and converted(1.0, chosen.unit, variable.unit) is not None:
                return variable
    samples = [sample for sample, _ in series.counted()]
    return next((v for v in series.variables if all(sample.value_of(v) is not None for sample in samples)), None)


@dataclass(frozen=True)
class PowerLaw:
    """A straight line through the logarithms of a group's means. Its margins are half 95% intervals."""

    group: str
    samples: int
    span: tuple[float, float]
    centre: tuple[float, float]
    """The mean logarithms of x and y, about which the errors of the level and the slope are independent."""
    slope: float
    slope_margin: float
    level_margin: float
    unit: str

    @property
    def exponent(self) -> Estimate:
        return Estimate(self.slope, self.slope - self.slope_margin, self.slope + self.slope_margin, "")

    @property
    def prefactor(self) -> Estimate:
        """The value where the variable is 1."""
        value, low, high = self.at(np.ones(1))[:, 0].tolist()
        return Estimate(value, low, high, self.unit)

    def at(self, x: Floats) -> Floats:
        """Rows of the value and its limits."""
        offset = np.log(x) - self.centre[0]
        line, margin = self.centre[1] + self.slope * offset, np.hypot(self.level_margin, self.slope_margin * offset)
        return np.exp(np.clip([line, line - margin, line + margin], -300, 300))


def power_laws(summaries: list[SampleSummary], variable: Variable) -> list[PowerLaw]:
    """One for each group that has means at three positive values or more."""
    usable = [s for s in summaries if s.mean.value and (s.sample.value_of(variable) or 0.0) > 0]
    groups = {s.sample.group: [t for t in usable if t.sample.group == s.sample.group] for s in usable}
    enough = (group for group in groups.values() if len({s.sample.value_of(variable) for s in group}) >= FEWEST_VALUES)
    return [_fit(group, variable) for group in enough]


def _fit(group: list[SampleSummary], variable: Variable) -> PowerLaw:
    """Each sample counts the same, since its beads share whatever went wrong in its preparation."""
    from scipy.special import stdtrit

    columns = [(s.sample.value_of(variable), s.mean.value, s.fit_error, s.beads) for s in group]
    x, y, fit_errors, beads = np.array(columns, dtype=np.float64).T
    centre = float(np.log(x).mean()), float(np.log(y).mean())
    across, up, count = np.log(x) - centre[0], np.log(y) - centre[1], len(group)
    slope = float(across @ up / (across @ across))
    scatter = stdtrit(count - 2, 0.975) * math.sqrt(((up - slope * across) ** 2).sum() / (count - 2))
    # A few samples can line up by chance, so no margin is narrower than the fits allow.
    margins = np.maximum(scatter, Z95 * fit_errors / (y * np.sqrt(beads)))
    slope_margin = float(np.linalg.norm(across * margins) / (across @ across))
    level_margin = float(np.linalg.norm(margins) / count)
    span, first = (float(x.min()), float(x.max())), group[0]
    return PowerLaw(first.sample.group, count, span, centre, slope, slope_margin, level_margin, first.mean.unit)
