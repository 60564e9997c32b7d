"""The first rows of a table with what is known about them, for a user who has to say the rest."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ...errors import InputError
from .cells import MISSING
from .headings import Heading, plain_time_unit, plain_unit
from .layout import SKIP, TableOptions, find_layout, recognised_fields
from .opening import open_table
from .table import WhichSheet, reading

_ROWS = 20


@dataclass(frozen=True)
class TablePreview:
    headings: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    roles: tuple[str, ...]
    """One for each column. Joined by commas, they are a value for `TableOptions.columns`."""
    unit: str | None
    time_units: tuple[str | None, ...]
    """One for each column, if it is known to hold times in that unit."""
    beads: tuple[str, ...]
    """Of a table that has a column of bead names, those in its first rows."""
    sheets: tuple[str, ...]
    sheet: str | None


def preview(path: str | PathLike[str], options: TableOptions | None = None) -> TablePreview:
    path, options = Path(path), options or TableOptions()
    with reading(path):
        try:
            table = open_table(path, options.sheet, options.column_count)
        except WhichSheet as question:
            table = open_table(path, question.sheets[0])
    width = len(table.headings)
    rows = [(*row[:width], *[""] * (width - len(row))) for row in table.rows if any(row)]
    try:
        layout = find_layout(table, options)
        fields, beads = layout.fields, list(layout.positions)
        if layout.bead:
            beads = list(dict.fromkeys(row[layout.bead.column].removesuffix(".0") for row in rows))
    except InputError:
        fields, beads = recognised_fields(table), []
    roles = {field.column: field.role for field in fields}
    units = {field.column: field.unit or "s" * field.chosen for field in fields if field.role == "t"}
    return TablePreview(
        table.headings,
        tuple(rows[:_ROWS]),
        tuple(roles.get(column, SKIP) for column in range(width)),
        next((plain_unit(field.unit) for field in fields if field.role in ("x", "y")), None),
        tuple(plain_time_unit(units.get(c, Heading.of(text).unit)) for c, text in enumerate(table.headings)),
        tuple(name for name in beads if name not in MISSING),
        table.sheets,
        table.sheet,
    )
