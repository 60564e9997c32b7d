"""Results as CSV tables, in SI units."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...analysis import Estimate, Result
from ..results.analysed import Analysis, Failure
from ..results.driven import equilibrium_of
from .spreadsheet import column_name, write_records


def result_cells(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "model": result.model,
        "method": str(result.method),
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
    cells["equilibrium"] = str(equilibrium_of(result).verdict)
    if drive := result.drive:
        cells |= {"drive": str(drive.mover), "drive_size_m": drive.size, "drive_response_m": drive.response}
        cells |= {"drive_delay_s": drive.delay, "drive_is_linear": drive.is_linear}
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
        | result_cells(outcome.result)
        | {"status": outcome.status, "remarks": " ".join(remark.code for remark in outcome.remarks)}
        for outcome in outcomes
    ]


def save_results_csv(outcomes: Sequence[Analysis | Failure], path: Path, overwrite: bool = False) -> None:
    write_records(result_records(outcomes), path, overwrite)
