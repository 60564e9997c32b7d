"""Explaining what no fluid does: a resonance of the rig, or positions that were filtered.

A passive fluid's spectrum never rises, and never falls faster than ω⁻² before the camera's blur. So neither can be
mistaken for the sample, once the most flexible fluid has been tried.
"""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Calibration
from ..summary.record_summary import BLOCK, S
from .goodness import UNLIKELY, goodness
from .posterior import Part, Peak, Posterior
from .rig import Rig
from .search import best

MOST_RESONANCES = 2
HUMP_DEVIATIONS = 3.8
EVIDENCE_OF_RESONANCE = 4.0
FEWEST_SAMPLES = 500
HARMLESS_MISFIT = 0.01
CUTS = math.pi * 0.7 ** np.arange(11)
"""The tops of the band that are tried with a filter, in radians a frame."""
UNSEEN_SHARE = 1 / 8
"""A fit absorbs a part of any misfit. The limits allow for a part that is half as large as what is left, in χ²."""


def _hump(peak: Peak) -> tuple[float, ...] | None:
    """The start for a resonance, if a hump would explain some of what the fit's own parameters cannot."""
    problem, summary = peak.problem, peak.problem.summary
    _, _, variances, slopes = peak.posterior.evaluate(peak.theta)
    weights = problem.weights * (np.arange(variances.shape[1]) >= summary.head.shape[1])
    residuals = weights * (summary.own_powers / (summary.counts * summary.nodes[S] * variances * problem.unit) - 1)
    tangents = np.tan(summary.omegas / 2)
    centres, qualities = np.tile(tangents[summary.head.shape[1] :], 2), np.repeat([2.0, 6.0], (weights[0] > 0).sum())
    shapes = 1 / (1 + (qualities[:, None] * (tangents / centres[:, None] - centres[:, None] / tangents)) ** 2)
    humps = shapes[:, None] * (weights / variances / summary.nodes[BLOCK])
    slopes = slopes.reshape(len(slopes), *variances.shape) * (problem.weights / variances)
    found = 0.0, ()
    # Along both axes, or along one.
    for along in np.unique(np.vstack([np.ones(summary.axes), np.eye(summary.axes)]), axis=0):
        flat = (humps * along[:, None]).reshape(len(humps), -1)
        overlaps = flat @ slopes.reshape(len(slopes), -1).T
        squares = (flat**2).sum(axis=1) - (overlaps * np.linalg.solve(peak.information, overlaps.T).T).sum(axis=1)
        heights = flat @ residuals.ravel() / np.maximum(squares, 1e-300)
        scores = heights * np.sqrt(np.maximum(squares, 0))
        if len(scores) and scores[i := scores.argmax()] > max(found[0], HUMP_DEVIATIONS):
            start = np.r_[centres[i], qualities[i], 0.02, 0.02, heights[i] * problem.unit * (along + 0.1)]
            found = scores[i], tuple(np.log(start).tolist())
    return found[1] or None


def _is_smoothed(peak: Peak) -> bool:
    """Whether the white term is more negative than a whole frame's blur can make it."""
    place, duty = peak.posterior.places[Part.NOISE], math.sqrt(min(max(peak.parts[Part.DUTY][0], 0), 1))
    highest = peak.theta[place] + 3.5 * np.sqrt(np.diag(peak.covariance)[place])
    return bool((highest < -(1 - duty) / 2 - 0.02).any())


def _misses(peak: Peak) -> bool:
    fit = goodness(peak)
    return fit.p_value < UNLIKELY and fit.misfit > HARMLESS_MISFIT


def is_suspect(peak: Peak) -> bool:
    enough = peak.problem.summary.samples >= FEWEST_SAMPLES
    return enough and (_misses(peak) or _is_smoothed(peak) or _hump(peak) is not None)


def _with_resonances(peak: Peak) -> Peak:
    while len((rig := peak.problem.rig).resonances) < MOST_RESONANCES and (start := _hump(peak)):
        ringing = peak.refitted(peak.problem.on(replace(rig, resonances=(*rig.resonances, start))))
        if not ringing.log_weight > peak.log_weight + EVIDENCE_OF_RESONANCE:
            break
        peak = ringing
    return peak


def _rig_of(peak: Peak) -> Rig:
    rig = peak.problem.rig
    return replace(rig, resonances=tuple(tuple(peak.parts[i].tolist()) for i in range(len(rig.resonances))))


def _with_filter(peaks: list[Peak], top: float) -> Peak:
    problem = peaks[0].problem.on(replace(_rig_of(peaks[0]), filtered_below=top))
    fresh = {Part.NOISE: np.zeros(problem.summary.axes)}
    return best([Posterior(problem, peak.candidate).refined(peak.parts | fresh) for peak in peaks])


def explaining_rig(peaks: tuple[Peak, ...]) -> Rig:
    """The plainest rig on which some fluid fits. Calibrations are left out, since a wrong one is a misfit too."""
    free = peaks[0].problem.without(*Calibration)
    simplest, plain = (peak.refitted(free) for peak in (peaks[0], best(peaks)))
    ringing = _with_resonances(plain)
    if not (_misses(ringing) or _is_smoothed(ringing)):
        return _rig_of(ringing)
    for top, wider in zip(CUTS, [None, *CUTS], strict=False):
        for trial in [[plain, simplest]] + [[ringing]] * (ringing is not plain):
            if goodness(peak := _with_filter(trial, top)).p_value > 10 * UNLIKELY:
                # What is just too faint to show is not too faint to bias the result.
                return replace(_rig_of(peak), filtered_below=0.85 * top if wider else top)
    return _rig_of(ringing)


def trust_in(peak: Peak) -> float:
    """How much of the likelihood's information to believe."""
    fit = goodness(peak)
    excess = fit.misfit**2 * peak.problem.summary.counts.sum() / 2
    return 1 / (1 + UNSEEN_SHARE * excess) if fit.p_value < UNLIKELY else 1.0
