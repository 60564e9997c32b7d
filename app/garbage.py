"""Python's garbage collector in a process of our own.

The numerical libraries make a great many objects that live to the end. Searching those for garbage, on the way and
once more at exit, would take a third of a short command's time.
"""

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn

_MADE_BY_IMPORTS = 400_000
_BETWEEN_SEARCHES = 20_000


def spare_the_imports() -> None:
    """Put off the first search, which then takes longer, and leave out the last."""
    gc.set_threshold(_MADE_BY_IMPORTS)
    gc.callbacks.append(search_regularly)
    atexit.register(gc.freeze)


def search_regularly(*_: object) -> None:
    if search_regularly in gc.callbacks:
        gc.callbacks.remove(search_regularly)
        gc.set_threshold(_BETWEEN_SEARCHES)


def exit_untidily_after(command: Callable[[], int]) -> NoReturn:
    """With its exit code. Threads and exit handlers finish, but the libraries are not taken apart piece by piece."""
    code = None

    @atexit.register  # before the command's own handlers, so that it runs after them
    def leave() -> None:
        with contextlib.suppress(OSError):  # Python's own exit reports that
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            if code is not None:
                os._exit(code)

    sys.exit(code := command())
