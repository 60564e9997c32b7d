"""TIFF stacks: plain, BigTIFF, ImageJ and OME."""

import json
import logging
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from ..errors import SourceError
from .raw import RawFile, whole_frames
from .stack import Stack, check_size
from .tiff_pages import find_pages

# It logs the damage that the notes report.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_JPEG = (6, 7, 33007, 34892)
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "µs": 1e-6, "us": 1e-6, "ns": 1e-9, "min": 60.0}


class TiffStack(Stack):
    camera_clock = True

    def __init__(self, path: Path) -> None:
        self._tiff = tifffile.TiffFile(path)
        self._file = RawFile(path)
        try:
            if not self._tiff.pages:
                raise SourceError("It holds no whole frame.")
            self._first: Any = self._tiff.pages.first
            check_size(1, self._first.imagelength, self._first.imagewidth)
            self.lossy = self._first.compression in _JPEG
            self.bit_depth = self._first.bitspersample if 8 < self._first.bitspersample < 16 else None
            self._read_description()
            self._locate(path)
        except BaseException:
            self.close()
            raise

    def _read_description(self) -> None:
        sizes: list[int] = []
        if imagej := self._tiff.imagej_metadata:
            sizes = [imagej.get(name, 1) for name in ("channels", "slices", "frames")]
            self.promised = imagej.get("images", 1)
            interval = imagej.get("finterval", 0) * _SECONDS.get(imagej.get("tunit", "s"), 0)
            self.stated_rate = 1 / interval if interval > 0 else imagej.get("fps") or None
        elif self._first.is_ome:
            sizes = self._read_ome()
            self.promised = math.prod(sizes)
        elif self._first.description.startswith('{"shape"'):
            shape = json.loads(self._first.description)["shape"]
            self.promised = math.prod(shape) // self._first.size
            sizes = [size for size in shape if size > 1][: -len(self._first.shape)]
        if sum(size > 1 for size in sizes) > 1:
            raise SourceError(
                f"It interleaves channels, slices or positions ({'×'.join(map(str, sizes))} images). "
                "Save the one that shows the bead as a stack of its own."
            )

    def _read_ome(self) -> list[int]:
        images = ElementTree.fromstring(self._first.description).findall("{*}Image/{*}Pixels")
        if not images:
            return []
        pixels = images[0]
        sizes = [int(pixels.get(f"Size{axis}", 1)) for axis in "CZT"]
        sizes[0] = max(1, sizes[0] // self._first.samplesperpixel)
        interval = float(pixels.get("TimeIncrement", 0)) * _SECONDS.get(pixels.get("TimeIncrementUnit", "s"), 0)
        self.stated_rate = 1 / interval if interval > 0 else None
        planes = sorted(pixels.findall("{*}Plane"), key=lambda plane: int(plane.get("TheT", 0)))

        def seconds(plane: ElementTree.Element, name: str) -> float:
            return float(plane.get(name, "nan")) * _SECONDS.get(plane.get(name + "Unit", "s"), math.nan)

        if planes and "DeltaT" in planes[0].attrib:
            self.times = np.array([seconds(plane, "DeltaT") for plane in planes])
        if planes and seconds(planes[0], "ExposureTime") > 0:
            self.exposure = seconds(planes[0], "ExposureTime")
        return [*sizes, len(images)]

    def _locate(self, path: Path) -> None:
        first, size = self._first, self._file.size
        self._raw = first.is_final and first.planarconfig == 1 and first.photometric != 3
        self._starts = self._directories = None
        start = first.dataoffsets[0]
        if self._raw and self._is_one_block():
            self.count = max(0, min(self.promised, (size - start) // first.nbytes))
        else:
            pages = find_pages(path, first.offset, self._tiff.byteorder, self._tiff.is_bigtiff)
            self._directories, self.count = pages.directories, len(pages.directories)
            self.promised = max(self.promised, self.count + (not pages.complete))
            self._raw = self._raw and bool(pages.starts.all())
            if self._raw:
                self._starts = pages.starts
                self.count = whole_frames(pages.starts + first.nbytes, size)
            elif self.count and not self._is_whole(self.count - 1):
                self.count -= 1
        if self.times is not None and len(self.times) < self.count:
            self.times = None

    def _is_one_block(self) -> bool:
        """ImageJ and tifffile write all pixels first, then the other pages' tags or, past 4 GB, none."""
        first, layout = self._first, self._tiff.tiff
        link = self._file.bytes_at(
            first.offset + layout.tagnosize + len(first.tags) * layout.tagsize, layout.offsetsize
        )
        second = int.from_bytes(link, "little" if self._tiff.byteorder == "<" else "big")
        end = first.dataoffsets[0] + self.promised * first.nbytes
        if self.promised < 2 or 0 < second < end:
            return False
        # More may have been appended: a page's tags take less room than this.
        return not second or self._file.size - end < self.promised * (len(first.tags) * layout.tagsize + 32)

    def _page(self, index: int) -> Any:
        assert self._directories is not None
        self._tiff.filehandle.seek(int(self._directories[index]))
        return tifffile.TiffPage(self._tiff, index)

    def _is_whole(self, index: int) -> bool:
        try:
            page = self._page(index)
            return 0 < max(np.add(page.dataoffsets, page.databytecounts)) <= self._file.size
        except (ValueError, IndexError):
            return False

    def load(self, start: int, stop: int) -> np.ndarray:
        first = self._first
        if self._raw:
            block = first.dataoffsets[0] + first.nbytes * np.arange(start, stop)
            records = self._file.records(block if self._starts is None else self._starts[start:stop], first.nbytes)
            return records.view(first.dtype.newbyteorder(self._tiff.byteorder)).reshape(-1, *first.shape)
        pages = [self._page(index) for index in range(start, stop)]
        for page in pages:
            if (page.shape, page.dtype) != (first.shape, first.dtype):
                raise SourceError(f"Its page {page.index + 1} differs from the first in size or bit depth.")
        return np.concatenate([_pixels(page) for page in pages])

    def close(self) -> None:
        self._tiff.close()
        self._file.close()


def _pixels(page: Any) -> np.ndarray:
    """A page as a stack of one frame, with its colours last. A palette is only a way to display the values."""
    pixels = page.asarray(maxworkers=1)
    return (np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels)[None]


def single_image(path: Path) -> np.ndarray:
    with tifffile.TiffFile(path) as tiff:
        if len(tiff.pages) > 1:
            raise SourceError(f"{path.name} is a stack of its own. Open that file instead of its folder.")
        page = tiff.pages.first
        check_size(1, page.imagelength, page.imagewidth)
        return _pixels(page)
