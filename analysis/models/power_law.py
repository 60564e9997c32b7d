"""A solvent with one or two power laws, as in cells, mucus and gels near their gel point."""

import math
from dataclasses import dataclass

import numpy as np

from ..conditions import Conditions
from ..fluid import FASTEST_MODE, Fluid, PowerLaw
from ..ladder import ABSENT, MODES, SOLVENT, Ladder
from ..priors import Normal, log_normal
from ..trajectory import Floats
from .base import FluidModel, Rank, Span, solvent_prior

MID_BAND = 0.03
"""In radians a frame. The modulus here is nearly independent of the exponent, unlike that at 1 rad/s."""
_STEP = 1e-6


def _logit(exponent: float) -> float:
    return math.log(exponent / (1 - exponent))


@dataclass(frozen=True)
class PowerLaws(FluidModel):
    """After the solvent, θ holds each law's ln |K| at mid-band and the logit of its exponent."""

    span: Span
    count: int = 1
    rank = Rank.PARAMETRIC

    @property
    def name(self) -> str:
        return "power-law"

    @property
    def odds(self) -> float:
        return 0.02 * 0.2 ** (self.count - 1)

    @property
    def _middle(self) -> float:
        return MID_BAND / self.span.interval

    def priors(self, conditions: Conditions) -> list[Normal]:
        priors = [solvent_prior(conditions), log_normal(10 * self._middle, 2.5, relative_to=0)]
        if self.count == 1:
            return [*priors, Normal(0.0, 1.2)]
        return [*priors, Normal(-1.0, 1.0), log_normal(1.0, 1.5, relative_to=1), Normal(1.0, 1.0)]

    def _law(self, log_size: float, logit: float) -> PowerLaw:
        exponent = 1 / (1 + math.exp(-min(max(logit, -12.0), 12.0)))
        return PowerLaw(math.exp(log_size) / self._middle**exponent, exponent)

    def theta_of(self, fluid: Fluid, drag_per_viscosity: float) -> Floats:
        theta = [math.log(fluid.solvent_viscosity * drag_per_viscosity)]
        for law in fluid.power_laws:
            theta += math.log(law.modulus * drag_per_viscosity * self._middle**law.exponent), _logit(law.exponent)
        return np.array(theta)

    def ladder(self, theta: Floats) -> Ladder:
        times = FASTEST_MODE * self.span.interval, 3 * self.span.duration
        # By law: at θ and at a slightly greater exponent, the logarithms of the springs and of the rates.
        modes = np.log([[self._law(s, e + h).modes(*times) for h in (0, _STEP)] for s, e in theta[1:].reshape(-1, 2)])
        own = np.zeros((self.count, 2, 2, self.count, modes.shape[-1]))
        for i, (at, above) in enumerate(modes):
            own[i, 0, 0, i], own[i, 1, :, i] = 1, (above - at) / _STEP
        logs = np.concatenate([[theta[0], ABSENT], modes[:, 0].transpose(1, 0, 2).ravel()])
        slopes = np.zeros((len(theta), len(logs)))
        slopes[0, SOLVENT], slopes[1:, MODES:] = 1, own.reshape(2 * self.count, -1)
        return Ladder(logs, slopes)

    def starts(self, simpler: Ladder, span: Span) -> list[Floats]:
        omega = self._middle * np.array([0.1, 1, 10])
        low, size, high = np.log(np.abs(simpler.stiffness(omega)[0] - simpler.plateau - 0.5j * omega * simpler.drag))
        solvent, logit = math.log(simpler.drag / 2), _logit(min(max((high - low) / math.log(100), 0.1), 0.9))
        if self.count == 1:
            return [np.array([solvent, size, logit])]
        return [np.array([solvent, size - 0.7, logit - 0.8, size - 0.7, logit + 0.8])]

    def fluid(self, theta: Floats, drag_per_viscosity: float) -> Fluid:
        laws = (self._law(size - math.log(drag_per_viscosity), logit) for size, logit in theta[1:].reshape(-1, 2))
        return Fluid(math.exp(theta[0]) / drag_per_viscosity, power_laws=tuple(laws))
