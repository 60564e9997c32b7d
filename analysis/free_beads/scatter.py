"""Beads differ in size and surroundings, so they can scatter more than the likelihood expects.

Each bead's pull on a fitted quantity is found in first order, and the pulls' scatter gives the quantity's error.
"""

import math

import numpy as np
from scipy.special import chdtri, stdtrit

from ..bayes.posterior import Part, Peak
from ..result import Z95
from ..summary.record_summary import S
from ..trajectory import Floats
from .pairs import Walks
from .pooling import Pool

FEWEST_BEADS = 4
ENOUGH_BEADS = 8
"""With fewer, the scatter is so uncertain that it counts only where it is beyond chance."""


class Scatter:
    def __init__(self, peak: Peak, pool: Pool, walks: Walks) -> None:
        self._peak, self._walks = peak, walks
        labels, beads = np.unique(walks.beads, return_inverse=True)
        self.beads, self._owners = len(labels), beads.reshape(-1, 2)
        problem, posterior = peak.problem, peak.posterior
        variances, slopes = peak.variances
        # A filter's fit leaves out some bins.
        nodes = np.isin(pool.summary.nodes[S], problem.summary.nodes[S])
        counts, powers = pool.counts[..., nodes], pool.powers[..., nodes] / (problem.summary.nodes[S] * problem.unit)
        misses = (powers - counts * powers.sum(axis=0) / counts.sum(axis=0)) / (2 * variances**2)
        misses *= problem.summary.counts / counts.sum(axis=0)
        self._pulls = misses.reshape(len(misses), -1) @ slopes.T @ peak.covariance[posterior.free]

    def excess(self, gradient: Floats, surely: bool = False) -> float:
        """The standard deviation to add to that of a quantity with this gradient in θ; if `surely`, beyond chance."""
        n, pulls = self.beads, self._pulls @ gradient
        if n < FEWEST_BEADS:
            return 0.0
        if self._walks.are_pairs:
            of_beads = np.bincount(self._owners.ravel(), np.repeat(pulls, 2))
            found = (of_beads @ of_beads - pulls @ pulls) * n * (n - 1) / ((n - 2) * (n - 3))
        else:
            of_beads = np.bincount(self._owners[:, 0], pulls)
            found = of_beads @ of_beads * n / (n - 1)
        expected = gradient @ self._peak.covariance @ gradient
        if (surely or n < ENOUGH_BEADS) and found < expected * chdtri(n - 1, 0.025) / (n - 1):
            return 0.0
        return math.sqrt(max(found * (stdtrit(n - 1, 0.975) / Z95) ** 2 - expected, 0.0))

    def of_moduli(self, band: tuple[float, float]) -> float:
        """The largest excess of ln |G*| in this band. The slow end is noisy, and must not widen the rest by chance."""
        stiffness, slopes = self._peak.ladder.stiffness(np.geomspace(band[1] / 5, min(5 * band[0], band[1] / 5), 4))
        gradients = np.zeros((len(stiffness), len(self._peak.theta)))
        gradients[:, self._peak.posterior.places[Part.FLUID]] = (slopes / stiffness).real.T
        return max(self.excess(gradient, surely=index > 0) for index, gradient in enumerate(gradients))
