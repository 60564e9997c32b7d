"""From a table to one trajectory for each bead."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from ....analysis.notices import Notice
from ....analysis.regular_clock import camera_rate, clock_of_positions
from ....analysis.trajectory import Drive, Trajectory
from ...errors import InputError, MissingInput
from ...results.tracking_errors import COLUMNS
from .cells import as_text, clock_seconds
from .drives import drive_beside
from .headings import is_pixels, metres
from .layout import Field, Layout, TableOptions, find_layout
from .opening import open_table
from .repeats import second_bead_from, taking_turns
from .rows import MIXED, repeated_rows, usable_rows
from .table import MAX_ROWS, Contents, Floats, Table, find_name, listed, quoted, reading
from .timing import Integers, find_timing

PIXEL_SIZE_COLUMN = "pixel_size_nm"
CONSTANTS = (PIXEL_SIZE_COLUMN, "lossy", "padded_rate_hz", "unpadded_rate_hz", *COLUMNS)
_FEW_ROWS = 30


@dataclass(frozen=True)
class TableBead:
    name: str
    """Empty if the table has only one."""
    trajectory: Trajectory
    warnings: tuple[Notice, ...]
    pixel_size: float | None
    """Set if the positions were in pixels."""
    first_frame: int
    """Counted from the table's first frame, for all its beads alike."""
    constants: dict[str, float]
    """What `rheotrap track` says about all positions."""


def read_beads(path: str | PathLike[str], options: TableOptions | None = None) -> tuple[TableBead, ...]:
    """The bead that `options` name, or else all, the one with the most positions first."""
    path, options = Path(path), options or TableOptions()
    with reading(path):
        for name, value in (("rate", options.rate), ("pixel size", options.pixel_size)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"The {name} must be positive, not {value:g}.")
        table = open_table(path, options.sheet, options.column_count)
        layout = find_layout(table, options)
        constants = _constants(table)
        if PIXEL_SIZE_COLUMN in constants and not options.pixel_size:
            options = replace(options, pixel_size=float(f"{constants[PIXEL_SIZE_COLUMN]}e-9"))
        scales = {field: _scale(field, options) for axes in layout.positions.values() for field in axes}
        contents = table.load({field.column for field in layout.fields})
        warnings = [*contents.warnings, *_overridden_units(scales, options)]
        if layout.time and (texts := contents.labels.get(layout.time.column)):
            codes = np.nan_to_num(contents.columns[layout.time.column], nan=-1).astype(int)
            contents.columns[layout.time.column] = np.append(clock_seconds(texts), np.nan)[codes]
        columns = usable_rows(contents.columns, layout, warnings)
        count = len(next(iter(columns.values())))
        numbers, times = (field and columns.get(field.column) for field in (layout.frame, layout.time))
        rate = options.rate or (table.rate if times is None else None)
        if (padded := constants.get("padded_rate_hz")) and (unpadded := constants.get("unpadded_rate_hz")):
            rate = camera_rate(rate, padded, padded / unpadded)
            filmed = f" The rest are taken as filmed at {rate:.5g} Hz." if rate else ""
            warnings.append(Notice("duplicated_frames", f"Copies that padded its video were left out.{filmed}"))
        shared, counts_rows = layout.bead is not None, bool(options.rate_of_images or not options.rate)
        timing = find_timing(count, numbers, times, layout.time, rate, shared=shared, counts_rows=counts_rows)
        # Numbers that never skip may only count the rows, as those of an array do.
        numbered = timing.stated_rate is not None or int(np.ptp(timing.frames)) >= count
        del numbers, times

        found, room = [], 2 * MAX_ROWS
        for name, axes, rows in _chosen(list(_tracks(layout, contents)), options.bead):
            axes = [field for field in axes if np.isfinite(columns[field.column][rows]).any()]
            if not axes:
                continue
            # A program that follows one axis fills the other with a constant.
            axes = [field for field in axes if _varies(columns[field.column][rows])] or axes
            positions = np.stack([columns[field.column][rows] for field in axes], axis=1)
            positions *= [scales[field] for field in axes]
            if not (layout.time or layout.frame or layout.bead):
                _require_one_bead(positions)
            notices = [*warnings, *timing.warnings]
            frames, positions = _in_order(timing.frames[rows], positions, room, notices)
            room -= int(frames[-1] - frames[0]) + 1
            drive = drive_beside(axes, layout.drives, lambda f, rows=rows: columns[f.column][rows], options, notices)
            if drive:
                drive = Drive(drive[0], _in_order(timing.frames[rows], drive[1], len(frames) + 2 * MAX_ROWS, [])[1])
            seen = np.isfinite(positions[:, 0])
            found.append((name, is_pixels(options.unit or axes[0].unit), notices, drive, seen, (frames, positions)))
        stated_rate = timing.stated_rate or table.rate
        clock = clock_of_positions([track for *_, track in found], timing.rate, stated_rate)

        beads = []
        for name, in_pixels, notices, drive, seen, track in found:
            if drive:
                drive.positions[seen & np.isnan(track[1][:, 0])] = np.nan  # a copied row is stale throughout
                drive = Drive(drive.mover, clock.spread(track[0], drive.positions)[1])
            first, positions = clock.spread(*track)
            notices += clock.notices
            pixel_size = options.pixel_size if in_pixels else None
            trajectory = Trajectory(positions, clock.rate or timing.rate, drive, numbered)
            beads.append(TableBead(name, trajectory, tuple(notices), pixel_size, first, constants))
        if not beads:
            raise InputError("It holds no positions.")
    return tuple(sorted(beads, key=lambda bead: -bead.trajectory.samples) if len(beads) > 1 else beads)


def _require_one_bead(positions: Floats) -> None:
    """For rows that nothing but their order ties together."""
    if (turns := taking_turns(positions)) > 1:
        raise MissingInput(f"Its rows take turns among {turns} places far apart. {MIXED}", "columns")
    if (row := second_bead_from(positions)) is not None:
        raise InputError(
            f"After {row:,} rows the position jumps for good, as if another bead or run followed. "
            "Give each a file of its own, or add a column named bead."
        )


def _constants(table: Table) -> dict[str, float]:
    """From the columns that rheotrap writes beside positions in pixels, each with one value throughout."""
    named = {name.casefold(): column for column, name in enumerate(table.headings) if name.casefold() in CONSTANTS}
    named = {name: column for name, column in named.items() if table.numeric[column]}
    columns = table.load(named.values()).columns if named else {}
    given = {
        name: columns[column][(columns[column] > 0) & (columns[column] < math.inf)] for name, column in named.items()
    }
    return {name: float(values[0]) for name, values in given.items() if len(values)}


def _varies(values: Floats) -> bool:
    return len(values) < _FEW_ROWS or bool(np.nanmin(values) < np.nanmax(values))


def _scale(field: Field, options: TableOptions) -> float:
    """Metres for each unit of a position column."""
    unit = options.unit or field.unit
    if is_pixels(unit):
        if options.pixel_size is None:
            raise MissingInput("Its positions are in pixels. Their size is needed.", "pixel_size")
        return options.pixel_size
    if size := metres(unit):
        return size
    problem = f"{quoted(unit)} is no known unit of length" if unit else "The unit of its positions is not stated"
    raise MissingInput(f"{problem}.", "unit")


def _overridden_units(scales: dict[Field, float], options: TableOptions) -> list[Notice]:
    for field in scales:
        stated = metres(field.unit) or is_pixels(field.unit)
        if options.unit and stated and metres(field.unit) != metres(options.unit):
            return [
                Notice(
                    "unit_mismatch", f"The header says {field.unit}. The unit that you gave, {options.unit}, is used."
                )
            ]
    return []


_BeadRows = tuple[str, tuple[Field, ...], Integers | slice]


def _tracks(layout: Layout, contents: Contents) -> Iterator[_BeadRows]:
    """Each bead's name, columns and rows."""
    groups: list[tuple[str, Integers | slice]] = [("", slice(None))]
    if layout.bead is not None and np.isfinite(ids := contents.columns[layout.bead.column]).any():
        labels = contents.labels.get(layout.bead.column)
        order = np.argsort(ids, kind="stable")[: np.isfinite(ids).sum()]
        groups = [
            (labels[int(ids[rows[0]])] if labels else as_text(float(ids[rows[0]])), rows)
            for rows in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
        ]
    for name, axes in layout.positions.items():
        for label, rows in groups:
            yield f"{label} {name}".strip(), axes, rows


def _chosen(tracks: list[_BeadRows], wanted: str | None) -> list[_BeadRows]:
    if wanted is None or not tracks[0][0]:
        return tracks if len(tracks) > 1 else [("", *tracks[0][1:])]
    names = [name for name, _, _ in tracks]
    if (name := find_name(names, wanted)) is None:
        raise MissingInput(f"It has no bead {quoted(wanted)}. Its beads are {listed(names)}.", "bead", names[0])
    return [tracks[names.index(name)]]


def _in_order(frames: Integers, positions: Floats, room: int, warnings: list[Notice]) -> tuple[Integers, Floats]:
    """Each frame once, with NaN for both axes where one lacks a number."""
    if (np.diff(frames) <= 0).any():
        order = np.argsort(frames, kind="stable")
        positions, frames = positions[order], frames[order]
        again = np.append(False, np.diff(frames) == 0)
        if not np.array_equal(positions[again], positions[np.roll(again, -1)], equal_nan=True):
            raise MissingInput(f"Some frames have more than one position. {MIXED}", "columns")
        warnings.extend(repeated_rows(int(again.sum())))
        positions, frames = positions[~again], frames[~again]
    length = int(frames[-1] - frames[0]) + 1
    if length > min(room, 100 * len(frames) + 10_000):
        raise InputError(f"Its {len(frames):,} rows are spread over {length:,} frames. Check the frame numbers.")
    positions[~np.isfinite(positions[:, 0]) | ~np.isfinite(positions[:, -1])] = np.nan
    return frames, positions
