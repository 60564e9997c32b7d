"""From a table of linked positions to tracks, without stuck beads or false links."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..compiled import kernel
from ..errors import AnalysisError
from ..trajectory import Floats, Integers, Mask

FEWEST_STEPS = 8
"""In a shorter track a stuck bead cannot be told from a free one."""
LONGEST_GAP = 50
STUCK_BELOW = 0.05
"""Of the free beads' mean mobility. Chance takes a free bead this low about once in 10,000 tracks."""
STRETCH = 50
"""The steps over which a bead is judged to have stuck within its track."""
FALSE_LINK = 7.0
"""In standard deviations of a step."""


@dataclass(frozen=True, eq=False)
class BeadPath:
    """A bead's positions from frame `start` on, measured from the first, with NaN in the gaps."""

    bead: int
    start: int
    path: Floats


@dataclass(frozen=True, eq=False)
class Steps:
    """The moves from one sighting of a bead to its next, sorted by bead and time."""

    beads: Integers
    starts: Integers
    spans: Integers
    moves: Floats

    @classmethod
    def of(cls, frames: ArrayLike, labels: Integers, positions: Floats) -> "Steps":
        frames = np.asarray(frames, dtype=np.float64)
        if not frames.shape == labels.shape == positions.shape[:1]:
            raise AnalysisError("Free beads need one frame number and one bead label for each position.")
        if not (np.abs(frames) < 2**53).all() or (frames != np.rint(frames)).any():
            raise AnalysisError("Frame numbers must be whole numbers.")
        order = np.lexsort((frames, labels))
        order = order[np.isfinite(positions[:, 0] + positions[:, -1])[order]]
        frames, labels = frames[order].astype(np.int64), labels[order]
        steps = cls(labels[:-1], frames[:-1], np.diff(frames), np.diff(positions.take(order, axis=0), axis=0))
        steps = steps.where((np.diff(labels) == 0) & (steps.spans <= LONGEST_GAP))
        if not steps.spans.all():
            raise AnalysisError(f"A bead has two positions in frame {steps.starts[steps.spans == 0][0]}.")
        return steps.where(np.bincount(steps.beads)[steps.beads] >= FEWEST_STEPS)

    def __len__(self) -> int:
        return len(self.beads)

    def where(self, kept: Mask) -> "Steps":
        return self if kept.all() else Steps(*(getattr(self, field.name).compress(kept, 0) for field in fields(self)))

    @cached_property
    def own_moves(self) -> Floats:
        """(axes, steps): less the median speed of the steps from the same frame, if there are three or more."""
        frame = self.starts - self.starts.min()
        frame = frame if frame.max() < len(frame) else np.unique(frame, return_inverse=True)[1]
        counts = np.bincount(frame)
        middles = np.cumsum(counts) - counts + np.array([(counts - 1) // 2, counts // 2])
        moves = np.ascontiguousarray(self.moves.T)
        speeds = moves / self.spans
        # One key sorts by frame and then by speed, several times faster than two keys would.
        scale = 4 * np.abs(speeds).max() or 1.0
        medians = (np.sort(frame + speeds / scale)[:, middles].mean(axis=1) - np.arange(len(counts))) * scale
        return moves - (medians * (counts >= 3)).take(frame, axis=1) * self.spans

    def tracks(self) -> list[BeadPath]:
        """One for each unbroken run of steps, in order of their start."""
        joined = (np.diff(self.beads) == 0) & (np.diff(self.starts) == self.spans[:-1])
        number = np.r_[0, np.cumsum(~joined)]
        firsts = np.r_[0, np.flatnonzero(~joined) + 1]
        # All the paths end to end, each after a row for its first position.
        rows, running = np.cumsum(self.spans) + number, np.cumsum(self.moves, axis=0)
        origins = rows[firsts] - self.spans[firsts]
        paths = np.full((rows[-1] + 1, self.moves.shape[1]), np.nan)
        paths[origins], paths[rows] = 0.0, running - (running[firsts] - self.moves[firsts]).take(number, axis=0)
        tracks = map(BeadPath, self.beads[firsts].tolist(), self.starts[firsts].tolist(), np.split(paths, origins[1:]))
        return sorted(tracks, key=lambda track: track.start)


@kernel
def _mobilities(counts: Integers, spans: Integers, moves: Floats) -> Floats:
    """Each bead's variance about a straight line, over its duration. Noise adds little to it, and drift nothing."""
    mobilities, end = np.zeros(len(counts)), 0
    for bead in range(len(counts)):
        n, begin, end = counts[bead], end, end + counts[bead]
        for row in moves:
            t = x = st = sx = stt = stx = sxx = 0.0
            for step in range(begin, end):
                t, x = t + spans[step], x + row[step]
                st, sx, stt, stx, sxx = st + t, sx + x, stt + t * t, stx + t * x, sxx + x * x
            scatter = sxx - sx * sx / n - (stx - st * sx / n) ** 2 / (stt - st * st / n)
            mobilities[bead] += max(scatter, 0.0) / n / t
    return mobilities


def _least_mobilities(steps: Steps, counts: Integers) -> Floats:
    """Of runs of so many steps, either in the image or in the drifting sample."""
    moves = np.ascontiguousarray(steps.moves.T), np.ascontiguousarray(steps.own_moves)
    return np.minimum(*(_mobilities(counts, steps.spans, own) for own in moves))


def _stuck_partway(steps: Steps, counts: Integers) -> Mask:
    """The steps of the stretches in which a bead keeps far stiller than in its others, and of those on either side."""
    numbers = np.maximum(counts // STRETCH, 1)
    owners, firsts = np.repeat(np.arange(len(counts)), numbers), numbers.cumsum() - numbers
    lengths = (counts // numbers)[owners]
    lengths[firsts] += counts % numbers
    mobilities = _least_mobilities(steps, lengths)
    # A bead's liveliest stretch has about three times its mean mobility.
    still = mobilities < STUCK_BELOW / 3 * np.maximum.reduceat(mobilities, firsts)[owners]
    # Chance makes one stretch that still now and then, but not two in a row.
    joined = owners[1:] == owners[:-1]
    links = np.pad(still[1:] & still[:-1] & joined, 1)
    still = links[1:] | links[:-1]
    links = np.pad((still[1:] | still[:-1]) & joined, 1)
    return np.repeat(links[1:] | links[:-1], lengths)


def stuck(steps: Steps) -> Mask:
    """The steps of the beads that keep still, throughout their track or for a part of it."""
    counts = np.bincount(steps.beads)
    counts = counts[counts > 0]
    mobilities, still = _least_mobilities(steps, counts), np.zeros(len(counts), bool)
    # Many stuck beads pull the mean down, so the limit rises as they are taken out.
    while (slower := mobilities < STUCK_BELOW * np.average(mobilities, weights=counts * ~still)).sum() > still.sum():
        still = slower
    return np.repeat(still, counts) | _stuck_partway(steps, counts)


def false_links(steps: Steps) -> Mask:
    sizes = np.abs(steps.own_moves).max(axis=0) / np.sqrt(steps.spans)
    # The larger of two axes exceeds 1.95 standard deviations in a tenth of the steps.
    beyond_all = sizes > FALSE_LINK * np.quantile(sizes, 0.9) / 1.95
    # A bead in a thin pocket of the sample takes long steps all the time.
    return beyond_all & (
        sizes * np.bincount(steps.beads)[steps.beads] > 4 * np.bincount(steps.beads, sizes)[steps.beads]
    )
