"""What is asked of a file's analysis and what comes of it: the input of every export and report."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis import Result
from ..errors import InputError
from .plots.description import Plot
from .wording import METHODS, format_p_value

if TYPE_CHECKING:
    from ...analysis.acf import RangeFit
    from ...analysis.curves import Curves
    from ...analysis.living import Timeline
    from ...analysis.moduli import Moduli
    from .rheometry import Rheometry


@dataclass(frozen=True)
class Request:
    model: str | None = None
    """`None` is the model that a recording was made with, and otherwise `auto`."""
    method: str = "bayes"
    two_step: bool = False
    free_beads: bool = False
    start: float | None = None
    end: float | None = None
    """With `start`, a stretch in seconds from the first frame."""
    curves: bool = False
    """Also compute the model-free curves and moduli, and describe their plots."""
    scan: bool = False
    """Also repeat the conventional Jeffreys fit over fitting ranges."""
    timeline: bool = False
    window: float | None = None
    """Of the timeline, in seconds."""
    rheometer: Path | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"The method '{self.method}' is none of {', '.join(METHODS)}.")
        if self.two_step and self.method != "bayes":
            raise InputError("The two-step procedure belongs to the Bayesian method.")
        if self.model not in (None, "auto", "newtonian") and (self.method == "cnn" or self.free_beads):
            raise InputError(f"The network and the fit of free beads know only Newtonian fluids, not {self.model}.")
        if self.free_beads and (self.method != "bayes" or self.two_step or self.curves or self.scan or self.timeline):
            raise InputError("Free beads give one viscosity by the Bayesian fit: no other method, curve or figure.")
        if not 0 <= (self.start or 0.0) < (math.inf if self.end is None else self.end):
            raise InputError("A stretch must start at 0 s or later, and end after its start.")


@dataclass(frozen=True, eq=False)
class Analysis:
    path: Path
    request: Request
    result: Result
    pixel_size: float | None = None
    origin: dict[str, str] = field(default_factory=dict)
    """Where the positions come from, by label: camera, tracker, date, a recording's own labels."""
    notes: str = ""
    rejected: str | None = None
    curves: "Curves | None" = None
    moduli: "Moduli | None" = None
    ranges: "tuple[RangeFit, ...]" = ()
    timeline: "Timeline | None" = None
    rheometer: "Rheometry | None" = None
    plots: dict[str, Plot] = field(default_factory=dict)

    def facts(self) -> list[tuple[str, str]]:
        """What it adds to the facts of its result, as pairs of label and text."""
        facts = []
        start, end = self.request.start, self.request.end
        if start or end:
            facts.append(("Stretch", f"from {start or 0:g} s to {f'{end:g} s' if end else 'the end'}"))
        if timeline := self.timeline:
            if timeline.p_value is None:
                outcome = "the record is too short to tell"
            else:
                found = ", ".join(f"{change.time:.1f} s" for change in timeline.changes)
                outcome = (
                    f"{f'changed at {found}' if found else 'no change found'} ({format_p_value(timeline.p_value)})"
                )
            facts.append(("Change test", outcome))
        return facts + ([("Notes", self.notes)] if self.notes else [])


@dataclass(frozen=True)
class Failure:
    """A file of a batch that could not be analysed."""

    path: Path
    error: InputError
