"""Any model with a spring that never relaxes beside it. With a solvent alone, that is a Kelvin-Voigt gel."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..conditions import Conditions
from ..fluid import Fluid
from ..ladder import PLATEAU, Ladder
from ..priors import Normal, log_normal
from ..trajectory import Floats
from .base import FluidModel, Rank, Span

ODDS_OF_PLATEAU = 0.1


@dataclass(frozen=True)
class WithPlateau(FluidModel):
    """θ ends with ln of that spring. The bead feels only its sum with the trap, so it needs a known stiffness."""

    rest: FluidModel
    has_plateau = True

    @property
    def name(self) -> str:
        return "kelvin-voigt" if self.rank is Rank.KELVIN_VOIGT else self.rest.name

    @property
    def rank(self) -> Rank:
        return {Rank.NEWTONIAN: Rank.KELVIN_VOIGT, Rank.JEFFREYS: Rank.PARAMETRIC}.get(self.rest.rank, self.rest.rank)

    @property
    def is_continuous(self) -> bool:
        return self.rest.is_continuous

    @property
    def odds(self) -> float:
        return ODDS_OF_PLATEAU * self.rest.odds

    def priors(self, conditions: Conditions) -> list[Normal]:
        trap = conditions.stiffness_of(0)
        return [*self.rest.priors(conditions), log_normal(5 * trap, 2.5) if trap else log_normal(1e-5, 3.0)]

    def ladder(self, theta: Floats) -> Ladder:
        logs, slopes = self.rest.ladder(theta[:-1])
        slopes = np.concatenate([slopes, np.zeros((1, len(logs)))])
        logs[PLATEAU], slopes[-1, PLATEAU] = theta[-1], 1
        return Ladder(logs, slopes)

    def starts(self, simpler: Ladder, span: Span) -> list[Floats]:
        return [np.append(start, math.log(simpler.plateau)) for start in self.rest.starts(simpler, span)]

    def quantities(self, conditions: Conditions) -> dict[str, tuple[int, ...]]:
        named, friction = self.rest.quantities(conditions), conditions.friction_name
        own = {conditions.plateau_name: (len(self.rest.priors(conditions)),), f"solvent_{friction}": (0,)}
        return own | {name: places for name, places in named.items() if name != friction}

    def fluid(self, theta: Floats, drag_per_viscosity: float) -> Fluid:
        plateau = math.exp(theta[-1]) / drag_per_viscosity
        return replace(self.rest.fluid(theta[:-1], drag_per_viscosity), plateau_modulus=plateau)

    def order(self, theta: Floats) -> list[int]:
        return [*self.rest.order(theta[:-1]), len(theta) - 1]
