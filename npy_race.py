"""Python 3.11 raises `SystemError` when a thread is interrupted while it parses source, and another parses meanwhile.

NumPy reads a file's header by parsing it as source. Only the garbage collector can interrupt that, so it has to wait.
"""

import contextlib
import gc
import threading
from collections.abc import Iterator

_PARSING = threading.RLock()


@contextlib.contextmanager
def undisturbed_parsing() -> Iterator[None]:
    with _PARSING:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
