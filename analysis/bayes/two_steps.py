"""The Bayesian paper's procedure: the stiffness from equipartition first, and then the fluid."""

import math
from dataclasses import replace

from ..conditions import Conditions
from ..errors import AnalysisError
from ..method import Method
from ..result import Estimate, Result
from .conclusion import conclude
from .inference import Inference
from .search import Comparison


def _widened(centre: Estimate, ends: list[Estimate]) -> Estimate:
    if not centre.value or not centre.low or centre.high is None:
        return centre
    if any(end.value is None for end in ends):
        return replace(centre, value=None, low=None, high=None)
    shifts = [0.0, *(math.log((end.value or 1) / centre.value) for end in ends)]
    low = centre.value * math.exp(-math.hypot(math.log(centre.low / centre.value), min(shifts)))
    high = centre.value * math.exp(math.hypot(math.log(centre.high / centre.value), max(shifts)))
    return replace(centre, low=low, high=high)


def in_two_steps(joint: Inference, conditions: Conditions) -> Result:
    """Fix the stiffness at its equipartition value and fit the rest. Its error is carried into their intervals."""
    first = conclude(joint, conditions)
    if first.is_gel or not first.equipartition or any(e.value is None for e in first.equipartition.values()):
        raise AnalysisError(
            "The two-step procedure takes the stiffness from the variance, which this record does not determine: "
            "it is too short, the trap wandered, or the sample is a gel. Use the joint fit."
        )
    peak = joint.comparison.chosen

    def holding(limit: str) -> Result:
        values = [getattr(e, limit) for e in first.equipartition.values()]
        held = replace(peak.problem.conditions, stiffness=(values[0], values[-1]), stiffness_uncertainty=0.0)
        comparison = Comparison((peak.refitted(replace(peak.problem, conditions=held)),), joint.comparison.rotation)
        return conclude(Inference.of(comparison), conditions)

    centre, *ends = (holding(limit) for limit in ("value", "low", "high"))
    parameters = {
        name: _widened(e, [end.parameters.get(name, e) for end in ends]) for name, e in centre.parameters.items()
    }
    return replace(
        centre,
        method=Method.TWO_STEP,
        parameters=parameters | first.equipartition,
        probabilities=first.probabilities,
        richer_probability=first.richer_probability,
        calibrations=first.calibrations,
    )
