"""An image of the field without the bead, which the tracker takes out of the frames."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...drivers import Roi, SourceError, SourceInfo
from ...drivers.video import Video, is_video, open_video
from ...drivers.video.folder import read_image
from ...drivers.video.stack import reading
from ...npy_race import undisturbed_parsing
from ..errors import InputError, require_file
from . import recording
from .output import new_file

GROUPS = 5
MOST_FRAMES = 1000


def empty_field(frames: Iterable[NDArray], count: int) -> NDArray[np.float32]:
    """The median of the means of a few stretches of `count` frames, so that a bead that floats by leaves no mark."""
    sums: dict[int, NDArray[np.float32]] = {}
    groups = [index * GROUPS // count for index in range(count)]
    for group, frame in zip(groups, frames, strict=False):
        sums[group] = np.add(sums.get(group, 0), frame / np.float32(groups.count(group)), dtype=np.float32)
    return np.median(list(sums.values()), axis=0, overwrite_input=True).astype(np.float32)


def read_background(path: Path, source: SourceInfo) -> NDArray[np.float32]:
    """For the region that `source` delivers, from an image or a video of that region or of the whole sensor."""
    require_file(path)
    image, roi = _stored_image(path), source.roi
    height, width = image.shape
    if recording.is_recording(path) and (roi.width, roi.height) != (source.sensor_width, source.sensor_height):
        shown = recording.read_header(path).source.roi
    elif (width, height) == (source.sensor_width, source.sensor_height):
        shown = Roi(0, 0, width, height)
    elif (width, height) == (roi.width, roi.height) and not source.live:  # a live region moves with the bead
        shown = roi
    else:
        sizes = f"{width}×{height} pixels, but the field has {source.sensor_width}×{source.sensor_height}"
        raise InputError(f"The background {path.name} has {sizes}.")
    left, top = roi.x - shown.x, roi.y - shown.y
    if not (0 <= left <= width - roi.width and 0 <= top <= height - roi.height):
        raise InputError(f"The background {path.name} does not show the region around the bead. Film the full field.")
    return image[top : top + roi.height, left : left + roi.width].copy()


def save_background(image: NDArray[np.float32], folder: Path) -> Path:
    """Named by its content, so that profiles that were copied from each other do not overwrite one."""
    path = folder / f"empty-field-{hashlib.blake2b(image.tobytes(), digest_size=6).hexdigest()}.npy"
    folder.mkdir(parents=True, exist_ok=True)
    with new_file(path, overwrite=True) as temporary, temporary.open("wb") as file:
        np.save(file, image[None])
    return path


def _stored_image(path: Path) -> NDArray[np.float32]:
    if recording.is_recording(path) and not recording.read_header(path).save_video:
        raise InputError(f"The background {path.name} holds no frames: it was recorded without saving the video.")
    if not (recording.is_recording(path) or is_video(path)):
        return _single_image(path)
    with open_video(path) as video:
        count = min(len(video), MOST_FRAMES)
        return empty_field(_grey_levels(video, count), count)


def _single_image(path: Path) -> NDArray[np.float32]:
    with reading(path), undisturbed_parsing():
        image = np.load(path, "r") if path.suffix.lower() == ".npy" else read_image(path)
        if image.ndim != 2 or image.dtype.kind not in "uif":
            raise SourceError("It is neither an image nor a video.")
        return np.array(image, np.float32)


def _grey_levels(video: Video, count: int) -> Iterator[NDArray]:
    """A mean that was saved as floats has been scaled to integers, which would lose its zero."""
    for index in range(count):
        yield video.as_stored(video.frame(index))
