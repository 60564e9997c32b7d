"""Viscosity against time."""

from dataclasses import dataclass

from ..changes import Change, story
from ..notices import Caveat, Notice
from ..trajectory import Floats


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
            what = f"The {self.quantity} {story(self.changes)}."
        elif self.stiffness_changes:
            what = (
                f"The laser's power or the sample's elasticity changed: the stiffness {story(self.stiffness_changes)}."
            )
        else:
            return None
        return Notice(
            Caveat.SAMPLE_CHANGED, f"{what} One fit does not describe this record: analyse its stretches apart."
        )
