"""Viscosity against time."""

import math
from dataclasses import dataclass, replace

from ..changes import Change, range_of, story
from ..notices import Caveat, Notice
from ..result import Z95, Result
from ..roles import Role, role_of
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
            Caveat.SAMPLE_CHANGED, f"{what} One fit gives only the average of this record: analyse its stretches apart."
        )

    def spanned_by(self, result: Result) -> Result:
        """With limits that hold the levels of all the stretches. The fit's own check may have done part of that."""
        allowed = 2 * result.conditions.gain_uncertainty
        of_fluid, of_trap = (
            math.sqrt(max((range_of(changes) / Z95) ** 2 - allowed**2, 0.0))
            for changes in (self.changes, self.stiffness_changes)
        )
        by_role = {Role.STIFFNESS: of_trap, Role.PLATEAU: of_trap, Role.EXPONENT: 0.0}
        parameters = {
            name: one.widened(by_role.get(role_of(name), of_fluid)) for name, one in result.parameters.items()
        }
        equipartition = {name: one.widened(of_trap) for name, one in result.equipartition.items()}
        posterior = result.posterior and result.posterior.widened(of_fluid)
        return replace(result, parameters=parameters, equipartition=equipartition, posterior=posterior)
