"""Uncompressed frames, read in blocks. A memory map would keep every page that was read resident."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import SourceError

_MAX_SPAN = 32 << 20


class RawFile:
    def __init__(self, path: Path) -> None:
        self._file = path.open("rb")
        self.size = os.fstat(self._file.fileno()).st_size

    def bytes_at(self, offset: int, length: int) -> bytes:
        """Fewer than `length` at the end of the file."""
        self._file.seek(min(offset, self.size))
        return self._file.read(max(0, min(length, self.size - offset)))

    def records(self, offsets: NDArray[np.int64], length: int) -> NDArray[np.uint8]:
        """One row of `length` bytes from each offset."""
        rows = np.empty((len(offsets), length), np.uint8)
        if not len(offsets):
            return rows
        steps = np.diff(offsets)
        first, span = int(offsets[0]), int(offsets[-1] - offsets[0]) + length
        if (steps == length).all():
            self._fill(first, rows)
        elif (steps > 0).all() and span <= min(_MAX_SPAN, 4 * rows.size):
            between = np.empty(span, np.uint8)
            self._fill(first, between)
            return np.lib.stride_tricks.sliding_window_view(between, length)[offsets - first]
        else:
            for offset, row in zip(offsets.tolist(), rows, strict=True):
                self._fill(offset, row)
        return rows

    def _fill(self, offset: int, target: NDArray[np.uint8]) -> None:
        self._file.seek(offset)
        if self._file.readinto(target.data) != target.size:
            raise SourceError("The file ends in the middle of a frame.")

    def close(self) -> None:
        self._file.close()


def unpadded(records: NDArray[np.uint8], height: int, width: int, dtype: str, colours: int = 1) -> np.ndarray:
    """Frames from records whose rows may be padded: the stride follows from the record's length."""
    stride, rest = divmod(records.shape[1], height)
    used = width * colours * np.dtype(dtype).itemsize
    if rest or stride < used:
        raise SourceError(f"A frame of {records.shape[1]} bytes cannot hold {width}×{height} pixels in equal rows.")
    rows = np.ascontiguousarray(records.reshape(len(records), height, stride)[:, :, :used])
    return rows.view(dtype).reshape(len(records), height, width, colours)


def unpacked(records: NDArray[np.uint8], height: int, width: int, bits: int) -> NDArray[np.uint16]:
    """Frames from 10- or 12-bit pixels, packed with the highest bit first."""
    stride, rest = divmod(records.shape[1], height)
    padded = not rest and stride * 8 >= width * bits
    starts = np.arange(height)[:, None] * (8 * stride if padded else width * bits) + np.arange(width) * bits
    pairs = records[:, starts >> 3].astype(np.uint16) << 8 | records[:, (starts >> 3) + 1]
    return ((pairs >> (16 - bits - (starts & 7)).astype(np.uint16)) & (2**bits - 1)).astype(np.uint16, copy=False)


def whole_frames(ends: NDArray[np.int64], size: int) -> int:
    """How many frames, from the first on, end inside the file."""
    return int(np.append(ends > size, True).argmax())
