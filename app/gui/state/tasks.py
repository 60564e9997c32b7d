"""Work that would block the window runs on other threads; its results come back on the window's own."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from ...errors import Cancelled

T = TypeVar("T")


@dataclass(eq=False)
class Task:
    """`title` is shown with a progress bar and a Cancel button; a task without one runs unseen."""

    title: str = ""
    fraction: float | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def report(self, text: str, fraction: float | None) -> None:
        """The progress callback for the work."""
        if self.cancelled.is_set():
            raise Cancelled
        self.title, self.fraction = text or self.title, fraction


class Tasks(QObject):
    """With one thread, the tasks run in the order given."""

    changed = pyqtSignal()
    failed = pyqtSignal(object)
    _ended = pyqtSignal(object, object, object)

    def __init__(self, parent: QObject, threads: int) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="window")
        self._closed = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def run(
        self,
        work: Callable[[Task], T],
        then: Callable[[T], object] = lambda _: None,
        title: str = "",
        otherwise: Callable[[Exception], object] | None = None,
    ) -> Task:
        """Call `then` with what `work` returns, or `otherwise` with what it raises; neither after a cancellation."""
        task = Task(title)
        if not self._closed:
            self.running.append(task)
            self._pool.submit(self._perform, task, work, then, otherwise or self.failed.emit)
            if title:
                self.changed.emit()
        return task

    def cancel(self, task: Task | None) -> None:
        if task in self.running:
            task.cancelled.set()
            self.changed.emit()

    @property
    def shown(self) -> list[Task]:
        return [task for task in self.running if task.title and not task.cancelled.is_set()]

    def close(self) -> None:
        """Cancel everything, and wait for what cannot be interrupted, such as a file half written."""
        self._closed = True
        for task in self.running:
            task.cancelled.set()
        self._pool.shutdown()

    def _perform(self, task: Task, work: Callable[[Task], Any], then: Callable, otherwise: Callable) -> None:
        try:
            self._ended.emit(task, then, work(task))
        except Exception as error:
            self._ended.emit(task, otherwise, error)

    def _deliver(self, task: Task, receiver: Callable, value: Any) -> None:
        self.running.remove(task)
        if task.title:
            self.changed.emit()
        if not task.cancelled.is_set():
            receiver(value)
