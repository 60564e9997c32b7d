"""Jumps from which the bead does not come straight back, as when the table is knocked or the stage takes a step.

The frame of a sudden jump is dropped as a glitch, but the bead's way back to the trap stays in the record. A gentler
one, or one during which the bead was lost, shows only in the means of many frames. A slow one is a force that lasts:
for a while, each mean lies to the same side of what the means before it foretell.
"""

import math
from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_kernel
from ..trajectory import Floats, Integers
from .gaps import interpolated

AT_GLITCH, ANYWHERE = 4.5, 5.5
"""In standard deviations of a step."""
NEARBY = 100
"""The steps on either side that a step is judged by, since a sample may change."""
FEWEST_STEPS = 25
USUAL, _USUAL_SQUARE = 0.8, 1.642
"""The quantile that stands for the usual squared step, and its value in variances. Rounding can zero the median."""
FEWEST_POINTS, MOST_POINTS = 48, 320
"""Of the coarse copy of a record in which a lasting force is sought."""
PASTS = np.array([1, 2, 6])
"""A point is foretold from the means of so many before it, which serves for any fluid's memory."""
LASTING = 31.0
"""Twice the log-likelihood ratio that a lasting force needs."""
SWAYS = np.arange(0.25, 8, 0.25)
"""Cycles in the record. One of these sinusoids describes any smooth drift."""
AROUND = 40
"""The points on either side that a force is judged by, since a sample may change."""


@dataclass(frozen=True)
class Jolts:
    """Sums of squares."""

    jumps: float = 0.0
    pushes: float = 0.0
    """Of the excursions from which the bead came back, each times the frames that it lasted."""
    slow_pushes: float = 0.0
    """The same, by a force that lasted. A fit can take those for wander."""

    def plus(self, other: "Jolts") -> "Jolts":
        return Jolts(self.jumps + other.jumps, self.pushes + other.pushes, self.slow_pushes + other.slow_pushes)

    def or_else(self, other: "Jolts") -> "Jolts":
        """The same jolts, seen on another scale of time."""
        return Jolts(*map(max, astuple(self), astuple(other)))


def sudden_jolts(raw: Floats, screened: Floats) -> Jolts:
    """The jumps in `raw` (axes, frames) that outlast the glitches that `screened` lacks."""
    seen = np.flatnonzero(np.isfinite(screened[0]))
    if len(seen) < 8:
        return Jolts()
    # A jump within an exposure is shared by two steps, of which only one may have been blanked.
    at = np.flatnonzero(np.diff(np.cumsum(np.isfinite(raw[0]))[seen])[1:-1] > 1)
    at = at[np.diff(at, prepend=-3) > 1]
    sums = np.pad(np.cumsum(np.diff(screened[:, seen]) ** 2 / np.diff(seen), axis=1), ((0, 0), (1, 0)))
    first, last = np.maximum(at - NEARBY, 0), np.minimum(at + 3 + NEARBY, len(seen) - 1)
    usual = (sums[:, last] - sums[:, at + 3] + sums[:, at] - sums[:, first]) / (last - first - 3)
    before, after = seen[at], seen[at + 3]
    across = (raw[:, after] - raw[:, before]) ** 2
    total = 0.0
    for i in np.flatnonzero((across > AT_GLITCH**2 * usual * (after - before)).any(axis=0)):
        # The bead may be halfway back by the first frame that was kept.
        jump = raw[:, before[i] : after[i] + 1] - raw[:, [before[i]]]
        total += min(float(np.nanmax((jump**2).sum(axis=0))), 4 * float(across[:, i].sum()))
    return Jolts(total)


def _beyond_chance(squares: Floats, measured: NDArray[np.bool_], lag: int) -> Floats:
    """Those of the squared steps (axes, steps) that no thermal motion makes, summed over the axes, and else zero."""
    steps = squares.shape[1]
    # The usual step is itself uncertain, which gives Student's tail.
    freedom = measured.sum() / lag / 2
    factor = freedom * math.expm1(ANYWHERE**2 / freedom) / _USUAL_SQUARE
    rank = int(USUAL * measured.sum())
    limits = factor * np.partition(squares[:, measured], rank, axis=1)[:, [rank]]
    if not (odd := squares > limits).any():
        return np.zeros(steps)
    for window in np.array_split(np.arange(steps), max(1, steps // (FEWEST_STEPS * lag))):
        if odd[:, window].any():
            odd[:, window] &= squares[:, window] > factor * np.quantile(squares[:, window], USUAL, axis=1)[:, None]
    return squares.sum(axis=0) * odd.any(axis=0)


def _once_each(squares: Floats) -> float:
    """Overlapping steps show the same jolt."""
    starts = np.flatnonzero(np.diff(squares > 0, prepend=False))[::2]
    return float(np.maximum.reduceat(squares, starts).sum()) if len(starts) else 0.0


@lru_cache(maxsize=2)
def _stretches(points: int) -> tuple[Integers, Integers]:
    """Starts and ends: of all lengths up to a third of the record, and from anywhere to its end."""
    lengths = [length for length in (1, 2, 3, 5, 8, 12, 18, 27, 40, 60, 90) if 3 * length <= points]
    starts = [np.arange(0, points - length + 1, 1 + length // 6) for length in lengths]
    ends = [first + length for first, length in zip(starts, lengths, strict=True)]
    return np.concatenate([*starts, np.arange(points)]), np.concatenate([*ends, np.full(points, points)])


def _unexplained(terms: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """Least squares of `values` (axes, points) on `terms` (axes, terms, points): the misses, weights and inverse."""
    inverse = np.asarray(np.linalg.inv(terms @ terms.transpose(0, 2, 1) + 1e-9 * np.eye(terms.shape[1])), np.float64)
    weights = inverse @ (terms @ values[..., None])
    return values - (weights * terms).sum(axis=1), weights[..., 0], inverse


def _with(terms: Floats, more: Floats) -> Floats:
    return np.concatenate([terms, np.broadcast_to(more, (len(terms), *more.shape))], axis=1)


def _strongest_force(terms: Floats, values: Floats, used: Floats) -> tuple[float, slice]:
    """Twice the log-likelihood ratio of a steady force, in the stretch where that is largest."""
    misses, _, inverse = _unexplained(terms, values)
    starts, ends = _stretches(len(used))
    sums = np.zeros((len(terms), terms.shape[1] + 1, len(used) + 1))
    np.cumsum(np.concatenate([terms, misses[:, None]], axis=1), axis=2, out=sums[..., 1:])
    sums = sums.take(ends, axis=2) - sums.take(starts, axis=2)
    # The first term is the constant, so its sums count the points.
    room = sums[:, 0] - (sums[:, :-1] * (inverse @ sums[:, :-1])).sum(axis=1)
    left = 1 - sums[:, -1] ** 2 / np.maximum(room, 0.05) / ((misses**2).sum(axis=1, keepdims=True) + 1e-9)
    best = int(left.prod(axis=0).argmin())
    freedom = used.sum() - terms.shape[1] - 1
    return -freedom * math.log(max(left[:, best].prod(), 1e-300)), slice(starts[best], ends[best])


def _stands_out(terms: Floats, values: Floats, force: Floats, evidence: float, misses: Floats) -> bool:
    """Whether a `force` that leaves these `misses` is neither a lively spell of the sample nor a part of a drift."""
    used, squares = terms[0, 0], misses**2 + 1e-12
    window = np.ones(min(2 * AROUND + 1, len(used)))
    around = np.array([np.convolve(row, window, "same") for row in (used, *squares)])
    # Only the part of the force that the other terms cannot mimic gives evidence.
    telling = _unexplained(terms, np.broadcast_to(force, values.shape))[0] ** 2 + 1e-12 * used
    liveliness = np.average(around[1:] / np.maximum(around[0], 1), axis=1, weights=telling) / squares.sum(axis=1)
    if evidence < LASTING * liveliness.mean() * used.sum():
        return False
    phases = np.outer(SWAYS, np.linspace(0, 2 * np.pi, len(used)))
    swayed = (_unexplained(_with(terms, used * np.array([np.sin(one), np.cos(one)])), values)[0] for one in phases)
    return squares.sum(axis=1).prod() < min((rival**2).sum(axis=1).prod() for rival in swayed)


def _about_line(rows: Floats) -> Floats:
    time = np.linspace(-1, 1, rows.shape[1])
    return rows - rows.mean(axis=1, keepdims=True) - np.outer(rows @ time / (time @ time), time)


def _lasting_force(means: Floats, known: NDArray[np.bool_], block: int) -> Jolts:
    """As the jump whose way back would add as much variance, and as a push if the force ends within the record.

    The fluid's memory is fitted together with the force, so that a move cannot raise its own bar.
    """
    width = -(-len(known) // MOST_POINTS)
    points = len(known) // width
    seen = known[: points * width].reshape(points, width).sum(axis=1) > 0
    used = (seen[2:] & seen[1:-1]).astype(float)
    coarse = means[:, : points * width].reshape(len(means), points, width).mean(axis=2)
    if used.sum() < FEWEST_POINTS or not (scale := coarse.std(axis=1, keepdims=True)).all():
        return Jolts()
    coarse /= scale
    now = np.arange(2, points)
    sums, firsts = np.cumsum(coarse, axis=1) - coarse, np.maximum(now - PASTS[:, None], 0)
    terms = np.empty((len(means), 2 + len(PASTS), len(now)))
    terms[:, 0], terms[:, 1], terms[:, 2:] = 1, now / points, (sums[:, None, 2:] - sums[:, firsts]) / (now - firsts)
    terms, values = terms * used, coarse[:, 2:] * used
    evidence, stretch = _strongest_force(terms, values, used)
    if evidence < LASTING:
        return Jolts()
    force = np.zeros(len(used))
    force[stretch] = 1
    misses, weights, _ = _unexplained(_with(terms, (force * used)[None]), values)
    if not _stands_out(terms, values, force * used, evidence, misses):
        return Jolts()
    memory = weights[:, 2:-1] @ ((np.arange(PASTS[-1], 0, -1) <= PASTS[:, None]) / PASTS[:, None])
    path = np.zeros((len(means), PASTS[-1] + points))
    for point in range(stretch.start + 2, points):
        foretold = (memory * path[:, point : point + PASTS[-1]]).sum(axis=1)
        path[:, PASTS[-1] + point] = (foretold + weights[:, -1] * force[point - 2]).clip(-20, 20)
    excursion = _about_line(np.repeat(path[:, PASTS[-1] :] * scale, width, axis=1))
    thermal = _about_line(means[:, : points * width]) - excursion
    # A jump's way back adds its square, times half the time over which the thermal motion forgets.
    forgetting = np.diff(means).var(axis=1) / (thermal.var(axis=1) + 1e-9 * scale[:, 0] ** 2)
    pushes = (path.sum(axis=1) * scale[:, 0] * width * block) ** 2 * (stretch.stop < len(used))
    return Jolts(float(forgetting @ (excursion**2).sum(axis=1)), slow_pushes=float(pushes.sum()))


@summing_kernel
def _long_steps(sums: Floats, width: int, factor: float, steps: Floats) -> int:
    """Fill in the `steps` over twice the `width`. Counts the squares over `factor` times the calmest axis's mean."""
    calmest, count = math.inf, 0
    for axis in range(len(steps)):
        a, b, c, d = sums[axis], sums[axis, width:], sums[axis, 2 * width :], sums[axis, 3 * width :]
        row, total = steps[axis], 0.0
        for t in range(len(row)):
            row[t] = step = d[t] - c[t] - (b[t] - a[t])
            total += step * step
        calmest = total / len(row) if total / len(row) < calmest else calmest
    for axis in range(len(steps)):
        for t in range(steps.shape[1]):
            count += steps[axis, t] * steps[axis, t] > factor * calmest
    return count


def gentle_jolts(means: Floats, block: int) -> Jolts:
    """In the `means` of so many frames, at the lag that shows the most. A straight line runs through their gaps."""
    known, most = np.isfinite(means[0]), Jolts()
    if known.any() and not known.all():
        means = np.array([interpolated(row) for row in means])
    if known.sum() > FEWEST_POINTS:
        most = _lasting_force(means, known, block)
    sums = np.zeros((len(means), len(known) + 1))
    np.cumsum(means, axis=1, out=sums[:, 1:])
    for width in (2**power for power in range(int(known.sum() // (2 * FEWEST_STEPS + 4)).bit_length())):
        lag, steps = 2 * width, np.empty((len(sums), sums.shape[1] - 3 * width))
        if not _long_steps(sums, width, min(20.0, len(known) / lag / 5), steps):
            continue
        measured = (known[lag:] & known[:-lag])[: steps.shape[1]]
        if measured.sum() >= FEWEST_STEPS * lag and (odd := _beyond_chance(steps**2, measured, lag)).any():
            turns_back = (steps[:, lag:] * steps[:, :-lag]).sum(axis=0) < -odd[:-lag] / 3
            pushes = _once_each(odd[:-lag] * turns_back) * (lag * block) ** 2
            most = most.or_else(Jolts(_once_each(odd) / width**2, pushes / width**2))
    return most
