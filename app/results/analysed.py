"""What is asked of a file's analysis and what comes of it: the input of every export and report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...analysis import Drive, Notice, Result
from ..errors import InputError
from .codes import Label
from .plots.description import Plot
from .recipe import Recipe
from .wording import format_p_value, status

if TYPE_CHECKING:
    from ...analysis.acf import RangeFit
    from ...analysis.curves import Curve, Curves
    from ...analysis.free_beads import Displacements
    from ...analysis.living import Timeline
    from ...analysis.moduli import Moduli
    from ...analysis.trajectory import Floats
    from .rheometry import Rheometry


@dataclass(frozen=True)
class Request:
    """What is computed besides the result. None of it changes the result or its status."""

    curves: bool = False
    """Also compute the curves and the moduli, and describe their plots."""
    transform: bool = False
    """With `curves`, also take the moduli from the MSD's transform, as a cross-check."""
    scan: bool = False
    """Also repeat the conventional Jeffreys fit over fitting ranges."""
    timeline: bool = False
    positions: bool = False
    rheometer: Path | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    path: Path
    recipe: Recipe
    result: Result
    pixel_size: float | None = None
    provenance: dict[str, str] = field(default_factory=dict)
    """Where the positions come from, by label: camera, tracker, date, a recording's own labels."""
    notes: str = ""
    rejected: str | None = None
    remarks: tuple[Notice, ...] = ()
    """About the settings, the curves and the timeline. Unlike the result's warnings, they leave the status alone."""
    curves: "Curves | None" = None
    displacements: "Displacements | None" = None
    """Of beads without a trap."""
    moduli: "Moduli | None" = None
    transform: "Moduli | None" = None
    ranges: "tuple[RangeFit, ...]" = ()
    timeline: "Timeline | None" = None
    rheometer: "Rheometry | None" = None
    tracks: "tuple[tuple[int, Floats], ...]" = ()
    """Each bead's first frame and all its positions, if they were asked for."""
    drive: Drive | None = None
    """What goes with the tracks."""
    plots: dict[str, Plot] = field(default_factory=dict)

    @property
    def msd(self) -> "Curve | None":
        return found.msd if (found := self.curves or self.displacements) else None

    @property
    def status(self) -> str:
        return status(self.result, self.rejected)

    @property
    def is_simulated(self) -> bool:
        return Label.SIMULATED in self.provenance

    def facts(self) -> list[tuple[str, str]]:
        """What it adds to the facts of its result, as pairs of label and text."""
        facts = [("Status", self.status)]
        start, end = self.recipe.settings.start, self.recipe.settings.end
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
