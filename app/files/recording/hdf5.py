"""The layout of the HDF5 file, and how it is built around frames that are on disk already."""

import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from ...errors import InputError
from .contents import VERSION, Ending, Event, Header, steady_until
from .recognition import FORMAT, HDF5_SIGNATURE, root_attributes
from .track import COLUMN_NAMES, REFERENCE_COLUMNS, rate_meter, rows_of, rows_until

FRAMES_OFFSET = 65536
"""The journal of frames leaves this much room for the start of the HDF5 file that it will become."""
ALIGNED = 4096
BLOCK = 2**16
UNFINISHED = "unfinished"
EVENT_ROW = np.dtype([("t_s", "f8"), ("code", h5py.string_dtype()), ("message", h5py.string_dtype())])

Blocks = Callable[[], Iterator[NDArray[np.void]]]


def check_version(path: Path, version: int) -> None:
    if version > VERSION:
        raise InputError(f"{path} has format version {version}, from a newer rheotrap. Update rheotrap to open it.")


def is_finished(path: Path) -> bool:
    """Whether something other than our placeholder has this name. A damaged placeholder is known by its size."""
    if finish := root_attributes(path).get("finish"):
        return finish != UNFINISHED
    return path.exists() and path.stat().st_size not in (0, len(_placeholder()))


def _placeholder() -> bytes:
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs.update(format=FORMAT, format_version=VERSION, finish=UNFINISHED)
        file.attrs["note"] = "The data are in the .journal folder beside this file. Open the file with rheotrap."
    return image.getvalue()


def write_placeholder(path: Path) -> None:
    with path.open("xb") as file:
        try:
            file.write(_placeholder())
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
    path: Path,
    header: Header,
    count: int,
    blocks: Blocks,
    events: tuple[Event, ...],
    ending: Ending,
    background: NDArray | None,
) -> None:
    """Make the journal of frames at `path` a whole recording, without moving a frame."""
    frame_bytes = count * header.frame_bytes
    in_place = frame_bytes >= ALIGNED
    with _AroundFrames(path, frame_bytes * in_place) as raw:
        raw.write(HDF5_SIGNATURE)  # from here on, what follows the frames is not more frames
        raw.seek(raw.truncate(0))
        # The frames are the first large allocation, so this alignment puts them at their offset.
        with h5py.File(raw, "w", alignment_threshold=ALIGNED, alignment_interval=FRAMES_OFFSET) as file:
            if in_place:
                _adopt_frames(file, header, count)
            elif header.save_video:
                file["frames"] = np.fromfile(path, header.frame_type, count, offset=FRAMES_OFFSET)
            rate = _write_track(file, header, count, blocks, steady_until(events))
            _write_description(file, header, events, ending, rate)
            if background is not None:
                file["background"] = background
        if raw.failure:
            raise raw.failure
        io.FileIO.truncate(raw, raw.size)
        os.fsync(raw.fileno())
    _verify(path, in_place, blocks)


def _adopt_frames(file: h5py.File, header: Header, count: int) -> None:
    """Declare a contiguous dataset, never filled, exactly where the frames lie."""
    properties: Any = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    properties.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    space = h5py.h5s.create_simple((count, *header.frame_type.shape))
    h5py.h5d.create(file.id, b"frames", h5py.h5t.py_create(header.frame_type.base), space, dcpl=properties)


def _write_track(file: h5py.File, header: Header, count: int, blocks: Blocks, until: float | None) -> float | None:
    row_type = header.row_type
    columns = {name: file.create_dataset(_dataset(name), (count,), row_type[name]) for name in row_type.names or ()}
    meter, start = rate_meter(header.source.clock), 0
    for block in blocks():
        meter.add(rows_until(block, until))
        for name, column in columns.items():
            column[start : start + len(block)] = block[name]
        start += len(block)
    return meter.rate


def _dataset(channel: str) -> str:
    return f"track/{(COLUMN_NAMES | REFERENCE_COLUMNS).get(channel, channel)}"


def _write_description(
    file: h5py.File, header: Header, events: tuple[Event, ...], ending: Ending, rate: float | None
) -> None:
    file.attrs.update(format=FORMAT, format_version=VERSION, software=header.software, started=header.started)
    file.attrs.update(finish=ending.reason, rate_hz=rate or np.nan, pixel_size_m=header.pixel_size or np.nan)
    file["settings"] = TypeAdapter(Header).dump_json(header, indent=2).decode()
    file["ending"] = TypeAdapter(Ending).dump_json(ending, indent=2).decode()
    file["events"] = np.array([(event.time, event.code, event.message) for event in events], EVENT_ROW)


def _verify(path: Path, in_place: bool, blocks: Blocks) -> None:
    with h5py.File(path, "r") as opened:
        file: Any = opened
        read_description(path, file)
        same, start = not in_place or file["frames"].id.get_offset() == FRAMES_OFFSET, 0
        for block in blocks():
            for name in block.dtype.names or ():
                same &= file[_dataset(name)][start : start + len(block)].tobytes() == block[name].tobytes()
            start += len(block)
        if not same:
            raise OSError(f"{path} does not read back as it was written")


def read_length(file: Any) -> int:
    return len(file[_dataset("frame")])


def read_rows(file: Any, header: Header) -> NDArray[np.void]:
    return rows_of({name: file[_dataset(name)] for name in header.row_type.names or ()})


def read_description(path: Path, file: Any) -> tuple[Header, tuple[Event, ...], Ending]:
    check_version(path, int(file.attrs["format_version"]))
    if file.attrs["finish"] == UNFINISHED:
        raise InputError(
            f"{path} was never finished. Its data went to the folder {path.name}.journal, which is not beside it."
        )
    events = tuple(Event(float(time), code.decode(), message.decode()) for time, code, message in file["events"][()])
    try:
        ending = TypeAdapter(Ending).validate_json(file["ending"][()])
    except ValidationError:  # it must not keep the data from opening
        ending = Ending(file.attrs["finish"], "")
    return TypeAdapter(Header).validate_json(file["settings"][()]), events, ending
