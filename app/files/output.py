"""Writing a file so that it appears whole or not at all, and replaces nothing unasked."""

import contextlib
import os
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError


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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
