"""From cells to numbers."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ....analysis.notices import Notice
from ...errors import InputError
from .table import Contents, Floats, check_size, quoted

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!")
_NOTHING = ("", "NaN", "-NaN", "NA", "N/A", "<NA>", "Null", "None", "-", "--", "–", "—", "Inf", "-Inf")
_OUT_OF_RANGE = tuple("*" * width for width in range(1, 21))
MISSING = frozenset(
    case(word) for word in (*_NOTHING, *_OUT_OF_RANGE, *SPREADSHEET_ERRORS) for case in (str, str.lower, str.upper)
)
_NUMBER = re.compile(r"[-+−]?(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)(?:[eED][-+−]?[0-9]+)?")
_PLAIN = str.maketrans("−,D", "-.e")
_TIME_OF_DAY = re.compile(r"(?:([0-9]{1,2}):)?([0-9]{1,2}):([0-9]{2}([.,][0-9]+)?)")
_FOOTER_ROWS = 10


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def number_in(cell: str) -> float:
    return float(cell.translate(_PLAIN))


def is_text(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def clock_seconds(cells: Sequence[str]) -> Floats:
    """From some full hour, for times such as `2024-01-31T12:30:55.002` or `30:55.002`. NaN for any other text."""
    found = [_TIME_OF_DAY.search(cell) for cell in cells]
    values = np.array([int(t[2]) * 60 + number_in(t[3]) if t and (t[1] or t[4]) else np.nan for t in found])
    # Going by the minutes alone spares the date, the zone and the half of the day.
    known = np.isfinite(values)
    values[known] = np.unwrap(values[known], period=3600)
    return values.round(9)


def decimal_mark(rows: Iterable[Sequence[str]]) -> str | None:
    """The mark that most numbers have, if any has one."""
    numbers = "".join(cell for row in rows for cell in row if is_number(cell))
    return max(".,", key=numbers.count) if "." in numbers or "," in numbers else None


def as_text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())


class Collector:
    """Gathers columns block by block, so that text never fills the memory. Text among the numbers is an error."""

    def __init__(self, wanted: Collection[int], numeric: Sequence[bool], mark: str | None) -> None:
        self._numeric, self._mark = numeric, mark
        self._blocks: dict[int, list[Floats]] = {index: [np.empty(0)] for index in wanted}
        self._labels: dict[int, dict[str, int]] = {index: {} for index in wanted if not numeric[index]}
        self._rows = 0
        self._strays: list[tuple[int, int, str]] = []

    def add(self, block: Mapping[int, np.ndarray]) -> None:
        for index, blocks in self._blocks.items():
            cells = block[index]
            if not self._numeric[index]:
                blocks.append(self._coded(cells, self._labels[index]))
            else:
                blocks.append(cells.astype(np.float64) if cells.dtype.kind in "fiu" else self._numbers(cells, index))
        self._rows += max(map(len, block.values()), default=0)
        check_size(self._rows, len(self._blocks))
        self._refuse_strays()

    @staticmethod
    def _coded(cells: np.ndarray, labels: dict[str, int]) -> Floats:
        names = map(as_text, cells)
        return np.array(
            [math.nan if name in MISSING else labels.setdefault(name, len(labels)) for name in names], float
        )

    def _numbers(self, cells: np.ndarray, column: int) -> Floats:
        values, found = np.full(len(cells), np.nan), 0
        for row, cell in enumerate(cells.tolist()):
            if type(cell) in (float, int):
                values[row] = cell
            elif (text := as_text(cell)) not in MISSING:
                if is_number(text) and self._has_usual_mark(text):
                    values[row] = number_in(text)
                else:
                    self._strays.append((self._rows + row, column, text))
                    if (found := found + 1) > _FOOTER_ROWS:
                        break
        return values

    def _has_usual_mark(self, number: str) -> bool:
        """The other mark may separate thousands. So may the first one after whole numbers only, as in 999 and 1,000."""
        mark = "," if "," in number else "." if "." in number else None
        if self._mark is None and not re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", number):
            self._mark = mark
        return mark in (None, self._mark)

    def _refuse_strays(self, allowed: int = _FOOTER_ROWS) -> None:
        if self._strays and (first := min(self._strays))[0] < self._rows - allowed:
            row, column, text = first
            hint = (
                "Write all numbers with the same decimal mark and no thousands separators."
                if re.fullmatch(r"[-+]?[0-9][0-9.,'’\s]*(e[-+]?[0-9]+)?", text, re.IGNORECASE)
                else "Correct it, or leave the cell empty."
            )
            raise InputError(f"{quoted(text)} in data row {row + 1}, column {column + 1} is not a number. {hint}")

    def contents(self) -> Contents:
        columns = {index: np.concatenate(self._blocks.pop(index)) for index in list(self._blocks)}
        labels = {index: list(names) for index, names in self._labels.items()}
        if not self._strays:
            return Contents(columns, labels)
        # Rows of text at the very end are a footer, such as "Mean" or "End of data".
        end, _, text = min(self._strays)
        textual = {row for row, _, _ in self._strays}
        plain = [row for row in range(end, self._rows) if row not in textual]
        if not end or any(np.isfinite(values[plain]).any() for values in columns.values()):
            self._refuse_strays(allowed=0)
        notice = Notice("footer", f"The table is taken to end before {quoted(text)} in data row {end + 1}.")
        return Contents({index: values[:end] for index, values in columns.items()}, labels, (notice,))
