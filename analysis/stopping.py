"""When a measurement has run long enough."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class StoppingRule:
    """Stop when the fluid's parameters are known to ±`precision`, or, if `deborah` is given, when De_OT falls to it."""

    precision: float = 0.05
    deborah: float | None = None


class Outlook(StrEnum):
    WAIT = "wait"
    DONE = "done"
    HOPELESS = "hopeless"


@dataclass(frozen=True)
class Verdict:
    outlook: Outlook
    message: str
    progress: float = 0.0
    time_left: float | None = None
    precision: float | None = None
    """Of the fluid's least certain parameter."""
    deborah: float | None = None
    deborah_is_lower_bound: bool = False
    window_position: float | None = None
    """T_a: where the slowest mode lies between one frame (0) and the duration (1), on a log scale."""
