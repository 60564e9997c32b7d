"""The papers' least-squares fits to the position autocorrelation, reported like the Bayesian fit.

Every value comes from the ACF. The likelihood only screens the record, as an experimenter would by eye: it picks the
model and the trap's axes, and says what the record cannot determine by any method.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..conditions import Calibration, Conditions
from ..curves.correlator import curves_of
from ..curves.curve import Curves
from ..errors import AnalysisError
from ..fluid import Fluid
from ..log_normal import LogNormal
from ..method import Method
from ..model import AxisModel
from ..models.catalogue import ModelChoice
from ..moduli.corrected_msd import exposure_doubt
from ..notices import Caveat, Notice
from ..prepared import Prepared
from ..result import Estimate, Result
from ..roles import STIFFNESSES, Role, role_of, unit_of
from ..trajectory import Trajectory
from .jeffreys import JeffreysAcf, JeffreysFit
from .slope import slope_fit


@dataclass(frozen=True)
class RangeFit:
    """The Jeffreys fit to the lags up to `longest_lag`, in seconds."""

    longest_lag: float
    parameters: dict[str, Estimate]
    values: dict[str, float]
    """The best fit itself, also where it is not determined."""
    least_squares_errors: dict[str, float]
    """Standard errors as Paul et al. give them. They ignore the correlation between lags, and are far too small."""
    best: bool


@dataclass(frozen=True, eq=False)
class _Screened:
    reference: Result
    curves: Curves
    duty: float
    names: list[str]
    """Of the parameters, in the order of the fits' quantities."""

    @classmethod
    def of(cls, trajectory: Trajectory, conditions: Conditions, model: str) -> "_Screened":
        if ModelChoice.parse(model).name not in ("auto", "newtonian", "jeffreys"):
            raise AnalysisError(f"The ACF method fits a Newtonian or a Jeffreys fluid, not {model}.")
        if not conditions.has_trap:
            raise AnalysisError("The ACF method needs a trap: a free bead's position has no autocorrelation to fit.")
        uncalibrated = conditions.without(Calibration.STIFFNESS)
        prepared = Prepared.of(trajectory, uncalibrated, model)
        if prepared.reference.model not in ("newtonian", "jeffreys"):
            prepared = Prepared.of(trajectory, uncalibrated, "jeffreys")
        reference = prepared.reference
        friction = conditions.friction_name
        names = [*STIFFNESSES[: trajectory.axes], friction]
        if reference.model == "jeffreys":
            names += [f"solvent_{friction}", f"polymer_{friction}", "relaxation_time"]
        duty = math.sqrt(0.5) if conditions.exposure is None else min(conditions.exposure * trajectory.rate, 1.0)
        return cls(reference, curves_of(prepared.trajectory), duty, names)

    def named(self, quantities: Sequence[LogNormal]) -> dict[str, LogNormal]:
        per_viscosity = self.reference.conditions.drag_per_friction
        return {
            name: replace(quantity, value=quantity.value / per_viscosity) if unit_of(name) == "Pa s" else quantity
            for name, quantity in zip(self.names, quantities, strict=True)
        }

    def estimates(self, quantities: Sequence[LogNormal], axes: Sequence[AxisModel]) -> dict[str, Estimate]:
        named, estimates = self.named(quantities), {}
        for name, quantity in named.items():
            by_likelihood = self.reference.parameters[name]
            gain = 2 * self.reference.conditions.gain_uncertainty * (by_likelihood.unit != "s")
            widened = quantity.widened(math.hypot(self._bias(name, named, axes), gain))
            estimates[name] = widened.estimate(by_likelihood.unit, by_likelihood.systematic)
        return estimates

    def _bias(self, name: str, named: dict[str, LogNormal], axes: Sequence[AxisModel]) -> float:
        """How far off the method itself may be in a parameter's logarithm, whatever the ACF's chance errors."""
        reference, by_likelihood = self.reference, self.reference.parameters[name].value
        unsettled, deborah = reference.deborah_is_lower_bound, reference.deborah or 0
        if by_likelihood is None or (unsettled and name in STIFFNESSES):
            return math.inf
        # Taking out the mean and a drift lowers the variance by 4 De. The rest follow the stiffness in part.
        if name in STIFFNESSES:
            terms = [4 * deborah]
        elif reference.model == "newtonian":
            terms = [2 * deborah]
        elif unsettled and role_of(name) is not Role.SOLVENT:
            terms = [named["relaxation_time"].value / max(axis.slowest_time for axis in axes)]
        else:
            terms = []
        if reference.conditions.exposure is None and (reference.model == "newtonian" or role_of(name) is Role.SOLVENT):
            terms.append(exposure_doubt(max(max(axis.rates) for axis in axes) / reference.rate))
        if reference.wanders:
            # The ACF cannot tell a wandering trap from thermal motion.
            terms.append(math.log(named[name].value / by_likelihood))
        return math.hypot(*terms)

    def scan(self, ranges: Sequence[float] | None = None) -> tuple[list[JeffreysFit], JeffreysFit]:
        """The fit over each range, and the best: the one whose real errors, not its least-squares ones, are least."""
        problem = JeffreysAcf(self.curves, self.reference.conditions.thermal_energy, self.duty)
        fits = [problem.fit(longest) for longest in (problem.usual_ranges() if ranges is None else ranges)]
        if not fits:
            raise AnalysisError("Give at least one range to fit over.")
        return fits, min(fits, key=lambda fit: sum(quantity.deviation**2 for quantity in fit.quantities[-3:]))


def scan_acf(
    trajectory: Trajectory, conditions: Conditions | None = None, ranges: Sequence[float] | None = None
) -> tuple[RangeFit, ...]:
    """The Jeffreys fit up to each of several longest lags, in seconds: Table 1 of Paul et al."""
    record = _Screened.of(trajectory, conditions or Conditions(), "jeffreys")
    fits, best = record.scan(ranges)

    def row(fit: JeffreysFit) -> RangeFit:
        values = {name: quantity.value for name, quantity in record.named(fit.quantities).items()}
        errors = dict(zip(values, (fit.least_squares_deviations * list(values.values())).tolist(), strict=True))
        return RangeFit(fit.longest_lag, record.estimates(fit.quantities, fit.axes), values, errors, fit is best)

    return tuple(row(fit) for fit in fits)


def fit_acf(trajectory: Trajectory, conditions: Conditions | None = None, model: str = "auto") -> Result:
    """The slope of ln A(τ) for a Newtonian fluid, or Eq. 19 over its best range for a Jeffreys fluid."""
    conditions = conditions or Conditions()
    record = _Screened.of(trajectory, conditions, model)
    reference = record.reference
    if reference.model == "newtonian":
        quantities, axes = slope_fit(record.curves, conditions, record.duty)
    else:
        best = record.scan()[1]
        quantities, axes = best.quantities, best.axes
    parameters = record.estimates(quantities, axes)

    notices = list(reference.warnings)
    if unknown := [name.replace("_", " ") for name, estimate in parameters.items() if estimate.value is None]:
        notices.append(
            Notice(Caveat.UNDETERMINED, f"The ACF of this record does not determine the {', '.join(unknown)}.")
        )
    if conditions.stiffness is not None:
        notices.append(
            Notice(Caveat.STIFFNESS_UNUSED, "The ACF method ignores the given stiffness and measures its own.")
        )
    fluid = None
    if conditions.radius is not None:
        values = [quantity.value for quantity in record.named(quantities).values()]
        fluid = Fluid(values[-1]) if reference.model == "newtonian" else Fluid.jeffreys(*values[-3:])
    return replace(
        reference,
        method=Method.ACF,
        conditions=conditions,
        parameters=parameters,
        deborah=max(axis.slowest_time for axis in axes) * reference.rate / record.curves.samples,
        warnings=tuple(notices),
        goodness=None,
        posterior=None,
        fluid=fluid,
        axes=axes,
    )
