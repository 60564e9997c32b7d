"""The first run after an installation: says why it is slow, and has a second core share the compiling."""

import contextlib
import gc
import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator

from numba.core import event

from .terminal import note

REMINDER_INTERVAL = 5.0
_FIRST_OF_A_FIT = "rheotrap.analysis.summary.stream"


class _Compilation(event.Listener):
    def __init__(self) -> None:
        self.kernels = 0
        self.last_note = -math.inf
        self.ahead: subprocess.Popen[bytes] | None = None

    def on_start(self, event: event.Event) -> None:
        module = event.data["dispatcher"].py_func.__module__  # pyright: ignore
        # Numba's own helpers and trackpy's uncached kernels compile in every process: those are no first run.
        if not module.startswith("rheotrap."):
            return
        if module == _FIRST_OF_A_FIT and not self.ahead and (os.cpu_count() or 1) > 1:
            # It only fills Numba's cache. Whatever it has not finished in time is compiled here.
            self.ahead = subprocess.Popen(
                [sys.executable, "-P", "-m", "rheotrap.analysis.ahead"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        gc.freeze()  # or the collector would search all that the compiler has made, again and again
        if time.monotonic() - self.last_note > REMINDER_INTERVAL:
            first = "Compiling the numerical kernels. This happens once after an installation."
            note(f"Still compiling: {self.kernels} kernels so far." if self.kernels else first)
            self.last_note = time.monotonic()
        self.kernels += 1

    def on_end(self, event: event.Event) -> None:
        pass


@contextlib.contextmanager
def watching_compilation() -> Iterator[None]:
    compilation = _Compilation()
    try:
        with event.install_listener("numba:compile", compilation):
            yield
    finally:
        if compilation.ahead:
            compilation.ahead.kill()
            compilation.ahead.wait()
