"""What the menus, the toolbar and the shortcuts can do, and when."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QWidget

from ..errors import USER_ERRORS, InputError
from ..files.series import is_series
from .dialogs.files import ask_for_file, ask_for_folder
from .dialogs.question import TextQuestion
from .state.bench import Bench
from .state.runs import Purpose
from .widgets.fields import commit_fields
from .widgets.text import tooltip


def action(parent: QObject, text: str, keys: str, tip: str, run: Callable[[], object]) -> QAction:
    made = QAction(text, parent)
    made.setShortcut(QKeySequence(keys))
    shown = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(tooltip(f"{tip} ({shown})" if keys else tip))
    made.triggered.connect(lambda: run())
    return made


class Commands(QObject):
    series_opened = pyqtSignal()

    def __init__(self, window: QWidget, bench: Bench) -> None:
        super().__init__(window)
        self._window, self._bench = window, bench
        self.start = action(self, "Start", "F5", "Start or stop measuring this bead", self._start_or_stop)
        self.next_bead = action(
            self, "Next bead", "F6", "Measure a new bead of the same sample", lambda: self.run(next_bead=True)
        )
        self.reject = action(
            self, "Reject run…", "F7", "Leave the last run out of the statistics. Its file is kept", self._reject_last
        )
        self.review_last = action(
            self, "Review last run", "F8", "Open the run that has just ended", lambda: self.open_path(self._last_run)
        )
        self.play = action(self, "Play", "Space", "Play or pause the file", bench.player.toggle)
        self.full_field = action(
            self, "Full field", "Ctrl+F", "Show the whole sensor, with the beads found", bench.camera.show_full_field
        )
        self.open = action(self, "Open…", "Ctrl+O", "Open a recording, a video or a table of positions", self._ask_file)
        self.open_folder = action(
            self, "Open folder…", "Ctrl+Shift+O", "Open a folder of numbered images, or a series", self._ask_folder
        )
        self.back = action(self, "Back to the camera", "Ctrl+W", "Close the file", bench.show_camera)
        self.rheometer = action(
            self, "Overlay rheometer data…", "Ctrl+R", "Draw a rheometer's table over the moduli", self._toggle_overlay
        )
        self.reject.setIconText("Reject run…")
        self.open.setIconText("Open…")
        for signal in (bench.readings_changed, bench.runs.changed, bench.review.changed, bench.notebook.changed):
            signal.connect(self._refresh)
        self._refresh()

    def run(self, purpose: Purpose = Purpose.SAMPLE, next_bead: bool = False) -> None:
        try:
            self._bench.review.close()
            commit_fields(self._window)
            self._bench.runs.start(purpose, next_bead)
        except USER_ERRORS as error:
            self._bench.camera.ensure_connected()
            self._bench.notices.report(error)

    def open_path(self, path: Path | None) -> None:
        bench = self._bench
        try:
            if bench.runs.is_active:
                raise InputError("A measurement is running. Stop it before you open a file.")
            if path and is_series(path):
                bench.notebook.choose_folder(path)
                self.series_opened.emit()
            elif path:
                bench.review.open(path)
        except USER_ERRORS as error:
            bench.notices.report(error)

    def ask_to_reject(self, path: Path) -> None:
        def reject(reason: str) -> None:
            self._bench.notebook.annotate(path, rejected=reason)

        text = f"Why is {path.name} to be left out? The file is kept, and the reason with it."
        TextQuestion(self._window, "Reject run", text, "Reject", reject).open()

    @property
    def _last_run(self) -> Path | None:
        runs = self._bench.runs
        return runs.ticket.path if runs.ticket and not runs.is_active else None

    def _start_or_stop(self) -> None:
        if self._bench.runs.is_active:
            self._bench.runs.stop()
        else:
            self.run()

    def _reject_last(self) -> None:
        if path := self._last_run:
            self.ask_to_reject(path)

    def _ask_file(self) -> None:
        ask_for_file(self._window, self._bench.preferences, "Open a recording, a video or a table", self.open_path)

    def _ask_folder(self) -> None:
        ask_for_folder(self._window, self._bench.preferences, "Open a folder of images, or a series", self.open_path)

    def _toggle_overlay(self) -> None:
        bench = self._bench
        if bench.rheometer:
            bench.overlay(None)
        else:
            ask_for_file(self._window, bench.preferences, "Open a table of moduli or viscosity", bench.overlay)

    def _refresh(self) -> None:
        bench = self._bench
        idle, reviewing = not bench.runs.is_active, bench.review.file is not None
        last = bench.notebook.run_at(self._last_run)
        self.start.setText("Start" if idle else "Stop")
        self.play.setText("Pause" if bench.player.is_playing else "Play")
        self.rheometer.setText("Remove rheometer data" if bench.rheometer else "Overlay rheometer data…")
        self.rheometer.setIconText(self.rheometer.text())
        for each in (self.next_bead, self.open, self.open_folder):
            each.setEnabled(idle)
        self.reject.setEnabled(last is not None and last.rejected is None and not reviewing)
        self.review_last.setEnabled(self._last_run is not None)
        self.full_field.setEnabled(idle and not reviewing)
        self.play.setEnabled(bench.player.replay is not None)
        self.back.setEnabled(reviewing)
