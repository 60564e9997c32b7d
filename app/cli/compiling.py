"""Says why the first run after an installation is slow."""

import contextlib
import math
import time

from numba.core import event

from .terminal import note

REMINDER_INTERVAL = 5.0


class _CompilationNotice(event.Listener):
    def __init__(self) -> None:
        self.kernels = 0
        self.last_note = -math.inf

    def on_start(self, event: event.Event) -> None:
        # Numba's own helpers and trackpy's uncached kernels compile in every process: those are no first run.
        if not event.data["dispatcher"].py_func.__module__.startswith("rheotrap."):  # pyright: ignore
            return
        if time.monotonic() - self.last_note > REMINDER_INTERVAL:
            first = "Compiling the numerical kernels. This happens once after an installation."
            note(f"Still compiling: {self.kernels} kernels so far." if self.kernels else first)
            self.last_note = time.monotonic()
        self.kernels += 1

    def on_end(self, event: event.Event) -> None:
        pass


def compilation_notice() -> contextlib.AbstractContextManager[object]:
    return event.install_listener("numba:compile", _CompilationNotice())
