"""Folders of numbered images."""

import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SourceError
from .image_names import image_series
from .pixels import grey
from .stack import MAX_PIXELS, Stack, check_size


class FolderStack(Stack):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        series = image_series(folder)
        self._names, self.times, self.numbering_step = series.names, series.numbers, series.step
        self.count = self.promised = len(self._names)
        self._first = self._image(0)
        check_size(self.count, *self._first.shape)
        if self._names[0].lower().endswith((".jpg", ".jpeg")):
            self.lossy = True
        try:
            self._image(self.count - 1)
        except SourceError:
            raise
        except Exception:
            self.count -= 1

    def _image(self, index: int) -> np.ndarray:
        return read_image(self._folder / self._names[index])

    def load(self, start: int, stop: int) -> np.ndarray:
        frames = np.empty((stop - start, *self._first.shape), self._first.dtype)
        for index in range(start, stop):
            image = self._image(index)
            if (image.shape, image.dtype) != (self._first.shape, self._first.dtype):
                raise SourceError(f"{self._names[index]} differs from {self._names[0]} in size or bit depth.")
            frames[index - start] = image
        return frames

    def close(self) -> None:
        """No image stays open."""


def read_image(path: Path) -> np.ndarray:
    """Grey, in the type in which it is stored."""
    if path.suffix.lower() in (".tif", ".tiff"):
        from .tiff_file import single_image

        return grey(single_image(path))[0]
    if path.suffix.lower() == ".png":
        # Pillow would cut 16-bit colour to 8 bits.
        from imagecodecs import png_decode

        with path.open("rb") as file:
            width, height = struct.unpack(">16xII", file.read(24))
        check_size(1, height, width)
        return grey(png_decode(path.read_bytes())[None])[0]
    with _opened(path) as image:
        check_size(1, image.height, image.width)
        pixels = np.asarray(image.convert("RGB") if image.mode in ("P", "CMYK") else image)
    return grey(pixels[None])[0]


def _opened(path: Path) -> Any:
    """Only the header is read. Pillow has limits of its own on either side of ours."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(path)
    except Image.DecompressionBombError as error:
        raise SourceError(f"Its frames are over the limit of {MAX_PIXELS:,} pixels.") from error
