"""Norpix StreamPix sequences."""

import struct
from pathlib import Path

import numpy as np

from ..errors import SourceError
from .raw import RawFile, unpadded
from .stack import Stack, check_size

_HEADER = struct.Struct("<I24xi516x7I4xId28xI")
_COLOURS = {100: 1, 200: 3, 400: 3, 500: 4}
"""By image format: grey, BGR, RGB and BGRx."""
_STAMP = np.dtype([("seconds", "<u4"), ("milliseconds", "<u2"), ("microseconds", "<u2")])


class NorpixStack(Stack):
    camera_clock = True

    def __init__(self, path: Path) -> None:
        self._file = RawFile(path)
        try:
            self._read_header()
        except BaseException:
            self.close()
            raise

    def _read_header(self) -> None:
        fields = _HEADER.unpack(self._file.bytes_at(0, _HEADER.size))
        magic, version, self._width, self._height, bits, depth, self._length, image_format = fields[:8]
        self.promised, self._stride, rate, compression = fields[8:]
        if magic != 0xFEED:
            raise SourceError("It is not a Norpix sequence.")
        self._colours = _COLOURS.get(image_format, 0)
        if compression or not self._colours or bits not in (8 * self._colours, 16 * self._colours):
            raise SourceError("It holds compressed, packed or Bayer frames. Export it as uncompressed grey or RGB.")
        if not 0 < self._length <= self._stride:
            raise SourceError("Its header is damaged: the frames overlap.")
        self._dtype = "u1" if bits == 8 * self._colours else "<u2"
        self.bit_depth = depth if self._dtype == "<u2" and 8 < depth <= 16 else None
        self.stated_rate = rate if 0 < rate < np.inf else None
        self._offset = 8192 if version >= 5 else 1024
        stamped = self._stride >= self._length + _STAMP.itemsize
        # The header's count is written last, so after a crash it is too low: the file's size decides.
        self.count = max(0, (self._file.size - self._offset - self._length - 8 * stamped) // self._stride + 1)
        check_size(self.count, self._height, self._width)
        if stamped and self.count:
            stamps = self._file.records(self._starts(0, self.count) + self._length, 8).view(_STAMP)[:, 0]
            if self.promised and not stamps["seconds"][self.promised :].any():
                # Room that was reserved and never filled.
                self.count = min(self.count, self.promised)
            seconds = stamps["seconds"] - float(stamps["seconds"][0])
            self.times = seconds + stamps["milliseconds"] / 1e3 + (version >= 5) * stamps["microseconds"] / 1e6

    def _starts(self, start: int, stop: int) -> np.ndarray:
        return self._offset + self._stride * np.arange(start, stop)

    def load(self, start: int, stop: int) -> np.ndarray:
        records = self._file.records(self._starts(start, stop), self._length)
        return unpadded(records, self._height, self._width, self._dtype, self._colours)

    def close(self) -> None:
        self._file.close()
