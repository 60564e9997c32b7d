"""Writing a file so that it appears whole or not at all, and replaces nothing unasked."""

import contextlib
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import TypeVar

from ..errors import InputError

T = TypeVar("T")
PATIENCE = 3.0
"""Seconds. A virus scanner or a sync tool lets go of a file well within this."""
BRIEFLY = 0.3


def check_new(path: Path, overwrite: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output path before the long work starts. One of the `inputs` is refused even with `overwrite`."""
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder {path.parent} cannot be written to.")
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is an input. Choose another name for the output.")
        if not overwrite:
            raise InputError(f"{path} already exists. Choose another name.", "overwrite")


def check_table(path: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"Tables are written as CSV: name {path.name} {path.stem}.csv.")
    check_new(path, overwrite, inputs)


def check_report(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() != ".pdf":
        raise InputError(f"A report is a PDF file: name it {path.stem}.pdf.")
    check_new(path, overwrite, inputs)


def check_distinct(outputs: Sequence[Path]) -> None:
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two outputs have the same name. Give each its own.")


@contextlib.contextmanager
def new_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffix, which becomes `path` if the block succeeds. Close it inside the block."""
    check_new(path, overwrite)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if not overwrite:
            # Claims the name in one step, in case another program took it meanwhile.
            path.touch(exist_ok=False)
        try:
            patiently(lambda: temporary.replace(path))
        except PermissionError:
            instead = shutil.copyfile(temporary, unused(path))
            raise InputError(f"{held_open(path)} The new file was saved as {instead.name} instead.") from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(candidate for candidate in chain([path], numbered) if not candidate.exists())


def held_open(path: Path) -> str:
    return f"{path.name} is read-only, or held open by another program such as a viewer or a sync tool."


def patiently(action: Callable[[], T], seconds: float | None = None) -> T:
    """Windows refuses to replace a file while anyone holds it open, and to open one while it is being replaced."""
    deadline = time.monotonic() + (PATIENCE if seconds is None else seconds)
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def save_state(path: Path, data: bytes) -> None:
    """For a file that is read with `read_state`. While it is held open, its new content waits beside it."""
    if not (is_replaced := path.exists()):
        _waiting(path).unlink(missing_ok=True)  # left by a file that has been deleted since
    with new_file(_waiting(path) if is_replaced else path, overwrite=True) as temporary:
        temporary.write_bytes(data)
    if is_replaced:
        with contextlib.suppress(PermissionError, FileNotFoundError):  # or another writer has moved it already
            patiently(lambda: _waiting(path).replace(path), BRIEFLY)


def read_state(path: Path) -> bytes:
    with contextlib.suppress(FileNotFoundError):
        return patiently(_waiting(path).read_bytes)
    return patiently(path.read_bytes)


def _waiting(path: Path) -> Path:
    return path.with_name(f"{path.name}.new")
