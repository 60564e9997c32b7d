"""A stand-in for `pylon.InstantCamera`."""

from types import SimpleNamespace
from typing import Any

from pypylon import genicam

from ...drivers.cameras.basler import BaslerDevice
from .firmware import Firmware, Frame
from .nodes import node_of, refusals_as

ERROR = genicam.RuntimeException


class GrabResult:
    def __init__(self, frame: Frame | None) -> None:
        self._frame: Any = frame

    def IsValid(self) -> bool:
        return self._frame is not None

    def GrabSucceeded(self) -> bool:
        return self._frame.complete

    def GetErrorDescription(self) -> str:
        return "The buffer was incompletely grabbed."

    def GetBlockID(self) -> int:
        return self._frame.id

    def GetTimeStamp(self) -> int:
        return self._frame.ticks or 0

    def GetArray(self) -> Any:
        return self._frame.pixels.copy()  # pypylon unpacks, and steps over padding

    def Release(self) -> None:
        self._frame = None


class InstantCamera:
    def __init__(self, firmware: Firmware) -> None:
        self._firmware = firmware
        self.MaxNumBuffer = SimpleNamespace(Value=10)

    def GetDeviceInfo(self) -> Any:
        kind = "BaslerGigE" if self._firmware.model.gige else "BaslerUsb"
        return SimpleNamespace(GetModelName=lambda: "fake", GetSerialNumber=lambda: "1", GetDeviceClass=lambda: kind)

    def GetNodeMap(self) -> Any:
        return SimpleNamespace(GetNode=lambda name: node_of(self._firmware.features.get(name), ERROR))

    def StartGrabbing(self, strategy: object) -> None:
        self._firmware.start(self.MaxNumBuffer.Value)

    def IsGrabbing(self) -> bool:
        return self._firmware.running

    def IsCameraDeviceRemoved(self) -> bool:
        return False  # the real flag can lag the first error

    def RetrieveResult(self, milliseconds: int, handling: object) -> GrabResult:
        with refusals_as(ERROR):
            waiting = self._firmware.waiting(milliseconds / 1000)
        return GrabResult(waiting.popleft() if waiting else None)

    def StopGrabbing(self) -> None:
        self._firmware.stop()

    DestroyDevice = StopGrabbing


def fake_basler(firmware: Firmware) -> BaslerDevice:
    """The real adapter on the fake SDK."""
    return BaslerDevice(InstantCamera(firmware))
