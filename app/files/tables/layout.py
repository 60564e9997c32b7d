"""Which column holds what: from the user's choice, or else from the header."""

import re
import statistics
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError, MissingInput
from .cells import clock_seconds, is_number, is_text, number_in
from .headings import DRIVE_ROLES, PIXELS, Heading, is_pixels, metres, seconds
from .table import Table, find_name, listed, quoted

SKIP = "_"
ROLES = (SKIP, "x", "y", "t", "frame", "bead", *DRIVE_ROLES)
_TRACKER_MASS = re.compile(r"(mass[ae]?|masa)[ _]\w+", re.IGNORECASE)


@dataclass(frozen=True)
class TableOptions:
    """What the user says about a table, in hertz and metres. `None` leaves it to the file."""

    columns: str | None = None
    """Roles in order, as `x,t` or `_,t_ms,x_nm`; or by heading or number, as `x=Left edge,t=3`."""
    unit: str | None = None
    rate: float | None = None
    pixel_size: float | None = None
    bead: str | None = None
    sheet: str | None = None
    rate_of_images: bool | None = None
    """The rate is that of the rows, although their frame numbers advance in larger steps."""

    @property
    def column_count(self) -> int | None:
        return self.columns.count(",") + 1 if self.columns and "=" not in self.columns else None


@dataclass(frozen=True)
class Field:
    column: int
    role: str
    unit: str | None
    number: str = ""
    chosen: bool = False
    """By the user, whose plain `t` means seconds."""


@dataclass(frozen=True)
class Layout:
    positions: dict[str, tuple[Field, ...]]
    """One or two columns for each bead that has columns of its own."""
    time: Field | None
    frame: Field | None
    bead: Field | None
    drives: tuple[Field, ...] = ()

    @property
    def fields(self) -> list[Field]:
        others = (field for field in (self.time, self.frame, self.bead, *self.drives) if field)
        return [*(field for axes in self.positions.values() for field in axes), *others]


def find_layout(table: Table, options: TableOptions) -> Layout:
    fields = chosen_fields(table, options.columns) if options.columns else recognised_fields(table)
    if not options.columns:
        _refuse_text(table, ("x", "y", *DRIVE_ROLES, *["t"] * (not options.rate)))
    positions = _by_bead([field for field in fields if field.role in ("x", "y")], table)
    if not positions:
        if options.columns:
            raise MissingInput(f"The columns {options.columns} include no x or y column.", "columns")
        headings = [heading for heading in table.headings if heading]
        problem = f"None of its headings ({listed(headings)}) names an axis, x or y." if headings else ""
        if len(table.headings) == 1 or any(Heading.of(heading).is_no_axis for heading in headings):
            problem += " A distance from the trap's centre, which is never negative, cannot stand for one."
        problem = problem if headings else f"Its {len(table.headings)} columns have no names.{problem}"
        raise MissingInput(table.doubt or problem, "columns")

    def only(role: str) -> Field | None:
        found = [field for field in fields if field.role == role]
        if len(found) > 1 and (options.columns or (role == "t" and len(positions) > 1) or _disagree(found, table)):
            raise MissingInput(f"More than one column is '{role}'. Keep one, with its bead.", "columns")
        return max(found, key=lambda field: seconds(field.unit) is not None, default=None)

    return Layout(positions, only("t"), only("frame"), only("bead"), _drives(fields, table, options))


def _drives(fields: list[Field], table: Table, options: TableOptions) -> tuple[Field, ...]:
    """A drive that is overlooked gives a wrong result, so its heading counts unless the user has skipped the column."""
    if options.columns:
        entries = options.columns.split(",")
        named = {field.column for field in fields} | {c for c, entry in enumerate(entries) if "=" not in entry}
        named |= {_column(table, e.partition("=")[2].strip()) for e in entries if e.strip().startswith(f"{SKIP}=")}
        roles = {field.role for field in fields}
        fields = fields + [f for f in recognised_fields(table) if f.column not in named and f.role not in roles]
    drives: dict[str, Field] = {}
    for field in sorted((f for f in fields if f.role in DRIVE_ROLES), key=lambda f: metres(f.unit) is None):
        if metres(drives.setdefault(field.role, field).unit) and metres(field.unit) and drives[field.role] != field:
            raise MissingInput(f"More than one column is '{field.role}'. Keep one.", "columns")
    return tuple(drives.values())


def _refuse_text(table: Table, roles: tuple[str, ...]) -> None:
    for column, heading in enumerate(table.headings):
        role = Heading.of(heading).role
        if not table.numeric[column] and role in roles and not _holds_times_of_day(table, column):
            cell = next(row[column] for row in table.rows if len(row) > column and is_text(row[column]))
            problem = f"Its column {quoted(heading)} holds text such as {quoted(cell)}."
            if role == "t":
                raise MissingInput(f"{problem} Write the times as plain numbers, or give the rate.", "rate")
            raise InputError(f"{problem} Write plain numbers, with no unit or thousands separator.")


def _first_cells(table: Table, column: int) -> list[str]:
    return [row[column] for row in table.rows if len(row) > column and row[column]]


def _disagree(fields: list[Field], table: Table) -> bool:
    """Whether rival frame numbers advance at different rows, as the slices and the frames of a volume do."""
    cells = (_first_cells(table, field.column) for field in fields if field.role == "frame")
    return len({len(set(column)) for column in cells}) > 1


def _lone_axis(table: Table, headings: list[Heading], taken: set[int]) -> list[Field]:
    """Where no heading names an axis: the only column left, or the only one that is called a position."""
    filled = {column for row in table.rows[:50] for column, cell in enumerate(row[: len(headings)]) if is_number(cell)}
    rest = [column for column in sorted(filled - taken) if table.numeric[column]]
    places = [column for column in rest if headings[column].is_place]
    if not places and len(rest) == 1 and not (heading := headings[rest[0]]).is_no_axis:
        places = rest if len(filled) == 1 or metres(heading.unit) or is_pixels(heading.unit) else []
    return [Field(c, "x", headings[c].unit) for c in places if not _is_distance(_first_cells(table, c))]


def _is_distance(cells: list[str]) -> bool:
    """A distance from a centre is never negative, yet comes close to zero: its mean is 1.9 standard deviations."""
    values = [number_in(cell) for cell in cells if is_number(cell)]
    return len(values) > 30 and min(values) >= 0 and statistics.fmean(values) < 2.4 * statistics.pstdev(values)


def _holds_times_of_day(table: Table, column: int) -> bool:
    """One that is the same in all the first rows may be the moment at which the file was made."""
    cells = [] if table.numeric[column] else _first_cells(table, column)[:-1]
    return len(set(cells)) > 1 and np.isfinite(clock_seconds(cells)).all().item()


def _unnamed_clock(table: Table, headings: list[Heading], fields: list[Field]) -> list[Field]:
    """A column that rises as a time or a counter does, whatever its heading. Otherwise its gaps would be closed up."""
    taken, found = {field.column for field in fields}, []
    for column, heading in enumerate(headings):
        cells = [] if column in taken or not table.numeric[column] else _first_cells(table, column)[:-1]
        steps = np.diff([number_in(cell) for cell in cells if is_number(cell)])
        if np.count_nonzero(steps) < 10 or steps.min() < 0:
            continue
        if seconds(heading.unit):
            return [Field(column, "t", heading.unit)]
        # A counter of the rows says nothing, and among several beads it is no frame number.
        if not (heading.unit or steps.min() == 0 or any(field.role == "bead" for field in fields)):
            multiples = steps / np.quantile(steps, 0.25)
            if multiples.max() > 1.5 and np.mean(np.abs(multiples - multiples.round()) < 0.1) > 0.95:
                found.append(Field(column, "frame" if steps.min() == 1 and not (steps % 1).any() else "t", None))
    return found[:1]


def _without_idle_rivals(fields: list[Field], table: Table) -> list[Field]:
    """ImageJ writes both Slice and Frame, or X and XM, and one of them may never change."""
    changing = [field for field in fields if len(set(_first_cells(table, field.column))) > 1]
    served = {(field.role, field.number) for field in changing}
    fields = [f for f in fields if f in changing or f.role in ("t", "bead") or (f.role, f.number) not in served]
    # XM is the centre of brightness of what X is the outline's centre of, and no second bead.
    names = {field: Heading.of(table.headings[field.column]).name.casefold() for field in fields}
    weighted = {(field.role, field.number) for field in fields if names[field] == f"{field.role}m{field.number}"}
    return [f for f in fields if (f.role, f.number) not in weighted or names[f] != f.role + f.number]


def recognised_fields(table: Table) -> list[Field]:
    headings = [Heading.of(text) for text in table.headings]
    fields = [
        Field(column, role, heading.unit, heading.number)
        for column, heading in enumerate(headings)
        if (role := heading.role) and (table.numeric[column] or role == "bead")
    ]
    if not any(field.role == "t" for field in fields):
        fields += [Field(c, "t", "s") for c in range(len(headings)) if _holds_times_of_day(table, c)][:1]
    fields = _without_idle_rivals(fields, table)
    for column, heading in enumerate(headings):
        # An id that never comes again numbers the rows.
        if heading.name.casefold() == "id" and not any(field.role == "bead" for field in fields):
            cells = _first_cells(table, column)
            fields += [Field(column, "bead", None)] * (len(set(cells)) < len(cells))
    if not any(field.role in ("t", "frame") for field in fields) and any(table.headings):
        fields += _unnamed_clock(table, headings, fields)
    if not any(field.role in ("x", "y") for field in fields) and not table.doubt:
        fields += _lone_axis(table, headings, {field.column for field in fields})
    if table.headings[0] == "t" and any(map(_TRACKER_MASS.fullmatch, table.groups)):
        # The program Tracker names its point masses above the headings, and always counts seconds.
        fields = [replace(f, unit="s") if f.role == "t" else f for f in fields]
    if {"mass", "size", "ecc", "frame"} <= {heading.name.casefold() for heading in headings}:
        # trackpy works in pixels.
        fields = [replace(f, unit=f.unit or PIXELS) if f.role in ("x", "y") else f for f in fields]
    # The same position may be given twice, in pixels and as a length, or with and without a unit.
    for is_better in (metres, is_pixels):
        better = {(f.role, f.number) for f in fields if f.role in ("x", "y") and is_better(f.unit)}
        fields = [f for f in fields if (f.role, f.number) not in better or is_better(f.unit)]
    return fields


def _column(table: Table, source: str) -> int:
    """By its heading, or by its number from 1."""
    names = [*table.headings, *(Heading.of(heading).name for heading in table.headings)]
    name = find_name(names, source)
    if name is None and not (source.isdecimal() and int(source) > 0):
        raise MissingInput(
            f"The columns name {quoted(source)}, but the headings are {listed(table.headings)}.", "columns"
        )
    return int(source) - 1 if name is None else names.index(name) % len(table.headings)


def chosen_fields(table: Table, columns: str) -> list[Field]:
    entries, width = [entry.strip() for entry in columns.split(",")], len(table.headings)
    fields: list[Field] = []
    for column, entry in enumerate(entries):
        role, _, source = (part.strip() for part in entry.partition("="))
        if role in (SKIP, ""):
            continue
        if source:
            column = _column(table, source)
        if column >= width:
            raise MissingInput(f"{columns} needs {column + 1} columns, but the table has {width}.", "columns")
        heading = Heading.of(role)
        if heading.role is None:
            raise MissingInput(f"A column's role is one of {', '.join(ROLES)}, not {quoted(role)}.", "columns")
        is_clock = heading.role == "t" and _holds_times_of_day(table, column)
        if heading.role != "bead" and not (table.numeric[column] or is_clock):
            raise MissingInput(f"Column {column + 1} holds text, so it cannot be {role}.", "columns")
        unit = "s" if is_clock else heading.unit or Heading.of(table.headings[column]).unit
        fields.append(Field(column, heading.role, unit, heading.number, chosen=True))
    if table.doubt and "=" not in columns and len(entries) < width and not any(table.headings):
        raise MissingInput(f"{table.doubt} All {width} columns have to be named.", "columns")
    return fields


def _by_bead(fields: list[Field], table: Table) -> dict[str, tuple[Field, ...]]:
    """The first x goes with the first y, and so on; numbered headings go by their number."""
    beads: dict[tuple[str, int], dict[str, Field]] = {}
    for field in fields:
        turn = 0
        while field.role in beads.setdefault((field.number, turn), {}):
            turn += 1
        beads[field.number, turn][field.role] = field
    named: dict[str, tuple[Field, ...]] = {}
    for count, ((number, _), axes) in enumerate(beads.items(), 1):
        first = min(field.column for field in axes.values())
        name = number or "".join(table.groups[first : first + 1]) or str(count)
        while name in named:
            name += f" ({count})"
        named[name if len(beads) > 1 else ""] = tuple(axes[role] for role in sorted(axes))
    return named
