"""Any GenICam camera as a frame source."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping

import numpy as np

from ..errors import SourceError
from ..limits import block_limit, check_settings, frame_bytes, inside_sensor
from ..source import CameraSettings, FrameBlock, SourceInfo
from . import controls
from .clock import FrameClock
from .device import Device, Grab, describe
from .usb import usb_hints

BUFFER_SECONDS = 2.0
BUFFER_BYTES = 512_000_000
MIN_BUFFERS = 10
UNKNOWN_RATE = 1000.0
SAMPLE_SECONDS = 1.0
MAX_INCOMPLETE, MAX_INCOMPLETE_SECONDS = 20, 2.0


class GenICamCamera:
    """A `FrameSource` that takes over an open device. `assignments` are further features to set, by name."""

    def __init__(self, device: Device, assignments: Mapping[str, str] | None = None) -> None:
        self._device = device
        self._closed = False
        self._clock: FrameClock | None = None
        self._failure: SourceError | None = None
        self._asked_rate: float | None = None
        self._incomplete = 0
        self._last_complete = self._last_drained = 0.0
        try:
            with self._using("be set up"):
                controls.make_plain(device.features)
                for name, text in (assignments or {}).items():
                    device.features.assign(name, text)
                controls.set_bit_depth(device.features, None)
                field = controls.set_roi(device.features, None)
                samples = self._sample()
            # No feature says whether frames carry timestamps, nor that an emulator plays images smaller than its field.
            self._timestamped = bool(device.tick_rate) and (not samples or any(grab.ticks for grab in samples))
            shapes = (grab.pixels.shape for grab in samples if grab.pixels is not None)
            self._sensor = next(shapes, (field.height, field.width))[::-1]
            self._info = self.configure(CameraSettings())
        except BaseException:
            self.close()
            raise

    @property
    def info(self) -> SourceInfo:
        return self._info

    def configure(self, settings: CameraSettings) -> SourceInfo:
        self._require_stopped()
        check_settings(settings)
        device, features = self._device, self._device.features
        # A large field may have capped the rate, which a small one should get back.
        self._asked_rate = settings.rate or self._asked_rate
        with self._using("take these settings"):
            bit_depth = controls.set_bit_depth(features, settings.bit_depth)
            roi = controls.set_roi(features, inside_sensor(settings.roi, *self._sensor))
            kept_exposure = None if settings.rate else controls.exposure_of(features)
            controls.set_timing(features, self._asked_rate, settings.exposure or kept_exposure)
            if settings.gain is not None:
                controls.set_gain(features, settings.gain)
            self._info = SourceInfo(
                device.name,
                self._sensor[0],
                self._sensor[1],
                roi,
                bit_depth,
                live=True,
                clock="camera" if self._timestamped else "host",
                rate=controls.rate_of(features),
                exposure=controls.exposure_of(features),
                gain=features.get(*controls.GAIN),
                serial=device.serial,
            )
        return self._info

    def start(self) -> None:
        self._require_stopped()
        started = time.perf_counter()
        with self._using("start"):
            wanted = math.ceil(BUFFER_SECONDS * (self._info.rate or UNKNOWN_RATE))
            affordable = BUFFER_BYTES // (self._device.features.get("PayloadSize") or frame_bytes(self._info))
            self._device.start(max(MIN_BUFFERS, min(wanted, affordable)))
        self._clock = FrameClock(self._device.tick_rate if self._timestamped else None, started)
        self._failure, self._incomplete = None, 0
        self._last_complete = self._last_drained = started

    def read(self, max_frames: int, timeout: float) -> FrameBlock:
        if self._clock is None:
            raise SourceError(f"{self._device.name} has not been started.")
        if self._failure:
            raise self._failure
        frames: list[tuple[object, int, float]] = []
        try:
            with self._using("deliver frames"):
                self._gather(frames, self._clock, block_limit(max_frames, self._info), timeout)
        except SourceError as failure:
            self._failure = failure
            if not frames:  # else the frames that came before the failure go first
                raise
        images, ids, times = zip(*frames, strict=True) if frames else ((), (), ())
        roi = self._info.roi
        pixels = np.array(images, np.uint8 if self._info.bit_depth == 8 else np.uint16)
        pixels = pixels.reshape(len(frames), roi.height, roi.width)
        return FrameBlock(pixels, np.array(ids, np.int64), np.array(times, np.float64))  # pyright: ignore[reportArgumentType]

    def stop(self) -> None:
        if self._clock:
            self._clock = None
            with contextlib.suppress(*self._device.errors):  # a camera that is gone has stopped
                self._device.stop()

    def close(self) -> None:
        self.stop()
        if not self._closed:
            self._closed = True
            with contextlib.suppress(*self._device.errors):
                self._device.close()

    def _gather(self, frames: list[tuple[object, int, float]], clock: FrameClock, limit: int, timeout: float) -> None:
        shape = (self._info.roi.height, self._info.roi.width)
        now = time.perf_counter()
        deadline = now + timeout
        while len(frames) < limit and (grab := self._device.grab(0 if frames else max(0.0, deadline - now))):
            now = time.perf_counter()
            if grab.pixels is None:
                self._count_incomplete(now)
                continue
            if grab.pixels.shape != shape:
                raise SourceError(f"{self._device.name} sends frames of shape {grab.pixels.shape}, not {shape}.")
            frames.append((grab.pixels, *clock.stamp(grab, now, self._incomplete)))
            self._incomplete, self._last_complete = 0, now
        if frames:
            clock.check(self._last_drained, now)
        if len(frames) < limit:
            self._last_drained = now

    def _count_incomplete(self, now: float) -> None:
        self._incomplete += 1
        if self._incomplete >= MAX_INCOMPLETE and now - self._last_complete > MAX_INCOMPLETE_SECONDS:
            raise SourceError(
                f"Every frame from {self._device.name} arrives incomplete. Check the cable and lower the frame rate. "
                "For a GigE camera, add ,GevSCPSPacketSize=1500 to its address."
            )

    def _sample(self) -> list[Grab]:
        """Two frames, if they come soon: the first timestamp may well be zero."""
        grabs: list[Grab] = []
        self._device.start(MIN_BUFFERS)
        try:
            deadline = time.perf_counter() + SAMPLE_SECONDS
            while len(grabs) < 2 and (patience := deadline - time.perf_counter()) > 0:
                if (grab := self._device.grab(patience)) and grab.pixels is not None:
                    grabs.append(grab)
        finally:
            self._device.stop()
        return grabs

    def _require_stopped(self) -> None:
        if self._closed:
            raise SourceError(f"{self._device.name} is closed.")
        if self._clock:
            raise SourceError(f"{self._device.name} is running. Stop it first.")

    @contextlib.contextmanager
    def _using(self, aim: str) -> Iterator[None]:
        try:
            yield
        except self._device.errors as error:
            advice = " ".join(usb_hints()) or "If it was disconnected, check its cable and power, and open it again."
            raise SourceError(f"{self._device.name} could not {aim}: {describe(error)}. {advice}") from error
