"""A plot that follows the readings, at no cost while it is hidden."""

from pathlib import Path

import pyqtgraph as pg
from PyQt6.QtGui import QColor, QShowEvent

from ...errors import describe
from ...results.plots.description import Plot
from ..state.readings import Readings
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.fields import Choice
from ..widgets.throttle import Throttle
from .catalogue import TRACE, Tab
from .plot_frame import PlotFrame


class PlotTab(PlotFrame):
    def __init__(self, state: WindowState, theme: Theme, tab: Tab) -> None:
        self.choice = Choice(tab.views.items(), "What to plot.", lambda _: self._redraw())
        self.choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        super().__init__(state, theme, self.choice)
        self.choice.setVisible(len(tab.views) > 1)
        self.tab = tab
        self._drawn: Readings | None = None
        self._is_busy = False
        self._throttle = Throttle(self, tab.interval, self._refresh)
        state.readings_changed.connect(self._request)

    @property
    def is_current(self) -> bool:
        return self._drawn is self._state.readings and not self._is_busy

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._throttle.now()

    def write(self, plot: Plot, path: Path) -> None:
        state, table = self._state, self.tab.table
        of_steps = table == "histogram" and state.review.analysis and state.review.analysis.displacements
        if table == "curves" or of_steps or path.suffix.lower() != ".csv":
            super().write(plot, path)
        elif source := state.review.dataset if state.review.file else state.runs.last_path:
            state.exports.positions(source, path, table == "histogram")
        else:
            text = "The plot shows only some of the positions. All of them can be saved once the run has ended."
            state.notices.tell("saved", text, is_alarm=True)

    def _redraw(self) -> None:
        self._drawn = None
        self._throttle.now()

    def _request(self) -> None:
        if self._drawn is not self._state.readings and self.isVisible():
            self._throttle.request()

    def _refresh(self) -> None:
        readings, draw = self._state.readings, self.choice.value
        if self._is_busy or readings is self._drawn or not self.isVisible():
            return
        self._drawn, self._is_busy = readings, True
        self._state.tasks.run(
            lambda _: draw(readings),
            lambda plot: self._finish(plot, _why_empty(readings)),
            otherwise=lambda error: self._finish(None, describe(error)),
        )

    def _finish(self, drawn: Plot | tuple[Plot, str] | None, reason: str) -> None:
        plot, footnote = drawn if isinstance(drawn, tuple) else (drawn, "")
        self.footnote.say(footnote)
        self._is_busy = False
        self.show_plot(plot, f"{self.tab.tip}\n{reason}".strip())
        if self._drawn is None:  # Another view was chosen meanwhile.
            self._throttle.now()
        self._request()


def _why_empty(readings: Readings) -> str:
    if readings.is_running or (readings.analysis and not readings.growth):
        return "Waiting for data…"
    return "There is none for these data." if readings.result else ""


class TraceTab(PlotTab):
    """In review it shows the whole file, with the frame being played and a stretch to drag."""

    def __init__(self, state: WindowState, theme: Theme) -> None:
        super().__init__(state, theme, TRACE)
        self.stretch = pg.LinearRegionItem(swapMode="block")
        self.playhead = pg.InfiniteLine()
        for item in (self.stretch, self.playhead):
            self.view.box.addItem(item, ignoreBounds=True)
            item.setZValue(10)
            item.hide()
        self._was_review = False
        self.stretch.sigRegionChangeFinished.connect(self._choose_stretch)
        state.review.changed.connect(self._follow_review)
        theme.changed.connect(self._recolour)
        self._recolour()

    def show_plot(self, plot: Plot | None, reason: str) -> None:
        super().show_plot(plot, reason)
        if plot:
            readings = self._state.readings
            for item in (self.stretch, self.playhead):
                item.setVisible(plot is readings.whole_trace)
            replay, dataset = self._state.player.replay, self._state.review.dataset
            if replay and dataset:
                self.playhead.setValue(dataset.trajectory.duration * replay.index / max(replay.length, 1))

    def _follow_review(self) -> None:
        review = self._state.review
        if self._was_review != (review.file is not None):
            self._was_review = review.file is not None
            self.choice.setCurrentIndex(self.choice.count() - 1 if self._was_review else 0)
        if review.dataset and not any(line.moving for line in self.stretch.lines) and not self.stretch.moving:
            duration = review.dataset.trajectory.duration
            self.stretch.blockSignals(True)
            self.stretch.setBounds((0, duration))
            self.stretch.setRegion((review.settings.start or 0, review.settings.end or duration))
            self.stretch.blockSignals(False)
            self._recolour()

    def _choose_stretch(self) -> None:
        review = self._state.review
        start, end = (round(float(edge), 3) for edge in self.stretch.getRegion())  # type: ignore[arg-type]
        if review.dataset and end > start:
            review.change(start=start or None, end=end if end < review.dataset.trajectory.duration - 1e-3 else None)

    def _recolour(self) -> None:
        colours = self._theme.colours
        tint = QColor(colours.good)
        settings = self._state.review.settings
        tint.setAlpha(40 if settings.start or settings.end else 0)
        self.stretch.setBrush(tint)
        self.stretch.setHoverBrush(tint)
        for line in self.stretch.lines:
            line.setPen(pg.mkPen(colours.good, width=3))
            line.setHoverPen(pg.mkPen(colours.good, width=6))
        self.playhead.setPen(pg.mkPen(colours.text))
