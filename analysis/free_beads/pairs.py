"""Taking out the beads' common drift, whatever its course, by following the separations of pairs.

Subtracting the beads' mean step would take part of their own motion with it, and would turn noise into false diffusion
wherever a bead comes or goes. A separation moves exactly as one bead does, so its likelihood has no bias.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from ..summary.moments import moments, straight_line
from ..trajectory import Floats, Integers, Mask
from .steps import BeadPath

REACH = 4
"""Each bead has up to twice this many partners, which brings the error within 6% of what all pairs would give."""
MOST_PAIRED = 500_000
"""Positions. A larger table has fewer partners: at worst a sixth more error, on a few tenths of a percent."""


@dataclass(frozen=True, eq=False)
class Walks:
    """Paths that move as one bead does without drift."""

    paths: list[Floats]
    beads: Integers
    """The two beads behind each path."""
    used: int
    """The number of positions that went into the paths."""
    redundancy: float = 1.0
    """By how much sharing beads raises the variance of an estimate."""

    @property
    def are_pairs(self) -> bool:
        return bool(self.beads[0, 0] != self.beads[0, 1])


def separations(tracks: list[BeadPath], seen: list[Mask]) -> Walks:
    """Each track takes the first free seat in a row, and pairs with those that sit near it."""
    reach = min(max(round(MOST_PAIRED / sum(map(len, seen))), 1), REACH)
    partners = [np.zeros(len(track.path), np.uint8) for track in tracks]
    halved = [track.path / math.sqrt(2) for track in tracks]
    has_gaps = [not mask.all() for mask in seen]
    seats: list[int] = []
    free_seats: list[int] = []
    leaving: list[tuple[int, int]] = []
    paths, beads = [], []
    for new, track in enumerate(tracks):
        while leaving and leaving[0][0] <= track.start:
            heapq.heappush(free_seats, heapq.heappop(leaving)[1])
        seat = heapq.heappop(free_seats) if free_seats else len(seats)
        for old in seats[max(seat - reach, 0) : seat + reach + 1]:
            offset = track.start - tracks[old].start
            if (length := min(len(seen[new]), len(seen[old]) - offset)) < 2:
                continue
            both, first, end = seen[new][:length], 0, length
            if has_gaps[new] or has_gaps[old]:
                both = seen[new][:length] & seen[old][offset : offset + length]
                first, end = int(both.argmax()), (length - int(both[::-1].argmax())) * bool(both.any())
            if first + 1 < end:
                paths.append(halved[new][first:end] - halved[old][offset + first : offset + end])
                beads.append((track.bead, tracks[old].bead))
                partners[new][:length] += (counted := both.view(np.uint8))
                partners[old][offset : offset + length] += counted
        seats[seat : seat + 1] = [new]
        heapq.heappush(leaving, (track.start + len(track.path), seat))
    counts = np.concatenate(partners, dtype=np.float64)
    # The squared steps of two pairs that share a bead have a correlation of a quarter.
    redundancy = 1 + counts @ (counts - 1) / max(2 * counts.sum(), 1)
    return Walks(paths, np.array(beads), int(np.count_nonzero(counts)), float(redundancy))


def without_steady_drift(tracks: list[BeadPath]) -> Walks:
    """For beads that are alone in view. The velocity is that of the parallel lines that fit the tracks best."""
    sums = [moments(track.path.T.copy()) for track in tracks]
    leverages = [one[1, 1] - one[0, 1] ** 2 / one[0, 0] for one in sums]
    velocity = np.average([straight_line(one)[1] for one in sums], axis=0, weights=leverages)
    paths = [track.path - np.arange(len(track.path))[:, None] * velocity for track in tracks]
    used = sum(int(one[0, 0]) for one in sums)
    return Walks(paths, np.array([(track.bead, track.bead) for track in tracks]), used)


def without_drift(tracks: list[BeadPath]) -> Walks:
    seen = [np.isfinite(track.path[:, 0]) for track in tracks]
    pairs = separations(tracks, seen)
    return pairs if pairs.used >= np.concatenate(seen).sum() / 2 else without_steady_drift(tracks)
