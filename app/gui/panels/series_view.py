"""The series: its main figure and its trend, over the tables of its samples and runs."""

from dataclasses import dataclass

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QSplitter, QTabWidget

from ...results.plots.description import Plot
from ...results.plots.series import MainFigure, main_figure, series_label, series_plot, trend_caption
from ...results.series import Sample, SeriesContents, SeriesRun, Variable
from ...results.series_listing import Listing, run_listing, sample_listing
from ...results.series_statistics import main_parameter, parameter_names
from ...results.series_trend import trend_variable
from ..state.tasks import Task
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.fields import Check, Choice
from ..widgets.keyed_table import KeyedTable
from ..widgets.layout import STRETCH, column, holding, row
from ..widgets.text import Label, Paragraph
from .plot_frame import PlotFrame

Shown = tuple[str, ...] | None


@dataclass(frozen=True)
class _Drawing:
    """All that takes time to work out, which happens away from the window's thread."""

    series: SeriesContents
    parameter: str
    main: MainFigure
    trend: Plot
    caption: str
    samples: Listing
    runs: Listing

    @classmethod
    def of(cls, series: SeriesContents, parameter: str | None, shown: Shown) -> "_Drawing":
        name = parameter if parameter and parameter in parameter_names(series) else main_parameter(series)
        trend = series_plot(series, name), trend_caption(series, name)
        return cls(
            series, name, main_figure(series, shown), *trend, sample_listing(series, name), run_listing(series, name)
        )


class SeriesView(QSplitter):
    selection_changed = pyqtSignal()

    def __init__(self, state: WindowState, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._state, set_axes = state, state.series.set_axes
        self._parameter: str | None = None
        self._task: Task | None = None
        self._asked: tuple[SeriesContents, str | None, Shown] | None = None
        self.series = SeriesContents("")
        self.main: MainFigure | None = None

        self.shown = Choice(
            [], "The samples in the figure. A single one also shows its beads.", lambda _: self._refresh()
        )
        self.moduli, self.msd, self.frame = (PlotFrame(state, theme) for _ in range(3))
        self.caption = Paragraph(role="muted")
        self.caption.setIndent(9)
        self.parameter = Choice([], "The parameter in the trend and in the tables.", self._choose_parameter)
        self.variable = Choice([], "Edit a sample to give it more variables.", self._choose_variable)
        self.log_x = Check("Log x", "Draw the x axis on a logarithmic scale.", lambda on: set_axes(log_x=on))
        self.log_y = Check("Log y", "Draw the y axis on a logarithmic scale.", lambda on: set_axes(log_y=on))
        self.power_law = Check("Power law", "Fit one to each group's means.", lambda on: set_axes(power_law=on))
        self.figures, self.tables = QTabWidget(), QTabWidget()
        plots = row(self.moduli, self.msd, spacing=0)
        plots.setStretch(0, 1)
        plots.setStretch(1, 1)
        self.figures.addTab(holding(column(plots, self.caption, grow=plots, margin=2, spacing=0)), "Moduli and MSD")
        controls = row(Label("Against"), self.variable, self.log_x, self.log_y, self.power_law, STRETCH, spacing=10)
        controls.setContentsMargins(9, 4, 4, 0)
        self.figures.addTab(holding(column(controls, self.frame, grow=self.frame, margin=2, spacing=0)), "Trend")
        self.figures.setCornerWidget(self.shown)
        self.figures.currentChanged.connect(lambda tab: self.shown.setEnabled(tab == 0))
        self.samples, self.runs = KeyedTable(), KeyedTable()
        self.tables.addTab(self.samples, "Samples")
        self.tables.addTab(self.runs, "Runs")
        self.tables.setCornerWidget(self.parameter)
        for choice in (self.shown, self.parameter, self.variable):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
            choice.setMaximumWidth(320)
        self.addWidget(self.figures)
        self.addWidget(self.tables)
        self.setChildrenCollapsible(False)
        self.setSizes([6600, 3400])
        for signal in (self.samples.chosen, self.runs.chosen, self.tables.currentChanged):
            signal.connect(self.selection_changed)
        state.series.changed.connect(self._refresh)
        state.runs.changed.connect(self._refresh)

    @property
    def is_current(self) -> bool:
        return self.series is self._state.series.contents and self._task not in self._state.tasks.running

    @property
    def is_on_samples(self) -> bool:
        return self.tables.currentWidget() is self.samples

    @property
    def selected_samples(self) -> list[Sample]:
        return [self.series.samples[number] for number in self.samples.selected] if self.is_on_samples else []

    @property
    def selected_runs(self) -> list[SeriesRun]:
        """In the table of samples, all the runs of the selected ones."""
        if not self.is_on_samples:
            return [self.series.runs[number] for number in self.runs.selected]
        names = {sample.name for sample in self.selected_samples}
        return [run for run in self.series.runs if run.sample in names]

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._refresh()

    def _choose_parameter(self, name: str) -> None:
        self._parameter = name
        self._refresh()

    def _choose_variable(self, variable: Variable | None) -> None:
        self._state.series.set_axes(variable=variable, by_name=variable is None, log_x=None)

    def _refresh(self) -> None:
        state, series = self._state, self._state.series.contents
        if not self.isVisible():
            return
        if not state.runs.is_active:
            state.series.complete()
        groups = dict.fromkeys(sample.group for sample in series.samples if sample.group)
        members = [(f"Group {g}", tuple(s.name for s in series.samples if s.group == g)) for g in groups]
        self.shown.offer([("All samples", None), *members, *((s.name, (s.name,)) for s in series.samples)])
        asked = series, self._parameter, self.shown.value
        if not (self._asked and self._asked[0] is series and self._asked[1:] == asked[1:]):
            state.tasks.cancel(self._task)
            self._asked, self._task = asked, state.tasks.run(lambda _: _Drawing.of(*asked), self._show)

    def _show(self, drawing: _Drawing) -> None:
        self.series, self.main = series, main = drawing.series, drawing.main
        waiting = "Computing the curves…" if self._state.series.is_completing else "" if series.runs else None
        for frame, plot, name in zip((self.moduli, self.msd), main.plots, ("G′ and G″", "The MSD"), strict=True):
            empty = f"{name} of each sample will appear here." if waiting is None else "No run determines this."
            frame.show_plot(plot, waiting or empty)
        self.caption.say(main.caption if series.counted() and not waiting else "")
        self.frame.show_plot(
            drawing.trend, "No sample has a value here." if series.runs else "Measured runs appear here."
        )
        self.frame.footnote.say(drawing.caption)

        self.parameter.offer((series_label(series, name), name) for name in parameter_names(series) or ["viscosity"])
        self.parameter.show_value(drawing.parameter)
        self.variable.offer([*((str(variable), variable) for variable in series.variables), ("Sample", None)])
        self.variable.show_value(variable := trend_variable(series))
        self.log_x.setChecked(drawing.trend.x.log)
        self.log_y.setChecked(drawing.trend.y.log)
        self.power_law.setChecked(series.axes.power_law)
        for check in (self.log_x, self.power_law):
            check.setEnabled(variable is not None)
        self.samples.show_keyed(*drawing.samples, [sample.name for sample in series.samples])
        self.runs.show_keyed(*drawing.runs, [run.path for run in series.runs])
        self.selection_changed.emit()
