"""What a live camera and a replay have in common for those who watch them."""

import threading
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

from .status import Outcome, Preview, State, Status

UPDATE_INTERVAL = 0.1
DRAWING_INTERVAL = 1 / 60


class Session(ABC):
    """`status` and `preview` are replaced, never changed, so any thread may read them at any time."""

    def __init__(self, status: Status) -> None:
        self.status = status
        self.preview: Preview | None = None
        self.want_curves = False
        self._lock = threading.RLock()
        self._idle = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    def wait(self, timeout: float | None = None) -> Outcome | None:
        """The outcome of the run, or `None` if it has not ended in time."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        # In short steps, since Windows does not interrupt a long one for Ctrl-C.
        while not self._idle.wait(min(max(deadline - time.monotonic(), 0), UPDATE_INTERVAL)):
            if time.monotonic() >= deadline:
                return None
        return self.status.outcome

    def _publish(self, **changes: Any) -> None:
        with self._lock:
            if self.status.state is not State.CLOSED:
                self.status = replace(self.status, **changes)
