"""The dock that shows one step's controls, or stays out of the way."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QStackedWidget

from ..commands import Commands, action
from ..panels.series_view import SeriesView
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.dock import Dock
from ..widgets.layout import scrolling
from .calibrate import CalibratePage
from .measure import MeasurePage
from .page import Page
from .publish import PublishPage
from .review import ReviewPage
from .set_up import SetUpPage
from .trap import TrapPage


class StepDock(Dock):
    turned = pyqtSignal()

    def __init__(self, state: WindowState, theme: Theme, commands: Commands, series: SeriesView) -> None:
        super().__init__("Steps", can_float=False)
        self._state = state
        self.set_up, self.trap = SetUpPage(state, commands), TrapPage(state, commands, theme)
        self.calibrate, self.measure = CalibratePage(state, commands), MeasurePage(state, commands)
        self.review, self.publish = ReviewPage(state, commands), PublishPage(state, commands, series)
        self.pages: list[Page] = [self.set_up, self.trap, self.calibrate, self.measure, self.review, self.publish]
        self.current: Page | None = None
        self._stack = QStackedWidget()
        self.switches = []
        for number, page in enumerate(self.pages, 1):
            self._stack.addWidget(scrolling(page))
            switch = action(self, f"{number}  {page.name}", f"Ctrl+{number}", page.purpose, partial(self._toggle, page))
            switch.setCheckable(True)
            self.switches.append(switch)
        self._stack.setMinimumWidth(max(page.minimumSizeHint().width() for page in self.pages) + 18)
        self.setWidget(self._stack)
        self.closer.clicked.connect(lambda: self.turn_to(None))

    def turn_to(self, page: Page | None) -> None:
        self.current = page
        for switch, each in zip(self.switches, self.pages, strict=True):
            switch.setChecked(each is page)
        if page:
            self._stack.setCurrentIndex(self.pages.index(page))
            self.setWindowTitle(page.name)
        self.setVisible(page is not None)
        self.turned.emit()

    def _toggle(self, page: Page) -> None:
        if page.needs_camera and page is not self.current and self._state.review.file:
            self._state.show_camera()
        self.turn_to(None if page is self.current else page)
