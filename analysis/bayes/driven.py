"""The search for a driven record: whether the sample is active, and whether the drive is what its record says."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from ..drive.basis import REACH
from ..models.catalogue import ModelChoice
from ..summary.record_summary import BLOCK
from ..trajectory import Mover
from .active_force import rough_level
from .goodness import UNLIKELY, goodness
from .posterior import Part, Peak
from .problem import Problem
from .response import DELAY
from .search import Comparison, best, compare, followed

EVIDENCE = 4.0
"""In logarithms: what activity must gain, and so must a drive that is not what its record says."""
HOPELESS = 10.0
"""A response that is missed by this mean square is not that of a bead in a fluid, and is left out."""


def response_misfit(peak: Peak) -> float:
    """The mean square of the response's misses where that is beyond chance, and otherwise 1."""
    if peak.problem.response is None:
        return 1.0
    misses = peak.posterior.response_misses(peak.theta)[0]
    return float(np.mean(misses**2)) if chdtrc(len(misses), misses @ misses) < UNLIKELY else 1.0


def delay_out_of_reach(peak: Peak) -> float:
    """The frames by which a table's drive still lags, if the filters cannot match so many, and otherwise zero."""
    if (driving := peak.problem.driving) is None or driving.parted.mover is Mover.REFERENCE:
        return 0.0
    delay = float(peak.parts[Part.DRIVE][DELAY]) if peak.problem.response else driving.late
    return delay * (abs(delay) > REACH - 0.5)


def read_like(problem: Problem, peak: Peak) -> Problem:
    """On the rig of `peak`, with its reading of the drive, and with its spectrum to weigh the response by."""
    driving, known = problem.driving, peak.problem
    if driving and known.driving:
        driving = replace(driving, in_doubt=known.driving.in_doubt, doubt=known.driving.doubt)
        driving = driving.weighed_by(known.summary.omegas, peak.expected_powers * known.summary.nodes[BLOCK])
    return replace(problem, driving=driving, unit=known.unit).on(known.rig)


def _weight(comparison: Comparison) -> float:
    leader = best(comparison.peaks)
    in_doubt = leader.problem.driving is not None and leader.problem.driving.in_doubt
    return leader.log_weight - EVIDENCE * (bool(leader.problem.rig.activity) + in_doubt)


def _with_activity(problem: Problem, passive: Comparison, choice: ModelChoice) -> Comparison:
    peak = best(passive.peaks)
    level = rough_level(peak.ladder, problem.conditions.thermal_energy)
    trial = peak.refitted(peak.problem.on(replace(peak.problem.rig, activity=level)), 0.03)
    # A fluid that has bent itself to fit an active sample may not find its own way back.
    is_plain = not (peak.model.has_plateau or peak.candidate.wander or peak.model.is_continuous)
    if is_plain and trial.log_weight < peak.log_weight and not _misses(peak):
        return passive
    active = compare(problem.on(replace(problem.rig, activity=level)), choice)
    return max(passive, active, key=_weight)


def _misses(peak: Peak) -> bool:
    return response_misfit(peak) > 1 or goodness(peak).p_value < UNLIKELY


def _may_be_miscalibrated(comparison: Comparison) -> bool:
    """A drive of another scale or timing passes for a richer fluid, so the plainer ones are tried again."""
    leader = best(comparison.peaks)
    problem = leader.problem
    if problem.driving is None or problem.rig.activity or response_misfit(leader) > 1:
        return True
    loose = replace(problem, driving=replace(problem.driving, in_doubt=True))
    ranks = {peak.model.rank for peak in comparison.peaks if peak.model.rank < leader.model.rank}
    plainer = [best([peak for peak in comparison.peaks if peak.model.rank is rank]) for rank in ranks]
    return any(peak.refitted(loose, 0.05).log_weight > leader.log_weight + 1 for peak in (leader, *plainer))


def compare_with_drive(problem: Problem, choice: ModelChoice) -> Comparison:
    comparison = compare(problem, choice)
    if problem.driving is None or problem.response is None:
        return comparison
    comparison = _with_activity(problem, comparison, choice)
    if _may_be_miscalibrated(comparison):
        loose = replace(problem, driving=replace(problem.driving, in_doubt=True))
        rival = _with_activity(loose, compare(loose, choice), choice)
        comparison = max(comparison, rival, key=_weight)
    weighed = read_like(problem, best(comparison.peaks))
    if weighed.driving is None or weighed.response is None:
        return compare(weighed.on(problem.rig), choice)
    comparison = followed(comparison, weighed)
    misfit = response_misfit(leader := best(comparison.peaks))
    # Beyond the filters' reach the delay may be far longer than was fitted, which passes for another fluid.
    late = delay_out_of_reach(leader)
    if (late and (misfit > 1 or leader.problem.rig.activity)) or not misfit < HOPELESS:
        return compare(replace(problem, driving=replace(problem.driving, doubt=math.inf, late=late)), choice)
    if misfit > 1:
        # The fit has absorbed the smoothest part of what it misses.
        return compare(replace(weighed, driving=replace(weighed.driving, doubt=3 * misfit)), choice)
    return comparison
