"""The main window: it puts the parts in their places, and remembers where they were."""

from pathlib import Path

from PyQt6.QtCore import QByteArray, Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QMainWindow, QStackedWidget

from ...fake_hardware import Simulation
from .commands import Commands
from .dialogs.importing import StackQuestion, ask_about_file
from .menus import MenuBar, ToolBar
from .panels.banners import Banners
from .panels.instrument import Instrument
from .panels.series_view import SeriesView
from .panels.status_bar import StatusBar
from .state.preferences import Folders
from .state.window_state import WindowState
from .steps.dock import StepDock
from .theme import Theme
from .widgets.fields import TextField
from .widgets.layout import column, holding

FIRST_SIZE = 1280, 760


class MainWindow(QMainWindow):
    def __init__(self, folders: Folders, simulation: Simulation, path: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("rheotrap")
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.state = state = WindowState(self, folders, simulation)
        self.theme = theme = Theme(state.preferences.get("theme", "system"), self)
        self.commands = commands = Commands(self, state)
        self.instrument, self.series = Instrument(state, theme, commands), SeriesView(state, theme)
        self.steps = StepDock(state, theme, commands, self.series)
        self.toolbar, self.banners, self.status = ToolBar(state, commands, self.steps), Banners(state), StatusBar(state)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.instrument)
        self._pages.addWidget(self.series)
        centre = column(self.banners, self._pages, grow=self._pages)
        centre.setContentsMargins(6, 2, 6, 0)
        self.setCentralWidget(holding(centre))
        self.setMenuBar(MenuBar(self, state, theme, commands, self.steps, self.instrument))
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.steps)
        self._is_closed = False

        self.steps.turned.connect(self._show_page)
        commands.series_opened.connect(lambda: self.steps.turn_to(self.steps.publish))
        state.review.opened.connect(lambda: self.steps.turn_to(self.steps.review))
        state.review.needs_stack.connect(lambda path, names: StackQuestion(self, state, path, names).open())
        state.review.needs_input.connect(lambda question: ask_about_file(self, state, question))
        state.runs.started.connect(self._show_run)
        self._restore()
        self.toolbar.start.setFocus()
        QTimer.singleShot(0, lambda: commands.open_path(path) if path else state.camera.ensure_connected())

    def dragEnterEvent(self, a0: QDragEnterEvent | None) -> None:
        if a0 and _dropped(a0):
            a0.acceptProposedAction()

    def dropEvent(self, a0: QDropEvent | None) -> None:
        self.commands.open_path(_dropped(a0) if a0 else None)

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if isinstance(field := self.focusWidget(), TextField):
            field.commit()
        preferences, page = self.state.preferences, self.steps.current
        preferences.set("theme", self.theme.choice)
        preferences.set("step", page.name if page and page.needs_camera else "")
        self.instrument.enlarge_image(False)
        self.instrument.take_back_height()
        preferences.set("geometry", self.saveGeometry())
        for name, part in self._remembered():
            preferences.set(name, part.saveState())
        self.state.save()
        self.hide()  # What is left may be a fit that cannot be interrupted.
        self.state.close()
        for timer in self.findChildren(QTimer):
            timer.stop()

    def _remembered(self) -> tuple:
        instrument = self.instrument
        return ("window", self), ("plots", instrument), ("top", instrument.splitter), ("series", self.series)

    def _restore(self) -> None:
        preferences = self.state.preferences
        if not self.restoreGeometry(preferences.get("geometry", QByteArray())) and (screen := self.screen()):
            room = screen.availableGeometry()
            self.resize(min(FIRST_SIZE[0], room.width()), min(FIRST_SIZE[1], room.height() - 40))
        is_restored = all([part.restoreState(preferences.get(name, QByteArray())) for name, part in self._remembered()])
        self.steps.hide()

        def once_shown() -> None:
            if not is_restored:
                self.instrument.arrange()
            self.steps.turn_to({page.name: page for page in self.steps.pages}.get(preferences.get("step", "")))

        QTimer.singleShot(0, once_shown)

    def _show_page(self) -> None:
        steps, state = self.steps, self.state
        self._pages.setCurrentWidget(self.series if steps.current is steps.publish else self.instrument)
        self.instrument.enlarge_image(steps.current in (steps.set_up, steps.trap) and not state.runs.is_active)

    def _show_run(self) -> None:
        if self.steps.current not in (None, self.steps.calibrate):
            self.steps.turn_to(self.steps.measure)


def _dropped(event: QDropEvent) -> Path | None:
    data = event.mimeData()
    return next((Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()), None)
