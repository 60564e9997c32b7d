"""The motion of a trapped bead as a camera sees it: independent exponential modes, blurred, plus white noise."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from .conditions import Conditions
from .errors import AnalysisError
from .fluid import Fluid
from .trajectory import Floats


@njit(cache=True, nogil=True, error_model="numpy")
def normal_modes(stiffness: float, drags: Floats, times: Floats, amplitudes: Floats, rates: Floats) -> None:
    """Fill in ⟨x(t) x(0)⟩ / kB T = Σ Aᵢ exp(−λᵢ t) for the solvent's drag, `drags[0]`, and the Maxwell modes after it.

    Diagonalises Γ^-½ K Γ^-½ by Jacobi rotations, which unlike LAPACK keep a slow rate accurate beside a fast one.
    """
    n = len(drags)
    m = np.zeros((n, n))
    v = amplitudes  # the eigenvectors' first components
    v[:] = 0.0
    v[0] = 1.0
    m[0, 0] = stiffness / drags[0]
    for i in range(1, n):
        spring = drags[i] / times[i - 1]
        m[0, 0] += spring / drags[0]
        m[i, i] = spring / drags[i]
        m[0, i] = m[i, 0] = -spring / math.sqrt(drags[0] * drags[i])
    for _ in range(30):
        diagonal = True
        for p in range(n):
            for q in range(p + 1, n):
                off = m[p, q]
                if off * off <= 1e-30 * abs(m[p, p] * m[q, q]):
                    continue
                diagonal = False
                z = (m[q, q] - m[p, p]) / (2 * off)
                t = math.copysign(1.0, z) / (abs(z) + math.sqrt(1 + z * z))
                c = 1 / math.sqrt(1 + t * t)
                s = t * c
                m[p, p] -= t * off
                m[q, q] += t * off
                m[p, q] = m[q, p] = 0.0
                for r in range(n):
                    if r != p and r != q:
                        m[r, p], m[r, q] = c * m[r, p] - s * m[r, q], s * m[r, p] + c * m[r, q]
                        m[p, r], m[q, r] = m[r, p], m[r, q]
                v[p], v[q] = c * v[p] - s * v[q], s * v[p] + c * v[q]
        if diagonal:
            break
    for i in range(n):
        rates[i] = m[i, i]
        amplitudes[i] = v[i] ** 2 / (drags[0] * rates[i])


@njit(cache=True, nogil=True, error_model="numpy")
def blurred_mode(decay: float, duty: float) -> tuple[float, float]:
    """For a unit mode with λΔt = `decay`, exposed for `duty` of a frame: its lag-1 covariance, and lag 0 minus that.

    These are S e^−λΔt and F − S e^−λΔt, in forms that neither overflow for a fast mode nor cancel for a slow one.
    """
    u = decay * duty
    if u < 0.02:
        log_lag_one = u * u / 12 - u**4 / 1440 - decay
        one_minus_f = u / 3 - u * u / 12 + u**3 / 60 - u**4 / 360 + u**5 / 2520
    else:
        log_lag_one = 2 * math.log(-math.expm1(-u) / u) + u - decay
        one_minus_f = 1 - 2 * (u + math.expm1(-u)) / (u * u)
    return math.exp(log_lag_one), -math.expm1(log_lag_one) - one_minus_f


@njit(cache=True, nogil=True, error_model="numpy", inline="always")
def mode_spectrum(lag_one: Any, leak: Any, s: Any) -> Any:
    """A mode's spectrum above its white part (lag 0 minus lag 1), with `leak` = 1 − e^−λΔt and s = 4 sin²(ω/2)."""
    return lag_one * leak * (2 + leak - s) / (leak * leak + (1 - leak) * s)


@dataclass(frozen=True)
class AxisModel:
    """⟨x(t) x(0)⟩ = Σ `amplitudes` exp(−`rates` t), filmed every `interval` with an `exposure` and white noise."""

    amplitudes: tuple[float, ...]
    rates: tuple[float, ...]
    interval: float
    exposure: float = 0.0
    noise_variance: float = 0.0
    """May be negative in a fit, where it also takes up an exposure that is not known."""

    @classmethod
    def of(cls, fluid: Fluid, stiffness: float, conditions: Conditions, rate: float) -> "AxisModel":
        """The model for a known fluid. An unknown exposure or noise counts as zero."""
        if conditions.drag_per_viscosity is None:
            raise AnalysisError("The motion in a given fluid depends on the bead's radius: give one.")
        drags = np.array([fluid.solvent_viscosity, *(mode.viscosity for mode in fluid.modes)])
        times = np.array([mode.relaxation_time for mode in fluid.modes], dtype=np.float64)
        amplitudes, rates = np.empty(len(drags)), np.empty(len(drags))
        normal_modes(float(stiffness), drags * conditions.drag_per_viscosity, times, amplitudes, rates)
        return cls(
            tuple((amplitudes * conditions.thermal_energy).tolist()),
            tuple(rates.tolist()),
            1 / rate,
            conditions.exposure or 0.0,
            (conditions.noise or 0.0) ** 2,
        )

    @property
    def slowest_time(self) -> float:
        return 1 / min(self.rates)

    def frame_terms(self) -> tuple[Floats, Floats, float]:
        """Each mode's λΔt and lag-1 covariance, and half the mean squared step between frames."""
        decays = np.array(self.rates) * self.interval
        terms = np.array([blurred_mode(decay, self.exposure / self.interval) for decay in decays])
        lag_one, steps = np.array(self.amplitudes) * terms.T
        return decays, lag_one, float(steps.sum()) + self.noise_variance

    def autocovariance(self, lags: ArrayLike) -> Floats:
        """Of the frames, at whole numbers of frames."""
        _, lag_one, half_step = self.frame_terms()
        return lag_one.sum() + half_step - self.msd(lags) / 2

    def msd(self, lags: ArrayLike) -> Floats:
        """The frames' mean squared displacement, at whole numbers of frames."""
        decays, lag_one, half_step = self.frame_terms()
        lags = np.abs(np.asarray(lags, dtype=np.float64))
        grown = -np.expm1(-np.maximum(lags - 1, 0)[..., None] * decays) @ lag_one
        return np.where(lags > 0, 2 * (half_step + grown), 0.0)

    def spectrum(self, frequencies: ArrayLike) -> Floats:
        """The frames' one-sided power spectral density in m²/Hz, aliasing included."""
        decays, lag_one, half_step = self.frame_terms()
        s = 4 * np.sin(np.pi * self.interval * np.asarray(frequencies, dtype=np.float64)[..., None]) ** 2
        modes = mode_spectrum.py_func(lag_one, -np.expm1(-decays), s)  # pyright: ignore[reportFunctionMemberAccess]
        return 2 * self.interval * (half_step + modes.sum(axis=-1))
