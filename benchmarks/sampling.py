"""Figures with their sampling errors, and the one rule that judges them: the figure itself must meet its target."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.harness import Row

NEAR = 2.0
"""A miss by at most so many standard errors is said to be within the sampling error. It is still a miss."""
FEW_REFUSALS = 0.9


@dataclass(frozen=True)
class Figure:
    """A measured number, its standard error, and the range that it should lie in. It prints in bold if it does not."""

    value: float
    error: float = 0.0
    form: str = ".1%"
    low: float = -math.inf
    high: float = math.inf

    def at_least(self, low):
        return replace(self, low=low)

    def at_most(self, high):
        return replace(self, high=high)

    def below(self, high):
        return self.at_most(math.nextafter(high, -math.inf))

    def between(self, low, high):
        return replace(self, low=low, high=high)

    @property
    def excess(self):
        """How far it lies outside its range, which is negative inside. What was not measured is infinitely far."""
        return math.inf if math.isnan(self.value) else max(self.low - self.value, self.value - self.high)

    def __str__(self):
        text = "none" if math.isnan(self.value) else format(self.value, self.form)
        text += f" ± {self.error:{self.form}}" if self.error > 0 else ""
        return f"**{text}**" if self.excess > 0 else text


NOTHING = Figure(math.nan)


def share(outcomes):
    """Of true outcomes. The error is Wilson's, which does not vanish when all of them are alike."""
    if not (count := len(outcomes)):
        return NOTHING
    value = float(np.mean(outcomes))
    return Figure(value, math.sqrt(count * value * (1 - value) + 0.25) / (count + 1))


def mean(values, form=".1%"):
    """Of one number from each run, so that what goes together within a run does not count as independent."""
    if len(values) < 2:
        return NOTHING
    return Figure(float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(len(values)), form)


def resampled(statistic, runs, form=".1%"):
    """Any statistic of a list of runs, with the error from a bootstrap over the runs."""
    if len(runs) < 2:
        return NOTHING
    draws = np.random.default_rng(0).integers(len(runs), size=(200, len(runs)))
    spread = np.nanstd([statistic([runs[i] for i in draw]) for draw in draws], ddof=1)
    return Figure(float(statistic(runs)), float(spread), form)


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


def worst(figures):
    return max(figures, key=lambda figure: figure.excess)


def judged(case, measured, target, *figures, valued=1.0):
    """A row that is met only if each of these figures is within its range. `valued` is the share of runs that count."""
    misses = [figure for figure in figures if figure.excess > 0]
    near = bool(misses) and all(figure.excess <= NEAR * figure.error for figure in misses)
    return Row(
        case, measured, target, not misses, near, excess=worst(figures).excess if valued >= FEW_REFUSALS else None
    )


def folded(kind, rows):
    """The rows that are met as one row, and the near misses as another, each with the figures of its worst case.

    Clear misses, headlines and cases with many refusals keep their own rows.
    """
    groups = {}
    for index, row in enumerate(rows):
        alike = row.excess is not None and (row.met or row.near) and not row.headline
        groups.setdefault((row.met, row.target) if alike else index, []).append(row)
    for group in groups.values():
        row, prefix = max(group, key=lambda row: row.excess), f"{kind}: "
        if len(group) == 1:
            yield replace(row, case=prefix + row.case)
        else:
            case = f"{prefix}{len(group)} cases ({'; '.join(other.case for other in group)})"
            yield replace(row, case=case, measured=f"the worst is *{row.case}*: {row.measured}")


def cases_in(row):
    return int(found[1]) if (found := re.search(r": (\d+) cases \(", row.case)) else 1
