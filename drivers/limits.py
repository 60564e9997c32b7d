"""The rules by which every camera, real or simulated, meets a request."""

import math

from .errors import SourceError
from .source import CameraSettings

MAX_BLOCK_BYTES = 32_000_000


def check_settings(settings: CameraSettings) -> None:
    """Refuse what has no nearest allowed value."""
    for name, value in (("frame rate", settings.rate), ("exposure", settings.exposure)):
        if value is not None and not 0 < value < math.inf:
            raise SourceError(f"The {name} must be positive, not {value:g}.")
    if settings.gain is not None and not math.isfinite(settings.gain):
        raise SourceError("The gain must be a finite number of decibels.")
    if settings.roi is not None and min(settings.roi.width, settings.roi.height) <= 0:
        raise SourceError("The region of interest must have a positive width and height.")


def block_limit(max_frames: int, frame_bytes: int) -> int:
    """How many frames one read may return."""
    return max(1, min(max_frames, MAX_BLOCK_BYTES // frame_bytes))
