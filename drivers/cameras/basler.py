"""Basler cameras through pypylon."""

import math
import os
from typing import Any

from pypylon import genicam, pylon

from ..errors import SourceError
from .device import Grab, Transport
from .features import Features, Spelling
from .found import FoundCamera, pick

ERRORS = (genicam.GenericException,)
SPELLING = Spelling(
    *("Value", "Min", "Max", "Inc", "Symbolics", "GetAccessMode", "FromString"),
    *("Unit", "Node.Description", "Node.Name", "Features"),
)
TRANSPORTS: dict[str, Transport] = {"BaslerUsb": "usb", "BaslerGigE": "gige"}
INVALID_ID = 2**64 - 1
NANOSECONDS = 1e9


class BaslerDevice:
    """Wraps an open `pylon.InstantCamera`."""

    errors: tuple[type[Exception], ...] = ERRORS

    def __init__(self, camera: Any) -> None:
        self._camera = camera
        info = camera.GetDeviceInfo()
        self.name = f"Basler {info.GetModelName()}"
        self.serial: str | None = info.GetSerialNumber()
        self.features = Features(camera.GetNodeMap().GetNode, SPELLING, ERRORS)
        self.transport: Transport = TRANSPORTS.get(info.GetDeviceClass(), "other")
        gige = self.transport == "gige"
        self.tick_rate: float | None = self.features.get("GevTimestampTickFrequency") if gige else NANOSECONDS
        self._invalid_id = 0 if gige else INVALID_ID

    def start(self, buffers: int) -> None:
        self._camera.MaxNumBuffer.Value = buffers
        self._camera.StartGrabbing(pylon.GrabStrategy_OneByOne)

    def grab(self, timeout: float) -> Grab | None:
        result = self._camera.RetrieveResult(math.ceil(timeout * 1000), pylon.TimeoutHandling_Return)
        try:
            if result.IsValid() and result.GrabSucceeded():
                block = result.GetBlockID()
                return Grab(result.GetArray(), None if block == self._invalid_id else block, result.GetTimeStamp())
            if self._camera.IsCameraDeviceRemoved() or not self._camera.IsGrabbing():
                raise SourceError(f"{self.name} was disconnected. Check its cable and power, and open it again.")
            return Grab(None, problem=result.GetErrorDescription()) if result.IsValid() else None
        finally:
            result.Release()

    def stop(self) -> None:
        self._camera.StopGrabbing()

    def close(self) -> None:
        self._camera.DestroyDevice()  # merely closed, it could not be opened again after a disconnection


def find() -> list[FoundCamera]:
    return [_found(info) for info in _factory().EnumerateDevices()]


def open_device(serial: str | None) -> BaslerDevice:
    factory = _factory()
    infos = factory.EnumerateDevices()
    info = infos[pick([_found(info) for info in infos], serial, "Basler camera")]
    camera = pylon.InstantCamera(factory.CreateDevice(info))
    try:
        camera.Open()
        return BaslerDevice(camera)
    except BaseException:
        camera.DestroyDevice()
        raise


def _factory() -> Any:
    """With emulated cameras switched on, their transport layer alone: searching for GigE cameras broadcasts."""
    factory = pylon.TlFactory.GetInstance()
    return factory.CreateTl("BaslerCamEmu") if os.environ.get("PYLON_CAMEMU", "0") not in ("", "0") else factory


def _found(info: Any) -> FoundCamera:
    return FoundCamera(f"basler:{info.GetSerialNumber()}", f"Basler {info.GetModelName()}", info.GetSerialNumber())
