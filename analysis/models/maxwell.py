"""A solvent with a few Maxwell modes: none for a Newtonian fluid, one for a Jeffreys fluid."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..conditions import Conditions
from ..ladder import ABSENT, MODES, PLATEAU, SOLVENT, Ladder
from ..priors import Normal, log_normal
from ..trajectory import Floats
from .base import RELAXATION_TIME, FluidModel, Rank, Span, linear_ladder, solvent_prior

MOST_MODES = 4
ODDS_PER_MODE = 0.2


@cache
def _layout(modes: int) -> tuple[Floats, Floats]:
    offsets, slopes = np.zeros(2 + 2 * modes), np.zeros((1 + 2 * modes, 2 + 2 * modes))
    offsets[PLATEAU], slopes[0, SOLVENT] = ABSENT, 1
    for i in range(modes):
        slopes[1 + 2 * i, MODES + i] = 1
        slopes[2 + 2 * i, [MODES + i, MODES + modes + i]] = -1
    return offsets, slopes


@dataclass(frozen=True)
class Maxwell(FluidModel):
    """After the solvent, θ holds each mode's ln drag and ln τ."""

    modes: int
    is_continuous = False

    @property
    def name(self) -> str:
        return ("newtonian", "jeffreys")[self.modes] if self.modes < 2 else f"maxwell:{self.modes}"

    @property
    def rank(self) -> Rank:
        return (Rank.NEWTONIAN, Rank.JEFFREYS, Rank.COMPLEX)[min(self.modes, 2)]

    @property
    def odds(self) -> float:
        return ODDS_PER_MODE**self.modes

    def priors(self, conditions: Conditions) -> list[Normal]:
        mode = [log_normal(10.0, 3.2, relative_to=0), RELAXATION_TIME]
        return [solvent_prior(conditions, alone=not self.modes), *mode * self.modes]

    def ladder(self, theta: Floats) -> Ladder:
        return linear_ladder(theta, *_layout(self.modes))

    def starts(self, simpler: Ladder, span: Span) -> list[Floats]:
        """`simpler` has one mode fewer. The new one is tried at times all through the record."""
        drags, times = simpler.springs / simpler.rates, 1 / simpler.rates
        kept = np.log(np.r_[simpler.drag, np.column_stack([drags, times]).ravel()])
        if len(times) == self.modes:
            return [kept]
        shortest, longest = 2 * span.interval, span.duration / 3
        starts = []
        for time in np.geomspace(shortest, longest, max(2, round(1.3 * math.log10(longest / shortest)))):
            starts.append(np.r_[kept, math.log(simpler.drag + drags[times <= time].sum()), math.log(time)])
            starts[-1][0] -= 0.3 * (times <= time).all()
        return starts

    def quantities(self, conditions: Conditions) -> dict[str, tuple[int, ...]]:
        friction = conditions.friction_name
        named = {friction: (0, *range(1, 2 * self.modes, 2))}
        if self.modes:
            named[f"solvent_{friction}"] = (0,)
        for i in range(self.modes):
            number = f"_{i + 1}" if self.modes > 1 else ""
            named[f"polymer_{friction}{number}"] = (1 + 2 * i,)
            named[f"relaxation_time{number}"] = (2 + 2 * i,)
        return named

    def order(self, theta: Floats) -> list[int]:
        """Fastest first."""
        modes = sorted(range(self.modes), key=lambda i: theta[2 + 2 * i])
        return [0, *(place for i in modes for place in (1 + 2 * i, 2 + 2 * i))]
