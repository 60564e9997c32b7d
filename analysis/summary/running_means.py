"""Rows that were filled with a running mean, of any width. Which of their neighbours were lost too is not known.

Each row gets a chance of having been filled. The chances of its neighbours say where its mean lies and how sharply,
and the rows next to it say how likely a measured one is to lie there. The two give a new chance, until all agree.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..compiled import summing_helper, summing_kernel
from ..trajectory import Floats
from .scales import irregular_spread, spread

_WIDEST = 1024
_NEAR = 0.018
"""In mean departures. One measured row in 87 comes this near to a mean."""
_CERTAIN = 14.0
"""In the logarithm of the likelihood ratio, for the best of all windows."""
_COARSEST = 0.2
"""The last digit, in deviations of the motion over five rows."""
_NARROWEST, _NARROW = 4, 16
_ROUNDS = 8
_CALM = 48
"""The rows on each side that show how rough the motion is there."""


def _windows(widest: int) -> NDArray[np.intp]:
    """The rows before and after a lost one: an odd and an even number about it, and then those that end with it."""
    reach, behind = np.arange(2, 2 + widest // 2), np.arange(2, 2 + widest)
    return np.array([np.r_[reach, reach, behind], np.r_[reach, reach - 1, 0 * behind]]).T


@summing_helper
def _departures(sums: NDArray[np.float32], t: int, value: np.float32, out: NDArray[np.float32]) -> None:
    """Of row `t` from the means of all the `_windows`, times their rows."""
    half, back = len(out) // 4, sums.shape[1] - 1 - t + 2
    earlier, fewer = sums[2, back:], sums[3, back:]
    for even in range(2):
        later, more, own = sums[0, t + 3 - even :], sums[1, t + 3 - even :], out[even * half :]
        for k in range(half):
            own[k] = abs(later[k] - earlier[k] - value * (more[k] - fewer[k]))
    own, total, count = out[2 * half :], sums[0, t + 1], sums[1, t + 1]
    for k in range(2 * half):
        own[k] = abs(total - earlier[k] - value * (count - fewer[k]))


@summing_kernel
def _scan(
    row: Floats, used: Floats, stride: int, near: float, sums: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Count in `out[0]`, by window, the rows that lie `near` its mean, and in `out[1]` all that were tried.

    Those are every `stride`-th and those that leap from their neighbours, since only they do much harm.
    """
    frames, margin = len(row), (sums.shape[1] - len(row)) // 2
    total = count = origin = usual = 0.0
    for t in range(frames - 2):
        leap = abs(row[t] + row[t + 2] - 2 * row[t + 1])
        origin += row[t] if leap >= 0 else 0.0
        usual += leap if leap >= 0 else 0.0
        count += leap >= 0
    origin, scale, count = origin / count, count / usual, 0.0
    for place in range(sums.shape[1]):
        sums[0, place] = sums[2, sums.shape[1] - 1 - place] = total
        sums[1, place] = sums[3, sums.shape[1] - 1 - place] = count
        t = place - margin
        if 0 <= t < frames and row[t] == row[t]:
            total, count = total + used[t] * (row[t] - origin) * scale, count + used[t]
    counts, tried, limits, departures, wait = out[0], out[1], out[2], out[3], 0
    for is_counting in range(2):
        for t in range(1, frames - 1, 1 if is_counting else frames // 64 + 1):
            leap = abs(row[t - 1] + row[t + 1] - 2 * row[t]) * scale
            wait = wait - 1 if wait else stride - 1
            if leap >= 0 and (not is_counting or leap > 2.6 or not wait):
                _departures(sums, t + margin, np.float32((row[t] - origin) * scale), departures)
                weight = np.float32(4 if is_counting and leap > 4 else 1)
                # A window that would begin before the first row holds so few that any row lies near its mean.
                windows = min(len(counts), len(counts) // 2 + t - 1)
                tried[windows - 1] += weight
                for k in range(windows * is_counting):
                    counts[k] += weight if departures[k] < limits[k] else np.float32(0)
                for k in range(windows * (1 - is_counting)):
                    limits[k] += departures[k]
        for k in range(len(counts) - 1, 0, -1):
            tried[k - 1] += tried[k]
        for k in range(len(counts) * (1 - is_counting)):
            limits[k], tried[k] = limits[k] * near / tried[k], 0


def _excess(row: Floats, used: Floats, widest: int, stride: int, near: float) -> NDArray[np.float32]:
    """By window, the rows near its mean beyond those of a Gaussian, in standard deviations."""
    sums, out = np.empty((4, len(row) + 2 * widest + 8), np.float32), np.zeros((4, 2 * widest), np.float32)
    _scan(row, used, stride, near, sums, out)
    chance = out[1] * (near * 2 / math.pi)
    return (out[0] - chance) / np.sqrt(chance + 2)


def may_hold_running_means(x: Floats) -> bool:
    """A quick look along one axis: at many rows for the narrower windows, and at those that leap for all."""
    used, frames = np.ones(x.shape[1]), x.shape[1]
    # The rows that leap are few and weigh unequally, so chance takes their count much further.
    looks = (_WIDEST // 4, frames // 1400 + 1, 4.8), (_WIDEST, frames, 6.0)
    return any(_excess(x[0], used, widest, stride, _NEAR).max() > bar for widest, stride, bar in looks)


def _sums(values: Floats, before: int, after: int) -> Floats:
    """Over the window of each row, along the last axis."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + before + after + 1))
    sums[..., before + 1 : before + 1 + values.shape[-1]] = values
    np.cumsum(sums, axis=-1, out=sums)
    return sums[..., before + after + 1 :] - sums[..., : values.shape[-1]]


@dataclass(frozen=True, eq=False)
class Guess:
    chances: Floats
    """By row, that it was filled."""
    evidence: float
    slack: float
    """By how much the filled rows still miss their means, in usual departures. A wrong width or missed rows do that."""
    is_exact: bool
    """Motion that is far from Gaussian crowds about a mean too, but never comes near it to within the rounding."""
    mistaken: float
    """The filled rows that a draw by these chances would leave, each weighed by how far it leaps."""


def _student(misses: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Its density at four degrees of freedom, over a standard Gaussian's peak, and each row's pull on its width."""
    tails = 1 / (1 + (misses**2 / variances).sum(axis=0) / 3)
    shape = tails**2 * (tails if len(misses) > 1 else 0.94 * np.sqrt(tails))
    return shape / np.sqrt(0.75 * variances).prod(axis=0), (1 - tails) * (1 + 4 / len(misses))


class _Rows:
    def __init__(self, x: Floats, digits: Floats) -> None:
        self.seen, scales = ~np.isnan(x[0]), np.nanstd(x, axis=1, keepdims=True) + 1e-30
        self.x = np.nan_to_num((x - np.nanmean(x, axis=1, keepdims=True)) / scales)
        self.powers = np.vstack([self.seen, self.x, self.x**2])
        self.rounding = (digits[:, None] / scales) ** 2 / 10 + 1e-14

    def _means(self, used: Floats, window: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Of the other rows in each one's window, and their number."""
        terms = self.powers[: 1 + len(self.x)] * used
        sums = _sums(terms, *window) - terms
        return sums[1:] / (sums[0] + 1e-9), sums[0] + 1e-9

    def _leaps(self, means: Floats, used: Floats) -> tuple[Floats, Floats]:
        """How far each row lies from where the nearest measured ones expect it, and how far they usually do."""
        x, rows, is_knot = self.x, np.arange(len(used)), used > 0.5
        knots, passed = np.r_[0, np.flatnonzero(is_knot), rows[-1]], is_knot.cumsum()
        before, after = knots[passed - is_knot], knots[passed + 1]
        back, ahead = np.maximum(rows - before, 1), np.maximum(after - rows, 1)
        departures, pulls = x - means, (ahead * x[:, before] + back * x[:, after]) / (back + ahead) - means
        # The mean of a root is hardly moved by glitches, filled rows that were missed, or the jumps of a drive.
        roots = np.sqrt(np.abs(departures - pulls))
        used = used * (roots < 2.6 * (roots @ used / used.sum())[:, None]).all(axis=0)
        slopes = ((departures * pulls) @ used / (pulls**2 @ used + 1e-30))[:, None]
        widening = np.sqrt(1 + slopes.clip(0, 1) * (2 * back * ahead / (back + ahead) - 1))
        leaps = departures - slopes * pulls
        terms = np.vstack([used * np.sqrt(np.abs(leaps) / widening), used])
        earlier, later = _sums(terms, _CALM, 0), _sums(terms, 0, _CALM)
        both, *sides = (sums[:-1] / (sums[-1] + 1e-9) for sums in (earlier + later, earlier, later))
        roots = np.minimum(both, 1.3 * np.minimum(*sides))
        return leaps, np.sqrt((roots / 0.822) ** 4 + self.rounding) * widening

    def recur(self, chances: Floats, width: int) -> bool:
        """Whether the rows beside the chosen ones recur after the window, as where a vibration crosses its mean."""
        row, beside = self.x[0], np.flatnonzero(chances[width:-1] > chances.max() / 2) + width + 1
        change = min(np.abs(row[beside] - row[beside - period]).sum() for period in (width, width + 1))
        return bool(change <= 0.1 * np.abs(row[beside] - row[beside - 1]).sum())

    def guess(self, window: NDArray[np.intp], last: Guess | None, rounds: int, stray: float = 0.0) -> Guess:
        """The share `stray` of the filled rows may be well off their mean, as where the window leaves the segment."""
        x, seen, evidence, blur = self.x, self.seen, 0.0, self.rounding
        used = seen - last.chances if last else seen * 1.0
        means = self._means(used, window)[0]
        squares, (leaps, deviations) = (x - means) ** 2 * seen, self._leaps(means, used)
        usual, surprises = squares.mean(axis=1, keepdims=True) + 1e-30, (leaps / deviations) ** 2
        measured = (np.exp(-np.minimum(surprises, 16) / 2) / deviations).prod(axis=0)
        chances = last.chances if last else 0.3 * seen * np.exp(-8 * (squares / usual).sum(axis=0))
        slack = last.slack if last else 0.03
        for _ in range(rounds):
            share, used = min(chances.sum() / seen.sum(), 0.7), seen - chances
            (means, others), doubts = self._means(used, window), _sums(self.powers * (chances * used), *window)
            blur = np.abs(doubts[-len(x) :] - 2 * x * doubts[1 : 1 + len(x)] + x**2 * doubts[0]) / others**2
            blur += self.rounding + slack**2 * usual
            sharp, pulls = _student(x - means, blur)
            filled = sharp + stray * (_student(x - means, blur + 0.04 * usual)[0] - sharp) if stray else sharp
            odds = share * seen * (others > 0.9) / measured
            either = 1 - share * seen + odds * filled
            chances, evidence = 0.3 * chances + 0.7 * odds * filled / either, float(np.log(either).sum())
            weights = odds * sharp / either * (usual / blur).sum(axis=0)
            slack = min(max(slack * float(weights @ pulls / (weights.sum() + 1e-30)) ** 1.5, 1e-5), 0.2)
        sharpness = np.quantile((blur[0] / deviations[0] ** 2)[chances >= chances.max() / 4], 0.25)
        mistaken = float(chances * (1 - chances) @ np.clip(surprises.mean(axis=0) / 2, 1, 20))
        return Guess(chances, evidence, slack, slack < 0.025 and sharpness < 0.25**2, mistaken)


def keeps_to_levels(x: Floats, digits: Floats, suspects: NDArray[np.bool_] | bool = False) -> bool:
    """The centroid of a mask favours some values, and a fast square wave has two. Both often lie on a narrow mean.

    The `suspects` may recur because they were filled.
    """
    others = np.where(suspects, np.nan, x)
    changes = others[:, 5:] - others[:, :-5]
    spreads = np.array([spread(row) for row in changes])
    is_driven = any(irregular_spread(row) < spread(row) for row in np.diff(x, 2))
    return is_driven or bool(((changes == 0).mean(axis=1) > digits / spreads + 0.01).any())


def running_means(x: Floats, digits: Floats) -> Guess | None:
    """Which rows of `x` (axes, frames) hold one. `None` unless some surely do."""
    if not all(digit < _COARSEST * spread(row[5:] - row[:-5]) for digit, row in zip(digits, x, strict=True)):
        return None
    rows, windows = _Rows(x, digits), _windows(_WIDEST)

    def excess(used: Floats, near: float) -> Floats:
        return np.mean([_excess(row, used, _WIDEST, 1, near) for row in x], axis=0)

    # Many filled rows blur the mean, and those in a row look like a narrower one. So each kind of window gets a try.
    widths, seen = windows.sum(axis=1), rows.seen * 1.0
    kinds, tried = 2 * (widths > _NARROW) + (windows[:, 1] > 0), set()
    for scores in (excess(seen, near) for near in (0.4 * _NEAR, 5 * _NEAR)):
        bests = (int(np.argmax(np.where(kinds == kind, scores, -np.inf))) for kind in range(4))
        tried |= {best for best in bests if scores[best] > 3.5}
    if any(widths[best] <= _NARROWEST for best in tried):
        tried |= set(np.flatnonzero(widths <= _NARROWEST).tolist())
    guesses = {best: rows.guess(windows[best], None, 5) for best in sorted(tried)}
    best = max(guesses, key=lambda best: guesses[best].evidence, default=None)
    if best is None or (guess := guesses[best]).evidence < _CERTAIN / 3:
        return None
    # The window and the filled rows each come out clearer once the other is roughly known.
    for _ in range(_ROUNDS):
        if widths[best] > _NARROW:
            scores = excess(seen - guess.chances, max(_NEAR / 2, 1.5 * guess.slack))
            best = int(np.argmax(np.where(kinds == kinds[best], scores, -np.inf)))
        before, guess = guess, rows.guess(windows[best], guess, 6)
        if guess.evidence < 1.02 * before.evidence and (guess.is_exact or guess.slack > 0.8 * before.slack):
            break
    window, width = windows[best], int(widths[best])
    if not (guess.is_exact and guess.evidence > _CERTAIN):
        return None
    if rows.recur(guess.chances, width) or (width <= _NARROW and keeps_to_levels(x, digits)):
        return None
    stray = 0.01 + width / x.shape[1]
    return rows.guess(window, rows.guess(window, guess, 4, stray), 4, stray)
