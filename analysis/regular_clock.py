"""From numbered frames to a regular clock. A frame that copies the one before is dealt with here, and nowhere else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .notices import Notice
from .trajectory import Floats

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_SAMPLE = 200_000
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

    @property
    def is_padded(self) -> bool:
        return self.ticks is not None

    @classmethod
    def of(
        cls, frames: Integers, copied: Mask, rate: float | None, stated_rate: float | None, code: str
    ) -> "RegularClock":
        """`rate` is the camera's, unless it is the one that the file states: that one counts the padding too."""
        if not (copies := int(copied.sum())):
            return cls(rate)
        count = f"{copies:,} of {len(frames):,} frames repeat the one before exactly"
        places = np.flatnonzero(~copied)
        following = np.diff(places) - 1
        if copies < _FEWEST_COPIES or (usual := _rhythm(following)) is None:
            return cls(rate, (Notice(code, f"{count}. Each counts as a lost frame."),))
        padding, steps = 1 + float(following[usual].mean()), np.diff(frames[places])
        steps = np.where(usual & (steps == following + 1), 1, np.maximum(np.rint(steps / padding), 1))
        if rate and stated_rate and math.isclose(rate, stated_rate, rel_tol=min(0.005, (padding - 1) / 2)):
            rate /= padding
        left = f"The rest are taken as filmed at {rate:.5g} Hz." if rate else "Give the camera's own rate for the rest."
        notice = Notice(code, f"{count}, in a steady rhythm: they are padding, and are left out. {left}")
        return cls(rate, (notice,), frames[places], np.append(0, np.cumsum(steps)).astype(np.int64))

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


def clock_of_positions(
    beads: Sequence[tuple[Integers, Floats]], rate: float, stated_rate: float | None
) -> RegularClock:
    """For beads whose images are gone: a frame is a copy if no bead moved in it. Copied positions become NaN."""
    copies = [repeated(positions) for _, positions in beads]
    if not any(copied.any() for copied in copies):
        return RegularClock(rate)
    frames = np.unique(np.concatenate([numbers for numbers, _ in beads]))
    copied, moved = np.zeros((2, len(frames)), bool)
    for (numbers, positions), own in zip(beads, copies, strict=True):
        places, placed = np.searchsorted(frames, numbers), np.isfinite(positions[:, 0])
        copied[places[own]] = True
        moved[places[1:][placed[1:] & placed[:-1] & ~same_place(positions[1:], positions[:-1])]] = True
        positions[own] = np.nan
    return RegularClock.of(frames, copied & ~moved, rate, stated_rate, "repeated_frames")


def repeated(positions: Floats) -> Mask:
    """The rows that copy the one before. None does if the numbers are so coarse that they repeat by chance."""
    same = np.append(False, same_place(positions[1:], positions[:-1]))
    return same if same.any() and not _by_chance(positions, same) else np.zeros(len(positions), bool)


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
    chance = max(returns, single_digits / (3 ** positions.shape[1] - 1))
    # In a single column, a few equal values prove nothing and change nothing.
    few = max(2, len(positions) / 1000) if positions.shape[1] == 1 else 0
    return chance > 0.04 or same.sum() <= 10 * chance * len(positions) + few
