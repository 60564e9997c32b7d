"""Two settings of Python itself that would otherwise make the window stutter."""

import gc
import sys
import time

LONGEST_COLLECTION = 0.015
_began = 0.0


def favour_the_window() -> None:
    # Every Qt call that lets go of the interpreter lock waits this long for a busy worker thread to give it back.
    # Windows rounds less than a millisecond down to nothing, and a waiting thread would then spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    if _keep_collections_short not in gc.callbacks:
        gc.freeze()
        gc.callbacks.append(_keep_collections_short)


def _keep_collections_short(phase: str, info: dict[str, int]) -> None:
    """A full collection stops every thread, and Numba and matplotlib bring enough objects to make it take 0.1 s.

    They live as long as the program. So once a collection has grown slow, its survivors are left out of later ones.
    """
    global _began
    if phase == "start":
        _began = time.thread_time()
    elif info["generation"] == 2 and time.thread_time() - _began > LONGEST_COLLECTION:
        gc.freeze()
