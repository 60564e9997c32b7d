"""The tables and figures that a batch of analyses is written to."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, describe
from ..progress import OnProgress
from ..results.analysed import Analysis, Failure, Request
from ..results.plots.description import Plot
from .curve_tables import save_curve_table
from .figures import save_figure
from .output import check_distinct, check_new, check_table
from .result_table import save_results_csv

if TYPE_CHECKING:
    from ..results.series import SeriesContents


@dataclass(frozen=True)
class Exports:
    results: Path | None
    tables: dict[str, Path]
    """By the names that `save_curve_table` knows, and `positions`."""
    figures: Path | None
    figure_format: str
    overwrite: bool

    def completed(self, request: Request) -> Request:
        """The request, with all that these exports need."""
        return dataclasses.replace(
            request,
            curves=bool(self.figures or self.tables.keys() - {"timeline", "scan", "positions"}),
            transform=bool(self.figures) or "transform" in self.tables,
            timeline="timeline" in self.tables,
            positions="positions" in self.tables,
            scan="scan" in self.tables,
        )

    def check(self, inputs: Sequence[Path]) -> None:
        """Refuse now what would fail after the analyses."""
        outputs = [path for path in (self.results, *self.tables.values()) if path]
        check_distinct(outputs)
        for path in outputs:
            check_table(path, self.overwrite, inputs)
        if self.figures:
            if self.figures.is_file():
                raise InputError(f"{self.figures} is a file. Figures go into a folder.")
            self.figures.mkdir(parents=True, exist_ok=True)

    def write(
        self,
        outcomes: Sequence[Analysis | Failure],
        progress: OnProgress,
        series: "SeriesContents | None" = None,
    ) -> list[InputError]:
        """Writes all that can be written, and returns why the rest could not."""
        analyses = [outcome for outcome in outcomes if isinstance(outcome, Analysis)]
        problems = []
        runs = series.runs if series else ()
        places = {run.path: {"sample": run.sample, "bead": run.bead, "rejected": run.rejected} for run in runs}

        def attempt(save: Callable[..., None], *arguments: object) -> None:
            try:
                save(*arguments)
            except (InputError, OSError) as error:
                problems.append(InputError(describe(error)))

        if self.results and (analyses or len(outcomes) > 1):
            attempt(save_results_csv, outcomes, self.results, self.overwrite)
        for name, path in self.tables.items() if analyses else ():
            if name != "positions":
                attempt(
                    save_curve_table, name, analyses, path, self.overwrite, len(outcomes) > 1 or bool(places), places
                )
        stems = [analysis.path.stem.casefold() for analysis in analyses]
        for index, analysis in enumerate(analyses):
            stem = analysis.path.stem + f"_{index + 1}" * (stems.count(stems[index]) > 1)
            if (path := self.tables.get("positions")) and analysis.tracks:
                path = path.with_stem(f"{path.stem}_{stem}") if len(outcomes) > 1 else path
                attempt(self._save_positions, analysis, path, [outcome.path for outcome in outcomes])
            if self.figures:
                progress(f"Drawing {analysis.path.name}", index / len(analyses))
                paths = {
                    self.figures / f"{stem}_{name}.{self.figure_format}": plot for name, plot in analysis.plots.items()
                }
                attempt(self._save_figures, paths)
        return problems

    def _save_positions(self, analysis: Analysis, path: Path, inputs: Sequence[Path]) -> None:
        from .position_table import save_positions_csv

        check_new(path, self.overwrite, inputs)
        save_positions_csv(analysis.tracks, analysis.result.rate, path, self.overwrite, analysis.drive)

    def _save_figures(self, plots: dict[Path, Plot]) -> None:
        for path in plots:
            check_new(path, self.overwrite)
        for path, plot in plots.items():
            save_figure(plot, path, self.overwrite)
