"""A sample's mean over its beads, with the scatter between beads apart from the error of the fits."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...analysis import Estimate, Result, Role, role_of
from ...analysis.roles import unit_of
from ...analysis.trajectory import Floats
from .series import Sample, SeriesContents, SeriesRun
from .series_beads import beads_of
from .water_check import Z95, relative_error

VAGUEST = 0.1
"""A mean is given while the beads that only bound their value leave it open by less than this share."""
WIDEST = 5
"""The ratio of a run's limits beyond which its value is of little use for comparing samples."""
METHOD = (
    "Runs of one bead were combined by their precision, unless they disagreed, and every bead counts the same in its "
    "sample's mean. The interval of a mean is Student's, from the scatter between beads, and never narrower than the "
    "fits allow. A bead that only bounds a value was not dropped: the mean is then a bound too, unless that bead "
    f"leaves it open by less than {VAGUEST:.0%}. Rejected runs were not used."
)
_UNKNOWN = Estimate(None, None, None, "")


@dataclass(frozen=True)
class SampleSummary:
    """One parameter of one sample, from the runs that are not rejected."""

    sample: Sample
    beads: int
    runs: int
    left_out: int
    """Runs that do not determine this parameter."""
    mean: Estimate
    """Every bead counts the same. The interval is the mean's. It has no value if some beads leave it open."""
    scatter: float | None
    """The standard deviation of the beads' values, which includes their fit errors."""
    fit_error: float | None
    """The standard deviation that the fits alone would give them."""
    bead_values: tuple[float, ...]
    """Of the beads that determine it."""


def parameter_names(series: SeriesContents) -> list[str]:
    """The fluid's parameters first, then the trap's."""
    names = dict.fromkeys(name for run in series.runs if run.result for name in run.result.parameters)
    return sorted(names, key=lambda name: role_of(name) is Role.STIFFNESS)


def main_parameter(series: SeriesContents) -> str:
    """The one that the most samples determine: a gel or a power law has no zero-shear viscosity."""
    names = [name for name in ("viscosity", "complex_viscosity", "drag") if name in parameter_names(series)]

    def merit(name: str) -> tuple[int, int]:
        """A value with a vast interval counts last: without a calibration, a hidden plateau gives |η*| one."""
        known = {summary.sample.name for summary in summarise(series, name) if summary.mean.value}
        loose = {
            sample.name
            for sample, runs in series.counted()
            for run in runs
            if run.result and (e := run.result.parameters.get(name)) and e.low and e.high and e.high > WIDEST * e.low
        }
        return len(known - loose), len(known)

    return max(names or ["viscosity"], key=merit)


def usual_frequency(series: SeriesContents) -> float | None:
    """The one at which most runs give their moduli. Those at another cannot be averaged with them."""
    counts = Counter(run.result.conditions.frequency for run in series.runs if run.result and not run.rejected)
    return max(counts, key=counts.__getitem__, default=None)


def summarise(series: SeriesContents, parameter: str = "viscosity") -> list[SampleSummary]:
    """Of each sample in which a run has this parameter."""
    frequency = usual_frequency(series) if role_of(parameter) is Role.AT_FREQUENCY else None
    summaries = []
    for sample, runs in series.counted():
        asked = [run for run in runs if run.result and _speaks_to(run.result, parameter, frequency)]
        if any(run.result and parameter in run.result.parameters for run in asked):
            summaries.append(_summary(sample, asked, parameter, len(runs)))
    return summaries


def _speaks_to(result: Result, parameter: str, frequency: float | None) -> bool:
    """False only for reasons that have nothing to do with the value, so that leaving the run out biases nothing."""
    if result.model == "undetermined" or frequency not in (None, result.conditions.frequency):
        return False
    if role_of(parameter) in (Role.STIFFNESS, Role.ZERO_SHEAR, Role.DIFFUSION):
        return parameter in result.parameters
    if frequency:
        return bool(result.with_role(Role.AT_FREQUENCY))
    return bool(result.conditions.radius) or "Pa" not in unit_of(parameter)


def _summary(sample: Sample, runs: list[SeriesRun], parameter: str, all_runs: int) -> SampleSummary:
    from scipy.special import stdtrit

    found = [[r.result.parameters.get(parameter, _UNKNOWN) for r in bead if r.result] for bead in beads_of(runs)]
    beads = [_of_bead(estimates) for estimates in found]
    count, unit = len(beads), max(estimate.unit for estimates in found for estimate in estimates)
    used = sum(_is_determined(estimate) for estimates in found for estimate in estimates)
    known = tuple(bead.value for bead in beads if bead.value)
    bounds = [(bead.low or 0.0, bead.high or math.inf) for bead in beads if not bead.value]
    values = np.array([*known, *(sum(bound) / 2 for bound in bounds)])
    mean, vagueness = float(values.mean()), sum(high - low for low, high in bounds) / (2 * count)
    if not known or not vagueness < VAGUEST * mean:
        low, high = np.mean([(bead.low or 0.0, bead.high or math.inf) for bead in beads], axis=0).tolist()
        estimate = Estimate(None, low or None, high if high < math.inf else None, unit)
        return SampleSummary(sample, count, used, all_runs - used, estimate, None, None, known)

    sides = np.array([_sides(bead) for bead in beads if bead.value])
    fit_error = math.sqrt(np.mean((known * sides.min(axis=1) / Z95) ** 2))
    scatter = float((values - values[0]).std(ddof=1)) if count > 1 else None
    # A few beads can agree by chance, so the interval is never narrower than the fits allow.
    margin = max(Z95 * fit_error, stdtrit(count - 1, 0.975) * scatter if scatter else 0.0) / math.sqrt(count)
    # Runs that rest on one calibrated stiffness share its error, which no number of beads averages out.
    conditions = [run.result.conditions for run in runs if run.result]
    shared = max((c.stiffness_uncertainty for c in conditions if c.stiffness), default=0.0)
    margin = (max(margin, Z95 * min(shared * mean, fit_error)) + vagueness) / mean
    down, up = np.exp(margin + _lopsided(sides, np.array(known))).tolist()
    estimate = Estimate(mean, mean / down, mean * up, unit)
    return SampleSummary(sample, count, used, all_runs - used, estimate, scatter, fit_error, known)


def _is_determined(estimate: Estimate) -> bool:
    return bool(estimate.value and relative_error(estimate))


def _sides(estimate: Estimate) -> tuple[float, float]:
    """How far its limits lie below and above it, in logarithms."""
    value, low, high = estimate.value or 1.0, estimate.low or 1.0, estimate.high or 1.0
    return max(math.log(value / low), 1e-9), max(math.log(high / value), 1e-9)


def _lopsided(sides: Floats, weights: Floats) -> Floats:
    """By how much each side exceeds the shorter one. A doubt such as a hidden plateau does that, in all runs alike."""
    return np.average(sides - sides.min(axis=1, keepdims=True), axis=0, weights=weights)


def _of_bead(runs: list[Estimate]) -> Estimate:
    """From the runs that determine it, or else within the limits of them all."""
    if len(determined := list(filter(_is_determined, runs))) == 1:
        return determined[0]
    if not determined:
        lows, highs = [run.low for run in runs if run.low], [run.high for run in runs if run.high]
        low, high = max(lows, default=None), min(highs, default=None)
        return Estimate(None, *(sorted((low, high)) if low and high else (low, high)), unit="")
    sides = np.array(list(map(_sides, determined)))
    # Weighting by absolute errors would favour the runs that came out low.
    weights = sides.min(axis=1) ** -2
    value = math.exp(np.average(np.log([run.value or 1.0 for run in determined]), weights=weights))
    down, up = np.exp(weights.sum() ** -0.5 + _lopsided(sides, weights)).tolist()
    return Estimate(value, value / down, value * up, "")
