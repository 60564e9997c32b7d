"""What the functions return: the engine's own values, which also print well and become DataFrames."""

import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import analysis as physics
from ..cli.terminal import warn
from ..errors import InputError
from ..files import result_table
from ..files import series as stored
from ..files.curve_tables import TABLES
from ..measurement import offline
from ..results import wording
from ..results.analysed import Analysis, Request
from ..results.answer import answer_text
from ..results.series import SeriesContents
from ..results.series_statistics import parameter_names, summarise
from ..units import NOT_DETERMINED, format_duration, format_estimate, format_percent
from .calling import as_library
from .data import Data
from .display import Display, Displayed

if TYPE_CHECKING:
    import pandas as pd


def _frame(records: Iterable[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame([{key: float("nan") if cell is None else cell for key, cell in r.items()} for r in records])


@dataclass(frozen=True, repr=False)
class Result(Displayed, physics.Result):
    """One analysis. `parameters` maps each name to an `Estimate` with `value`, `low`, `high` and `unit`.

    Any of the three numbers is `None` where the data do not determine it. Read `warnings` before you trust the others.
    """

    _analysis: Analysis = field(kw_only=True, compare=False)
    _data: Callable[[], Data] = field(kw_only=True, compare=False)
    _asked: dict[Request, Analysis] = field(kw_only=True, compare=False, default_factory=dict)

    @property
    def path(self) -> Path:
        return self._analysis.path

    @property
    def status(self) -> str:
        """The verdict that the window, the tables and the report show."""
        return self._analysis.status

    @property
    def remarks(self) -> tuple[physics.Notice, ...]:
        """About settings that applied unasked or were set aside. Unlike `warnings`, they leave the status alone."""
        return self._analysis.remarks

    def to_frame(self, table: str = "parameters") -> "pd.DataFrame":
        """The parameters, one a row, in SI units and with NaN for what is not determined.

        `table` may also name one of the command's tables: moduli, compliance, transform, msd, spectrum, allan,
        timeline or scan.
        """
        if table == "parameters":
            return _frame({"parameter": name} | vars(e) for name, e in self.parameters.items()).set_index("parameter")
        if table not in TABLES:
            raise InputError(f"There is no table named '{table}'. Choose from parameters, {', '.join(TABLES)}.")
        return _frame(TABLES[table](self._with(table)))

    def _with(self, part: str) -> Analysis:
        """The analysis with a curve or plot of this name, which is computed when it is first asked for."""
        rheometer = self._analysis.rheometer
        wanted = {part: True} if part in ("timeline", "scan") else {"curves": True, "transform": part == "transform"}
        request = Request(**wanted, rheometer=rheometer and rheometer.path)
        if request not in self._asked:
            with as_library():
                analysis = offline.analyse(self._data()._dataset, request)
            if analysis.result.parameters != self.parameters:
                raise InputError(f"{self.path} or its settings have changed since it was analysed. Analyse it again.")
            self._asked[request] = analysis
        return self._asked[request]

    def _display(self) -> Display:
        rows = [wording.PARAMETER_HEADINGS, *wording.result_rows(self)]
        notes = [f"{label}: {text}" for label, text in (wording.result_facts(self)[0], *self._analysis.facts())]
        notes += [*wording.findings(self), *(f"Warning: {warning.message}" for warning in wording.faults(self))]
        notes += [f"Note: {remark.message}" for remark in self.remarks]
        return Display(f"{self.path.name}: {wording.headline(self)}", rows, notes)


def result_of(analysis: Analysis, data: Callable[[], Data]) -> Result:
    for remark in analysis.recipe.remarks:
        warn(f"{analysis.path.name}: {remark.message}")
    parts = {part.name: getattr(analysis.result, part.name) for part in fields(analysis.result)}
    return Result(**parts, _analysis=analysis, _data=data)


class Results(Displayed, tuple[Result, ...]):
    """One `Result` for each file, in their order."""

    def to_frame(self) -> "pd.DataFrame":
        """One row a file, with the columns of `rheotrap analyze -o`."""
        return _frame(result_table.result_records([result._analysis for result in self]))

    def _display(self) -> Display:
        rows = [("File", "Model", "Result", "Status")]
        rows += [(r.path.name, wording.model_label(r.model), answer_text(r), r.status) for r in self]
        return Display(f"{len(self)} results", rows)


@dataclass(frozen=True, repr=False)
class Series(Displayed, SeriesContents):
    """The `samples` and `runs` of a series, with the results that are stored in it."""

    folder: Path

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def to_frame(self) -> "pd.DataFrame":
        """One row a run, rejected ones included."""
        return _frame(result_table.series_records(self))

    def summary(self) -> "pd.DataFrame":
        """One row for each sample and parameter: the mean over the beads, its interval, and their scatter."""
        return _frame(result_table.summary_records(self))

    @functools.cached_property
    def _main_parameter(self) -> str:
        return "drag" if {"drag", "viscosity"}.intersection(parameter_names(self)) == {"drag"} else "viscosity"

    def _display(self) -> Display:
        name = self._main_parameter
        rows = [(s.sample.name, str(s.beads), str(s.runs), format_estimate(s.mean)) for s in summarise(self, name)]
        rejected = sum(run.rejected is not None for run in self.runs)
        title = f"{self.name}: {len(self.runs)} runs, {rejected} of them rejected"
        return Display(title, [("Sample", "Beads", "Runs", wording.parameter_label(name)), *rows])


def load_series(folder: str | os.PathLike[str]) -> Series:
    """Read a series' folder, without analysing anything again. `analyze` and `report` take what it returns."""
    if not stored.is_series(Path(folder)):
        raise InputError(f"{folder} is not a series: it holds no {stored.INDEX_NAME}.")
    with as_library():
        series = stored.Series(Path(folder))
        return Series(series.name, series.concentration_unit, series.samples, series.runs, series.folder)


@dataclass(frozen=True, repr=False)
class Plan(Displayed, physics.Plan):
    """A measurement's `duration` in seconds, and each parameter's relative `precision` by then."""

    def to_frame(self) -> "pd.DataFrame":
        """One row a parameter."""
        records = ({"parameter": name, "precision": reached} for name, reached in self.precision.items())
        return _frame(records).set_index("parameter")

    def _display(self) -> Display:
        rows = [
            (wording.parameter_label(name), NOT_DETERMINED if reached is None else f"±{format_percent(reached)}")
            for name, reached in self.precision.items()
        ]
        takes = format_duration(self.duration) if self.duration else "more than a day"
        return Display(f"A measurement of {takes}", [("Parameter", "95% interval"), *rows])
