"""TIFF stacks: plain, BigTIFF, ImageJ, OME and Micro-Manager, in one file or several."""

import json
import math
from pathlib import Path

import numpy as np

from ..errors import SourceError
from .films import SECONDS, Film, choose_film
from .micro_manager import micro_manager_films
from .ome import ome_films
from .stack import Stack
from .tiff_file import TiffPages

_JPEG = (6, 7, 33007, 34892)


class TiffStack(Stack):
    def __init__(self, path: Path, wanted: str | None = None) -> None:
        self._path, self._pages = path, TiffPages(path)
        self._first = first = self._pages.first
        self._film: Film | None = None
        try:
            self.lossy = first.compression in _JPEG
            self.bit_depth = first.bitspersample if 8 < first.bitspersample < 16 else None
            films = ome_films(path, first.description, first.samplesperpixel) if first.is_ome else {}
            if first.is_micromanager and not any(np.isfinite(film.planes["time"]).any() for film in films.values()):
                films = micro_manager_films(path)
            if films:
                self._follow(choose_film(films, wanted))
            else:
                self._pages.locate(0 if first.is_ome else self._read_description())
                self.count, self.promised = self._pages.count, self._pages.promised
        except BaseException:
            self.close()
            raise

    def _read_description(self) -> int:
        """The number of pages that ImageJ or tifffile announces."""
        first, promised, sizes = self._first, 0, []
        if imagej := first.parent.imagej_metadata:
            sizes = [imagej.get(name, 1) for name in ("channels", "slices", "frames")]
            promised = imagej.get("images", 1)
            interval = imagej.get("finterval", 0) * SECONDS.get(imagej.get("tunit", "s"), 0)
            self.stated_rate = 1 / interval if interval > 0 else imagej.get("fps") or None
        elif first.description.startswith('{"shape"'):
            shape = json.loads(first.description)["shape"]
            promised = math.prod(shape) // first.size
            sizes = [size for size in shape if size > 1][: -len(first.shape)]
        if sum(size > 1 for size in sizes) > 1:
            raise SourceError(
                f"It interleaves channels, slices or positions ({'×'.join(map(str, sizes))} images). "
                "Save the one that shows the bead as a stack of its own."
            )
        return promised

    def _follow(self, film: Film) -> None:
        """Keep the planes whose files are there, up to where the last of those is cut short."""
        self._film, self.exposure, self.stated_rate = film, film.exposure, film.stated_rate
        self.companions = film.files
        there = np.array([self._path.with_name(name).is_file() for name in film.files])
        planes = film.planes[there[film.planes["file"]]]
        last = self._turn_to(planes["file"][-1])
        self._planes = planes = planes[(planes["file"] != planes["file"][-1]) | (planes["page"] < last.count)]
        self.count, self.promised = len(planes), len(film.planes) + (last.promised > last.count)
        self.camera_clock = bool(np.isfinite(planes["time"]).all())
        self.numbers = planes["number"].astype(np.float64)
        self.times = planes["time"].copy() if self.camera_clock else self.numbers

    def _turn_to(self, file: int) -> TiffPages:
        """One file is open at a time, since a set may have one for each plane."""
        assert self._film is not None
        if (name := self._film.files[file]) != self._pages.path.name:
            self._pages, previous = TiffPages(self._path.with_name(name)), self._pages
            previous.close()
        pages, planes = self._pages, self._film.planes
        if (pages.first.shape, pages.first.dtype) != (self._first.shape, self._first.dtype):
            raise SourceError(f"{name} differs from it in size or bit depth.")
        if not pages.located:
            pages.locate(int(planes["page"][planes["file"] == file].max()) + 1)
        return pages

    def load(self, start: int, stop: int) -> np.ndarray:
        if self._film is None:
            return self._pages.load(np.arange(start, stop))
        planes = self._planes[start:stop]
        runs = np.split(planes, np.flatnonzero(np.diff(planes["file"])) + 1)
        blocks = [self._turn_to(run["file"][0]).load(run["page"]) for run in runs]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def close(self) -> None:
        self._pages.close()
