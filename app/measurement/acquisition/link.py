"""The main process's end of the acquisition process."""

import contextlib
import queue
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace

from ..settings import CameraChoice
from .channel import Channel
from .messages import Gone, Open, View

DIED = "The acquisition process ended unexpectedly."


class Link:
    def __init__(self, camera: CameraChoice, previews: bool, on_view: Callable[[View], None]) -> None:
        self._view = View()
        self._on_view = on_view
        self._replies: queue.SimpleQueue[object] = queue.SimpleQueue()
        # Not multiprocessing, which would import the user's main script again and kill or wait for the child at exit.
        # In a group of its own, the child sees no Ctrl-C: it is told to stop, or finds its parent gone.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", str(__package__)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self.process.stdin and self.process.stdout
        self._channel = Channel(self.process.stdout, self.process.stdin, self._receive)
        self.send = self._channel.send
        self.send(Open(camera, previews))

    def reply(self, timeout: float | None = None) -> object | None:
        try:
            message = self._replies.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(message, Gone):
            self._replies.put(message)  # it answers every later question too
        return message

    def close(self) -> None:
        self._channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()

    def _receive(self, message: object) -> None:
        if isinstance(message, View):
            self._view = message
            self._on_view(message)
            return
        if isinstance(message, Gone) and not self._view.failed:
            self._on_view(replace(self._view, failed=True, message=DIED))
        self._replies.put(message)
