"""One series in time among the planes of a TIFF data set, which may span files and interleave several series."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .stack import WhichStack

SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "µs": 1e-6, "us": 1e-6, "ns": 1e-9, "min": 60.0}
PLANE = np.dtype([("file", "i4"), ("page", "i8"), ("number", "i8"), ("time", "f8")])
"""An index into `Film.files`, the page in that file, the plane's number in time, and its stamp in seconds or NaN."""


@dataclass(frozen=True, eq=False)
class Film:
    files: list[str]
    """Names in the folder of the file that was opened."""
    planes: NDArray[np.void]
    exposure: float | None = None
    stated_rate: float | None = None


def film_name(place: int, channel: int, depth: int, sizes: tuple[int, ...]) -> str:
    """Such as `position2-channel1`, counted from 1, with only the parts that tell films apart."""
    parts = zip(("position", "channel", "slice"), (place, channel, depth), sizes, strict=True)
    return "-".join(f"{axis}{index + 1}" for axis, index, size in parts if size > 1)


def choose_film(films: dict[str, Film], wanted: str | None) -> Film:
    if len(films) == 1:
        return next(iter(films.values()))
    if film := films.get((wanted or "").strip().casefold()):
        return film
    raise WhichStack("It interleaves channels, slices or positions:", list(films))
