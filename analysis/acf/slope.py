"""The conventional fit of a Newtonian fluid: the slope of ln A(τ) from A = 1 to 1/e, and equipartition."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..conditions import Conditions
from ..curves.curve import Curves
from ..curves.multitau import LAGS, WIDTHS
from ..errors import AnalysisError
from ..log_normal import LogNormal
from ..model import AxisModel, blurred_mode
from ..trajectory import Floats


def log_slope(positions: ArrayLike, rate: float, centred: bool = False) -> tuple[Floats, Floats]:
    """Smith et al.'s fit as printed, for many traces at once: each one's decay rate in 1/s, and its variance per axis.

    `positions` is (traces, frames, axes), without gaps. They are measured from their own mean, unless they are
    `centred` on the trap already. There are no intervals and no camera terms. The rate is NaN where A(Δt) ≤ 0.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    x = np.asarray(positions, dtype=np.float64)
    if x.ndim != 3 or x.shape[1] < 4 or not np.isfinite(x).all():
        raise AnalysisError("The slope fit needs an array of (traces, 4 or more frames, axes) without gaps.")
    x = np.ascontiguousarray(x.transpose(0, 2, 1))
    x = x if centred else x - x.mean(axis=2, keepdims=True)
    frames = x.shape[2]
    lags = np.arange(1, frames // 2 + 1)
    length = next_fast_len(frames + lags[-1], real=True)
    products = np.asarray(irfft((np.abs(np.asarray(rfft(x, length))) ** 2).sum(axis=1), length))
    variance = products[:, 0] / frames
    npaf = products[:, lags] / (frames - lags) / variance[:, None]
    in_range = np.logical_and.accumulate(npaf >= 1 / math.e, axis=1) | (lags == 1)
    logs = np.log(np.where(in_range, np.where(npaf > 0, npaf, np.nan), 1))
    return -rate * (logs @ lags) / (in_range @ lags.astype(np.float64) ** 2), variance / x.shape[1]


def _axis_slope(curves: Curves, axis: int, duty: float) -> tuple[AxisModel, float, float]:
    """The axis's motion, and the relative standard deviations of its stiffness and drag.

    Blur and noise change the ACF at lag 0 and scale the rest. So the line starts from the first lag, and its height
    at lag 0 is the variance without them.
    """
    acf, lags = curves.acf.value[:, axis], LAGS[curves.indices]
    count = max(2, int(np.logical_and.accumulate(acf >= acf[0] / math.e).sum()))
    if not acf[0] > acf[count - 1] > 0:
        raise AnalysisError("The autocorrelation does not decay over two frames or more, so it has no slope to fit.")
    acf, elapsed = acf[:count], lags[:count] - lags[0]
    by_logs = -WIDTHS[curves.indices[:count]] * elapsed
    by_logs /= -by_logs @ elapsed
    by_logs[0] = -by_logs.sum()
    decay = float(by_logs @ np.log(acf))
    if decay <= 0:
        raise AnalysisError("The autocorrelation does not decay, so it has no slope to fit.")
    lag_one, step = blurred_mode(decay, duty)
    amplitude = float(acf[0] * math.exp(decay * (lags[0] - 1)) / lag_one)

    def deviation(gradient: Floats) -> float:
        by_acf, by_msd = gradient / acf, np.zeros(len(lags) + 1)
        by_msd[:count], by_msd[-1] = -by_acf / 2, by_acf.sum()
        return math.sqrt(max(by_msd @ curves.covariance[axis] @ by_msd, 0))

    of_amplitude = np.eye(count)[0] + lags[0] * by_logs
    noise_variance = float(curves.variance[axis] - amplitude * (lag_one + step))
    model = AxisModel((amplitude,), (decay * curves.rate,), 1 / curves.rate, duty / curves.rate, noise_variance)
    return model, deviation(of_amplitude), deviation(of_amplitude + by_logs / decay)


def slope_fit(curves: Curves, conditions: Conditions, duty: float) -> tuple[list[LogNormal], tuple[AxisModel, ...]]:
    """Each axis's stiffness and then the drag, and the motion that they describe."""
    models, of_stiffness, of_drag = zip(
        *(_axis_slope(curves, i, duty) for i in range(len(curves.variance))), strict=True
    )
    stiffnesses = [conditions.thermal_energy / model.amplitudes[0] for model in models]
    log_drags = np.log(stiffnesses) - np.log([model.rates[0] for model in models])
    drag = LogNormal(math.exp(log_drags.mean()), math.hypot(*of_drag) / len(models))
    return [*map(LogNormal, stiffnesses, of_stiffness), drag], models
