"""Each run's moduli and MSD on one grid, and their mean over a sample's beads.

A bead can lack a point in two ways, and dropping it there would bias the mean in both. If it only bounds the value,
it counts as anything up to that bound. If its curve has ended, it keeps its ratio to the other beads.
"""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...analysis import Result
from ...analysis.trajectory import Floats
from .series import Sample, SeriesContents
from .series_beads import beads_of
from .series_statistics import VAGUEST
from .water_check import Z95

if TYPE_CHECKING:
    from ...analysis.curves import Curve
    from ...analysis.moduli import Moduli

PER_DECADE = 10
"""As in the moduli of a fit, which therefore need no interpolation."""
MODULI = ("storage", "loss", "viscosity")
ROUGHEST_MSD = 0.15
"""The relative standard deviation at which a run's MSD ends."""
METHOD = (
    "Curves were averaged at ten points a decade, where at least half of a sample's beads determine them. Beyond its "
    "own range, a bead was continued parallel to the others. The MSD is the mean of the axes, as the camera saw it."
)


@dataclass(frozen=True, eq=False)
class RunCurves:
    tables: dict[str, Floats] = field(default_factory=dict)
    """For `storage`, `loss`, `viscosity` and `msd`: rows of the step on the grid, the value, and its two limits."""
    outdated: bool = False
    """The analysis that gave these curves is at odds with the stored result, such as an earlier release's."""
    fitted_spectrum: Floats | None = None
    """Rows of the frequency and of each axis' density, so that a report can draw the fit without making it again."""

    @classmethod
    def of(cls, moduli: "Moduli | None", msd: "Curve | None", spectrum: "Curve | None", fit: Result) -> "RunCurves":
        tables, fitted = {}, None
        if spectrum and (model := spectrum.model(fit)) is not None and len(model):
            fitted = np.array([spectrum.x, *model.T])[:, np.unique(np.geomspace(1, len(model), 100).astype(int)) - 1]
        if moduli:
            for name in MODULI:
                band = getattr(moduli, name)
                tables[name] = _on_grid(moduli.omega, band.value, band.low, band.high)
        if msd:
            # The mean of the axes, so that records with one axis and with two can be compared.
            value, error = msd.value.mean(axis=1), np.linalg.norm(msd.error, axis=1) / msd.error.shape[1]
            good = np.logical_and.accumulate((value > 0) & (error < ROUGHEST_MSD * value))
            value, factor = value[good], np.exp(Z95 * error[good] / value[good])
            tables["msd"] = _on_grid(msd.x[good], value, value / factor, value * factor)
        tables = {name: table for name, table in tables.items() if np.isfinite(table[1:]).any()}
        return cls(tables, fitted_spectrum=fitted)


def _on_grid(x: Floats, *columns: Floats) -> Floats:
    if not len(x):
        return np.empty((4, 0))
    places = np.round(PER_DECADE * np.log10(x), 2)
    steps = np.arange(math.ceil(places[0]), math.floor(places[-1]) + 1, dtype=np.float64)
    logs = (np.log(np.where(column > 0, column, np.nan)) for column in columns)
    return np.array([steps, *(np.exp(np.interp(steps, places, column)) for column in logs)])


@dataclass(frozen=True, eq=False)
class MeanCurve:
    """In SI units against `x`, which is ω in rad/s or the lag in s. What is not determined is NaN."""

    x: Floats
    mean: Floats
    scatter: Floats
    """The standard deviation between the beads, where two or more were measured."""
    low: Floats
    high: Floats
    """The mean's 95% limits. Where there is no mean, `high` may still bound it."""
    measured: Floats
    """How many beads determine each point."""
    beads: Floats
    """A row of values for each bead."""


@dataclass(frozen=True, eq=False)
class SampleCurves:
    sample: Sample
    curves: dict[str, MeanCurve]
    """By the names in `RunCurves`."""
    beads: int


def sample_curves(series: SeriesContents) -> list[SampleCurves]:
    found = []
    for sample, runs in series.counted():
        beads, curves = beads_of(runs), {}
        for name in (*MODULI, "msd"):
            tables = [[r.curves.tables[name] for r in bead if r.curves and name in r.curves.tables] for bead in beads]
            if any(tables):
                curves[name] = mean_curve([bead for bead in tables if bead])
        found.append(SampleCurves(sample, curves, len(beads)))
    return found


def mean_curve(beads: list[list[Floats]]) -> MeanCurve:
    """From the tables of each bead's runs."""
    from scipy.special import stdtrit

    ends = [table[0, end] for tables in beads for table in tables for end in (0, -1)]
    steps, count = np.arange(min(ends), max(ends) + 1), len(beads)
    value, low, high = np.stack([_of_bead(tables, steps) for tables in beads], axis=1)
    measured = np.isfinite(value)
    carried = _carried(value, beyond=~measured & np.isnan(high))
    bounded = np.isnan(carried)
    filled = np.where(bounded, high / 2, carried)
    mean, vagueness = filled.mean(axis=0), np.where(bounded, filled, 0.0).mean(axis=0)
    given = (2 * measured.sum(axis=0) >= count) & (vagueness < VAGUEST * mean)
    mean = np.where(given, mean, np.nan)
    scatter = np.where(given, filled.std(axis=0, ddof=1), np.nan) if count > 1 else np.full(len(steps), np.nan)
    student = np.exp(stdtrit(max(count - 1, 1), 0.975) * scatter / (mean * math.sqrt(count)))

    def fits(limit: Floats) -> Floats:
        """Much of a fit's band comes from what all beads share, such as the calibration, so it is not averaged down."""
        total = np.where(measured, value, 0.0).sum(axis=0)
        return np.where(measured, limit, 0.0).sum(axis=0) / np.where(total > 0, total, np.nan)

    lowest = mean * np.fmin(1 / student, fits(low)) * (1 - vagueness / mean)
    highest = np.where(given, mean * np.fmax(student, fits(high)) + vagueness, high.mean(axis=0))
    scatter[measured.sum(axis=0) < 2] = np.nan
    return MeanCurve(10 ** (steps / PER_DECADE), mean, scatter, lowest, highest, measured.sum(axis=0), value)


def _of_bead(tables: list[Floats], steps: Floats) -> Floats:
    """Rows of the value and its limits at `steps`, from a bead's runs by their precision."""
    runs = np.full((3, len(tables), len(steps)), np.nan)
    for run, table in enumerate(tables):
        runs[:, run, (table[0] - steps[0]).astype(int)] = table[1:]
    if len(tables) == 1:
        return runs[:, 0]
    logs = np.log(runs)
    widths = np.nan_to_num(logs[2] - logs[1], nan=1e3)
    weights = np.isfinite(logs[0]) / widths.clip(1e-6) ** 2
    total = weights.sum(axis=0)
    value, low, high = np.exp(np.where(weights > 0, weights * logs, 0.0).sum(axis=1) / np.where(total, total, np.nan))
    return np.array([value, low, np.where(total, high, np.fmin.reduce(runs[2], axis=0))])


def _carried(value: Floats, beyond: NDArray[np.bool_]) -> Floats:
    """With each curve continued, where it says nothing, parallel to the curves that go on."""
    logs = np.log(value)
    changes = np.diff(logs, axis=1)
    both = np.isfinite(changes).sum(axis=0)
    change = np.nansum(changes, axis=0) / np.where(both, both, np.nan)
    for point in np.flatnonzero(beyond[:, 1:].any(axis=0)):
        lacking = beyond[:, point + 1]
        logs[lacking, point + 1] = logs[lacking, point] + change[point]
    for point in np.flatnonzero(beyond[:, :-1].any(axis=0))[::-1]:
        lacking = beyond[:, point] & np.isnan(logs[:, point])
        logs[lacking, point] = logs[lacking, point + 1] - change[point]
    return np.exp(logs)
