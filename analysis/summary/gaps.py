"""Missing frames, by expectation-maximisation.

The Kalman smoother puts each gap's conditional mean in its place. That takes a known share of the power from each
frequency, and the coefficient there then counts for that much less than one. The slope of the likelihood is the same as
if the filter had stepped over the gaps. The smoother runs on a free mixture of modes, so it favours no fluid model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, idct, next_fast_len

from ..kalman import DiagonalForm, conditional_mean
from ..trajectory import Floats
from .spectrum_cells import bin_starts, squared_sines

DRAWS = 4
ONE_DRAW_BELOW = 0.02
"""The share of missing frames up to which a single simulated path measures their effect well enough."""
DECAYS: Floats = 2.0 * 0.5 ** np.arange(15, dtype=np.float64)
LONG_GAP = 16
FEWEST_PAIRS = 0.1


@dataclass(frozen=True, eq=False)
class Filling:
    coefficients: Floats
    """The cosine transform, with the conditional mean in the gaps."""
    kept: Floats
    """The share of each coefficient that the gaps left."""
    draw: Floats
    """The series with one plausible path through each gap."""

    @cached_property
    def mixture(self) -> DiagonalForm:
        return _fit_mixture(self.coefficients, self.kept)


def interpolated(x: Floats) -> Floats:
    seen = np.flatnonzero(~np.isnan(x))
    return np.interp(np.arange(len(x)), seen, x[seen])


def share_in_long_gaps(missing: NDArray[np.bool_]) -> float:
    runs = np.diff(np.flatnonzero(~missing)) - 1
    return float(runs[runs > LONG_GAP].sum()) / len(missing)


def too_sparse(missing: NDArray[np.bool_]) -> bool:
    """Whether so few positions are adjacent that the motion within a few frames, which fills the gaps, is unknown."""
    if not missing.any():
        return False
    pairs = np.count_nonzero(~(missing[1:] | missing[:-1]))
    return bool(pairs < FEWEST_PAIRS * len(missing) * (1 - share_in_long_gaps(missing)))


def _mode_spectra(decays: Floats, s: Floats) -> Floats:
    leaks = -np.expm1(-decays)[:, None]
    return leaks * (2 - leaks) / (leaks**2 + (1 - leaks) * s)


def _fit_mixture(coefficients: Floats, kept: Floats) -> DiagonalForm:
    from scipy.optimize import nnls

    n = len(coefficients)
    s = squared_sines(n)
    starts = np.unique(np.array(bin_starts(2, n, max(n / 24, 4), 0.3), dtype=int))
    counts = np.add.reduceat(kept, starts)
    centres = np.add.reduceat(s * kept, starts) / counts
    observed = np.add.reduceat(coefficients**2 * s, starts) / counts
    unit = observed.mean() + 1e-60
    observed = observed / unit + 1e-9
    decays = DECAYS[n * DECAYS > 0.5]
    shapes = _mode_spectra(decays, centres)
    # Each mode may come with up to 90% of its level at the Nyquist frequency taken off: blur does that.
    floors = 0.9 * _mode_spectra(decays, np.array([4.0]))
    design = (np.vstack([shapes - floors, np.ones_like(centres)]) * centres).T
    expected = np.maximum(observed, np.convolve(observed, np.ones(3) / 3, "same"))
    weights = np.zeros(len(decays) + 1)
    for _ in range(3):
        scale = np.sqrt(counts) / expected
        scaled = design * scale[:, None]
        norms = np.linalg.norm(scaled, axis=0)
        weights = nnls(scaled / norms, observed * scale, maxiter=1000)[0] / norms
        expected = design @ weights
    amplitudes = weights[:-1] * unit
    used = amplitudes > 0
    return DiagonalForm(decays[used], amplitudes[used], float(weights[-1] * unit - amplitudes @ floors[:, 0]))


def _running_mean(values: Floats) -> Floats:
    """Over up to 32 neighbours on each side, and fewer at low frequencies, where the spectrum changes faster."""
    k = np.arange(len(values))
    reach = np.minimum(2 + k // 4, 32)
    low, high = np.maximum(k - reach, 0), np.minimum(k + reach + 1, len(values))
    sums = np.concatenate([[0.0], np.cumsum(values)])
    return (sums[high] - sums[low]) / (high - low)


def _expect(x: Floats, mixture: DiagonalForm, noise: Floats) -> Filling:
    n, padded = len(x), noise.shape[1]
    spectrum = mixture.white + mixture.amplitudes @ _mode_spectra(mixture.decays, squared_sines(padded))
    # What the smoother gets wrong on simulated paths with the same gaps is what it cannot know on the real one.
    paths = np.asarray(idct(noise * np.sqrt(spectrum), norm="ortho"))[:, :n]
    smoothed = conditional_mean(np.column_stack([x, *paths]), mixture).T
    errors = paths - smoothed[1:]
    lost = _running_mean((np.asarray(dct(errors, n=padded, norm="ortho")) ** 2).mean(axis=0) / spectrum)
    lost = lost[np.arange(n) * padded // n]
    kept = np.maximum(1 - lost * (np.isnan(x).sum() / lost.sum()), 0.02)
    return Filling(np.asarray(dct(smoothed[0], norm="ortho")), kept, smoothed[0] + errors[0])


def fill(x: Floats, previous: Filling | None, random: np.random.Generator) -> Filling:
    """Fill one detrended axis. One step from the `previous` segment's mixture suffices, as its errors average out."""
    share = float(np.isnan(x).mean())
    noise = random.standard_normal((1 if share < ONE_DRAW_BELOW else DRAWS, next_fast_len(len(x), real=True) or len(x)))
    if previous is None:
        line = interpolated(x)
        previous = Filling(np.asarray(dct(line, norm="ortho")), np.full(len(x), 1 - share), line)
        for _ in range(min(int(share > 0.005) + round(20 * share), 10)):
            previous = _expect(x, previous.mixture, noise)
    return _expect(x, previous.mixture, noise)
