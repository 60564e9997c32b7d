"""Padding among positions that also repeat by chance, or are missing. No single row shows it, but its rhythm does."""

import numpy as np

from .trajectory import Floats, Integers, Mask

_FEWEST_MOVES = 30


def padding_among(frames: Integers, moved: Mask) -> tuple[Integers, Mask] | None:
    """Every frame and whether it is a copy, from whether anything `moved` in the `frames` where that is known.

    A conversion makes a share c of the frames copies, one in every 1/c, so standing still has a spectral line at c.
    """
    if len(frames) < _FEWEST_MOVES or frames[-1] - frames[0] > 10 * len(frames):
        return None
    every = np.arange(frames[0] - 1, frames[-1] + 1)
    stillness, (known, moves), places = np.zeros(len(every)), np.zeros((2, len(every)), bool), frames - every[0]
    stillness[places], known[places], moves[places] = moved.mean() - moved, True, moved
    line = _fundamental(stillness)
    turning = np.exp(2j * np.pi * line * np.arange(len(stillness)))
    cycles_from_stillest = np.abs(np.angle(turning * (stillness @ turning).conjugate())) / (2 * np.pi)
    for share in (1 - line, line):  # the two have the same line
        copied = cycles_from_stillest < share / 2
        beside = known & ~copied & (np.roll(copied, 1) | np.roll(copied, -1))
        # Were it chance, or a bead that rests at the turns of a drive, the copies would move as their neighbours do.
        expected = moves[beside].mean() * (known & copied).sum() if beside.any() else 0
        if expected >= _FEWEST_MOVES and (copied & moves).sum() < expected / 3:
            for side in (1, -1):  # the line places a copy only to within a frame
                misplaced = copied & moves & np.roll(~copied & ~moves, side)
                copied ^= misplaced | np.roll(misplaced, -side)
            if (copied & moves).sum() <= expected / 100:
                return every, np.append(False, copied[1:] & ~moves[1:])
    return None


def _fundamental(signal: Floats) -> float:
    """The lowest of the strong lines, in cycles a frame. The harmonics of rare copies are as strong as it is."""
    size = 2 ** int(np.log2(8 * len(signal)))
    spectrum = np.pad(np.abs(np.fft.rfft(signal, size)), 1, "reflect")
    before, at, after = spectrum[:-2], spectrum[1:-1], spectrum[2:]
    peak = int(np.argmax((at >= 0.7 * at.max()) & (at >= before) & (at >= after)))
    curvature = 2 * at[peak] - before[peak] - after[peak]
    return (peak + ((after[peak] - before[peak]) / (2 * curvature) if curvature else 0)) / size
