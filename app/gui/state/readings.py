"""All that the panels show, at one moment."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....analysis import Result
from ...measurement.status import Progress, State, Status
from ...results.analysed import Analysis
from ...results.plots.description import Plot

if TYPE_CHECKING:
    from ...results.rheometry import Rheometry

ABOUT_PLOTS = ("no_moduli", "apparent_viscosity")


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
        """About the answer. Those about the moduli or the timeline stand under their plots."""
        if self.problem or self.result is None:
            return [self.problem] if self.problem else []
        of_moduli = self.analysis.moduli.warnings if self.analysis and self.analysis.moduli else ()
        return [w.message for w in self.result.warnings if w not in of_moduli and w.code not in ABOUT_PLOTS]

    def differs_from(self, other: "Readings | None") -> bool:
        """In more than the camera's rate, which changes with every frame."""
        if other is None or self.progress is not other.progress or self.status.outcome is not other.status.outcome:
            return True
        mine, theirs = (vars(one) | {"status": (one.status.state, one.status.message)} for one in (self, other))
        return mine != theirs


NOTHING = Readings(Status(State.PAUSED))
