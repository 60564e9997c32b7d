"""A whole inference from scratch."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ..conditions import Calibration
from ..models.catalogue import ModelChoice
from ..result import Z95, Estimate
from .calibrations import as_activity, is_contradicted
from .driven import compare_with_drive
from .faint_faults import FaintFault, faint_filter, faint_hump
from .goodness import UNLIKELY, goodness
from .intervals import Quantity, Reach, reach_of
from .misfit import doubt_in, explaining_rig, is_suspect
from .parameters import estimate, hull, quantities
from .posterior import Candidate, Peak
from .problem import Problem
from .search import Comparison, best, compare
from .stretch import stretch_of
from .swing import EVIDENCE_OF_SWING, swing_in

HINTED = math.log(3)


def _beside_activity(name: str, own: Estimate, active: Peak) -> Estimate:
    named = quantities(active)
    if quantity := named.get(name) or named.get(name.removeprefix("solvent_")):
        return hull(own, estimate(name, quantity, active, (Z95, Z95)))
    return replace(own, low=None)


@dataclass(frozen=True, eq=False)
class Inference:
    comparison: Comparison
    reaches: dict[Candidate, dict[str, Reach]]
    """Of the chosen candidate and, if it is nearly as probable, of its twin with or without wander."""
    active: Peak | None = None
    """An active sample in the calibrated trap, if that explains a weak trap as well as a wrong calibration does."""

    @classmethod
    def of(cls, comparison: Comparison) -> "Inference":
        chosen = comparison.chosen
        twin = replace(chosen.candidate, wander=not chosen.candidate.wander)
        hinted = [p for p in comparison.peaks if p.candidate == twin and p.log_weight > chosen.log_weight - HINTED]
        reaches = {
            peak.candidate: {name: reach_of(peak, quantity) for name, quantity in quantities(peak).items()}
            for peak in (chosen, *hinted)
        }
        return cls(comparison, reaches)

    @cached_property
    def faint_filter(self) -> FaintFault | None:
        return faint_filter(self.comparison.chosen)

    @cached_property
    def faint_faults(self) -> tuple[FaintFault, ...]:
        return tuple(fault for fault in (self.faint_filter, faint_hump(self.comparison.chosen)) if fault)

    def estimate(self, name: str, quantity: Quantity) -> Estimate:
        """Whether the trap wanders shifts the slow parameters, so where that is in doubt the limits span both."""
        chosen = self.comparison.chosen
        result = estimate(name, quantity, chosen, self.reaches[chosen.candidate][name])
        for fault in self.faint_faults:
            result = hull(result, estimate(name, quantity, fault.peak, (fault.reach, fault.reach)))
        if self.active:
            result = _beside_activity(name, result, self.active)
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


def _with_sound_calibrations(
    problem: Problem, comparison: Comparison, choice: ModelChoice
) -> tuple[Problem, Comparison]:
    """One that the record contradicts would spoil every other parameter, so it is set aside."""
    doubted, without = problem, comparison
    for calibration in problem.conditions.calibrations:
        if is_contradicted(without, calibration):
            doubted = doubted.without(calibration)
            without = compare_with_drive(doubted, choice)
    # Two calibrations that agree on one fluid are not both wrong.
    both = len(problem.conditions.calibrations) - len(doubted.conditions.calibrations) > 1
    agree = both and not comparison.chosen.model.has_plateau and goodness(comparison.chosen).p_value > 10 * UNLIKELY
    return (problem, comparison) if agree else (doubted, without)


def _with_swing(problem: Problem, comparison: Comparison, choice: ModelChoice) -> tuple[Problem, Comparison]:
    if swing := swing_in(plain := best(comparison.peaks)):
        swinging = problem.on(replace(problem.rig, swing=swing))
        peak = best((swung := compare_with_drive(swinging, choice)).peaks)
        # Any term helps a model that misses, and the rig must not be blamed for that.
        if peak.log_weight > plain.log_weight + EVIDENCE_OF_SWING and goodness(peak).p_value > UNLIKELY:
            return swinging, swung
    return problem, comparison


def infer(problem: Problem, choice: ModelChoice) -> Inference:
    """Search, and search again whenever the record shows that something was wrongly taken for granted."""
    if stretch := stretch_of(problem):
        problem = problem.on(replace(problem.rig, stretch=stretch))
    comparison = compare_with_drive(problem, choice)
    if is_suspect(best(comparison.peaks)):
        # A fixed model, a calibration or a drive may be what misses, and the rig must not be blamed for that.
        is_free = choice.is_auto and problem.response is None and not problem.conditions.calibrations
        any_fluid = comparison if is_free else compare(problem.thermal_only.without(*Calibration), ModelChoice("auto"))
        rig = explaining_rig(any_fluid.peaks)
        if rig.resonances or rig.is_filtered:
            problem = problem.on(rig).without(*[Calibration.NOISE] * bool(rig.low_pass_top))
            comparison = compare_with_drive(problem, choice)
    problem, comparison = _with_swing(problem, comparison, choice)
    calibrated = problem
    problem, comparison = _with_sound_calibrations(problem, comparison, choice)
    active = as_activity(calibrated, comparison)
    if (fit := goodness(peak := best(comparison.peaks))).p_value < UNLIKELY:
        comparison = compare_with_drive(problem.on(replace(problem.rig, misfit=fit, doubt=doubt_in(peak))), choice)
    return replace(Inference.of(comparison), active=active)
