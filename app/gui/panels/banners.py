"""Alarms and messages across the top. An alarm goes by itself when its cause does."""

from collections.abc import Callable

from PyQt6.QtWidgets import QWidget

from ...measurement.status import State
from ..state.notices import Message
from ..state.window_state import WindowState
from ..widgets.fields import FlatButton
from ..widgets.layout import Card, column, row
from ..widgets.text import Paragraph, set_role

MOST_BANNERS = 3
LONGEST = 500


class Banner(Card):
    def __init__(self, dismiss: Callable[[str], None]) -> None:
        super().__init__("note")
        self.topic = ""
        self.text = Paragraph()
        self.button = FlatButton("✕", "Dismiss this message.", lambda: dismiss(self.topic))
        self.setLayout(row(self.text, self.button, grow=self.text, margin=4))
        self.text.setIndent(6)


class Banners(QWidget):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state = state
        self._dismissed: set[str] = set()
        self._banners = [Banner(self._dismiss) for _ in range(MOST_BANNERS)]
        self.shown: dict[str, Message] = {}
        self.setLayout(column(*self._banners, spacing=4))
        self.hide()
        state.notices.changed.connect(self._refresh)
        state.readings_changed.connect(self._refresh)

    def _alarms(self) -> dict[str, str]:
        readings = self._state.readings
        status = readings.status
        if readings.is_review:
            return {}  # It is too late to act, and the analysis names what went wrong.
        if status.state is State.MEASURING:
            return {alarm.code: alarm.message for alarm in status.progress.alarms}
        if status.state is State.FAILED:
            return {"camera": f"{status.message} Press Start, or choose the camera under Set up, to try again."}
        if status.outcome and not status.outcome.success:
            return {"outcome": status.outcome.message}
        if status.state is not State.PREVIEW:
            return {}
        # A run narrows a wide field, which cures what the width causes.
        is_wide = status.info is not None and status.info.roi.height > 2 * self._state.camera.roi_size
        short = {each.message: each.message for each in status.shortfalls if not (is_wide and each.region_too_large)}
        return ({"refusal": status.message} if status.message else {}) | short

    def _dismiss(self, topic: str) -> None:
        self._dismissed.add(topic)
        self._state.notices.dismiss(topic)
        self._refresh()

    def _refresh(self) -> None:
        alarms = self._alarms()
        self._dismissed &= set(alarms)
        messages = {topic: Message(text, True) for topic, text in alarms.items() if topic not in self._dismissed}
        messages |= reversed(self._state.notices.messages.items())
        ranked = sorted(messages.items(), key=lambda item: (item[0] != "error", not item[1].is_alarm))[:MOST_BANNERS]
        if dict(ranked) == self.shown:
            return
        self.shown = dict(ranked)
        for index, banner in enumerate(self._banners):
            banner.setVisible(index < len(ranked))
        for banner, (topic, message) in zip(self._banners, ranked, strict=False):
            banner.topic = topic
            banner.text.say(("⚠ " if message.is_alarm else "") + message.text[:LONGEST])
            set_role(banner, "alarm" if message.is_alarm else "note")
        self.setVisible(bool(ranked))
