"""Append-only files of fixed-width records, which lose nothing to a kill or a full disk."""

import contextlib
import io
import os
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from ...errors import InputError, describe
from .contents import Ending, Event, Header
from .hdf5 import FRAMES_OFFSET, check_version, is_finished, write_around_frames, write_placeholder
from .recognition import check_free, journal_folder
from .track import ROW

HEADER, ENDING, EVENT = TypeAdapter(Header), TypeAdapter(Ending), TypeAdapter(Event)


class StillRecording(InputError):
    """Another process holds the journal."""


class Journal:
    """The folder beside a recording that is not finished yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = journal_folder(path)
        self.track_file = self.folder / "track.bin"
        self.frames_file = self.folder / "frames.bin"
        self._lock = FileLock(self.folder / "lock", thread_local=False)

    def lock(self, timeout: float = 0.0) -> None:
        """The operating system lets go when the holder dies, so a journal that can be locked is abandoned."""
        try:
            self._lock.acquire(timeout=timeout)
        except Timeout:
            raise StillRecording(f"{self.path} is still being recorded. Open it when the run has ended.") from None

    def unlock(self) -> None:
        self._lock.release()

    def header(self) -> Header:
        try:
            header = HEADER.validate_json((self.folder / "header.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            raise InputError(f"{self.path} holds no data: its run ended before the first frame.") from None
        check_version(self.path, header.format_version)
        return header

    def ending(self) -> Ending:
        try:
            return ENDING.validate_json((self.folder / "ending.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return Ending()

    def events(self) -> tuple[Event, ...]:
        events = []
        for line in (self.folder / "events.jsonl").read_bytes().splitlines():
            with contextlib.suppress(ValidationError):  # a torn line
                events.append(EVENT.validate_json(line))
        return tuple(sorted(events, key=lambda event: event.time))

    def rows(self, start: int, count: int) -> NDArray[np.void]:
        """Up to `count` whole rows. Safe while another process appends."""
        with self.track_file.open("rb") as file:
            file.seek(start * ROW.itemsize)
            data = file.read(count * ROW.itemsize)
        return np.frombuffer(data, ROW, len(data) // ROW.itemsize)

    def length(self, header: Header) -> int:
        """How many frames are whole in every file."""
        count = self.track_file.stat().st_size // ROW.itemsize
        if header.save_video:
            count = min(count, max(0, self.frames_file.stat().st_size - FRAMES_OFFSET) // header.frame_type.itemsize)
        # A power cut can leave zeros where the last rows should be.
        start = max(0, count - 2**18)
        stalled = np.flatnonzero(np.diff(self.rows(start, count - start)["frame"]) <= 0)
        return start + int(stalled[0]) + 1 if len(stalled) else count

    def finish(self, ending: Ending | None = None) -> None:
        """Turn the locked journal into the recording. If that fails or is killed, it can be done again."""
        if not is_finished(self.path):
            header = self.header()
            if ending is not None:
                self._replace("ending.json", ENDING.dump_json(ending))
            count = self.length(header)
            # The frames' file is about to grow, so from here on the track alone must tell the length.
            os.truncate(self.track_file, count * ROW.itemsize)
            write_around_frames(self.frames_file, header, count, self.rows, self.events(), self.ending())
            self.frames_file.replace(self.path)
        elif self.frames_file.exists():
            raise InputError(f"{self.folder} is the journal of another run than {self.path}. Move one of the two.")
        self._remove_folder()

    def why_unfinished(self, error: Exception) -> str:
        return (
            f"{self.path.name} could not be finished: {describe(error)} The data are safe in {self.folder.name}; "
            "keep the two together, and the next opening with room on the disk finishes the file."
        )

    def _remove_folder(self) -> None:
        self.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _replace(self, name: str, data: bytes) -> None:
        partial = self.folder / f"{name}.partial"
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / name)


class JournalWriter(Journal):
    """Claims the recording's name and holds the journal's lock until it is finished or unlocked."""

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path)
        check_free(path)
        self.folder.mkdir()
        self._frame_bytes = header.frame_bytes
        self._files: list[io.FileIO] = []
        try:
            self.lock(timeout=5)
            for file in (self.track_file, self.frames_file, self.folder / "events.jsonl"):
                self._files.append(io.FileIO(file, "a"))
            self._track, self._frames, self._events = self._files
            _write_all(self._frames, bytes(FRAMES_OFFSET))
            self.amend(header)
            write_placeholder(path)
        except BaseException:
            self.close()
            self._remove_folder()
            raise

    def amend(self, header: Header) -> None:
        self._replace("header.json", HEADER.dump_json(header))

    def append(self, rows: NDArray[np.void], pixels: NDArray | None = None) -> None:
        """Unbuffered: once this returns, a kill cannot lose them. Frames go first, so that each row has its frame."""
        if self._frame_bytes and pixels is not None:
            try:
                _write_all(self._frames, pixels.reshape(-1).view(np.uint8).data)
            except OSError:
                fitted = (self._frames.tell() - FRAMES_OFFSET) // self._frame_bytes
                _write_all(self._track, rows[: fitted - self._track.tell() // ROW.itemsize].tobytes())
                raise
        _write_all(self._track, rows.tobytes())

    def note(self, event: Event) -> None:
        with contextlib.suppress(OSError):  # a full disk is reported by `append`
            _write_all(self._events, EVENT.dump_json(event) + b"\n")

    def sync(self) -> None:
        for file in reversed(self._files):
            os.fsync(file.fileno())

    def close(self) -> None:
        for file in self._files:
            file.close()

    def discard(self) -> None:
        """Give the name back after a run without a frame."""
        self.close()
        self.path.unlink(missing_ok=True)
        self._remove_folder()


def _write_all(file: io.FileIO, data: bytes | memoryview) -> None:
    view = memoryview(data)
    while view:
        view = view[file.write(view) :]
