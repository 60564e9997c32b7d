"""The curves of analyses as CSV tables, in SI units. Several analyses share one table, with a `file` column."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...analysis.roles import AXES
from ..errors import InputError
from ..results.analysed import Analysis
from ..results.codes import InputCaveat
from .result_table import estimate_cells
from .spreadsheet import Records, column_name, joined_on, write_records

if TYPE_CHECKING:
    from ...analysis.curves import Curve


def _records(columns: dict[str, Any]) -> Records:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _curve_records(analysis: Analysis, x_name: str, *names: str) -> Records:
    records: Records = []
    for name in names:
        curve: Curve | None = getattr(analysis.curves or analysis.displacements, name, None)
        if curve is None:
            continue
        columns = {x_name: curve.x}
        for part, values in (("", curve.value), ("_sd", curve.error), ("_fit", curve.model(analysis.result))):
            for axis, column in zip(AXES, () if values is None else values.T, strict=False):
                columns[column_name(f"{name}_{axis}{part}", curve.unit)] = column
        records += _records(columns)
    return joined_on(x_name, records)


def _bead_msd_records(analysis: Analysis) -> Records:
    if (found := analysis.displacements) is None:
        return []
    beads, lags = found.bead_counts.nonzero()
    columns = {"bead": [found.beads[bead] for bead in beads], "lag_s": found.msd.x[lags]}
    columns |= {f"msd_{axis}_m2": msd for axis, msd in zip(AXES, found.bead_msds[beads, lags].T, strict=False)}
    return _records(columns | {"displacements": found.bead_counts[beads, lags].tolist()})


def _step_records(analysis: Analysis) -> Records:
    records: Records = []
    for one in analysis.displacements.steps if analysis.displacements else ():
        bins = {"step_m": one.steps, "count": one.counts, "density_per_m": one.density, "gaussian_per_m": one.gaussian}
        records += [{"lag_s": one.lag} | row | {"non_gaussian": one.non_gaussian} for row in _records(bins)]
    return records


def _timeline_records(analysis: Analysis) -> Records:
    if (timeline := analysis.timeline) is None:
        return []
    parts = {"": timeline.values, "_low": timeline.low, "_high": timeline.high}
    columns = {column_name(timeline.quantity + part, timeline.unit): values for part, values in parts.items()}
    return _records({"t_s": timeline.times} | columns)


def _scan_records(analysis: Analysis) -> Records:
    records: Records = []
    for fit in analysis.ranges:
        records.append({"longest_lag_s": fit.longest_lag, "best": fit.best})
        for name, estimate in fit.parameters.items():
            records[-1] |= estimate_cells(name, estimate)
    return records


TABLES: dict[str, Callable[[Analysis], Records]] = {
    "moduli": lambda analysis: _records(analysis.moduli.columns()) if analysis.moduli else [],
    "compliance": lambda analysis: _records(analysis.moduli.compliance_columns()) if analysis.moduli else [],
    "transform": lambda analysis: _records(analysis.transform.columns()) if analysis.transform else [],
    "msd": lambda analysis: _curve_records(analysis, "lag_s", "msd", "acf", "nmsd", "npaf"),
    "bead_msd": _bead_msd_records,
    "steps": _step_records,
    "spectrum": lambda analysis: _curve_records(analysis, "frequency_hz", "spectrum"),
    "allan": lambda analysis: _curve_records(analysis, "tau_s", "allan"),
    "timeline": _timeline_records,
    "scan": _scan_records,
}


def save_curve_table(
    name: str,
    analyses: Sequence[Analysis],
    path: Path,
    overwrite: bool = False,
    name_files: bool = False,
    places: Mapping[Path, dict[str, Any]] | None = None,
) -> None:
    """`name` is one of `TABLES`. `places` has further cells for the runs of a series."""
    records = [
        record | ({"file": str(analysis.path)} if name_files else {}) | (places or {}).get(analysis.path, {})
        for analysis in analyses
        for record in TABLES[name](analysis)
    ]
    if not records:
        warnings = (warning for analysis in analyses for warning in analysis.result.warnings + analysis.remarks)
        reason = next((w.message for w in warnings if w.code in (InputCaveat.NO_MODULI, InputCaveat.LOSSY_SPOILED)), "")
        if name in ("bead_msd", "steps") and not any(analysis.displacements for analysis in analyses):
            raise InputError(f"{path} was not written: this table is for beads without a trap.")
        raise InputError(f"{path} was not written: the data do not determine the {name}. {reason}")
    write_records(records, path, overwrite)
