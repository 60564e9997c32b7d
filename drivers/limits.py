"""The rules by which every camera, real or simulated, meets a request."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from .errors import SourceError
from .source import CameraSettings, Roi, Shortfall, SourceInfo

MAX_BLOCK_BYTES = 32_000_000
MIN_SIDE = 8
RATE_TOLERANCE = 0.02
EXPOSURE_TOLERANCE = 0.1
GAIN_TOLERANCE = 0.5
REGION_TOLERANCE = 32
"""Pixels. Cameras round a region to steps of up to this size."""


@dataclass(frozen=True)
class RateLimit:
    """What holds a camera's frame rate back."""

    cause: Literal["exposure", "link", "readout", "fixed"]
    longest_exposure: float = 0.0


def check_settings(settings: CameraSettings) -> None:
    """Refuse what has no nearest allowed value."""
    for name, value in (("frame rate", settings.rate), ("exposure", settings.exposure)):
        if value is not None and not 0 < value < math.inf:
            raise SourceError(f"The {name} must be positive, not {value:g}.")
    if settings.gain is not None and not math.isfinite(settings.gain):
        raise SourceError("The gain must be a finite number of decibels.")
    if settings.roi is not None and min(settings.roi.width, settings.roi.height) <= 0:
        raise SourceError("The region of interest must have a positive width and height.")


def inside_sensor(roi: Roi | None, sensor_width: int, sensor_height: int, min_side: int = MIN_SIDE) -> Roi:
    """The region, shrunk and then moved as little as will make it fit."""
    roi = roi or Roi(0, 0, sensor_width, sensor_height)
    width, height = min(max(roi.width, min_side), sensor_width), min(max(roi.height, min_side), sensor_height)
    x, y = min(max(roi.x, 0), sensor_width - width), min(max(roi.y, 0), sensor_height - height)
    return Roi(int(x), int(y), int(width), int(height))


def frame_bytes(info: SourceInfo) -> int:
    return info.roi.width * info.roi.height * (1 if info.bit_depth == 8 else 2)


def block_limit(max_frames: int, info: SourceInfo) -> int:
    """How many frames one read may return."""
    return max(1, min(max_frames, MAX_BLOCK_BYTES // frame_bytes(info)))


def standing_request(earlier: CameraSettings, settings: CameraSettings) -> CameraSettings:
    """What is asked for now, with the earlier wishes that it does not replace. A new rate frees the exposure."""
    return replace(
        settings,
        rate=settings.rate or earlier.rate,
        exposure=settings.exposure or (None if settings.rate else earlier.exposure),
        gain=earlier.gain if settings.gain is None else settings.gain,
        bit_depth=settings.bit_depth or earlier.bit_depth,
    )


def shortfalls(asked: CameraSettings, got: SourceInfo, limit: RateLimit | None) -> Iterator[Shortfall]:
    """Where the nearest allowed settings are further from those asked for than rounding explains."""
    if asked.rate and not math.isclose(got.rate or 0, asked.rate, rel_tol=RATE_TOLERANCE):
        runs = f"films at {got.rate:.5g} Hz, not" if got.rate else "may not film"
        message = f"The camera {runs} at the {asked.rate:.5g} Hz asked for. {_rate_advice(got, limit)}"
        yield Shortfall("rate", message, limit is not None and limit.cause in ("link", "readout"))
    if asked.exposure and got.exposure is None:
        cure = "Set it in the maker's viewer, and give that value when you analyse the run."
        yield Shortfall("exposure", f"The camera has no exposure that can be set or read. {cure}")
    elif asked.exposure and got.exposure and abs(got.exposure / asked.exposure - 1) > EXPOSURE_TOLERANCE:
        yield Shortfall(
            "exposure",
            f"The camera exposes for {got.exposure * 1e3:.3g} ms, the nearest that it allows to the "
            f"{asked.exposure * 1e3:.3g} ms asked for. Ask for that, and adjust the light.",
        )
    if asked.gain and got.gain is None:
        yield Shortfall("gain", "The camera has no gain in decibels. Set its own, as in ,GainRaw=… after its address.")
    elif asked.gain is not None and got.gain is not None and abs(got.gain - asked.gain) > GAIN_TOLERANCE:
        yield Shortfall(
            "gain",
            f"The camera's gain is {got.gain:.3g} dB, the nearest that it allows to the {asked.gain:.3g} dB asked "
            "for. Ask for that, and adjust the light.",
        )
    if asked.bit_depth and got.bit_depth < asked.bit_depth:
        cause = f"The camera has no usable format of {asked.bit_depth} bits, and sends {got.bit_depth}."
        yield Shortfall("bit_depth", f"{cause} Ask for that.")
    if (wish := asked.roi) and max(abs(a - b) for a, b in zip(_edges(wish), _edges(got.roi), strict=True)) > (
        REGION_TOLERANCE if wish == inside_sensor(wish, got.sensor_width, got.sensor_height) else 0
    ):
        yield Shortfall(
            "region",
            f"The camera films {_place(got.roi)}, the nearest that its {got.sensor_width}×{got.sensor_height} sensor "
            f"allows to the {_place(wish)} asked for. Move the bead into that region, or ask for another.",
        )


def _rate_advice(got: SourceInfo, limit: RateLimit | None) -> str:
    match limit:
        case RateLimit("exposure", longest):
            return f"The exposure is too long for that: shorten it to {longest * 1e3:.3g} ms or less."
        case RateLimit("link"):
            return "Its link cannot carry that much: use a smaller region or 8 bits, and a faster port."
        case RateLimit("readout"):
            return f"Its sensor cannot read {got.roi.height} rows that fast: use fewer rows or 8 bits, or a lower rate."
        case RateLimit("fixed"):
            return "It has no frame rate that can be set: set the rate in the maker's viewer."
    return "That is the nearest rate that it allows: ask for that."


def _edges(roi: Roi) -> tuple[int, int, int, int]:
    return roi.x, roi.y, roi.x + roi.width, roi.y + roi.height


def _place(roi: Roi) -> str:
    return f"{roi.width}×{roi.height} pixels at {roi.x},{roi.y}"
