"""What an estimator returns."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from .conditions import Calibration, Conditions
from .drive.findings import DriveFindings, Equilibrium
from .fluid import Fluid
from .model import AxisModel
from .notices import Caveat, Correction, Effect, Notice
from .roles import Role, role_of

if TYPE_CHECKING:
    from .moduli.bands import Moduli
    from .moduli.posterior import FluidPosterior

Z95 = 1.959964
FURTHEST = math.log(30)
"""A limit further than this from the value counts as none."""


@dataclass(frozen=True)
class Estimate:
    """A `value` in the SI `unit`, with the limits `low` and `high` of its 95% statistical interval.

    What the data do not determine is `None`: a quantity that is only bounded has no value and one limit.
    """

    value: float | None
    low: float | None
    high: float | None
    unit: str
    systematic: float | None = None
    """The relative standard uncertainty from radius, pixel size, temperature and height. Not part of the interval."""

    @property
    def precision(self) -> float | None:
        """Half the interval's width as a fraction of the value."""
        if not self.value or self.low is None or self.high is None:
            return None
        return (self.high - self.low) / (2 * abs(self.value))

    def widened(self, deviation: float) -> "Estimate":
        """With a further, independent error of this standard deviation in its logarithm."""
        if not deviation:
            return self
        if Z95 * deviation > FURTHEST:
            return replace(self, value=None, low=None, high=None)

        def moved(limit: float | None, side: int) -> float | None:
            if not limit:
                return limit
            centre = self.value or limit
            return centre * math.exp(side * math.hypot(math.log(limit / centre), Z95 * deviation))

        return replace(self, low=moved(self.low, -1), high=moved(self.high, 1))

    def reaching(self, number: float) -> "Estimate":
        """With a lower limit that holds this number too. Without a lower limit there is no value."""
        if not self.low:
            return self
        return replace(self, low=min(self.low, number)) if number > 0 else replace(self, value=None, low=None)

    def covers(self, value: float) -> bool:
        """Whether the limits hold this number. One limit is enough, but an estimate without any holds nothing."""
        if self.low is None and self.high is None:
            return False
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Goodness:
    """Whether the innovations (what the model could not predict) are white."""

    p_value: float
    misfit: float
    """Their spectrum's relative RMS departure from flat, beyond chance."""


@dataclass(frozen=True)
class Result:
    """One analysis of one trajectory.

    `parameters` holds `stiffness_x`, `stiffness_y` and the zero-shear `viscosity`. A viscoelastic fluid adds
    `solvent_viscosity`, `polymer_viscosity` and `relaxation_time`, the last two numbered (`_1`, `_2`, fastest first)
    when there are several modes. A gel adds `plateau_modulus`, and a power law or a spectrum its `exponent`. Every
    fluid has `storage_modulus`, `loss_modulus` and `complex_viscosity` at `conditions.frequency`. Without a radius
    there are no moduli, and every `viscosity` is a `drag` instead.
    """

    method: str
    """`bayes`, `two-step`, `acf`, `cnn` or, for free beads, `free`."""
    model: str
    """`newtonian`, `jeffreys`, `maxwell:N`, `kelvin-voigt`, `power-law`, `spectrum` or `undetermined`."""
    samples: int
    """The number of frames with a position."""
    missing: int
    """The number of frames without one."""
    rate: float
    """The frame rate in Hz."""
    conditions: Conditions
    """The radius, temperature and other settings that were used."""
    parameters: dict[str, Estimate]
    """Each `Estimate` by its name."""
    deborah: float | None = None
    """De_OT: the slowest mode's time over the duration."""
    deborah_is_lower_bound: bool = False
    """True if the record is too short to show the slowest mode whole."""
    band: tuple[float, float] | None = None
    """The angular frequencies that the result speaks for, in rad/s."""
    warnings: tuple[Notice, ...] = ()
    """What you should know before you use the numbers. Each has a `code` and a `message`."""
    corrections: tuple[Correction, ...] = ()
    """The effects that the fit allowed for. Each has a `code`, a `size`, a `unit` and a `message`."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """The probability of each candidate model. `+wander` in a name marks a wandering trap centre."""
    model_was_chosen: bool = False
    """True if the evidence chose the model, and false if the user named it."""
    richer_probability: float = 0.0
    """The probability of the candidates that have more to them than `model`."""
    calibrations: tuple[Calibration, ...] = ()
    """The calibrations that the numbers rest on. One that the record contradicts is set aside."""
    goodness: Goodness | None = None
    """How well the model fits: the `p_value` of the test, and the relative `misfit` of the spectrum."""
    equipartition: dict[str, Estimate] = field(default_factory=dict)
    """The stiffness from the variance alone (Bayesian I of Paul et al.)."""
    fluid: Fluid | None = None
    """The best fit, for drawing with `fluid.modulus(omega)`. `parameters` says how much of it is determined."""
    axes: tuple[AxisModel, ...] = ()
    """The fitted motion along each of the trap's axes, with its `msd`, `autocovariance` and `spectrum`."""
    rotation: float = 0.0
    """The angle from the camera's x axis to the trap's, in radians."""
    drive: DriveFindings | None = None
    """What moved the bead and how far, if the record has a drive or a reference bead."""
    equilibrium: Equilibrium | None = None
    """Whether heat alone moves the bead: its `verdict` and its `reason`. Only the Bayesian fit gives it."""
    posterior: "FluidPosterior | None" = field(default=None, compare=False, repr=False)

    @cached_property
    def moduli(self) -> "Moduli | None":
        """G′ and G″ from the posterior. `None` without a radius, by another method, or if none are determined."""
        return self.posterior and self.posterior.moduli(self.fluid)

    @property
    def has_few_parameters(self) -> bool:
        """Whether a viscosity and a relaxation time or two describe the fluid. Otherwise its moduli do."""
        named = not self.model_was_chosen and bool(self.with_role(Role.RELAXATION_TIME))
        return named or self.model in ("newtonian", "undetermined") or (self.model == "jeffreys" and not self.is_gel)

    @property
    def is_gel(self) -> bool:
        return any(estimate.low for estimate in self.with_role(Role.PLATEAU).values())

    @property
    def stiffness_includes_plateau(self) -> bool:
        """True if neither a calibration nor a drive tells the trap from an elasticity that never relaxes."""
        is_known = Calibration.STIFFNESS in self.calibrations or (self.drive and self.drive.tells_plateau)
        return bool(self.with_role(Role.STIFFNESS)) and not is_known

    @property
    def was_driven(self) -> bool:
        return self.drive is not None and self.drive.was_fitted

    @property
    def why_not_thermal(self) -> str | None:
        """Why no method may read the fluid from the bead's spontaneous motion alone, if the fit has shown that."""
        if self.model == "undetermined" and self.warning(Caveat.DRIVE_MISSING, Caveat.JOLTED):
            return "The bead was moved in a way that was not recorded"
        if self.drive and not self.drive.is_linear:
            return "The response to the drive is not linear"
        return "The sample is active" if self.equilibrium and self.equilibrium.verdict == "active" else None

    @property
    def viscoelastic(self) -> bool:
        return self.model not in ("newtonian", "undetermined")

    def with_role(self, *roles: Role) -> dict[str, Estimate]:
        return {name: estimate for name, estimate in self.parameters.items() if role_of(name) in roles}

    @property
    def zero_shear(self) -> Estimate | None:
        """The viscosity or, without a radius, the drag."""
        return next(iter(self.with_role(Role.ZERO_SHEAR).values()), None)

    def warning(self, *codes: str) -> Notice | None:
        """The first warning with one of these codes, or `None`."""
        return next((notice for notice in self.warnings if notice.code in codes), None)

    def correction(self, effect: Effect) -> Correction | None:
        return next((correction for correction in self.corrections if correction.code == effect), None)

    @property
    def model_in_doubt(self) -> bool:
        """Whether `model` holds only within the band, since a slower relaxation is probable."""
        return self.warning(Caveat.DRIFT_OR_VISCOELASTIC, Caveat.FURTHER_MODE) is not None

    @property
    def wanders(self) -> bool:
        return self.correction(Effect.WANDER) is not None

    @property
    def stuck_notice(self) -> Notice | None:
        """The warning, if there is one, that the bead does not move as a trapped one does."""
        return self.warning(Caveat.NO_MOTION, Caveat.BARELY_MOVES, Caveat.STUCK)

    @property
    def duration(self) -> float:
        """The length of the record in seconds, gaps included."""
        return (self.samples + self.missing) / self.rate
