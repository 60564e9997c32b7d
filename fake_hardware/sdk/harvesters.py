"""A stand-in for harvesters' `ImageAcquirer` and the GenTL objects behind it."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from genicam import genapi, gentl

from ...drivers.cameras.found import FoundCamera
from ...drivers.cameras.gentl import GenTLDevice
from .firmware import Firmware, Frame
from .nodes import Node, node_of, refusals_as

HEADER = b"\xff" * 12


class Reported(SimpleNamespace):
    """What a producer does not report raises."""

    def __getattr__(self, name: str) -> Any:
        raise gentl.NotAvailableException(name)


def _packed_rows(pixels: Any, pixel_format: str) -> Any:
    if pixel_format not in ("Mono12p", "Mono12Packed"):
        return pixels.view(np.uint8)
    first, second = pixels[:, ::2], pixels[:, 1::2]
    # Both put two pixels into three bytes, and differ in which end of the first shares a byte.
    whole, shared = (first & 255, first >> 8) if pixel_format == "Mono12p" else (first >> 4, first & 15)
    triples = np.stack([whole, shared | (second & 15) << 4, second >> 4], axis=-1)
    return triples.astype(np.uint8).reshape(len(pixels), -1)


class ImageAcquirer:
    """Stands in for its data stream too."""

    min_num_buffers = 1

    def __init__(self, firmware: Firmware) -> None:
        self._firmware = firmware
        self.num_buffers = 3
        self.remote_device = SimpleNamespace(node_map=SimpleNamespace(get_node=self._node))
        self.device = SimpleNamespace(module=Reported(tl_type="GEV" if firmware.model.gige else "U3V"))
        self.data_streams = [SimpleNamespace(module=self)]

    @property
    def num_awaiting_delivery(self) -> int:
        with refusals_as(gentl.IoException):
            return len(self._firmware.waiting(0))

    def start(self) -> None:
        self._firmware.start(self.num_buffers)

    def try_fetch(self, *, timeout: float, is_raw: bool) -> Reported | None:
        with refusals_as(gentl.IoException):
            waiting = self._firmware.waiting(timeout)
        frame = waiting.popleft() if waiting else None
        return self._buffer(frame) if frame and frame.complete else None

    def queue_buffer(self, buffer: Reported) -> None:
        buffer.raw_buffer[:] = bytes(len(buffer.raw_buffer))  # the camera writes to it again

    def stop(self) -> None:
        self._firmware.stop()

    def _node(self, name: str) -> Node:
        if name not in self._firmware.features:
            raise genapi.LogicalErrorException("Node not existing")
        return node_of(self._firmware.features[name], genapi.RuntimeException)

    def _buffer(self, frame: Frame) -> Reported:
        model = self._firmware.model
        rows = _packed_rows(frame.pixels, self._firmware.value("PixelFormat"))
        padded = np.pad(rows, ((0, 0), (0, model.row_padding)), constant_values=255)
        clock = {} if frame.ticks is None else {"timestamp" if model.gige else "timestamp_ns": frame.ticks}
        raw = bytearray(HEADER + padded.tobytes())
        return Reported(
            raw_buffer=raw, image_offset=len(HEADER), padding_x=model.row_padding, frame_id=frame.id, **clock
        )


def fake_gentl(firmware: Firmware) -> GenTLDevice:
    """The real adapter on the fake SDK."""
    return GenTLDevice(ImageAcquirer(firmware), FoundCamera("gentl:fake", "Fake GenTL camera", "1"), firmware.stop)
