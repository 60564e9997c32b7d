"""How inner loops are compiled, and how processes share the compiled code through Numba's cache."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

LONGEST_WAIT = 30.0
"""Seconds after which a kernel that another process is compiling is compiled here too."""

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _SharedCache(FunctionCache):
    """Numba calls it under its own lock, and saves what it has compiled after it found nothing to load."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._claim_path = Path(self.cache_path) / f"{function.__module__.rpartition('.')[2]}.{function.__name__}.lock"
        self._claim = None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (compiled := self._finished(sig, target_context)) is not None:
            return compiled
        from filelock import FileLock

        # To wait for a process that has begun with this kernel is quicker than to begin again.
        self._claim = self._claim or FileLock(self._claim_path, LONGEST_WAIT, thread_local=False)
        with contextlib.suppress(OSError, NotImplementedError):
            self._claim.acquire(poll_interval=0.01)
        if (compiled := self._finished(sig, target_context)) is not None:
            self._claim.release(force=True)
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        finally:
            if self._claim:
                self._claim.release(force=True)

    def _finished(self, sig: Any, context: Any) -> Any:
        """Numba's `refresh` imports all that it could compile, with scipy.linalg. Finished code needs only memory."""
        context.refresh = lambda: rtsys.initialize(context)
        try:
            return super().load_overload(sig, context)
        finally:
            del context.refresh


def kernels(**options: Any) -> Any:
    """A decorator like `njit(cache=True, nogil=True)`, under which a division by zero gives infinity."""

    def decorate(function: Callable[..., Any]) -> Any:
        kernel: Any = njit(nogil=True, **_OPTIONS, **options)(function)
        kernel._cache = _SharedCache(function)
        return kernel

    return decorate


def helpers(**options: Any) -> Any:
    """A decorator for what is compiled only as a part of the kernels that call it. To others it is plain Python."""
    return register_jitable(**_OPTIONS, **options)
