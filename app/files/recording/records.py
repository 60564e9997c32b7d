"""The journal's track file: fixed-width records, each of which can be told from damage on its own."""

import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .contents import Header

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Records:
    def __init__(self, path: Path, header: Header) -> None:
        self.path, self._header = path, header
        self.checked = header.format_version > 1
        row = header.row_type
        checks = [("padding", "u1", (-row.itemsize % 4,)), ("frame_crc", "<u4"), ("check", "<u4")]
        self.type = np.dtype([("row", row), *(checks if self.checked else [])])

    def __len__(self) -> int:
        return self.path.stat().st_size // self.type.itemsize if self.path.exists() else 0

    def encode(self, rows: NDArray[np.void], start: int, frame_crcs: list[int]) -> bytes:
        records = np.zeros(len(rows), self.type)
        records["row"], records["frame_crc"] = rows, frame_crcs or 0
        records["check"] = self._check(records, start)
        return records.tobytes()

    def read(self, start: int, count: int) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
        """Up to `count` whole records, and which of them are sound. Safe while another process appends."""
        count = min(count, len(self) - start)
        if count <= 0:
            return np.empty(0, self.type), np.empty(0, bool)
        records = np.fromfile(self.path, self.type, count, offset=start * self.type.itemsize)
        return records, records["check"] == self._check(records, start) if self.checked else self._plausible(records)

    def lengthen(self, count: int) -> None:
        """With records that are not sound, which needs no room on the disk."""
        self.path.touch()
        os.truncate(self.path, count * self.type.itemsize)

    def _check(self, records: NDArray[np.void], start: int) -> NDArray[np.uint64]:
        """It covers the run and the place in the file too, since a damaged disk may show old or misplaced blocks."""
        words = records.view("<u4").reshape(len(records), self.type.itemsize // 4)[:, :-1]
        powers = np.cumprod(np.full(words.shape[1] + 1, MULTIPLIER))
        places = np.arange(start, start + len(records), dtype=np.uint64) + zlib.crc32(self._header.started.encode())
        return (words @ powers[1:] + places * MULTIPLIER) >> np.uint64(32)

    def _plausible(self, records: NDArray[np.void]) -> NDArray[np.bool_]:
        """Format 1 has no checksums. Where damage begins or ends within a row, only its neighbour may show it."""
        rows, roi = records["row"], self._header.source.roi
        with np.errstate(invalid="ignore"):
            wild = (np.abs(rows["x"]) > 2 * roi.width) | (np.abs(rows["y"]) > 2 * roi.height) | (rows["flags"] > 31)
            wild |= (rows["frame"] < 0) | (rows["frame"] > 2**36) | ((rows["x"] == 0) & (rows["y"] == 0))
        wild[:-1] |= rows["frame"][:-1] >= rows["frame"][1:]  # or one number that is too high would void all after it
        wild |= np.r_[wild[1:], False] | np.r_[False, wild[:-1]]
        return ~wild & (rows["frame"] > np.maximum.accumulate(np.r_[-1, np.where(wild, -1, rows["frame"])[:-1]]))
