"""Axes of unequal scale, as from a wrong unit, a camera binned one way, or a detector with two gains.

Both axes feel the same fluid, however elliptical the trap is. If they show different ones, either may be the right one.
"""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Calibration
from ..models.catalogue import ModelChoice
from .goodness import UNLIKELY, goodness
from .problem import NothingToFit, Problem
from .search import best, compare

PROBED = 0.2
"""In radians a frame."""
DEVIATIONS = 4.0
HARMLESS = 0.02


def _log_loss(problem: Problem, axis: int) -> tuple[float, float]:
    """ln K″ from one axis alone, and its deviation. That is infinite if no fluid fits, as beside a resonance."""
    summary = problem.summary.mapped(np.eye(2)[[axis]], problem.summary.counts[[axis]])
    alone = replace(problem, summary=summary, unit=float(summary.half_steps[0]))
    peak = best(compare(alone, ModelChoice("auto")).peaks)
    if goodness(peak).p_value < UNLIKELY:
        return 0.0, math.inf
    force, slopes = peak.ladder.stiffness(np.array([PROBED * problem.rate]))
    relative = slopes.imag[:, 0] / force.imag[0]
    return math.log(force.imag[0]), math.sqrt(relative @ peak.covariance[: len(slopes), : len(slopes)] @ relative)


def stretch_of(problem: Problem) -> float:
    """ln of the scale of y over that of x, or zero if the record does not show that they differ."""
    summary = problem.summary
    if summary.axes < 2 or problem.driving:
        return 0.0
    probed = (summary.omegas > PROBED / 2) & (summary.omegas < 4 * PROBED)
    counts, powers = summary.counts[:, probed].sum(axis=1), summary.own_powers[:, probed].sum(axis=1)
    if not counts.all() or np.ptp(np.log(powers / counts)) < DEVIATIONS * math.sqrt((2 / counts).sum()) + 2 * HARMLESS:
        return 0.0
    if problem.conditions.has_trap:
        problem = problem.without(Calibration.STIFFNESS)
    try:
        (x, of_x), (y, of_y) = (_log_loss(problem.without(Calibration.NOISE), axis) for axis in range(2))
    except NothingToFit:
        return 0.0
    return (x - y) / 2 if abs(x - y) > DEVIATIONS * math.hypot(of_x, of_y) + 2 * HARMLESS else 0.0
