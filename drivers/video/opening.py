"""Which reader serves which file."""

from os import PathLike
from pathlib import Path

from ..errors import SourceError
from .arrays import Hdf5Stack, NpyStack, holds_stack, is_hdf5
from .cine import CineStack
from .folder import FolderStack
from .norpix import NorpixStack
from .stack import Stack, reading
from .video import Video

_TIFF = (".tif", ".tiff", ".btf", ".tf8")
_HDF5 = (".h5", ".hdf5", ".hdf")
_CONTAINERS = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm")
VIDEO_SUFFIXES = (*_TIFF, *_CONTAINERS, ".cine", ".seq", ".npy", *_HDF5)


def is_video(path: str | PathLike[str]) -> bool:
    """An NPY or HDF5 file counts only if it holds a stack of images."""
    path = Path(path)
    if path.is_dir():
        return True
    if path.suffix.lower() in (".npy", *_HDF5) or (path.is_file() and is_hdf5(path)):
        return holds_stack(path)
    return path.suffix.lower() in VIDEO_SUFFIXES


def open_video(path: str | PathLike[str], dataset: str | None = None) -> Video:
    """Open a video or a folder of images. `dataset` chooses among the stacks of an HDF5 or TIFF file."""
    path = Path(path)
    if not path.exists():
        raise SourceError(f"{path} does not exist.")
    if path.is_file() and not path.stat().st_size:
        raise SourceError(f"{path.name} is empty.")
    with reading(path):
        stack = _open_stack(path, dataset)
        try:
            return Video(path, stack)
        except BaseException:
            stack.close()
            raise


def _open_stack(path: Path, dataset: str | None) -> Stack:
    suffix = path.suffix.lower()
    if path.is_dir():
        return FolderStack(path)
    if suffix in _TIFF:
        from .tiff import TiffStack

        return TiffStack(path, dataset)
    if suffix in _CONTAINERS:
        from .container import ContainerStack

        return ContainerStack(path)
    if suffix in _HDF5 or is_hdf5(path):
        return Hdf5Stack(path, dataset)
    if reader := {".npy": NpyStack, ".cine": CineStack, ".seq": NorpixStack}.get(suffix):
        return reader(path)
    raise SourceError(f"A video is a folder of numbered images, or a file that ends in {', '.join(VIDEO_SUFFIXES)}.")
