"""Finding each candidate's peak, and choosing among the candidates."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from ..summary.record_summary import BLOCK, S
from ..trajectory import Floats
from .candidates import MOST_MODES, Candidate
from .likelihood import BEND, PER_AXIS, STIFFNESS, WALK, own_start
from .posterior import Peak
from .problem import NothingToFit, Problem

ROTATION_DEVIATIONS = 3.0
DOUBT = 0.05
"""A mode is reported only when the fluids without it, with or without wander, are together less probable than this."""


@dataclass(frozen=True, eq=False)
class Comparison:
    peaks: tuple[Peak, ...]
    """In order of their number of modes."""
    rotation: float = 0.0

    @cached_property
    def probabilities(self) -> dict[Candidate, float]:
        weights = np.array([peak.log_weight for peak in self.peaks])
        weights = np.exp(weights - weights.max())
        return {peak.candidate: float(w) for peak, w in zip(self.peaks, weights / weights.sum(), strict=True)}

    @cached_property
    def chosen(self) -> Peak:
        cumulative = accumulate(self.probabilities.values())
        modes = next(peak.candidate.modes for peak, p in zip(self.peaks, cumulative, strict=True) if p >= DOUBT)
        return max((peak for peak in self.peaks if peak.candidate.modes == modes), key=lambda peak: peak.log_weight)


def _with_another_mode(parent: Peak) -> list[Floats]:
    summary, rate, modes = parent.posterior.summary, parent.posterior.rate, parent.candidate.modes
    decades = math.log10(summary.frames / 6)
    starts = []
    for time in np.geomspace(2, summary.frames / 3, max(2, round(1.3 * decades))) / rate:
        slower = [parent.theta[1 + 2 * i] for i in range(modes) if parent.theta[2 + 2 * i] > math.log(time)]
        faster = [parent.theta[1 + 2 * i] for i in range(modes) if parent.theta[2 + 2 * i] <= math.log(time)]
        drag = np.logaddexp.reduce([parent.theta[0], *faster])
        theta = np.insert(parent.theta, 1 + 2 * modes, [drag, math.log(time)])
        if not slower:
            theta[0] -= 0.3
        starts.append(theta)
    return starts


def _with_wander(plain: Peak) -> Floats:
    """A start at which each kind of wander explains a part of the lowest coefficients."""
    summary, own = plain.posterior.summary, own_start(plain.candidate.modes, 0)
    lowest = slice(1, 4)
    s, interval = summary.nodes[S, lowest], summary.nodes[BLOCK, 0] / plain.posterior.rate
    power = summary.own_powers[:, lowest] / summary.counts[:, lowest]
    theta = plain.theta.copy()
    theta[own + WALK :: PER_AXIS] = np.log(power.mean(axis=1) / interval) - 2
    theta[own + BEND :: PER_AXIS] = np.log((power * s).mean(axis=1) / interval**3) - 2
    return theta


def _explore(problem: Problem, modes: int | None) -> list[Peak]:
    """Add modes up to the number asked for or, without one, for as long as the last one helped."""
    peaks: list[Peak] = []
    plain = problem.newtonian_peak()
    wandering = None
    for n in range(MOST_MODES + 1):
        if n:
            plain = problem.best_of(Candidate(n), _with_another_mode(plain))
        starts = [_with_wander(plain)]
        if wandering is not None and wandering.log_weight > peaks[-2].log_weight:
            starts += _with_another_mode(wandering)
        wandering = problem.best_of(Candidate(n, wander=True), starts)
        peaks += [plain, wandering]
        if n == modes:
            peaks = peaks[-2:]
            break
        if modes is None and max(peaks, key=lambda peak: peak.log_weight).candidate.modes < n:
            break
    if not any(peak.cost < math.inf for peak in peaks):
        raise NothingToFit("No model of a trapped bead fits these positions. Check the columns and the tracking.")
    return peaks


def _misalignment(peak: Peak) -> tuple[float, float]:
    """The angle from the axes of `peak` to the trap's, and its significance in standard deviations."""
    posterior, summary = peak.posterior, peak.posterior.summary
    stiffer = peak.theta.copy()
    stiffer[own_start(peak.candidate.modes, 0) + STIFFNESS :: PER_AXIS] += 1e-3
    variances = posterior.expected_powers(peak.theta)
    # Each frequency is weighted by how much it says about the stiffness.
    weights = (1 / posterior.expected_powers(stiffer) - 1 / variances).mean(axis=0)
    weights[0] = 0
    (xx, xy), (_, yy) = summary.powers @ (weights / summary.nodes[S])
    deviation = math.sqrt(weights**2 @ (summary.counts.mean(axis=0) * variances.prod(axis=0)))
    if not deviation > 0:
        return 0.0, 0.0
    return (math.atan2(2 * xy, xx - yy) / 2 + math.pi / 4) % (math.pi / 2) - math.pi / 4, abs(xy) / deviation


def compare(problem: Problem, modes: int | None) -> Comparison:
    """Search from scratch, along the trap's own axes if they are measurably not the camera's."""
    comparison = Comparison(tuple(_explore(problem, modes)))
    if problem.summary.axes == 2:
        angle, significance = _misalignment(comparison.chosen)
        if significance > ROTATION_DEVIATIONS:
            turned = replace(problem, summary=problem.summary.rotated(angle))
            comparison = followed(Comparison(tuple(_explore(turned, modes)), angle), problem)
    return comparison


def followed(comparison: Comparison, problem: Problem) -> Comparison:
    """The same peaks after the record has grown a little. Those that were out of the running are left out."""
    angle, chosen = comparison.rotation, comparison.chosen
    if angle:
        turned = replace(problem, summary=problem.summary.rotated(angle))
        angle += _misalignment(replace(chosen, posterior=turned.posterior(chosen.candidate)))[0]
        problem = replace(problem, summary=problem.summary.rotated(angle))
    peaks = [peak for peak in comparison.peaks if peak.log_weight > chosen.log_weight - 30]
    # The others need only their evidence, not their parameters.
    moved = (problem.posterior(p.candidate).refined(p.theta, tolerance=1e-4 if p is chosen else 0.02) for p in peaks)
    return Comparison(tuple(moved), angle)
