"""The gain of the positions under a still pattern, from how the correlation's peak changes as the bead moves over it.

The pattern adds its own correlation to the bead's. Where that has a slope it pulls the peak aside, and by the same
slope the peak's height changes with the bead's place. So the curvature of that height, over the peak's own, is
1 / gain - 1 for any pattern: also for one that is round about the trap, and was learned as a part of the bead.

A wandering focus changes the height too, and can hide this. It leaves the peak round, whereas the pattern draws it out
along the bead's displacement. That measures the gain as well, but exactly only for a pattern as coarse as the bead.

Both grow with the square of the displacement, so a stiff trap hides them.
"""

import math

import numpy as np
from numpy.typing import NDArray

LAG = 8
"""Frames between the readings that are compared. Slow changes of focus and light drop out, and the blur of one frame
no longer depends on where the bead is in the other."""
STRETCH = 64
"""Frames that count as independent of the next so many."""
FEWEST_STRETCHES = 3
SHARED = 1.5
"""Each reading is in two changes, which raises the variance of a regression on them by so much."""
SIGNIFICANT, SUGGESTIVE = 11.0, 3.0
"""The square of a finding over its error: what chance passes once in 1,000 times, and what will do if dirt is seen."""
SEEN, PLAUSIBLE = 0.005, 6.0
"""Dirt counts as seen from this SD of the gain, and may then do so many times as much."""
RULED_OUT = 0.0075
"""A gain that is measured so well is not doubted without a sign of a pattern."""
FINEST = 0.002
"""The precision of a finding, however long the record."""
SHADING, COARSENESS = 0.25, 0.4
"""Relative errors of a finding. Dirt may dim the bead instead of adding to it, and it may be finer or coarser."""

XX, YY, XY, X, Y, HEIGHT, OBLONG, SKEW, NOISE, BLUR = range(10)
TERMS = HEIGHT
FINDINGS = np.zeros((3, TERMS, 3))
"""From the coefficients of each term in each of the three checks: the height along x and y, and the shape."""
FINDINGS[0, XX, 0] = FINDINGS[1, YY, 0] = -1
FINDINGS[2, XX, 1], FINDINGS[2, YY, 1], FINDINGS[2, XY, 2] = 0.25, -0.25, 0.5

Findings = tuple[NDArray[np.float64], NDArray[np.float64]]
"""1 / gain - 1 along x, along y, and perhaps by a rougher measure along both. Then the variance of each."""
AXES = np.array([[1, 0], [0, 1], [0.5, 0.5]])


def weighed_gain(
    findings: Findings | None, expected: float, unseen: float, own_light: float
) -> tuple[NDArray[np.float64], float]:
    """By axis, and its relative uncertainty.

    `expected` is the SD that the look of the background suggests, and `unseen` that of a pattern which need not show
    there. `own_light` is the share of the brightest pixel that comes from the bead. If that is all, dirt that dims the
    bead does half of what is found, and stray light the whole. The correction lies between.
    """
    if findings and findings[1][:2].sum() / 4 < RULED_OUT**2:
        unseen = 0.0
    excess, doubt = np.zeros(2), expected**2 * np.eye(2) + unseen**2
    if findings:
        found, errors = findings
        both = np.array([found[:2].mean(), *found[2:]]) ** 2
        strengths = both / [errors[:2].sum() / 4, *errors[2:]]
        square, strength = both[strengths.argmax()], strengths.max()
        if strength > (SUGGESTIVE if expected > SEEN and square < (PLAUSIBLE * expected) ** 2 else SIGNIFICANT):
            doubt += square  # a round pattern, which is the same along both axes
        if unseen:
            doubt += max(0, (found[0] - found[1]) ** 2 - SUGGESTIVE * errors[:2].sum()) / 2 * np.eye(2)
        rough = COARSENESS**2 * max(both[-1], square * (strength > SIGNIFICANT))
        errors, seen = errors + rough * (np.arange(len(found)) > 1), AXES[: len(found)]
        weights = doubt @ seen.T @ np.linalg.inv(seen @ doubt @ seen.T + np.diag(errors))
        excess, doubt = weights @ found, doubt - weights @ seen @ doubt
    gain = 1 / np.maximum(1 + excess, 0.5)
    return gain ** (1 - own_light**2 / 4), math.sqrt(np.max(np.diag(doubt) * gain**2 + (SHADING * np.log(gain)) ** 2))


class StillPattern:
    """A running regression of the peak's height and shape on a quadratic in the bead's place."""

    def __init__(self) -> None:
        self._moments, self._scatter = np.zeros((BLUR + 1,) * 2), np.zeros((3 * TERMS,) * 2)
        self._inverse = np.zeros((TERMS, TERMS))
        self._stretches = self._pairs = 0
        self._curvature = 0.0

    def add(self, window: NDArray, place: NDArray, decoy: NDArray, peak: NDArray, curvature: NDArray) -> None:
        """Readings by frame. `peak` holds the height and the two of the shape, and `window` is NaN in a gap."""
        alike, (x, y) = window[LAG:] == window[:-LAG], place
        if not alike.any():
            return
        blur = np.zeros(len(x))
        blur[1:-1] = ((x[2:] - x[:-2]) ** 2 + (y[2:] - y[:-2]) ** 2) * (window[2:] == window[:-2]) / 96
        values = np.array([x * x / 2, y * y / 2, x * y, x, y, *peak, decoy * decoy / 2, blur])
        changes = np.zeros((len(values), -(-len(alike) // STRETCH) * STRETCH))
        np.subtract(values[:, LAG:], values[:, :-LAG], out=changes[:, : len(alike)], where=alike.all() or alike)
        stretches = changes.reshape(len(values), -1, STRETCH).transpose(1, 0, 2)
        moments = stretches @ stretches.transpose(0, 2, 1)
        self._moments += moments.sum(axis=0)
        self._inverse = np.linalg.pinv(self._moments[:TERMS, :TERMS], 1e-13, hermitian=True)
        scores = moments[:, :TERMS, HEIGHT:NOISE] - moments[:, :TERMS, :TERMS] @ self._coefficients
        self._scatter += scores.reshape(len(scores), -1).T @ scores.reshape(len(scores), -1)
        self._stretches += int(np.count_nonzero(moments[:, X, X]))
        self._pairs += int(alike.sum())
        self._curvature += float(curvature[LAG:][alike].sum())

    def findings(self) -> Findings | None:
        """From the height along x and along y, and from the shape."""
        if self._stretches < FEWEST_STRETCHES:
            return None
        curvature = self._curvature / self._pairs
        units = np.array([1 / curvature, 1 / curvature, 1])
        found, chance = self._combined(units[:, None, None] * FINDINGS)
        # Noise that displaces the peak also raises it and bends it, as a pattern of the other sign would.
        by_noise = self._moments[NOISE, NOISE] * np.diag(self._inverse)[[XX, YY, XY]] * [1, 1, 4]
        found[:2] += by_noise[:2]
        # The shape gives 1 - gain. Its error is scaled as it is, so that it stays as many errors from nothing.
        gain = max(1 - found[2], 0.5)
        found[2], chance[2] = 1 / gain - 1, chance[2] / gain**2
        # A driven bead is fastest in the middle of its swing, where the blur lowers the peak as a pattern would.
        by_blur = 2 * np.abs(self._inverse @ self._moments[:TERMS, BLUR])[[XX, YY]].sum()
        return found, chance + by_noise**2 + by_blur**2 + FINEST**2

    def _combined(self, weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Sums of the coefficients, and the variance that each has by chance."""
        levers = (self._inverse @ weights).reshape(len(weights), -1)
        chance = np.diag(levers @ self._scatter @ levers.T) * (1 + 12 / self._stretches)
        # A few stretches may agree by luck, but no error is below that from the scatter of single frames.
        misses = self._moments[HEIGHT:NOISE, HEIGHT:NOISE] - self._moments[HEIGHT:NOISE, :TERMS] @ self._coefficients
        least = SHARED / self._pairs * np.einsum("nti,tu,nuj,ij->n", weights, self._inverse, weights, misses)
        return np.tensordot(weights, self._coefficients), np.maximum(chance, least)

    @property
    def _coefficients(self) -> NDArray[np.float64]:
        return self._inverse @ self._moments[:TERMS, HEIGHT:NOISE]
