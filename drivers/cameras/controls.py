"""From `CameraSettings` to GenICam features and back."""

import math

from ..errors import SourceError
from ..source import Roi
from .features import Features

# The depth of each monochrome format. Among equals the first is taken: unpacking costs time.
FORMATS = {
    "Mono8": 8,
    **{f"Mono{depth}{packing}": depth for packing in ("", "p", "Packed") for depth in (10, 12, 14)},
    "Mono16": 16,
}
# Where a camera has both an old name (…Abs) and a new one, the old one governs.
EXPOSURE = ("ExposureTimeAbs", "ExposureTime")
GAIN = ("GainAbs", "Gain")
RATE = ("AcquisitionFrameRateAbs", "AcquisitionFrameRate")
RATE_SWITCH = ("AcquisitionFrameRateEnable", "AcquisitionFrameRateEnabled")
RESULTING_RATE = (
    "BslResultingAcquisitionFrameRate",
    "ResultingFrameRate",
    "ResultingFrameRateAbs",
    "AcquisitionResultingFrameRate",
)
PLAIN = {
    "AcquisitionMode": "Continuous",
    "ExposureMode": "Timed",
    "ExposureAuto": "Off",
    "GainAuto": "Off",
    "BlackLevelAuto": "Off",
    "AcquisitionFrameRateAuto": "Off",
    "BslColorSpace": "Off",
    "BslColorSpaceMode": "RGB",
    "GammaEnable": False,
    "LUTEnable": False,
    "ChunkModeActive": False,
    "CenterX": False,
    "CenterY": False,
}
LONGEST_DUTY = 0.9  # a sensor needs a moment between exposures


def make_plain(features: Features) -> None:
    """Free-running, with counts proportional to light and nothing that adjusts itself."""
    for trigger in features.choices("TriggerSelector") or ("",):
        features.choose("TriggerSelector", trigger)
        features.choose("TriggerMode", "Off")
    features.approach("Gamma", 1.0)
    for name, value in PLAIN.items():
        features.choose(name, value)


def set_bit_depth(features: Features, depth: int | None) -> int:
    if depth is not None or features.get("PixelFormat") not in FORMATS:
        offered = features.choices("PixelFormat")
        if usable := [name for name in FORMATS if name in offered]:
            features.choose("PixelFormat", min(usable, key=lambda name: abs(FORMATS[name] - (depth or 8))))
    if (name := features.get("PixelFormat")) not in FORMATS:
        raise SourceError(f"The camera sends {name} and offers no monochrome format, which tracking needs.")
    return FORMATS[name]


def set_roi(features: Features, roi: Roi | None) -> Roi:
    """Size and offset limit each other, hence the order. A size that is rounded keeps the region's centre."""
    sides = [("Width", "OffsetX"), ("Height", "OffsetY")]
    wishes = [(roi.width, roi.x), (roi.height, roi.y)] if roi else [(math.inf, 0)] * 2
    for (size_name, offset_name), (size, offset) in zip(sides, wishes, strict=True):
        features.approach(offset_name, 0)
        features.approach(size_name, size)
        if roi:
            features.approach(offset_name, offset + (size - features.get(size_name)) / 2)
    x, y, width, height = (features.get(name) for name in ("OffsetX", "OffsetY", "Width", "Height"))
    if not (width and height):
        raise SourceError("The camera does not tell the size of its images.")
    return Roi(x or 0, y or 0, width, height)


def set_timing(features: Features, rate: float | None, exposure: float | None) -> None:
    """A rate alone shortens the exposure to fit. An exposure that is asked for lowers the rate, if it must."""
    if rate and exposure is None and (exposure_of(features) or 0) > 1 / rate:
        exposure = LONGEST_DUTY / rate
    if rate:
        for name in RATE_SWITCH:
            features.choose(name, True)
    # Some cameras limit the exposure by the rate, and others the rate by the exposure.
    if exposure:
        slowest = min(rate or features.get(*RATE) or math.inf, 1 / exposure)
        _approach_all(features, RATE, slowest)
        _approach_all(features, EXPOSURE, exposure * 1e6)
    if rate:
        _approach_all(features, RATE, rate)


def set_gain(features: Features, decibels: float) -> None:
    _approach_all(features, GAIN, decibels)


def exposure_of(features: Features) -> float | None:
    microseconds = features.get(*EXPOSURE)
    return None if microseconds is None else microseconds / 1e6


def rate_of(features: Features) -> float | None:
    """What the camera expects to reach. The setting itself is only a ceiling, and means nothing while switched off."""
    return features.get(*RESULTING_RATE) or (None if features.get(*RATE_SWITCH) is False else features.get(*RATE))


def _approach_all(features: Features, names: tuple[str, ...], target: float) -> None:
    for name in reversed(names):
        features.approach(name, target)
