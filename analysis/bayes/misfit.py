"""Explaining what no fluid does: a resonance of the rig, or positions that were filtered.

A passive fluid's spectrum never rises, and never falls faster than ω⁻² before the camera's blur. So neither can be
mistaken for the sample, once the most flexible fluid has been tried.
"""

import math
from dataclasses import replace

import numpy as np

from ..conditions import Calibration
from ..ladder import ABSENT
from ..models.catalogue import ModelChoice
from ..summary.record_summary import S
from .goodness import UNLIKELY, goodness
from .passivity import falls_to, rises_until
from .posterior import Part, Peak, Posterior
from .residuals import Residuals
from .rig import Resonance, Rig
from .search import IN_THE_RUNNING, best, compare

MOST_RESONANCES = 3
HUMP_DEVIATIONS = 3.8
BEND_DEVIATIONS = 2.8
EVIDENCE_OF_RESONANCE = 4.0
PASSBAND = 0.05
COST_OF_RESONANCE = 4.0
FEWEST_SAMPLES = 500
HARMLESS_MISFIT = 0.01
CUTS = [math.pi * 0.7**step for step in range(11)]
"""The tops of the band that are tried with a filter, in radians a frame."""


def _hump(residuals: Residuals) -> tuple[float, ...] | None:
    """The start for a resonance, if one would help."""
    problem, summary = residuals.peak.problem, residuals.peak.problem.summary
    if not problem.feels_vibration:
        return None
    tangents = np.tan(summary.omegas / 2)
    centres, qualities = (grid.reshape(-1, 1) for grid in np.meshgrid(tangents[summary.head.shape[1] :], [2.5, 7.0]))
    shapes = residuals.humps(centres, qualities)
    # Along both axes, or along one.
    ways = np.vstack([np.ones(summary.axes), np.eye(summary.axes)])
    heights, scores, _ = residuals.sizes((shapes[:, None, None] * ways[:, :, None]).reshape(-1, *summary.counts.shape))
    if not scores.max(initial=0) > HUMP_DEVIATIONS:
        return None
    shape, way = divmod(int(scores.argmax()), len(ways))
    height = heights[scores.argmax()] * problem.unit
    return Resonance.start(centres[shape, 0], qualities[shape, 0], height * (ways[way] + 0.1))


def _bends(residuals: Residuals) -> bool:
    """A mild filter passes for blur to first order. What is left bends the spectrum's top upwards, or is a lag."""
    s = residuals.peak.problem.summary.frame_sines
    shapes = np.array([s**2, -np.log1p(s), -np.log1p(4 * s)])
    return bool(residuals.sizes(residuals.variances * shapes[:, None])[1].max() > BEND_DEVIATIONS)


def _whitest(peak: Peak) -> float:
    """The most that the lowest white term can be, in the problem's unit."""
    place = peak.posterior.places[Part.NOISE]
    return float((peak.theta[place] + 3.5 * np.sqrt(np.diag(peak.covariance)[place])).min())


def _is_smoothed(peak: Peak) -> bool:
    """Whether the white term is more negative than a whole frame's blur can make it."""
    return _whitest(peak) < -(1 - math.sqrt(min(max(peak.parts[Part.DUTY][0], 0), 1))) / 2 - 0.02


def _behind_filter(peak: Peak, top: float) -> Peak:
    problem = peak.problem.on(replace(_rig_of(peak), low_pass_top=top)).without(Calibration.NOISE)
    return Posterior(problem, peak.candidate).refined(peak.parts | {Part.NOISE: 0 * peak.parts[Part.NOISE]})


def _misses(peak: Peak) -> bool:
    fit = goodness(peak)
    return fit.p_value < UNLIKELY and fit.misfit > HARMLESS_MISFIT


def is_suspect(peak: Peak) -> bool:
    if peak.problem.summary.samples < FEWEST_SAMPLES:
        return False
    if falls_to(peak.problem) or rises_until(peak.problem) or _misses(peak) or _is_smoothed(peak):
        return True
    residuals = Residuals(peak)
    return _bends(residuals) or _hump(residuals) is not None


def _with_resonances(peak: Peak) -> Peak:
    while len((rig := peak.problem.rig).resonances) < MOST_RESONANCES and (start := _hump(Residuals(peak))):
        ringing = peak.refitted(peak.problem.on(replace(rig, resonances=(*rig.resonances, start))))
        if _misses(ringing):
            # A strong hump has bent the fluid too far for it to find its own way back.
            ringing = best([ringing, *compare(ringing.problem, ModelChoice("auto")).peaks])
        if not ringing.log_weight > peak.log_weight + EVIDENCE_OF_RESONANCE:
            break
        peak = ringing
    return peak


def _rig_of(peak: Peak) -> Rig:
    rig = peak.problem.rig
    return replace(rig, resonances=tuple(tuple(peak.parts[i].tolist()) for i in range(len(rig.resonances))))


def _filtered(peak: Peak, afresh: bool = False, cuts: list[float] = CUTS) -> Peak | None:
    """The fit with a low-pass filter over the widest band on which it holds."""
    stopband = falls_to(peak.problem, 2 * PASSBAND) or math.inf
    for top in (cut for cut in cuts if cut < stopband):
        if afresh:
            found = best(compare(peak.problem.on(replace(_rig_of(peak), low_pass_top=top)), ModelChoice("auto")).peaks)
        else:
            found = _behind_filter(peak, top)
        if goodness(found).p_value > 10 * UNLIKELY and _passed(found) > PASSBAND:
            return found
    return None


def _passed(peak: Peak) -> float:
    """The share of the thermal motion that a fitted filter lets through at the top of its band."""
    bare = {**peak.parts, Part.LOW_PASS: np.array([ABSENT, 0, 0, 0]), Part.NOISE: 0 * peak.parts[Part.NOISE]}
    return float((peak.expected_powers / peak.posterior.expected_powers(peak.posterior.theta_of(bare)))[:, -1].mean())


def _rig_with_filter(filtered: Peak, plain: Peak) -> Rig:
    rig = _rig_of(filtered)
    if rig.low_pass_top and rig.low_pass_top < CUTS[0]:
        # What is just too faint to show is not too faint to bias the result.
        return replace(rig, low_pass_top=0.85 * rig.low_pass_top)
    # A filter can mimic a faint hump, and moves the fluid the other way. Where both are plausible, both are fitted.
    if not rig.resonances and (start := _hump(Residuals(plain))):
        ringing = plain.refitted(plain.problem.on(replace(plain.problem.rig, resonances=(start,))))
        if ringing.log_weight > filtered.log_weight - IN_THE_RUNNING:
            return replace(rig, resonances=_rig_of(ringing).resonances)
    return rig


def explaining_rig(peaks: tuple[Peak, ...]) -> Rig:
    """The plainest rig on which some fluid fits. Calibrations are left out, since a wrong one is a misfit too."""
    problem = peaks[0].problem.without(*Calibration)
    if lowest := rises_until(problem):
        problem = problem.on(replace(problem.rig, high_pass_bottom=lowest))
        peaks = compare(problem, ModelChoice("auto")).peaks
    plain = best(peaks).refitted(problem)
    if falls_to(problem) and (filtered := _filtered(plain, afresh=True)):
        return _rig_with_filter(filtered, plain)
    peak = _with_resonances(plain)
    # Several humps can mimic a filter, the plainer cause. Their priors were centred on what the record showed.
    bar = peak.log_weight - COST_OF_RESONANCE * (len(peak.problem.rig.resonances) - 1)
    if peak is not plain and (filtered := _filtered(plain, True, CUTS[:1])) and filtered.log_weight > bar:
        return _rig_with_filter(filtered, plain)
    is_smoothed, misses = _is_smoothed(peak), _misses(peak)
    filtered = _filtered(peak) if is_smoothed or misses or _bends(Residuals(peak)) else None
    # A misfit that only a narrower band cures, with no sign of smoothing, is better left to wider limits.
    if not filtered or not (is_smoothed or filtered.problem.rig.low_pass_top == CUTS[0]):
        return _rig_of(peak)
    rig = _rig_with_filter(filtered, plain)
    if is_smoothed or misses or filtered.log_weight >= peak.log_weight:
        return rig
    return replace(rig, low_pass_top=None)


def doubt_in(peak: Peak) -> float:
    """The relative variance of the bins' misfit, times the number of neighbouring bins that share it."""
    summary = peak.problem.summary
    bins = slice(summary.head.shape[1], None)
    counts = summary.counts[:, bins]
    misses = np.log(
        summary.own_powers[:, bins] / (counts * summary.nodes[S, bins] * peak.expected_powers[:, bins]) + 1e-9
    )
    if not misses.size:
        return 0.0
    variance = 1e-6
    while np.mean(misses**2 / (2 / counts + variance)) > 1:
        variance *= 1.2
    z = misses / np.sqrt(2 / counts + variance)
    shared = np.mean(variance / (2 / counts + variance))
    neighbours = np.clip((z[:, 1:] * z[:, :-1]).sum() / z.size / shared, 0.3, 0.85)
    # Both axes tend to miss alike, and the fit has absorbed the smoothest part.
    return float(2 * variance * (1 + neighbours) / (1 - neighbours))
