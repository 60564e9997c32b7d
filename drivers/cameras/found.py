"""What a search for cameras returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import SourceError
from .usb import usb_hints


@dataclass(frozen=True)
class FoundCamera:
    address: str
    """For `open_camera` and `--camera`."""
    name: str
    serial: str


@dataclass(frozen=True)
class CameraSearch:
    cameras: tuple[FoundCamera, ...]
    hints: tuple[str, ...]
    """Why a camera may be missing or slow, and what to do."""


def pick(cameras: Sequence[FoundCamera], serial: str | None, kind: str) -> int:
    """The index of the camera with this serial number, or without one of the first."""
    for index, camera in enumerate(cameras):
        if serial in (None, camera.serial):
            return index
    if cameras:
        others = ", ".join(f"{camera.serial} ({camera.name})" for camera in cameras)
        raise SourceError(f"No {kind} has the serial number {serial}. Found: {others}.")
    raise SourceError(" ".join([f"No {kind} was found. Check its cable and power.", *usb_hints()]))
