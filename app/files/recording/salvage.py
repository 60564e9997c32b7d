"""What can be trusted in a journal. A slot is a place in its files: one row and, with video, one frame."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....analysis import Notice
from .contents import Header
from .hdf5 import BLOCK, FRAMES_OFFSET
from .records import Records
from .track import blank_rows


class Salvage:
    """Damage becomes a gap. A frame without a row is kept without a position, where its number can be told."""

    def __init__(self, records: Records, header: Header, frames_file: Path, frames: int, check_frames: bool) -> None:
        self._records, self._header, self._frames_file, self._written = records, header, frames_file, len(records)
        self._sound = np.zeros(max(self._written, frames), bool)
        self._spoiled = np.zeros_like(self._sound)
        self._spoiled[frames:] = header.save_video
        # The slot, number and time of each sound row next to an unsound one. Numbers never fall behind slots.
        anchors = [np.array([[-1, -1, -1 / (header.source.rate or np.nan)]])]
        for start in range(0, self._written, BLOCK):
            block, sound = records.read(start, BLOCK)
            self._sound[start : start + len(block)] = sound
            edges = np.flatnonzero(sound & ~(np.r_[False, sound[:-1]] & np.r_[sound[1:], False]))
            anchors.append(np.column_stack([start + edges, block["row"]["frame"][edges], block["row"]["t"][edges]]))
            if check_frames and records.checked and start < frames:
                crcs = list(map(zlib.crc32, self._frames(start, min(start + len(block), frames))))
                changed = block["frame_crc"][: len(crcs)] != crcs
                self._spoiled[start : start + len(crcs)] = changed & sound[: len(crcs)]
        self._anchors = np.concatenate(anchors)
        rowless = np.flatnonzero(~self._sound[:frames])
        skipped = self._anchors[:, 1] - self._anchors[:, 0]
        after = np.searchsorted(self._anchors[:, 0], rowless)
        self._kept = self._sound.copy()
        # Without a frame lost between two sound rows, those between are numbered exactly. The last ones count on.
        self._kept[rowless] = skipped[after - 1] == skipped[np.minimum(after, len(skipped) - 1)]
        self.count = int(self._kept.sum())
        self.frames_stay = not header.save_video or bool(self._kept.all() and not self._spoiled.any())
        self.damaged = not self._sound[: self._written].all() or bool(self._spoiled.any())

    def blocks(self) -> Iterator[NDArray[np.void]]:
        for start in range(0, len(self._kept), BLOCK):
            sound, stored = self._sound[start : start + BLOCK], self._records.read(start, BLOCK)[0]["row"]
            if sound.all():
                yield np.ascontiguousarray(stored)
                continue
            rows, slots = blank_rows(len(sound), stored.dtype), start + np.arange(len(sound))
            slot, number, time = self._anchors[np.searchsorted(self._anchors[:, 0], slots) - 1].T
            rows["frame"], rows["t"] = (
                number + slots - slot,
                time + (slots - slot) / (self._header.source.rate or np.nan),
            )
            rows[sound] = stored[sound[: len(stored)]]
            yield rows[self._kept[start : start + BLOCK]]

    def copy_frames(self, path: Path) -> None:
        """Those that are kept. A damaged one is left black, so that nothing tracks it and its row keeps its place."""
        with path.open("wb") as file:
            file.write(bytes(FRAMES_OFFSET))
            for frame, kept, spoiled in zip(self._frames(0, len(self._kept)), self._kept, self._spoiled, strict=True):
                if kept:
                    file.write(bytes(self._header.frame_bytes) if spoiled else frame)

    def notices(self) -> Iterator[Notice]:
        rows, frames = self._written - int(self._sound.sum()), int((self._spoiled & self._kept).sum())
        if rows:
            yield Notice("damaged", f"The journal was damaged: {rows:,} positions were unreadable and are a gap.")
        if frames:
            yield Notice("damaged", f"The journal was damaged: {frames:,} saved frames were unreadable and are black.")
        if untracked := len(self._kept) - self._written:
            message = (
                f"The last {untracked:,} frames were saved without positions, and are numbered as if none was lost."
            )
            yield Notice("untracked", message)

    def _frames(self, start: int, stop: int) -> Iterator[bytes]:
        size = self._header.frame_bytes
        with self._frames_file.open("rb") as file:
            file.seek(FRAMES_OFFSET + start * size)
            for _ in range(start, stop):
                yield file.read(size)
