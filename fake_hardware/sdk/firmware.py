"""A GenICam camera's features, counter and clock, in front of the simulated camera."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.errors import SourceError
from ...drivers.source import CameraSettings, Roi
from ..camera import SimulatedCamera
from ..simulation import Simulation

READOUT_PER_ROW = {"Normal": 4e-6, "Fast": 3e-6}
LINK_SPEED = 400_000_000


class Refusal(Exception):
    """Each fake SDK raises this as an exception of the real one."""


@dataclass(frozen=True)
class Model:
    """The ways in which cameras differ. The defaults are those of a recent USB camera."""

    gige: bool = False
    """Ids from 1 to 65535, and a feature that tells the tick rate."""
    maker: Literal["Basler", "old Basler", "Point Grey", "Daheng", "Allied Vision"] = "Basler"
    """Whose names, switches and locks the frame rate, the exposure and the gain have."""
    exposure_unit: Literal["us", "s"] = "us"
    exposure_offset: float = 0.0
    """Seconds by which the true exposure is longer than its setting."""
    gain_as_factor: bool = False
    overlapped: bool = True
    """Whether the sensor exposes while it is read."""
    link_limit: int | None = None
    """Bytes a second that the camera has been told to keep to."""
    stuck: tuple[str, ...] = ()
    """Features that refuse every change."""
    pause: tuple[int, float] | None = None
    """Before this frame the camera stands still for so many seconds."""
    restarts_ids: bool = False
    """After the pause."""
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
    """`value` may be a function, which makes the feature read-only, or `None`, which makes it a category."""

    value: Any
    low: float | None = None
    high: Callable[[], float] | None = None
    step: int | None = None
    choices: tuple[str, ...] = ()
    unlocked: Callable[[], bool] = lambda: True
    unit: str = ""
    selector: "Feature | None" = None
    """With one, `value` is a dictionary by its entries."""
    changed: Callable[[Any, Any], None] = lambda old, new: None

    @property
    def writable(self) -> bool:
        return not callable(self.value) and self.unlocked()

    def read(self) -> Any:
        if self.selector:
            return self.value[self.selector.value]
        return self.value() if callable(self.value) else self.value

    def write(self, value: Any) -> None:
        if type(value) is not type(self.read()):
            raise TypeError(f"The real SDKs take no {type(value).__name__} here.")
        in_range = self.high is None or self.low <= value <= self.high()
        on_step = not self.step or (value - self.low) % self.step == 0
        if not (self.writable and in_range and on_step and value in (self.choices or (value,))):
            raise Refusal(f"{value} is not allowed")
        old = self.read()
        self.value = self.value | {self.selector.value: value} if self.selector else value
        self.changed(old, value)


class Frame(NamedTuple):
    pixels: NDArray[np.unsignedinteger]
    id: int
    ticks: int | None
    complete: bool


class Firmware:
    """Starts as another program might have left it: binned, centred, triggered, sharpened and automatic."""

    def __init__(self, model: Model, simulation: Simulation) -> None:
        self.model = model
        self.running = False
        self.buffers = 0
        self._camera = SimulatedCamera(simulation)
        self._waiting: deque[Frame] = deque()
        self._sent = 0
        per_second = 1e6 if model.exposure_unit == "us" else 1.0
        self._exposure = Feature(simulation.exposure * per_second, 2e-5 * per_second, lambda: per_second)
        self._exposure.unit, self._exposure.unlocked = model.exposure_unit, self._is("ExposureAuto", "Off")
        self._true_exposure = lambda: self._exposure.value / per_second + model.exposure_offset
        self._rate = Feature(simulation.rate, 1.0, lambda: 1e5, unit="Hz")
        self._gain = Feature(1.0, 1.0, lambda: 16.0) if model.gain_as_factor else Feature(0.0, 0.0, lambda: 24.0)
        self._gain.unlocked = self._is("GainAuto", "Off")
        trigger = Feature("FrameBurstStart", choices=("FrameBurstStart", "FrameStart"))
        features = {
            **self._side("Width", "X", "Horizontal", simulation.sensor[0], step=8),
            **self._side("Height", "Y", "Vertical", simulation.sensor[1], step=2),
            **self._makers_own(),
            "PixelFormat": Feature(model.formats[0], choices=model.formats, unlocked=lambda: not self.running),
            "PayloadSize": Feature(self._payload),
            "ExposureAuto": Feature("Continuous", choices=("Off", "Continuous")),
            "GainAuto": Feature("Continuous", choices=("Off", "Continuous")),
            "TriggerSelector": trigger,
            "TriggerMode": Feature(dict.fromkeys(trigger.choices, "On"), choices=("Off", "On"), selector=trigger),
            "Gamma": Feature(0.45, 0.1, lambda: 4.0),
            "SharpeningEnable": Feature(True),
            "SensorShutterMode": Feature("GlobalReset", choices=("Rolling", "GlobalReset")),
            "SensorReadoutMode": Feature("Normal", choices=tuple(READOUT_PER_ROW)),
            "DeviceLinkThroughputLimit": Feature(model.link_limit or LINK_SPEED, 1000, lambda: LINK_SPEED),
        }
        if model.gige:
            features["GevTimestampTickFrequency"] = Feature(lambda: int(model.stated_tick_rate or model.tick_rate or 0))
        for name in model.stuck:
            features[name].unlocked = lambda: False
        self.features = {name: feature for name, feature in features.items() if name not in model.missing}

    def value(self, name: str, default: Any = None) -> Any:
        return self.features[name].read() if name in self.features else default

    def start(self, buffers: int) -> None:
        across, down = self._binning()
        x, y = self.value("OffsetX", 0) * across, self.value("OffsetY", 0) * down
        roi = Roi(x, y, self.value("Width") * across, self.value("Height") * down)
        depth = 8 if self.value("PixelFormat") == "Mono8" else int(self.value("PixelFormat")[4:6])
        gain = 20 * math.log10(self._gain.value) if self.model.gain_as_factor else self._gain.value
        self._camera.configure(CameraSettings(roi, self.resulting_rate(), self._true_exposure(), gain, depth))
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
        if "TriggerMode" not in self.features or "On" not in self.features["TriggerMode"].value.values():
            for pixels, number, seconds in zip(block.pixels, block.ids.tolist(), block.times.tolist(), strict=True):
                self._send(pixels, number, seconds)
        return self._waiting

    def resulting_rate(self) -> float:
        readout = READOUT_PER_ROW[self.value("SensorReadoutMode", "Normal")] * self.value("Height")
        exposure = self._true_exposure()
        period = max(readout, exposure) if self.model.overlapped else readout + exposure
        link = self.value("DeviceLinkThroughputLimit", LINK_SPEED) / self._payload()
        return min(self._rate.value if self._rate_is_on() else math.inf, 1 / period, link)

    def _send(self, pixels: Any, number: int, seconds: float) -> None:
        model, counted = self.model, number if self.model.counts_lost_frames else self._sent
        first_id = model.first_id
        if model.pause and number >= model.pause[0]:
            # The simulated camera films on. Its frames of the pause are left out, and those after it are off the beat.
            whole, fraction = divmod(model.pause[1] * self.resulting_rate(), 1)
            if number < model.pause[0] + whole:
                return
            counted, seconds = counted - int(whole), seconds + fraction / self.resulting_rate()
            if model.restarts_ids:
                first_id = model.gige - model.pause[0]
        count = first_id + counted
        ticks = model.tick_rate and 2**60 + round(seconds * model.tick_rate)  # too large for a float to keep
        across, down = self._binning()
        binned = pixels.reshape(-1, down, pixels.shape[1] // across, across).mean(axis=(1, 3)).astype(pixels.dtype)
        frame_id = (count - 1) % 65535 + 1 if model.gige else count
        self._waiting.append(Frame(binned, frame_id, ticks, number not in model.incomplete))  # pyright: ignore[reportArgumentType]
        self._sent += 1

    def _makers_own(self) -> dict[str, Feature]:
        resulting = Feature(self.resulting_rate)
        usual = {"ExposureTime": self._exposure, "AcquisitionFrameRate": self._rate, "Gain": self._gain}
        old = {"ExposureTimeAbs": self._exposure, "AcquisitionFrameRateAbs": self._rate}
        old["GainRaw"] = Feature(136, 136, lambda: 542, 1)
        match self.model.maker:
            case "Basler":
                effective = Feature(lambda: self._true_exposure() * 1e6, unit="us")
                return usual | {
                    "AcquisitionFrameRateEnable": Feature(False),
                    "ResultingFrameRate": resulting,
                    **({"BslEffectiveExposureTime": effective} if self.model.exposure_offset else {}),
                }
            case "old Basler":
                return old | {"AcquisitionFrameRateEnable": Feature(False), "ResultingFrameRateAbs": resulting}
            case "Point Grey":
                self._rate.unlocked, self._rate.high = self._rate_is_on, self._highest_rate
                automatic = Feature("Continuous", choices=("Off", "Continuous"))
                automatic.unlocked = self._is("AcquisitionFrameRateEnabled", True)
                return usual | {"AcquisitionFrameRateEnabled": Feature(False), "AcquisitionFrameRateAuto": automatic}
            case "Daheng":
                mode = Feature("Off", choices=("Off", "On"))
                return usual | {"AcquisitionFrameRateMode": mode, "CurrentAcquisitionFrameRate": resulting}
            case "Allied Vision":
                return old | {"AcquisitionFrameRateLimit": Feature(self._highest_rate), "Gain": Feature(None)}

    def _highest_rate(self) -> float:
        asked, self._rate.value = self._rate.value, math.inf
        highest, self._rate.value = self.resulting_rate(), asked
        return highest

    def _rate_is_on(self) -> bool:
        switches = ("Enable", "Enabled", "Mode", "Auto")
        off = (False, False, "Off", "Continuous")
        return all(
            self.value(f"AcquisitionFrameRate{name}") != state for name, state in zip(switches, off, strict=True)
        )

    def _payload(self) -> int:
        return self.value("Width") * self.value("Height") * (1 if self.value("PixelFormat") == "Mono8" else 2)

    def _binning(self) -> tuple[int, int]:
        return self.value("BinningHorizontal", 1), self.value("BinningVertical", 1)

    def _is(self, name: str, value: object) -> Callable[[], bool]:
        return lambda: self.value(name, value) == value

    def _side(self, size: str, axis: str, direction: str, extent: int, step: int) -> dict[str, Feature]:
        offset, centring, binning = f"Offset{axis}", f"Center{axis}", f"Binning{direction}"

        def room(other: str) -> Callable[[], float]:
            return lambda: extent // self.value(binning, 1) - self.value(other, 0)

        def keep_the_view(old: int, new: int) -> None:
            for feature in side[size], side[offset]:
                feature.value = max(feature.low or 0, feature.value * old // new // step * step)

        side = {
            size: Feature(32, 16, room(offset), step, unlocked=lambda: not self.running),
            offset: Feature(16, 0, room(size), step, unlocked=self._is(centring, False)),
            centring: Feature(True),
            binning: Feature(2, 1, lambda: 4, 1, unlocked=lambda: not self.running, changed=keep_the_view),
        }
        return side
