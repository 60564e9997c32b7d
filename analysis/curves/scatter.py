"""How much a measured MSD scatters, with the correlation between its lags.

The MSD at a lag is a weighted sum over the periodogram, whose values are independent, each with the spectrum S as its
standard deviation. So Cov(a, b) = (2 / πN) ∫ S² Hₐ H_b dν. S comes from a smooth curve through the MSD itself: any
sum of decaying modes, which is all that a passive linear fluid can produce.
"""

from functools import lru_cache

import numpy as np

from ..model import AxisModel
from ..trajectory import Floats
from . import expected
from .kernels import Indices
from .multitau import LAGS, WIDTHS

NODES_PER_E_FOLD = 48
FASTEST = 32.0
"""The fastest decay per frame among the modes."""


@lru_cache(maxsize=4)
def unit_modes(octaves: int, duty: float) -> tuple[Floats, Floats]:
    """Decays per frame from the fastest that shows to the record's length, and their MSDs at `LAGS` as columns."""
    decays = 2.0 ** np.arange(np.log2(FASTEST), -octaves, -0.5)
    indices = np.flatnonzero(2.0**octaves >= LAGS)
    return decays, np.column_stack([expected.msd(AxisModel((1.0,), (d,), 1.0, duty), indices) for d in decays])


def smooth_model(
    msd: Floats, indices: Indices, frames: int, duty: float | None = None, fastest: float = FASTEST
) -> AxisModel:
    """A sum of modes that follows the MSD, with one frame as the unit of time.

    With the exposure's `duty`, the MSD is taken to be free of noise. Without, the modes are fully blurred and white
    noise is added, which between them can mimic any camera.
    """
    from scipy.optimize import nnls

    if msd.max() <= 0:
        return AxisModel((0.0,), (1.0,), 1.0)
    exposure = 1.0 if duty is None else duty
    decays, columns = unit_modes(frames.bit_length(), exposure)
    decays, columns = decays[decays <= fastest], columns[:, decays <= fastest]
    white = np.full(len(indices), 2.0)
    # A line or a periodic gap can put the MSD near zero at some lags, which must not take all the weight.
    size = np.maximum.accumulate(np.maximum(np.abs(msd), 1e-9 * msd.max()))
    weights = 1 / (size * np.sqrt(LAGS[indices]))
    design = np.column_stack([columns[indices], white][: 2 if duty is None else 1]) * weights[:, None]
    norms = np.linalg.norm(design, axis=0)
    solution = nnls(design / norms, msd * weights, maxiter=50 * len(norms))[0] / norms
    amplitudes, noise_variance = solution[: len(decays)], solution[len(decays) :].sum()
    used = (amplitudes > 0) | (decays == decays[0])
    return AxisModel(tuple(amplitudes[used]), tuple(decays[used]), 1.0, exposure, noise_variance)


@lru_cache(maxsize=4)
def _responses(octaves: int) -> tuple[Floats, Floats, Floats]:
    """Frequencies ν in radians a frame, each lag's H(ν), and the weight of S(ν) in what its blocks alias."""
    nu = np.pi * np.exp(-(np.arange((octaves + 3) * np.log(2) * NODES_PER_E_FOLD) + 0.5) / NODES_PER_E_FOLD)
    lags, widths = (values[2.0**octaves >= LAGS, None] for values in (LAGS, WIDTHS))
    passed = (np.sin(widths * nu / 2) / (widths * np.sin(nu / 2))) ** 2
    return nu, 2 * (1 - passed * np.cos(lags * nu)), 2 * passed * (1 - passed) * nu / NODES_PER_E_FOLD


def covariance(model: AxisModel, indices: Indices, pairs: Floats, samples: int, frames: int) -> Floats:
    """Of the MSD at `indices`, each from `pairs` pairs of frames, and, in the last row and column, of the variance."""
    nu, responses, aliased = _responses(frames.bit_length())
    lags, widths = LAGS[indices], WIDTHS[indices]

    def spectrum(nu: Floats) -> Floats:
        return model.spectrum(nu / (2 * np.pi * model.interval)) / (2 * model.interval)

    power, scale = spectrum(nu), 2 / (np.pi * samples)
    about_mean = 1 - np.sinc(nu * frames / (2 * np.pi)) ** 2
    loadings = np.vstack([responses[indices], about_mean]) * (power * np.sqrt(scale * nu / NODES_PER_E_FOLD))
    result = loadings @ loadings.T

    # The record's ends have no partner at a lag. For a slow mode that leaves fewer independent steps; for a fast one
    # it weighs the ends differently from the variance, and the more so the longer the lag.
    msd = expected.msd(model, indices)
    ends = np.minimum.outer(lags, lags) / (2 * frames) / np.outer(1 - lags / frames, 1 - lags / frames)
    result[:-1, :-1] *= 1 + ends

    # Independent from lag to lag: what the blocks alias, and which pairs the gaps happen to leave.
    own = scale * (aliased @ power)[indices] * spectrum(np.minimum(1.5 * np.pi / widths, np.pi))
    unpaired = np.maximum(widths**2 / pairs - widths / (samples * (1 - (lags + widths) / frames)), 0)
    result[np.diag_indices(len(lags))] += own + np.where(widths == 1, 2 * msd**2 * unpaired, 0)
    return result


def allan_scatter(model: AxisModel, levels: Indices, steps: Floats) -> Floats:
    """The relative standard deviation of an Allan variance from `steps` steps between block means."""
    widths = np.ldexp(1.0, levels)
    next_but_one = expected.block_msd(model, 2 * widths, widths) - expected.block_msd(model, widths, widths)
    correlation = next_but_one / np.maximum(4 * expected.allan_variance(model, levels), 1e-300) - 0.5
    return np.sqrt(2 * (1 + 2 * correlation**2) / steps)
