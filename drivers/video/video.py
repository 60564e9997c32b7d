"""Any stack of stored frames as a frame source."""

import bisect
import contextlib
import threading
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..errors import SourceError
from ..limits import inside_sensor
from ..source import CameraSettings, FrameBlock, Roi, SourceInfo
from .clock import RATE_TOLERANCE, SLOWEST_LIKELY_RATE, ClockError, fit_clock
from .pixels import Levels
from .stack import Note, Stack, check_size, reading

_BLOCK_BYTES = 8 << 20


class Video:
    """Frames are stored at indices from 0 to `len(video) - 1`. Their ids also count the frames that were lost."""

    def __init__(self, path: Path, stack: Stack) -> None:
        self._path, self._stack = path, stack
        self.numbering_step, self.companions = stack.numbering_step, stack.companions
        self._lock = threading.RLock()
        self._notes: dict[str, str] = {}
        if not stack.count:
            raise SourceError("It holds no whole frame.")
        first = stack.load(0, 1)
        height, width = first.shape[1:3]
        check_size(stack.count, height, width)
        self._levels = Levels.of(stack, first)
        self._block_frames = max(1, _BLOCK_BYTES // first.nbytes)
        self._ids: NDArray[np.int64] | None = None
        self._times: NDArray[np.float64] | None = None
        self._next = 0
        rate = stack.recorded_rate or self._read_clock()
        self._info = SourceInfo(
            name=path.name,
            sensor_width=width,
            sensor_height=height,
            roi=Roi(0, 0, width, height),
            bit_depth=stack.bit_depth or 8 * np.dtype(self._levels.dtype).itemsize,
            live=False,
            clock="camera" if rate else "none",
            rate=rate,
            exposure=stack.exposure if stack.exposure and (not rate or stack.exposure * rate <= 1) else None,
            pixel_size=stack.pixel_size,
            frame_count=stack.count,
            playback_rate=stack.stated_rate,
            lossy=stack.lossy,
        )
        if stack.promised > stack.count:
            self._notes["cut_short"] = (
                f"The file is cut short. Its first {stack.count:,} frames are whole and are used."
            )
        if self._levels.scale != 1:
            self._notes["rescaled"] = f"The {first.dtype} pixels were scaled to 16-bit integers, all frames alike."

    def count_lost_frames(self, rate: float) -> None:
        """With a rate that is known otherwise, for stamps that cannot count them alone."""
        if self._stack.camera_clock and rate != self._info.rate:
            self._read_clock(rate)

    def _read_clock(self, known_rate: float | None = None) -> float | None:
        """Number the frames by their time stamps. Returns the rate if those are the camera's."""
        stack = self._stack
        if stack.times is None or stack.count < 2:
            return None
        times = stack.times[: stack.count]
        try:
            clock = fit_clock(times, rate=known_rate)
        except ClockError as error:
            self._notes["bad_timestamps"] = f"The time stamps {error}. They are ignored."
            if stack.numbers is not None:
                with contextlib.suppress(ClockError):
                    self._number(fit_clock(stack.numbers[: stack.count]).frames)
            return None
        self._number(clock.frames)
        if clock.is_guess or not stack.camera_clock or clock.rate <= SLOWEST_LIKELY_RATE:
            return None
        # A stamp that is rounded, late or repeated must not look like a lost frame further on.
        self._times = times - times[0] if clock.jitter < 0.25 else clock.frames / clock.rate
        if stack.stated_rate and abs(stack.stated_rate / clock.rate - 1) > RATE_TOLERANCE:
            self._notes["rate_mismatch"] = (
                f"The header states {stack.stated_rate:g} frames a second, but the camera's time stamps put the stored "
                f"frames at {clock.rate:.6g} a second. The time stamps are used."
            )
        return clock.rate

    def _number(self, frames: NDArray[np.int64]) -> None:
        self._ids = None
        self._notes.pop("dropped_frames", None)
        if lost := int(frames[-1]) + 1 - len(frames):
            self._ids = frames
            self._notes["dropped_frames"] = f"The stamps or image numbers skip {lost:,} of the frames, which stay gaps."

    def __len__(self) -> int:
        return self._stack.count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def info(self) -> SourceInfo:
        return self._info

    @property
    def notes(self) -> tuple[Note, ...]:
        """A damaged frame is only noted once it has been read."""
        with self._lock:
            return tuple(Note(code, message) for code, message in self._notes.items())

    def as_stored(self, frame: np.ndarray) -> NDArray[np.float32]:
        """The values in the file, where they were scaled to integers."""
        return (frame.astype(np.float32) + self._levels.offset) / self._levels.scale

    def configure(self, settings: CameraSettings) -> SourceInfo:
        """Only the region of interest applies to a file."""
        roi = inside_sensor(settings.roi, self._info.sensor_width, self._info.sensor_height, min_side=1)
        self._info = replace(self._info, roi=roi)
        return self._info

    def start(self) -> None:
        self.seek(0)

    def stop(self) -> None:
        """A file waits for its reader, so there is nothing to stop."""

    def close(self) -> None:
        with self._lock:
            self._stack.close()

    def seek(self, index: int) -> None:
        with self._lock:
            self._next = min(max(index, 0), len(self))

    def frame(self, index: int) -> NDArray[np.uint8] | NDArray[np.uint16]:
        with self._lock, reading(self._path):
            if not 0 <= index < len(self):
                raise SourceError(f"It has the frames 0 to {len(self) - 1}, and no frame {index}.")
            return self._cropped(self._load(index, index + 1))[0]

    def index_of(self, frame_id: int) -> int:
        """The last stored frame whose id is at most this one."""
        with self._lock, reading(self._path):
            return max(
                0, bisect.bisect_right(range(len(self)), frame_id, key=lambda i: self._stamps(i, i + 1)[0][0]) - 1
            )

    def read(self, max_frames: int, timeout: float = 0.0) -> FrameBlock | None:
        with self._lock, reading(self._path):
            start = self._next
            if start >= len(self):
                return None
            pixels = self._whole_frames(start, min(start + max(1, min(max_frames, self._block_frames)), len(self)))
            if pixels is None:
                return None
            self._next = start + len(pixels)
            ids, times = self._stamps(start, self._next)
            return FrameBlock(self._cropped(pixels), ids, times)

    def _load(self, start: int, stop: int) -> np.ndarray:
        return self._levels.apply(self._stack.load(start, stop))

    def _whole_frames(self, start: int, stop: int) -> np.ndarray | None:
        """As many of these frames as can be decoded. The first that cannot ends the video."""
        while True:
            try:
                return self._load(start, stop)
            except SourceError:
                raise
            except Exception:
                if stop == start + 1:
                    self._next = len(self)
                    self._notes["damaged"] = f"Frame {start:,} is damaged. Only the frames before it are used."
                    return None
                stop = (start + stop) // 2

    def _stamps(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        return self._stack.stamps(start, stop) or (
            np.arange(start, stop, dtype=np.int64) if self._ids is None else self._ids[start:stop].copy(),
            np.full(stop - start, np.nan) if self._times is None else self._times[start:stop].copy(),
        )

    def _cropped(self, pixels: np.ndarray) -> np.ndarray:
        roi = self._info.roi
        return np.ascontiguousarray(pixels[:, roi.y : roi.y + roi.height, roi.x : roi.x + roi.width])
