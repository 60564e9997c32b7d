"""95% limits from the profile of the posterior, which stay honest where it is far from Gaussian."""

import math
from dataclasses import dataclass

import numpy as np

from ..result import FURTHEST, Z95
from ..trajectory import Floats
from .posterior import Peak, Slopes

GAUSSIAN_BELOW = 0.04
"""A logarithm with a smaller standard deviation than this is taken to be Gaussian."""
MOST_FROM_PRIOR = 0.6
"""Nor does one count where the weak priors, rather than the data, supply more of the 1.92 that the cost rises by."""


@dataclass(frozen=True)
class Quantity:
    """The sum of the parameters whose logarithms are at `indices` of θ."""

    indices: tuple[int, ...]

    def log_and_gradient(self, theta: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(len(theta))
        logs = theta[list(self.indices)]
        total = float(np.logaddexp.reduce(logs))
        gradient[list(self.indices)] = np.exp(logs - total)
        return total, gradient

    def log_and_deviation(self, peak: Peak) -> tuple[float, float]:
        centre, gradient = self.log_and_gradient(peak.theta)
        return centre, math.sqrt(gradient @ peak.covariance @ gradient)


Reach = tuple[float | None, float | None]
"""How far the lower and upper limits lie from the peak, in Laplace standard deviations. `None` is no limit."""


def _held_at(peak: Peak, quantity: Quantity, target: float, deviation: float, start: Floats) -> tuple[Floats, float]:
    """The best θ that gives the quantity the logarithm `target`, and its cost."""
    posterior = peak.posterior
    stiffness = 1e3 / min(deviation, 0.5) ** 2

    def slopes(theta: Floats) -> Slopes:
        cost, gradient, information = posterior.slopes(theta)
        value, direction = quantity.log_and_gradient(theta)
        direction, miss = direction[posterior.free], value - target
        pull = stiffness * direction
        return cost + stiffness * miss**2 / 2, gradient + miss * pull, information + np.outer(pull, direction)

    held = posterior.descend(start, steps=25, tolerance=0.005, slopes=slopes)
    return held.theta, held.cost


def _reach(peak: Peak, quantity: Quantity, side: int) -> float | None:
    posterior = peak.posterior
    centre, deviation = quantity.log_and_deviation(peak)
    inner, outer = (0.0, 0.0), None
    distance, theta = min(Z95 * deviation, 1.0), peak.theta
    for _ in range(10):
        reached, cost = _held_at(peak, quantity, centre + side * distance, deviation, theta)
        z = math.sqrt(2 * max(cost - peak.cost, 0.0))
        if z < Z95:
            inner, theta = (distance, z), reached
        else:
            outer = (distance, min(z, 10.0))
        if abs(z - Z95) < 0.06:
            theta, distance = reached, distance * Z95 / z
            break
        if outer is not None:
            share = (Z95 - inner[1]) / (outer[1] - inner[1])
            distance = inner[0] + (outer[0] - inner[0]) * min(max(share, 0.15), 0.9)
        elif distance >= FURTHEST:
            return None
        else:
            distance = min(distance * min(1.05 * Z95 / max(z, 1e-9), 2.5), FURTHEST)
    from_prior = posterior.prior.weak_cost(theta) - posterior.prior.weak_cost(peak.theta)
    return None if from_prior > MOST_FROM_PRIOR else distance / deviation


def reach_of(peak: Peak, quantity: Quantity) -> Reach:
    # What a resonance's flank takes from the fluid is a product of loosely known factors, which is far from Gaussian.
    if quantity.log_and_deviation(peak)[1] < GAUSSIAN_BELOW and not peak.problem.rig.resonances:
        return Z95, Z95
    return _reach(peak, quantity, -1), _reach(peak, quantity, 1)
