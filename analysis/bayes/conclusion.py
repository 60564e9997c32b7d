"""From the peaks of the candidates to the `Result` that users see."""

import math
from dataclasses import dataclass, replace

from ..conditions import Conditions
from ..notices import Caveat, Notice
from ..result import Estimate, Result
from ..roles import STIFFNESSES
from . import checks
from .candidates import Candidate
from .equipartition import equipartition
from .intervals import Z95, Quantity, Reach, reach_of
from .likelihood import STIFFNESS, own_start
from .parameters import estimate, fluid_of, quantities
from .posterior import Peak
from .search import Comparison

SATURATING_DEBORAH = 0.05
"""A record shorter than 20 relaxation times tends to hide a slower one."""
MIMICKED = 0.3
"""The probability of a mode in place of the wander, beyond which the zero-shear viscosity is only bounded."""
HINTED = math.log(3)


@dataclass(frozen=True, eq=False)
class Inference:
    comparison: Comparison
    reaches: dict[Candidate, dict[str, Reach]]
    """Of the chosen candidate and, if it is nearly as probable, of its twin with or without wander."""
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, comparison: Comparison, notices: tuple[Notice, ...] = ()) -> "Inference":
        chosen = comparison.chosen
        named = quantities(chosen.candidate.modes, chosen.posterior.summary.axes, chosen.posterior.conditions)
        twin = replace(chosen.candidate, wander=not chosen.candidate.wander)
        hinted = [p for p in comparison.peaks if p.candidate == twin and p.log_weight > chosen.log_weight - HINTED]
        reaches = {
            peak.candidate: {name: reach_of(peak, quantity) for name, quantity in named.items()}
            for peak in {chosen, *hinted}
        }
        return cls(comparison, reaches, notices)

    def estimate(self, name: str, quantity: Quantity) -> Estimate:
        """Whether the trap wanders shifts the slow parameters, so where that is in doubt the limits span both."""
        chosen = self.comparison.chosen
        result = estimate(name, quantity, chosen, self.reaches[chosen.candidate][name])
        peak = next((p for p in self.comparison.peaks if p is not chosen and p.candidate in self.reaches), None)
        if peak is None:
            return result
        twin = estimate(name, quantity, peak, self.reaches[peak.candidate][name])
        low, high = result.low or 0.0, result.high or math.inf
        at_odds = (twin.value or twin.high or math.inf) < low / 2 or (twin.value or twin.low or 0.0) > 2 * high
        low, high = (
            min(low, twin.low or (0.0 if at_odds else low)),
            max(high, twin.high or (math.inf if at_odds else 0.0)),
        )
        value = None if at_odds else result.value
        return replace(result, value=value, low=low or None, high=high if high < math.inf else None)


def _slowest_time(peak: Peak, reaches: dict[str, Reach]) -> float:
    """Where a stiffness has only an upper limit, the time at that limit: the least that it can be."""
    posterior, theta = peak.posterior, peak.theta.copy()
    named = quantities(peak.candidate.modes, posterior.summary.axes, posterior.conditions)
    for axis, name in enumerate(list(named)[: posterior.summary.axes]):
        if reaches[name][0] is None:
            deviation = named[name].log_and_deviation(peak)[1]
            theta[own_start(peak.candidate.modes, axis) + STIFFNESS] += (reaches[name][1] or Z95) * deviation
    return max(posterior.axis_model(theta, axis).slowest_time for axis in range(posterior.summary.axes))


def _floor_by_solvent(parameters: dict[str, Estimate], friction: str) -> None:
    """Where only the priors say how weak the modes can be, the whole is still no less than its solvent."""
    if parameters[friction].low is None:
        parameters[friction] = replace(parameters[friction], low=parameters[f"solvent_{friction}"].low)


def _allow_for_slower_mode(comparison: Comparison, parameters: dict[str, Estimate]) -> list[Notice]:
    """Open the limits that a further mode would move, if one is probable although not probable enough to report."""
    chosen, probabilities = comparison.chosen.candidate, comparison.probabilities
    more = sum(p for candidate, p in probabilities.items() if candidate.modes > chosen.modes)
    if more < 0.5 and not (chosen.wander and probabilities.get(Candidate(chosen.modes + 1), 0) > MIMICKED):
        return []
    friction = comparison.chosen.posterior.conditions.friction_name
    opened = {friction: replace(parameters[friction], high=None)}
    if comparison.chosen.posterior.conditions.stiffness is None:
        opened |= {name: replace(e, low=None) for name, e in parameters.items() if name in STIFFNESSES}
    if not chosen.wander:
        parameters.update(opened)
        return [
            Notice(Caveat.FURTHER_MODE, f"There may be a further relaxation ({more:.0%}). A longer record would tell.")
        ]
    # The slow motion is there beyond doubt, and if it is the fluid's, the values are off by a large factor.
    parameters.setdefault(f"solvent_{friction}", parameters[friction])
    parameters.update({name: replace(estimate, value=None) for name, estimate in opened.items()})
    text = f"The slow motion may be drift ({1 - more:.0%}) or viscoelasticity ({more:.0%}): this record cannot tell."
    return [
        Notice(Caveat.DRIFT_OR_VISCOELASTIC, f"{text} Record for longer, or give the stiffness from a calibration.")
    ]


def conclude(inference: Inference, conditions: Conditions, model_was_chosen: bool = False) -> Result:
    comparison = inference.comparison
    peak = comparison.chosen
    posterior, summary = peak.posterior, peak.posterior.summary
    named = quantities(peak.candidate.modes, summary.axes, conditions)
    parameters = {name: inference.estimate(name, quantity) for name, quantity in named.items()}
    if peak.candidate.modes:
        _floor_by_solvent(parameters, conditions.friction_name)
    axes = tuple(posterior.axis_model(peak.theta, axis) for axis in range(summary.axes))
    samples = summary.samples - summary.findings.glitches - summary.findings.stuck - summary.findings.sparse
    fit = checks.goodness(peak)
    deborah = _slowest_time(peak, inference.reaches[peak.candidate]) * posterior.rate / samples
    notices = [*inference.notices, *checks.warnings(peak, parameters, fit, deborah)]
    moving = conditions.noise == 0 or checks.shows_motion(peak)
    if moving:
        notices += _allow_for_slower_mode(comparison, parameters)
        if bounded := [name.replace("_", " ") for name, value in parameters.items() if value.value is None]:
            notices.append(Notice(Caveat.UNDETERMINED, f"This record does not determine the {', '.join(bounded)}."))
    else:
        simplest = quantities(0, summary.axes, conditions)
        parameters = {name: Estimate(None, None, None, parameters[name].unit) for name in simplest}
        text = "The positions show only noise: the bead is stuck, or the camera is too slow for this trap."
        notices, deborah = [Notice(Caveat.NO_MOTION, text)], None
    stiffnesses = list(named)[: summary.axes]
    settled = deborah is not None and deborah < SATURATING_DEBORAH
    settled = settled and all(parameters[name].low is not None for name in stiffnesses)
    by_variance = {
        name: equipartition(summary.covariance[i, i], wander, samples, axes[i], conditions, settled)
        for i, (name, wander) in enumerate(zip(stiffnesses, checks.wander_variances(peak), strict=True))
        if moving
    }
    return Result(
        method="bayes",
        model=peak.candidate.model if moving else "undetermined",
        samples=summary.samples,
        missing=summary.frames - summary.samples,
        rate=posterior.rate,
        conditions=conditions,
        parameters=parameters,
        deborah=deborah,
        deborah_is_lower_bound=moving and not settled,
        band=checks.band(peak),
        warnings=tuple(notices),
        corrections=tuple(checks.corrections(peak, axes, comparison.rotation)),
        probabilities={candidate.name: p for candidate, p in comparison.probabilities.items() if moving},
        model_was_chosen=model_was_chosen,
        richer_probability=sum(p for c, p in comparison.probabilities.items() if c.modes > peak.candidate.modes),
        calibrations=posterior.conditions.calibrations,
        goodness=fit,
        equipartition=by_variance,
        fluid=fluid_of(peak) if moving else None,
        axes=axes,
        rotation=comparison.rotation,
    )
