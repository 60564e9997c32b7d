"""The rules by which every camera, real or simulated, meets a request."""

import math

from .errors import SourceError
from .source import CameraSettings, Roi, SourceInfo

MAX_BLOCK_BYTES = 32_000_000
MIN_SIDE = 8


def check_settings(settings: CameraSettings) -> None:
    """Refuse what has no nearest allowed value."""
    for name, value in (("frame rate", settings.rate), ("exposure", settings.exposure)):
        if value is not None and not 0 < value < math.inf:
            raise SourceError(f"The {name} must be positive, not {value:g}.")
    if settings.gain is not None and not math.isfinite(settings.gain):
        raise SourceError("The gain must be a finite number of decibels.")
    if settings.roi is not None and min(settings.roi.width, settings.roi.height) <= 0:
        raise SourceError("The region of interest must have a positive width and height.")


def inside_sensor(roi: Roi | None, sensor_width: int, sensor_height: int) -> Roi:
    """The region, shrunk and then moved as little as will make it fit."""
    roi = roi or Roi(0, 0, sensor_width, sensor_height)
    width, height = min(max(roi.width, MIN_SIDE), sensor_width), min(max(roi.height, MIN_SIDE), sensor_height)
    x, y = min(max(roi.x, 0), sensor_width - width), min(max(roi.y, 0), sensor_height - height)
    return Roi(int(x), int(y), int(width), int(height))


def frame_bytes(info: SourceInfo) -> int:
    return info.roi.width * info.roi.height * (1 if info.bit_depth == 8 else 2)


def block_limit(max_frames: int, info: SourceInfo) -> int:
    """How many frames one read may return."""
    return max(1, min(max_frames, MAX_BLOCK_BYTES // frame_bytes(info)))
