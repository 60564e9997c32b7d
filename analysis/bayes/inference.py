"""A whole inference from scratch: by the joint posterior, or by the Bayesian paper's two steps."""

import math
from dataclasses import replace

from ..conditions import Calibration
from ..errors import AnalysisError
from ..notices import Caveat, Notice
from ..result import Estimate, Result
from .conclusion import Inference, conclude
from .posterior import Peak
from .problem import Problem
from .search import Comparison, compare

CONFLICT = 10.0
"""The rise in cost beyond which a calibration contradicts the record: chance gets there once in 20,000."""


def _without(problem: Problem, calibration: Calibration) -> Problem:
    return replace(problem, conditions=problem.conditions.without(calibration))


def _contradicted(problem: Problem, peak: Peak, calibration: Calibration) -> bool:
    free = replace(_without(problem, calibration), summary=peak.posterior.summary).best_of(peak.candidate, [peak.theta])
    weak_priors = peak.posterior.weak_prior_cost(peak.theta) - free.posterior.weak_prior_cost(free.theta)
    return peak.cost - free.cost - weak_priors > CONFLICT


def infer(problem: Problem, modes: int | None) -> Inference:
    """A noise or stiffness that the record contradicts is set aside, since it would spoil every other parameter."""
    comparison = compare(problem, modes)
    notices = []
    for calibration in problem.conditions.calibrations:
        # A wrong noise passes for a fast mode, and a wrong stiffness for a slow one.
        has_modes = modes is None and comparison.chosen.candidate.modes > 0
        free = compare(_without(problem, calibration), modes) if has_modes else None
        adds_mode = free is not None and free.chosen.candidate.modes < comparison.chosen.candidate.modes
        if _contradicted(problem, comparison.chosen, calibration) or (adds_mode and calibration is Calibration.NOISE):
            problem = _without(problem, calibration)
            comparison = free or compare(problem, modes)
            text = f"The {calibration} that was given does not match this record, so it was fitted instead."
            text += " A relaxation faster than a frame would look the same." * (calibration is Calibration.NOISE)
            notices.append(Notice(Caveat(f"{calibration}_mismatch"), text))
        elif adds_mode:
            text = (
                "The slowest relaxation shows only against the given stiffness. Check that the calibration still holds."
            )
            notices.append(Notice(Caveat.RESTS_ON_CALIBRATION, text))
    return Inference.of(comparison, tuple(notices))


def _widened(centre: Estimate, ends: list[Estimate]) -> Estimate:
    if centre.value is None or centre.low is None or centre.high is None:
        return centre
    if any(end.value is None for end in ends):
        return replace(centre, value=None, low=None, high=None)
    shifts = [0.0, *(math.log((end.value or 1) / centre.value) for end in ends)]
    low = centre.value * math.exp(-math.hypot(math.log(centre.low / centre.value), min(shifts)))
    high = centre.value * math.exp(math.hypot(math.log(centre.high / centre.value), max(shifts)))
    return replace(centre, low=low, high=high)


def in_two_steps(problem: Problem, joint: Inference) -> Result:
    """Fix the stiffness at its equipartition value and fit the rest. Its error is carried into their intervals."""
    first = conclude(joint, problem.conditions)
    if not first.equipartition or any(e.value is None for e in first.equipartition.values()):
        raise AnalysisError(
            "The two-step procedure takes the stiffness from the variance, which this record does not determine: "
            "it is too short, or the trap wandered. Use the joint fit."
        )
    peak = joint.comparison.chosen

    def holding(limit: str) -> Result:
        values = [getattr(e, limit) for e in first.equipartition.values()]
        conditions = replace(peak.posterior.conditions, stiffness=(values[0], values[-1]), stiffness_uncertainty=0.0)
        held = replace(problem, summary=peak.posterior.summary, conditions=conditions)
        comparison = Comparison((held.best_of(peak.candidate, [peak.theta]),), joint.comparison.rotation)
        return conclude(Inference.of(comparison, joint.notices), problem.conditions)

    centre, *ends = (holding(limit) for limit in ("value", "low", "high"))
    parameters = {name: _widened(e, [end.parameters[name] for end in ends]) for name, e in centre.parameters.items()}
    return replace(
        centre,
        method="two-step",
        parameters=parameters | first.equipartition,
        probabilities=first.probabilities,
        richer_probability=first.richer_probability,
        calibrations=first.calibrations,
    )
