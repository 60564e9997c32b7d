"""The menu bar and the toolbar."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu, QMenuBar, QSizePolicy, QToolBar, QWidget

from ..results.wording import shortened
from ..version import software
from .commands import Commands, action
from .panels.instrument import Instrument
from .state.simulated_samples import SIMULATED_SAMPLES
from .state.window_state import WindowState
from .steps.dock import StepDock
from .theme import CHOICES, Theme
from .widgets.fields import ActionButton, Choice
from .widgets.layout import holding, row
from .widgets.text import Label, set_role


class RecentMenu(QMenu):
    def __init__(self, parent: QWidget, state: WindowState, commands: Commands) -> None:
        super().__init__("Open recent", parent)
        self._preferences, self._open = state.preferences, commands.open_path
        self.setToolTipsVisible(True)
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        for path in self._preferences.recent:
            # A single & would mark a key, and be lost from the name.
            text = shortened(f"{path.name}  ({path.parent.name})", 80).replace("&", "&&")
            self.addAction(action(self, text, "", str(path), partial(self._open, path)))
        if self.isEmpty() and (nothing := self.addAction("Nothing yet")):
            nothing.setEnabled(False)


class MenuBar(QMenuBar):
    def __init__(
        self,
        window: QWidget,
        state: WindowState,
        theme: Theme,
        commands: Commands,
        steps: StepDock,
        instrument: Instrument,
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
        about = action(self, "About rheotrap", "", "", _about(state))
        self.recent = RecentMenu(self, state, commands)
        self._add(
            "&File", c.open, c.open_folder, self.recent.menuAction(), c.show_folder, c.rheometer, c.back, None, quit_
        )
        self._add(
            "&Run", c.start, c.next_bead, c.extend, c.reject, c.review_last, c.design_drive, None, c.full_field, c.play
        )
        self._add("&View", *steps.switches, None, *docks, reset, None, *themes.actions())
        self._add("&Help", c.explain, c.bug_report, c.shortcut, about)

    def _add(self, title: str, *entries: QAction | None) -> None:
        menu = QMenu(title, self)
        for entry in entries:
            if entry:
                menu.addAction(entry)
            else:
                menu.addSeparator()
        self.addMenu(menu)


def _about(state: WindowState) -> Callable[[], None]:
    return lambda: state.notices.tell("about", f"{software()}: microrheology with optical tweezers.")


class ToolBar(QToolBar):
    def __init__(self, state: WindowState, commands: Commands, steps: StepDock) -> None:
        super().__init__("Toolbar")
        self.setObjectName("Toolbar")
        self.setMovable(False)
        self._state = state
        self.start, self.next_bead = ActionButton(commands.start, "primary"), ActionButton(commands.next_bead)
        self.start.setMinimumWidth(96)
        self.open, self.back = ActionButton(commands.open), ActionButton(commands.back)
        self.simulated_sample = Choice(
            ((name, name) for name in SIMULATED_SAMPLES),
            "No real camera is in use. The simulated bead has a radius of 1 µm, at 22 °C, and a pixel is 100 nm.",
            state.rig.choose_simulated_sample,
        )
        self.simulated_sample.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self._simulator = holding(row(Label("Simulating", "muted"), self.simulated_sample))
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for button in (self.start, self.next_bead, self.open):
            self.addWidget(button)
        self.addSeparator()
        self.addActions(steps.switches)
        self.addWidget(spacer)
        self.addWidget(holding(row(self._simulator, self.back)))
        for signal in (state.rig.changed, state.rig.camera_changed, state.runs.changed, state.review.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state = self._state
        self._simulator.setVisible(state.rig.is_simulated and state.review.file is None)
        set_role(self.start, "stop" if state.runs.is_active else "primary")
        self.simulated_sample.show_value(state.rig.simulated_sample)
        self.simulated_sample.setEnabled(not state.runs.is_active)
        self.back.setVisible(state.review.file is not None)
