"""A filter or a resonance that is too faint to be proved, but not too faint to bias the fluid.

To first order a filter only lowers the white term, as a longer exposure does. What is left bends the spectrum much as
inertia does, and moves the viscosity by about one standard error for each by which the bend shows. So does a broad
hump. No test can catch that in time, so their strengths join the profile that sets the limits, each at a price.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from ..conditions import Calibration
from ..result import Z95
from ..trajectory import Floats
from .posterior import Part, Peak
from .residuals import Residuals

LAGS = np.r_[0.0, np.geomspace(0.01, 0.3, 14)]
"""p in the gain 1 / (1 + p s), which is about the share of each position that is kept in the next."""
LEAST_PRICE, MOST_PRICE = 0.7, 8.0
"""In log probability. The least is what holds 90% in water at the worst strength of a filter. The most widens the
limits of under 1% of clean records, and is also that of a hump, which may lie anywhere."""
CENTRES, QUALITY = np.geomspace(0.03, 3, 16)[:, None], 2.5
"""Of the humps, as tan(ω/2). A narrower one shows before it does harm."""
EVIDENT = 4.0
"""The log odds from which the user is told of a filter."""
SLACK = 0.01
"""By which a rounded exposure or filled gaps can lower the white term, in the problem's unit."""
USUAL_NOISE, USUAL_NOISE_AND_BLUR = 0.05, 0.5


@dataclass(frozen=True, eq=False)
class FaintFault:
    peak: Peak
    """With the fault at the strength that moves the limits furthest."""
    reach: float
    """How far the profile goes on from there, in standard deviations."""
    odds: float
    """Of that strength against none, up to 1."""
    is_evident: bool


def _shifts(peak: Peak, thetas: Floats) -> Floats:
    """Of the fluid's parameter that moves most, in its standard deviations."""
    fluid = peak.posterior.places[Part.FLUID]
    return (np.abs(thetas - peak.theta)[:, fluid] / np.sqrt(peak.covariance.diagonal()[fluid] + 1e-300)).max(axis=1)


def _furthest(peak: Peak, thetas: Floats, logs: Floats) -> FaintFault | None:
    """Among fits with these log odds. Nothing if the peak's own limits hold for them all."""
    is_evident = bool(logs.max() > EVIDENT)
    reaches = np.sqrt((Z95**2 + 2 * (logs - logs.max(initial=0))).clip(0))
    ends = np.where(reaches > 0, _shifts(peak, thetas) + reaches, 0.0)
    at = int(ends.argmax())
    if not (ends[at] > Z95 or is_evident):
        return None
    return FaintFault(replace(peak, theta=thetas[at]), float(reaches[at]), math.exp(min(logs[at], 0)), is_evident)


def _moved(peak: Peak, steps: Floats) -> Floats:
    thetas = np.tile(peak.theta, (len(steps), 1))
    thetas[:, peak.posterior.free] += steps
    return thetas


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


def faint_filter(peak: Peak) -> FaintFault | None:
    """One Gauss-Newton step serves for each lag: only the white term moves far, and the spectrum is linear in that."""
    problem = peak.problem
    # Only a simulation has no noise.
    if problem.rig.low_pass_top or peak.candidate.sluggish or problem.conditions.noise == 0:
        return None
    residuals = Residuals(peak)
    misses, slopes = residuals.misses, residuals.slopes
    gains = np.tile(1 / (1 + LAGS[:, None] * problem.summary.frame_sines), problem.summary.axes)
    dents = problem.weights.ravel() * (1 - gains)
    informations = peak.information + (slopes * (gains[:, None] ** 2 - 1)) @ slopes.T
    # On this record, and on one that the fit matches exactly.
    left = np.stack([misses + dents, dents], axis=1)
    pulls = (gains[:, None] * left - [misses, 0 * misses]) @ slopes.T
    steps = np.linalg.solve(informations, pulls.transpose(0, 2, 1)).transpose(0, 2, 1).astype(float)
    deviances, visibilities = ((left**2).sum(axis=2) - (pulls * steps).sum(axis=2)).T
    thetas = _moved(peak, steps[:, 0])
    logs = _log_priors_of_noise(peak, thetas) - deviances / 2
    # Where the fluid can mimic a filter, chance alone would open the limits wide. So the price grows with the factor
    # by which a free filter would multiply the fluid's variance.
    factors = 1 + _shifts(peak, _moved(peak, steps[:, 1])) ** 2 / visibilities.clip(1e-12)
    return _furthest(peak, thetas[1:], (logs - logs[0] - (LEAST_PRICE * factors).clip(None, MOST_PRICE))[1:])


def faint_hump(peak: Peak) -> FaintFault | None:
    """Along all axes alike. One along a single axis shows against the other."""
    if not peak.problem.feels_vibration or peak.problem.conditions.noise == 0:
        return None
    residuals = Residuals(peak)
    _, scores, moves = residuals.sizes(residuals.humps(CENTRES, QUALITY)[:, None])
    logs = scores.clip(0) ** 2 / 2 - MOST_PRICE
    if not 2 * logs.max() > -(Z95**2):
        return None
    beyond = np.linspace(0, Z95, 6)[:, None]
    steps = ((scores + beyond)[..., None] * moves).reshape(-1, moves.shape[1])
    return _furthest(peak, _moved(peak, steps), (logs - beyond**2 / 2).ravel())
