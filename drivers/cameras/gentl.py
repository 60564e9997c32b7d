"""Any GenICam camera through harvesters and its maker's GenTL producer."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from genicam import genapi, gentl
from harvesters.core import Harvester
from harvesters.util.pfnc import Dictionary
from numpy.typing import NDArray

from ..errors import SourceError
from .code_page import require_system_letters
from .description_address import forgiving_addresses
from .device import Grab, Transport
from .features import Features, Spelling
from .found import FoundCamera, pick

ERRORS = (gentl.GenericException, genapi.GenericException)
SPELLING = Spelling(
    *("value", "min", "max", "inc", "symbolics", "get_access_mode", "from_string"),
    *("unit", "node.description", "node.name", "features"),
)
TRANSPORTS: dict[str, Transport] = {"U3V": "usb", "GEV": "gige"}
POLL_SECONDS = 0.0005

# harvesters would print a traceback for each error before it raises it.
logging.getLogger("harvesters.core").setLevel(logging.CRITICAL)


def _optional(owner: Any, name: str) -> Any:
    """A producer raises for whatever it does not implement."""
    try:
        return getattr(owner, name)
    except ERRORS:
        return None


class Layout:
    """Where the pixels are in a buffer. harvesters' own image keeps the padding of each row."""

    def __init__(self, buffer: Any, features: Features) -> None:
        self._width = _optional(buffer, "width") or features.get("Width")
        self._height = _optional(buffer, "height") or features.get("Height")
        self._offset = _optional(buffer, "image_offset") or 0
        self._format: Any = Dictionary.get_proxy(name := features.get("PixelFormat"))
        bits = 8 if name == "Mono8" else 12 if name.endswith("Packed") else int(name[4:6]) if name[-1] == "p" else 16
        padding = _optional(buffer, "padding_x") or 0
        # Without padding, a packed row may end in the middle of a byte.
        self._rows = self._height if padding else 1
        self._row_bytes = -(-self._width * self._height // self._rows * bits // 8)
        self._strides = (self._row_bytes + padding, 1)

    def pixels(self, raw: bytes) -> NDArray[np.unsignedinteger]:
        try:
            rows = np.ndarray((self._rows, self._row_bytes), np.uint8, raw, self._offset, self._strides)
            return self._format.expand(rows.flatten()).reshape(self._height, self._width)
        except (TypeError, ValueError) as error:
            size = f"{self._width}x{self._height} {self._format.symbolic}"
            raise SourceError(f"The camera's buffers do not hold a {size} image. Try 8 bits.") from error


class GenTLDevice:
    """Wraps a harvesters `ImageAcquirer`. `release` frees it and its producer."""

    errors: tuple[type[Exception], ...] = ERRORS

    def __init__(self, acquirer: Any, camera: FoundCamera, release: Callable[[], None]) -> None:
        self._acquirer, self._release = acquirer, release
        self.name = camera.name
        self.serial: str | None = camera.serial
        self.transport: Transport = TRANSPORTS.get(_optional(acquirer.device.module, "tl_type"), "other")
        self.features = Features(acquirer.remote_device.node_map.get_node, SPELLING, ERRORS)
        self.tick_rate: float | None = None
        self._layout: Layout | None = None
        self._stamp_name: str | None = None
        self._stream = acquirer.data_streams[0].module

    def start(self, buffers: int) -> None:
        self._layout = None
        self._acquirer.num_buffers = max(buffers, self._acquirer.min_num_buffers)
        self._acquirer.start()

    def grab(self, timeout: float) -> Grab | None:
        # harvesters holds the GIL while it waits, so it is asked only for what has come.
        deadline = time.perf_counter() + timeout
        while not (waiting := _optional(self._stream, "num_awaiting_delivery")):
            overdue = time.perf_counter() >= deadline
            # A producer that keeps no count has to be asked, and so has a silent one, which may have an error to tell.
            if (waiting is None or (overdue and timeout)) and (buffer := self._fetch(POLL_SECONDS)):
                return self._take(buffer)
            if overdue:
                return None
            time.sleep(POLL_SECONDS)
        buffer = self._fetch(0.1)
        return self._take(buffer) if buffer else Grab(None)  # harvesters discards an incomplete buffer silently

    def stop(self) -> None:
        self._acquirer.stop()

    def close(self) -> None:
        self._release()

    def _fetch(self, timeout: float) -> Any:
        return self._acquirer.try_fetch(timeout=timeout, is_raw=True)

    def _take(self, buffer: Any) -> Grab:
        try:
            if self._layout is None:
                self._layout = Layout(buffer, self.features)
                self._find_clock(buffer)
            ticks = _optional(buffer, self._stamp_name) if self._stamp_name else None
            return Grab(self._layout.pixels(buffer.raw_buffer), _optional(buffer, "frame_id"), ticks)
        finally:
            self._stream.queue_buffer(buffer)

    def _find_clock(self, buffer: Any) -> None:
        if _optional(buffer, "timestamp_ns") is not None:
            self._stamp_name, self.tick_rate = "timestamp_ns", 1e9
        elif _optional(buffer, "timestamp") is not None:
            stated = _optional(self._acquirer.device.module, "timestamp_frequency")
            self._stamp_name, self.tick_rate = "timestamp", stated or self.features.get("GevTimestampTickFrequency")


def find(producer: Path) -> list[FoundCamera]:
    with Harvester() as harvester:
        return _search(harvester, producer)


def open_device(producers: Sequence[Path], serial: str | None) -> GenTLDevice:
    producer = producers[0]
    if len(producers) > 1:
        found = [(camera, file) for file in producers for camera in _find_quietly(file)]
        producer = found[pick([camera for camera, _ in found], serial, "GenTL camera")][1]
    harvester = Harvester()
    interrupt = signal.getsignal(signal.SIGINT)
    try:
        cameras = _search(harvester, producer)
        index = pick(cameras, serial, f"camera of {producer.name}")
        return GenTLDevice(_connect(harvester, index, producer), cameras[index], harvester.reset)
    except BaseException:
        harvester.reset()
        raise
    finally:
        if interrupt is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, interrupt)  # harvesters takes Ctrl-C for itself


def _connect(harvester: Harvester, index: int, producer: Path) -> Any:
    try:
        with forgiving_addresses():
            acquirer: Any = harvester.create(index)
        if Features(acquirer.remote_device.node_map.get_node, SPELLING, ERRORS).get("Width") is None:
            raise ValueError("it has no image size")
        return acquirer
    except (ValueError, TypeError, AssertionError, NotImplementedError, OSError) as error:
        raise SourceError(
            f"harvesters cannot read the camera's description from {producer.name} ({type(error).__name__}: {error}). "
            "Try another version of the maker's software, or another maker's GenTL producer."
        ) from error


def _find_quietly(producer: Path) -> list[FoundCamera]:
    """One broken producer must not hide the cameras of the others."""
    try:
        return find(producer)
    except (SourceError, *ERRORS):
        return []


def _search(harvester: Harvester, producer: Path) -> list[FoundCamera]:
    require_system_letters(producer, f"The GenTL producer {producer.name}", "Install the maker's software")
    try:
        harvester.add_file(str(producer), check_validity=True)
    except OSError as error:
        raise SourceError(f"The GenTL producer {producer.name} cannot be loaded: {error}.") from error
    with forgiving_addresses():
        harvester.update()
    cameras = []
    for info in harvester.device_info_list:
        known = info.property_dict
        serial = known.get("serial_number") or known["id_"]
        name = " ".join(filter(None, (known.get("vendor"), known.get("model")))) or known["id_"]
        cameras.append(FoundCamera(f"gentl:{producer}#{serial}", name, serial))
    return cameras
