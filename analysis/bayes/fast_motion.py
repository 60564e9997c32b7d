"""Motion that is over within a frame. It looks like tracking noise, and the exposure hides most of it.

It is a compliance J in series with all that the record shows. It relaxes at a rate of up to 1 / (γ J), where γ is the
drag of the thinnest liquid, so the frames show a white variance of at least kB T J / (1 + exposure / (2 γ J)).
"""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Calibration
from ..digits import format_number
from ..models.base import THINNEST_LIQUID
from ..notices import Caveat, Notice
from ..result import Z95, Estimate
from ..roles import Role, role_of
from .posterior import Part, Peak, Start

USUAL_NOISE, USUAL_SHARE = 5e-9, 0.03
"""A fitted noise under this size, and under this share of the variance, is taken for noise in the parameters. The
moduli's bands always allow for it."""
HARMLESS = 0.005


def _compliance(peak: Peak, white: float) -> float:
    conditions = peak.problem.conditions
    seen = max(white, 0.0) / conditions.thermal_energy
    exposure = peak.posterior.axis_model(peak.theta, 0).exposure
    thinnest = min(THINNEST_LIQUID * (conditions.drag_per_viscosity or math.inf), peak.ladder.drag)
    return seen / 2 + math.sqrt(seen**2 / 4 + seen * exposure / (2 * thinnest))


def _white(peak: Peak) -> tuple[float, float]:
    """The fitted noise variance and its standard deviation."""
    place, unit = peak.posterior.places[Part.NOISE], peak.problem.unit
    return float(peak.theta[place].mean()) * unit, float(np.sqrt(np.diag(peak.covariance)[place]).mean()) * unit


def hidden_compliance(peak: Peak) -> float:
    """The most that the noise, or the error of its calibration, could hide."""
    problem, (white, deviation) = peak.problem, _white(peak)
    calibrated = Calibration.NOISE in problem.conditions.calibrations
    if problem.rig.low_pass_top:
        return 0.0
    if peak.model.is_continuous:
        # Its own fastest modes hide what they can, so only the noise itself is left to doubt.
        return 0.0 if calibrated else max(white + deviation, 0.0) / problem.conditions.thermal_energy
    if calibrated:
        return _compliance(peak, white - (problem.conditions.noise or 0.0) ** 2 + Z95 * deviation)
    return _compliance(peak, white + deviation)


def as_fast_mode(newtonian: Peak, known_noise: float | None) -> list[Start]:
    """The Jeffreys fluid that looks the same, if the white term is clearly more than any noise that is known."""
    conditions, (white, deviation) = newtonian.problem.conditions, _white(newtonian)
    noise = (known_noise or 0.0) ** 2
    if white - noise < 3 * deviation:
        return []
    compliance = _compliance(newtonian, white - noise) / 1.5
    traps = np.exp(newtonian.parts[Part.STIFFNESS])
    share, drag = 1 + compliance * traps.mean(), newtonian.ladder.drag
    solvent = min(2 * THINNEST_LIQUID * (conditions.drag_per_viscosity or math.inf), drag / 3)
    fluid = np.log([solvent, drag / share**2, drag * compliance / share])
    noises = np.full(len(traps), noise / newtonian.problem.unit)
    return [{Part.FLUID: fluid, Part.STIFFNESS: np.log(traps / share), Part.NOISE: noises}]


def allow_for_fast_motion(peak: Peak, noise: float | None, parameters: dict[str, Estimate]) -> list[Notice]:
    """Lower the limits in `parameters` to what they would be if all the noise that is unusual were motion."""
    problem, (white, deviation) = peak.problem, _white(peak)
    conditions, trap = problem.conditions, math.exp(peak.parts[Part.STIFFNESS].mean())
    # A known stiffness leaves no room for more compliance, unless a plateau was fitted beside it. A response
    # to a drive would show it.
    pinned = problem.response or (conditions.stiffness is not None and not peak.model.has_plateau)
    if pinned or Calibration.NOISE in conditions.calibrations or problem.rig.low_pass_top:
        return []
    motion = peak.posterior.axis_model(peak.theta, 0)
    # So much of the white term may only be undoing a blur that the fit assumed.
    unblurred = replace(motion, exposure=0.0) if conditions.exposure is None else motion
    usual = min(USUAL_NOISE**2, USUAL_SHARE * sum(motion.amplitudes))
    excess = white - float(unblurred.frame_terms()[2] - motion.frame_terms()[2]) - max((noise or 0.0) ** 2, usual)
    share = _compliance(peak, excess) * (trap + peak.ladder.plateau)
    if excess < Z95 * deviation or share < HARMLESS:
        return []
    for name, estimate in parameters.items():
        role, low = role_of(name), estimate.low or 0.0
        if role in (Role.ZERO_SHEAR, Role.SOLVENT, Role.POLYMER):
            low /= (1 + share) ** 2
        elif role is Role.PLATEAU:
            low = (low - share * trap / conditions.drag_per_friction) / (1 + share)
        elif role is Role.STIFFNESS and conditions.stiffness is None:
            low /= 1 + share
        parameters[name] = estimate.reaching(low)
    text = f"The fitted noise, {format_number(math.sqrt(white) * 1e9, 2)} nm, may be motion within a frame."
    return [Notice(Caveat.FAST_MOTION, f"{text} The lower limits allow for that. Give the noise and the exposure.")]
