"""The pixels on the pages of one TIFF file."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from ..errors import SourceError
from .raw import RawFile, whole_frames
from .stack import check_size
from .tiff_chain import Chain, follow_chain

# It logs the damage that the notes report.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_MOST_COLOURS = 4


class TiffPages:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.count = self.promised = 0
        self.located = False
        self._tiff = tifffile.TiffFile(path)
        self._file = RawFile(path)
        try:
            if not self._tiff.pages:
                raise SourceError("It holds no whole frame.")
            self.first: Any = self._tiff.pages.first
            _check_page(self.first)
        except BaseException:
            self.close()
            raise

    def _chain(self) -> Chain:
        return follow_chain(self.path, self.first.offset, self._tiff.byteorder, self._tiff.is_bigtiff)

    def notes(self) -> Iterator[bytes]:
        """Micro-Manager's text on each page."""
        return (self._file.bytes_at(offset, length) for offset, length in self._chain().notes.tolist())

    def locate(self, promised: int) -> None:
        """Find the pages, of which a description announces so many, and count the whole ones."""
        first, size = self.first, self._file.size
        self.promised, self.located = promised, True
        self._raw = first.is_final and first.planarconfig == 1 and first.photometric != 3
        self._starts = self._directories = None
        start = first.dataoffsets[0]
        if self._raw and self._is_one_block():
            self.count = max(0, min(self.promised, (size - start) // first.nbytes))
            return
        chain = self._chain()
        self._directories, self.count = chain.directories, len(chain.directories)
        self.promised = max(self.promised, self.count + (not chain.complete))
        self._raw = self._raw and bool(chain.starts.all())
        if self._raw:
            self._starts = chain.starts
            self.count = whole_frames(chain.starts + first.nbytes, size)
        elif self.count and not self._is_whole(self.count - 1):
            self.count -= 1

    def _is_one_block(self) -> bool:
        """ImageJ and tifffile write all pixels first, then the other pages' tags or, past 4 GB, none."""
        first, layout = self.first, self._tiff.tiff
        link = self._file.bytes_at(
            first.offset + layout.tagnosize + len(first.tags) * layout.tagsize, layout.offsetsize
        )
        second = int.from_bytes(link, "little" if self._tiff.byteorder == "<" else "big")
        end = first.dataoffsets[0] + self.promised * first.nbytes
        if self.promised < 2 or 0 < second < end or (first.is_ome and not second):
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

    def load(self, indices: NDArray[np.int64]) -> np.ndarray:
        first = self.first
        if indices.max() >= self.count:
            raise ValueError(f"{self.path.name} ends early")
        if self._raw:
            starts = first.dataoffsets[0] + first.nbytes * indices if self._starts is None else self._starts[indices]
            records = self._file.records(starts, first.nbytes)
            return records.view(first.dtype.newbyteorder(self._tiff.byteorder)).reshape(-1, *first.shape)
        pages = [self._page(index) for index in indices.tolist()]
        for page in pages:
            if (page.shape, page.dtype) != (first.shape, first.dtype):
                raise SourceError(f"Its page {page.index + 1} differs from the first in size or bit depth.")
        return np.concatenate([_pixels(page) for page in pages])

    def close(self) -> None:
        self._tiff.close()
        self._file.close()


def _check_page(page: Any) -> None:
    check_size(1, page.imagelength, page.imagewidth)
    if page.size > _MOST_COLOURS * page.imagelength * page.imagewidth:
        raise SourceError(f"Its pages are no plain images: each has the shape {page.shape}.")


def _pixels(page: Any) -> np.ndarray:
    """A page as a stack of one frame, with its colours last. A palette is only a way to display the values."""
    pixels = page.asarray(maxworkers=1)
    return (np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels)[None]


def single_image(path: Path) -> np.ndarray:
    with tifffile.TiffFile(path) as tiff:
        if len(tiff.pages) > 1:
            raise SourceError(f"{path.name} is a stack of its own. Open that file instead of its folder.")
        page = tiff.pages.first
        _check_page(page)
        return _pixels(page)
