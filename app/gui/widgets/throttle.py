"""Calls something at once, but no more often than it needs."""

from collections.abc import Callable

from PyQt6.QtCore import QObject, Qt, QTimer


class Throttle(QTimer):
    """A request that comes too soon is served when the interval is over, so the last one is never lost."""

    def __init__(self, parent: QObject, seconds: float, call: Callable[[], object]) -> None:
        super().__init__(parent)
        self._call, self._is_wanted = call, False
        self.setSingleShot(True)
        self.setTimerType(Qt.TimerType.PreciseTimer)
        self.setInterval(round(1000 * seconds))
        self.timeout.connect(lambda: self._is_wanted and self.now())

    def request(self) -> None:
        self._is_wanted = True
        if not self.isActive():
            self.now()

    def now(self) -> None:
        self._is_wanted = False
        self.start()
        self._call()
