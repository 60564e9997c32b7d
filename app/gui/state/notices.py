"""Messages that stay in view until they are dismissed or no longer true."""

import logging
from dataclasses import dataclass

from PyQt6.QtCore import QObject, pyqtSignal

from ...errors import USER_ERRORS, describe


@dataclass(frozen=True)
class Message:
    text: str
    is_alarm: bool


class Notices(QObject):
    """One message a topic: a new one replaces the last."""

    changed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.messages: dict[str, Message] = {}

    def tell(self, topic: str, text: str, is_alarm: bool = False) -> None:
        if self.messages.get(topic) != Message(text, is_alarm):
            self.messages[topic] = Message(text, is_alarm)
            self.changed.emit()

    def report(self, error: BaseException) -> None:
        if not isinstance(error, USER_ERRORS):
            logging.getLogger("rheotrap").error("Unexpected error", exc_info=error)
        self.tell("error", describe(error), is_alarm=True)

    def dismiss(self, topic: str) -> None:
        if self.messages.pop(topic, None):
            self.changed.emit()

    def clear(self) -> None:
        self.messages.clear()
        self.changed.emit()
