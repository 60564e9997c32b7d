"""What a model predicts for each curve, with the same averaging as the correlator applies to the data."""

from collections.abc import Sequence

import numpy as np

from ..model import AxisModel, mode_spectrum
from ..trajectory import Floats
from .kernels import Indices
from .multitau import LAGS, WIDTHS
from .welch import Bins


def _block_gain(decays: Floats, widths: Floats) -> Floats:
    """Each mode's covariance between neighbouring block means, over that between neighbouring frames."""
    widths = widths[..., None]
    return (np.expm1(-widths * decays) / (widths * np.expm1(-decays))) ** 2


def block_msd(model: AxisModel, lags: Floats, widths: Floats) -> Floats:
    """The MSD averaged over all pairs of frames between two blocks of `widths` frames that are `lags` frames apart."""
    decays, lag_one, half_step = model.frame_terms()
    left = _block_gain(decays, widths) * np.exp(-(lags - widths)[..., None] * decays)
    return 2 * (half_step + (1 - left) @ lag_one)


def msd(model: AxisModel, indices: Indices) -> Floats:
    return block_msd(model, LAGS[indices], WIDTHS[indices])


def variance(model: AxisModel, frames: int) -> float:
    """About the record's own mean, which hides part of a slow mode."""
    decays, lag_one, half_step = model.frame_terms()
    leak = -np.expm1(-decays)
    shared = 2 * (frames * leak + np.expm1(-frames * decays)) / (frames * leak) ** 2
    return float(half_step * (1 - 1 / frames) + (1 - 1 / frames - shared) @ lag_one)


def allan_variance(model: AxisModel, levels: Indices) -> Floats:
    widths = 2.0 ** np.arange(levels.max(initial=0) + 1)
    half_msd = block_msd(model, widths, widths) / 2
    within_block = np.cumsum(widths * half_msd) / widths - half_msd
    return (half_msd - within_block)[levels]


def spectrum(model: AxisModel, parts: Sequence[Bins]) -> Floats:
    """One-sided, in m²/Hz. Block means are again a sum of exponential modes and a white term."""
    decays, lag_one, _ = model.frame_terms()
    levels = np.array([bins.level for bins in parts], dtype=np.intp)
    widths = np.ldexp(1.0, levels)
    gains, half_steps = _block_gain(decays, widths), allan_variance(model, levels)
    points = [np.empty(0)]
    for bins, width, gain, half_step in zip(parts, widths, gains, half_steps, strict=True):
        s = 4 * np.sin(np.pi * bins.cycles[:, None]) ** 2
        modes = mode_spectrum(lag_one * gain, -np.expm1(-width * decays), s)
        points.append(2 * model.interval * width * bins.average(half_step + modes.sum(axis=1)))
    return np.concatenate(points)
