"""Opening a recording, whether or not its run ended well."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from pydantic import ValidationError

from ....analysis import Notice
from ...errors import InputError
from .contents import Ending, Event, Header, Recording
from .hdf5 import is_finished, read_description, read_length, read_rows
from .journal import Journal
from .recognition import is_recording
from .track import Track, blank_rows, completed

LOCK_PATIENCE = 4.0
"""An acquisition process whose parent was killed needs a moment to finish the file."""


def recover(path: Path, ending: Ending | None = None) -> None:
    """Finish a recording whose writer is gone. Does nothing to a finished one, and refuses one being written."""
    journal = Journal(Path(path))
    if journal.folder.is_dir() and not (journal.kept_mark.exists() and is_finished(journal.path)):
        journal.lock(LOCK_PATIENCE)
        try:
            journal.finish(ending)
        finally:
            journal.unlock()


def saved_frames(path: Path) -> int | None:
    """How many rows the finished file really holds. `None` if there is none."""
    with contextlib.suppress(InputError, OSError), _opened(path) as file:
        return read_length(file)
    return None


def read_header(path: Path) -> Header:
    """Recovers the recording if it must, but does not read its track."""
    recover(path)
    with _opened(path) as file:
        return read_description(path, file)[0]


def read_recording(path: Path) -> Recording:
    path = Path(path)
    try:
        recover(path)
    except OSError as error:
        if Journal(path).track_file.exists() and not is_finished(path):
            return _from_journal(Journal(path), error)
    with _opened(path) as file:
        header, events, ending = read_description(path, file)
        found = _recording(path, header, read_rows(file, header), events, ending)
        return replace(found, background=np.array(file["background"])) if "background" in file else found


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    if not is_recording(path):
        path.stat()
        raise InputError(f"{path} is not a rheotrap recording, or it is damaged.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (KeyError, OSError, ValidationError) as error:
        raise InputError(f"{path} is damaged: {str(error).splitlines()[0]}") from None


def _from_journal(journal: Journal, error: OSError) -> Recording:
    """The data stay readable on a full or read-only disk."""
    header = journal.header()
    salvage, (events, ending, _) = journal.salvage(header), journal.description()
    rows = completed(np.concatenate([blank_rows(0, header.row_type), *salvage.blocks()]))
    unfinished = Notice("unfinished", journal.why_unfinished(error))
    return _recording(journal.path, header, rows, events, ending, *salvage.notices(), unfinished)


def _recording(
    path: Path, header: Header, rows: np.ndarray, events: tuple[Event, ...], ending: Ending, *more: Notice
) -> Recording:
    if ending.reason == Ending.reason and all(notice.code != ending.reason for notice in ending.warnings):
        more += (Notice(ending.reason, ending.message),)
    track = Track(rows, header.source.clock)
    return Recording(path, header, track, events, ending.reason, ending.result, ending.warnings + more)
