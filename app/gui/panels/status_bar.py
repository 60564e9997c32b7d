"""The camera's health, and the progress of long work."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QStatusBar

from ...units import format_value
from ..state.window_state import WindowState
from ..widgets.fields import Button
from ..widgets.layout import holding, row
from ..widgets.meters import Bar
from ..widgets.text import ElidedLabel, Label, set_role, tooltip


class StatusBar(QStatusBar):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self.activity, self.bar = ElidedLabel(role="muted"), Bar()
        self.bar.setFixedWidth(160)
        self.cancel = Button("Cancel", "Abandon this work. No file is left half written.", self._cancel)
        self.cancel.setFixedHeight(self.fontMetrics().height() + 6)
        self.rate = Label(tip="The frame rate, as measured.")
        self.lost = Label(
            tip="Lost frames never arrived, and unusable ones show no lone bead in focus. Both stay gaps in time."
        )
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self.setContentsMargins(6, 0, 8, 0)
        self.addWidget(holding(row(self.bar, self.cancel, self.activity, grow=self.activity)), 1)
        self.addPermanentWidget(holding(row(self.rate, self.lost, spacing=18)))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(250)
        state.tasks.changed.connect(self._refresh)
        self._refresh()

    def _cancel(self) -> None:
        for task in self._state.tasks.shown[-1:]:
            self._state.tasks.cancel(task)

    def _refresh(self) -> None:
        status, working = self._state.status, self._state.tasks.shown
        self.bar.setVisible(bool(working))
        self.cancel.setVisible(bool(working))
        if working:
            self.bar.show_fraction(working[-1].fraction)
        self.activity.say(
            f"{working[-1].title}…" if working else "/".join(status.path.parts[-2:]) if status.path else ""
        )
        self.activity.setToolTip(tooltip(str(status.path or "")))
        self.rate.setText(format_value(status.rate, "Hz", 4) if status.rate else "")
        progress = status.progress
        counts = f"{progress.frames:,} frames, {progress.lost:,} lost"
        counts += f", {progress.flagged:,} unusable" if progress.flagged else ""
        self.lost.setText(counts if progress.frames else "")
        set_role(self.lost, "bad" if progress.lost or progress.flagged else "")
