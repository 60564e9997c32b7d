"""Frames as the kernels see them: plain bytes, so that 8 and 16 bits share one compilation."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray


def _compiler(**options: Any) -> Any:
    options |= {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return njit(**options)


kernel = _compiler(_nrt=True)
summing_kernel = _compiler(_nrt=True, fastmath={"reassoc", "contract", "arcp"})
"""May reorder sums, in the same way on every call."""
lean_kernel = _compiler(_nrt=False)
"""Makes no array, and so need not count references to any, which would take as long as the tracking itself."""
inner_kernel = _compiler(_nrt=False, no_cpython_wrapper=True)
"""The same, for one that only other kernels call: that shortens the first compilation."""


class Pixels(NamedTuple):
    data: NDArray[np.uint8]
    wide: bool
    height: int
    width: int


def as_pixels(frames: NDArray) -> Pixels:
    data = frames.reshape(-1).view(np.uint8)
    data.flags.writeable = False  # as a memory map's are; Numba would compile again for each kind
    return Pixels(data, frames.itemsize == 2, frames.shape[1], frames.shape[2])


@kernel
def cut_window(pixels: Pixels, frame: int, column: int, row: int, window: NDArray[np.float32]) -> None:
    """Fill a square about a pixel. Beyond the frame, its edge is repeated."""
    data, radius = pixels.data, len(window) // 2
    for j in range(len(window)):
        line = (frame * pixels.height + min(max(row + j - radius, 0), pixels.height - 1)) * pixels.width
        for i in range(len(window)):
            at = line + min(max(column + i - radius, 0), pixels.width - 1)
            window[j, i] = data[2 * at] + 256 * data[2 * at + 1] if pixels.wide else data[at]


@njit(inline="always")
def pixels_to_edge(pixels: Pixels, x: Any, y: Any) -> Any:
    return min(x, y, pixels.width - 1 - x, pixels.height - 1 - y)


@kernel
def brightest_pixel(pixels: Pixels, frame: int, x: float, y: float, radius: int) -> float:
    """In the square about a point."""
    column, row, brightest = round(x), round(y), 0
    for j in range(max(0, row - radius), min(pixels.height, row + radius + 1)):
        line = (frame * pixels.height + j) * pixels.width
        first, end = line + max(0, column - radius), line + min(pixels.width, column + radius + 1)
        if pixels.wide:
            run = pixels.data[2 * first : 2 * end]
            for i in range(end - first):
                brightest = max(brightest, run[2 * i] + 256 * run[2 * i + 1])
        else:
            for value in pixels.data[first:end]:
                brightest = max(brightest, value)
    return float(brightest)
