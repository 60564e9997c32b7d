"""All that the panels show, at one moment."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....analysis import Result, StoppingRule
from ...measurement.status import Moment, Progress, State, Status
from ...results.analysed import Analysis
from ...results.plots.description import Plot
from ...results.wording import faults

if TYPE_CHECKING:
    from ...results.rheometry import Rheometry


@dataclass(frozen=True, eq=False)
class Readings:
    """Of the camera, or of the file under review. A file's answer is its analysis; its replay shows the way there."""

    status: Status
    title: str = ""
    is_review: bool = False
    is_running: bool = False
    is_endless: bool = False
    """The run goes on until it is stopped."""
    analysis: Analysis | None = None
    whole_trace: Plot | None = None
    problem: str = ""
    """Why a file has no analysis."""
    rheometer: "Rheometry | None" = None
    has_images: bool = True
    growth: tuple[Moment, ...] = ()
    """Of a file: its answer from ever longer beginnings."""
    rule: StoppingRule = field(default_factory=StoppingRule)
    """That a file's length is judged by."""

    @property
    def progress(self) -> Progress:
        return self.status.progress

    @property
    def result(self) -> Result | None:
        if self.is_review:
            return self.analysis.result if self.analysis else None
        outcome = self.status.outcome
        return outcome.result if outcome else self.progress.result

    @property
    def warnings(self) -> list[str]:
        if self.problem or self.result is None:
            return [self.problem] if self.problem else []
        return [warning.message for warning in faults(self.result)]

    @property
    def remarks(self) -> list[str]:
        """Of a file. Those about the moduli or the timeline stand under their plots."""
        if not (analysis := self.analysis):
            return []
        changed = analysis.timeline.notice if analysis.timeline else None
        return [r.message for r in analysis.remarks if r in analysis.recipe.remarks or r == changed]

    def differs_from(self, other: "Readings | None") -> bool:
        """In more than the camera's rate, which changes with every frame."""
        if other is None or self.progress is not other.progress or self.status.outcome is not other.status.outcome:
            return True
        mine, theirs = (
            vars(one) | {"status": (one.status.state, one.status.message, one.status.shortfalls)}
            for one in (self, other)
        )
        return mine != theirs


NOTHING = Readings(Status(State.PAUSED))
