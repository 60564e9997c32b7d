"""A camera's frame rate and exposure, and what holds the rate back."""

import math

from ..limits import RATE_TOLERANCE, RateLimit
from .features import Features

# Where a camera has both an old name (…Abs) and a new one, the old one governs.
EXPOSURE = ("ExposureTimeAbs", "ExposureTime", "AcquisitionExpTime")
RATE = ("AcquisitionFrameRateAbs", "AcquisitionFrameRate", "FrameRate")
RATE_SWITCHES = {
    "AcquisitionFrameRateEnable": (True,),
    "AcquisitionFrameRateEnabled": (True,),
    "AcquisitionFrameRateMode": ("On", "Basic"),
    "AcquisitionFrameRateAuto": ("Off",),  # locked until the rate is enabled
}
RESULTING_RATE = (
    "BslResultingAcquisitionFrameRate",
    "ResultingFrameRate",
    "ResultingFrameRateAbs",
    "AcquisitionResultingFrameRate",
    "CurrentAcquisitionFrameRate",
)
HIGHEST_RATE = ("AcquisitionFrameRateLimit", "AcquisitionFrameRateMax")
BANDWIDTH = ("DeviceLinkThroughputLimit", "StreamBytesPerSecond")
READOUT = ("SensorReadoutMode", "AdcBitDepth")
SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "ns": 1e-9}
"""Any other unit, or none, is the standard's microsecond."""
LONGEST_DUTY = 0.9  # a sensor needs a moment between exposures
PACKET_OVERHEAD = 1.15


def set_timing(features: Features, rate: float | None, exposure: float | None, bit_depth: int) -> RateLimit | None:
    """A rate alone shortens the exposure to fit. An exposure that is asked for lowers the rate, if it must.

    Returns what keeps the camera below the rate, if anything does.
    """
    for name in (*BANDWIDTH, *READOUT):
        if name not in features.assigned:
            features.put_back(name)  # so that the same request always gives the same state
    if not rate:
        _set(features, None, exposure)
        return None
    for name, values in RATE_SWITCHES.items():
        features.set(name, *values)
    present = exposure or exposure_of(features)
    _set(features, rate, exposure or (LONGEST_DUTY / rate if present and present > 1 / rate else None))
    if not (_rate_is_on(features) and any(map(features.writable, RATE))):
        return RateLimit("fixed")
    if _reaches(features, rate):
        return None
    _lift_caps(features, rate, bit_depth)
    if not _reaches(features, rate) and (longest := _longest_exposure(features, rate)):
        if exposure:
            return RateLimit("exposure", longest)
        _set(features, rate, longest)
    if _reaches(features, rate):
        return None
    if (exposure or 0) > 1 / rate:
        return RateLimit("exposure", LONGEST_DUTY / rate)
    narrow = any(0 < (features.get(name) or 0) < _bandwidth(features, rate) for name in BANDWIDTH)
    return RateLimit("link" if narrow else "readout")


def exposure_of(features: Features) -> float | None:
    """In seconds. Newer Basler cameras expose for longer than they are told, and say for how long."""
    name = features.first("BslEffectiveExposureTime", *EXPOSURE)
    return None if name is None else features.get(name) / _per_second(features, name) or None


def rate_of(features: Features) -> float | None:
    """What the camera expects to reach. The setting itself is only a ceiling, and means nothing while switched off."""
    if resulting := features.get(*RESULTING_RATE):
        return float(resulting)
    if not _rate_is_on(features) or not (ceiling := features.get(*RATE)):
        return None
    return float(min(ceiling, features.get(*HIGHEST_RATE) or math.inf, 1 / (exposure_of(features) or 1e-12)))


def _rate_is_on(features: Features) -> bool:
    switches = (features.get(name) for name in RATE_SWITCHES if name != "AcquisitionFrameRateAuto")
    return not {False, "Off"} & set(switches) and features.get("AcquisitionFrameRateAuto") in (None, "Off")


def _reaches(features: Features, rate: float) -> bool:
    return (rate_of(features) or 0) >= rate * (1 - RATE_TOLERANCE)


def _per_second(features: Features, name: str) -> float:
    return round(1 / SECONDS.get(features.unit(name).strip().lower(), 1e-6))


def _set(features: Features, rate: float | None, exposure: float | None) -> None:
    # Some cameras limit the exposure by the rate, and others the rate by the exposure.
    if exposure:
        _set_rate(features, min(rate or features.get(*RATE) or math.inf, 1 / exposure))
        for name in reversed(EXPOSURE):
            features.set(name, float(exposure * _per_second(features, name)))
    if rate:
        _set_rate(features, rate)


def _set_rate(features: Features, rate: float) -> None:
    for name in reversed(RATE):
        features.set(name, float(rate))


def _bandwidth(features: Features, rate: float) -> float:
    return PACKET_OVERHEAD * rate * (features.get("PayloadSize") or 0)


def _lift_caps(features: Features, rate: float, bit_depth: int) -> None:
    """Widen the link's allowance as far as is needed, then trade some noise for a faster readout if that helps."""
    needed = _bandwidth(features, rate)
    for name in BANDWIDTH:
        if name not in features.assigned and (features.get(name) or math.inf) < needed <= features.limits(name)[1]:
            features.set(name, needed)
            _set_rate(features, rate)
    depths = [depth for depth in (8, 10, 12, 14) if depth >= bit_depth]
    for name in READOUT:
        if name not in features.assigned and not _reaches(features, rate):
            before = rate_of(features) or 0
            features.set(name, "Fast", *(form.format(n) for n in depths for form in ("Bit{}", "Readout{}Bits")))
            _set_rate(features, rate)
            if (rate_of(features) or 0) <= before:
                features.put_back(name)


def _longest_exposure(features: Features, rate: float) -> float | None:
    """That allows the rate, found by trial, since only some sensors expose while they are read. Changes nothing."""
    if (name := features.first(*EXPOSURE)) is None:
        return None
    present = features.get(name) / _per_second(features, name)
    longest = None
    for share in (LONGEST_DUTY, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1):
        if share / rate < present:
            _set(features, rate, share / rate)
            if _reaches(features, rate):
                longest = share / rate
                break
    _set(features, rate, present)
    return longest
