"""From a table of linked positions to tracks, without stuck beads or false links."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import AnalysisError
from ..trajectory import Floats

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

FEWEST_STEPS = 8
"""In a shorter track a stuck bead cannot be told from a free one."""
LONGEST_GAP = 50
STUCK_BELOW = 0.05
"""Of the free beads' mean mobility. Chance takes a free bead this low about once in 10,000 tracks."""
FALSE_LINK = 7.0
"""In standard deviations of a step."""


@dataclass(frozen=True, eq=False)
class BeadPath:
    """A bead's positions from frame `start` on, measured from the first, with NaN in the gaps."""

    bead: int
    start: int
    path: Floats

    def thinned(self, stride: int) -> "BeadPath | None":
        """As a camera would see it that took only every `stride`th frame. `None` if no step is left."""
        path = self.path[-self.start % stride :: stride]
        seen = np.flatnonzero(np.isfinite(path[:, 0]))
        if len(seen) < 2:
            return None
        return BeadPath(
            self.bead, -(-self.start // stride) + int(seen[0]), path[seen[0] : seen[-1] + 1] - path[seen[0]]
        )


@dataclass(frozen=True, eq=False)
class Steps:
    """The moves from one sighting of a bead to its next, sorted by bead and time."""

    beads: Integers
    starts: Integers
    spans: Integers
    moves: Floats

    @classmethod
    def of(cls, frames: ArrayLike, beads: ArrayLike, positions: Floats) -> "Steps":
        frames, beads = np.asarray(frames, dtype=np.float64), np.asarray(beads)
        if not frames.shape == beads.shape == positions.shape[:1]:
            raise AnalysisError("Free beads need one frame number and one bead label for each position.")
        if not (np.abs(frames) < 2**53).all() or (frames % 1).any():
            raise AnalysisError("Frame numbers must be whole numbers.")
        labels = np.unique(beads, return_inverse=True)[1]
        order = np.lexsort((frames, labels))
        order = order[np.isfinite(positions[order]).all(axis=1)]
        frames, labels = frames[order].astype(np.int64), labels[order]
        steps = cls(labels[:-1], frames[:-1], np.diff(frames), np.diff(positions[order], axis=0))
        steps = steps.where((np.diff(labels) == 0) & (steps.spans <= LONGEST_GAP))
        if not steps.spans.all():
            raise AnalysisError(f"A bead has two positions in frame {steps.starts[steps.spans == 0][0]}.")
        return steps.where(np.bincount(steps.beads)[steps.beads] >= FEWEST_STEPS)

    def __len__(self) -> int:
        return len(self.beads)

    def where(self, kept: Mask) -> "Steps":
        return Steps(*(getattr(self, field.name)[kept] for field in fields(self)))

    def tracks(self) -> list[BeadPath]:
        """One for each unbroken run of steps."""
        joined = (np.diff(self.beads) == 0) & (np.diff(self.starts) == self.spans[:-1])
        tracks = []
        for rows in np.split(np.arange(len(self)), np.flatnonzero(~joined) + 1):
            frames = np.cumsum(self.spans[rows])
            path = np.full((frames[-1] + 1, self.moves.shape[1]), np.nan)
            path[0], path[frames] = 0.0, np.cumsum(self.moves[rows], axis=0)
            tracks.append(BeadPath(int(self.beads[rows[0]]), int(self.starts[rows[0]]), path))
        return tracks


def _sums(groups: Integers, values: Floats) -> Floats:
    return np.stack([np.bincount(groups, column) for column in values.T], axis=1, dtype=np.float64)


def _mobilities(steps: Steps, moves: Floats) -> Floats:
    """Each bead's variance about a straight line, over its duration. Noise adds little to it, and drift nothing."""
    bead = np.unique(steps.beads, return_inverse=True)[1]
    counts = np.bincount(bead)
    running = np.cumsum(np.column_stack([steps.spans, moves]), axis=0, dtype=np.float64)
    running -= (_sums(bead, running) / counts[:, None])[bead]
    t, x = running[:, :1], running[:, 1:]
    x = x - t * (_sums(bead, t * x) / _sums(bead, t * t))[bead]
    return (_sums(bead, x * x).sum(axis=1) / counts / np.bincount(bead, steps.spans))[bead]


def _median_moves(steps: Steps) -> Floats:
    """For each step, the median speed of the steps that start with it, times its span. Zero for fewer than three."""
    _, frame, counts = np.unique(steps.starts, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts + np.array([(counts - 1) // 2, counts // 2])
    speeds = steps.moves / steps.spans[:, None]
    # One key sorts by frame and then by speed, several times faster than two keys would.
    keys = frame + speeds.T / (4 * np.abs(speeds).max() or 1.0)
    medians = np.stack([v[np.argsort(key)[middles]].mean(axis=0) for v, key in zip(speeds.T, keys, strict=True)], 1)
    medians[counts < 3] = 0.0
    return np.multiply(medians[frame], steps.spans[:, None], dtype=np.float64)


def stuck(steps: Steps) -> Mask:
    """The steps of the beads that keep still, either in the image or in the drifting sample."""
    mobilities = np.minimum(_mobilities(steps, steps.moves), _mobilities(steps, steps.moves - _median_moves(steps)))
    still = np.zeros(len(steps), bool)
    # Many stuck beads pull the mean down, so the limit rises as they are taken out.
    while (slower := mobilities < STUCK_BELOW * mobilities[~still].mean()).sum() > still.sum():
        still = slower
    return still


def false_links(steps: Steps) -> Mask:
    sizes = np.abs(steps.moves - _median_moves(steps)).max(axis=1) / np.sqrt(steps.spans)
    # The larger of two axes exceeds 1.95 standard deviations in a tenth of the steps.
    return sizes > FALSE_LINK * np.quantile(sizes, 0.9) / 1.95
