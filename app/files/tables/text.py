"""CSV, TSV and spaced text."""

import contextlib
import csv
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from ...errors import InputError
from .arrays import array_table
from .binary_formats import unsupported
from .cells import MISSING, SPREADSHEET_ERRORS, Collector, decimal_mark, is_number, is_text
from .header import Body, find_body, read_header
from .labview import SIGNATURE, open_labview
from .table import MAX_ROWS, SAMPLE_ROWS, Contents, Floats, Table, check_size, parsing, quoted

SPACES = " "
_SEPARATORS = (";", "\t", "|", ",", SPACES)
_COMMENTS = ("#", "%", "//")
_SAMPLE_CHARACTERS = 20_000_000
_SAMPLE_BYTES = 1 << 16
_SHORT_BYTES = 10_000_000
_BLOCK_CELLS = 1_000_000
_SPACED_NAME = re.compile(r'"([^"]*)"|(\S+(?:\s+(?:[(\[][^)\]]*[)\]]|(?:/|in)\s+\S+))?)')


def text_opener(path: Path) -> Callable[[], TextIO]:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        text = from_bytes(
            file.read(_SAMPLE_BYTES), cp_isolation=["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
        ).best()
    if text is None or "\0" in str(text)[:4096]:
        raise unsupported(path)
    return partial(path.open, encoding="utf_8_sig" if text.encoding == "utf_8" else text.encoding, errors="replace")


def _split(line: str, separator: str) -> list[str]:
    if '"' in line:
        line = line.strip().replace("\t", " ") if separator == SPACES else line
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == SPACES else separator)
    return [cell.strip() for cell in cells]


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(_COMMENTS) and not line.startswith(SPREADSHEET_ERRORS)


def _separator(lines: list[str], columns_given: int | None) -> str:
    """The one that gives the header as many cells as the later lines have, and leaves the most of those as numbers."""
    lines = [line[:2000] for line in lines if line.strip()]
    late = [line for line in lines if not _is_comment(line)]
    late = late[len(late) // 2 :][:50]

    def merit(separator: str) -> tuple[bool, int, bool]:
        rows = [_split(line, separator) for line in late]
        digits = sum(sum(map(str.isdigit, cell)) for row in rows for cell in row if is_number(cell))
        widths = {len(row) for row in rows}
        early = (_split(line, separator) for line in lines[:100])
        named = any(len(row) in widths and len(row) > 1 and all(map(is_text, row)) for row in early)
        # Tabs that only line up the columns come in varying numbers.
        ragged = separator == "\t" and len(widths) > 1 and len({sum(map(bool, row)) for row in rows}) == 1
        return named and (digits > 0 or separator != ",") and separator != SPACES and not ragged, digits, not ragged

    present = [s for s in _SEPARATORS if s == SPACES or sum(s in line for line in late) > len(late) / 2]
    merits = {separator: merit(separator) for separator in present}
    # A title with a comma in it is no header for numbers whose commas are decimal marks.
    if "," in merits and max(digits for _, digits, _ in merits.values()) > merits[","][1]:
        merits[","] = False, *merits[","][1:]
    best = max(merits, key=merits.__getitem__)
    if best == "," and merits[","][1] == merits[SPACES][1] and all(len(_split(line, SPACES)) == 1 for line in late):
        # "12,5" is one number or two. The header tells, or the columns that were named.
        words = [line for line in lines if any(map(is_text, _split(line, ",")))]
        if (columns_given or (len(_split(words[-1], ",")) if words else 1)) == 1:
            return SPACES
    return best


def _names(line: str, separator: str, body: Body) -> list[str]:
    """A header may be commented out, have spaces within its names, or have another separator than the numbers."""
    line = re.sub(r"^\s*(#|%|//)+ *(columns?: *)?", "", line, flags=re.IGNORECASE)
    spaced = [first or second for first, second in _SPACED_NAME.findall(line)]
    cells = spaced if separator == SPACES else _split(line, separator)
    if body.filled == 1 and separator == SPACES:
        return [line.strip().strip('"')]
    if len(cells) == body.filled or (separator != SPACES and len(cells) > 1):
        return cells
    wide = (re.split(gap, line.strip()) for gap in (r"\s{2,}|\t", r"(?<=[)\]])\s+"))
    others = (*wide, *(_split(line, other) for other in ",;"), spaced)
    # Names that do not match the columns one to one could belong to any of them.
    return next((names for names in others if len(names) == body.filled), cells[: body.filled - 1])


def open_text(path: Path, columns_given: int | None = None) -> Table:
    opener = text_opener(path)
    with opener() as file:
        if file.read(len(SIGNATURE)) == SIGNATURE:
            file.seek(0)
            return open_labview(file)
    return parse_text(opener, path.stat().st_size, columns_given)


def parse_text(opener: Callable[[], TextIO], size: int = 0, columns_given: int | None = None) -> Table:
    with opener() as file:
        lines: list[str] = []
        room = _SAMPLE_CHARACTERS
        while len(lines) < SAMPLE_ROWS and (line := file.readline(room)):
            lines.append(line.rstrip("\n"))
            if (room := room - len(line)) <= 0:
                raise InputError(f"Its first lines are longer than the limit of {_SAMPLE_CHARACTERS:,} characters.")
    with parsing("text"):
        separator = _separator(lines, columns_given)
        rows = [[] if _is_comment(line) else _split(line, separator) for line in lines]
    if table := _sideways(rows):
        return table
    body = find_body(rows)
    data = [row for row in rows[body.start :] if row]
    if len(lines) == SAMPLE_ROWS:
        # Early rows have the shortest numbers, so this overrates the count: refuse only what is far too long.
        estimate = size * len(data) // sum(len(line) + 1 for line in lines[body.start :])
        check_size(estimate if estimate > 2 * MAX_ROWS else 0, 0)
    if separator == SPACES:
        for number, row in enumerate(rows[body.start : -10], body.start + 1):
            if row and len(row) != body.filled and not any(map(is_text, row)):
                raise InputError(
                    f"Line {number} has {len(row)} values instead of {body.filled}. Write NaN for a missing one."
                )
    with parsing("text"):
        header = read_header([_names(line, separator, body) for line in lines[: body.start]], body)
    width = len(header.headings)
    numeric = (*body.numeric, *[True] * (width - len(body.numeric)))
    hashes = any("#" in line.lstrip()[1:] and not _is_comment(line) for line in lines[body.start :])
    longest = max(width, *map(len, data))
    check_size(0, longest)
    reader = _Reader(opener, separator, decimal_mark(data), body.start, numeric, longest, not hashes, size)
    return Table(header.headings, numeric, data, reader.load, header.groups, header.doubt)


def _sideways(rows: list[list[str]]) -> Table | None:
    """A matrix that was written with one row for each quantity, perhaps with its name first."""
    series = [row for row in rows if any(map(is_number, row))]
    if (
        not 0 < len(series) <= 4
        or min(map(len, series)) < 30
        or any(len(row) >= 30 and row not in series for row in rows)
    ):
        return None
    named = all(is_text(row[0]) for row in series)
    collector = Collector(range(len(series)), [True] * len(series), decimal_mark(row[:100] for row in series))
    length = max(map(len, series))
    collector.add({i: np.array(row[named:] + [""] * (length - len(row)), object) for i, row in enumerate(series)})
    return array_table([row[0] if named else "" for row in series], list(collector.contents().columns.values()))


@dataclass(frozen=True)
class _Reader:
    opener: Callable[[], TextIO]
    separator: str
    mark: str | None
    start: int
    numeric: tuple[bool, ...]
    width: int
    comments: bool
    size: int

    def load(self, wanted: Collection[int]) -> Contents:
        collector = Collector(wanted, self.numeric, self.mark)
        if (numbers := self._plain_numbers()) is not None:
            collector.add({index: numbers[:, index] for index in wanted})
            return collector.contents()
        import pandas as pd

        options: dict[str, Any] = {
            "sep": r"\s+" if self.separator == SPACES else self.separator,
            "decimal": self.mark or ".",
            "header": None,
            # The spare column catches a value too many, and lets a row end in a separator.
            "names": range(self.width + 1),
            "na_values": sorted(MISSING),
            "skipinitialspace": True,
            "comment": "#" if self.comments else None,
            # In a single column, an empty line is an empty cell.
            "skip_blank_lines": self.width > 1,
            "chunksize": max(1, _BLOCK_CELLS // self.width),
            "low_memory": False,
        }
        with self._body() as file:
            try:
                for block in pd.read_csv(file, **options):
                    surplus = block.iloc[:, len(self.numeric) :].dropna(how="all")
                    for row, *cells in surplus.itertuples():
                        if any(is_number(str(cell).strip()) for cell in cells):
                            raise InputError(f"Data row {row + 1} has more values than the table has columns.")
                    collector.add({index: block[index].to_numpy() for index in wanted})
            except pd.errors.ParserError as error:
                if line := re.search(r"fields in line (\d+)", str(error)):
                    raise InputError(
                        f"Line {self.start + int(line[1])} has more values than the table has columns."
                    ) from error
                raise InputError(
                    f"A quotation mark is not closed, or the text is damaged: {quoted(str(error))}."
                ) from error
        return collector.contents()

    @contextlib.contextmanager
    def _body(self) -> Iterator[TextIO]:
        with self.opener() as file:
            for _ in range(self.start):
                file.readline()
            yield file

    def _plain_numbers(self) -> Floats | None:
        """A short table with a number in every cell, which NumPy has read before pandas would be imported."""
        if not 0 < self.size < _SHORT_BYTES or self.width == 1 or self.mark == "," or not all(self.numeric):
            return None
        try:
            with self._body() as file:
                numbers = np.loadtxt(file, delimiter=self.separator.strip(SPACES) or None, comments=None, ndmin=2)
        except ValueError:
            return None
        return numbers if numbers.shape[1] == len(self.numeric) and not np.isinf(numbers).any() else None
