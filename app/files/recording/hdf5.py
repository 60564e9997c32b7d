"""The layout of the HDF5 file, and how it is built around frames that are on disk already."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from ...errors import InputError
from .contents import VERSION, Ending, Event, Header
from .recognition import FORMAT, root_attributes
from .track import COLUMN_NAMES, ROW, RateMeter

FRAMES_OFFSET = 65536
"""The journal of frames leaves this much room for the start of the HDF5 file that it will become."""
ALIGNED = 4096
BLOCK = 2**16
UNFINISHED = "unfinished"
EVENT_ROW = np.dtype([("t_s", "f8"), ("code", h5py.string_dtype()), ("message", h5py.string_dtype())])

Rows = Callable[[int, int], NDArray[np.void]]


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, from a newer rheotrap. Update rheotrap to open it.")


def is_finished(path: Path) -> bool:
    """Whether something other than our placeholder has this name."""
    return path.exists() and path.stat().st_size > 0 and root_attributes(path).get("finish") != UNFINISHED


def write_placeholder(path: Path) -> None:
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(format=FORMAT, format_version=VERSION, finish=UNFINISHED)
        file.attrs["note"] = "The data are in the .journal folder beside this file. Open the file with rheotrap."
    with path.open("xb") as file:
        try:
            file.write(image.getvalue())
            file.flush()
            os.fsync(file.fileno())
        except OSError:
            os.truncate(path, 0)
            raise


class _AroundFrames(io.FileIO):
    """Looks like a new, empty file to HDF5, which may write anywhere but over the frames.

    HDF5 copes badly with a failed write, so the first failure is kept for the caller instead.
    """

    def __init__(self, path: Path, frame_bytes: int) -> None:
        super().__init__(path, "r+")
        self._frames = range(FRAMES_OFFSET, FRAMES_OFFSET + frame_bytes)
        self.size = 0
        self.failure: OSError | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return super().seek(self.size + offset) if whence == os.SEEK_END else super().seek(offset, whence)

    def truncate(self, size: int | None = None, /) -> int:
        self.size = self.tell() if size is None else size
        return self.size

    def write(self, data: Any, /) -> int:
        view = memoryview(data).cast("B")
        start, length = self.tell(), len(view)
        if max(start, self._frames.start) < min(start + length, self._frames.stop):
            self.failure = OSError("HDF5 tried to write over the frames")
        try:
            while view and not self.failure:
                view = view[super().write(view) :]
        except OSError as error:
            self.failure = error
        self.size = max(self.size, start + length)
        return length


def write_around_frames(
    path: Path, header: Header, count: int, rows: Rows, events: tuple[Event, ...], ending: Ending
) -> None:
    """Make the journal of frames at `path` a whole recording, without moving a frame."""
    frame_bytes = count * header.frame_bytes
    in_place = frame_bytes >= ALIGNED
    with _AroundFrames(path, frame_bytes * in_place) as raw:
        # The frames are the first large allocation, so this alignment puts them at their offset.
        with h5py.File(raw, "w", alignment_threshold=ALIGNED, alignment_interval=FRAMES_OFFSET) as file:
            if in_place:
                _adopt_frames(file, header, count)
            elif header.save_video:
                file["frames"] = np.fromfile(path, header.frame_type, count, offset=FRAMES_OFFSET)
            rate = _write_track(file, count, rows)
            _write_description(file, header, events, ending, rate)
        if raw.failure:
            raise raw.failure
        io.FileIO.truncate(raw, raw.size)
        os.fsync(raw.fileno())
    _verify(path, in_place, count, rows)


def _adopt_frames(file: h5py.File, header: Header, count: int) -> None:
    """Declare a contiguous dataset, never filled, exactly where the frames lie."""
    properties: Any = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    properties.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    space = h5py.h5s.create_simple((count, *header.frame_type.shape))
    h5py.h5d.create(file.id, b"frames", h5py.h5t.py_create(header.frame_type.base), space, dcpl=properties)


def _write_track(file: h5py.File, count: int, rows: Rows) -> float | None:
    columns = {
        field: file.create_dataset(f"track/{name}", (count,), ROW[field]) for field, name in COLUMN_NAMES.items()
    }
    meter = RateMeter()
    for start in range(0, count, BLOCK):
        block = rows(start, BLOCK)
        meter.add(block)
        for field, column in columns.items():
            column[start : start + len(block)] = block[field]
    return meter.rate


def _write_description(
    file: h5py.File, header: Header, events: tuple[Event, ...], ending: Ending, rate: float | None
) -> None:
    file.attrs.update(format=FORMAT, format_version=VERSION, software=header.software, started=header.started)
    file.attrs.update(finish=ending.reason, rate_hz=rate or np.nan, pixel_size_m=header.pixel_size or np.nan)
    file["settings"] = TypeAdapter(Header).dump_json(header, indent=2).decode()
    file["ending"] = TypeAdapter(Ending).dump_json(ending, indent=2).decode()
    file["events"] = np.array([(event.time, event.code, event.message) for event in events], EVENT_ROW)


def _verify(path: Path, in_place: bool, count: int, rows: Rows) -> None:
    with h5py.File(path, "r") as file:
        read_description(path, file)
        frames: Any = file.get("frames")
        same = (read_rows(file, i, BLOCK).tobytes() == rows(i, BLOCK).tobytes() for i in range(0, count, BLOCK))
        if (in_place and frames.id.get_offset() != FRAMES_OFFSET) or not all(same):
            raise OSError(f"{path} does not read back as it was written")


def read_rows(file: Any, start: int = 0, count: int | None = None) -> NDArray[np.void]:
    total = len(file["track/frame"])
    stop = total if count is None else min(total, start + count)
    rows = np.empty(max(0, stop - start), ROW)
    for field, name in COLUMN_NAMES.items():
        rows[field] = file["track"][name][start:stop]
    return rows


def read_description(path: Path, file: Any) -> tuple[Header, tuple[Event, ...], Ending]:
    check_version(path, int(file.attrs["format_version"]))
    if file.attrs["finish"] == UNFINISHED:
        raise InputError(
            f"{path} was never finished. Its data are in the folder {path.name}.journal: put that beside it."
        )
    events = tuple(Event(float(time), code.decode(), message.decode()) for time, code, message in file["events"][()])
    try:
        ending = TypeAdapter(Ending).validate_json(file["ending"][()])
    except ValidationError:  # it must not keep the data from opening
        ending = Ending(file.attrs["finish"], "")
    return TypeAdapter(Header).validate_json(file["settings"][()]), events, ending
