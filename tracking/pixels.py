"""Frames as the kernels see them: plain bytes, so that 8 and 16 bits share one compilation.

Every user waits for the first compilation. So the kernels make no arrays, and hardly call each other, for Numba
optimises a callee anew inside each caller. What is rarely needed is plain Python.
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ..jit import kernels

kernel: Any = kernels(_nrt=False)
summing_kernel: Any = kernels(_nrt=False, fastmath={"reassoc", "contract", "arcp"})
"""May reorder sums, in the same way on every call."""
inlined = njit(inline="always")

Bytes = NDArray[np.uint8]


def _extreme(order: str) -> Any:
    @intrinsic
    def choose(typing: Any, first: Any, second: Any) -> Any:
        kind = typing.unify_pairs(first, second)

        def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
            compare = builder.fcmp_ordered if isinstance(kind, types.Float) else builder.icmp_signed
            return builder.select(compare(order, values[1], values[0]), values[1], values[0])

        return kind(kind, kind), generate

    return choose


lesser, greater = _extreme("<"), _extreme(">")
"""For kernels. Numba compiles its own `min` and `max` as functions, anew for each type."""


def as_bytes(frames: NDArray) -> Bytes:
    data = np.frombuffer(frames, np.uint8)
    data.setflags(write=False)  # as a memory map is; Numba would compile again for each kind
    return data


def cut_window(frame: NDArray, column: int, row: int, size: int) -> NDArray[np.float32]:
    """The square about a pixel. Beyond the frame, its edge is repeated."""
    left, top = column - size // 2, row - size // 2
    window = frame[max(top, 0) : max(top + size, 0), max(left, 0) : max(left + size, 0)]
    if window.shape != (size, size):
        window = frame.take(np.arange(top, top + size), 0, mode="clip").take(
            np.arange(left, left + size), 1, mode="clip"
        )
    return window.astype(np.float32, order="C")


def pixels_to_edge(frame: NDArray, x: float, y: float) -> float:
    return min(x, y, frame.shape[1] - 1 - x, frame.shape[0] - 1 - y)
