"""A series as tables, in SI units: one at a time as CSV, or all in one workbook."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..results import series_curves, series_statistics
from ..results.plots.series import main_figure
from ..results.series import CONCENTRATION, Sample, SeriesContents
from ..results.series_beads import statuses
from ..results.series_curves import MODULI, PER_DECADE, sample_curves
from ..results.series_statistics import parameter_names, summarise
from ..results.series_trend import power_laws, trend_variable
from ..version import software
from .result_table import result_cells
from .spreadsheet import Records, joined_on, write_records
from .workbook import write_workbook

if TYPE_CHECKING:
    from .profiles import RigProfile

_UNITS = {"storage": "pa", "loss": "pa", "viscosity": "pa_s", "msd": "m2"}


def _sample_cells(series: SeriesContents) -> dict[str, dict[str, Any]]:
    """The user's variables are headed `name (unit)`, which none of our own columns is."""
    others = [variable for variable in series.variables if variable.name != CONCENTRATION]
    grouped = any(sample.group for sample in series.samples)

    def cells(sample: Sample) -> dict[str, Any]:
        amount = sample.concentration
        own = {"sample": sample.name, "concentration": amount and amount.value}
        own |= {"concentration_unit": amount and amount.unit} | ({"group": sample.group} if grouped else {})
        return own | {f"{v.name} ({v.unit or '1'})": sample.value_of(v) for v in others}

    return {sample.name: cells(sample) for sample in series.samples}


def sample_records(series: SeriesContents) -> Records:
    cells, records = _sample_cells(series), []
    for sample in series.samples:
        x, y = sample.stiffness if isinstance(sample.stiffness, tuple) else (sample.stiffness,) * 2
        own = {"own_stiffness_x_n_m": x, "own_stiffness_y_n_m": y, "fluid_density_kg_m3": sample.fluid_density}
        records.append(cells[sample.name] | own | {"notes": sample.notes})
    return records


def run_records(series: SeriesContents) -> Records:
    """One row a run, rejected ones included."""
    cells, verdicts = _sample_cells(series), statuses(series)
    return [
        cells[run.sample]
        | {"bead": run.bead, "file": run.path.name, "rejected": run.rejected, "notes": run.notes}
        | (result_cells(run.result) if run.result else {})
        | {"status": verdicts[run.path]}
        for run in series.runs
    ]


def summary_records(series: SeriesContents) -> Records:
    """One row for each sample and parameter."""
    cells = _sample_cells(series)
    return [
        cells[summary.sample.name]
        | {
            "parameter": name,
            "unit": summary.mean.unit,
            "mean": summary.mean.value,
            "mean_low": summary.mean.low,
            "mean_high": summary.mean.high,
            "scatter_between_beads_sd": summary.scatter,
            "fit_error_sd": summary.fit_error,
            "beads": summary.beads,
            "runs": summary.runs,
            "runs_not_determined": summary.left_out,
        }
        for name in parameter_names(series)
        for summary in summarise(series, name)
    ]


def _rows(lead: dict[str, Any], columns: dict[str, Any]) -> Records:
    rows = np.column_stack(list(columns.values())).tolist()
    return [lead | dict(zip(columns, row, strict=True)) for row in rows]


def _mean_records(series: SeriesContents, x_name: str, names: Sequence[str]) -> Records:
    records = []
    for one in sample_curves(series):
        parts = []
        for name in names:
            if curve := one.curves.get(name):
                values = {"": curve.mean, "_sd": curve.scatter, "_low": curve.low, "_high": curve.high}
                columns = {f"{name}{part}_{_UNITS[name]}": column for part, column in values.items()}
                columns = {x_name: curve.x} | columns | {f"{name}_beads": curve.measured}
                parts += _rows({"sample": one.sample.name}, columns)
        records += joined_on(x_name, parts)
    return records


def _run_curve_records(series: SeriesContents, x_name: str, names: Sequence[str]) -> Records:
    records = []
    for run in series.runs:
        lead, parts = {"sample": run.sample, "bead": run.bead, "file": run.path.name, "rejected": run.rejected}, []
        for name in names:
            if run.curves and (table := run.curves.tables.get(name)) is not None:
                headings = (f"{name}{part}_{_UNITS[name]}" for part in ("", "_low", "_high"))
                parts += _rows(
                    lead, {x_name: 10 ** (table[0] / PER_DECADE)} | dict(zip(headings, table[1:], strict=True))
                )
        records += joined_on(x_name, parts)
    return records


def rheometer_records(series: SeriesContents) -> Records:
    records = []
    for sample in series.samples:
        if sweep := sample.rheometer:
            columns = {f"rheometer_{name}_{_UNITS[name]}": getattr(sweep, name) for name in MODULI}
            columns = {"omega_rad_s": sweep.omega} | {name: values for name, values in columns.items() if values}
            records += _rows({"sample": sample.name}, columns)
    return records


def power_law_records(series: SeriesContents) -> Records:
    if not (series.axes.power_law and (variable := trend_variable(series))):
        return []
    return [
        {"parameter": name, "against": str(variable), "group": law.group, "samples": law.samples}
        | {
            f"{label}{part}": number
            for label, estimate in (("exponent", law.exponent), ("value_at_1", law.prefactor))
            for part, number in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
        }
        | {"unit": law.unit}
        for name in parameter_names(series)
        for law in power_laws(summarise(series, name), variable)
    ]


TABLES: dict[str, Callable[[SeriesContents], Records]] = {
    "samples": sample_records,
    "summary": summary_records,
    "moduli": lambda series: _mean_records(series, "omega_rad_s", MODULI),
    "msd": lambda series: _mean_records(series, "lag_s", ["msd"]),
    "rheometer": rheometer_records,
    "power_laws": power_law_records,
    "runs": run_records,
    "moduli_of_runs": lambda series: _run_curve_records(series, "omega_rad_s", MODULI),
    "msd_of_runs": lambda series: _run_curve_records(series, "lag_s", ["msd"]),
}

MAIN_FIGURE = ("moduli", "msd", "rheometer")


def save_series_table(series: SeriesContents, path: Path, *names: str, overwrite: bool = False) -> None:
    """Several of the `TABLES` stand one below the other."""
    if not (records := [record for name in names for record in TABLES[name](series)]):
        raise InputError(f"{path.name} was not written: the series has no {names[0].replace('_', ' ')} yet.")
    write_records(records, path, overwrite)


def _calibration_cells(rig: "RigProfile") -> dict[str, Any]:
    cells = {"profile": rig.name, "camera": rig.camera, "objective": rig.objective, "bead": rig.bead}
    cells |= {"radius_m": rig.conditions.radius, "pixel_size_m": rig.pixel_size, "laser_power_w": rig.laser_power}
    if floor := rig.noise_floor:
        cells |= {"noise_date": floor.date, "noise_m": floor.noise.value}
    if water := rig.water:
        stiffness = water.check.stiffness
        x, y = stiffness if isinstance(stiffness, tuple) else (stiffness, stiffness)
        cells |= {"water_date": water.date, "stiffness_x_n_m": x, "stiffness_y_n_m": y, "water": water.check.message}
    return cells | {"not_used": " ".join(notice.message for notice in rig.calibrated()[1])}


def save_workbook(
    series: SeriesContents, profiles: "Sequence[RigProfile]", path: Path, overwrite: bool = False
) -> None:
    if not series.runs:
        raise InputError(f"{path.name} was not written: the series has no runs yet.")
    about = [
        ("Series", series.name),
        ("Software", software()),
        ("Units", "SI, as each heading ends. An empty cell is not determined."),
        ("Columns", "low and high are 95% limits, sd is the scatter between beads, and beads counts those measured."),
        ("Means", series_statistics.METHOD),
        ("Curves", series_curves.METHOD),
        *(("Note", note) for note in main_figure(series).notes),
    ]
    sheets = {"About": [{"about": label, "text": text} for label, text in about]}
    for name, records in TABLES.items():
        sheets[name.replace("_", " ").capitalize().replace("Msd", "MSD")] = records(series)
    sheets["Calibrations"] = list(map(_calibration_cells, profiles))
    write_workbook({name: records for name, records in sheets.items() if records}, path, overwrite)
