"""Where the numbers start among a table's first rows, and which of the rows above them name the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError
from .cells import MISSING, is_number, is_text
from .headings import Heading, is_unit
from .table import SAMPLE_ROWS, check_size

Row = Sequence[str]

_BRACKETS = re.compile(r"[(\[].*[)\]]")
_OTHER_UNITS = re.compile(r"[mk]?Pa([ .·*]?s)?|Hz|rad/s|1/s|°C?|%|cP|frames?|1|-", re.IGNORECASE)


@dataclass(frozen=True)
class Body:
    start: int
    numeric: tuple[bool, ...]
    """Of each column: whether it holds numbers or nothing."""
    filled: int
    """The columns up to the last that holds anything."""


@dataclass(frozen=True)
class TableHeader:
    headings: tuple[str, ...]
    groups: tuple[str, ...] = ()
    doubt: str = ""


def find_body(rows: Sequence[Row]) -> Body:
    occupied = [index for index, row in enumerate(rows) if any(row)]
    with_numbers = [index for index in occupied if any(map(is_number, rows[index]))]
    if not with_numbers:
        raise InputError(
            f"It holds no numbers{f' in its first {SAMPLE_ROWS} rows' if len(rows) >= SAMPLE_ROWS else ''}."
            if occupied
            else "It is empty."
        )
    # The later rows show what a row of data looks like.
    late = [rows[index] for index in with_numbers[len(with_numbers) // 2 :]]
    width = sorted(map(len, late))[(len(late) - 1) * 9 // 10]
    late = [row[:width] for row in late]
    check_size(0, width)
    numbers = Counter(column for row in late for column, cell in enumerate(row) if is_number(cell))
    texts = Counter(column for row in late for column, cell in enumerate(row) if is_text(cell))
    numeric = tuple(numbers[column] >= texts[column] for column in range(width))
    telling = [column for column in range(width) if numbers[column] and numeric[column]]

    def cells(index: int) -> list[str]:
        return [rows[index][column] for column in telling if column < len(rows[index])]

    def is_data(index: int) -> bool:
        return (
            len(cells(index)) > len(telling) / 2
            and any(map(is_number, cells(index)))
            and not any(map(is_text, cells(index)))
        )

    def is_words(index: int) -> bool:
        row = rows[index]
        words = sum(map(is_text, row)) - sum(is_text(row[c]) for c in range(min(width, len(row))) if not numeric[c])
        numbers = sum(map(is_number, row))
        is_setting = is_text(row[0]) and words + numbers < len(telling)
        return words > numbers or (words > 0 and is_setting)

    run = next((at for at in range(len(occupied)) if all(map(is_data, occupied[at : at + 3]))), None)
    if run is None or not telling:
        raise InputError(
            "It holds no rows of numbers. Numbers must stand alone in their cells, with no thousands separators."
        )
    # Earlier rows with empty or spoilt cells are data too, back to the last row of words.
    while run and not is_words(occupied[run - 1]):
        run -= 1
    return Body(occupied[run], numeric, 1 + max([*numbers, *texts]))


def read_header(rows: Sequence[Row], body: Body) -> TableHeader:
    """`rows` are those above the data. The one with the most familiar names wins, or else the last full one."""
    width = len(body.numeric)
    rows = [row for row in rows if any(row)]
    candidates = [index for index, row in enumerate(rows) if not _is_units(row) and any(map(is_text, row))]

    def merit(index: int) -> tuple[int, bool, int]:
        row = rows[index]
        roles = {Heading.of(cell).role for cell in row[:width]} - {None}
        settings = any(map(is_number, row)) and len(roles) < 2
        full = len(row) >= body.filled and sum(map(bool, row)) >= body.filled / 2
        return 0 if settings else len(roles), full and not settings, index

    best = max(candidates, key=merit, default=None)
    if best is None or not any(merit(best)[:2]):
        units = rows[-1] if rows and _is_units(rows[-1]) and len(rows[-1]) >= body.filled else ()
        return TableHeader(_padded(units, width))
    names = rows[best]
    if len(names) < body.filled:
        doubt = f"Its header has {len(names)} names for {body.filled} columns."
        commas = " A comma may be both the separator and the decimal mark." * (body.filled > len(names) + 1)
        return TableHeader(_padded((), width), doubt=doubt + commas)
    # A column that is still empty in the first rows may have a heading all the same.
    width = max(width, max(index + 1 for index, name in enumerate(names) if name))
    units = _padded(next((row for row in rows[best + 1 :] if _is_units(row)), ()), width)
    headings = tuple(
        f"{name} ({unit.strip('()[]')})" if unit not in MISSING and Heading.of(name).unit is None else name
        for name, unit in zip(_padded(names, width), units, strict=True)
    )
    return TableHeader(headings, _padded(rows[best - 1], width) if best else ())


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    known = sum(bool(_BRACKETS.fullmatch(cell) or _OTHER_UNITS.fullmatch(cell)) or is_unit(cell) for cell in cells)
    return known > 0 and known >= len(cells) / 2 and not any(Heading.of(cell).role in ("x", "y") for cell in cells)


def _padded(row: Row, width: int) -> tuple[str, ...]:
    return (*row[:width], *[""] * (width - len(row)))
