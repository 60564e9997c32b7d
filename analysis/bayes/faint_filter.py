"""A filter that is too faint to be proved, but not too faint to bias the fluid.

To first order a filter only lowers the white term, as a longer exposure does. What is left bends the spectrum much as
inertia does, and moves the viscosity by about one standard error for each by which the bend shows. No test can catch
that in time. So the filter's strength joins the profile that sets the limits, at a price for there being one at all.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from ..conditions import Calibration
from ..result import Z95
from ..summary.record_summary import S
from ..trajectory import Floats
from .posterior import Part, Peak

LAGS = np.r_[0.0, np.geomspace(0.01, 0.3, 14)]
"""p in the gain 1 / (1 + p s), which is about the share of each position that is kept in the next."""
PRICE = 1.2
"""In log probability. It is the most that leaves the limits holding 90% at the worst strength."""
EVIDENT = 3.0
"""The log odds from which the user is told."""
SLACK = 0.01
"""By which a rounded exposure or filled gaps can lower the white term, in the problem's unit."""
USUAL_NOISE, USUAL_NOISE_AND_BLUR = 0.05, 0.5


@dataclass(frozen=True, eq=False)
class FaintFilter:
    peak: Peak
    """Behind the filter that moves the limits furthest."""
    reach: float
    """How far the profile goes on from there, in standard deviations."""
    odds: float
    """Of that filter against none, up to 1."""
    is_evident: bool


def _log_priors_of_noise(peak: Peak, thetas: Floats) -> Floats:
    """A filter has to be made up for by more noise or by less blur. Noise is never negative, and is mostly small."""
    conditions, places = peak.problem.conditions, peak.posterior.places
    if Calibration.NOISE in conditions.calibrations:
        return np.zeros(len(thetas))
    deviations = np.sqrt(peak.covariance.diagonal()[places[Part.NOISE]])
    noises, usual = thetas[:, places[Part.NOISE]], USUAL_NOISE
    if conditions.exposure is None:
        noises, usual = noises + (1 - np.sqrt(thetas[:, places[Part.DUTY]].clip(0, 1))) / 2, USUAL_NOISE_AND_BLUR
    logs = log_ndtr(noises / np.hypot(deviations, SLACK)) - np.log(usual + deviations + noises.clip(0))
    return logs.mean(axis=1)


def _behind_lags(peak: Peak) -> tuple[Floats, Floats]:
    """For each lag, the best θ and its log probability. One Gauss-Newton step serves: only the white term moves far."""
    problem, summary = peak.problem, peak.problem.summary
    variances, slopes = peak.variances
    slopes = slopes * (problem.weights / variances).ravel()
    ratios = summary.own_powers / (summary.counts * summary.nodes[S] * problem.unit * variances)
    ratios[:, : summary.head.shape[1]] = 1
    misses = (problem.weights * (ratios - 1)).ravel()
    gains = np.tile(1 / (1 + LAGS[:, None] * summary.frame_sines), summary.axes)
    left = misses + problem.weights.ravel() * (1 - gains)
    informations = peak.information + (slopes * (gains[:, None] ** 2 - 1)) @ slopes.T
    pulls = (gains * left - misses) @ slopes.T
    steps = np.linalg.solve(informations, pulls[..., None])[..., 0]
    thetas = np.tile(peak.theta, (len(LAGS), 1))
    thetas[:, peak.posterior.free] += steps
    return thetas, ((pulls * steps).sum(axis=1) - (left**2).sum(axis=1)) / 2 + _log_priors_of_noise(peak, thetas)


def faint_filter(peak: Peak) -> FaintFilter | None:
    """Nothing if the limits without a filter hold for every one that the record allows."""
    problem, places = peak.problem, peak.posterior.places
    # Only a simulation has no noise.
    if problem.rig.low_pass_top or peak.candidate.sluggish or problem.conditions.noise == 0:
        return None
    thetas, logs = _behind_lags(peak)
    logs -= logs[0] + PRICE * (LAGS > 0)
    squares = Z95**2 + 2 * (logs - logs.max())
    fluid = places[Part.FLUID]
    shifts = np.abs(thetas - peak.theta)[:, fluid] / np.sqrt(peak.covariance.diagonal()[fluid] + 1e-300)
    reaches = np.where(squares > 0, shifts.max(axis=1) + np.sqrt(squares.clip(0)), 0.0)
    furthest, is_evident = int(reaches.argmax()), bool(logs.max() > EVIDENT)
    if not furthest or not (is_evident or reaches[furthest] > Z95):
        return None
    odds = math.exp(min(logs[furthest], 0.0))
    return FaintFilter(replace(peak, theta=thetas[furthest]), math.sqrt(squares[furthest]), odds, is_evident)
