"""Append-only files of fixed-width records, which lose nothing to a kill or a full disk."""

import contextlib
import io
import os
import shutil
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from ....analysis import Notice
from ....npy_race import undisturbed_parsing
from ...errors import InputError, describe
from ..output import held_open, patiently, read_state, save_state
from .contents import Ending, Event, Header
from .hdf5 import FRAMES_OFFSET, check_version, is_finished, write_around_frames, write_placeholder
from .recognition import HDF5_SIGNATURE, KEPT_MARK, check_free, journal_folder
from .records import Records
from .salvage import Salvage

HEADER, ENDING, EVENT = TypeAdapter(Header), TypeAdapter(Ending), TypeAdapter(Event)
HEADER_NAMES = ("header.json", "header-copy.json")
BACKGROUND_NAME = "background.npy"


class StillRecording(InputError):
    """Another process holds the journal."""


class Journal:
    """The folder beside a recording that is not finished yet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = journal_folder(path)
        self.track_file = self.folder / "track.bin"
        self.frames_file = self.folder / "frames.bin"
        self.kept_mark = self.folder / KEPT_MARK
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
        for name in HEADER_NAMES:
            with contextlib.suppress(FileNotFoundError, ValidationError):
                header = HEADER.validate_json(read_state(self.folder / name))
                check_version(self.path, header.format_version)
                return header
        if not _size(self.track_file):
            raise InputError(f"{self.path} holds no data: its run ended before the first frame.")
        raise InputError(
            f"The header.json in {self.folder} is damaged or missing. The data there cannot be read without it."
        )

    def holds_run(self) -> bool:
        return self.track_file.exists() or is_finished(self.path)

    def records(self) -> Records:
        return Records(self.track_file, self.header())

    def salvage(self, header: Header, check_frames: bool = False) -> Salvage:
        records, frames = Records(self.track_file, header), 0
        if header.save_video and (size := _size(self.frames_file)):
            frames = max(0, size - FRAMES_OFFSET) // header.frame_bytes
            with self.frames_file.open("rb") as file:
                begun = file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE
            if begun or (not records.checked and (self.folder / "ending.json").exists()):
                frames = min(frames, len(records))  # an attempt to finish has written behind them
        return Salvage(records, header, self.frames_file, frames, check_frames)

    def description(self) -> tuple[tuple[Event, ...], Ending, bool]:
        """The events and the ending as far as they can be read, and whether that is all of them."""
        events, ending, files = [], Ending(), (self.folder / "events.jsonl", self.folder / "ending.json")
        log, last = (read_state(file) if file.exists() else b"" for file in files)
        for line in log.splitlines():
            with contextlib.suppress(ValidationError):
                events.append(EVENT.validate_json(line[max(0, line.rfind(b'{"time"')) :]))
        with contextlib.suppress(ValidationError):
            ending, last = ENDING.validate_json(last), b""
        whole = not last and len(events) == len(log.splitlines()) == (b"\n" + log).count(b'\n{"time"')
        return tuple(sorted(events, key=lambda event: event.time)), ending, whole

    def finish(self, ending: Ending | None = None, check_frames: bool = True) -> None:
        """Turn the locked journal into the recording. If that fails or is killed, it can be done again."""
        if not is_finished(self.path):
            self._take_in(ending, check_frames)
        elif self.frames_file.exists() and not self.kept_mark.exists():
            raise InputError(f"{self.folder} is the journal of another run than {self.path}. Move one of the two.")
        if not self.kept_mark.exists():
            self._remove_folder()

    def _take_in(self, ending: Ending | None, check_frames: bool) -> None:
        header = self.header()
        self.frames_file.open("ab").close()
        salvage = self.salvage(header, check_frames)
        if ending is not None:
            save_state(self.folder / "ending.json", ENDING.dump_json(ending))
        events, ending, whole = self.description()
        notices, target = tuple(salvage.notices()), self.frames_file
        if salvage.damaged or not whole:
            notices += (Notice("damaged", f"{self.folder.name} could not be read whole, so it was kept."),)
        if not salvage.frames_stay:
            target = self.folder / "sound-frames.bin"
            salvage.copy_frames(target)
        elif salvage.count > len(records := self.records()):
            # The frames' file is about to grow, so from here on the track alone must tell the length.
            records.lengthen(salvage.count)
        ending = replace(ending, warnings=ending.warnings + notices)
        write_around_frames(target, header, salvage.count, salvage.blocks, events, ending, self._background())
        if salvage.damaged or not whole:
            self.kept_mark.touch()
        patiently(lambda: target.replace(self.path))

    def _background(self) -> NDArray | None:
        """Only tracking the frames anew needs it, so damage to it must not keep the positions from being saved."""
        with contextlib.suppress(OSError, ValueError, EOFError), undisturbed_parsing():
            return np.load(self.folder / BACKGROUND_NAME)
        return None

    def why_unfinished(self, error: Exception) -> str:
        held = isinstance(error, PermissionError)
        why, when = (held_open(self.path), "after that") if held else (describe(error), "with room on the disk")
        where = "None of its positions are on disk."
        with contextlib.suppress(OSError, InputError):
            where = f"What was written is in {self.folder.name}." if _size(self.track_file) else where
            if count := self.salvage(self.header()).count:
                where = (
                    f"The data of {count:,} frames are safe in {self.folder.name}; keep the two together, "
                    f"and the next opening {when} finishes the file."
                )
        return f"{self.path.name} could not be finished: {why} {where}"

    def _remove_folder(self) -> None:
        self.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)


class JournalWriter(Journal):
    """Claims the recording's name and holds the journal's lock until it is finished or unlocked."""

    def __init__(self, path: Path, header: Header, background: NDArray | None = None) -> None:
        super().__init__(path)
        check_free(path)
        self.folder.mkdir()
        self._header, self._frame_bytes, self._records = header, header.frame_bytes, Records(self.track_file, header)
        self._rows = 0
        self._frame_crcs: list[int] = []
        """Of the frames that wait for their rows."""
        self._files: list[io.FileIO] = []
        try:
            self.lock(timeout=5)
            for file in (self.track_file, self.frames_file, self.folder / "events.jsonl"):
                self._files.append(io.FileIO(file, "a+"))
            self._track, self._frames, self._events = self._files
            _write_all(self._frames, bytes(FRAMES_OFFSET))
            self.amend(header)
            if background is not None:
                np.save(self.folder / BACKGROUND_NAME, background)
            write_placeholder(path)
        except BaseException:
            self.close()
            self._remove_folder()
            raise

    def amend(self, header: Header) -> None:
        self._header = header
        for name in HEADER_NAMES:
            save_state(self.folder / name, HEADER.dump_json(header))

    def append(self, rows: NDArray[np.void], pixels: NDArray | None = None) -> None:
        """Unbuffered: once this returns, a kill cannot lose them. Frames go first, so that each row has its frame."""
        if self._frame_bytes and pixels is not None:
            self._frame_crcs += map(zlib.crc32, np.ascontiguousarray(pixels))
            try:
                _write_all(self._frames, pixels.reshape(-1).view(np.uint8).data)
            except OSError:
                fitted = (self._frames.tell() - FRAMES_OFFSET) // self._frame_bytes
                self.append(rows[: fitted - self._rows])
                raise
        _write_all(self._track, self._records.encode(rows, self._rows, self._frame_crcs[: len(rows)]))
        self._rows += len(rows)
        del self._frame_crcs[: len(rows)]

    def restore(self) -> None:
        """After the last row. Files that were deleted meanwhile can still be read through their open handles."""
        for file in self._files:
            if not (path := Path(file.name)).exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                file.seek(0)
                with path.open("xb") as copy:
                    shutil.copyfileobj(file, copy)
        if not (self.folder / HEADER_NAMES[0]).exists():
            self.amend(self._header)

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
        patiently(lambda: self.path.unlink(missing_ok=True))
        self._remove_folder()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _write_all(file: io.FileIO, data: bytes | memoryview) -> None:
    view = memoryview(data)
    while view:
        view = view[file.write(view) :]
