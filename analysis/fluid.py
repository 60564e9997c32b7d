"""Fluids, and the drag that they put on a bead."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import AnalysisError

BOLTZMANN = 1.380649e-23
ZERO_CELSIUS = 273.15


@dataclass(frozen=True)
class MaxwellMode:
    viscosity: float
    relaxation_time: float


@dataclass(frozen=True)
class Fluid:
    """A solvent with Maxwell modes: none for a Newtonian fluid, one for a Jeffreys fluid."""

    solvent_viscosity: float
    modes: tuple[MaxwellMode, ...] = ()

    def __post_init__(self) -> None:
        values = [self.solvent_viscosity, *(v for mode in self.modes for v in (mode.viscosity, mode.relaxation_time))]
        if not all(0 < value < math.inf for value in values):
            raise AnalysisError("Viscosities and relaxation times must be positive.")

    @classmethod
    def jeffreys(cls, solvent_viscosity: float, polymer_viscosity: float, relaxation_time: float) -> "Fluid":
        return cls(solvent_viscosity, (MaxwellMode(polymer_viscosity, relaxation_time),))

    @property
    def viscosity(self) -> float:
        """The zero-shear viscosity."""
        return self.solvent_viscosity + sum(mode.viscosity for mode in self.modes)

    def modulus(self, omega: ArrayLike) -> NDArray[np.complex128]:
        """G′ + iG″ in Pa at angular frequencies in rad/s."""
        s = 1j * np.asarray(omega, dtype=np.complex128)
        return s * (self.solvent_viscosity + sum(m.viscosity / (1 + s * m.relaxation_time) for m in self.modes))


def drag_per_viscosity(radius: float, height: float | None = None) -> float:
    """Stokes' 6πa, with Faxén's factor for motion along a wall that is `height` below the bead's centre."""
    r = 0.0 if height is None else radius / height
    return 6 * math.pi * radius / (1 - 9 / 16 * r + r**3 / 8 - 45 / 256 * r**4 - r**5 / 16)


def water_viscosity(temperature: float) -> float:
    """Pure water at 1 atm, from a Vogel fit that holds to about 0.5% between 10 and 60 °C."""
    if not ZERO_CELSIUS <= temperature <= ZERO_CELSIUS + 100:
        raise AnalysisError(f"Water is not liquid at {temperature:g} K.")
    return 2.939e-5 * math.exp(507.88 / (temperature - 149.3))
