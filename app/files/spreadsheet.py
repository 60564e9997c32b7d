"""CSV files in which text stays text."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from .output import new_file

Records = list[dict[str, Any]]
"""The rows of a table, each with its cells by their headings."""

_UNIT_SUFFIXES = str.maketrans({" ": "_", "/": "_", "²": "2", "^": None})


def column_name(name: str, unit: str) -> str:
    """`stiffness_x` in `N/m` is `stiffness_x_n_m`."""
    return f"{name}_{unit.translate(_UNIT_SUFFIXES).lower()}" if unit else name


def joined_on(heading: str, records: Records) -> Records:
    """Curves side by side: one row for each value under this heading, in rising order."""
    rows: dict[float, dict[str, Any]] = {}
    for record in records:
        rows.setdefault(record[heading], {}).update(record)
    return [rows[x] for x in sorted(rows)]


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else ""
    # A spreadsheet runs a cell that starts like this as a formula, even between quotes.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(headings: Sequence[str], rows: Iterable[Iterable[Any]], path: Path, overwrite: bool = False) -> None:
    """None and NaN are empty cells."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in chain([headings], rows))
    text = buffer.getvalue()
    with new_file(path, overwrite) as temporary:
        # Excel takes text for UTF-8 only after a byte-order mark, which other programs are spared where it can be.
        temporary.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")


def pasteable(rows: Iterable[Iterable[Any]]) -> str:
    """Cells between tabs, as a spreadsheet takes them from the clipboard."""
    buffer = io.StringIO()
    csv.writer(buffer, "excel-tab", lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def write_records(records: Sequence[Mapping[str, Any]], path: Path, overwrite: bool = False) -> None:
    """One column for each key that any record has."""
    headings = list(dict.fromkeys(key for record in records for key in record))
    write_csv(headings, ([record.get(key) for key in headings] for record in records), path, overwrite)
