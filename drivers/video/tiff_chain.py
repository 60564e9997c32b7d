"""Where the pages of a TIFF file lie. tifffile builds an object for each, which is slow for a million small frames."""

import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .stack import MAX_FRAMES

_BATCH = 4096
_STRIP_OFFSETS = 273
_MICRO_MANAGER = 51123
_FORMAT_TAGS = (256, 257, 258, 259, 277)
"""Width, height, bits, compression and colours."""


@dataclass(frozen=True)
class Chain:
    directories: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Of each page's pixels; 0 unless it has the first page's format and only one strip."""
    notes: NDArray[np.int64]
    """The offset and length of Micro-Manager's text on each page."""
    complete: bool
    """False if the chain of pages leads out of the file."""


def follow_chain(path: Path, first: int, order: str, big: bool) -> Chain:
    count, link = struct.Struct(order + ("Q" if big else "H")), struct.Struct(order + ("Q" if big else "I"))
    word = f"{order}u{link.size}"
    tag = np.dtype([("code", order + "u2"), ("type", order + "u2"), ("count", word), ("value", word)])
    size = path.stat().st_size
    directories = array("q")
    at = first

    def batches() -> Iterator[list[bytes]]:
        nonlocal at
        batch: list[bytes] = []
        landmark = 0
        with path.open("rb", buffering=1 << 16) as file:
            while 0 < at <= size - count.size and at != landmark and len(directories) <= MAX_FRAMES:
                file.seek(at)
                length = count.unpack(file.read(count.size))[0] * tag.itemsize
                if not 0 < length <= min(512 * tag.itemsize, size - at - count.size - link.size):
                    break
                if len(batch) == _BATCH:
                    yield batch
                    batch = []
                batch.append(file.read(length))
                directories.append(at)
                # Brent's method: a chain that loops comes back to a landmark that is moved ever more rarely.
                if not len(directories) & (len(directories) - 1):
                    landmark = at
                (at,) = link.unpack(file.read(link.size))
        if batch:
            yield batch

    starts, notes, expected = [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)], None
    for batch in batches():
        longest = max(map(len, batch))
        tags = np.frombuffer(b"".join([entries.ljust(longest, b"\0") for entries in batch]), tag).reshape(
            len(batch), -1
        )
        values = _single_values(tags, order)
        formats = np.stack([np.where(tags["code"] == code, values, 0).sum(axis=1) for code in _FORMAT_TAGS], axis=1)
        expected = formats[0] if expected is None else expected
        strips = np.where(tags["code"] == _STRIP_OFFSETS, values, 0).sum(axis=1)
        starts.append(np.where((formats == expected).all(axis=1), strips, 0))
        noted = tags["code"] == _MICRO_MANAGER
        notes.append(np.stack([(noted * tags[key]).sum(axis=1) for key in ("value", "count")], axis=1).astype(np.int64))
    offsets = np.array(directories, dtype=np.int64)
    distinct = len(np.unique(offsets)) if at else len(offsets)
    return Chain(
        offsets[:distinct], np.concatenate(starts)[:distinct], np.concatenate(notes)[:distinct], complete=at == 0
    )


def _single_values(tags: np.ndarray, order: str) -> NDArray[np.int64]:
    """A value shorter than its field sits in the field's first bytes. Tags with several values give 0."""
    field = 8 * tags["value"].itemsize
    bits = np.minimum(np.select([tags["type"] == 3, tags["type"] == 4], [16, 32], 64), field).astype(np.uint64)
    values = tags["value"].astype(np.uint64)
    values = values >> (field - bits) if order == ">" else values << (64 - bits) >> (64 - bits)
    return np.where(tags["count"] == 1, values, 0).astype(np.int64)
