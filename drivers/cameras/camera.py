"""Any GenICam camera as a frame source."""

import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from ..errors import SourceError
from ..limits import block_limit, check_settings, frame_bytes, inside_sensor, shortfalls, standing_request
from ..source import CameraSettings, FrameBlock, Shortfall, SourceInfo
from . import image, known_state, timing
from .clock import FrameClock
from .device import Device, Grab, describe
from .features import Value
from .usb import BUFFER_BYTES, usb_buffer_bytes, usb_hints

log = logging.getLogger(__name__)

BUFFER_SECONDS = 2.0
MIN_BUFFERS = 10
UNKNOWN_RATE = 1000.0
SAMPLE_SECONDS = 1.0
MAX_INCOMPLETE, MAX_INCOMPLETE_SECONDS = 20, 2.0
INCOMPLETE_CURES = {
    "gige": "Add ,GevSCPSPacketSize=1500 to its address, or allow jumbo frames on the network card.",
    "usb": "Use a short USB 3 cable on a port of its own, without a hub, or lower the frame rate.",
    "other": "Check the cable and lower the frame rate.",
}
PAUSE_SECONDS, PAUSE_FRAMES = 0.1, 10
"""Without timestamps, a silence must be longer than both to be told from the computer's own delays."""


class GenICamCamera:
    """A `Camera` that takes over an open device. `assignments` are further features to set, by name."""

    def __init__(self, device: Device, assignments: Mapping[str, str] | None = None) -> None:
        self._device = device
        self._closed = False
        self._clock: FrameClock | None = None
        self._failure: SourceError | None = None
        self._asked = CameraSettings()
        self._held: deque[tuple[Grab, float]] = deque()
        self._incomplete = self._paused = 0
        self._last_complete = self._last_drained = self._last_logged = 0.0
        self.shortfalls: tuple[Shortfall, ...] = ()
        try:
            with self._using("be set up"):
                self._take_over(assignments or {})
                field = image.set_roi(device.features, None)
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

    def features(self) -> dict[str, Value]:
        return self._device.features.listing()

    def configure(self, settings: CameraSettings) -> SourceInfo:
        self._require_stopped()
        check_settings(settings)
        device, features = self._device, self._device.features
        # A large field may have capped the rate, which a small one should get back.
        asked = self._asked = standing_request(self._asked, settings)
        with self._using("take these settings"):
            bit_depth = image.set_bit_depth(features, settings.bit_depth)
            roi = image.set_roi(features, inside_sensor(asked.roi, *self._sensor))
            limit = timing.set_timing(features, asked.rate, asked.exposure, bit_depth)
            if settings.gain is not None:
                image.set_gain(features, settings.gain)
            self._info = SourceInfo(
                device.name,
                self._sensor[0],
                self._sensor[1],
                roi,
                bit_depth,
                live=True,
                clock="camera" if self._timestamped else "host",
                rate=timing.rate_of(features),
                exposure=timing.exposure_of(features),
                gain=image.gain_of(features),
                serial=device.serial,
                binning=known_state.binning_of(features),
                shutter=known_state.shutter_of(features),
            )
        self.shortfalls = (*self._left_on, *shortfalls(asked, self._info, limit))
        log.info("Asked for %s, got %s. %s", asked, self._info, " ".join(each.message for each in self.shortfalls))
        return self._info

    def start(self) -> None:
        self._require_stopped()
        started = time.perf_counter()
        with self._using("start"):
            wanted = math.ceil(BUFFER_SECONDS * (self._info.rate or UNKNOWN_RATE))
            self._device.start(self._buffers(wanted, frame_bytes(self._info)))
        self._clock = FrameClock(self._device.tick_rate if self._timestamped else None, started)
        self._failure, self._incomplete, self._paused = None, 0, 0
        self._held.clear()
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
            if unrestored := self._device.features.restore():
                log.warning("%s would not take back its earlier %s.", self._device.name, ", ".join(unrestored))
            with contextlib.suppress(*self._device.errors):
                self._device.close()

    def _take_over(self, assignments: Mapping[str, str]) -> None:
        features = self._device.features
        known_state.make_plain(features)
        features.remember(*image.REGION, *timing.EXPOSURE, *timing.RATE)
        found = known_state.pixel_pitch(features)
        log.info("%s was found with binning %g×%g.", self._device.name, *found)
        known_state.unbin(features)
        for name, text in assignments.items():
            features.assign(name, text)
        self._left_on = known_state.left_on(features)
        self.found_binned = known_state.binning_of(features) == 1 and found != (1, 1)
        image.set_bit_depth(features, None)

    def _gather(self, frames: list[tuple[object, int, float]], clock: FrameClock, limit: int, timeout: float) -> None:
        shape = (self._info.roi.height, self._info.roi.width)
        now = time.perf_counter()
        deadline, absent = now + timeout, self._last_drained
        while len(frames) < limit and (arrived := self._next(clock, 0 if frames else max(0.0, deadline - now))):
            grab, now = arrived
            if grab.pixels is None:
                self._count_incomplete(grab, now)
                continue
            if grab.pixels.shape != shape:
                raise SourceError(f"{self._device.name} sends frames of shape {grab.pixels.shape}, not {shape}.")
            unseen, absent = max(self._incomplete, self._paused), self._last_drained
            frames.append((grab.pixels, *clock.stamp(grab, now, unseen, absent)))
            self._incomplete, self._paused, self._last_complete = 0, 0, now
        if frames:
            clock.check(absent, now)

    def _next(self, clock: FrameClock, timeout: float) -> tuple[Grab, float] | None:
        """The next buffer, and when it arrived."""
        if self._held:
            return self._held.popleft()
        asked = time.perf_counter()
        # Only a buffer that was not there at first is known to be fresh, and not to have waited for a busy computer.
        if (grab := self._device.grab(0)) is None:
            self._last_drained = asked
            if not timeout or (grab := self._device.grab(timeout)) is None:
                return None
        now = time.perf_counter()
        if not self._timestamped and clock.period:
            self._paused = self._frames_missed(grab, now, clock) or self._paused
        return grab, now

    def _frames_missed(self, first: Grab, now: float, clock: FrameClock) -> int:
        """In a silence that has just ended. Frames that were only held up follow in a burst, so wait and count."""
        shortest = max(PAUSE_SECONDS, PAUSE_FRAMES * clock.period)
        if now - self._last_complete < shortest:
            return 0
        while grab := self._device.grab(max(0.0, now + PAUSE_SECONDS / 2 - time.perf_counter())):
            self._held.append((grab, time.perf_counter()))
            if time.perf_counter() > now + BUFFER_SECONDS:
                return 0  # the computer cannot catch up, so nothing shows how many more are waiting
        last = self._held[-1][1] if self._held else now
        return clock.missed([first, *(grab for grab, _ in self._held)], last - self._last_complete, shortest / 2)

    def _count_incomplete(self, grab: Grab, now: float) -> None:
        if not self._incomplete and now - self._last_logged > MAX_INCOMPLETE_SECONDS:
            self._last_logged = now
            log.warning("A frame arrived incomplete. %s", grab.problem)
        self._incomplete += 1
        if self._incomplete >= MAX_INCOMPLETE and now - self._last_complete > MAX_INCOMPLETE_SECONDS:
            said = f" ({grab.problem.strip().rstrip('.')})" if grab.problem else ""
            cures = " ".join([INCOMPLETE_CURES[self._device.transport], *self._usb_hints()])
            raise SourceError(f"Every frame from {self._device.name} arrives incomplete{said}. {cures}")

    def _buffers(self, wanted: int, bytes_each: int) -> int:
        room = usb_buffer_bytes() if self._device.transport == "usb" else BUFFER_BYTES
        return max(2, min(max(MIN_BUFFERS, wanted), room // (self._device.features.get("PayloadSize") or bytes_each)))

    def _usb_hints(self) -> list[str]:
        return [] if self._device.transport == "gige" else usb_hints()

    def _sample(self) -> list[Grab]:
        """Two frames, if they come soon: the first timestamp may well be zero."""
        grabs: list[Grab] = []
        self._device.start(self._buffers(MIN_BUFFERS, 1))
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
            advice = " ".join(self._usb_hints()) or "If it was unplugged, check its cable and power, and open it again."
            raise SourceError(f"{self._device.name} could not {aim}: {describe(error)}. {advice}") from error
