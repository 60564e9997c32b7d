"""The snapshots that the engine publishes. Each is immutable, and its size does not grow with the run."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ...analysis import Estimate, Result, Verdict
    from ...analysis.curves import Curves
    from ...analysis.living import Timeline
    from ...drivers import Roi, Shortfall, SourceInfo


class State(StrEnum):
    PREPARING = "preparing"
    PREVIEW = "preview"
    MEASURING = "measuring"
    PAUSED = "paused"
    FINISHING = "finishing"
    FINISHED = "finished"
    """A replay at its end. A camera goes back to its preview instead."""
    FAILED = "failed"
    CLOSED = "closed"


class Finish(StrEnum):
    PRECISION = "precision"
    DURATION = "duration"
    USER = "user"
    END_OF_FILE = "end_of_file"
    HOPELESS = "hopeless"
    BEAD_LOST = "bead_lost"
    BEAD_STUCK = "bead_stuck"
    CAMERA = "camera"
    DISK_FULL = "disk_full"
    INTERRUPTED = "interrupted"
    ERROR = "error"


STOPPED = Finish.USER, "Stopped by the user."
SILENT = "The camera sends no frames. Check its cable, power and trigger mode."


@dataclass(frozen=True)
class Outcome:
    reason: Finish
    message: str
    result: "Result | None" = None
    """From the good frames, whatever the reason."""
    path: Path | None = None
    saved: int | None = None
    """How many frames the finished file holds. `None` if there is no such file; the message then says why."""

    @property
    def success(self) -> bool:
        return self.reason in (Finish.PRECISION, Finish.DURATION, Finish.USER, Finish.END_OF_FILE)


@dataclass(frozen=True)
class Alarm:
    code: str
    message: str
    """What is wrong, and what to do."""


@dataclass(frozen=True)
class Moment:
    """The estimate as it stood `time` seconds into the run."""

    time: float
    parameters: "dict[str, Estimate]"
    deborah: float | None
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Trace:
    """Evenly spaced positions in metres, with NaN for gaps."""

    times: "NDArray"
    positions: "NDArray"


@dataclass(frozen=True)
class Progress:
    frames: int = 0
    """Those that arrived, the flagged ones included."""
    lost: int = 0
    flagged: int = 0
    elapsed: float = 0.0
    rate: float | None = None
    result: "Result | None" = None
    verdict: "Verdict | None" = None
    history: tuple[Moment, ...] = ()
    trace: Trace | None = None
    """The last seconds."""
    overview: Trace | None = None
    """The whole run, thinned."""
    curves: "Curves | None" = None
    timeline: "Timeline | None" = None
    alarms: tuple[Alarm, ...] = ()
    duration: float | None = None
    """That the run is to last. `None` if the stopping rule ends it."""
    fraction: float = 0.0
    time_left: float | None = None


@dataclass(frozen=True)
class Status:
    state: State
    message: str = ""
    info: "SourceInfo | None" = None
    rate: float | None = None
    """As measured."""
    path: Path | None = None
    progress: Progress = field(default_factory=Progress)
    outcome: Outcome | None = None
    shortfalls: "tuple[Shortfall, ...]" = ()
    """Between runs, how the camera falls short of its settings. During one, they are among the alarms."""


@dataclass(frozen=True)
class Preview:
    """The newest frame. Positions are in the sensor's pixels."""

    pixels: "NDArray"
    roi: "Roi"
    position: tuple[float, float] | None = None
    beads: tuple[tuple[float, float], ...] = ()
    index: int = 0
    reference: tuple[float, float] | None = None
