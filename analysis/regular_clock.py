"""From numbered frames to a regular clock. A frame that copies the one before is dealt with here, and nowhere else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .notices import Notice
from .padding import padding_among
from .trajectory import Floats, Integers, Mask

Beads = Sequence[tuple[Integers, Floats]]

_SAMPLE = 200_000
_TRIAL = 2**15
"""Padding is sought in so many rows first, since most tables have none."""
_FEWEST_COPIES = 4


@dataclass(frozen=True, eq=False)
class RegularClock:
    """Copies in a steady rhythm are padding, as a conversion to a faster rate adds it, and are closed up.

    Any other copy stands for a frame that was lost, and stays a gap.
    """

    rate: float | None
    notices: tuple[Notice, ...] = ()
    originals: Integers | None = None
    """The stored numbers of the frames that are no copies. Only if there is padding."""
    ticks: Integers | None = None
    """The camera's numbers for those."""
    padding: float = 1.0
    """How many frames are stored for each of the camera's."""

    @property
    def is_padded(self) -> bool:
        return self.ticks is not None

    @classmethod
    def of(
        cls, frames: Integers, copied: Mask, rate: float | None, stated_rate: float | None, code: str
    ) -> "RegularClock":
        if not (copies := int(copied.sum())):
            return cls(rate)
        count = f"{copies:,} of {len(frames):,} frames repeat the one before exactly"
        places = np.flatnonzero(~copied)
        following = np.diff(places) - 1
        if copies < _FEWEST_COPIES or (usual := _rhythm(following)) is None:
            return cls(rate, (Notice(code, f"{count}. Each counts as a lost frame."),))
        padding, steps = 1 + float(following[usual].mean()), np.diff(frames[places])
        steps = np.where(usual & (steps == following + 1), 1, np.maximum(np.rint(steps / padding), 1))
        rate = camera_rate(rate, stated_rate, padding)
        left = f"The rest are taken as filmed at {rate:.5g} Hz." if rate else "Give the camera's own rate for the rest."
        if rate and not stated_rate:
            left += f" If that rate counts the copies too, give {rate / padding:.5g} Hz instead."
        notice = Notice(code, f"{count}, in a steady rhythm: they are padding, and are left out. {left}")
        return cls(rate, (notice,), frames[places], np.append(0, np.cumsum(steps)).astype(np.int64), padding)

    def renumber(self, frames: Integers) -> tuple[Mask | slice, Integers]:
        """Which of these stored frames stay, and their numbers on this clock."""
        if self.originals is None or self.ticks is None:
            return slice(None), frames
        places = np.minimum(np.searchsorted(self.originals, frames), len(self.originals) - 1)
        staying = self.originals[places] == frames
        return staying, self.ticks[places[staying]]

    def spread(self, frames: Integers, positions: Floats) -> tuple[int, Floats]:
        """The number of a bead's first frame, and one row for each frame from there on, NaN where it has none."""
        staying, numbers = self.renumber(frames)
        first, last = (int(numbers[0]), int(numbers[-1])) if len(numbers) else (0, -1)
        if last - first + 1 == len(numbers):
            return first, positions[staying]
        regular = np.full((last - first + 1, positions.shape[1]), np.nan)
        regular[numbers - first] = positions[staying]
        return first, regular


def camera_rate(rate: float | None, stated_rate: float | None, padding: float) -> float | None:
    """`rate` is the camera's, unless it is the one that the file states: that one counts the padding too."""
    is_stated = rate and stated_rate and math.isclose(rate, stated_rate, rel_tol=min(0.005, abs(padding - 1) / 2))
    return rate / padding if rate and is_stated else rate


def _rhythm(following: Integers) -> Mask | None:
    """From how many copies follow each frame: the frames that keep to a steady rhythm, or `None` if there is none."""
    if len(following) < _FEWEST_COPIES:
        return None
    typical = int(np.median(following))
    usual = np.abs(following - typical) <= 1
    if usual.mean() < 0.95:
        return None
    if typical and (following > 0).mean() > 0.95:
        return usual
    # Between two whole ratios of the rates, every so many frames has one copy more, or fewer, than the others.
    beats = np.diff(np.flatnonzero(usual & (following != typical)))
    if len(beats) < _FEWEST_COPIES - 1 or beats.sum() < len(following) / 2:
        return None
    beat = np.median(beats)
    return usual if (np.abs(beats - beat) <= max(1, beat / 4)).mean() >= 0.9 else None


def clock_of_positions(beads: Beads, rate: float, stated_rate: float | None) -> RegularClock:
    """For beads whose images are gone: a frame is a copy if no bead moved in it. Copied positions become NaN."""
    if not any(same_place(positions[1:], positions[:-1]).any() for _, positions in beads):
        return RegularClock(rate)
    beginnings = [(numbers[:_TRIAL], positions[:_TRIAL]) for numbers, positions in beads]
    if _is_thermal(beginnings) and padding_among(*_moves(beginnings)) and (padding := padding_among(*_moves(beads))):
        clock = RegularClock.of(*padding, rate, stated_rate, "repeated_frames")
        for numbers, positions in beads:
            rows = np.arange(len(numbers))[clock.renumber(numbers)[0]]
            positions[rows[repeated(positions[rows])]] = np.nan
        return clock
    # Without an exact rhythm, only the repeats that chance cannot explain count.
    copies = [repeated(positions) for _, positions in beads]
    if not any(copied.any() for copied in copies):
        return RegularClock(rate)
    frames = np.unique(np.concatenate([numbers[np.isfinite(positions[:, 0])] for numbers, positions in beads]))
    compared, moved = _moves(beads)
    still = np.concatenate([numbers[own] for (numbers, _), own in zip(beads, copies, strict=True)])
    for (_, positions), own in zip(beads, copies, strict=True):
        positions[own] = np.nan
    copied = np.isin(frames, still) & ~np.isin(frames, compared[moved])
    return RegularClock.of(frames, copied, rate, stated_rate, "repeated_frames")


def _moves(beads: Beads) -> tuple[Integers, Mask]:
    """The frames in which a bead can be compared with its place in the frame before, and whether any bead moved."""
    compared, moved = [], []
    for numbers, positions in beads:
        comparable = (np.diff(numbers) == 1) & np.isfinite(positions[1:, 0] + positions[:-1, 0])
        compared.append(numbers[1:][comparable])
        moved.append(~same_place(positions[1:], positions[:-1])[comparable])
    frames, places = np.unique(np.concatenate(compared), return_inverse=True)
    return frames, np.bincount(places, np.concatenate(moved)) > 0


def _is_thermal(beads: Beads) -> bool:
    """Drift or a drive across coarse numbers has a rhythm too. But only thermal steps go on or turn back at random."""
    steps = np.concatenate([np.diff(positions[:, 0]) for _, positions in beads])
    directions = np.sign(steps[np.abs(steps) > 0])
    return len(directions) > 1 and 0.35 < np.mean(directions[1:] != directions[:-1]) < 0.8


def repeated(positions: Floats) -> Mask:
    """The rows that copy their neighbour. None does if the numbers repeat by chance, or come from a running median."""
    same = np.append(False, same_place(positions[1:], positions[:-1]))
    if not same.any() or _by_chance(positions, same):
        return np.zeros(len(positions), bool)
    firsts = np.flatnonzero(~same[: 2 * _SAMPLE])
    steps, held = np.diff(positions[firsts], axis=0), np.diff(firsts)[1:] > 1
    if _is_median(steps[:, 0], held):
        return np.zeros(len(positions), bool)
    return np.roll(same, -1) if _is_filled_backwards(steps, held) else same


def is_running_median(x: Floats) -> bool:
    """Of one axis. Coarse numbers repeat at the peaks of a smooth path too, but then move by single digits."""
    firsts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    steps = np.diff(x[firsts])
    sizes = np.abs(steps[np.isfinite(steps)])
    if len(firsts) > 0.9 * len(x) or len(sizes) < 100 or np.median(sizes) < 3 * sizes.min():
        return False
    return _is_median(steps, np.diff(firsts)[1:] > 1)


def _is_median(steps: Floats, held: Mask) -> bool:
    """A running median levels the peaks of the path, so it turns at repeated values and hardly ever at the others."""
    onward = steps[1:] * steps[:-1]
    single, repeats = (onward[np.isfinite(onward) & which] < 0 for which in (~held, held))
    return min(len(single), len(repeats)) > 30 and single.mean() < 0.4 * repeats.mean()


def _is_filled_backwards(steps: Floats, held: Mask) -> bool:
    """The step that spans the lost frames is the longer. It leads into equal rows if their last is the measured one."""
    longer = np.sign(-np.diff((steps**2).sum(axis=1)))[held]
    return bool(np.nansum(longer) > 2.5 * math.sqrt(len(longer)))


def same_place(first: Floats, second: Floats) -> Mask:
    return (first[:, 0] == second[:, 0]) & (first[:, -1] == second[:, -1])


def _by_chance(positions: Floats, same: Mask) -> bool:
    """A bead that stays on a value by chance also comes back to it soon, and moves by a single digit."""
    distinct = positions[: 2 * _SAMPLE][~same[: 2 * _SAMPLE]][:_SAMPLE]
    steps = np.abs(np.diff(distinct, axis=0))
    steps = steps[np.isfinite(steps).all(axis=1) & steps.any(axis=1)]
    if len(steps) < 10:
        return True
    returns = float(np.mean([same_place(distinct[lag:], distinct[:-lag]).mean() for lag in range(2, 10)]))
    single_digits = ((steps.max(axis=1) < 1.5 * steps[steps > 0].min()).sum() - 1) / len(steps)
    # Where each axis often stays on its own, as after a running median, both also do.
    alone = float((steps == 0).mean(axis=0).prod()) if positions.shape[1] > 1 else 0.0
    chance = max(returns, single_digits / (3 ** positions.shape[1] - 1), alone)
    # In a single column, a few equal values prove nothing and change nothing.
    few = max(2, len(positions) / 1000) if positions.shape[1] == 1 else 0
    return chance > 0.04 or same.sum() <= 10 * chance * len(positions) + few
