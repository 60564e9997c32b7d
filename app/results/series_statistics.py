"""A sample's mean over its beads, with the scatter between beads apart from the error of the fits."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...analysis import Estimate, Role, role_of
from .series import Sample, SeriesContents, SeriesRun
from .water_check import Z95, relative_error


@dataclass(frozen=True)
class SampleSummary:
    """One parameter of one sample, from the runs that are not rejected and determine it."""

    sample: Sample
    beads: int
    runs: int
    left_out: int
    """Runs that are not rejected but do not determine this parameter."""
    mean: Estimate
    """Every bead counts the same. The interval is the mean's; with one bead it is the fit's alone."""
    scatter: float | None
    """The standard deviation of the beads' values, which includes their fit errors."""
    fit_error: float
    """The standard deviation that the fits alone would give them."""
    bead_values: tuple[float, ...]


def parameter_names(series: SeriesContents) -> list[str]:
    """The fluid's parameters first, then the trap's."""
    names = dict.fromkeys(name for run in series.runs if run.result for name in run.result.parameters)
    return sorted(names, key=lambda name: role_of(name) is Role.STIFFNESS)


def summarise(series: SeriesContents, parameter: str = "viscosity") -> list[SampleSummary]:
    kept = [run for run in series.runs if run.rejected is None]
    summaries = (_summary(s, [run for run in kept if run.sample == s.name], parameter) for s in series.samples)
    return [summary for summary in summaries if summary]


def _summary(sample: Sample, runs: list[SeriesRun], parameter: str) -> SampleSummary | None:
    from scipy.special import stdtrit

    beads: dict[int, list[tuple[float, float]]] = defaultdict(list)
    unit = ""
    for run in runs:
        estimate = run.result.parameters.get(parameter) if run.result else None
        if estimate and estimate.value and (error := relative_error(estimate)):
            beads[run.bead].append((estimate.value, error))
            unit = estimate.unit
    if not beads:
        return None
    values, errors = np.array([_bead_value(bead) for bead in beads.values()]).T
    count, used = len(beads), sum(map(len, beads.values()))
    mean = float(values.mean())
    fit_error = math.sqrt(np.mean((values * errors) ** 2))
    scatter = float(values.std(ddof=1)) if count > 1 else None
    # A few beads can agree by chance, so the interval is never narrower than the fits allow.
    margin = max(Z95 * fit_error, stdtrit(count - 1, 0.975) * scatter if scatter else 0.0) / math.sqrt(count)
    # Runs that rest on one calibrated stiffness share its error, which no number of beads averages out.
    conditions = [run.result.conditions for run in runs if run.result]
    shared = max((known.stiffness_uncertainty for known in conditions if known.stiffness), default=0.0)
    margin = max(margin, Z95 * min(shared * mean, fit_error))
    factor = math.exp(margin / mean)
    estimate = Estimate(mean, mean / factor, mean * factor, unit)
    return SampleSummary(sample, count, used, len(runs) - used, estimate, scatter, fit_error, tuple(values.tolist()))


def _bead_value(runs: list[tuple[float, float]]) -> tuple[float, float]:
    """A bead's value and relative error. Weighting by absolute errors would favour the runs that came out low."""
    values, errors = np.array(runs).T
    weights = errors**-2
    return math.exp(np.average(np.log(values), weights=weights)), weights.sum() ** -0.5
