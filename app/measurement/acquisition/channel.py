"""Messages over a pair of pipes. A pipe closes when its process dies, however it dies, so each side learns of that."""

import contextlib
import pickle
import threading
from collections.abc import Callable
from typing import IO

from .messages import Gone


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], receive: Callable[[object], None]) -> None:
        """`receive` is called on a thread of its own with each message, and at last with `Gone`."""
        self._outgoing = outgoing
        self._sending = threading.Lock()
        threading.Thread(target=self._listen, args=(incoming, receive), name="listen", daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending, contextlib.suppress(OSError, ValueError):  # the listener reports a closed pipe
            self._outgoing.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            self._outgoing.flush()

    def close(self) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._outgoing.close()

    @staticmethod
    def _listen(incoming: IO[bytes], receive: Callable[[object], None]) -> None:
        try:
            with incoming, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    receive(pickle.load(incoming))
        finally:
            receive(Gone())
