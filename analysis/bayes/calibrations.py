"""Calibrations that a record contradicts: finding them, and saying what they may mean."""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Calibration, Conditions
from ..digits import format_number
from ..models.base import Rank
from ..models.catalogue import ModelChoice
from ..notices import Caveat, Notice
from ..result import Estimate
from ..roles import STIFFNESSES
from .active_force import rough_level
from .averaging import TRANSFER
from .posterior import Part, Peak
from .problem import Problem
from .search import DOUBT, IN_THE_RUNNING, Comparison, compare

CONFLICT = 10.0
"""The rise in cost beyond which a calibration contradicts the record: chance gets there once in 20,000."""
USUAL_DRIFT = 1.25
"""A stiffness that grew by less than this is put down to the laser, and not to a plateau."""


def is_contradicted(comparison: Comparison, calibration: Calibration) -> bool:
    chosen = comparison.chosen
    problem = chosen.problem.without(calibration)
    if calibration is Calibration.STIFFNESS:
        if not chosen.problem.conditions.has_trap:
            return False
        if chosen.model.has_plateau and not chosen.problem.response:
            # Where the user asked for a plateau, a small one stands.
            small = chosen.ladder.plateau < (USUAL_DRIFT * TRANSFER - 1) * math.exp(chosen.parts[Part.STIFFNESS].mean())
            if small and not all(peak.model.has_plateau for peak in comparison.peaks):
                return True
    free = chosen.refitted(problem)
    weak_priors = chosen.posterior.prior.weak_cost(chosen.theta) - free.posterior.prior.weak_cost(free.theta)
    if chosen.cost - free.cost - weak_priors > CONFLICT:
        return True
    # A noise that is too low passes for a fast relaxation, so it must not be all that makes a fluid viscoelastic.
    simplest = [peak for peak in comparison.peaks if peak.model.rank <= Rank.KELVIN_VOIGT < chosen.model.rank]
    return calibration is Calibration.NOISE and any(
        peak.refitted(problem, 0.05).log_weight > free.log_weight + math.log(DOUBT)
        for peak in simplest
        if peak.model.has_plateau == chosen.model.has_plateau
    )


def as_activity(calibrated: Problem, comparison: Comparison) -> Peak | None:
    """An active force makes a simple liquid look like an elastic one in a weaker trap. That reading, if it fits."""
    chosen, trap = comparison.chosen, calibrated.conditions.stiffness_of(0)
    conditions = chosen.problem.conditions
    if not trap or chosen.problem.knows_trap or chosen.model.rank is Rank.NEWTONIAN:
        return None
    if math.exp(chosen.parts[Part.STIFFNESS][0]) > trap:
        return None
    rig = replace(chosen.problem.rig, activity=rough_level(chosen.ladder, conditions.thermal_energy))
    problem = replace(
        chosen.problem, conditions=replace(conditions, stiffness=calibrated.conditions.stiffness), rig=rig
    )
    active = compare(problem, ModelChoice("auto")).chosen
    is_plainer = active.model.rank < chosen.model.rank or chosen.model.rank is Rank.COMPLEX
    return active if is_plainer and active.log_weight > chosen.log_weight - IN_THE_RUNNING else None


def allow_for_calibrations(peak: Peak, given: Conditions, parameters: dict[str, Estimate]) -> list[Notice]:
    """Move the limits in `parameters` so that they hold whichever explanation is right."""
    used, notices = peak.problem.conditions, []
    if Calibration.NOISE in set(given.calibrations) - set(used.calibrations) and not peak.problem.rig.low_pass_top:
        text = "The noise that was given does not match this record, so it was fitted instead."
        notices.append(Notice(Caveat.NOISE_MISMATCH, f"{text} A relaxation faster than a frame would look the same."))
    if not given.stiffness or not given.has_trap:
        return notices
    names = [name for name in STIFFNESSES if name in parameters]
    calibrated = [given.stiffness_of(axis) or 0.0 for axis in range(len(names))]
    trap, scale = float(np.mean(calibrated)), given.drag_per_friction
    if peak.problem.response:
        ratio = format_number(np.exp(peak.parts[Part.STIFFNESS]).mean() / trap)
        text = f"The drive shows a trap that is {ratio} times as stiff as the calibration says, so that was used."
        return notices + [Notice(Caveat.STIFFNESS_MISMATCH, text)] * (used.stiffness is None)
    ratio = (np.exp(peak.parts[Part.STIFFNESS]).mean() + peak.ladder.plateau) / trap
    held = f"The bead is held {format_number(ratio)} times as stiffly as the calibration says."
    if used.stiffness is None and ratio < 1:
        causes = "The laser or the refractive index may differ, or the sample may be active."
        text = f"{held} {causes} The stiffness was fitted instead. Where activity fits as well, the limits span both."
        notices.append(Notice(Caveat.STIFFNESS_MISMATCH, text))
    elif used.stiffness is None:
        highest = np.mean([parameters[name].high or math.inf for name in names])
        plateau = float(highest - trap * (1 - 2 * given.stiffness_uncertainty)) / scale
        unit = "Pa" if given.radius else "N/m"
        parameters[given.plateau_name] = Estimate(None, None, plateau if plateau < math.inf else None, unit)
        if ratio > USUAL_DRIFT:
            parameters.setdefault(f"solvent_{given.friction_name}", parameters[given.friction_name])
            parameters[given.friction_name] = replace(parameters[given.friction_name], high=None)
            for name, stiffness in zip(names, calibrated, strict=True):
                parameters[name] = parameters[name].reaching(stiffness * (1 - 2 * given.stiffness_uncertainty))
        causes = "The laser or the refractive index may differ, or the sample may have a weak plateau."
        notices.append(
            Notice(Caveat.STIFFNESS_MISMATCH, f"{held} {causes} The stiffness was fitted; G″ holds either way.")
        )
    elif (
        (plateau := parameters.get(given.plateau_name)) and plateau.low and plateau.low > (TRANSFER - 1) * trap / scale
    ):
        parameters[given.plateau_name] = plateau.reaching(plateau.low - (TRANSFER - 1) * trap / scale)
        text = f"{held} That is more than another refractive index explains, so it is read as the sample's plateau."
        notices.append(Notice(Caveat.PLATEAU_FOUND, f"{text} Its lower limit allows for a trap twice as stiff."))
    return notices
