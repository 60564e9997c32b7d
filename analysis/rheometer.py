"""The fluid models fitted to a bulk rheometer's sweep, for comparison with the bead."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .conditions import Conditions
from .fluid import Fluid
from .ladder import Ladder
from .models.base import FluidModel, Rank
from .models.catalogue import CONTINUOUS, ModelChoice
from .models.maxwell import Maxwell
from .models.plateau import WithPlateau
from .notices import Caveat, Notice
from .result import Estimate
from .roles import Role, role_of, unit_of
from .sweep import Sweep, SweepPeak

POOR_MISFIT = 0.15
IMPROBABLE = 0.02
"""A simpler kind of model is reported until its probability falls below this."""
TERMINAL = 0.9
"""A sweep reaches the zero-shear viscosity if |η*| at its lowest frequency is this share of it."""
VAGUEST = 10.0
"""Limits further apart than this factor rest on the priors, and give no value."""
HIGHEST_FLOOR = 0.01
"""Pa. A plateau below this is what a rheometer's weakest torque gives for any liquid."""
_AUTO_MODES = 3
_OF_JEFFREYS = ("viscosity", "solvent_viscosity", "polymer_viscosity", "relaxation_time")
_WITH_RADIUS = Conditions(radius=1e-6)
"""So that the models name viscosities, and not drags."""


@dataclass(frozen=True)
class RheometerFit:
    parameters: dict[str, Estimate]
    """Always with the four of a Jeffreys fluid. Those that the model lacks are empty."""
    fluid: Fluid
    """The best fit, for drawing. `parameters` says how much of it is determined."""
    misfit: float
    """The RMS of the logarithmic residuals: about the relative error."""
    points: int
    warnings: tuple[Notice, ...] = ()
    model: str = "jeffreys"

    @property
    def stated(self) -> dict[str, Estimate]:
        """The parameters of which the sweep says anything."""
        return {name: estimate for name, estimate in self.parameters.items() if estimate.low or estimate.high}


def fit_rheometer(
    omega: ArrayLike,
    *,
    storage: ArrayLike | None = None,
    loss: ArrayLike | None = None,
    viscosity: ArrayLike | None = None,
    model: str = "auto",
) -> RheometerFit:
    """Fit G′ and G″ in Pa or, without both, also |η*| in Pa s, against angular frequency in rad/s.

    Errors are taken to be relative, and are judged from the residuals. Empty and non-positive cells are skipped.
    """
    sweep, choice = Sweep.of(omega, storage, loss, viscosity), ModelChoice.parse(model)
    best, rivals = _compare(sweep, choice)
    notices = []
    if choice.is_auto and storage is not None and loss is not None and (floor := _floor(best)):
        sweep = Sweep.of(omega, storage, loss, viscosity, floor)
        best, rivals = _compare(sweep, choice)
        text = f"G′ levels off at {floor * 1e3:.2g} mPa, which is taken for the instrument's floor and not for a gel."
        notices.append(Notice("instrument_floor", text))

    own = {name: _sum_of(name, places, best) for name, places in best.model.quantities(_WITH_RADIUS).items()}
    if best.model.is_continuous:
        own["exponent"] = _exponent(best)
    own["viscosity"] = _zero_shear(best, rivals)
    if best.misfit > POOR_MISFIT:
        notices.append(Notice(Caveat.POOR_FIT, f"The {best.model.name} model misses this sweep by {best.misfit:.0%}."))
    if unknown := [name for name, estimate in own.items() if estimate.value is None]:
        text = f"This sweep does not determine the {', '.join(unknown).replace('_', ' ')}."
        if "viscosity" in unknown:
            text += " The viscosity still rises towards its lowest frequency."
        notices.append(Notice(Caveat.UNDETERMINED, text))
    parameters = {name: Estimate(None, None, None, unit_of(name)) for name in _OF_JEFFREYS} | own
    fluid = best.model.fluid(best.theta, sweep.scale)
    return RheometerFit(parameters, fluid, best.misfit, len(sweep.values), tuple(notices), best.model.name)


def _compare(sweep: Sweep, choice: ModelChoice) -> tuple[SweepPeak, list[SweepPeak]]:
    """The fit to report, and all that are in the running."""
    peaks = [peak for peak in _peaks(sweep, choice) if choice.allows(peak.model.name)]
    weights = np.exp([peak.log_weight - max(other.log_weight for other in peaks) for peak in peaks])
    chances = dict(zip(peaks, (weights / weights.sum()).tolist(), strict=True))
    rank = next(rank for rank in Rank if sum(p for peak, p in chances.items() if peak.model.rank <= rank) > IMPROBABLE)
    best = max((peak for peak in peaks if peak.model.rank <= rank), key=chances.__getitem__)
    return best, [peak for peak in peaks if rank is Rank.COMPLEX and chances[peak] > 0.1 * chances[best]] or [best]


def _floor(peak: SweepPeak) -> float:
    """G′ at the lowest frequency, if it is faint and rises more slowly than G″ there, as no liquid's does. Else 0."""
    lowest, higher = peak.ladder.stiffness(peak.sweep.omega.min() * np.array([1, math.e]))[0] / peak.sweep.scale
    is_level = 0 < higher.real < lowest.real * (higher.imag / lowest.imag) ** 0.9
    return float(lowest.real) if is_level and lowest.real < HIGHEST_FLOOR else 0.0


def _peaks(sweep: Sweep, choice: ModelChoice) -> Iterator[SweepPeak]:
    """Each model starts from the fit of a simpler one."""

    def fitted(model: FluidModel, simpler: Ladder) -> SweepPeak:
        peaks = (sweep.peak(model, start) for start in model.starts(simpler, sweep.span))
        return max(peaks, key=lambda peak: peak.log_weight)

    flowing = [fitted(Maxwell(0), Ladder.of(sweep.THINNEST))]
    for modes in range(1, 1 + (_AUTO_MODES if choice.modes is None else choice.modes)):
        flowing.append(fitted(Maxwell(modes), flowing[-1].ladder))
    yield from flowing
    softest = float(np.abs(flowing[-1].ladder.stiffness(sweep.omega.min(keepdims=True))[0][0])) / 2
    for peak in flowing[: 2 if choice.is_auto else 1]:
        ladder = peak.ladder
        yield fitted(WithPlateau(peak.model), Ladder.of(ladder.drag, ladder.springs, ladder.rates, softest))
    if choice.modes is None:
        simpler = max(flowing[1:], key=lambda peak: peak.log_weight).ladder
        for name, families in CONTINUOUS.items():
            for variants in families(simpler, sweep.span) if choice.allows(name) else ():
                yield from (fitted(variant, simpler) for variant in variants)


def _estimate(name: str, peak: SweepPeak, log: float, slopes: np.ndarray) -> Estimate:
    value, reach = math.exp(log), peak.reach(slopes)
    if 2 * reach > math.log(VAGUEST):
        return Estimate(None, None, None, unit_of(name))
    return Estimate(value, value * math.exp(-reach), value * math.exp(reach), unit_of(name))


def _sum_of(name: str, places: tuple[int, ...], peak: SweepPeak) -> Estimate:
    parts = np.zeros(len(peak.theta))
    parts[list(places)] = np.exp(peak.theta[list(places)])
    scale = 1.0 if role_of(name) is Role.RELAXATION_TIME else peak.sweep.scale
    return _estimate(name, peak, math.log(parts.sum() / scale), parts / parts.sum())


def _log_viscosities(peak: SweepPeak, *omega: float) -> tuple[np.ndarray, np.ndarray]:
    """ln |η*|, and its slopes by frequency."""
    modulus, slopes = peak.ladder.stiffness(np.array(omega))
    return np.log(np.abs(modulus) / omega / peak.sweep.scale), (slopes / modulus).real.T


def _exponent(peak: SweepPeak) -> Estimate:
    """The slope of ln |G*| over the middle decade of the sweep."""
    middle = math.sqrt(peak.sweep.omega.min() * peak.sweep.omega.max())
    logs, slopes = _log_viscosities(peak, middle / math.sqrt(10), middle * math.sqrt(10))
    value, reach = 1 + float(logs[1] - logs[0]) / math.log(10), peak.reach(slopes[1] - slopes[0]) / math.log(10)
    return Estimate(value, value - reach, value + reach, "")


def _zero_shear(best: SweepPeak, rivals: list[SweepPeak]) -> Estimate:
    """Its limits span the models that are in the running. No linear fluid's is below its |η*| at any frequency."""

    def terminal(peak: SweepPeak) -> Estimate:
        lowest = float(peak.sweep.omega.min())
        logs, slopes = _log_viscosities(peak, lowest, 1e-6 * lowest)
        if logs[0] - logs[1] > math.log(TERMINAL) and (found := _estimate("viscosity", peak, logs[1], slopes[1])).value:
            return found
        return Estimate(None, math.exp(logs[0] - peak.reach(slopes[0])), None, unit_of("viscosity"))

    estimates = [terminal(peak) for peak in rivals]
    low, high = min(e.low or 0.0 for e in estimates), max(e.high or 0.0 for e in estimates)
    own = terminal(best)
    return replace(own, low=low, high=high if own.value else None)
