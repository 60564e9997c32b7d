"""What a fit needs to know of a fluid model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from ..conditions import Conditions
from ..fluid import Fluid
from ..ladder import Ladder
from ..priors import Normal, log_normal
from ..trajectory import Floats

THINNEST_LIQUID = 0.45e-3
"""Pa s. Hot water and acetone, at 0.3 mPa·s, lie two standard deviations below this soft limit."""
RELAXATION_TIME = log_normal(0.3, 2.5)


class Rank(IntEnum):
    """A model is reported only when all those of lower rank are improbable."""

    NEWTONIAN = auto()
    KELVIN_VOIGT = auto()
    JEFFREYS = auto()
    PARAMETRIC = auto()
    """A power law, or a gel with one mode."""
    COMPLEX = auto()


@dataclass(frozen=True)
class Span:
    """The times that a record reaches, in seconds."""

    interval: float
    duration: float


def solvent_prior(conditions: Conditions, alone: bool = False) -> Normal:
    """Of its drag in N s/m. A solvent that is `alone` is measured outright, so a wrong scale must be free to show."""
    return log_normal(1e-7, 5.0, floor=0.0 if alone else THINNEST_LIQUID * (conditions.drag_per_viscosity or 0.0))


class FluidModel(ABC):
    """Its parameters θ describe the force on the bead, so they need no radius. θ[0] is ln of the solvent's drag."""

    rank = Rank.COMPLEX
    has_plateau = False
    is_continuous = True
    """Whether it stands for a continuum of relaxation times, and so has no few parameters to report."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def odds(self) -> float:
        """Before any data, against a Newtonian fluid."""

    @abstractmethod
    def priors(self, conditions: Conditions) -> list[Normal]: ...

    @abstractmethod
    def ladder(self, theta: Floats) -> Ladder:
        """Its modulus, as springs and dashpots."""

    @abstractmethod
    def starts(self, simpler: Ladder, span: Span) -> list[Floats]:
        """Where to look for its peak, given another model's fit to the same record."""

    def quantities(self, conditions: Conditions) -> dict[str, tuple[int, ...]]:
        """Its own named parameters, each the sum of those whose logarithms are at these places of θ."""
        return {}

    def fluid(self, theta: Floats, drag_per_viscosity: float) -> Fluid:
        return Fluid.of(self.ladder(theta), drag_per_viscosity)

    def order(self, theta: Floats) -> list[int]:
        """The permutation that puts parts that could be swapped into their usual order."""
        return list(range(len(theta)))


def linear_ladder(theta: Floats, offsets: Floats, slopes: Floats) -> Ladder:
    return Ladder(np.dot(theta, slopes) + offsets, slopes)
