"""One axis's MSD and stiffness with the camera taken out, and everything that is uncertain about them."""

from dataclasses import dataclass, replace

import numpy as np

from ..conditions import Conditions
from ..curves import expected, scatter
from ..curves.curve import Curves, camera_axes
from ..errors import AnalysisError
from ..model import AxisModel
from ..notices import Caveat, Effect
from ..result import Z95, Result
from ..roles import STIFFNESSES
from ..trajectory import Complexes, Floats
from .fourier import Transform, transform_for

DISTURBANCES = {Effect.WANDER, Effect.DRIFT, Effect.LINE, Effect.GLITCHES, Effect.KNOCKS, Effect.STUCK}
"""What a fit takes out, and the curves may still hold."""
NOISE, FAST_MODE, DISTURBANCE, EXPOSURE, STIFFNESS = CAUSES = range(5)
"""The rows of an axis's `shifts`."""
RESOLVED = 2.0
"""The fastest decay per frame that the first lags still show as a curve."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The true MSD at each lag, iω times its Fourier transform, and the stiffness."""

    msd: Floats
    response: Complexes
    stiffness: float


@dataclass(frozen=True, eq=False)
class CorrectedAxis:
    """Errors are of the vector (true MSD at each lag, stiffness)."""

    transform: Transform
    readings: tuple[Reading, Reading]
    """The best, and one that allows no mode too fast to resolve. They differ by what is unknown within one frame."""
    covariance: Floats
    """From chance."""
    shifts: Floats
    """Rows of one standard deviation each, from calibrations and the like. All axes share their causes."""


def exposure_doubt(decay: float) -> float:
    """The relative standard deviation of a mode's amplitude when the exposure is not known.

    From no exposure to a full one it changes by (λΔt)² / 12, and a fit takes the middle. Both ends are common.
    """
    return min(decay**2 / 24, 1)


def _unfilmed(model: AxisModel, lags: Floats) -> Floats:
    """The MSD without a camera, and then the variance."""
    amplitudes = np.array(model.amplitudes)
    return np.r_[-2 * np.expm1(-np.outer(lags * model.interval, model.rates)) @ amplitudes, amplitudes.sum()]


def _spline_error(model: AxisModel, curves: Curves, transform: Transform) -> tuple[Floats, Complexes]:
    """What the linear steps get wrong for a known model: in (MSD, variance), and in the MSD's transform."""
    found = transform.unblur @ np.r_[expected.msd(model, curves.indices), model.autocovariance(0)]
    exact = 2 / (1 + 1j * np.outer(transform.omega, 1 / np.array(model.rates))) @ np.array(model.amplitudes)
    return found - _unfilmed(model, transform.lags), transform.fourier @ found[:-1] - exact


def _filmed(curves: Curves, axis: int, result: Result | None) -> Floats:
    """The MSD and then the variance, along one of the trap's axes, where alone Eq. 5 holds."""
    filmed = np.r_[curves.msd.value[:, axis], curves.variance[axis]]
    if result and result.rotation:
        # What this adds to one axis it takes from the other.
        for model, sign in ((result.axes[axis], 1), (camera_axes(result)[axis], -1)):
            filmed += sign * np.r_[expected.msd(model, curves.indices), expected.variance(model, curves.frames)]
    return filmed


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


def _perhaps_a_fast_mode(fitted: AxisModel, first_msd: float, conditions: Conditions) -> float:
    """The variance of a mode that could be hiding in a fitted noise, since within one frame the two look alike.

    That is suspected where the noise exceeds its calibration, or is over a quarter of the motion between frames.
    Blur hides a further part of such a mode, for which more is allowed where the calibration points to one.
    """
    duty = fitted.exposure / fitted.interval
    if conditions.noise is not None and conditions.exposure is not None:
        return max(fitted.noise_variance - conditions.noise**2, 0) * (1 + 4 * duty)
    noise_variance = fitted.noise_variance
    if conditions.exposure is None:
        # This much of it may only be undoing a blur that the fit assumed.
        noise_variance -= float(replace(fitted, exposure=0.0).autocovariance(0) - fitted.autocovariance(0))
    return noise_variance * float(np.clip(8 * noise_variance / first_msd - 1, 0, 1)) * (1 + duty)


def _fitted_stiffness(result: Result, axis: int) -> tuple[float, float]:
    """And its standard deviation."""
    stiffness = result.conditions.thermal_energy / sum(result.axes[axis].amplitudes)
    # A plateau counts as the fluid's, and a bead without a trap has no stiffness.
    if (estimate := result.parameters.get(STIFFNESSES[axis])) is None:
        return 0.0, 0.0
    stiffness = estimate.value or stiffness
    if estimate.precision is None:
        return stiffness, max(stiffness, (estimate.high or 0) - stiffness) / Z95
    return stiffness, stiffness * estimate.precision / Z95


def corrected_axis(curves: Curves, axis: int, conditions: Conditions, result: Result | None) -> CorrectedAxis:
    """A calibration is used where there is one that the fit does not contradict."""
    result = result if result and result.axes else None
    codes = {note.code for note in (*result.warnings, *result.corrections)} if result else set()
    filmed = _filmed(curves, axis, result)
    per_noise = np.r_[np.full(len(filmed) - 1, 2.0), 1.0]
    denoise, shifts = np.eye(len(filmed)), np.zeros((len(CAUSES), len(filmed)))

    if conditions.noise is not None and conditions.exposure is not None and Caveat.NOISE_MISMATCH not in codes:
        conditions.check_rate(curves.rate)
        fastest = scatter.FASTEST
        exposure, noise_variance = conditions.exposure, conditions.noise**2
        shifts[NOISE] = 2 * conditions.noise_uncertainty * noise_variance * per_noise
    elif result:
        # Whatever is faster than the fit's modes is in its noise already.
        fastest = max(RESOLVED, 1.5 * max(result.axes[axis].rates) / curves.rate)
        exposure, noise_variance = result.axes[axis].exposure, result.axes[axis].noise_variance
        denoise[:, :-1] -= np.outer(per_noise, _noise_sensitivity(curves, axis, result.axes[axis]))
        shifts[FAST_MODE] = _perhaps_a_fast_mode(result.axes[axis], filmed[0], conditions) * per_noise
    else:
        raise AnalysisError("Moduli need the exposure and the tracking noise, or a fit that has estimated them.")
    if result and codes & DISTURBANCES:
        surplus = filmed[:-1] - expected.msd(result.axes[axis], curves.indices)
        if Effect.WANDER in codes or (surplus > 3 * curves.msd.error[:, axis]).any():
            shifts[DISTURBANCE, :-1] = surplus

    duty = round(min(exposure * curves.rate, 1.0), 4)
    transform = transform_for(tuple(curves.indices.tolist()), duty)
    noise_free = filmed - noise_variance * per_noise
    true, sensitivity, shifts = transform.unblur @ noise_free, transform.unblur @ denoise, shifts @ transform.unblur.T
    if true[-1] <= 0 or true[:-1].max() <= 0:
        raise AnalysisError("The positions vary no more than the tracking noise does, so they give no moduli.")
    if result and conditions.exposure is None:
        fitted = result.axes[axis]
        doubt = np.array([exposure_doubt(rate / curves.rate) for rate in fitted.rates]) * fitted.amplitudes
        shifts[EXPOSURE] = _unfilmed(replace(fitted, amplitudes=tuple(doubt)), transform.lags)

    # The last entry of the errors turns from the variance into the stiffness.
    stiffness, by_variance = None if Caveat.STIFFNESS_MISMATCH in codes else conditions.stiffness_of(axis), 0.0
    if result and shifts[DISTURBANCE].any():
        stiffness, shifts[STIFFNESS, -1] = _fitted_stiffness(result, axis)
    elif stiffness is not None:
        shifts[STIFFNESS, -1] = stiffness * conditions.stiffness_uncertainty
    else:
        # Taking out the mean and a drift lowers the variance, by about twice its own relative variance.
        unseen = 1 if result and result.deborah_is_lower_bound else 2 * curves.covariance[axis, -1, -1] / true[-1] ** 2
        shifts[STIFFNESS, -1] = conditions.thermal_energy / true[-1] * min(unseen, 1 / Z95)
        by_variance = -conditions.thermal_energy / true[-1] ** 2
    sensitivity[-1] *= by_variance
    shifts[:STIFFNESS, -1] *= by_variance

    def reading(fastest_mode: float) -> Reading:
        """A spline cannot follow a rise within one frame. Its error on a like curve of known modes is taken off."""
        alike = scatter.smooth_model(noise_free[:-1], curves.indices, curves.frames, duty, fastest_mode)
        in_time, in_frequency = _spline_error(alike, curves, transform)
        by_equipartition = conditions.thermal_energy / max(true[-1] - in_time[-1], true[-1] / 2)
        return Reading(
            (true - in_time)[:-1],
            transform.fourier @ true[:-1] - in_frequency,
            by_equipartition if stiffness is None else stiffness,
        )

    covariance = sensitivity @ curves.covariance[axis] @ sensitivity.T
    return CorrectedAxis(transform, (reading(fastest), reading(RESOLVED)), covariance, shifts)
