"""The motion of a trapped bead as a camera sees it: independent exponential modes, blurred, plus white noise."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .compiled import helper, kernel
from .conditions import Conditions
from .errors import AnalysisError
from .fluid import Fluid
from .ladder import Ladder, normal_modes
from .trajectory import Floats

WEAKEST_TRAP = 1e-14
"""N/m. It stands for no trap: in water it takes three weeks to pull a bead back."""


@kernel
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


@helper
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
        ladder = fluid.ladder(conditions.drag_per_viscosity, 1 / rate)
        camera = 1 / rate, conditions.exposure or 0.0, (conditions.noise or 0.0) ** 2
        return cls.in_ladder(ladder, stiffness or WEAKEST_TRAP, conditions.thermal_energy, *camera)

    @classmethod
    def in_ladder(cls, ladder: Ladder, stiffness: float, thermal_energy: float, *camera: float) -> "AxisModel":
        """`camera` is the interval, the exposure and the noise variance."""
        amplitudes, rates, _, _ = normal_modes(ladder.logs, ladder.slopes, float(stiffness))
        return cls(tuple((amplitudes * thermal_energy).tolist()), tuple(rates.tolist()), *camera)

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
        modes = mode_spectrum(lag_one, -np.expm1(-decays), s)
        return 2 * self.interval * (half_step + modes.sum(axis=-1))
