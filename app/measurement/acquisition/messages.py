"""What the main process and the acquisition process tell each other."""

import os
from dataclasses import dataclass, field

from ....analysis import Notice
from ....drivers import CameraSettings, Shortfall, SourceInfo
from ..check.findings import CheckSettings
from ..settings import CameraChoice, Point, RunSettings
from ..status import Alarm, Finish, Preview


@dataclass(frozen=True)
class Open:
    camera: CameraChoice
    previews: bool


@dataclass(frozen=True)
class Configure:
    settings: CameraSettings


@dataclass(frozen=True)
class Centre:
    point: Point
    size: tuple[int, int]


@dataclass(frozen=True)
class Start:
    """Answered by `Started` or `Refused`."""

    settings: RunSettings


@dataclass(frozen=True)
class Check:
    """Answered by a `CheckReport` or `Refused`."""

    settings: CheckSettings


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Extend:
    duration: float
    """Of the whole run."""


@dataclass(frozen=True)
class Started:
    source: SourceInfo


@dataclass(frozen=True)
class Refused:
    reason: Finish
    message: str


@dataclass(frozen=True)
class Ended:
    """The journal has its last row. Answered by the `Ending` to store."""

    reason: Finish
    message: str
    warnings: tuple[Notice, ...] = ()
    steady_until: float | None = None
    """The time after which the camera had another rate."""


@dataclass(frozen=True)
class Saved:
    problem: str | None = None


@dataclass(frozen=True)
class Alive:
    """Sent when there is nothing new, so that silence means a frozen process."""

    process_id: int = field(default_factory=os.getpid)


@dataclass(frozen=True)
class Gone:
    """The other process has ended."""


@dataclass(frozen=True)
class View:
    """How things stand in the acquisition process. Sent many times a second."""

    ready: bool = False
    failed: bool = False
    message: str = "Opening the camera…"
    info: SourceInfo | None = None
    rate: float | None = None
    alarms: tuple[Alarm, ...] = ()
    preview: Preview | None = None
    shortfalls: tuple[Shortfall, ...] = ()
    checked: float | None = None
    """The share of a check that is done."""
