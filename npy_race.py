"""Python 3.11 can raise `SystemError` when two threads parse source at once, and NumPy parses a file's header so."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def despite_parser_race(read: Callable[[], T]) -> T:
    for _ in range(20):
        with contextlib.suppress(SystemError):
            return read()
    return read()
