"""Stacks saved as arrays: NPY, HDF5, and the frames of rheotrap's own recordings."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ...npy_race import undisturbed_parsing
from ..errors import SourceError
from .raw import RawFile
from .stack import Stack, WhichStack, check_size


def _is_stack(shape: tuple[int, ...] | None) -> bool:
    return shape is not None and (len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3, 4)))


def _npy_header(path: Path) -> tuple[tuple[int, ...], bool, np.dtype, int]:
    with path.open("rb") as file, undisturbed_parsing():
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        return *read(file), file.tell()


def _hdf5_stacks(file: Any) -> list[str]:
    names: list[str] = []
    file.visititems(lambda name, item: names.append(name) if _is_stack(getattr(item, "shape", None)) else None)
    return names


def is_hdf5(path: Path) -> bool:
    """By its signature, whatever its name. MATLAB puts 512 bytes of its own first."""
    with path.open("rb") as file:
        head = file.read(520)
    return b"\x89HDF\r\n\x1a\n" in (head[:8], head[512:])


def holds_stack(path: Path) -> bool:
    """A damaged HDF5 file counts as a video, so that opening it names the damage."""
    if path.suffix.lower() == ".npy":
        try:
            return len(_npy_header(path)[0]) > 2
        except Exception:
            return False
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return bool(_hdf5_stacks(file))
    except Exception:
        return True


class NpyStack(Stack):
    def __init__(self, path: Path) -> None:
        shape, fortran_order, self._dtype, self._offset = _npy_header(path)
        if not _is_stack(shape) or self._dtype.kind not in "buif":
            raise SourceError(f"It holds {self._dtype} of the shape {shape}, not numbers as (frames, height, width).")
        if fortran_order:
            raise SourceError("Its frames are interleaved (Fortran order). Save numpy.ascontiguousarray(frames).")
        check_size(*shape[:3])
        self._shape = shape[1:]
        self._length = math.prod(self._shape) * self._dtype.itemsize
        self._file = RawFile(path)
        self.promised = shape[0]
        self.count = min(shape[0], (self._file.size - self._offset) // self._length)

    def load(self, start: int, stop: int) -> np.ndarray:
        records = self._file.records(self._offset + self._length * np.arange(start, stop), self._length)
        return records.view(self._dtype).reshape(-1, *self._shape)

    def close(self) -> None:
        self._file.close()


class Hdf5Stack(Stack):
    def __init__(self, path: Path, dataset: str | None) -> None:
        import h5py

        # With a cache smaller than a chunk, every frame would unpack its whole chunk again.
        self._file: Any = h5py.File(path, "r", rdcc_nbytes=64 << 20)
        try:
            names = _hdf5_stacks(self._file)
            if not names:
                raise SourceError("It holds no dataset of the shape (frames, height, width).")
            chosen = dataset.lstrip("/") if dataset else names[0] if len(names) == 1 else None
            if chosen not in names:
                raise WhichStack("It holds the stacks", names)
            self._frames = self._file[chosen]
            check_size(*self._frames.shape[:3])
            self.count = len(self._frames)
            attributes = self._file.attrs
            if str(attributes.get("format")) == "rheotrap recording" and attributes.get("rate_hz", 0) > 0:
                self.recorded_rate = float(attributes["rate_hz"])
                self.pixel_size = float(size) if (size := attributes.get("pixel_size_m", 0)) > 0 else None
        except BaseException:
            self.close()
            raise

    def load(self, start: int, stop: int) -> np.ndarray:
        return self._frames[start:stop]

    def stamps(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.float64]] | None:
        if self.recorded_rate is None:
            return None
        return self._file["track/frame"][start:stop].astype(np.int64), self._file["track/t_s"][start:stop]

    def close(self) -> None:
        self._file.close()
