"""Frames as a file that other programs open, written as they stream by."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError

TIFF_SUFFIXES = (".tif", ".tiff")
MOVIE_SUFFIXES = (".avi", ".mkv")
STACK_SUFFIXES = (*TIFF_SUFFIXES, ".npy", ".h5", ".hdf5", *MOVIE_SUFFIXES)


def write_stack(
    path: Path, blocks: Iterable[NDArray], shape: tuple[int, int, int], dtype: np.dtype, rate: float | None = None
) -> None:
    """Without loss, in the format of the suffix. The blocks must add up to `shape`."""
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        import tifffile

        frames = (frame for block in blocks for frame in block)
        large = (shape[1] * shape[2] * dtype.itemsize + 256) * shape[0] > 2**32 - 2**25
        tifffile.imwrite(path, frames, shape=shape, dtype=dtype, photometric="minisblack", bigtiff=large)
    elif suffix == ".npy":
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
            for block in blocks:
                file.write(block.data)
    elif suffix in MOVIE_SUFFIXES:
        _write_movie(path, blocks, shape, dtype, rate)
    elif suffix in STACK_SUFFIXES:
        import h5py

        with h5py.File(path, "w") as file:
            frames, done = file.create_dataset("frames", shape, dtype), 0
            for block in blocks:
                frames[done : done + len(block)] = block
                done += len(block)
    else:
        raise InputError(f"Frames are written as {', '.join(STACK_SUFFIXES)}, not as '{suffix}'.")


def _write_movie(
    path: Path, blocks: Iterable[NDArray], shape: tuple[int, int, int], dtype: np.dtype, rate: float | None
) -> None:
    import av

    layout = "gray" if dtype.itemsize == 1 else "gray16le"
    with av.open(str(path), "w") as movie:
        # Matroska counts milliseconds, so the rate in a header can be no more than a playback rate.
        stream = movie.add_stream("ffv1", rate=min(max(1, round(rate or 30)), 100))
        codec = stream.codec_context
        codec.height, codec.width, codec.pix_fmt = shape[1], shape[2], layout
        for block in blocks:
            for frame in block:
                movie.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=layout)))
        movie.mux(stream.encode())
