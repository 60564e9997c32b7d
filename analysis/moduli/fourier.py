"""The linear steps from a filmed MSD to moduli, as matrices that depend only on the lags. Time is in frames.

Between its lags the true MSD is a cubic spline that starts at the origin.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..curves.multitau import LAGS, WIDTHS
from ..trajectory import Complexes, Floats

OVERSAMPLING = 12
PER_DECADE = 10
HIGHEST = 2.0
"""Radians a frame. Nearer to the Nyquist frequency, the result would rest on what happens within one frame."""
FADE_CENTRE, FADE_WIDTH = 11.0, 3.0
"""In radians of ωt. Later lags add noise but no signal at ω; fading them out this gently biases by under 0.1%."""


@dataclass(frozen=True, eq=False)
class Transform:
    lags: Floats
    omega: Floats
    unblur: Floats
    """From the noise-free filmed MSD, with the variance after it, to the true ones. Also undoes the blocks."""
    fourier: Complexes
    """From the true MSD to iω times its Fourier transform."""

    def convolution(self, curve: Floats) -> Floats:
        """The matrix of g ↦ ∫₀ᵗ g(t − u) d curve(u), for a g that is zero at the origin and linear between lags."""
        from scipy.interpolate import CubicSpline

        knots = np.r_[0.0, self.lags]
        integral = CubicSpline(knots, np.r_[0.0, curve]).antiderivative()
        by_slope = -np.diff(integral(np.maximum(self.lags[:, None] - knots, 0)), axis=1) / np.diff(knots)
        return -np.diff(by_slope, axis=1, append=0)


def _triangle() -> tuple[Floats, Floats]:
    """Gauss nodes and weights for an average over 0..1 that is weighted by 1 − u."""
    nodes, weights = np.polynomial.legendre.leggauss(3)
    return (nodes + 1) / 2, weights * (1 - nodes) / 2


@lru_cache(maxsize=8)
def transform_for(indices: tuple[int, ...], duty: float) -> Transform:
    """For the cascade's lags at `indices`, filmed with an exposure of `duty` frames."""
    from scipy.interpolate import CubicSpline
    from scipy.special import ndtr

    lags, widths = LAGS[list(indices)], WIDTHS[list(indices)]
    knots = np.r_[0.0, lags]
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:])

    # Filming averages the MSD over a triangle of lags, and takes off its average over the exposure itself.
    nodes, weights = _triangle()
    reach = np.sqrt(widths**2 - 1 + duty**2)
    within_exposure = weights @ spline(duty * nodes)
    around = spline(lags + np.outer(nodes, reach)) + spline(lags - np.outer(nodes, reach))
    filming = np.eye(len(knots))
    filming[:-1, :-1] = np.tensordot(weights / 2, around, axes=1) - within_exposure
    filming[-1, :-1] = -within_exposure / 2

    # The exact transform of the oversampled curve, taken as linear between its points.
    highest, lowest = HIGHEST / lags[0], (FADE_CENTRE + 2.5 * FADE_WIDTH) / lags[-1]
    omega = highest / 10 ** (np.arange(PER_DECADE * np.log10(highest / lowest))[::-1] / PER_DECADE)
    times = np.interp(np.arange(len(lags) * OVERSAMPLING + 1) / OVERSAMPLING, np.arange(len(knots)), knots)
    phase = np.outer(omega, (times[1:] + times[:-1]) / 2)
    fade = ndtr((FADE_CENTRE - phase) / FADE_WIDTH) / ndtr(FADE_CENTRE / FADE_WIDTH)
    size = fade * np.sinc(np.outer(omega, np.diff(times)) / (2 * np.pi))
    rises = np.diff(spline(times), axis=0)
    fourier = (size * np.cos(phase)) @ rises - 1j * ((size * np.sin(phase)) @ rises)
    return Transform(lags, omega, np.linalg.inv(filming).astype(np.float64), fourier)
