"""Alarms and messages across the top. An alarm goes by itself when its cause does."""

from PyQt6.QtWidgets import QToolButton, QWidget

from ...measurement.status import State
from ..state.bench import Bench
from ..state.notices import Message
from ..widgets.layout import Card, column, row
from ..widgets.text import Paragraph, set_role

MOST_BANNERS = 3
LONGEST = 500
ASKED_IN_A_DIALOG = ("no_pixel_size", "no_rate")


class Banner(Card):
    def __init__(self) -> None:
        super().__init__("note")
        self.topic = ""
        self.text = Paragraph()
        self.button = QToolButton()
        self.button.setText("✕")
        self.button.setToolTip("Dismiss")
        self.button.setAutoRaise(True)
        self.setLayout(row(self.text, self.button, grow=self.text, margin=4))
        self.text.setIndent(6)


class Banners(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self._dismissed: set[str] = set()
        self._banners = [Banner() for _ in range(MOST_BANNERS)]
        self.shown: dict[str, Message] = {}
        self.setLayout(column(*self._banners, spacing=4))
        for banner in self._banners:
            banner.button.clicked.connect(lambda _, banner=banner: self._dismiss(banner.topic))
        self.hide()
        bench.notices.changed.connect(self._refresh)
        bench.readings_changed.connect(self._refresh)

    def _alarms(self) -> dict[str, str]:
        readings = self._bench.readings
        status = readings.status
        if status.state is State.MEASURING:
            silent = ASKED_IN_A_DIALOG if readings.is_review else ()
            return {alarm.code: alarm.message for alarm in status.progress.alarms if alarm.code not in silent}
        if readings.is_review:
            return {}
        if status.outcome and not status.outcome.success:
            return {"outcome": status.outcome.message}
        is_refusal = status.state in (State.FAILED, State.PREVIEW) and status.message
        return {"camera": status.message} if is_refusal else {}

    def _dismiss(self, topic: str) -> None:
        self._dismissed.add(topic)
        self._bench.notices.dismiss(topic)
        self._refresh()

    def _refresh(self) -> None:
        alarms = self._alarms()
        self._dismissed &= set(alarms)
        messages = {topic: Message(text, True) for topic, text in alarms.items() if topic not in self._dismissed}
        messages |= reversed(self._bench.notices.messages.items())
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
