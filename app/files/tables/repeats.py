"""Rows that were written twice, and rows of several beads that no column tells apart."""

import numpy as np
from numpy.typing import NDArray

from ....analysis.regular_clock import repeated, same_place
from .table import Floats

_SAMPLE = 200_000
_MOST_BEADS = 8
_APART = 0.5e-6
"""In metres. Vibration may also bring a bead back every few frames, but does not carry it this far."""
_JUMP = 6.5
"""In standard deviations of a step. Chance makes one in 10¹⁰."""
_LASTING = 150
"""Rows. A glitch is over sooner."""
_MOST_JOINS = 50


def written_twice(positions: Floats, times: Floats) -> NDArray[np.bool_]:
    """The rows that copy the one before, time and all. Where rounded times repeat anyway, chance is ruled out first."""
    same_time = np.append(False, times[1:] == times[:-1])
    copied = np.append(False, same_place(positions[1:], positions[:-1]))
    rounded = (same_time & ~copied).sum() > (same_time & copied).sum()
    return same_time & (repeated(positions) if rounded else copied)


def interleaved(positions: Floats, times: Floats) -> bool:
    """Whether rows of the same time belong to different beads: then a row is far closer to one of the next time."""
    positions, times = positions[:_SAMPLE], times[:_SAMPLE]
    beads = round(len(times) / (1 + np.count_nonzero(np.diff(times))))
    if not 2 <= beads < len(times) / 2:
        return False
    near, far = (np.nansum((positions[lag:] - positions[:-lag]) ** 2) for lag in (beads, 1))
    return bool(far > 2 * near)


def taking_turns(positions: Floats) -> int:
    """How many beads take turns in rows without times: a row is far closer to the one that many further on."""
    positions = positions[: _SAMPLE // 50]
    lags = range(1, min(_MOST_BEADS + 1, len(positions) // 8))
    squares = np.array([np.nansum((positions[lag:] - positions[:-lag]) ** 2) for lag in lags])
    near = np.flatnonzero(squares < 0.05 * squares[:1])
    return int(near[0]) + 1 if len(near) and squares[0] > len(positions) * _APART**2 else 1


def second_bead_from(positions: Floats) -> int | None:
    """The first row of another bead that is written below the first. A drive jumps too, but it also jumps back."""
    rows = np.flatnonzero(np.isfinite(positions[:, 0] + positions[:, -1]))
    if len(rows) < 2 * _LASTING:
        return None
    for column in positions.T:
        x = column[rows]
        steps = np.diff(x) / np.sqrt(np.diff(rows))
        usual = float(np.quantile(np.abs(steps[:_SAMPLE]), 0.9)) / 1.645
        jumps = np.flatnonzero(np.abs(steps) > _JUMP * usual) + 1
        # Of jumps that follow closely, as those of a glitch do, none is a join.
        room = np.diff(np.r_[0, jumps, len(x)]) >= _LASTING
        joins = jumps[room[1:] & room[:-1]]
        if not usual or not 0 < len(joins) <= _MOST_JOINS:
            continue
        parts = np.split(x, joins)
        levels, spreads = (np.array([measure(part) for part in parts]) for measure in (np.median, np.std))
        apart = np.abs(levels[:, None] - levels) > 2 * np.median(spreads)
        # Beads may share a place by chance, but a drive comes back to nearly all of its own.
        is_new = [apart[part, :part].all() for part in range(1, len(parts))]
        if 2 * sum(is_new) >= len(is_new):
            return int(rows[joins[np.argmax(is_new)]])
    return None
