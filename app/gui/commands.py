"""What the menus, the toolbar and the shortcuts can do, and when."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QObject, QUrl, pyqtSignal
from PyQt6.QtGui import QAction, QDesktopServices, QKeySequence
from PyQt6.QtWidgets import QWidget

from ..errors import USER_ERRORS, InputError
from ..files.series import Series
from ..files.series_folder import is_series
from ..measurement.lab_rules import Purpose
from ..shortcut import make_shortcut
from ..units import format_duration
from .dialogs.files import ask_for_file, ask_for_folder, ask_where_to_save
from .dialogs.question import TextQuestion
from .state.window_state import WindowState
from .widgets.fields import commit_fields
from .widgets.text import tooltip

EXPLANATION = (
    "Precision is half the answer's 95% interval. De_OT is the time that the bead takes to forget where it was, "
    "divided by the length of the record: at 0.01 the record holds 100 independent looks, so smaller is better. "
    "T_a says where that time lies between one frame (0) and the whole record (1); near 0 the camera is too slow, "
    "and near 1 the record is too short. With ≥, there may be a slower relaxation than the record shows."
)


def action(parent: QObject, text: str, keys: str, tip: str, run: Callable[[], object]) -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    shown = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tooltip(f"{tip} ({shown})" if keys else tip))
    made.triggered.connect(lambda: run())
    return made


class Commands(QObject):
    series_opened = pyqtSignal()

    def __init__(self, window: QWidget, state: WindowState) -> None:
        super().__init__(window)
        self._window, self._state = window, state
        self.start = action(self, "Start", "F5", "Start or stop measuring this bead", self._start_or_stop)
        self.next_bead = action(
            self, "Next bead", "F6", "Measure a new bead of the same sample", lambda: self.run(next_bead=True)
        )
        self.extend = action(self, "Extend the run", "F9", "Let a timed run last longer", state.runs.extend)
        self.explain = action(self, "What the numbers mean", "F1", "", lambda: state.notices.tell("about", EXPLANATION))
        self.show_folder = action(self, "Show the saved runs", "", "Open the series' folder", self._show_folder)
        self.reject = action(
            self, "Reject run…", "F7", "Leave the last run out of the statistics. Its file is kept", self._reject_last
        )
        self.review_last = action(
            self, "Review last run", "F8", "Open the run that has just ended", lambda: self.open_path(self._last_run)
        )
        self.design_drive = action(
            self, "Design a drive…", "", "Choose a motion of the stage that measures this fluid sooner", self._design
        )
        self.play = action(self, "Play", "Space", "Play or pause the file", state.player.toggle)
        self.full_field = action(
            self, "Full field", "Ctrl+F", "Show the whole sensor, with the beads found", state.camera.show_full_field
        )
        self.open = action(self, "Open…", "Ctrl+O", "Open a recording, a video or a table of positions", self._ask_file)
        self.open_folder = action(
            self, "Open folder…", "Ctrl+Shift+O", "Open a folder of numbered images, or a series", self._ask_folder
        )
        self.back = action(self, "Back to the camera", "Ctrl+W", "Close the file", state.show_camera)
        self.rheometer = action(
            self, "Overlay rheometer data…", "Ctrl+R", "Draw a rheometer's table over the moduli", self._toggle_overlay
        )
        self.bug_report = action(
            self, "Save a bug report…", "", "The versions, the log and the last check, as text", self._ask_bug_report
        )
        self.shortcut = action(self, "Make a desktop shortcut", "", "It opens this window", self._make_shortcut)
        self.reject.setIconText("Reject run…")
        self.open.setIconText("Open…")
        for signal in (state.readings_changed, state.runs.changed, state.review.changed, state.series.changed):
            signal.connect(self._refresh)
        self._refresh()

    def run(self, purpose: Purpose = Purpose.SAMPLE, next_bead: bool = False) -> None:
        try:
            self._state.review.close()
            commit_fields(self._window)
            self._state.runs.start(purpose, next_bead)
        except USER_ERRORS as error:
            self._state.camera.ensure_connected()
            self._state.notices.report(error)

    def open_path(self, path: Path | None) -> None:
        state = self._state
        try:
            if state.runs.is_active:
                raise InputError("A measurement is running. Stop it before you open a file.")
            if path and is_series(path):
                # The first reading of an index loads its checker, which takes too long for the window's thread.
                state.chores.run(lambda _: Series(path).index(), lambda _: self._open_series(path))
            elif path:
                state.review.open(path)
                if path.exists():
                    state.preferences.note_recent(path)
        except USER_ERRORS as error:
            state.notices.report(error)

    def _open_series(self, path: Path) -> None:
        if not self._state.runs.is_active:
            self._state.series.choose(Series(path))
            self._state.preferences.note_recent(path)
            self.series_opened.emit()

    def ask_to_reject(self, *paths: Path) -> None:
        def reject(reason: str) -> None:
            self._state.series.annotate(*paths, rejected=reason)

        which = f"is {paths[0].name}" if len(paths) == 1 else f"are these {len(paths)} runs"
        text = f"Why {which} to be left out? The data are kept, and the reason with them."
        TextQuestion(self._window, "Reject run", text, "Reject", reject).open()

    @property
    def _last_run(self) -> Path | None:
        return self._state.runs.last_path

    def _start_or_stop(self) -> None:
        if self._state.runs.is_active:
            self._state.runs.stop()
        else:
            self.run()

    def _reject_last(self) -> None:
        if path := self._last_run:
            self.ask_to_reject(path)

    def _show_folder(self) -> None:
        if not (folder := self._state.series.folder).exists():
            self._state.notices.tell("saved", f"There is no run yet. The first will be saved in {folder}.")
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(str(folder))):
            self._state.notices.tell("saved", f"The runs are in {folder}.")

    def _ask_file(self) -> None:
        ask_for_file(self._window, self._state.preferences, "Open a recording, a video or a table", self.open_path)

    def _ask_folder(self) -> None:
        ask_for_folder(self._window, self._state.preferences, "Open a folder of images, or a series", self.open_path)

    def _ask_bug_report(self) -> None:
        state, text = self._state, {".txt": "Text"}
        ask_where_to_save(self._window, state.preferences, "rheotrap-bug-report", text, state.checks.save_bug_report)

    def _design(self) -> None:
        from ..measurement.drive_plan import Experiment
        from .dialogs.drive import DriveQuestion

        state = self._state
        try:
            DriveQuestion(self._window, state, Experiment.of(state.readings.result, state.runs.options.rule)).open()
        except InputError as error:
            state.notices.report(error)

    def _make_shortcut(self) -> None:
        state = self._state
        state.tasks.run(lambda _: make_shortcut(), lambda path: state.notices.tell("saved", f"Saved {path}."))

    def _toggle_overlay(self) -> None:
        state = self._state
        if state.overlay.is_set:
            state.overlay.set(None)
        else:
            ask_for_file(self._window, state.preferences, "Open a table of moduli or viscosity", state.overlay.set)

    def _refresh(self) -> None:
        state = self._state
        idle, reviewing = not state.runs.is_active, state.review.file is not None
        last = state.series.run_at(self._last_run)
        self.start.setText("Start" if idle else "Stop")
        self.extend.setEnabled(state.runs.extension is not None)
        self.extend.setIconText(f"Add {format_duration(state.runs.extension or 0.0)}")
        self.play.setText("Pause" if state.player.is_playing else "Play")
        self.rheometer.setText("Remove rheometer data" if state.overlay.is_set else "Overlay rheometer data…")
        self.rheometer.setIconText(self.rheometer.text())
        for each in (self.next_bead, self.open, self.open_folder):
            each.setEnabled(idle)
        self.reject.setEnabled(last is not None and last.rejected is None and not reviewing)
        self.review_last.setEnabled(self._last_run is not None)
        self.full_field.setEnabled(idle and not reviewing)
        self.play.setEnabled(state.player.replay is not None)
        self.back.setEnabled(reviewing)
