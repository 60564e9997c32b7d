"""A GenICam camera's features, counter and clock, in front of the simulated camera."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.errors import SourceError
from ...drivers.source import CameraSettings, Roi
from ..camera import SimulatedCamera
from ..simulation import Simulation

READOUT_PER_ROW = 4e-6


class Refusal(Exception):
    """Each fake SDK raises this as an exception of the real one."""


@dataclass(frozen=True)
class Model:
    """The ways in which cameras differ. The defaults are those of a recent USB camera."""

    gige: bool = False
    """Old feature names (…Abs, GainRaw), and ids from 1 to 65535."""
    tick_rate: float | None = 1e9
    """`None`: no timestamps."""
    stated_tick_rate: float | None = None
    """If the camera is wrong about it."""
    first_id: int = 0
    counts_lost_frames: bool = True
    incomplete: frozenset[int] | range = frozenset()
    """The frames that arrive broken."""
    missing: tuple[str, ...] = ()
    formats: tuple[str, ...] = ("Mono8", "Mono12", "Mono12p")
    row_padding: int = 0
    """In bytes."""


@dataclass
class Feature:
    """`value` may be a function, which makes the feature read-only."""

    value: Any
    low: float | None = None
    high: Callable[[], float] | None = None
    step: int | None = None
    choices: tuple[str, ...] = ()
    unlocked: Callable[[], bool] = lambda: True

    @property
    def writable(self) -> bool:
        return not callable(self.value) and self.unlocked()

    def read(self) -> Any:
        return self.value() if callable(self.value) else self.value

    def write(self, value: Any) -> None:
        if type(value) is not type(self.read()):
            raise TypeError(f"The real SDKs take no {type(value).__name__} here.")
        in_range = self.high is None or self.low <= value <= self.high()
        on_step = not self.step or (value - self.low) % self.step == 0
        if not (self.writable and in_range and on_step and value in (self.choices or (value,))):
            raise Refusal(f"{value} is not allowed")
        self.value = value


class Frame(NamedTuple):
    pixels: NDArray[np.unsignedinteger]
    id: int
    ticks: int | None
    complete: bool


class Firmware:
    """Starts as another program might have left it: centred, triggered, and with its automatic features on."""

    def __init__(self, model: Model, simulation: Simulation) -> None:
        self.model = model
        self.running = False
        self.buffers = 0
        self._camera = SimulatedCamera(simulation)
        self._waiting: deque[Frame] = deque()
        self._sent = 0
        old = "Abs" if model.gige else ""
        self._exposure = Feature(simulation.exposure * 1e6, 20.0, lambda: 1e6, unlocked=self._is("ExposureAuto", "Off"))
        self._rate = Feature(simulation.rate, 1.0, lambda: 1e5)
        self._gain = Feature(0.0, 0.0, lambda: 24.0, unlocked=self._is("GainAuto", "Off"))
        features = {
            **self._side("Width", "X", simulation.sensor[0], step=8),
            **self._side("Height", "Y", simulation.sensor[1], step=2),
            "PixelFormat": Feature(model.formats[0], choices=model.formats, unlocked=lambda: not self.running),
            "ExposureAuto": Feature("Continuous", choices=("Off", "Continuous")),
            "GainAuto": Feature("Continuous", choices=("Off", "Continuous")),
            "TriggerMode": Feature("On", choices=("Off", "On")),
            "Gamma": Feature(0.45, 0.1, lambda: 4.0),
            "AcquisitionFrameRateEnable": Feature(False),
            f"ExposureTime{old}": self._exposure,
            f"AcquisitionFrameRate{old}": self._rate,
            f"ResultingFrameRate{old}": Feature(self._resulting_rate),
        }
        if model.gige:
            features["GainRaw"] = Feature(136, 136, lambda: 542, 1)
            features["GevTimestampTickFrequency"] = Feature(lambda: int(model.stated_tick_rate or model.tick_rate or 0))
        else:
            features["Gain"] = self._gain
        self.features = {name: feature for name, feature in features.items() if name not in model.missing}

    def value(self, name: str, default: Any = None) -> Any:
        return self.features[name].read() if name in self.features else default

    def start(self, buffers: int) -> None:
        roi = Roi(self.value("OffsetX", 0), self.value("OffsetY", 0), self.value("Width"), self.value("Height"))
        depth = 8 if self.value("PixelFormat") == "Mono8" else int(self.value("PixelFormat")[4:6])
        exposure = self._exposure.value / 1e6
        self._camera.configure(CameraSettings(roi, self._resulting_rate(), exposure, self._gain.value, depth))
        self._camera.start()
        self.running, self.buffers, self._sent = True, buffers, 0

    def stop(self) -> None:
        self._camera.stop()
        self._waiting.clear()
        self.running = False

    def waiting(self, timeout: float) -> deque[Frame]:
        """The frames that have come, after waiting up to `timeout` for one."""
        if self._waiting:
            return self._waiting
        try:
            block = self._camera.read(1000, timeout)
        except SourceError as error:
            raise Refusal("The device has been removed") from error
        if self.value("TriggerMode") == "On":
            return self._waiting
        model = self.model
        for pixels, number, time in zip(block.pixels, block.ids.tolist(), block.times.tolist(), strict=True):
            count = model.first_id + (number if model.counts_lost_frames else self._sent)
            ticks = model.tick_rate and 2**60 + round(time * model.tick_rate)  # too large for a float to keep
            frame_id = (count - 1) % 65535 + 1 if model.gige else count
            self._waiting.append(Frame(pixels, frame_id, ticks, number not in model.incomplete))  # pyright: ignore[reportArgumentType]
            self._sent += 1
        return self._waiting

    def _resulting_rate(self) -> float:
        ceiling = self._rate.value if self.value("AcquisitionFrameRateEnable", True) else math.inf
        return min(ceiling, 1e6 / self._exposure.value, 1 / (READOUT_PER_ROW * self.value("Height")))

    def _is(self, name: str, value: object) -> Callable[[], bool]:
        return lambda: self.value(name, value) == value

    def _side(self, size: str, axis: str, extent: int, step: int) -> dict[str, Feature]:
        offset, centring = f"Offset{axis}", f"Center{axis}"
        return {
            size: Feature(32, 16, lambda: extent - self.value(offset, 0), step, unlocked=lambda: not self.running),
            offset: Feature(16, 0, lambda: extent - self.value(size), step, unlocked=self._is(centring, False)),
            centring: Feature(True),
        }
