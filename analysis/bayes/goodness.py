"""How well a fit describes the record."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc

from ..result import Goodness
from ..summary.record_summary import BLOCK, RecordSummary, S
from ..trajectory import Floats
from .posterior import Part, Peak

MOTION_THRESHOLD = 25.0
"""Twice the log-likelihood ratio by which a fit must beat white noise."""
UNLIKELY = 1e-3


def _ratios(summary: RecordSummary, expected: Floats) -> tuple[Floats, Floats]:
    """Counts, and observed over expected power, with the single coefficients in groups of eight."""
    size, nodes = summary.head.shape[1], summary.counts.shape[1]
    starts = [*range(2, size, 8), *range(size, nodes)]
    whitened = summary.own_powers / (summary.nodes[S] * expected)
    counts = np.add.reduceat(summary.counts, starts, axis=1)
    return counts, np.maximum(np.add.reduceat(whitened, starts, axis=1) / counts, 1e-300)


def _deviance(counts: Floats, ratios: Floats) -> float:
    return float((counts * (ratios - 1 - np.log(ratios)) / (1 + 1 / (3 * np.maximum(counts, 1)))).sum())


@lru_cache(maxsize=1)  # the search, its checks and its conclusion all ask about the same peak
def goodness(peak: Peak) -> Goodness:
    """The innovations' spectrum is the record's over the model's, so their whiteness is tested on the whole record."""
    counts, ratios = _ratios(peak.problem.summary, peak.expected_powers)
    # The parameters that their priors hold take up no freedom.
    fitted = len(peak.posterior.free) - np.trace(
        np.linalg.solve(peak.information, peak.posterior.prior.slopes(peak.theta)[2])
    )
    deviance, freedom = _deviance(counts, ratios), max(counts.size - fitted + 1, 1)
    return Goodness(float(chdtrc(freedom, deviance)), math.sqrt(2 * max(deviance - freedom, 0) / counts.sum()))


def shows_motion(peak: Peak) -> bool:
    """Whether thermal motion explains the record better than white noise does, on the same rig."""
    summary = peak.problem.summary
    rig = sum(peak.powers_of(part) for part in peak.posterior.terms if part is not Part.NOISE)
    level = summary.half_steps[:, None] / summary.nodes[BLOCK]
    for _ in range(8 if np.any(rig) else 1):
        counts, ratios = _ratios(summary, rig + level)
        level = level * np.average(ratios, axis=1, weights=counts, keepdims=True)
    gain = _deviance(*_ratios(summary, rig + level)) - _deviance(*_ratios(summary, peak.expected_powers))
    return gain > MOTION_THRESHOLD
