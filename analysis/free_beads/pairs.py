"""Taking out the beads' common drift, whatever its course, by following the separations of pairs.

Subtracting the beads' mean step would take part of their own motion with it, and would turn noise into false diffusion
wherever a bead comes or goes. A separation is exactly a random walk with white noise, so its likelihood has no bias.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..trajectory import Floats
from .steps import BeadPath, Integers

REACH = 4
"""Each bead has up to twice this many partners, which brings the error within 6% of what all pairs would give."""


@dataclass(frozen=True, eq=False)
class Walks:
    """Paths that start at 0 and move as one bead does without drift."""

    paths: list[Floats]
    beads: Integers
    """The two beads behind each path."""
    used: int
    """The number of positions that went into the paths."""
    redundancy: float = 1.0
    """By how much sharing beads raises the variance of an estimate."""


def separations(tracks: list[BeadPath]) -> Walks:
    """Each track takes the first free seat in a row, and pairs with those that sit within `REACH` of it."""
    partners = [np.zeros(len(track.path)) for track in tracks]
    seats, free_from = np.zeros(len(tracks), int), np.full(len(tracks), np.iinfo(np.int64).min)
    paths, beads = [], []
    for new in sorted(range(len(tracks)), key=lambda i: tracks[i].start):
        track = tracks[new]
        seat = int(np.argmax(free_from <= track.start))
        near = slice(max(seat - REACH, 0), seat + REACH + 1)
        for old in seats[near][free_from[near] > track.start]:
            offset = track.start - tracks[old].start
            theirs = tracks[old].path[offset : offset + len(track.path)]
            apart = (track.path[: len(theirs)] - theirs) / math.sqrt(2)
            seen = np.flatnonzero(np.isfinite(apart[:, 0]))
            if len(seen) > 1:
                paths.append(apart[seen[0] : seen[-1] + 1] - apart[seen[0]])
                beads.append((track.bead, tracks[old].bead))
                partners[new][seen] += 1
                partners[old][seen + offset] += 1
        seats[seat], free_from[seat] = new, track.start + len(track.path)
    counts = np.concatenate(partners)
    # The squared steps of two pairs that share a bead have a correlation of a quarter.
    redundancy = 1 + counts @ (counts - 1) / max(2 * counts.sum(), 1)
    return Walks(paths, np.array(beads), int(np.count_nonzero(counts)), float(redundancy))


def without_steady_drift(tracks: list[BeadPath]) -> Walks:
    """For beads that are alone in view. The mean velocity takes one step's worth of variance, which is scaled back."""
    velocity = np.sum([track.path[-1] for track in tracks], axis=0) / (span := sum(len(t.path) - 1 for t in tracks))
    paths = [(t.path - np.arange(len(t.path))[:, None] * velocity) / math.sqrt(1 - 1 / span) for t in tracks]
    used = sum(int(np.isfinite(path[:, 0]).sum()) for path in paths)
    return Walks(paths, np.array([(track.bead, track.bead) for track in tracks]), used)
