"""Micro-Manager's own notes on each page. They are there even where a run broke off before its OME-XML was written."""

import math
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np

from .films import PLANE, Film, film_name
from .tiff_file import TiffPages

_PART = re.compile(r"(.*(?:_MMStack|_NDTiffStack).*?)(?:_([0-9]+))?((?:\.ome)?\.tiff?)", re.IGNORECASE)
_ENTRY = re.compile(
    rb'"(ElapsedTime-ms|Exposure-ms|Exposure|ImageNumber|(?:Position|Channel|Slice|Frame)Index|position|channel|z|time)"'
    rb'\s*:\s*"?([^",}]*)'
)
_AXES = ((b"PositionIndex", b"position"), (b"ChannelIndex", b"channel"), (b"SliceIndex", b"z"))


def _parts(path: Path) -> list[str]:
    """A file is continued at 4 GB in others whose names end in _1, _2 and so on."""
    if not (own := _PART.fullmatch(path.name)):
        return [path.name]
    others = (_PART.fullmatch(other.name) for other in path.parent.iterdir())
    parts = [part for part in others if part and (part[1], part[3]) == (own[1], own[3])]
    # The stage positions of a grid have such names too, as Pos_000_001, but no file without a number, and zeros.
    if any((part[2] or "").startswith("0") for part in parts):
        return [path.name]
    return [part[0] for part in sorted(parts, key=lambda part: int(part[2] or 0))]


def _number(notes: dict[bytes, bytes], *keys: bytes) -> float:
    try:
        return float(next(notes[key] for key in keys if key in notes))
    except (StopIteration, ValueError):
        return math.nan


def _numbered(rows: list[tuple[int, int, float, float]], counts: list[float]) -> np.ndarray:
    """The camera's own count also shows the frames that never reached the file."""
    planes = np.array(rows, PLANE)
    if len(counts) > 1 and (np.diff(counts) > 0).all():
        planes["number"] = counts
    return planes


def micro_manager_films(path: Path) -> dict[str, Film]:
    files = _parts(path)
    planes: defaultdict[tuple[int, ...], list[tuple[int, int, float, float]]] = defaultdict(list)
    counts: defaultdict[tuple[int, ...], list[float]] = defaultdict(list)
    labels: list[dict[bytes, int]] = [{} for _ in _AXES]
    exposures: dict[tuple[int, ...], float] = {}
    for file, name in enumerate(files):
        with closing(TiffPages(path.with_name(name))) as pages:
            for page, text in enumerate(pages.notes()):
                notes = dict(_ENTRY.findall(text))
                place = tuple(
                    seen.setdefault(notes.get(key) or notes.get(other, b""), len(seen))
                    for (key, other), seen in zip(_AXES, labels, strict=True)
                )
                number = _number(notes, b"FrameIndex", b"time")
                counts[place].append(_number(notes, b"ImageNumber"))
                number = len(planes[place]) if math.isnan(number) else number
                planes[place].append((file, page, number, _number(notes, b"ElapsedTime-ms") / 1e3))
                exposures.setdefault(place, _number(notes, b"Exposure-ms", b"Exposure") / 1e3)
    sizes = len(labels[0]), len(labels[1]), len(labels[2])
    return {
        film_name(place[0], place[1], place[2], sizes): Film(
            files, _numbered(rows, counts[place]), exposures[place] if exposures[place] > 0 else None
        )
        for place, rows in planes.items()
    }
