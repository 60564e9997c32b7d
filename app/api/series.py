"""A series in Python: its tables, and its edits."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..cli.inputs import known_settings
from ..cli.series import with_axes
from ..cli.terminal import warn
from ..errors import InputError
from ..files import series as stored
from ..files import series_tables
from ..measurement import offline
from ..measurement.series_editing import SeriesEditor
from ..results.plots.series import series_label
from ..results.series import Amount, Sample, SeriesContents, SeriesRun, name_key
from ..results.series_listing import sample_listing
from ..results.series_statistics import main_parameter
from .calling import as_library, call
from .data import AnyPath
from .display import Display, Displayed
from .results import data_frame

if TYPE_CHECKING:
    import pandas as pd

Runs = SeriesRun | AnyPath | Iterable[SeriesRun | AnyPath]


def _warn_of(failures: list[offline.Failure]) -> None:
    for failure in failures:
        warn(f"{failure.path.name} cannot be analysed. {failure.error}")


@dataclass(frozen=True, repr=False, kw_only=True)
class Series(Displayed, SeriesContents):
    """The `samples` and `runs` of a series as they were when it was loaded, with the results that are stored in it."""

    folder: Path

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def to_frame(self, table: str = "runs") -> "pd.DataFrame":
        """One row a run, rejected ones included.

        `table` may name another sheet of the workbook: samples, summary, moduli, msd, rheometer, power_laws,
        moduli_of_runs or msd_of_runs.
        """
        if table not in series_tables.TABLES:
            raise InputError(f"There is no table named '{table}'. Choose from {', '.join(series_tables.TABLES)}.")
        return data_frame(
            series_tables.TABLES[table](self._with_curves() if table.startswith(("moduli", "msd")) else self)
        )

    def summary(self) -> "pd.DataFrame":
        """One row for each sample and parameter: the mean over the beads, its interval, and their scatter."""
        return self.to_frame("summary")

    def against(self, variable: str, power_law: bool = False) -> "Series":
        """The same series with this variable on the x axis of its plots, and if asked a power law for each group."""
        return replace(self, axes=with_axes(self, variable, power_law).axes)

    def save_workbook(self, path: AnyPath, overwrite: bool = False) -> Path:
        """Write every table into one Excel file."""
        with as_library():
            profiles = stored.Series(self.folder).profiles()
            series_tables.save_workbook(self._with_curves(), profiles, Path(path), overwrite)
        return Path(path)

    def _with_curves(self) -> SeriesContents:
        if not offline.lacking_curves(self):
            return self
        with as_library():
            _warn_of(offline.complete_curves(series := stored.Series(self.folder), jobs=1))
            return replace(series.contents(), axes=self.axes)

    def _display(self) -> Display:
        name, rejected = main_parameter(self), sum(run.rejected is not None for run in self.runs)
        title = f"{self.name}: {len(self.runs)} runs, {rejected} of them rejected. {series_label(self, name)}"
        headings, rows = sample_listing(self, name)
        return Display(title, [headings, *rows])


def load_series(folder: AnyPath) -> Series:
    """Read a series' folder, without analysing anything again. `analyze`, `plot` and `report` take what it returns."""
    with as_library():
        series = stored.require_series(Path(folder))
        return Series(**vars(series.contents()), folder=series.folder)


class SeriesEdits:
    """Each method changes the folder at once, and `undo` takes the last change back. No data file is touched.

    Runs are named by their files, or are those of a loaded series.
    """

    def __init__(self, folder: AnyPath) -> None:
        self._editor = SeriesEditor(stored.Series(Path(folder)), jobs=1)

    def add(self, file: AnyPath, sample: str, bead: int | None = None, **options: Any) -> Path:
        """Analyse a file with the options of `analyze`, and copy it in as a new bead. `remove` takes it out."""
        with as_library():
            analysis = offline.analyse_file(Path(file), call(known_settings, options), offline.Request(curves=True))
            return offline.add_to_series(analysis, self._editor.series, sample, bead)

    def describe(self, sample: str, variables: dict[str, Any] | None = None, **fields: Any) -> None:
        """Set a sample's `group`, `notes`, `stiffness`, `fluid_density` or `rheometer`, and its variables.

        An example is `describe("PEO 1", {"Concentration": (1, "mg/mL"), "pH": 7}, rheometer="sweep.csv")`.
        """
        if unknown := fields.keys() - {"group", "notes", "rheometer", *Sample("").settings}:
            raise InputError(f"A sample has no {min(unknown)}. Give it as one of its variables.")
        with as_library():
            if "rheometer" in fields:
                fields["rheometer"] = fields["rheometer"] and self._editor.sweep(Path(fields["rheometer"]))
            for name in fields.keys() & Sample("").settings:
                fields[name] = getattr(call(known_settings, {name: fields[name]}), name)
            known = self._editor.series.sample(sample).variables
            spelling = {name_key(name): name for name in known}
            merged = known | {spelling.get(name_key(n), n): _amount(n, v) for n, v in (variables or {}).items()}
            self._editor.describe(sample, variables={k: v for k, v in merged.items() if v}, **fields)

    def rename(self, sample: str, name: str) -> None:
        """Give a sample another name."""
        with as_library():
            self._editor.rename(sample, name)

    def merge(self, sample: str, into: str) -> None:
        """Make a sample's beads further beads of another sample."""
        with as_library():
            self._editor.merge(sample, into)

    def move(self, runs: Runs, sample: str, bead: int | None = None) -> None:
        """Move runs to a sample. They become that `bead` of it, or else new beads."""
        with as_library():
            self._editor.move(self._paths(runs), sample, bead)

    def remove(self, runs: Runs) -> None:
        """Take runs out of the series. Their files stay."""
        with as_library():
            self._editor.remove(self._paths(runs))

    def reject(self, runs: Runs, reason: str | None) -> None:
        """Leave runs out of the means. A reason of `None` takes them back in."""
        with as_library():
            self._editor.annotate(self._paths(runs), rejected=reason)

    def correct(self, runs: Runs, **options: Any) -> None:
        """Analyse runs again with options of `analyze`, such as `radius` or `model`, and keep those."""
        with as_library():
            _warn_of(self._editor.correct(self._paths(runs), call(known_settings, options)))

    def undo(self) -> str:
        """Take back the last edit, and return its title."""
        with as_library():
            return self._editor.undo()

    def redo(self) -> str:
        """Repeat the edit that was last taken back, and return its title."""
        with as_library():
            return self._editor.redo()

    def _paths(self, runs: Runs) -> list[Path]:
        listed = [runs] if isinstance(runs, SeriesRun | str | os.PathLike) else runs
        paths = [run.path if isinstance(run, SeriesRun) else Path(run) for run in listed]
        return [inside if (inside := self._editor.series.folder / path).exists() else path.resolve() for path in paths]


def _amount(name: str, value: Any) -> Amount | None:
    try:
        number, unit = value if isinstance(value, tuple) else (value, "")
        return None if value is None else Amount(float(number), str(unit))
    except (TypeError, ValueError):
        raise InputError(f"Give {name} as a number, or as a number and its unit: (1.5, 'mg/mL').") from None


def edit_series(folder: AnyPath) -> SeriesEdits:
    """Open a series for editing, or begin one in a new folder."""
    return SeriesEdits(folder)
