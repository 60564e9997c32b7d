"""What an SDK has to provide for `GenICamCamera`."""

from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .features import Features

Transport = Literal["usb", "gige", "other"]


class Grab(NamedTuple):
    """One buffer. `None` marks what the camera did not send; an incomplete frame has no pixels."""

    pixels: NDArray[np.unsignedinteger] | None
    id: int | None = None
    ticks: int | None = None
    problem: str = ""
    """The SDK's own words for why a frame is incomplete."""


class Device(Protocol):
    """An open camera. Its methods raise the SDK's own exceptions, which are listed in `errors`."""

    name: str
    serial: str | None
    transport: Transport
    features: Features
    errors: tuple[type[Exception], ...]
    tick_rate: float | None
    """Of the timestamps, in hertz. May be known only after the first frame."""

    def start(self, buffers: int) -> None: ...

    def grab(self, timeout: float) -> Grab | None:
        """The oldest buffer, with pixels that the caller may keep. Waits without holding the GIL."""
        ...

    def stop(self) -> None: ...

    def close(self) -> None: ...


def describe(error: Exception) -> str:
    """An SDK's message on one line, without the place in its source that threw it."""
    return " ".join(str(error).split(" : ")[0].split()).rstrip(".") or type(error).__name__
