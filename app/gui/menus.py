"""The menu bar and the toolbar."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QWidget

from .commands import Commands, action
from .panels.instrument import Instrument
from .state.bench import Bench
from .state.slides import SLIDES
from .steps.dock import StepDock
from .theme import CHOICES, Theme
from .widgets.fields import ActionButton, Choice
from .widgets.layout import holding, row
from .widgets.text import Label, set_role


class MenuBar(QMenuBar):
    def __init__(
        self, window: QWidget, bench: Bench, theme: Theme, commands: Commands, steps: StepDock, instrument: Instrument
    ) -> None:
        super().__init__()
        c = commands
        quit_ = action(self, "Quit", "Ctrl+Q", "A running measurement is saved first", window.close)
        themes = QActionGroup(self)
        for choice in CHOICES:
            entry = action(themes, f"{choice.capitalize()} theme", "", "", partial(theme.choose, choice))
            entry.setCheckable(True)
            entry.setChecked(choice == theme.choice)
            themes.addAction(entry)
        docks = [dock.toggleViewAction() for dock in instrument.docks]
        reset = action(self, "Reset the layout", "", "Put the panels back as they were at first", instrument.arrange)
        about = action(self, "About rheotrap", "", "", _about(bench))
        self._add("&File", c.open, c.open_folder, c.rheometer, c.back, None, quit_)
        self._add("&Run", c.start, c.next_bead, c.reject, c.review_last, None, c.full_field, c.play)
        self._add("&View", *steps.switches, None, *docks, reset, None, *themes.actions())
        self._add("&Help", about)

    def _add(self, title: str, *entries: QAction | None) -> None:
        menu = QMenu(title, self)
        for entry in entries:
            if entry:
                menu.addAction(entry)
            else:
                menu.addSeparator()
        self.addMenu(menu)


def _about(bench: Bench) -> Callable[[], None]:
    return lambda: bench.notices.tell("about", f"rheotrap {version('rheotrap')}: microrheology with optical tweezers.")


class ToolBar(QToolBar):
    def __init__(self, bench: Bench, commands: Commands, steps: StepDock) -> None:
        super().__init__("Toolbar")
        self.setObjectName("Toolbar")
        self.setMovable(False)
        self._bench = bench
        self.start, self.next_bead = ActionButton(commands.start, "primary"), ActionButton(commands.next_bead)
        self.start.setMinimumWidth(96)
        self.open, self.back = ActionButton(commands.open), ActionButton(commands.back)
        self.slide = Choice(
            ((name, name) for name in SLIDES),
            "No real camera is in use. The simulated bead has a radius of 1 µm, at 22 °C, and a pixel is 100 nm.",
            bench.rig.choose_slide,
        )
        self.slide.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._simulator = holding(row(Label("Simulating", "muted"), self.slide))
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for button in (self.start, self.next_bead, self.open):
            self.addWidget(button)
        self.addSeparator()
        self.addActions(steps.switches)
        self.addWidget(spacer)
        self.addWidget(holding(row(self._simulator, self.back)))
        for signal in (bench.rig.changed, bench.rig.camera_changed, bench.runs.changed, bench.review.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        bench = self._bench
        self._simulator.setVisible(bench.rig.is_simulated and bench.review.file is None)
        set_role(self.start, "stop" if bench.runs.is_active else "primary")
        self.slide.show_value(bench.rig.slide)
        self.slide.setEnabled(not bench.runs.is_active)
        self.back.setVisible(bench.review.file is not None)
