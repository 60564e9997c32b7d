"""What a recording holds besides its track and frames."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, with_config

from ....analysis import Notice, Result, StoppingRule, Trajectory
from ....drivers import SourceInfo
from ...results.stored import StoredConditions, StoredNotice, StoredResult
from .track import PAIR_ROW, ROW, Track, rows_until

VERSION = 2
RATE_CHANGED = "rate_changed"
CHANNELS_OF_FORMAT_1 = {"frame": "<i8", "t": "<f8", "x": "<f8", "y": "<f8", "quality": "<f4", "flags": "|u1"}
PLAIN_JSON = ConfigDict(ser_json_inf_nan="strings")


@with_config(PLAIN_JSON)
@dataclass(frozen=True)
class Header:
    """Every setting of a run."""

    source: SourceInfo
    conditions: StoredConditions
    pixel_size: float | None
    model: str
    rule: StoppingRule
    duration: float | None
    tracker: str
    bead: tuple[float, float] | None
    """Where the tracker was told to look, in the frame's pixels."""
    save_video: bool
    started: str
    software: str
    labels: dict[str, str] = field(default_factory=dict)
    simulation: dict[str, Any] | None = None
    format_version: int = VERSION
    channels: dict[str, str] = field(default_factory=dict)
    """The name and NumPy type of each number in a row. By default, those that the tracker gives."""
    reference: tuple[float, float] | None = None
    """As `bead`, for a reference bead."""

    def __post_init__(self) -> None:
        row = PAIR_ROW if self.reference else ROW
        object.__setattr__(self, "channels", self.channels or {name: row[name].str for name in row.names or ()})

    @property
    def row_type(self) -> np.dtype:
        return np.dtype(list((self.channels if self.format_version > 1 else CHANNELS_OF_FORMAT_1).items()))

    @property
    def frame_type(self) -> np.dtype:
        """One frame as one record."""
        roi = self.source.roi
        return np.dtype(("u1" if self.source.bit_depth <= 8 else "<u2", (roi.height, roi.width)))

    @property
    def frame_bytes(self) -> int:
        """What is stored of each frame: nothing without video."""
        return self.frame_type.itemsize if self.save_video else 0


@dataclass(frozen=True)
class Event:
    time: float
    code: str
    message: str


def steady_until(events: tuple[Event, ...]) -> float | None:
    """The time of the last frame before the camera changed its rate, if it did."""
    return next((event.time for event in events if event.code == RATE_CHANGED), None)


@with_config(PLAIN_JSON)
@dataclass(frozen=True)
class Ending:
    reason: str = "interrupted"
    message: str = "The run was cut short by a crash or a full disk. What had been measured until then was kept."
    result: StoredResult = None
    warnings: tuple[StoredNotice, ...] = ()
    """About the acquisition. They hold for any later analysis too."""


@dataclass(frozen=True)
class Recording:
    path: Path
    header: Header
    track: Track
    events: tuple[Event, ...]
    finish: str
    """Why the run ended."""
    result: Result | None
    """The estimate at the end of the run."""
    warnings: tuple[Notice, ...] = ()
    background: np.ndarray | None = field(default=None, compare=False)
    """The empty field that the tracker took out of the frames."""

    @property
    def steady(self) -> Track:
        """The part of the track that can be analysed, since its frames are evenly spaced."""
        return Track(rows_until(self.track.rows, steady_until(self.events)), self.track.clock)

    @property
    def frames_analysed(self) -> int | None:
        """The number of the first frame that is not analysed. `None` if all are."""
        rows = self.steady.rows
        return None if steady_until(self.events) is None else int(rows["frame"].max(initial=-1)) + 1

    def trajectory(self, pixel_size: float | None = None, rate: float | None = None) -> Trajectory:
        """The arguments correct the recorded pixel size and the measured rate."""
        rate = rate or self.steady.rate or self.header.source.rate
        return self.steady.trajectory(pixel_size or self.header.pixel_size, rate)
