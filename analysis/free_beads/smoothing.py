"""Tracks that went through a filter of unknown shape.

One that predicts the motion, as a Kalman tracker does, overshoots well below its corner, where a fit would take the
gain for the fluid. No filter changes a steady motion, so each frequency is believed the less, the faster it is.
"""

import math
from dataclasses import replace

import numpy as np

from ..bayes.averaging import RIVAL_WEIGHT, at_frequency
from ..bayes.inference import Inference
from ..bayes.posterior import Part, Peak
from ..bayes.problem import Problem
from ..conditions import Calibration
from ..result import Result
from ..summary.record_summary import S
from .slowest_motion import FEWEST_NODES, noise_may_be_elasticity

OVERSHOOT = 1.5
"""The doubt in ln of the power gain, for each share of the corner's frequency. Alpha-beta filters reach about 1."""
MOST_DOUBT = 0.5
SHARED = 1.0
"""The range of ln frequency over which the gain errs alike."""
HARDLY_DOUBTED = 0.8


def corner_of(inference: Inference) -> float | None:
    """If the tracks were smoothed: where the steps lose half their power, in radians a frame, or else the band ends."""
    peak, summary = inference.comparison.chosen, inference.comparison.chosen.problem.summary
    blends = peak.candidate.sluggish and peak.parts[Part.SLUGGISHNESS][1:].mean() < 0
    is_evident = inference.faint_filter and inference.faint_filter.is_evident
    if not (blends or is_evident or peak.problem.rig.low_pass_top):
        return None
    steps = peak.expected_powers.mean(axis=0) * summary.nodes[S]
    return float(summary.omegas[steps < np.maximum.accumulate(steps) / 2].min(initial=summary.omegas[-1]))


def behind_any_filter(problem: Problem, corner: float) -> Problem:
    """With each bin worth no more than the doubt in the filter's gain leaves."""
    summary = problem.summary
    doubts = np.minimum(OVERSHOOT * summary.omegas / corner, MOST_DOUBT)
    alike = np.abs(np.log(summary.omegas / summary.omegas[:, None])) < SHARED / 2
    shares = 1 / (1 + doubts**2 / 2 * (alike @ summary.counts.sum(axis=0)))
    # A head is believed in full, so it keeps only the coefficients that are hardly in doubt.
    head = summary.head[:, : max(np.count_nonzero(shares > HARDLY_DOUBTED), FEWEST_NODES)].copy()
    shares[: head.shape[1]] = 1
    summary = replace(summary, counts=summary.counts * shares, powers=summary.powers * shares, head=head)
    rig = replace(problem.rig, low_pass_top=problem.rig.low_pass_top or math.pi)
    return replace(problem, summary=summary).on(rig).without(Calibration.NOISE)


def below_corner(result: Result, peak: Peak, corner: float) -> Result:
    """Without the moduli near the corner, which only the model's shape would give."""
    if result.posterior is None:
        return result
    (low, high), fits = result.posterior.band, result.posterior.fits
    if noise_may_be_elasticity(result, peak) and not result.viscoelastic:
        # A filter hides a relaxation, so a thick fluid is called Newtonian only for being the simplest.
        fits = tuple(replace(fit, weight=max(fit.weight, RIVAL_WEIGHT * fit.is_continuous)) for fit in fits)
    posterior = replace(result.posterior, fits=fits, band=(low, max(min(high, corner / 2 * result.rate), low)))
    parameters = {name: one for name, one in result.parameters.items() if name != "crossover_frequency"}
    parameters |= at_frequency(posterior, peak.model.is_continuous, result.viscoelastic)
    return replace(result, band=posterior.band, posterior=posterior, parameters=parameters)
