"""Fluids, and the drag that they put on a bead."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .errors import AnalysisError
from .ladder import Ladder
from .trajectory import Complexes, Floats

BOLTZMANN = 1.380649e-23
ZERO_CELSIUS = 273.15
LADDER_STEP = 1.2
"""In ln τ, between the modes that stand for a power law."""
FASTEST_MODE = 0.003
"""The shortest of their times, in frames."""


@dataclass(frozen=True)
class MaxwellMode:
    viscosity: float
    relaxation_time: float

    def spread(self, deviation: float) -> "tuple[MaxwellMode, ...]":
        """A polydisperse polymer: the same viscosity, shared among times whose logarithm has this SD."""
        if not 0 < deviation <= 3:
            raise AnalysisError(f"The polydispersity must lie between 0 and 3, not {deviation:g}.")
        steps = np.linspace(-3, 3, 13)
        shares = np.exp(-(steps**2) / 2)
        viscosities, times = self.viscosity * shares / shares.sum(), self.relaxation_time * np.exp(deviation * steps)
        return tuple(map(MaxwellMode, viscosities.tolist(), times.tolist()))


@dataclass(frozen=True)
class PowerLaw:
    """G* = `modulus` (iω / 1 rad/s)^`exponent`, in Pa."""

    modulus: float
    exponent: float

    def __post_init__(self) -> None:
        if not (0 < self.modulus < math.inf and 0 < self.exponent < 1):
            raise AnalysisError("A power law needs a positive modulus and an exponent between 0 and 1.")

    def modes(self, shortest: float, longest: float) -> tuple[Floats, Floats]:
        """The moduli and rates of Maxwell modes that match it to 0.1% between these times.

        They are evenly spaced in ln τ. Each end stands for all the modes beyond it, and has their first two moments.
        """
        alpha, step = self.exponent, LADDER_STEP
        rates = np.exp(step * np.arange(math.ceil(math.log(longest / shortest) / step) + 1)) / longest
        moduli = self.modulus * step * math.sin(math.pi * alpha) / math.pi * rates**alpha
        slow, slower, fast, faster = (-math.expm1(-step * power) for power in (alpha, 1 + alpha, 1 - alpha, 2 - alpha))
        moduli[0], rates[0] = moduli[0] / slow, rates[0] * slow / slower
        moduli[-1], rates[-1] = moduli[-1] * faster / fast**2, rates[-1] * faster / fast
        return moduli, rates


@dataclass(frozen=True)
class Fluid:
    """A solvent and whatever acts beside it: Maxwell modes (one in a Jeffreys fluid), power laws, a gel's plateau."""

    solvent_viscosity: float
    modes: tuple[MaxwellMode, ...] = ()
    plateau_modulus: float = 0.0
    power_laws: tuple[PowerLaw, ...] = ()

    def __post_init__(self) -> None:
        values = [self.solvent_viscosity, *(v for mode in self.modes for v in (mode.viscosity, mode.relaxation_time))]
        if not all(0 < value < math.inf for value in values):
            raise AnalysisError("Viscosities and relaxation times must be positive.")
        if not 0 <= self.plateau_modulus < math.inf:
            raise AnalysisError("The plateau modulus must not be negative.")

    @classmethod
    def jeffreys(cls, solvent_viscosity: float, polymer_viscosity: float, relaxation_time: float) -> "Fluid":
        """A solvent with one Maxwell mode."""
        return cls(solvent_viscosity, (MaxwellMode(polymer_viscosity, relaxation_time),))

    @classmethod
    def kelvin_voigt(cls, solvent_viscosity: float, plateau_modulus: float) -> "Fluid":
        """The simplest gel."""
        return cls(solvent_viscosity, plateau_modulus=plateau_modulus)

    @classmethod
    def power_law(cls, solvent_viscosity: float, modulus: float, exponent: float) -> "Fluid":
        """`modulus` is that of the power law at 1 rad/s."""
        return cls(solvent_viscosity, power_laws=(PowerLaw(modulus, exponent),))

    @classmethod
    def of(cls, ladder: Ladder, drag_per_viscosity: float) -> "Fluid":
        viscosities, times = ladder.springs / ladder.rates / drag_per_viscosity, 1 / ladder.rates
        modes = tuple(map(MaxwellMode, viscosities.tolist(), times.tolist()))
        return cls(ladder.drag / drag_per_viscosity, modes, ladder.plateau / drag_per_viscosity)

    @property
    def viscosity(self) -> float:
        """The zero-shear viscosity. It is infinite for a gel or a power law."""
        flows = not (self.plateau_modulus or self.power_laws)
        return self.solvent_viscosity + sum(mode.viscosity for mode in self.modes) if flows else math.inf

    def modulus(self, omega: ArrayLike) -> Complexes:
        """G′ + iG″ in Pa at angular frequencies in rad/s."""
        s = 1j * np.asarray(omega, dtype=np.complex128)
        flow = s * (self.solvent_viscosity + sum(m.viscosity / (1 + s * m.relaxation_time) for m in self.modes))
        return flow + self.plateau_modulus + sum(law.modulus * s**law.exponent for law in self.power_laws)

    def ladder(self, drag_per_viscosity: float, interval: float) -> Ladder:
        """What a bead feels, from well within one `interval` to the longest record."""
        parts = [law.modes(interval * FASTEST_MODE, interval * 1e9) for law in self.power_laws]
        parts += [([mode.viscosity / mode.relaxation_time], [1 / mode.relaxation_time]) for mode in self.modes]
        moduli, rates = np.hstack([np.empty((2, 0)), *map(np.array, parts)])
        scale = drag_per_viscosity
        return Ladder.of(self.solvent_viscosity * scale, moduli * scale, rates, self.plateau_modulus * scale)


def drag_per_viscosity(radius: float, height: float | None = None) -> float:
    """Stokes' 6πa, with Faxén's factor for motion along a wall that is `height` below the bead's centre."""
    r = 0.0 if height is None else radius / height
    return 6 * math.pi * radius / (1 - 9 / 16 * r + r**3 / 8 - 45 / 256 * r**4 - r**5 / 16)


def water_viscosity(temperature: float) -> float:
    """The viscosity of pure water at 1 atm, from a Vogel fit that holds to about 0.5% between 10 and 60 °C."""
    if not ZERO_CELSIUS <= temperature <= ZERO_CELSIUS + 100:
        raise AnalysisError(f"Water is not liquid at {temperature:g} K.")
    return 2.939e-5 * math.exp(507.88 / (temperature - 149.3))
