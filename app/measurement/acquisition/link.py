"""The main process's end of the acquisition process."""

import contextlib
import logging
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from ....drivers.cameras.crashes import crash_of, driver_crashed
from ..settings import CameraChoice, is_simulator
from ..status import Finish
from .channel import Channel
from .messages import Alive, Gone, Open, View

log = logging.getLogger(__name__)

DIED = "The acquisition process ended unexpectedly."
FROZE = "The acquisition process no longer answered, and was ended."
SILENCE = 15.0
"""Seconds without a sign of life after which the process counts as frozen."""
SILENCE_AT_STOP = 5.0
LONGEST_WAIT = 60.0
"""While a camera's SDK loads, and for an answer once the user has asked to stop."""
TICK = 0.25


def start_process() -> subprocess.Popen[bytes]:
    # Not multiprocessing, which would import the user's main script again and kill or wait for the child at exit.
    # In a group of its own, the child sees no Ctrl-C: it is told to stop, or finds its parent gone.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", str(__package__)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


class Link:
    def __init__(self, camera: CameraChoice, previews: bool, on_view: Callable[[View], None]) -> None:
        self.view = View()
        self._camera, self._on_view = camera, on_view
        self._replies: queue.SimpleQueue[object] = queue.SimpleQueue()
        self.why_gone = Finish.INTERRUPTED, DIED
        self._silence, self._closing = 0.0, False
        self._awaited: float | None = None
        self.process = start_process()
        self.process_id = self.process.pid
        """On Windows, a virtual environment's python.exe is only a launcher. The real process then tells its own."""
        assert self.process.stdin and self.process.stdout
        self._channel = Channel(self.process.stdout, self.process.stdin, self._receive)
        self.send = self._channel.send
        self.send(Open(camera, previews))
        threading.Thread(target=self._watch, name="watch", daemon=True).start()

    def hurry(self) -> None:
        """The user is waiting for the next reply."""
        self._awaited = self._awaited or 0.0

    def reply(self, timeout: float | None = None) -> object | None:
        try:
            message = self._replies.get(timeout=timeout)
        except queue.Empty:
            return None
        self._awaited = None
        if isinstance(message, Gone):
            self._replies.put(message)  # it answers every later question too
        return message

    def close(self) -> None:
        self._closing = True
        self._channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()

    def _watch(self) -> None:
        """Counts ticks, not the clock, so that a sleeping computer does not look like a frozen process."""
        while self.process.poll() is None:
            time.sleep(TICK)
            self._silence += TICK
            limit = SILENCE if self.view.ready else LONGEST_WAIT
            if (awaited := self._awaited) is not None:
                self._awaited, limit = awaited + TICK, SILENCE_AT_STOP
            if self._silence > limit or (awaited or 0.0) > LONGEST_WAIT:
                self.why_gone = Finish.INTERRUPTED, FROZE
                log.error(FROZE)
                self.process.kill()

    def _receive(self, message: object) -> None:
        self._silence = 0.0
        if isinstance(message, Alive):
            self.process_id = message.process_id
            return
        if isinstance(message, View):
            self.view = message
            self._on_view(message)
            return
        if isinstance(message, Gone):
            if not self._closing:  # a driver may crash as it is unloaded, which harms nothing
                self._name_a_crash()
            if not self.view.failed:
                self.view = replace(self.view, failed=True, message=self.why_gone[1])
                self._on_view(self.view)
        self._replies.put(message)

    def _name_a_crash(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            how = crash_of(self.process.wait(2))
            if how and not is_simulator(self._camera.name):
                self.why_gone = Finish.CAMERA, driver_crashed(self._camera.name, how)
                log.error(self.why_gone[1])
