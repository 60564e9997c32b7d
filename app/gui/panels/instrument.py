"""The first screen: the image, the answer and the time left, with the plots in two docks below."""

from PyQt6.QtCore import QByteArray, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QMainWindow, QSplitter, QTabWidget, QWidget

from ..commands import Commands
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.dock import Dock
from ..widgets.layout import column, holding
from ..widgets.text import tooltip
from ..widgets.throttle import Throttle
from .answer import AnswerCard
from .catalogue import FLUID, MOTION
from .details import Details
from .monitor import MonitorCard
from .plot_tab import PlotTab, TraceTab
from .viewer import Viewer

LEAST_SHARE_OF_CARDS = 0.26


class PlotDock(Dock):
    def __init__(self, title: str, plots: list[PlotTab]) -> None:
        super().__init__(title, can_float=True)
        self.tabs = QTabWidget()
        for plot in plots:
            self.add(plot, plot.tab.name, plot.tab.tip)
        self.setWidget(self.tabs)

    def add(self, page: QWidget, name: str, tip: str) -> None:
        self.tabs.setTabToolTip(self.tabs.addTab(page, name), tooltip(tip))


class Instrument(QMainWindow):
    def __init__(self, state: WindowState, theme: Theme, commands: Commands) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self._state = state
        self.viewer, self.answer, self.monitor = Viewer(state, commands), AnswerCard(), MonitorCard(commands)
        self.trace, self.details = TraceTab(state, theme), Details(state)
        motion, fluid = ([PlotTab(state, theme, tab) for tab in tabs] for tabs in (MOTION, FLUID))
        self.plots = {plot.tab.name: plot for plot in (self.trace, *motion, *fluid)}
        self.docks = PlotDock("The bead's motion", [self.trace, *motion]), PlotDock("The fluid", fluid)
        self.docks[1].add(self.details, "Details", "Every parameter, correction and setting behind the answer.")

        self.splitter = QSplitter()
        self.splitter.setChildrenCollapsible(False)
        self.splitter.addWidget(self.viewer)
        self._beside = column(self.monitor, grow=self.monitor)
        self._cards = column(self.answer, self._beside, grow=self.answer)
        self.splitter.addWidget(holding(self._cards))
        self.setCentralWidget(self.splitter)
        self._before_enlarging: tuple[QByteArray, QByteArray] | None = None
        self._height = 0
        self._lent = 0
        """The height that the cards have given to the plots while there is no image."""
        self._fitted_to: object = None
        self.arrange()
        # Numbers that change faster than this cannot be read.
        state.readings_changed.connect(Throttle(self, 0.2, self._refresh).request)
        self._refresh()

    def arrange(self) -> None:
        """As on the first day."""
        self._before_enlarging, self._lent, self._fitted_to = None, 0, None
        for dock in self.docks:
            dock.setFloating(False)
            self.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, dock)
            dock.show()
        self.resizeDocks(self.docks, [self.width() // 2] * 2, Qt.Orientation.Horizontal)
        self.resizeDocks(self.docks, [round(0.54 * self.height())] * 2, Qt.Orientation.Vertical)
        self.splitter.setSizes([3600, 6400])

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        """Qt would give all new height to the image and the cards. The plots make better use of most of it."""
        # The event's old size is lost when the window was resized while this page was hidden.
        gain, self._height = self._height and round(0.62 * (self.height() - self._height)), self.height()
        self._grow_plots(gain)

    def _grow_plots(self, gain: int) -> int:
        """Returns what they did gain, which is less where the cards cannot shrink that far."""
        before = self.splitter.height()
        area = Qt.DockWidgetArea.BottomDockWidgetArea
        below = [d for d in self.docks if not (d.isHidden() or d.isFloating()) and self.dockWidgetArea(d) is area]
        if gain and below:
            self.resizeDocks(below, [dock.height() + gain for dock in below], Qt.Orientation.Vertical)
            if layout := self.layout():
                layout.activate()
        return before - self.splitter.height()

    def take_back_height(self) -> None:
        self._grow_plots(-self._lent)
        self._lent, self._fitted_to = 0, None

    def _lend_height(self) -> None:
        """Side by side, the cards need less. They are fitted once to each analysis, and can be dragged after it."""
        analysis = self._shown.analysis
        if self._shown.has_images:
            self.take_back_height()
        elif analysis and analysis is not self._fitted_to and self.isVisible():
            least = round(LEAST_SHARE_OF_CARDS * self.height()), self.splitter.minimumSizeHint().height()
            spare = self.splitter.height() - max(self.answer.needed_height(), *least)
            self._lent += self._grow_plots(max(spare, -self._lent))
            self._fitted_to = analysis

    def enlarge_image(self, wanted: bool) -> None:
        """Put the plots aside for a while, or bring them back as they were."""
        if wanted and self._before_enlarging is None:
            self.take_back_height()
            self._before_enlarging = self.saveState(), self.splitter.saveState()
            for dock in self.docks:
                dock.hide()
            self.splitter.setSizes([6400, 3600])
        elif not wanted and self._before_enlarging is not None:
            docks, splitter = self._before_enlarging
            self._before_enlarging = None
            self.restoreState(docks)
            self.splitter.restoreState(splitter)

    @property
    def is_behind(self) -> bool:
        """Whether the cards have yet to show the newest answer."""
        shown, newest = self._shown, self._state.readings
        return (shown.result, shown.problem, shown.is_running) != (newest.result, newest.problem, newest.is_running)

    def _make_room(self, has_images: bool) -> None:
        """A file of bare positions needs no picture, so the answer gets its place."""
        if has_images == self.viewer.isHidden():
            self.viewer.setVisible(has_images)
            self.monitor.stand_upright(not has_images)
            self._cards.setDirection(
                QBoxLayout.Direction.TopToBottom if has_images else QBoxLayout.Direction.LeftToRight
            )
            self._cards.setStretch(0, 2)
            self._cards.setStretch(1, int(not has_images))
            (self.viewer.rows if has_images else self._beside).addWidget(self.viewer.transport)

    def _refresh(self) -> None:
        self._shown = self._state.readings
        self._make_room(self._shown.has_images)
        self.answer.show_readings(self._state.readings)
        self.monitor.show_readings(self._state.readings)
        self._lend_height()
