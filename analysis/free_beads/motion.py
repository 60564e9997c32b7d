"""How far free beads move, with no model: their MSDs and the distribution of their steps.

The drift over each lag is the mean displacement of the beads that are seen at both of its ends. That takes 1/n of the
motion of n beads with it, which is scaled back.
"""

from dataclasses import dataclass

import numpy as np

from ..curves.curve import Curve
from ..trajectory import Floats, Integers, Mask
from .estimator import FreeBeads

PER_DECADE = 8
STEP_LAGS = (1, 10, 100)
FEWEST_FOR_DISTRIBUTION = 200
STEP_BINS = 41


@dataclass(frozen=True, eq=False)
class StepDistribution:
    """Of the displacements along either axis over one `lag`, in seconds."""

    lag: float
    steps: Floats
    """The middles of the bins, in metres."""
    counts: Floats
    density: Floats
    deviation: float
    non_gaussian: float
    """⟨x⁴⟩ / 3⟨x²⟩² − 1: zero for like beads in a uniform fluid, and positive where they differ."""

    @classmethod
    def of(cls, lag: float, steps: Floats) -> "StepDistribution":
        deviation = float(np.sqrt(np.mean(steps**2)))
        reach = float(np.clip(np.abs(steps).max(), 4 * deviation, 10 * deviation))
        counts, edges = np.histogram(steps, STEP_BINS, (-reach, reach))
        middles, density = (edges[1:] + edges[:-1]) / 2, counts / (steps.size * np.diff(edges))
        return cls(lag, middles, counts, density, deviation, float(np.mean(np.square(steps / deviation) ** 2) / 3 - 1))

    @property
    def gaussian(self) -> Floats:
        return np.exp(-((self.steps / self.deviation) ** 2) / 2) / (self.deviation * np.sqrt(2 * np.pi))


@dataclass(frozen=True, eq=False)
class Displacements:
    """As the camera saw them, with blur and noise still in."""

    msd: Curve
    """Of all the beads together."""
    beads: list[str]
    bead_msds: Floats
    """(beads, lags, axes), with NaN beyond a bead's track."""
    bead_counts: Floats
    """(beads, lags): the displacements behind each, which overlap."""
    steps: tuple[StepDistribution, ...]


def _without_mean(moves: Floats, frames: Integers) -> tuple[Floats, Mask]:
    """The moves (axes, n) of beads that have company, less the mean of their frame, and which those are."""
    company = np.bincount(frames)
    kept = company[frames] > 1
    means = np.array([np.bincount(frames, row) for row in moves]) / np.maximum(company, 1)
    scales = np.sqrt(company / np.maximum(company - 1, 1))
    return ((moves - means[:, frames]) * scales[frames])[:, kept], kept


def _error(sums: Floats, counts: Floats, lag: int) -> Floats:
    """That of simple diffusion, or from the scatter between the beads if that is larger."""
    total, beads = counts.sum(), np.count_nonzero(counts)
    mean = sums.sum(axis=0) / total
    expected = mean**2 * 2 / max(beads - 1, total * 3 * lag / (2 * lag**2 + 1), 1)
    scatter = ((sums - counts[:, None] * mean) ** 2).sum(axis=0) / total**2 * beads / max(beads - 1, 1)
    return np.sqrt(np.maximum(expected, scatter))


def displacements(free: FreeBeads) -> Displacements:
    """Up to half the longest track."""
    tracks, paired = free.tracks, free.walks.are_pairs
    lengths = np.array([len(track.path) for track in tracks])
    positions = np.vstack([track.path for track in tracks] if paired else free.walks.paths).T.copy()
    frames = np.concatenate([track.start + np.arange(len(track.path)) for track in tracks])
    frames = np.unique(frames, return_inverse=True)[1]
    labels, owners = np.unique([track.bead for track in tracks], return_inverse=True)
    owners, left = np.repeat(owners, lengths), np.repeat(lengths.cumsum(), lengths) - np.arange(len(frames))
    seen = np.isfinite(positions[0])

    lags, sums, counts, distributions = [], [], [], []
    grid = np.rint(10 ** np.arange(0, np.log10(lengths.max() / 2), 1 / PER_DECADE))
    for lag in np.unique(grid).astype(int).tolist():
        starts = np.flatnonzero(seen[:-lag] & seen[lag:] & (left[:-lag] > lag))
        moves = positions[:, starts + lag] - positions[:, starts]
        moves, kept = _without_mean(moves, frames[starts]) if paired else (moves, slice(None))
        if not len(whose := owners[starts[kept]]):
            continue
        lags.append(lag)
        sums.append(np.column_stack([np.bincount(whose, row**2, len(labels)) for row in moves]))
        counts.append(np.bincount(whose, minlength=len(labels)))
        if lag in STEP_LAGS and (moves.size >= FEWEST_FOR_DISTRIBUTION * lag or not distributions):
            distributions.append(StepDistribution.of(lag / free.rate, moves))

    errors = np.array([_error(*one) for one in zip(sums, counts, lags, strict=True)])
    by_bead, numbers = np.stack(sums, axis=1), np.stack(counts, axis=1)
    mean = by_bead.sum(axis=0) / numbers.sum(axis=0)[:, None]
    titles = "msd", "Mean squared displacement", "Lag", "s", "m²"
    return Displacements(
        Curve(*titles, np.array(lags) / free.rate, mean, errors, lambda axis: axis.msd(lags)),
        [str(label) for label in free.labels[labels]],
        by_bead / np.where(numbers, numbers, np.nan)[..., None],
        numbers,
        tuple(distributions),
    )
