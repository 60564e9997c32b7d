"""Viscosity against time."""

from dataclasses import dataclass

from ..result import Notice
from ..trajectory import Floats
from .changes import Change


@dataclass(frozen=True, eq=False)
class Timeline:
    """One Newtonian fit for each window. NaN marks a window that determines nothing."""

    times: Floats
    """The windows' centres, in seconds from the first frame."""
    values: Floats
    low: Floats
    high: Floats
    quantity: str
    """`viscosity`, or `drag` without a radius."""
    unit: str
    window: float
    changes: tuple[Change, ...] = ()
    p_value: float | None = None
    """Of the hypothesis that the values were steady. `None` while there are too few windows to tell."""
    stiffness_changes: tuple[Change, ...] = ()
    """Of the spring that holds the bead within a window, in N/m: the trap's and the sample's elasticity together."""

    @property
    def notice(self) -> Notice | None:
        """The warning for a result that treats the whole record as one sample."""
        if self.changes:
            what = f"The {self.quantity} {_story(self.changes)}."
        elif self.stiffness_changes:
            what = (
                f"The laser's power or the sample's elasticity changed: the stiffness {_story(self.stiffness_changes)}."
            )
        else:
            return None
        return Notice("sample_changed", f"{what} One fit does not describe this record: analyse its stretches apart.")


def _story(changes: tuple[Change, ...]) -> str:
    first, last = changes[0], changes[-1]
    if len(changes) > 1:
        return f"changed {len(changes)} times between {first.time:.1f} s and {last.time:.1f} s"
    ratio = first.after / first.before
    return f"{'rose' if ratio > 1 else 'fell'} by {abs(ratio - 1):.0%} at {first.time:.1f} s"
