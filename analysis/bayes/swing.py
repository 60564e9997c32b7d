"""A slow periodic swing, as from a thermostat. Left in the lowest coefficients, it would pass for a relaxation.

The summary takes out those that stand out from their neighbours. A fitted spectrum is a steadier yardstick.
"""

import math

import numpy as np

from ..summary.record_summary import INVERSE_LENGTH
from ..summary.segment import HEAD
from .posterior import Peak

SQUARES = 22.0
"""The χ² of a sinusoid from which it is worth a new search. Chance reaches it in 1% to 2% of records."""
EVIDENCE_OF_SWING = 5.5
_NUMBERS = np.arange(1, HEAD + 1)
_CENTRES = np.arange(5, HEAD, 0.5)
"""As numbers of coefficients, two to a cycle. Slower swings are left to the wander."""
_SHAPES = np.sinc((_NUMBERS - _CENTRES[:, None, None]) / 2) * (-1.0) ** (_NUMBERS // 2) * (_NUMBERS % 2 == [[0], [1]])
"""(centres, 2, coefficients): a sinusoid's even and odd parts about the record's middle."""


def swing_in(peak: Peak) -> tuple[float, float] | None:
    """The frequency and variance of the most probable one, if it is worth fitting."""
    summary = peak.problem.summary
    if summary.head.shape[1] < HEAD:
        return None
    weights = 1 / peak.expected_powers[:, :HEAD].T
    overlaps, norms = _SHAPES @ (summary.head.T * weights), _SHAPES**2 @ weights
    squares = (overlaps**2 / norms).sum(axis=(1, 2))
    at = int(squares.argmax())
    if not squares[at] > SQUARES:
        return None
    variance = ((overlaps[at] / norms[at]) ** 2).sum(axis=0).mean() * summary.nodes[INVERSE_LENGTH, 0]
    return float(_CENTRES[at]) * math.pi / summary.span, float(variance)
