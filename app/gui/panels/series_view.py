"""The series: a parameter against concentration, its means by sample, and every run."""

from dataclasses import dataclass

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QSplitter

from ...files.plots.description import Plot
from ...files.plots.series import series_plot
from ...files.series import Run, SeriesContents
from ...files.series_statistics import parameter_names, summarise
from ...files.wording import model_label, parameter_label
from ...units import format_estimate, format_number, format_value
from ..state.bench import Bench
from ..theme import Theme
from ..widgets.fields import Choice
from ..widgets.layout import Card, column, holding
from ..widgets.table import Rows, Table
from ..widgets.text import Label
from .plot_frame import PlotFrame


@dataclass(frozen=True)
class _Sheet:
    series: SeriesContents
    parameter: str
    plot: Plot
    samples: Rows
    runs: Rows


class SeriesView(QSplitter):
    selection_changed = pyqtSignal()

    def __init__(self, bench: Bench, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._bench = bench
        self._runs: tuple[Run, ...] = ()
        self.parameter = Choice([], "The parameter to tabulate and plot.", lambda _: self._refresh())
        self.parameter.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.frame = PlotFrame(bench, theme, self.parameter)
        self.samples, self.runs = Table(), Table()
        card = Card()
        card.setLayout(column(self.frame, margin=2))
        self.addWidget(card)
        for heading, table in (("Samples", self.samples), ("Runs", self.runs)):
            self.addWidget(holding(column(Label(heading, "heading"), table, spacing=2)))
        self.setChildrenCollapsible(False)
        self.setSizes([4600, 2200, 3200])
        if selection := self.runs.selectionModel():
            selection.currentRowChanged.connect(self.selection_changed)
        bench.notebook.changed.connect(self._refresh)

    @property
    def selected(self) -> Run | None:
        index = self.runs.currentIndex().row()
        return self._runs[index] if 0 <= index < len(self._runs) else None

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            series = self._bench.notebook.contents
            self.parameter.offer((parameter_label(name), name) for name in parameter_names(series) or ["viscosity"])
            parameter = self.parameter.value
            self._bench.tasks.run(lambda _: _sheet(series, parameter), self._show)

    def _show(self, sheet: _Sheet) -> None:
        series, label = sheet.series, parameter_label(sheet.parameter)
        if series is self._bench.notebook.contents and sheet.parameter == self.parameter.value:
            self._runs = series.runs
            self.frame.show_plot(sheet.plot, "Measured runs appear here, against their sample's concentration.")
            amount = f"Concentration ({series.concentration_unit})"
            headings = "Sample", amount, "Beads", "Mean (95% interval)", "SD between beads", "Fit error (SD)"
            self.samples.show_rows(headings, sheet.samples)
            headings = "Sample", "Bead", f"{label} (95% interval)", "Model", "Status", "Notes", "File"
            self.runs.show_rows(headings, sheet.runs)
            self.selection_changed.emit()


def _sheet(series: SeriesContents, parameter: str) -> _Sheet:
    samples = [
        (
            summary.sample.name,
            "" if summary.sample.concentration is None else format_number(summary.sample.concentration, 5),
            str(summary.beads),
            format_estimate(summary.mean),
            "needs two beads" if summary.scatter is None else format_value(summary.scatter, summary.mean.unit, 2),
            format_value(summary.fit_error, summary.mean.unit, 2),
        )
        for summary in summarise(series, parameter)
    ]
    runs = [_run_row(run, parameter) for run in series.runs]
    return _Sheet(series, parameter, series_plot(series, parameter), samples, runs)


def _run_row(run: Run, parameter: str) -> tuple[str, ...]:
    result = run.result
    estimate = result.parameters.get(parameter) if result else None
    status = "No result" if result is None else f"⚠ {result.warnings[0].message}" if result.warnings else "Good"
    return (
        run.sample,
        str(run.bead),
        format_estimate(estimate) if estimate else "",
        model_label(result.model) if result else "",
        f"Rejected: {run.rejected}" if run.rejected else status,
        run.notes,
        run.path.name,
    )
