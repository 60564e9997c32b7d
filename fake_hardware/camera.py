"""A camera that films a simulated bead."""

import time

import numpy as np

from ..analysis.trajectory import Floats
from ..drivers.errors import SourceError
from ..drivers.limits import RateLimit, block_limit, check_settings, inside_sensor, shortfalls, standing_request
from ..drivers.source import CameraSettings, FrameBlock, Roi, Shortfall, SourceInfo
from .delivery import OnDemand, RealTime, Unplugged
from .electronics import Electronics
from .sensor import Pixels, Sensor
from .simulation import BIT_DEPTHS, Simulation
from .stage import Stage

MAX_GAIN = 36.0
DEFAULT = Simulation()


class SimulatedCamera:
    """A `Camera`. It has no thread: `read` renders the frames that have fallen due, without the GIL."""

    found_binned = False

    def __init__(self, simulation: Simulation = DEFAULT) -> None:
        self._simulation = simulation
        self._rate, self._exposure = simulation.rate, min(simulation.exposure, 1 / simulation.rate)
        self._gain, self._bit_depth = 0.0, simulation.bit_depth
        self._roi = Roi(0, 0, *simulation.sensor)
        self._take = -1
        self._asked = CameraSettings()
        self._running: tuple[Stage, Sensor, RealTime | OnDemand] | None = None
        self._failure: SourceError | None = None

    @property
    def info(self) -> SourceInfo:
        return SourceInfo(
            "Simulated camera",
            *self._simulation.sensor,
            self._roi,
            self._bit_depth,
            live=self._simulation.real_time,
            clock="camera",
            rate=self._rate,
            exposure=self._exposure,
            gain=self._gain,
            pixel_size=self._simulation.pixel_size,
            shutter="rolling" if self._simulation.row_time else "global",
        )

    @property
    def shortfalls(self) -> tuple[Shortfall, ...]:
        return tuple(shortfalls(self._asked, self.info, RateLimit("exposure", 1 / (self._asked.rate or self._rate))))

    def features(self) -> dict[str, bool | int | float | str]:
        return {name: str(value) for name, value in vars(self._simulation).items()}

    def configure(self, settings: CameraSettings) -> SourceInfo:
        """A rate alone shortens the exposure to fit. An exposure that is asked for lowers the rate, if it must."""
        self._require_stopped()
        check_settings(settings)
        self._roi = inside_sensor(settings.roi, *self._simulation.sensor)
        self._asked = standing_request(self._asked, settings)
        self._rate = self._asked.rate or self._rate
        self._exposure = self._asked.exposure or min(self._exposure, 1 / self._rate)
        if self._exposure > 1 / self._rate:
            self._rate = 1 / self._exposure
        if settings.gain is not None:
            self._gain = min(max(settings.gain, 0.0), MAX_GAIN)
        if (depth := settings.bit_depth) is not None:
            self._bit_depth = min(BIT_DEPTHS, key=lambda offered: abs(offered - depth))
        return self.info

    def start(self) -> None:
        self._require_stopped()
        self._take += 1
        stage = Stage(self._simulation, self._rate, self._exposure, self._take)
        sensor = Sensor(self._simulation, self._roi, self._exposure, self._gain, self._bit_depth)
        sensor.expose(stage.shots(range(0)), self._take)  # compiles the kernels before the clock runs
        delivery = (RealTime if self._simulation.real_time else OnDemand)(self._simulation, self._rate)
        self._electronics = Electronics(self._simulation, self._bit_depth)
        self._running = stage, sensor, delivery

    def read(self, max_frames: int, timeout: float) -> FrameBlock:
        if self._running is None:
            raise self._failure or SourceError("The simulated camera has not been started.")
        stage, sensor, delivery = self._running
        limit = block_limit(max_frames, self.info)
        deadline = time.perf_counter() + timeout
        try:
            shots = stage.shots(delivery.next(limit, deadline))
            while not len(shots.ids) and time.perf_counter() < deadline:
                shots = stage.shots(delivery.next(limit, deadline))
        except Unplugged as failure:
            self._running, self._failure = None, failure
            raise
        return self._electronics.spoil(FrameBlock(sensor.expose(shots, self._take), shots.ids, shots.ids / self._rate))

    def stop(self) -> None:
        self._running = None

    def close(self) -> None:
        self._running, self._failure = None, SourceError("The simulated camera is closed.")

    def _require_stopped(self) -> None:
        if self._failure:
            raise self._failure
        if self._running:
            raise SourceError("The simulated camera is running. Stop it first.")


def film(simulation: Simulation, frames: int, roi: Roi | None = None) -> tuple[Pixels, Floats]:
    """The frames of the camera's first acquisition, and the bead's true (x, y) in their pixels."""
    info = SimulatedCamera(simulation).configure(CameraSettings(roi))
    exposure = info.exposure or 0.0
    shots = Stage(simulation, simulation.rate, exposure, take=0).shots(range(frames))
    pixels = Sensor(simulation, info.roi, exposure, 0.0, info.bit_depth).expose(shots, take=0)
    return pixels, shots.centres[:, 0] - np.array([info.roi.x, info.roi.y])
