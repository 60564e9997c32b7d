"""A hidden Markov model of a table in which each row shows one of two paths: the bead's, or a slow centre.

The centre is learned as a blend of running means of the measured rows, so its recipe need not be known. Each path goes
on from the last row that showed it. A lone filled row stands out by landing on the centre, and a burst of them by its
short steps. Rounds of learning alternate with draws of the filled rows. A draw, unlike the likeliest choice, leaves a
fair sample of the motion.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..compiled import kernel
from ..trajectory import Floats, Mask

_MEMORY = 17
"""Rows. After a run of this length, the other path starts afresh."""
_LAGS = np.array([1, 2, 4, 8, 16])
"""Those at which a path's course is learned."""
_BETWEEN = np.array([np.interp(np.log(np.arange(1, _MEMORY + 1)), np.log(_LAGS), own) for own in np.eye(len(_LAGS))]).T
_WINDOWS = (
    *((reach, reach) for reach in (20_000, 1000, 250, 100, 50, 30, 18, 11, 6, 3, 2)),
    *((reach, 0) for reach in (20_000, 200, 80, 45, 30, 20, 10, 4)),
)
"""The rows before and after. Each kind narrows, so that an empty window can fall back on the one before it."""
_SPANS = (80, 20, 6)
"""Of the exponential means."""
_WIDE, _RECENT = 2, -2
"""The means that help to foretell the bead."""
_FINEST = np.r_[np.full(3, 0.2), np.geomspace(0.2, 0.01, 6), np.full(5, 0.01)].tolist()
"""The least width in each round, in usual steps. Sharp ones at first would keep to the rows that are already found."""
_RIDGE = 1e-3
_FOLDS, _FOLD = 8, 128
"""Stretches of so many rows take turns among the folds."""
_RUNS = np.array([0, 1, 2, 4, 8, _MEMORY - 1])
"""Runs whose lengths lie between these are equally likely to end."""


@dataclass(frozen=True, eq=False)
class Parting:
    filled: Mask
    """One draw."""
    chances: Floats
    evidence: float
    """The logarithm of the likelihood ratio against the bead's path alone."""
    blur: float
    """By how much the first rows of bursts miss the centre, in the measured ones' departures from it."""
    calm: float
    """By how much the later ones miss where the row before them points, in the same for measured rows."""


@kernel
def _weigh(x: Floats, times: NDArray[np.intp], guides: Floats, courses: Floats, out: Floats) -> None:
    """Multiply `out` (rows, paths, rows since that path last showed) by the densities along one axis."""
    for t in range(len(x)):
        for skipped in range(_MEMORY + 1):
            last = max(t - skipped - 1, 0)
            lag = min(times[t] - times[last] - 1, _MEMORY) if t > skipped and skipped < _MEMORY else _MEMORY
            pull, bend, narrow, _ = courses[0, lag]
            miss = x[t] - guides[0, t] - pull * (x[last] - guides[0, t]) - bend * (guides[1, t] - guides[0, t])
            # Student's density with 31 degrees of freedom is nearly a Gaussian, and far quicker.
            out[t, 0, skipped] *= 0.396 * narrow / (1 + (miss * narrow) ** 2 / 31) ** 16 + 1e-7
            pull, bend, narrow, wide = courses[1, lag]
            miss = x[t] - guides[2, t] - pull * (x[last] - guides[2, t]) - bend * (guides[2, last] - guides[2, t])
            # A median stands still and then jumps, which takes two widths, each with 3 degrees of freedom.
            out[t, 1, skipped] *= 0.184 * (
                narrow / (1 + (miss * narrow) ** 2 / 3) ** 2 + wide / (1 + (miss * wide) ** 2 / 3) ** 2
            )


@kernel
def _draw(densities: Floats, ends: Floats, luck: Floats, states: Floats, filled: NDArray[np.bool_]) -> float:
    """Filter forwards and draw backwards. A state is a path and the length of its run. Returns the log-likelihood."""
    likelihood, top = 0.0, _MEMORY - 1
    states[0, 0, top] = 1.0
    for t in range(1, len(densities)):
        total = 0.0
        for path in range(2):
            for run in range(_MEMORY):
                stays = states[t - 1, path, run] * (1 - ends[path, run]) * densities[t, path, 0]
                leaves = states[t - 1, path, run] * ends[path, run] * densities[t, 1 - path, run + 1]
                states[t, path, min(run + 1, top)] += stays
                states[t, 1 - path, 0] += leaves
                total += stays + leaves
        likelihood += math.log(total)
        for path in range(2):
            for run in range(_MEMORY):
                states[t, path, run] = states[t, path, run] / total + 1e-100
    last, total, path, run = len(densities) - 1, 0.0, 0, 0
    for state in range(2 * _MEMORY):
        if total < luck[last]:
            path, run = divmod(state, _MEMORY)
            total += states[last, path, run]
    filled[last] = path == 1
    for t in range(last - 1, -1, -1):
        if run == 0:
            path, total = 1 - path, 0.0
            for length in range(_MEMORY):
                states[t, path, length] *= ends[path, length] * densities[t + 1, 1 - path, length + 1]
                total += states[t, path, length]
            total *= luck[t]
            while run < top and total > states[t, path, run]:
                total, run = total - states[t, path, run], run + 1
        elif run < top:
            run -= 1
        else:
            shorter, longer = (
                states[t, path, top - 1] * (1 - ends[path, top - 1]),
                states[t, path, top] * (1 - ends[path, top]),
            )
            run -= luck[t] * (shorter + longer) < shorter
        filled[t] = path == 1
    return likelihood


def _means(row: Floats, weights: Floats) -> Floats:
    """(windows and spans, frames): of the other rows, by their weights."""
    from scipy.signal import lfilter

    frames, terms = len(row), np.array([row * weights, weights])
    sums = np.pad(np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0))), ((0, 0), (frames, frames)), "edge")
    out, wider = np.empty((len(_WINDOWS) + len(_SPANS), frames)), 0.0
    for own, (before, after) in zip(out, np.minimum(_WINDOWS, frames).tolist(), strict=False):
        total, count = sums[:, frames + 1 + after :][:, :frames] - sums[:, frames - before :][:, :frames] - terms
        own[:] = wider = (total + 0.02 * wider) / (count + 0.02)
    for own, span in zip(out[len(_WINDOWS) :], _SPANS, strict=True):
        total, count = np.asarray(lfilter([0, 1], [1, 2 / (span + 1) - 1], terms))
        own[:] = total / (count + 1e-200)
    return out


def _regressed(terms: Floats, target: Floats, rounds: int = 3) -> Floats:
    """The factors of `terms` (terms, rows), with little regard for the rows that miss by far."""
    weights, factors = np.ones(len(target)), np.zeros(len(terms))
    for _ in range(rounds):
        products = (weighted := terms * weights) @ terms.T
        factors = np.linalg.solve(products + np.diag(1e-4 * products.diagonal() + 1e-9), weighted @ target)
        squares = (target - factors @ terms) ** 2
        weights = 1 / (1 + squares / (4 * np.sqrt(squares).mean() ** 2 + 1e-12))
    return np.asarray(factors, np.float64)


def _centre(x: Floats, means: Floats, filled: Mask) -> Floats:
    """Each stretch takes the blend that suits the others, since so many means could be made to hit any few rows."""
    # A mean that reaches beyond the segment differs from those within it by a smooth curve.
    others = np.vstack([means[1:] - means[0], np.linspace(-1, 1, len(x)) ** np.arange(3)[:, None]])
    folds = np.arange(len(x)) // _FOLD % _FOLDS
    terms, target, member = others[:, filled], (x - means[0])[filled], folds[filled] == np.arange(_FOLDS)[:, None]
    # The rows of a burst say much the same.
    shares = 1 / np.convolve(filled, np.ones(9), "same")[filled]
    weights, blends = shares, np.zeros((_FOLDS, len(terms)))
    for _ in range(3):
        weighted = terms * weights
        products = np.array([weighted[:, own] @ terms[:, own].T for own in member])
        products, sums = products.sum(axis=0) - products, ~member @ (weighted * target).T
        products += np.diag(_RIDGE * products[0].diagonal() + 1e-9)
        blends = np.linalg.solve(products, sums[..., None])[..., 0]
        misses = np.abs(target - ((blends @ terms) * member).sum(axis=0))
        weights = shares / (1 + (misses / (2 * np.average(misses, weights=shares) + 1e-9)) ** 2)
    return means[0] + (blends @ others)[folds, np.arange(len(x))]


def _quantiles(misses: Floats, *shares: float) -> Floats:
    return np.sort(np.abs(misses))[(np.array(shares) * len(misses)).astype(int)]


class _Axis:
    """Lengths are in usual steps."""

    def __init__(self, row: Floats, digit: float) -> None:
        step = np.nanmean(np.abs(np.diff(row)))
        self.row, self.rounding = np.nan_to_num((row - np.nanmean(row)) / step), 0.4 * digit / step

    def learned(
        self, filled: Mask, measured: Mask, marked: Mask, weights: Floats, finest: float
    ) -> tuple[Floats, Floats, float]:
        """The guides of the two paths; by path and lag, the pulls of the last row and the widths; and the blur."""
        x, means = self.row, _means(self.row, weights)
        wide, recent, centre = means[_WIDE], means[_RECENT], _centre(x, means, filled)
        entries = (x - centre)[filled & ~np.r_[False, filled[:-1]]]
        courses = np.zeros((2, len(_LAGS) + 1, 4))
        courses[0, :, 2:] = _quantiles((x - wide)[measured], 0.68)
        courses[1, :, 2:] = _quantiles(entries, 0.25, 0.75) / [0.35, 1.42]
        for place, lag in enumerate(_LAGS.tolist()):
            if len(t := np.flatnonzero(measured[lag:] & measured[:-lag]) + lag) > 30:
                t = t[:: 1 + (lag > 1) * len(t) // 1500]
                terms, target = np.array([x[t - lag], recent[t] if lag == 1 else wide[t]]) - wide[t], x[t] - wide[t]
                factors = _regressed(terms, target, 2)
                courses[0, place] = *factors, *_quantiles(target - factors @ terms, 0.68, 0.68)
            if len(t := np.flatnonzero(filled[lag:] & filled[:-lag]) + lag) > 30:
                terms, target = np.array([x[t - lag], centre[t - lag]]) - centre[t], x[t] - centre[t]
                # The marked rows are the easy ones, and the widths have to suit the others.
                if np.count_nonzero(unmarked := ~marked[t]) > 30:
                    terms, target = terms[:, unmarked], target[unmarked]
                factors = _regressed(terms, target)
                courses[1, place] = *factors, *_quantiles(target - factors @ terms, 0.25, 0.75) / [0.35, 1.42]
        courses[..., 2:] = courses[..., 2:].clip(max(finest, self.rounding))
        blur = _quantiles(entries, 0.7)[0] / (_quantiles((x - centre)[measured], 0.7)[0] + 1e-12)
        courses = np.concatenate([_BETWEEN @ courses[:, :-1], courses[:, -1:]], axis=1)
        courses[..., 2:] = 1 / courses[..., 2:]
        return np.array([wide, recent, centre]), courses, float(blur)


def _ends(filled: Mask) -> Floats:
    """By path and length, the chance that a run ends."""
    starts = np.flatnonzero(np.r_[True, filled[1:] != filled[:-1], True])
    lengths, paths = np.diff(starts), filled[starts[:-1]]
    out = np.empty((2, _MEMORY))
    for path, own in enumerate(out):
        runs = lengths[paths == path]
        ended = np.bincount(np.minimum(runs, _MEMORY) - 1, minlength=_MEMORY)
        reached = ended[::-1].cumsum()[::-1]
        reached[-1] += (runs - _MEMORY).clip(0).sum()
        usual = (len(runs) + 0.5) / (runs.sum() + 1)
        chances = (np.add.reduceat(ended, _RUNS) + 5 * usual) / (np.add.reduceat(reached, _RUNS) + 5)
        own[:] = np.repeat(chances, np.diff(_RUNS, append=_MEMORY))
    return out


def parted(x: Floats, digits: Floats, start: Floats, marked: Mask) -> Parting | None:
    """For axes (axes, frames) that were lost together, from rough chances. `None` if the filled rows die out.

    The `marked` rows are known to be filled. The more of the filled rows they are, the less likely is any other.
    """
    seen, random = ~np.isnan(x[0]), np.random.default_rng(0)
    times, axes = np.flatnonzero(seen), [_Axis(row, digit) for row, digit in zip(x, digits, strict=True)]
    chances = np.maximum(start, marked) * seen
    filled = random.random(len(seen)) < chances
    drawn, evidence, blurs, calms = np.empty(len(times), bool), 0.0, [], []
    for turn, finest in enumerate(_FINEST):
        if not 8 < np.count_nonzero(filled) < 0.7 * len(times):
            return None
        densities, blurs, calms = np.ones((len(times), 2, _MEMORY + 1)), [], []
        for axis in axes:
            guides, courses, blur = axis.learned(filled, seen & ~filled, marked, seen - chances, finest)
            _weigh(axis.row[seen], times, guides.compress(seen, axis=1), courses, densities)
            blurs.append(blur)
            calms.append(courses[0, 0, 2] / courses[1, 0, 3])
        alone = float(np.log(densities[1:, 0, 0]).sum())
        if marked.any():
            goes_on = np.r_[False, filled[:-1]]
            for lags, rows in ((slice(1), filled & goes_on), (slice(1, None), filled & ~goes_on)):
                unmarked = (np.count_nonzero(rows & ~marked) + 1) / (np.count_nonzero(rows) + 2)
                densities[~marked[seen], 1, lags] *= unmarked if turn > 4 else 0.5
            densities[marked[seen], 0] *= 1e-3
        states = np.zeros((len(times), 2, _MEMORY))
        evidence = _draw(densities, _ends(filled[seen]), random.random(len(times)), states, drawn) - alone
        filled[seen] = drawn
        chances = 0.6 * chances + 0.4 * filled
    return Parting(filled, chances, evidence, float(max(blurs)), float(max(calms)))
