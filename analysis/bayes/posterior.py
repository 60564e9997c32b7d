"""One candidate's posterior: its density, its peak and its evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..conditions import Conditions
from ..model import AxisModel, normal_modes
from ..summary.record_summary import RecordSummary
from ..trajectory import Floats
from .candidates import Candidate, Prior
from .likelihood import NOISE, PER_AXIS, STIFFNESS, axis_cost, cost_and_slopes, own_start

Slopes = tuple[float, Floats, Floats]
LONGEST_STEP = 2.0


class Posterior:
    """Costs are negative logarithms of densities. θ holds every parameter, and derivatives only the `free` ones."""

    def __init__(
        self, summary: RecordSummary, rate: float, conditions: Conditions, candidate: Candidate, unit: float
    ) -> None:
        self.summary, self.rate, self.conditions, self.candidate, self.unit = summary, rate, conditions, candidate, unit
        prior = self._prior = Prior.of(candidate, conditions, summary.axes, rate, unit)
        self.free = np.flatnonzero(prior.spreads)
        self._whiten = prior.mixing[self.free] / prior.spreads[self.free, None]
        self._centres = prior.centres[self.free] / prior.spreads[self.free]
        self._pull = self._whiten[:, self.free].T
        self._precision = self._pull @ self._pull.T
        self._units = np.array([1 / rate, conditions.thermal_energy / unit, 1 / unit])
        self._data = summary.counts, summary.own_powers / unit, summary.head / math.sqrt(unit)

    def completed(self, theta: Floats) -> Floats:
        """With the fixed parameters at their values, and the prior's median in place of NaN."""
        return np.where((self._prior.spreads == 0) | np.isnan(theta), self._prior.centres, theta)

    def slopes(self, theta: Floats) -> Slopes:
        cost, gradient, information = cost_and_slopes(
            theta, self.free, self.candidate.modes, self._units, self.summary.nodes, *self._data
        )
        z = self._whiten @ theta - self._centres
        return cost + float(z @ z) / 2, gradient + self._pull @ z, information + self._precision

    def weak_prior_cost(self, theta: Floats) -> float:
        z = self._whiten @ theta - self._centres
        return float(z * z @ self._prior.weak[self.free]) / 2

    def expected_powers(self, theta: Floats) -> Floats:
        """(axes, nodes): the variance of a coefficient, in m²."""
        variances = np.empty_like(self.summary.counts)
        for axis, data in enumerate(zip(*self._data, variances, strict=True)):
            axis_cost(theta, self.candidate.modes, axis, self._units, self.summary.nodes, *data)
        return variances * self.unit

    def axis_model(self, theta: Floats, axis: int) -> AxisModel:
        modes = self.candidate.modes
        own = own_start(modes, axis)
        drags, times = np.exp(theta[[0, *range(1, 2 * modes, 2)]]), np.exp(theta[2 : 2 * modes + 1 : 2])
        amplitudes, rates = np.empty(modes + 1), np.empty(modes + 1)
        normal_modes(math.exp(theta[own + STIFFNESS]), drags, times, amplitudes, rates)
        return AxisModel(
            tuple((amplitudes * self.conditions.thermal_energy).tolist()),
            tuple(rates.tolist()),
            1 / self.rate,
            math.sqrt(min(max(theta[own_start(modes, 0) - 1], 0), 1)) / self.rate,
            float(theta[own + NOISE]) * self.unit,
        )

    def descend(
        self, theta: Floats, steps: int = 80, tolerance: float = 1e-4, slopes: Callable[[Floats], Slopes] | None = None
    ) -> "Peak":
        """Fisher scoring, damped where a step fails, until less than `tolerance` is left to gain."""
        slopes = slopes or self.slopes
        cost, gradient, information = slopes(theta)
        if not cost < math.inf:
            # A negative noise variance that suited another model can make this one's spectrum negative.
            theta, noises = theta.copy(), slice(own_start(self.candidate.modes, 0) + NOISE, None, PER_AXIS)
            theta[noises] = np.abs(theta[noises])
            cost, gradient, information = slopes(theta)
        identity, damping, shortening = np.eye(len(self.free)), 0.0, 1.0
        for _ in range(steps if cost < math.inf else 0):
            step = np.linalg.solve(information + damping * identity, -gradient)
            while (longest := np.abs(step).max()) > LONGEST_STEP:
                damping = max(damping * 3, 0.05 * longest)
                step = np.linalg.solve(information + damping * identity, -gradient)
            step *= shortening
            slope = float(gradient @ step)
            if -slope < 2 * tolerance:
                break
            trial = theta.copy()
            trial[self.free] += step
            found = slopes(trial)
            if found[0] < cost:
                # The slope at the far end shows when the information misjudges the curvature along the step.
                stretch = slope / min(slope - float(found[1] @ step), slope / 2)
                theta, (cost, gradient, information) = trial, found
                damping, shortening = damping / 4, min(1.0, shortening * min(max(stretch, 0.5), 2.0))
            else:
                damping, shortening = max(damping * 3, 0.3), shortening / 2
        return Peak(self, theta, float(cost), information)

    def refined(self, start: Floats, tolerance: float = 1e-4) -> "Peak":
        return self.descend(self.completed(start), tolerance=tolerance).ordered()

    def normalisation(self) -> float:
        return float(np.log(self._prior.spreads[self.free]).sum())


@dataclass(frozen=True, eq=False)
class Peak:
    posterior: Posterior
    theta: Floats
    cost: float
    information: Floats

    @property
    def candidate(self) -> Candidate:
        return self.posterior.candidate

    @cached_property
    def covariance(self) -> Floats:
        return np.asarray(np.linalg.inv(self.information), dtype=np.float64)

    @cached_property
    def log_weight(self) -> float:
        """The evidence by Laplace's method, with the prior odds."""
        if not self.cost < math.inf:
            return -math.inf
        occam = np.linalg.slogdet(self.information)[1] / 2 + self.posterior.normalisation()
        return self.candidate.log_odds - self.cost - float(occam)

    def ordered(self) -> "Peak":
        """With the modes numbered from the fastest."""
        modes = self.candidate.modes
        if modes < 2:
            return self
        order = np.arange(len(self.theta))
        pairs = order[1 : 1 + 2 * modes].reshape(modes, 2)
        pairs[:] = pairs[np.argsort(self.theta[pairs[:, 1]])]
        free = order[self.posterior.free]
        free = np.searchsorted(self.posterior.free, free)
        return Peak(self.posterior, self.theta[order], self.cost, self.information[np.ix_(free, free)])
