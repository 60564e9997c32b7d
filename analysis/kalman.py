"""The Kalman filter and smoother on the diagonal form of the model: AR(1) modes plus a white term of either sign."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .compiled import kernel, summing_kernel
from .model import AxisModel
from .trajectory import Floats

# A mode that forgets within a frame has a huge amplitude that the white term cancels. Slowing it to this decay keeps
# its covariance at lags 0 and 1 and changes lag 2 by 1e-7 of lag 1.
FASTEST_DECAY = 16.0
LANES = 32


@dataclass(frozen=True, eq=False)
class DiagonalForm:
    decays: Floats
    amplitudes: Floats
    white: float

    @classmethod
    def of(cls, model: AxisModel) -> "DiagonalForm":
        decays, lag_one, half_step = model.frame_terms()
        decays = np.minimum(decays, FASTEST_DECAY)
        return cls(decays, lag_one * np.exp(decays), half_step - float(lag_one @ np.expm1(decays)))


@kernel
def run_filter(
    y: Floats, decays: Floats, amplitudes: Floats, white: float, until_steady: bool
) -> tuple[int, Floats, Floats, Floats]:
    """Filter the columns of `y`, which share their gaps, from the stationary state.

    Returns the number of frames done, and for each the prediction, its variance F and the gain P·1 / F.
    """
    frames, series = y.shape
    n = len(decays)
    phi = np.exp(-decays)
    fresh = -amplitudes * np.expm1(-2 * decays)
    p = np.diag(amplitudes)
    state = np.zeros((series, n))
    predictions, variances, gains = np.empty((frames, series)), np.empty(frames), np.empty((frames, n))
    gain = np.zeros(n)
    f, steady = 0.0, False
    for t in range(frames):
        seen = not math.isnan(y[t, 0])
        if not (steady and seen):
            f = white + p.sum()
            steady = seen
            for i in range(n):
                total = 0.0
                for j in range(n):
                    total += p[i, j]
                steady = steady and abs(total / f - gain[i]) <= 1e-13 * abs(gain[i])
                gain[i] = total / f
            learnt = f if seen else 0.0
            for i in range(n):
                for j in range(n):
                    p[i, j] = phi[i] * phi[j] * (p[i, j] - learnt * (gain[i] * gain[j]))
                p[i, i] += fresh[i]
        variances[t] = f
        for i in range(n):
            gains[t, i] = gain[i]
        for c in range(series):
            prediction = 0.0
            for i in range(n):
                prediction += state[c, i]
            predictions[t, c] = prediction
            error = y[t, c] - prediction if seen else 0.0
            for i in range(n):
                state[c, i] = phi[i] * (state[c, i] + gain[i] * error)
        if steady and until_steady:
            return t + 1, predictions, variances, gains
    return frames, predictions, variances, gains


@summing_kernel
def _steady_squares(y: Floats, phi: tuple[float, ...], gain: tuple[float, ...], memory: int, span: int) -> float:
    """Σ innovation² over the last `LANES` × `span` frames, for a gain that has converged.

    One recursion would wait on its own last step. Here the stretches run side by side, each started `memory` frames
    early, by when the filter has forgotten its start. Tuples tell the compiler the number of modes.
    """
    state = np.zeros((len(phi), LANES))
    squares = np.zeros(LANES)
    tile = np.empty((64, LANES))
    first = len(y) - LANES * span
    for begin in range(-memory, span, len(tile)):
        steps = min(len(tile), span - begin)
        for lane in range(LANES):
            stretch = y[first + lane * span + begin :]
            for t in range(steps):
                tile[t, lane] = stretch[t]
        for t in range(steps):
            counted = 1.0 if begin + t >= 0 else 0.0
            for lane in range(len(squares)):
                error = tile[t, lane]
                for i in range(len(phi)):
                    error -= state[i, lane]
                for i in range(len(phi)):
                    state[i, lane] = phi[i] * (state[i, lane] + gain[i] * error)
                squares[lane] += counted * error * error
    return squares.sum()


@kernel
def _smooth_back(y: Floats, phi: Floats, predictions: Floats, variances: Floats, gains: Floats) -> Floats:
    filled = y.copy()
    series, n = y.shape[1], len(phi)
    r = np.zeros((series, n))
    for t in range(len(y) - 1, -1, -1):
        seen = not math.isnan(y[t, 0])
        for c in range(series):
            later = 0.0
            for i in range(n):
                r[c, i] *= phi[i]
                later += gains[t, i] * r[c, i]
            if seen:
                u = (y[t, c] - predictions[t, c]) / variances[t] - later
                for i in range(n):
                    r[c, i] += u
            else:
                filled[t, c] = predictions[t, c] + variances[t] * later
    return filled


def conditional_mean(series: Floats, form: DiagonalForm) -> Floats:
    """Zero-mean series (columns) with the gaps of the first replaced by what the other frames lead one to expect."""
    _, *forward = run_filter(series, form.decays, form.amplitudes, form.white, False)
    return _smooth_back(series, np.exp(-form.decays), *forward)


def _residuals(y: Floats, form: DiagonalForm) -> tuple[Floats, Floats]:
    _, predictions, variances, _ = run_filter(y[:, None].copy(), form.decays, form.amplitudes, form.white, False)
    return y - predictions[:, 0], variances


def _directly(y: Floats, form: DiagonalForm) -> float:
    errors, variances = _residuals(y, form)
    return -0.5 * float(np.nansum(np.log(2 * np.pi * variances) + errors**2 / variances))


def innovations(positions: ArrayLike, model: AxisModel) -> Floats:
    """Each frame's prediction error over its standard deviation: white with unit variance if the model is right."""
    errors, variances = _residuals(np.asarray(positions, dtype=np.float64), DiagonalForm.of(model))
    return errors / np.sqrt(variances)


def log_likelihood(positions: ArrayLike, model: AxisModel) -> float:
    """Of one axis, measured from the trap's centre, with NaN in the gaps."""
    y = np.ascontiguousarray(positions, dtype=np.float64)
    form = DiagonalForm.of(model)
    if len(y) > 4096:
        probe = np.zeros((len(y) // 8, 1))
        settled, _, variances, gains = run_filter(probe, form.decays, form.amplitudes, form.white, True)
        if settled < len(probe):
            # The state forgets at half the rate at which the gain converges: to 10⁻⁶ in as many frames.
            memory = settled + 16
            span = (len(y) - memory) // LANES
            squares = _steady_squares(y, tuple(np.exp(-form.decays)), tuple(gains[settled - 1]), memory, span)
            if not math.isnan(squares):
                variance = float(variances[settled - 1])
                steady = LANES * span * math.log(2 * math.pi * variance) + squares / variance
                return _directly(y[: -LANES * span], form) - steady / 2
    return _directly(y, form)
