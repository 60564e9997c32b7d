"""Results as CSV tables, in SI units."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...analysis import Estimate, Result
from ..errors import InputError
from ..results.analysed import Analysis, Failure
from ..results.series import SeriesContents
from ..results.series_statistics import parameter_names, summarise
from ..results.wording import status
from .spreadsheet import column_name, write_records


def _result_cells(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "model": result.model,
        "method": result.method,
        "samples": result.samples,
        "missing": result.missing,
        "rate_hz": result.rate,
        "radius_m": result.conditions.radius,
        "temperature_k": result.conditions.temperature,
        "frequency_rad_s": result.conditions.frequency,
        "stiffness_includes_plateau": result.stiffness_includes_plateau,
        "deborah": result.deborah,
        "deborah_is_lower_bound": result.deborah_is_lower_bound,
        "warnings": " ".join(warning.code for warning in result.warnings),
    }
    for name, estimate in result.parameters.items():
        cells |= estimate_cells(name, estimate) | {f"{name}_systematic": estimate.systematic}
    return cells


def estimate_cells(name: str, estimate: Estimate) -> dict[str, float | None]:
    values = {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return {column_name(column, estimate.unit): value for column, value in values.items()}


def result_records(outcomes: Sequence[Analysis | Failure]) -> list[dict[str, Any]]:
    """One row a file. In place of a result, a file may have the message that says why it has none."""
    return [
        {"file": str(outcome.path), "error": str(outcome.error)}
        if isinstance(outcome, Failure)
        else {"file": str(outcome.path), "error": ""}
        | _result_cells(outcome.result)
        | {"status": outcome.status, "remarks": " ".join(remark.code for remark in outcome.remarks)}
        for outcome in outcomes
    ]


def save_results_csv(outcomes: Sequence[Analysis | Failure], path: Path, overwrite: bool = False) -> None:
    write_records(result_records(outcomes), path, overwrite)


def series_records(series: SeriesContents) -> list[dict[str, Any]]:
    """One row a run, rejected ones included."""
    concentrations = {sample.name: sample.concentration for sample in series.samples}
    unit = series.concentration_unit
    return [
        {
            "sample": run.sample,
            "concentration": concentrations[run.sample],
            "concentration_unit": unit,
            "bead": run.bead,
            "file": run.path.name,
            "rejected": run.rejected,
            "notes": run.notes,
        }
        | (_result_cells(run.result) if run.result else {})
        | {"status": status(run.result, run.rejected)}
        for run in series.runs
    ]


def save_series_csv(series: SeriesContents, path: Path, overwrite: bool = False) -> None:
    if not (records := series_records(series)):
        raise InputError("The series has no runs yet.")
    write_records(records, path, overwrite)


def summary_records(series: SeriesContents) -> list[dict[str, Any]]:
    """One row for each sample and parameter."""
    unit = series.concentration_unit
    return [
        {
            "sample": summary.sample.name,
            "concentration": summary.sample.concentration,
            "concentration_unit": unit,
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


def save_summary_csv(series: SeriesContents, path: Path, overwrite: bool = False) -> None:
    if not (records := summary_records(series)):
        raise InputError("The series has no result to summarise yet.")
    write_records(records, path, overwrite)
