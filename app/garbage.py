"""Python's garbage collector in a process of our own.

The numerical libraries make a great many objects that live to the end. Searching those for garbage, on the way and
once more at exit, would take a third of a short command's time.
"""

import atexit
import gc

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
