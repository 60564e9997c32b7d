"""Frames as the kernels see them: plain bytes, so that 8 and 16 bits share one compilation."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

kernel = njit(cache=True, nogil=True, error_model="numpy")
summing_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp"})
"""May reorder sums, in the same way on every call."""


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
