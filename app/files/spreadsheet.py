"""CSV files in which text stays text."""

import csv
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .output import new_file

_UNIT_SUFFIXES = str.maketrans({" ": "_", "/": "_", "²": "2", "^": None})


def column_name(name: str, unit: str) -> str:
    """`stiffness_x` in `N/m` is `stiffness_x_n_m`."""
    return f"{name}_{unit.translate(_UNIT_SUFFIXES).lower()}" if unit else name


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.10g}" if math.isfinite(value) else ""
    # A spreadsheet runs a cell that starts like this as a formula, even between quotes.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def write_csv(headings: Sequence[str], rows: Iterable[Iterable[Any]], path: Path, overwrite: bool = False) -> None:
    """None and NaN are empty cells."""
    with new_file(path, overwrite) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, headings))
        writer.writerows(map(_cell, row) for row in rows)


def write_records(records: Sequence[Mapping[str, Any]], path: Path, overwrite: bool = False) -> None:
    """One column for each key that any record has."""
    headings = list(dict.fromkeys(key for record in records for key in record))
    write_csv(headings, ([record.get(key) for key in headings] for record in records), path, overwrite)
