"""Two things that the spectrum of a bead in a passive fluid never does, tested without a model of the fluid."""

import math

import numpy as np

from ..summary.record_summary import BLOCK, S
from ..trajectory import Floats
from .problem import Problem

STEEP = 0.7
"""Of the level that ω² S has kept up for a factor of three in frequency, which no resonance does."""
SLOW_BAND = 0.1
"""In radians a frame. A rise further up is left to the resonances."""
RISE = 2.5
EVIDENCE_OF_RISE = 20.0


def _spectrum(problem: Problem) -> tuple[Floats, Floats]:
    """Each node's mean power over the axes, and the number of coefficients behind it."""
    summary = problem.summary
    counts = summary.counts.sum(axis=0)
    return summary.own_powers.sum(axis=0) / counts / summary.nodes[S] * summary.nodes[BLOCK] + 1e-300, counts


def falls_to(problem: Problem, share: float = STEEP) -> float | None:
    """Where the spectrum first lies at this share of what ω⁻² would leave, if anywhere: the positions were smoothed.

    A whole frame's blur and all of inertia are allowed for.
    """
    (powers, counts), omegas = _spectrum(problem), problem.summary.omegas
    s, margins = problem.summary.frame_sines, 2 * np.sqrt(2 / counts)
    logs = np.log(powers * s / (1 - s / 6)) - (problem.inertia.in_bulk if problem.inertia else 0.0)
    before = (omegas <= omegas[:, None]) & (omegas >= omegas[:, None] / 3)
    sustained = np.maximum.accumulate(np.where(before, logs - margins, np.inf).min(axis=1))
    fallen = (logs + margins < sustained + math.log(share)) & (counts > 50)
    return float(omegas[fallen][0]) if fallen.any() else None


def rises_until(problem: Problem) -> float | None:
    """Where a spectrum that rises at its low end levels off, in radians a frame: slow motion was taken out."""
    (powers, counts), omegas = _spectrum(problem), problem.summary.omegas
    sums, totals = np.cumsum(np.r_[0, powers[1:] * counts[1:]]), np.cumsum(np.r_[0, counts[1:]])
    splits = np.flatnonzero(omegas[1:] < SLOW_BAND) + 1
    ends = np.searchsorted(omegas, 4 * omegas[splits]) - 1
    splits, ends = splits[ends > splits], ends[ends > splits]
    n, m = totals[splits], totals[ends] - totals[splits]
    below, above = sums[splits] / n, (sums[ends] - sums[splits]) / m
    scores = (n + m) * np.log(sums[ends] / totals[ends]) - n * np.log(below) - m * np.log(above)
    rising = (above > RISE * below) & (scores > EVIDENCE_OF_RISE)
    return float(4 * omegas[splits[rising].max()]) if rising.any() else None
