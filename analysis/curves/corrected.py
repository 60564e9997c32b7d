"""One axis's MSD and stiffness with the camera taken out, and everything that is uncertain about them."""

from dataclasses import dataclass, replace

import numpy as np

from ..bayes.intervals import Z95
from ..conditions import Conditions
from ..errors import AnalysisError
from ..model import AxisModel
from ..result import Result
from ..trajectory import Floats
from . import expected, scatter
from .curve import Curves, camera_axes
from .transform import Transform, transform_for

DISTURBANCES = {"drift", "line", "glitches", "stuck"}
"""What a fit takes out, and curves of an uncleaned record still hold."""
NOISE, DISTURBANCE, EXPOSURE, STIFFNESS = CAUSES = range(4)
"""The rows of an axis's `shifts`."""


@dataclass(frozen=True, eq=False)
class CorrectedAxis:
    """Errors are of the vector (true MSD at each lag, stiffness)."""

    transform: Transform
    msd: Floats
    stiffness: float
    covariance: Floats
    """From chance."""
    shifts: Floats
    """Rows of one standard deviation each, from calibrations and the like. All axes share their causes."""
    lookalike: AxisModel
    """A physical curve close to this one, on which the method's own error can be measured. Time is in frames."""
    lookalike_msd: Floats
    """Its MSD after filming and correction."""
    fitted_noise_share: float
    """Of the MSD at the first lag. Zero if the noise was given."""


def true_msd(model: AxisModel, frames: Floats) -> Floats:
    return -2 * np.expm1(-np.outer(frames * model.interval, model.rates)) @ np.array(model.amplitudes)


def exposure_doubt(decay: float) -> float:
    """The relative standard deviation of a mode's amplitude when the exposure is not known.

    From no exposure to a full one it changes by (λΔt)² / 12, and a fit takes the middle.
    """
    return min(decay**2 / 24, 1) / Z95


def _noise_sensitivity(curves: Curves, axis: int, model: AxisModel) -> Floats:
    """How a fitted noise variance follows the MSD's chance errors: as that of the best possible fit to the MSD does."""
    columns = [np.full(len(curves.indices), 2.0)]
    for rate in model.rates:
        mode = replace(model, amplitudes=(1.0,), rates=(rate,), noise_variance=0.0)
        msd = expected.msd(mode, curves.indices)
        columns += [msd, expected.msd(replace(mode, rates=(1.001 * rate,)), curves.indices) - msd]
    error = curves.msd.error[:, axis]
    correlation = curves.covariance[axis, :-1, :-1] / np.outer(error, error) + 1e-9 * np.eye(len(error))
    whiten = np.linalg.inv(np.linalg.cholesky(correlation)) / error
    design = whiten @ np.column_stack(columns)
    norms = np.linalg.norm(design, axis=0) + 1e-300
    return np.linalg.pinv(design / norms, rtol=1e-6)[0] / norms[0] @ whiten


def _fitted_stiffness(result: Result, axis: int) -> tuple[float, float]:
    """And its standard deviation."""
    stiffness = result.conditions.thermal_energy / sum(result.axes[axis].amplitudes)
    estimate = result.parameters[f"stiffness_{'xy'[axis]}"]
    if estimate.precision is None:
        return stiffness, max(stiffness, (estimate.high or 0) - stiffness) / Z95
    return stiffness, stiffness * estimate.precision / Z95


def corrected_axis(curves: Curves, axis: int, conditions: Conditions, result: Result | None) -> CorrectedAxis:
    """A calibration is used where there is one that the fit does not contradict."""
    fitted = result.axes[axis] if result and result.axes else None
    codes = {note.code for note in (*result.warnings, *result.corrections)} if result and fitted else set()
    filmed = np.r_[curves.msd.value[:, axis], curves.variance[axis]]
    if result and fitted and result.rotation:
        # Eq. 5 holds along the trap's axes. What this adds to one camera axis it takes from the other.
        for model, sign in ((fitted, 1), (camera_axes(result)[axis], -1)):
            filmed += sign * np.r_[expected.msd(model, curves.indices), expected.variance(model, curves.frames)]
    size = len(filmed)
    per_noise = np.r_[np.full(size - 1, 2.0), 1.0]
    fitted_noise_share = 0.0
    denoise, shifts = np.eye(size), np.zeros((len(CAUSES), size))

    if conditions.noise is not None and conditions.exposure is not None and "noise_mismatch" not in codes:
        exposure, noise_variance = conditions.exposure, conditions.noise**2
        shifts[NOISE] = 2 * conditions.noise_uncertainty * noise_variance * per_noise
    elif fitted:
        exposure, noise_variance = fitted.exposure, fitted.noise_variance
        fitted_noise_share = 2 * noise_variance / filmed[0]
        denoise[:, :-1] -= np.outer(per_noise, _noise_sensitivity(curves, axis, fitted))
    else:
        raise AnalysisError("Moduli need the exposure and the tracking noise, or a fit that has estimated them.")
    if exposure * curves.rate > 1.02:
        raise AnalysisError(f"An exposure of {exposure * 1e3:.3g} ms is longer than a frame at {curves.rate:.4g} Hz.")

    disturbed = False
    if fitted and codes & {"wander", *DISTURBANCES}:
        surplus = filmed[:-1] - expected.msd(fitted, curves.indices)
        if disturbed := "wander" in codes or bool((surplus > 3 * curves.msd.error[:, axis]).any()):
            shifts[DISTURBANCE, :-1] = surplus

    duty = round(min(exposure * curves.rate, 1.0), 4)
    transform = transform_for(tuple(curves.indices.tolist()), duty)
    unblur = np.eye(size)
    unblur[:-1, :-1], unblur[-1, :-1] = transform.sharpen, transform.blur_loss @ transform.sharpen
    noise_free = filmed - noise_variance * per_noise
    true = unblur @ noise_free
    if true[-1] <= 0 or true[:-1].max() <= 0:
        raise AnalysisError("The positions vary no more than the tracking noise does, so they give no moduli.")
    lookalike = scatter.smooth_model(noise_free[:-1], curves.indices, curves.frames, duty)
    sensitivity, shifts = unblur @ denoise, shifts @ unblur.T
    if fitted and conditions.exposure is None:
        doubt = np.array([exposure_doubt(rate / curves.rate) for rate in fitted.rates]) * fitted.amplitudes
        shifts[EXPOSURE] = np.r_[true_msd(replace(fitted, amplitudes=tuple(doubt)), transform.lags), doubt.sum()]

    # The last entry turns from the variance into the stiffness.
    given = None if "stiffness_mismatch" in codes else conditions.stiffness_of(axis)
    by_variance = 0.0
    if result and fitted and disturbed:
        stiffness, shifts[STIFFNESS, -1] = _fitted_stiffness(result, axis)
    elif given:
        stiffness, shifts[STIFFNESS, -1] = given, given * conditions.stiffness_uncertainty
    else:
        stiffness = conditions.thermal_energy / true[-1]
        by_variance = -stiffness / true[-1]
        # Taking out the mean and a drift lowers the variance, by about twice its own relative variance.
        unseen = 2 * curves.covariance[axis, -1, -1] / true[-1] ** 2
        shifts[STIFFNESS, -1] = stiffness * (
            1 / Z95 if result and result.deborah_is_lower_bound else min(unseen, 1 / Z95)
        )
    sensitivity[-1] *= by_variance
    shifts[:STIFFNESS, -1] *= by_variance
    covariance = sensitivity @ curves.covariance[axis] @ sensitivity.T
    lookalike_msd = transform.sharpen @ expected.msd(lookalike, curves.indices)
    return CorrectedAxis(
        transform, true[:-1], stiffness, covariance, shifts, lookalike, lookalike_msd, fitted_noise_share
    )
