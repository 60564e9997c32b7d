"""What each table format provides."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....analysis.notices import Notice
from ...errors import InputError, MissingInput

Floats = NDArray[np.float64]

MAX_ROWS = 50_000_000
MAX_COLUMNS = 4096
MAX_BYTES = 4 * 10**9
MAX_WORKBOOK_BYTES = 500 * 10**6
"""Unpacked."""
SAMPLE_ROWS = 1000
"""The header has to end within these."""


@dataclass(frozen=True)
class Contents:
    """Whole columns by their index. An empty cell is NaN, and a column of text holds indices into `labels`."""

    columns: dict[int, Floats]
    labels: dict[int, list[str]] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Table:
    """The top of a table, and the way to load the rest."""

    headings: tuple[str, ...]
    """One a column; empty where it has none."""
    numeric: tuple[bool, ...]
    rows: Sequence[Sequence[str]]
    """The first rows of data."""
    load: Callable[[Collection[int]], Contents]
    groups: tuple[str, ...] = ()
    """The row above the headings, which may name the beads."""
    doubt: str = ""
    """Why the header was not understood."""
    rate: float | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None


class WhichSheet(MissingInput):
    def __init__(self, problem: str, sheets: Sequence[str]) -> None:
        super().__init__(f"{problem} There is a choice of {listed(sheets)}.", "sheet", sheets[0])
        self.sheets = tuple(sheets)


def choose_sheet(lengths: dict[str, int], wanted: str | None) -> str:
    """Among sheets with these numbers of rows. A few rows of notes or settings are no rival to the data."""
    if not lengths:
        raise InputError("It holds no numbers.")
    if wanted is not None:
        if found := find_name(lengths, wanted):
            return found
        raise WhichSheet(f"It has no numbers under the name '{wanted}'.", list(lengths))
    longest = max(lengths.values())
    rivals = [name for name, length in lengths.items() if length >= min(30, longest)]
    if len(rivals) > 1:
        raise WhichSheet("It holds several tables.", rivals)
    return rivals[0]


def find_name(names: Collection[str], wanted: str) -> str | None:
    folded = wanted.strip().casefold()
    return wanted if wanted in names else next((name for name in names if name.strip().casefold() == folded), None)


def listed(names: Sequence[str]) -> str:
    return ", ".join(quoted(name) for name in names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def quoted(text: str) -> str:
    """A cell as it can stand in a one-line message."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:40])
    return f"'{shown}…'" if len(text) > 40 else f"'{shown}'"


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"It has more rows than the limit of {MAX_ROWS:,}. Split it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"It has {columns:,} columns, more than the limit of {MAX_COLUMNS:,}.")
    check_bytes(8 * rows * columns)


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"It is larger than the limit of {MAX_BYTES / 1e9:g} GB. Split it.")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in each failure."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path.name}: {error}",)
        raise


@contextlib.contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Format libraries raise almost any exception on damaged bytes."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")[:200]
        raise InputError(f"It cannot be read as {kind}; it may be damaged or cut short ({cause}).") from error
