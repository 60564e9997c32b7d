"""Which images of a folder make a film, in which order, and what the numbers in their names say about its clock."""

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import SourceError

_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".jpg", ".jpeg")
_WHOLE = re.compile(r"[0-9]+")
_DECIMAL = re.compile(r"[0-9]+(?:[.,p]([0-9]+))?(?:e-[0-9]{1,2})?")
_POINT = str.maketrans(",p", "..")

Numbered = list[tuple[tuple[Decimal, ...], str]]


@dataclass(frozen=True, eq=False)
class ImageSeries:
    names: list[str]
    numbers: NDArray[np.float64] | None
    """From the first image's, if only one number in the names changes. A skipped value is a lost frame."""
    step: int = 1
    """By which whole numbers all advance. Above 1, they are either times or the numbers of frames that were thinned."""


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
    varying = [column for column in zip(*(numbers for numbers, _ in series), strict=True) if len(set(column)) > 1]
    _refuse_doubtful_order(series, varying)
    if len(varying) != 1:
        return ImageSeries(names, None)
    offsets = [value - varying[0][0] for value in varying[0]]
    whole = all(offset == int(offset) < 2**62 for offset in offsets)
    return ImageSeries(names, np.array(offsets, np.float64), int(np.gcd.reduce([*map(int, offsets)])) if whole else 1)


def _has_decimals(stems: list[str]) -> bool:
    """Whether points are decimal, as in 0.002 and 0.01. In 1.9 and 1.10 they part two counters."""
    seen = Counter((found[0], found[1]) for stem in stems for found in _DECIMAL.finditer(stem) if found[1])
    # A number that comes again is a setting or a date.
    fractions = [digits for (_, digits), count in seen.items() if count == 1]
    padded = len(set(map(len, fractions))) <= 1
    return padded or not any(len(digits) > 1 and digits.endswith("0") for digits in fractions)


def _refuse_doubtful_order(series: Numbered, varying: list[tuple[Decimal, ...]]) -> None:
    for (numbers, name), (next_numbers, next_name) in itertools.pairwise(series):
        if numbers == next_numbers:
            raise SourceError(f"{name} and {next_name} have the same number, so their order is not known. Rename them.")
    if len(varying) != 2:
        return
    # Two counters that both start again, as in run1_001 to run2_900 or t1_c1 to t900_c2, are not one series in time.
    restart = all(len(set(column)) < 0.9 * len(series) for column in varying)
    if restart and np.median(np.diff(np.array(varying[1], dtype=np.float64))) in (-1, 0, 1):
        raise SourceError(
            f"The folder holds several series or channels ({series[0][1]} to {series[-1][1]}). "
            "Give each its own folder."
        )
