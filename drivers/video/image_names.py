"""Which images of a folder make a film, in which order, and what the numbers in their names say about its clock."""

import itertools
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np

from ..errors import SourceError
from .clock import ClockError, Floats, fit_clock, usual_step

_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".jpg", ".jpeg")
_WHOLE = re.compile(r"[0-9]+")
_DECIMAL = re.compile(r"[0-9]+(?:[.,p]([0-9]+))?(?:e-[0-9]{1,2})?")
_POINT = str.maketrans(",p", "..")

Column = Sequence[Decimal]
"""One of the numbers in the names, for each image."""
Numbered = list[tuple[tuple[Decimal, ...], str]]


@dataclass(frozen=True, eq=False)
class ImageSeries:
    names: list[str]
    numbers: Floats | None
    """From the first image's, if the names hold a counter or a time. A skipped value is a lost frame."""
    step: float = 1
    """By which whole numbers advance. Above 1, they are either times or the numbers of frames that were thinned."""


def image_series(folder: Path) -> ImageSeries:
    """The images whose names differ only in their numbers, in the order of those. A stray picture is left out."""
    paths = [p for p in folder.iterdir() if p.suffix.lower() in _SUFFIXES and not p.name.startswith(".")]
    number = _DECIMAL if _has_decimals([path.stem for path in paths]) else _WHOLE
    families: defaultdict[str, Numbered] = defaultdict(list)
    for path in paths:
        if numbers := tuple(Decimal(found[0].translate(_POINT)) for found in number.finditer(path.stem)):
            families[number.sub("*", path.stem).lower() + path.suffix.lower()].append((numbers, path.name))
    if not families:
        raise SourceError(f"The folder holds no numbered images ({', '.join(_SUFFIXES)}).")
    largest, *others = sorted(families, key=lambda pattern: -len(families[pattern]))
    if others and len(families[others[0]]) > max(1, len(families[largest]) // 100):
        raise SourceError(f"The folder holds several series ({largest}, {others[0]}). Give each its own folder.")
    series = sorted(families[largest])
    names = [name for _, name in series]
    for (numbers, name), (next_numbers, next_name) in itertools.pairwise(series):
        if numbers == next_numbers:
            raise SourceError(f"{name} and {next_name} have the same number, so their order is not known. Rename them.")
    return ImageSeries(names, *_numbering(list(zip(*(numbers for numbers, _ in series), strict=True)), names))


def _numbering(columns: Sequence[Column], names: list[str]) -> tuple[Floats | None, float]:
    """Of a counter and a time, the counter is exact. But one that counts the saved images shows no lost frame."""
    varying, seconds = [column for column in columns if len(set(column)) > 1], _time_of_day(columns)
    if not seconds and _holds_several_series(varying):
        raise SourceError(
            f"The folder holds several series or channels ({names[0]} to {names[-1]}). Give each its own folder."
        )
    rising = [_joined_time(column) for column in varying if _rises(column)] + [seconds or ()] * bool(seconds)
    offsets = [np.array([value - column[0] for value in column], np.float64) for column in rising]
    readings = [(numbers, 1 if (numbers % 1).any() else usual_step(numbers)) for numbers in offsets]
    counters = [numbers for numbers, step in readings if step == 1 and not (numbers % 1).any()]
    if skipping := [numbers for numbers in counters if numbers[-1] >= len(numbers)]:
        return skipping[0], 1
    if counters or seconds:
        return next((numbers for numbers in offsets if _shows_lost_frames(numbers)), next(iter(counters), None)), 1
    return readings[-1] if readings else (None, 1)


def _rises(column: Column) -> bool:
    return all(early < late for early, late in itertools.pairwise(column))


def _shows_lost_frames(times: Floats) -> bool:
    try:
        clock = fit_clock(times)
    except ClockError:
        return False
    return not clock.is_guess and clock.frames[-1] >= len(times)


def _joined_time(column: Column) -> Column:
    """A time that is written as 123059998 goes on with 123100000. Such a column is counted evenly."""

    def usual(values: Column) -> Decimal:
        return statistics.median(late - early for early, late in itertools.pairwise(values))

    for unit in (unit for unit in (1, 1000, 1_000_000) if column[0] > 10_000 * unit):
        parts = [(value // (10_000 * unit), value // (100 * unit) % 100, value % (100 * unit)) for value in column]
        if all(minutes < 60 and rest < 60 * unit for _, minutes, rest in parts):
            evenly = [(hours * 60 + minutes) * 60 * unit + rest for hours, minutes, rest in parts]
            if usual(evenly) == usual(column):
                return evenly
    return column


def _time_of_day(columns: Sequence[Column]) -> Column | None:
    """In seconds, from names with 12-30-55.002 or 12-30-55-002."""
    for at in range(len(columns) - 3, -1, -1):
        hours, minutes, seconds, *rest = columns[at : at + 4]
        if max(hours) >= 24 or max(minutes) >= 60 or max(seconds) >= 60:
            continue
        if rest and not any(value % 1 for value in seconds):
            unit = 1000 if max(rest[0]) < 1000 else 1_000_000
            if not 0.8 * unit < max(rest[0]) < unit:
                continue
            seconds = [whole + part / unit for whole, part in zip(seconds, rest[0], strict=True)]
        times = [(h * 60 + m) * 60 + s for h, m, s in zip(hours, minutes, seconds, strict=True)]
        if _rises(times) and any(time % 1 for time in times):
            return times
    return None


def _has_decimals(stems: list[str]) -> bool:
    """Whether points are decimal, as in 0.002 and 0.01. In 1.9 and 1.10 they part two counters."""
    seen = Counter((found[0], found[1]) for stem in stems for found in _DECIMAL.finditer(stem) if found[1])
    # A number that comes again is a setting or a date.
    fractions = [digits for (_, digits), count in seen.items() if count == 1]
    padded = len(set(map(len, fractions))) <= 1
    return padded or not any(len(digits) > 1 and digits.endswith("0") for digits in fractions)


def _holds_several_series(varying: list[Column]) -> bool:
    """Counters that all start again, as in run1_001 to run2_900 or t1_c1 to t900_c2, or channels that take turns."""
    if len(varying) < 2:
        return False
    steps = [np.diff(np.array(column, dtype=np.float64)) for column in varying]
    if any(len(set(column)) <= 8 < np.count_nonzero(own < 0) for column, own in zip(varying, steps, strict=True)):
        return True
    return all(len(set(column)) < 0.9 * len(column) for column in varying) and np.median(steps[-1]) in (-1, 0, 1)
