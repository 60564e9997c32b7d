"""A record that is fit to be fitted, together with what is known about it."""

import math
from dataclasses import dataclass

import numpy as np

from ..conditions import Conditions
from ..errors import AnalysisError
from ..summary.record_summary import RecordSummary
from ..summary.segment import FEWEST_FRAMES
from ..summary.stream import RecordStream
from ..trajectory import Floats
from .candidates import Candidate
from .likelihood import NOISE, PER_AXIS, STIFFNESS, own_start
from .posterior import Peak, Posterior

PLAUSIBLE_MOTION = (1e-10, 1e-5)


class NothingToFit(AnalysisError):
    """More frames may cure this."""


@dataclass(frozen=True, eq=False)
class Problem:
    summary: RecordSummary
    rate: float
    conditions: Conditions
    unit: float
    """A variance of the size of one frame's step, which keeps the numbers near 1."""

    @classmethod
    def posed(cls, stream: RecordStream, rate: float, conditions: Conditions, exact: bool = True) -> "Problem":
        summary = stream.summary(exact)
        if summary is None:
            raise NothingToFit(f"Too short: {stream.samples} positions, where a fit needs {FEWEST_FRAMES} or more.")
        variances = np.diag(summary.covariance)
        if not (variances > 1e-12 * (summary.slope * summary.frames) ** 2).all() or not summary.half_steps.all():
            raise NothingToFit("The position is constant, or moves in a straight line: there is no thermal motion.")
        motion = math.sqrt(variances.max())
        if not PLAUSIBLE_MOTION[0] < motion < PLAUSIBLE_MOTION[1]:
            raise AnalysisError(
                f"The bead wanders by {motion:.2g} m, where a trapped one moves by 1 nm to 1 µm. "
                "The unit or the pixel size is probably wrong."
            )
        conditions.check_rate(rate)
        return cls(summary, rate, conditions, float(summary.half_steps.mean()))

    def posterior(self, candidate: Candidate) -> Posterior:
        return Posterior(self.summary, self.rate, self.conditions, candidate, self.unit)

    def best_of(self, candidate: Candidate, starts: list[Floats]) -> Peak:
        posterior = self.posterior(candidate)
        if len(starts) > 2:
            trials = [posterior.descend(posterior.completed(start), steps=6) for start in starts]
            starts = [trial.theta for trial in sorted(trials, key=lambda peak: peak.cost)[:2]]
        return min((posterior.refined(start) for start in starts), key=lambda peak: peak.cost)

    def newtonian_peak(self) -> Peak:
        summary, energy, own = self.summary, self.conditions.thermal_energy, own_start(0, 0)
        diffusing = np.full(own_start(0, summary.axes), np.nan)
        diffusing[0] = math.log(energy / (self.rate * summary.half_steps.mean()))
        diffusing[own + STIFFNESS :: PER_AXIS] = np.log(energy / np.diag(summary.covariance))
        peak = self.best_of(Candidate(0), [diffusing])
        if peak.cost < math.inf and (summary.half_steps < 0.5 * np.diag(summary.covariance)).all():
            return peak
        # Noise and not diffusion may be what sets the step between frames.
        noisy = diffusing.copy()
        noisy[0] += 3
        noisy[own + NOISE :: PER_AXIS] = 0.9 * summary.half_steps / self.unit
        return min(peak, self.best_of(Candidate(0), [noisy]), key=lambda one: one.cost)
