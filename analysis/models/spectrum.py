"""A free relaxation spectrum: modes evenly spaced in ln τ, whose springs lie on a smooth curve."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conditions import Conditions
from ..ladder import ABSENT, MODES, PLATEAU, SOLVENT, Ladder
from ..priors import Normal
from ..trajectory import Floats
from .base import RELAXATION_TIME, FluidModel, Span, linear_ladder, solvent_prior
from .maxwell import MOST_MODES
from .power_law import MID_BAND

STEP = 0.92
"""In ln τ: 2.5 modes a decade."""
FASTEST = 0.1
"""The shortest time, in frames."""
ROUGHNESSES = (0.3, 0.03, 0.1, 1.0)
"""How much the slope of ln g may change from one mode to the next. The evidence weighs them."""


@dataclass(frozen=True)
class Spectrum(FluidModel):
    """After the solvent, θ holds the springs' logarithms from the fastest, and ln τ of the slowest.

    One that `ends` has a longest time of its own, near `longest`, with a spring that is free of the curve, as a
    polymer's is. Otherwise it runs on to `longest`, beyond the record.
    """

    interval: float
    longest: float
    ends: bool
    roughness: float = ROUGHNESSES[0]

    @classmethod
    def endless(cls, span: Span) -> "Spectrum":
        return cls(span.interval, 10 * span.duration, ends=False)

    @classmethod
    def ending_like(cls, simpler: Ladder, span: Span) -> "Spectrum":
        return cls(span.interval, min(max(1 / simpler.rates.min(), 3 * span.interval), span.duration), ends=True)

    @property
    def name(self) -> str:
        return "spectrum"

    @property
    def odds(self) -> float:
        return (0.12 if self.ends else 0.04) / len(ROUGHNESSES)

    @cached_property
    def _log_times(self) -> Floats:
        first, last = math.log(FASTEST * self.interval), math.log(self.longest)
        return np.linspace(first, last, math.ceil((last - first) / STEP) + 1)

    @cached_property
    def _layout(self) -> tuple[Floats, Floats]:
        n = len(self._log_times)
        offsets, slopes, share = np.zeros(2 + 2 * n), np.zeros((2 + n, 2 + 2 * n)), np.linspace(0, 1, n)
        offsets[PLATEAU], offsets[MODES + n :] = ABSENT, -self._log_times[0] * (1 - share)
        slopes[0, SOLVENT], slopes[1:-1, MODES : MODES + n], slopes[-1, MODES + n :] = 1, np.eye(n), -share
        return offsets, slopes

    def priors(self, conditions: Conditions) -> list[Normal]:
        """A level and a slope at mid-band, and from there outwards each spring continues the two before it."""
        n, times = len(self._log_times), self._log_times
        anchor = 1 + min(int(np.abs(times - math.log(self.interval / MID_BAND)).argmin()), n - 3)
        priors = [solvent_prior(conditions)]
        for i in range(1, n + 1):
            inwards = 1 if i < anchor else -1
            on_curve = {i + inwards: 2.0, i + 2 * inwards: -1.0}
            if i == anchor:
                priors.append(Normal(1.0 - times[i - 1], 2.5, {0: 1.0}))
            elif i == anchor + 1:
                priors.append(Normal(-0.4, 0.8, {anchor: 1.0}))
            elif self.ends and i == n:
                priors.append(Normal(0.5 + self.roughness, 0.7 + 3 * math.sqrt(self.roughness), on_curve))
            else:
                priors.append(Normal(0.0, self.roughness, on_curve))
        return [*priors, RELAXATION_TIME if self.ends else Normal(times[-1], 0.0)]

    def ladder(self, theta: Floats) -> Ladder:
        return linear_ladder(theta, *self._layout)

    def starts(self, simpler: Ladder, span: Span) -> list[Floats]:
        """Each of the simpler fit's modes, spread out so that it keeps its drag. Another spectrum stays as it is."""
        if len(simpler.rates) == len(self._log_times) > MOST_MODES:
            return [np.log(np.r_[simpler.drag, simpler.springs, 1 / simpler.rates[-1]])]
        apart = self._log_times[:, None] + np.log(simpler.rates)
        shares = np.exp(-np.logaddexp(2.5 * apart, 0)) + 1e-12
        springs = shares @ (simpler.springs / (shares * np.exp(apart)).sum(axis=0))
        return [np.r_[math.log(simpler.drag), np.log(springs), self._log_times[-1]]]

    def theta_like(self, ladder: Ladder, span: Span) -> Floats:
        """The smooth spectrum whose modulus is nearest to that of a known fluid."""
        from scipy.optimize import least_squares

        omega = np.geomspace(1 / span.duration, 10 / span.interval, 40)
        wanted, (start,) = ladder.stiffness(omega)[0], self.starts(ladder, span)

        def misses(free: Floats) -> Floats:
            logs = np.log(self.ladder(np.append(free, start[-1])).stiffness(omega)[0] / wanted)
            return np.r_[np.real(logs), np.imag(logs), 0.01 * np.diff(free[1:], 2)]

        return np.append(least_squares(misses, start[:-1], max_nfev=30).x, start[-1])
