"""One candidate's posterior: its density, its peak and its evidence."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property

import numpy as np

from ..ladder import Ladder
from ..model import AxisModel
from ..models.base import FluidModel
from ..priors import Normal, Prior, known, log_normal
from ..trajectory import Floats
from .active_force import ActiveForce
from .likelihood import thermal_cost
from .problem import Problem
from .response import DELAY
from .rig import Added, Factor, HighPass, LowPass, Noise, Resonance, Swing, Wander
from .sluggishness import Sluggishness

Slopes = tuple[float, Floats, Floats]
Start = Mapping[Hashable, Floats]
"""Parameters by their `Part`, or by a resonance's number. What is left out starts at its prior's centre."""
LONGEST_STEP = 2.0
ODDS_OF_WANDER = 0.6
ODDS_OF_SLUGGISHNESS = 0.7
UNKNOWN_DUTY = known(0.5, 0.255)
"""The square of the exposure's share of the frame, so that ±2 SD span none to all of it."""


class Part(StrEnum):
    FLUID = auto()
    DUTY = auto()
    STIFFNESS = auto()
    NOISE = auto()
    WANDER = auto()
    SWING = auto()
    SLUGGISHNESS = auto()
    INERTIA = auto()
    LOW_PASS = auto()
    HIGH_PASS = auto()
    ACTIVITY = auto()
    DRIVE = auto()


@dataclass(frozen=True)
class Candidate:
    model: FluidModel
    wander: bool = False
    sluggish: bool = False

    @property
    def name(self) -> str:
        return self.model.name + "+wander" * self.wander


def _stiffness_prior(problem: Problem, axis: int) -> Normal:
    conditions = problem.conditions
    if (stiffness := conditions.stiffness_of(axis)) is None:
        return log_normal(1e-6, 5.0)
    if stiffness:
        return known(math.log(stiffness), conditions.stiffness_uncertainty)
    # A trap this weak holds the bead only far beyond where it went.
    return known(math.log(1e-4 * conditions.thermal_energy / np.trace(problem.summary.covariance)))


class Posterior:
    """Costs are negative logarithms of densities. θ holds every parameter, and derivatives only the `free` ones."""

    def __init__(self, problem: Problem, candidate: Candidate) -> None:
        self.problem, self.candidate = problem, candidate
        summary, conditions, unit = problem.summary, problem.conditions, problem.unit
        self.terms: dict[Hashable, Added] = {Part.NOISE: Noise(summary, conditions, unit)}
        if candidate.wander:
            self.terms[Part.WANDER] = Wander(summary, problem.rate, unit)
        if problem.rig.swing:
            self.terms[Part.SWING] = Swing(summary, *problem.rig.swing, unit)
        if candidate.sluggish:
            self.terms[Part.SLUGGISHNESS] = Sluggishness(summary)
        self.terms |= {number: Resonance(summary, start, unit) for number, start in enumerate(problem.rig.resonances)}
        self._factors: dict[Part, Factor] = {Part.INERTIA: problem.inertia} if problem.inertia else {}
        if problem.rig.low_pass_top:
            self._factors[Part.LOW_PASS] = LowPass(summary)
        if problem.rig.high_pass_bottom:
            self._factors[Part.HIGH_PASS] = HighPass(summary, problem.rig.high_pass_bottom)
        exposure = conditions.exposure
        blocks = {
            Part.FLUID: candidate.model.priors(conditions),
            Part.DUTY: [UNKNOWN_DUTY if exposure is None else known(min(exposure * problem.rate, 1) ** 2)],
            Part.STIFFNESS: [_stiffness_prior(problem, axis) for axis in range(summary.axes)],
            **{part: term.priors for part, term in self.terms.items()},
            **{part: factor.priors for part, factor in self._factors.items()},
        }
        level = problem.rig.activity
        self._activity = ActiveForce(summary, problem.rate, level, unit) if level else None
        if self._activity:
            blocks[Part.ACTIVITY] = self._activity.priors
        if problem.response:
            blocks[Part.DRIVE] = problem.response.priors(conditions, problem.rate)
        self.prior = Prior(list(blocks.values()))
        self.free, self.places, end = self.prior.free, {}, 0
        for part, block in blocks.items():
            self.places[part], end = slice(end, end + len(block)), end + len(block)
        self._own = slice(self.places[Part.DUTY].start, self.places[Part.STIFFNESS].stop)

    def theta_of(self, start: Start) -> Floats:
        theta = self.prior.centres.copy()
        if self.problem.response:
            theta[self.places[Part.DRIVE]][DELAY] = self.problem.response.rough_delay
        for part, values in (dict(enumerate(self.problem.rig.resonances)) | dict(start)).items():
            if part in self.places and len(values) == len(theta[self.places[part]]):
                theta[self.places[part]] = values
        return np.where(self.prior.fixed, self.prior.centres, theta)

    def evaluate(self, theta: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The likelihood's cost and gradient, each node's variance in the problem's unit, and the variances' slopes."""
        problem, places = self.problem, self.places
        slopes, gradient = np.zeros((len(theta), *problem.summary.counts.shape)), np.zeros(len(theta))
        added = sum(term.variances(theta[places[part]], slopes[places[part]]) for part, term in self.terms.items())
        factors = {part: factor.logs(theta[places[part]]) for part, factor in self._factors.items()}
        ladder = self.candidate.model.ladder(theta[places[Part.FLUID]])
        if self._activity:
            own, traps = places[Part.ACTIVITY], np.exp(theta[places[Part.STIFFNESS]])
            added += self._activity.variances(theta[own], ladder, traps, slopes[: self._own.stop], slopes[own])
        gain = np.exp(sum(logs for logs, _ in factors.values())) if factors else np.ones(slopes.shape[-1])
        cost, variances, pulls = thermal_cost(
            *ladder,
            theta[self._own],
            problem.conditions.exposure is None,
            *problem.data,
            gain,
            np.asarray(added),
            slopes,
            gradient,
        )
        for part, (_, relative) in factors.items():
            slopes[places[part]] = relative[:, None] * (variances - added)
        slopes = slopes.reshape(len(theta), -1)[self.free]
        return cost, gradient[self.free] + slopes @ pulls.ravel(), variances, slopes

    def response_misses(self, theta: Floats) -> tuple[Floats, Floats]:
        """In standard deviations, and their slopes: in all of θ, and in the two shares that `Response` names."""
        problem, places, response = self.problem, self.places, self.problem.response
        assert response
        omega = response.omegas * problem.rate
        force, slopes = self.candidate.model.ladder(theta[places[Part.FLUID]]).stiffness(omega)
        parts = [Part.FLUID, Part.STIFFNESS, Part.DRIVE]
        if problem.inertia:
            (strength, slope), inertial = problem.inertia.strength(theta[places[Part.INERTIA]]), problem.inertial_force
            force, slopes = force + strength * inertial, np.vstack([slope * inertial, slopes])
            parts.insert(0, Part.INERTIA)
        misses, own = response.misses(theta[places[Part.DRIVE]], force, slopes, np.exp(theta[places[Part.STIFFNESS]]))
        rows = np.zeros((len(theta) + 2, len(misses)))
        rows[[*(i for part in parts for i in range(places[part].start, places[part].stop)), -2, -1]] = own
        return misses, rows

    def slopes(self, theta: Floats) -> Slopes:
        """The cost, its gradient and the Fisher information."""
        cost, gradient, variances, slopes = self.evaluate(theta)
        prior_cost, prior_gradient, precision = self.prior.slopes(theta)
        if not cost < math.inf:
            return math.inf, prior_gradient, precision
        slopes *= (self.problem.weights / variances).ravel()
        information = slopes @ slopes.T + precision
        if self.problem.response:
            misses, rows = self.response_misses(theta)
            rows = rows[self.free]
            cost, gradient, information = (
                cost + float(misses @ misses) / 2,
                gradient + rows @ misses,
                information + rows @ rows.T,
            )
        # Where a variance nears zero, the priors would otherwise be lost in rounding.
        information.ravel()[:: len(information) + 1] *= 1 + 1e-12
        return cost + prior_cost, gradient + prior_gradient, information

    def expected_powers(self, theta: Floats) -> Floats:
        """(axes, nodes): the variance of a coefficient, in m²."""
        return self.evaluate(theta)[2] * self.problem.unit

    def axis_model(self, theta: Floats, axis: int) -> AxisModel:
        problem, interval = self.problem, 1 / self.problem.rate
        fluid, (duty,), stiffness, noise = (
            theta[self.places[part]] for part in (Part.FLUID, Part.DUTY, Part.STIFFNESS, Part.NOISE)
        )
        camera = interval, math.sqrt(min(max(duty, 0), 1)) * interval, float(noise[axis]) * problem.unit
        ladder = self.candidate.model.ladder(fluid)
        return AxisModel.in_ladder(ladder, math.exp(stiffness[axis]), problem.conditions.thermal_energy, *camera)

    def descend(
        self, theta: Floats, steps: int = 80, tolerance: float = 1e-4, slopes: Callable[[Floats], Slopes] | None = None
    ) -> "Peak":
        """Fisher scoring, damped where a step fails, until less than `tolerance` is left to gain."""
        slopes = slopes or self.slopes
        cost, gradient, information = slopes(theta)
        if not cost < math.inf:
            # A negative noise variance that suited another model can make this one's spectrum negative.
            theta, noises = theta.copy(), self.places[Part.NOISE]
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

    def refined(self, start: Start, tolerance: float = 1e-3) -> "Peak":
        return self.descend(self.theta_of(start), tolerance=tolerance).ordered()

    def best_of(self, starts: list[Start]) -> "Peak":
        if len(starts) > 2:
            trials = [self.descend(self.theta_of(start), steps=6) for start in starts]
            starts = [trial.parts for trial in sorted(trials, key=lambda peak: peak.cost)[:2]]
        return min((self.refined(start) for start in starts), key=lambda peak: peak.cost)


@dataclass(frozen=True, eq=False)
class Peak:
    posterior: Posterior
    theta: Floats
    cost: float
    information: Floats

    @property
    def candidate(self) -> Candidate:
        return self.posterior.candidate

    @property
    def model(self) -> FluidModel:
        return self.posterior.candidate.model

    @property
    def problem(self) -> Problem:
        return self.posterior.problem

    @cached_property
    def parts(self) -> dict[Hashable, Floats]:
        return {part: self.theta[place] for part, place in self.posterior.places.items()}

    @cached_property
    def ladder(self) -> Ladder:
        return self.model.ladder(self.parts[Part.FLUID])

    @cached_property
    def variances(self) -> tuple[Floats, Floats]:
        """Of each node in the problem's unit, and their slopes."""
        return self.posterior.evaluate(self.theta)[2:]

    @cached_property
    def expected_powers(self) -> Floats:
        return self.variances[0] * self.problem.unit

    def powers_of(self, part: Hashable) -> Floats:
        """One term's share of `expected_powers`; zero if the candidate has no such term."""
        shape = self.problem.summary.counts.shape
        if (term := self.posterior.terms.get(part)) is None:
            return np.zeros(shape)
        return term.variances(self.parts[part], np.zeros((len(term.priors), *shape))) * self.problem.unit

    @cached_property
    def covariance(self) -> Floats:
        """Of all of θ, with zeros for the fixed parameters."""
        covariance = np.zeros((len(self.theta),) * 2)
        covariance[np.ix_(self.posterior.free, self.posterior.free)] = np.linalg.inv(self.information)
        return covariance

    @cached_property
    def log_weight(self) -> float:
        """The evidence by Laplace's method, with the prior odds."""
        if not self.cost < math.inf:
            return -math.inf
        occam = np.linalg.slogdet(self.information)[1] / 2 + self.posterior.prior.normalisation
        odds = self.model.odds * ODDS_OF_WANDER**self.candidate.wander * ODDS_OF_SLUGGISHNESS**self.candidate.sluggish
        return math.log(odds) - self.cost - float(occam)

    def refitted(self, problem: Problem, tolerance: float = 1e-3) -> "Peak":
        """The same candidate's peak in a problem that differs a little."""
        return Posterior(problem, self.candidate).refined(self.parts, tolerance)

    def ordered(self) -> "Peak":
        order = self.model.order(self.parts[Part.FLUID])
        if order == sorted(order):
            return self
        order = np.r_[order, len(order) : len(self.theta)]
        free = np.searchsorted(self.posterior.free, order[self.posterior.free])
        return Peak(self.posterior, self.theta[order], self.cost, self.information[np.ix_(free, free)])
