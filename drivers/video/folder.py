"""Folders of numbered images."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import SourceError
from .pixels import grey
from .stack import Stack, check_size

_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".jpg", ".jpeg")
_NUMBER = re.compile(r"[0-9]+")


class FolderStack(Stack):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names, numbers = _series(folder)
        self.count = self.promised = len(self._names)
        self._first = self._image(0)
        check_size(self.count, *self._first.shape)
        if self._names[0].lower().endswith((".jpg", ".jpeg")):
            self.lossy = True
        # Where one number counts the frames, a skipped value is a lost frame.
        counters = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
        if len(counters) == 1:
            self.times = np.array([number - counters[0][0] for number in counters[0]], dtype=np.float64)
        try:
            self._image(self.count - 1)
        except SourceError:
            raise
        except Exception:
            self.count -= 1

    def _image(self, index: int) -> np.ndarray:
        path = self._folder / self._names[index]
        if path.suffix.lower() in (".tif", ".tiff"):
            from .tiff import single_image

            return grey(single_image(path))[0]
        if path.suffix.lower() == ".png":
            # Pillow would cut 16-bit colour to 8 bits.
            from imagecodecs import png_decode

            return grey(png_decode(path.read_bytes())[None])[0]
        from PIL import Image

        with Image.open(path) as image:
            pixels = np.asarray(image.convert("RGB") if image.mode in ("P", "CMYK") else image)
        return grey(pixels[None])[0]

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


def _series(folder: Path) -> tuple[list[str], list[tuple[int, ...]]]:
    """The images whose names differ only in their numbers, in the order of those. A stray picture is left out."""
    families: defaultdict[str, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
    for path in folder.iterdir():
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and _NUMBER.search(path.stem):
            numbers = tuple(map(int, _NUMBER.findall(path.stem)))
            families[_NUMBER.sub("*", path.name.lower())].append((numbers, path.name))
    if not families:
        raise SourceError(f"The folder holds no numbered images ({', '.join(_SUFFIXES)}).")
    largest, *others = sorted(families, key=lambda pattern: -len(families[pattern]))
    if others and len(families[others[0]]) > max(1, len(families[largest]) // 100):
        raise SourceError(f"The folder holds several series ({largest}, {others[0]}). Give each its own folder.")
    series = sorted(families[largest])
    numbers = [numbers for numbers, _ in series]
    # Two counters that both start again, as in run1_001 to run2_900 or t1_c1 to t900_c2, are not one series in time.
    varying = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    if len(varying) == 2 and all(len(set(column)) < 0.9 * len(series) for column in varying):
        fast = np.diff(np.array(varying[1], dtype=np.float64))
        if np.median(fast) in (-1, 0, 1):
            raise SourceError(
                f"The folder holds several series or channels ({series[0][1]} to {series[-1][1]}). "
                "Give each its own folder."
            )
    return [name for _, name in series], numbers
