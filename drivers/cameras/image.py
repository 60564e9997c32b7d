"""A camera's pixel format, region and gain."""

import math

from ..errors import SourceError
from ..source import Roi
from .features import Features

UNPACKED = {f"Mono{depth}": depth for depth in (8, 16, 14, 12, 10)}
# harvesters unpacks Mono14p wrongly, and does not know Mono14Packed.
FORMATS = UNPACKED | {f"Mono{depth}{packing}": depth for packing in ("p", "Packed") for depth in (12, 10)}
"""The depth of each usable format. Among equals the first is taken: unpacking takes longer than a fast frame lasts."""
REGION = ("Width", "Height", "OffsetX", "OffsetY")
GAIN = ("GainAbs", "Gain")


def set_bit_depth(features: Features, depth: int | None) -> int:
    """Without a depth, the present one is kept."""
    if depth is not None or "PixelFormat" not in features.assigned:
        wanted = depth or FORMATS.get(features.get("PixelFormat"), 8)
        features.set("PixelFormat", *sorted(FORMATS, key=lambda name: abs(FORMATS[name] - wanted)))
    if (name := features.get("PixelFormat")) is None:
        raise SourceError("The camera does not tell its pixel format. If it was unplugged, open it again.")
    if name not in FORMATS:
        raise SourceError(f"The camera sends {name} and offers no monochrome format that tracking can use.")
    return FORMATS[name]


def set_roi(features: Features, roi: Roi | None) -> Roi:
    """Size and offset limit each other, hence the order. A size that is rounded keeps the region's centre."""
    if not (features.get("Width") and features.get("Height")):
        raise SourceError("The camera does not tell the size of its images.")
    sides = [("Width", "OffsetX"), ("Height", "OffsetY")]
    wishes = [(roi.width, roi.x), (roi.height, roi.y)] if roi else [(2**31, 0)] * 2
    for (size_name, offset_name), (size, offset) in zip(sides, wishes, strict=True):
        features.set(offset_name, 0)
        features.set(size_name, int(size))
        if roi:
            features.set(offset_name, float(offset + (size - features.get(size_name)) / 2))
    width, height, x, y = (features.get(name) or 0 for name in REGION)
    return Roi(x, y, width, height)


def set_gain(features: Features, decibels: float) -> None:
    for name in reversed(GAIN):
        features.set(name, 10 ** (min(float(decibels), 200) / 20) if _is_factor(features, name) else float(decibels))


def gain_of(features: Features) -> float | None:
    """In decibels."""
    if (name := features.first(*GAIN)) is None:
        return None
    gain = features.get(name)
    return 20 * math.log10(gain) if _is_factor(features, name) and gain > 0 else gain


def _is_factor(features: Features, name: str) -> bool:
    """Few cameras that count in factors say so, but a factor cannot go down to zero."""
    return "dB" not in features.unit(name) + features.description(name) and features.limits(name)[0] > 0
