"""A random force that does not come from heat, as in a living cell."""

import math

import numpy as np

from ..ladder import Ladder
from ..priors import log_normal
from ..summary.record_summary import BLOCK, RecordSummary
from ..trajectory import Floats

BRIEFEST = 5
"""Frames. A force that is white through the whole band is the same as a higher temperature."""


def rough_level(ladder: Ladder, thermal_energy: float) -> float:
    """Ten times the thermal force's at 1 rad/s."""
    return 20 * thermal_energy * float(ladder.stiffness(np.ones(1))[0].imag[0])


class ActiveForce:
    """Its spectrum is level / (1 + ω²τ²)^m. θ holds ln τ, ln m, and ln of the level along each axis."""

    def __init__(self, summary: RecordSummary, rate: float, level: float, unit: float) -> None:
        self._omega, self._scale = summary.omegas * rate, rate / (summary.nodes[BLOCK] * unit)
        along_y = [log_normal(1.0, 1.0, relative_to=2)] * (summary.axes - 1)
        time = log_normal(0.5, 2.0, floor=BRIEFEST / rate)
        self.priors = [time, log_normal(1.0, 0.35), log_normal(level, 3.0), *along_y]

    def variances(self, theta: Floats, ladder: Ladder, traps: Floats, of_motion: Floats, of_own: Floats) -> Floats:
        """(axes, nodes). Fills in the slopes in the fluid's parameters, the duty and each ln k; and those in θ."""
        force, slopes = ladder.stiffness(self._omega)
        response, order = 1 / (traps[:, None] + force), math.exp(theta[1])
        squares = (self._omega * math.exp(theta[0])) ** 2
        variances = np.exp(theta[2:, None] - order * np.log1p(squares)) * np.abs(response) ** 2 * self._scale
        each = np.eye(len(traps))[:, :, None] * variances
        of_motion[: len(slopes)] = -2 * (slopes[:, None] * response).real * variances
        of_motion[-len(traps) :] = -2 * traps[:, None] * response.real * each
        of_own[0], of_own[1] = -2 * order * squares / (1 + squares) * variances, -order * np.log1p(squares) * variances
        of_own[2:] = each
        return variances
