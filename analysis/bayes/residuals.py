"""What a fit leaves in the bins, and how much of it a further term would explain, to first order."""

import numpy as np

from ..summary.record_summary import BLOCK, S
from ..trajectory import Floats
from .posterior import Peak


class Residuals:
    def __init__(self, peak: Peak) -> None:
        problem, summary = peak.problem, peak.problem.summary
        self.peak = peak
        self.variances, slopes = peak.variances
        self.weights = problem.weights * (np.arange(summary.counts.shape[1]) >= summary.head.shape[1])
        observed = summary.own_powers / (summary.counts * summary.nodes[S] * problem.unit)
        self.misses = (self.weights * (observed / self.variances - 1)).ravel()
        """In standard deviations, as are their `slopes` in the free parameters."""
        self.slopes = slopes * (problem.weights / self.variances).ravel()

    def humps(self, centres: Floats, qualities: Floats | float) -> Floats:
        """Resonances of height 1, a row for each. `centres` is a column of tan(ω/2)."""
        summary = self.peak.problem.summary
        tangents = np.tan(summary.omegas / 2)
        return 1 / (1 + (qualities * (tangents / centres - centres / tangents)) ** 2) / summary.nodes[BLOCK]

    def sizes(self, shapes: Floats) -> tuple[Floats, Floats, Floats]:
        """Of each term (axes, nodes) once the fit has adjusted to it: its best size, and that in standard errors.

        Also how far the free parameters move for each standard error.
        """
        terms = (shapes * (self.weights / self.variances)).reshape(len(shapes), len(self.misses))
        overlaps = terms @ self.slopes.T
        moves = overlaps @ -np.linalg.inv(self.peak.information)
        norms = np.sqrt(np.maximum(np.einsum("ij,ij->i", terms, terms) + (overlaps * moves).sum(axis=1), 1e-300))
        scores = terms @ self.misses / norms
        return scores / norms, scores, moves / norms[:, None]
