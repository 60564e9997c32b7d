"""Tables, figures and reports. Each is written in the background, under a name that no file has."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ....analysis import Waveform
from ...files.output import unused
from ...files.series import Series
from ...measurement import offline
from ...measurement.opening import Overrides
from ...results.analysed import Analysis, Failure, Request
from ...results.plots.description import Plot
from ...results.plots.positions import histogram_plot
from ...results.plots.series import main_figure
from ...results.series import SeriesContents
from .notices import Notices
from .tasks import Task, Tasks


def _left_out(failures: Sequence[Failure]) -> str:
    return "".join(f" {failure.path.name} is left out: {failure.error}" for failure in failures[:3])


def _completed(series: Series, task: Task) -> tuple[SeriesContents, str]:
    failures = offline.complete_curves(series, progress=task.report)
    return series.contents(), _left_out(failures)


class ExportTasks:
    def __init__(self, tasks: Tasks, notices: Notices) -> None:
        self._tasks, self._notices = tasks, notices

    def plot(self, plot: Plot, path: Path) -> None:
        """As a figure, or as numbers if `path` ends in .csv."""

        def write(out: Path, _task: Task) -> None:
            from ...files.figures import save_figure, save_plot_csv

            (save_plot_csv if out.suffix.lower() == ".csv" else save_figure)(plot, out)

        self._save(path, write)

    def positions(self, source: "offline.Dataset | Path", path: Path, as_histogram: bool = False) -> None:
        """All of them, whatever a plot shows."""

        def write(out: Path, task: Task) -> None:
            from ....analysis import cleaned
            from ...files.figures import save_plot_csv
            from ...files.position_table import save_positions_csv
            from ...measurement.offline.analysing import stretch_of

            dataset = offline.load(source, progress=task.report) if isinstance(source, Path) else source
            if as_histogram:
                save_plot_csv(histogram_plot(cleaned(stretch_of(dataset)).positions), out)
            else:
                save_positions_csv(dataset.tracks, dataset.trajectory.rate, out, drive=dataset.trajectory.drive)

        self._save(path, write)

    def waveform(self, waveform: Waveform, path: Path) -> None:
        from ...files.waveforms import save_waveform

        self._save(path, lambda out, _: save_waveform(waveform, out))

    def result(self, analysis: Analysis, path: Path) -> None:
        from ...files.result_table import save_results_csv

        self._save(path, lambda out, _: save_results_csv([analysis], out))

    def moduli(self, analysis: Analysis, path: Path) -> None:
        from ...files.curve_tables import save_curve_table

        self._save(path, lambda out, _: save_curve_table("moduli", [analysis], out))

    def series_table(self, series: SeriesContents, table: str, path: Path) -> None:
        from ...files.series_tables import save_series_table

        self._save(path, lambda out, _: save_series_table(series, out, table))

    def main_figure(self, folder: Path, only: Sequence[str] | None, path: Path) -> None:
        """As a figure, or as numbers if `path` ends in .csv."""

        def write(out: Path, task: Task) -> str:
            from ...files.figures import save_figure
            from ...files.series_tables import MAIN_FIGURE, save_series_table

            series, remark = _completed(Series(folder), task)
            if out.suffix.lower() == ".csv":
                samples = tuple(sample for sample in series.samples if only is None or sample.name in only)
                save_series_table(replace(series, samples=samples), out, *MAIN_FIGURE)
            else:
                save_figure(main_figure(series, only).plots, out)
            return remark

        self._save(path, write)

    def workbook(self, folder: Path, path: Path) -> None:
        def write(out: Path, task: Task) -> str:
            from ...files.series_tables import save_workbook

            series, remark = _completed(stored := Series(folder), task)
            save_workbook(series, stored.profiles(), out)
            return remark

        self._save(path, write)

    def report(self, source: Path, overrides: Overrides, request: Request, path: Path) -> None:
        def write(out: Path, task: Task) -> str:
            failures = offline.write_report([source], out, overrides, request, progress=task.report)
            return _left_out(failures)

        self._save(path, write)

    def _save(self, path: Path, write: Callable[[Path, Task], str | None]) -> None:
        def work(task: Task) -> str:
            out = unused(path)
            remark = write(out, task) or ""
            return f"Saved {out}." + (f" {path.name} exists, and was left as it is." if out != path else "") + remark

        self._tasks.run(work, lambda message: self._notices.tell("saved", message), f"Writing {path.name}")
