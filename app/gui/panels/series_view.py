"""The series: a parameter against concentration, its means by sample, and every run."""

from dataclasses import dataclass

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QSplitter

from ...results.plots.description import Plot
from ...results.plots.series import series_plot
from ...results.series import SeriesContents, SeriesRun
from ...results.series_statistics import parameter_names, summarise
from ...results.wording import model_label, parameter_label, status
from ...units import format_estimate, format_number, format_value
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.fields import Choice
from ..widgets.layout import Card, column, holding
from ..widgets.table import Rows, TableView
from ..widgets.text import Label
from .plot_frame import PlotFrame


@dataclass(frozen=True)
class _SeriesTables:
    series: SeriesContents
    parameter: str
    plot: Plot
    samples: Rows
    runs: Rows


class SeriesView(QSplitter):
    selection_changed = pyqtSignal()

    def __init__(self, state: WindowState, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._state = state
        self._runs: tuple[SeriesRun, ...] = ()
        self.parameter = Choice([], "The parameter to tabulate and plot.", lambda _: self._refresh())
        self.parameter.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.frame = PlotFrame(state, theme, self.parameter)
        self.samples, self.runs = TableView(), TableView()
        card = Card()
        card.setLayout(column(self.frame, margin=2))
        self.addWidget(card)
        for heading, table in (("Samples", self.samples), ("Runs", self.runs)):
            self.addWidget(holding(column(Label(heading, "heading"), table, spacing=2)))
        self.setChildrenCollapsible(False)
        self.setSizes([4600, 2200, 3200])
        if selection := self.runs.selectionModel():
            selection.currentRowChanged.connect(self.selection_changed)
        state.series.changed.connect(self._refresh)

    @property
    def selected(self) -> SeriesRun | None:
        index = self.runs.currentIndex().row()
        return self._runs[index] if 0 <= index < len(self._runs) else None

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            series = self._state.series.contents
            self.parameter.offer((parameter_label(name), name) for name in parameter_names(series) or ["viscosity"])
            parameter = self.parameter.value
            self._state.tasks.run(lambda _: _sheet(series, parameter), self._show)

    def _show(self, sheet: _SeriesTables) -> None:
        series, label = sheet.series, parameter_label(sheet.parameter)
        if series is self._state.series.contents and sheet.parameter == self.parameter.value:
            self._runs = series.runs
            self.frame.show_plot(sheet.plot, "Measured runs appear here, against their sample's concentration.")
            amount = f"Concentration ({series.concentration_unit})"
            headings = "Sample", amount, "Beads", "Mean (95% interval)", "SD between beads", "Fit error (SD)"
            self.samples.show_rows(headings, sheet.samples)
            headings = "Sample", "Bead", f"{label} (95% interval)", "Model", "Status", "Notes", "File"
            self.runs.show_rows(headings, sheet.runs)
            self.selection_changed.emit()


def _sheet(series: SeriesContents, parameter: str) -> _SeriesTables:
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
    return _SeriesTables(series, parameter, series_plot(series, parameter), samples, runs)


def _run_row(run: SeriesRun, parameter: str) -> tuple[str, ...]:
    result = run.result
    estimate = result.parameters.get(parameter) if result else None
    first = f": {result.warnings[0].message}" if result and result.warnings and not run.rejected else ""
    return (
        run.sample,
        str(run.bead),
        format_estimate(estimate) if estimate else "",
        model_label(result.model) if result else "",
        status(result, run.rejected) + first,
        run.notes,
        run.path.name,
    )
