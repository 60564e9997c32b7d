"""What the functions return: the engine's own values, which also print well and become DataFrames."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import analysis as physics
from ..cli.terminal import warn
from ..errors import InputError
from ..files import result_table
from ..files.curve_tables import TABLES
from ..measurement import offline
from ..results import wording
from ..results.analysed import Analysis, Request
from ..results.answer import answer_text
from ..units import NOT_DETERMINED, format_percent, format_planned_duration
from .calling import as_library
from .data import Data
from .display import Display, Displayed

if TYPE_CHECKING:
    import pandas as pd


def data_frame(records: Iterable[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame([{key: float("nan") if cell is None else cell for key, cell in r.items()} for r in records])


@dataclass(frozen=True, repr=False)
class Result(Displayed, physics.Result):
    """One analysis. `parameters` maps each name to an `Estimate` with `value`, `low`, `high` and `unit`.

    Any of the three numbers is `None` where the data do not determine it. Read `warnings` before you trust the others.

    Curves and plots are computed when they are first asked for. A file is then read again, unless it came from `load`.
    """

    _analysis: Analysis = field(kw_only=True, compare=False)
    _data: Callable[[], Data] = field(kw_only=True, compare=False)
    _asked: dict[Request, Analysis] = field(kw_only=True, compare=False, default_factory=dict)

    @property
    def path(self) -> Path:
        """The file that was analysed."""
        return self._analysis.path

    @property
    def status(self) -> str:
        """The verdict that the window, the tables and the report show."""
        return self._analysis.status

    @property
    def remarks(self) -> tuple[physics.Notice, ...]:
        """Notes on settings that applied unasked or were set aside. Unlike `warnings`, they leave the status alone."""
        return self._analysis.remarks

    def to_frame(self, table: str = "parameters") -> "pd.DataFrame":
        """The parameters, one a row, in SI units and with NaN for what is not determined.

        `table` may also name one of the command's tables: moduli, compliance, transform, msd, spectrum, allan,
        timeline, scan and, for free beads, bead_msd and steps.
        """
        if table == "parameters":
            return data_frame({"parameter": name} | vars(e) for name, e in self.parameters.items()).set_index(
                "parameter"
            )
        if table not in TABLES:
            raise InputError(f"There is no table named '{table}'. Choose from parameters, {', '.join(TABLES)}.")
        return data_frame(TABLES[table](self._with(table)))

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
        return data_frame(result_table.result_records([result._analysis for result in self]))

    def _display(self) -> Display:
        rows = [("File", "Model", "Result", "Status")]
        rows += [(r.path.name, wording.model_label(r.model), answer_text(r), r.status) for r in self]
        return Display(f"{len(self)} results", rows)


@dataclass(frozen=True, repr=False)
class Plan(Displayed, physics.Plan):
    """A measurement's `duration` in seconds, and each parameter's relative `precision` by then."""

    waveform: physics.Waveform | None = field(default=None, kw_only=True)
    """The tones of a drive. `simulate` takes it as `move_stage` or `move_trap`."""
    full_scale: float | None = field(default=None, kw_only=True)
    """The drive's largest excursion, in metres."""
    passive: physics.Plan | None = field(default=None, kw_only=True)
    """The same measurement without the drive."""

    def to_frame(self) -> "pd.DataFrame":
        """One row a parameter."""
        records = ({"parameter": name, "precision": reached} for name, reached in self.precision.items())
        return data_frame(records).set_index("parameter")

    def _display(self) -> Display:
        rows = [
            (wording.parameter_label(name), NOT_DETERMINED if reached is None else f"±{format_percent(reached)}")
            for name, reached in self.precision.items()
        ]
        takes = format_planned_duration(self.duration)
        return Display(f"A measurement of {takes}", [("Parameter", "95% interval"), *rows])
