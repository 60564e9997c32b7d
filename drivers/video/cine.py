"""Phantom cine files."""

import struct
from pathlib import Path

import numpy as np

from ..errors import SourceError
from .raw import RawFile, unpacked, unpadded, whole_frames
from .stack import Stack, check_size

_HEADER = struct.Struct("<2s2xH14xIIII")
_BITMAP = struct.Struct("<4xii2xHI")
_PACKED_BITS = {256: 10, 1024: 12}
_TIME_BLOCK = 1002
# Where these fields lie in the camera's setup record.
_LENGTH, _FRAME_RATE, _REAL_BITS, _SHUTTER_NS = 142, 768, 896, 1568


class CineStack(Stack):
    camera_clock = True

    def __init__(self, path: Path) -> None:
        self._file = RawFile(path)
        try:
            self._read_headers()
        except BaseException:
            self.close()
            raise

    def _read_headers(self) -> None:
        read = self._file.bytes_at
        magic, compression, self.promised, bitmap, setup_at, index_at = _HEADER.unpack(read(0, _HEADER.size))
        if magic != b"CI":
            raise SourceError("It is not a Phantom cine file.")
        if compression:
            raise SourceError("It holds JPEG or raw Bayer frames. Save it again as an uncompressed grey or RGB cine.")
        self._width, self._height, self._bits, packing = _BITMAP.unpack(read(bitmap, _BITMAP.size))
        check_size(self.promised, self._height, self._width)
        self._packed = _PACKED_BITS.get(packing)
        if self._bits not in (8, 16, 24, 48) or (packing and not self._packed):
            raise SourceError(f"Its pixel format ({self._bits} bits, packing {packing}) is not supported.")
        setup = read(setup_at, int.from_bytes(read(setup_at + _LENGTH, 2), "little"))
        rate, depth, shutter = (
            int.from_bytes(setup[at : at + 4], "little") for at in (_FRAME_RATE, _REAL_BITS, _SHUTTER_NS)
        )
        self.stated_rate, self.exposure = rate or None, shutter / 1e9 or None
        self.bit_depth = 12 if self._packed else depth if self._bits in (16, 48) and 8 < depth <= 16 else None
        self._read_times(setup_at + len(setup), index_at)

        starts = np.frombuffer(read(index_at, 8 * self.promised), "<i8")
        starts = starts[: whole_frames(np.where(starts > 0, starts, self._file.size) + 8, self._file.size)]
        # Each frame follows an annotation that starts with its own length and ends with the frame's.
        self._offsets = starts + self._file.records(starts, 4).view("<u4")[:, 0]
        self._length = int.from_bytes(read(int(self._offsets[0]) - 4, 4), "little") if len(starts) else 0
        self.count = whole_frames(self._offsets + self._length, self._file.size)

    def _read_times(self, at: int, end: int) -> None:
        while at + 8 <= end:
            size, kind = struct.unpack("<IH", self._file.bytes_at(at, 6))
            if kind == _TIME_BLOCK and size >= 8 + 8 * self.promised:
                # Seconds in the upper half, and their fraction in the lower but for two flag bits.
                ticks = np.frombuffer(self._file.bytes_at(at + 8, 8 * self.promised), "<i8") & ~3
                self.times = (ticks - ticks[:1]) / 2**32
            if size < 8:
                return
            at += size

    def load(self, start: int, stop: int) -> np.ndarray:
        records = self._file.records(self._offsets[start:stop], self._length)
        if self._packed:
            codes = unpacked(records, self._height, self._width, self._packed)
            return _linear_levels()[codes] if self._packed == 10 else codes
        dtype, colours = "u1" if self._bits in (8, 24) else "<u2", 3 if self._bits > 16 else 1
        # Unpacked frames are bitmaps, which start with the bottom row.
        return unpadded(records, self._height, self._width, dtype, colours)[:, ::-1]

    def close(self) -> None:
        self._file.close()


def _linear_levels() -> np.ndarray:
    """Ten-bit packing holds 12 bits on the Rec. 709 curve, with black at 64 and white at 1014, for 64 and 4064."""
    signal = (np.arange(1024) - 64) / 950
    light = np.where(signal < 0.081, signal / 4.5, ((signal + 0.099) / 1.099) ** (1 / 0.45))
    return np.rint(64 + 4000 * light).clip(0, 4095).astype(np.uint16)
