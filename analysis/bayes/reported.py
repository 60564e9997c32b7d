"""The parameters that are reported: the chosen model's own, with limits that allow for every rival reading."""

from dataclasses import replace

import numpy as np

from ..conditions import Calibration, Conditions
from ..mixture import limits
from ..models.base import Rank
from ..models.maxwell import Maxwell
from ..moduli.posterior import FluidPosterior
from ..notices import Caveat, Notice
from ..result import Estimate
from ..roles import STIFFNESSES, Role, role_of
from .averaging import at_frequency, from_logs
from .calibrations import allow_for_calibrations
from .fast_motion import allow_for_fast_motion
from .inference import Inference
from .parameters import hull, quantities
from .search import DOUBT, Comparison

ENDLESS = 0.15
"""The probability of a power law beyond which a viscosity has no upper limit."""
MIMICKED = 0.3, 0.03
"""The probability of a mode in place of the wander, beyond which the zero-shear viscosity is only bounded: in a
Newtonian fluid, and in one that has a mode already and so is likely to have more."""


def _floor_by_solvent(parameters: dict[str, Estimate], friction: str) -> None:
    """Where only the priors say how weak the modes can be, the whole is still no less than its solvent."""
    if parameters[friction].low is None:
        parameters[friction] = replace(parameters[friction], low=parameters[f"solvent_{friction}"].low)


def _allow_for_other_models(comparison: Comparison, posterior: FluidPosterior, parameters: dict[str, Estimate]) -> None:
    """Complex fluids that fit alike differ in what lies beyond the record, so the limits have to span them all."""
    chosen, conditions = comparison.chosen, posterior.conditions
    averaged = {conditions.friction_name: posterior.zero_shear()}
    if chosen.model.has_plateau:
        averaged[conditions.plateau_name] = posterior.plateau()
    for name in parameters.keys() & STIFFNESSES:
        logs = np.array([quantities(peak)[name].log_and_deviation(peak) for peak in comparison.peaks])
        # First order serves for the stiffness itself, but not for its logarithm once that may be far down.
        values, weights = np.exp(logs[:, :1].T - logs[:, 0].max()), np.array([*comparison.weights.values()])
        found = limits(weights, values, values * logs[:, 1])[:, 0]
        averaged[name] = np.log(found.clip(1e-100)) + logs[:, 0].max()
    for name, logs in averaged.items():
        parameters[name] = hull(parameters.get(name), from_logs(name, logs, posterior))
    if parameters[conditions.friction_name].high is None and not chosen.problem.knows_trap:
        # What has not relaxed within the record may be any part of the stiffness.
        parameters.update({name: replace(parameters[name], low=None) for name in parameters.keys() & STIFFNESSES})


def _allow_for_sluggishness(comparison: Comparison, parameters: dict[str, Estimate], posterior: FluidPosterior) -> None:
    """What is too faint to be reported is not too faint to bias the numbers."""
    if not any(peak.candidate.sluggish for peak in comparison.peaks):
        return
    chosen = comparison.chosen
    for name in quantities(chosen):
        # Of a plainer model's numbers, only the zero-shear viscosity means the same.
        plainer = [Maxwell(0)] * (role_of(name) is Role.ZERO_SHEAR)
        peaks = [peak for peak in comparison.peaks if peak.model in (chosen.model, *plainer)]
        weights = np.array([comparison.weights[peak] for peak in peaks])
        logs = np.array([quantities(peak)[name].log_and_deviation(peak) for peak in peaks])
        averaged = from_logs(name, limits(weights, logs[:, :1].T.copy(), logs[:, 1:].T.copy())[:, 0], posterior)
        parameters[name] = hull(parameters[name], averaged)


def _may_creep_on(comparison: Comparison) -> bool:
    """Without a trap, slower modes show only as a slight bend, so beside a first one they need not be probable."""
    chosen = comparison.chosen
    conditions = chosen.problem.conditions
    if conditions.has_trap:
        return False
    broader = comparison.probability(lambda peak: peak.model.rank > Rank.JEFFREYS)
    if chosen.model.rank is Rank.NEWTONIAN:
        return chosen.candidate.sluggish and broader > 3 * DOUBT
    return broader > DOUBT * (Calibration.NOISE in conditions.calibrations)


def _allow_for_slower_mode(comparison: Comparison, more: float, parameters: dict[str, Estimate]) -> list[Notice]:
    """Open the limits that a further mode would move, if one is probable although not probable enough to report."""
    chosen, conditions = comparison.chosen.candidate, comparison.chosen.problem.conditions
    instead = comparison.probability(lambda peak: peak.model.rank > chosen.model.rank and not peak.candidate.wander)
    endless = comparison.probability(lambda peak: peak.model.rank is Rank.PARAMETRIC and peak.model != chosen.model)
    if (
        more < 0.5
        and endless < ENDLESS
        and not (chosen.wander and instead > MIMICKED[chosen.model.rank > Rank.NEWTONIAN])
    ):
        return []
    friction = conditions.friction_name
    opened = {friction: replace(parameters[friction], high=None)}
    if not comparison.chosen.problem.knows_trap:
        opened |= {name: replace(e, low=None) for name, e in parameters.items() if name in STIFFNESSES}
    if not chosen.wander:
        parameters.update(opened)
        text = f"There may be a further relaxation ({more:.0%}). A longer record would tell."
        return [Notice(Caveat.FURTHER_MODE, text)]
    # The slow motion is there beyond doubt, and if it is the fluid's, the values are off by a large factor.
    parameters.setdefault(f"solvent_{friction}", parameters[friction])
    parameters.update({name: replace(estimate, value=None) for name, estimate in opened.items()})
    text = f"The slow motion may be drift ({1 - more:.0%}) or viscoelasticity ({more:.0%}): this record cannot tell."
    advice = "Record for longer, or give the stiffness from a calibration."
    return [Notice(Caveat.DRIFT_OR_VISCOELASTIC, f"{text} {advice}")]


def allow_for_drift_along_one_axis(parameters: dict[str, Estimate], friction: str) -> list[Notice]:
    """A fluid creeps alike along both axes. If only one seems to have lost its trap, the modes may be its drift."""
    traps = sorted((parameters[name] for name in parameters.keys() & STIFFNESSES), key=lambda trap: trap.value or 0.0)
    solvent = parameters.get(f"solvent_{friction}")
    if len(traps) < 2 or not solvent or traps[0].value or not (traps[1].value or 0.0) > 2 * (traps[0].high or np.inf):
        return []
    for name, estimate in parameters.items():
        if estimate is not solvent:
            parameters[name] = replace(estimate, value=None, low=solvent.low if name == friction else None, high=None)
    text = "x and y disagree in their slow motion, so it may be drift along one axis and not the fluid's."
    return [Notice(Caveat.AXES_DISAGREE, f"{text} Check the stage and the tracking, or give a calibrated stiffness.")]


def reported_parameters(
    inference: Inference, posterior: FluidPosterior, conditions: Conditions, richer: float
) -> tuple[dict[str, Estimate], list[Notice]]:
    comparison, model, notices = inference.comparison, inference.comparison.chosen.model, []
    parameters = {name: inference.estimate(name, quantity) for name, quantity in quantities(comparison.chosen).items()}
    _allow_for_sluggishness(comparison, parameters, posterior)
    flows = conditions.friction_name in parameters
    if flows and model.rank > Rank.NEWTONIAN:
        _floor_by_solvent(parameters, conditions.friction_name)
    has_rivals = model.rank > Rank.JEFFREYS and any(peak.model != model for peak in comparison.peaks)
    if not flows or has_rivals or _may_creep_on(comparison):
        _allow_for_other_models(comparison, posterior, parameters)
    else:
        notices += _allow_for_slower_mode(comparison, richer, parameters)
    if flows and model.rank > Rank.NEWTONIAN and not comparison.chosen.problem.knows_trap:
        notices += allow_for_drift_along_one_axis(parameters, conditions.friction_name)
    # That a gel or a power law has no zero-shear viscosity is a result, and no shortcoming of the record.
    expected = () if flows and model.rank <= Rank.JEFFREYS else (Role.ZERO_SHEAR,)
    expected += (Role.STIFFNESS,) * model.is_continuous
    if bounded := [name for name, e in parameters.items() if e.value is None and role_of(name) not in expected]:
        text = f"This record does not determine the {', '.join(bounded).replace('_', ' ')}."
        notices.append(Notice(Caveat.UNDETERMINED, text))
    by_tracker = comparison.probability(lambda p: p.candidate.sluggish and p.model.rank is Rank.NEWTONIAN)
    by_fluid = comparison.probability(lambda p: not p.candidate.sluggish and p.model.rank > Rank.NEWTONIAN)
    if min(by_tracker, by_fluid) > DOUBT and by_tracker + by_fluid > 0.5:
        text = "The motion over a few frames may be the tracker's error or the fluid's elasticity. The bands span both."
        advice = "To tell them apart, give the exposure and the noise of a stuck bead."
        notices.append(Notice(Caveat.SLUGGISH_OR_ELASTIC, f"{text} {advice}"))
    notices += allow_for_fast_motion(comparison.chosen, conditions.noise, parameters)
    notices += allow_for_calibrations(comparison.chosen, conditions, parameters)
    return parameters | at_frequency(posterior, model.is_continuous, model.rank > Rank.NEWTONIAN), notices
