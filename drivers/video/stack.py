"""What each file format provides."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import SourceError

MAX_PIXELS = 100_000_000
MAX_FRAMES = 100_000_000


@dataclass(frozen=True)
class Note:
    """Something that is wrong with a file. `code` is stable; `message` is a sentence or two."""

    code: str
    message: str


class WhichStack(SourceError):
    """The file holds several films, and none of them was named."""

    def __init__(self, problem: str, names: Sequence[str] = ()) -> None:
        super().__init__(f"{problem} {', '.join(names[:10])}." if names else problem, "sheet")
        self.names = tuple(names)


class Stack(ABC):
    """The frames of one file as they are stored, and what the file says about them."""

    count: int
    """Whole frames."""
    promised: int = 0
    """The frames that the header announces; more than `count` if the file is cut short."""
    times: NDArray[np.float64] | None = None
    """Each frame's time stamp in seconds."""
    camera_clock: bool = False
    """Whether `times` are the camera's. Playback times only show where frames are missing."""
    numbers: NDArray[np.float64] | None = None
    """A count of the frames, for when their `times` are of no use."""
    numbering_step: float = 1
    """Above 1 where images are numbered 0, 10, 20…, which leaves open what a frame rate counts."""
    stated_rate: float | None = None
    """The header's rate, which is offered to the user and never taken on trust."""
    exposure: float | None = None
    pixel_size: float | None = None
    bit_depth: int | None = None
    lossy: bool = False
    companions: Sequence[str] = ()
    """The names of the files beside it that may hold frames of it, or their description."""
    recorded_rate: float | None = None
    """Only rheotrap's own recordings have it. They number their frames themselves: see `stamps`."""

    @abstractmethod
    def load(self, start: int, stop: int) -> np.ndarray:
        """A new array of shape (frames, height, width) or (frames, height, width, colours)."""

    def stamps(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.float64]] | None:
        """Frame numbers and times, if the file holds both."""
        return None

    @abstractmethod
    def close(self) -> None: ...


def check_size(count: int, height: int, width: int) -> None:
    if min(height, width) < 1:
        raise SourceError("Its frames have no pixels.")
    if height * width > MAX_PIXELS:
        raise SourceError(f"Its frames of {width}×{height} pixels are over the limit of {MAX_PIXELS:,} pixels.")
    if count > MAX_FRAMES:
        raise SourceError(f"Its {count:,} frames are over the limit of {MAX_FRAMES:,}.")


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in each failure. Format libraries raise almost any exception on damaged bytes."""
    try:
        yield
    except SourceError as error:
        error.args = (f"{path.name}: {error}",)
        raise
    except Exception as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise SourceError(
            f"{path.name} cannot be read as a video; it may be damaged or cut short ({cause})."
        ) from error
