"""The protocol that real cameras, the simulated camera and video files share."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Shutter = Literal["global", "rolling", "global reset"]


@dataclass(frozen=True)
class Roi:
    """A rectangle of the sensor, in pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class CameraSettings:
    """What is asked of a source, in seconds, hertz and decibels. `None` keeps its value; for `roi`, the full field."""

    roi: Roi | None = None
    rate: float | None = None
    exposure: float | None = None
    gain: float | None = None
    bit_depth: int | None = None


@dataclass(frozen=True)
class Shortfall:
    """A way in which a camera is not as it was asked to be."""

    setting: Literal["rate", "exposure", "region", "gain", "bit_depth", "processing"]
    message: str
    """The cause and the cure."""
    region_too_large: bool = False
    """A smaller region would help, so the shortfall of a wide preview need not be that of a run."""

    @property
    def code(self) -> str:
        return f"camera_{self.setting}"


@dataclass(frozen=True)
class SourceInfo:
    """What a source really delivers. `None` marks what it does not know."""

    name: str
    sensor_width: int
    sensor_height: int
    roi: Roi
    bit_depth: int
    live: bool
    """A live source does not wait: frames that are not read in time are lost."""
    clock: Literal["camera", "host", "none"]
    """Where `FrameBlock.times` come from."""
    rate: float | None = None
    """The acquisition rate that the device or file states. Never a container's playback rate."""
    exposure: float | None = None
    gain: float | None = None
    serial: str | None = None
    pixel_size: float | None = None
    """Metres in the sample per pixel."""
    frame_count: int | None = None
    playback_rate: float | None = None
    lossy: bool = False
    binning: int = 1
    """How many of the sensor's pixels, along each axis, make one of the image. Sizes and regions count the image's."""
    shutter: Shutter | None = None


@dataclass(frozen=True)
class FrameBlock:
    """Consecutive frames, owned by the receiver."""

    pixels: NDArray[np.uint8] | NDArray[np.uint16]
    """Shape (frames, height, width), C-contiguous. May hold no frame."""
    ids: NDArray[np.int64]
    """Rising frame numbers, counted from 0 at `start`. A skipped number is a lost frame."""
    times: NDArray[np.float64]
    """Seconds since frame 0, or NaN without a clock."""


class FrameSource(Protocol):
    """Every method raises `SourceError` when the device or file fails."""

    @property
    def info(self) -> SourceInfo: ...

    def configure(self, settings: CameraSettings) -> SourceInfo:
        """Apply the nearest settings that the source allows. Only while stopped."""
        ...

    def start(self) -> None: ...

    def read(self, max_frames: int, timeout: float) -> FrameBlock | None:
        """The frames that are ready, waiting up to `timeout` for the first. `None` at the end of a file."""
        ...

    def stop(self) -> None: ...

    def close(self) -> None: ...


class Camera(FrameSource, Protocol):
    """A source that films, and so may fall short of what it is asked."""

    found_binned: bool
    """Whether another program had left binning on, which opening the camera turned off."""

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        """Of the settings now in force."""
        ...

    def features(self) -> dict[str, bool | int | float | str]:
        """All that the camera tells about itself, for a bug report."""
        ...
