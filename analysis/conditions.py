"""What is known about a measurement besides its positions."""

import math
from dataclasses import dataclass, fields, replace
from enum import StrEnum, auto

from .digits import format_number
from .errors import AnalysisError
from .fluid import BOLTZMANN, drag_per_viscosity

ROOM_TEMPERATURE = 295.15


class Calibration(StrEnum):
    """The fields of `Conditions` that a record can contradict."""

    NOISE = auto()
    STIFFNESS = auto()


@dataclass(frozen=True)
class Conditions:
    """What is known about a measurement besides its positions, in SI units. `None` means unknown.

    The stiffness, noise, radius, pixel size, temperature and height each have an uncertainty, such as
    `radius_uncertainty`. It is one standard deviation: in kelvin for the temperature, and relative for the others.
    """

    radius: float | None = None
    """The bead's radius. Without it, a result holds drags (N s/m) in place of viscosities."""
    temperature: float | None = None
    """When unknown, 22 °C is used and the result says so."""
    exposure: float | None = None
    """The camera's exposure for one frame. When unknown, its blur is fitted together with the noise."""
    noise: float | None = None
    """The tracking noise of one axis, as `tracking_noise` measures it on a stuck bead. When unknown, it is fitted."""
    stiffness: float | tuple[float, float] | None = None
    """From a calibration: one value, or (x, y). Zero is a bead without a trap. When unknown, it is fitted."""
    height: float | None = None
    """The distance from the coverslip to the bead's centre. Without it, the drag is not corrected for the wall."""
    stiffness_uncertainty: float = 0.03
    noise_uncertainty: float = 0.05
    radius_uncertainty: float = 0.02
    pixel_size_uncertainty: float = 0.01
    temperature_uncertainty: float = 1.0
    height_uncertainty: float = 0.1
    gain_uncertainty: float = 0.0
    """The uncertainty of the ratio of tracked to true motion. Unlike the systematic errors, it widens the intervals."""
    fluid_density: float = 1000.0
    """In kg/m³. Zero leaves inertia out."""
    frequency: float = 10.0
    """The angular frequency, in rad/s, at which the moduli among a result's parameters are taken."""

    def __post_init__(self) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            may_be_zero = field.name in ("exposure", "noise", "stiffness", "fluid_density") or field.name.endswith(
                "uncertainty"
            )
            for value in given if isinstance(given, tuple) else (given,):
                if value is not None and not (0 < value < math.inf or (may_be_zero and value == 0)):
                    raise AnalysisError(f"The {field.name.replace('_', ' ')} must be positive, not {value:g}.")
        if self.temperature is not None and not 200 <= self.temperature <= 500:
            raise AnalysisError(f"A temperature of {self.temperature:g} K is outside 200 to 500 K. Check its unit.")
        if self.radius is not None and not 1e-9 <= self.radius <= 1e-4:
            raise AnalysisError(f"A bead radius of {self.radius:g} m is outside 1 nm to 100 µm. Check its unit.")
        if isinstance(self.stiffness, tuple) and self.has_trap and 0 in self.stiffness:
            raise AnalysisError("The stiffness must be positive along both axes, or zero along both.")
        if not (self.fluid_density == 0 or 100 <= self.fluid_density <= 20_000):
            raise AnalysisError(f"No liquid has a density of {self.fluid_density:g} kg/m³. Check its unit.")
        if self.height is not None and (self.radius is None or self.height <= self.radius):
            raise AnalysisError("The height runs from the coverslip to the bead's centre: give a smaller radius too.")

    @property
    def thermal_energy(self) -> float:
        return BOLTZMANN * (self.temperature or ROOM_TEMPERATURE)

    @property
    def drag_per_viscosity(self) -> float | None:
        return None if self.radius is None else drag_per_viscosity(self.radius, self.height)

    @property
    def drag_per_friction(self) -> float:
        # From a result's viscosities and moduli to what the bead feels. Without a radius, results hold the latter.
        return self.drag_per_viscosity or 1.0

    @property
    def has_trap(self) -> bool:
        return any(self.stiffness) if isinstance(self.stiffness, tuple) else bool(self.stiffness != 0)

    @property
    def friction_name(self) -> str:
        """What results call the fluid's friction: without a radius, only its drag is known."""
        return "drag" if self.radius is None else "viscosity"

    @property
    def calibrations(self) -> tuple[Calibration, ...]:
        """Those that a fit can use. A noise says nothing without the exposure, whose blur looks like less noise."""
        given = {
            Calibration.NOISE: None not in (self.noise, self.exposure),
            Calibration.STIFFNESS: self.stiffness is not None,
        }
        return tuple(calibration for calibration in Calibration if given[calibration])

    def spanning(self, logs: float) -> "Conditions":
        """With limits that hold all viscosities within this range of the logarithm, if the fit gives its middle."""
        return replace(self, gain_uncertainty=math.hypot(self.gain_uncertainty, logs / 5.5)) if logs else self

    def without(self, *calibrations: Calibration) -> "Conditions":
        return replace(self, **dict.fromkeys(calibrations))

    @property
    def plateau_name(self) -> str:
        return "plateau_stiffness" if self.radius is None else "plateau_modulus"

    def check_rate(self, rate: float) -> None:
        if self.exposure and self.exposure * rate > 1.02:
            milliseconds = format_number(self.exposure * 1e3)
            raise AnalysisError(
                f"An exposure of {milliseconds} ms is longer than a frame at {format_number(rate, 4)} Hz."
            )

    def stiffness_of(self, axis: int) -> float | None:
        return self.stiffness[axis] if isinstance(self.stiffness, tuple) else self.stiffness
