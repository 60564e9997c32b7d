"""The quantities that every fluid has, averaged over the candidates by their evidence."""

import math

import numpy as np

from ..conditions import Calibration
from ..ladder import Ladder
from ..moduli.posterior import FluidPosterior, ModelFit
from ..result import FURTHEST, Z95, Estimate
from ..trajectory import Floats
from .checks import band
from .equilibrium import fast_doubt, plateau_doubt
from .faint_faults import FaintFault
from .fast_motion import hidden_compliance
from .parameters import stated
from .posterior import Part, Peak
from .search import Comparison

RIVAL_WEIGHT = 0.3
TRANSFER = 2.0
"""A trap that was calibrated in water can be this many times as stiff in a sample of another refractive index."""


def _along_errors(peak: Peak, covariance: Floats) -> Ladder:
    variances, directions = np.linalg.eigh(covariance)
    return Ladder(peak.ladder.logs, (directions * np.sqrt(variances.clip(0))).T @ peak.ladder.slopes)


def _model_fit(peak: Peak, weight: float) -> ModelFit:
    fluid, traps = peak.posterior.places[Part.FLUID], peak.posterior.places[Part.STIFFNESS]
    own, shared = peak.covariance[fluid, fluid], peak.covariance[fluid, traps]
    explained = shared @ np.linalg.solve(peak.covariance[traps, traps] + 1e-12 * np.eye(shared.shape[1]), shared.T)
    return ModelFit(weight, _along_errors(peak, own), _along_errors(peak, own - explained), peak.model.is_continuous)


def _plateau_shift(peak: Peak, trap: float) -> float:
    if Calibration.STIFFNESS in peak.problem.conditions.calibrations and not peak.problem.response:
        # The trap may be stiffer than it was in water, and so be a part of what was read as a plateau.
        return -min(peak.ladder.plateau, (TRANSFER - 1) * trap)
    # A plateau may be a part of what was read as the trap.
    deviation = np.sqrt(np.diag(peak.covariance))[peak.posterior.places[Part.STIFFNESS]].mean()
    return plateau_doubt(peak) * trap * (1 + Z95 * deviation)


def fluid_posterior(
    comparison: Comparison, faults: tuple[FaintFault, ...] = (), active: Peak | None = None
) -> FluidPosterior:
    """Faint `faults` and an `active` sample are other readings of the record, which the bands must allow for."""
    chosen, weights = comparison.chosen, comparison.weights
    problem = chosen.problem
    others = [p for p in comparison.peaks if p is not chosen and weights[p] > (1e-9 if p.model.is_continuous else 1e-3)]
    fits = tuple(_model_fit(peak, weights[peak]) for peak in (chosen, *others))
    fits += tuple(_model_fit(fault.peak, fault.odds * weights[chosen]) for fault in faults)
    if active:
        fits += (_model_fit(active, RIVAL_WEIGHT),)
    trap = math.exp(chosen.parts[Part.STIFFNESS].mean())
    unknowns = _plateau_shift(chosen, trap), min(hidden_compliance(chosen), fast_doubt(chosen))
    return FluidPosterior(fits, problem.conditions, band(chosen), problem.span.duration, trap, *unknowns)


def from_logs(name: str, logs: Floats, posterior: FluidPosterior) -> Estimate:
    """A limit that lies far from the median is none. A median at zero or at infinity leaves the other limit."""
    low, middle, high = logs.tolist()
    low = None if low < -100 or (middle - low > FURTHEST and middle < 100) else math.exp(low)
    high = None if high > 100 or (high - middle > FURTHEST and middle > -100) else math.exp(high)
    return stated(name, low, math.exp(middle), high, posterior.conditions)


def at_frequency(posterior: FluidPosterior, continuous: bool, viscoelastic: bool) -> dict[str, Estimate]:
    conditions, omega = posterior.conditions, posterior.conditions.frequency
    reached = posterior.within(omega, omega)[0] == omega
    found: dict[str, Floats] = {}
    if conditions.radius is not None:
        storage, loss, size, _ = posterior.bands(np.array([omega]))
        bands = {"storage_modulus": storage, "loss_modulus": loss, "complex_viscosity": size.times(1 / omega)}
        found = {name: np.r_[band.low, band.value, band.high] for name, band in bands.items()}
    if continuous:
        found["exponent"] = posterior.exponent(omega)
    found = {name: numbers if reached else np.full(3, np.nan) for name, numbers in found.items()}
    if viscoelastic and (crossover := posterior.crossover()) is not None:
        found["crossover_frequency"] = crossover
    estimates = {}
    for name, numbers in found.items():
        low, value, high = (number if math.isfinite(number) else None for number in numbers.tolist())
        estimates[name] = stated(name, low, value, high, conditions)
    return estimates
