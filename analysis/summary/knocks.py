"""Cutting a few knocks out of a whole record, so that each costs only the frames until the bead is calm again.

A gel carries the bead to a new place and keeps it there, so the two sides of a cut are also brought into line. What is
left goes through the search for jolts like any other record.
"""

import numpy as np
from scipy.fft import dct

from ..notices import Correction, Effect
from ..trajectory import Floats, Integers, Trajectory
from .arrival import frames_on_the_way
from .gaps import interpolated
from .record_summary import RecordSummary
from .screening import drop_glitches

MOST_KNOCKS, MOST_CUT = 3, 0.3
"""Beyond this number, or this share of the frames, the record is left as it is: such motion may be the sample's."""
BURST = 1.6
"""The `Activity.burst` that is worth a search for ringing, which moves no mean."""
KNOCK = 6.3
"""In standard deviations of the step between two adjacent means."""
CREEPS, RINGS = 3.2, 1.5
"""Likewise: the first step beyond a cut, and the root mean square of the next few, if the bead is not yet calm."""
NEXT_FEW = 24
MARGIN = 0.5
"""A cut is longer by this share than the unrest that shows, since what is just too faint to show can still bias."""
USUAL, _USUAL_SIZE = 2 / 3, 0.967
"""The quantile that stands for the usual size of a step, and its value in standard deviations."""
MOST_POINTS = 16_384


def _widths(longest: int) -> list[int]:
    return [2**power for power in range(longest.bit_length())]


def _steps(sums: Floats, at: Integers, width: int) -> Floats:
    """From the mean of the `width` frames before each frame `at` to that of the frames from there on."""
    return sums[:, at + width] - 2 * sums[:, at] + sums[:, at - width]


def _in_deviations(steps: Floats, usual: Floats) -> Floats:
    """By the `usual` steps (axes, stretches, steps). The liveliest stretch counts, since a sample may change."""
    drift = np.median(usual, axis=(1, 2))[:, None]
    sizes = np.quantile(np.abs(usual - drift[..., None]), USUAL, axis=2).max(axis=1, keepdims=True)
    return np.abs(steps - drift) * _USUAL_SIZE / (sizes + 1e-30)


def _sharpest(sums: Floats) -> int | None:
    """The frame of the largest step that heat cannot make, among the shortest means that show one."""
    frames = sums.shape[1] - 1
    # A glitch that was too small to be dropped would show in single frames.
    for width in _widths(frames // 50)[1:]:
        at = np.arange(width, frames - width + 1, width // 2)
        steps = _steps(sums, at, width)
        usual = steps[:, :: 1 + len(at) // MOST_POINTS]
        sizes = _in_deviations(steps, usual[:, : usual.shape[1] // 8 * 8].reshape(len(sums), 8, -1))
        if (squares := (sizes**2).sum(axis=0)).max() > KNOCK**2:
            near = (at[squares.argmax()] + np.arange(-width, width)).clip(width, frames - width)
            return int(near[(_steps(sums, near, width) ** 2).sum(axis=0).argmax()])
    return None


def _calm_from(sums: Floats, knock: int) -> int:
    """The first frame after a `knock` from which the motion is ordinary on every scale of time."""
    frames, edge = sums.shape[1] - 1, knock + 1
    usual = {}
    for width in _widths(frames // 12):
        at = knock + max(width // 4, 1) * np.arange(-4096, 4096)
        usual[width] = _steps(sums, at[(np.abs(at - knock) > width) & (at >= width) & (at <= frames - width)], width)

    def is_restless(width: int) -> bool:
        at = edge + width * np.arange(1, min(NEXT_FEW + 1, (frames - edge) // width))
        squares = _in_deviations(_steps(sums, at, width), usual[width][:, None]) ** 2
        rings = len(at) == NEXT_FEW and 8 * NEXT_FEW * width < frames and squares.mean() > RINGS**2
        return rings or squares[:, :1].sum() > CREEPS**2 + len(sums) - 1

    while edge - knock < MOST_CUT * frames and (width := next(filter(is_restless, usual), 0)):
        edge += max(width // 2, (edge - knock) // 16, 1)
    return min(edge + round(MARGIN * (edge - knock)), frames)


def _shifts(rows: Floats, ramps: Floats) -> Floats:
    """(axes, ramps): how much of each ramp the `rows` hold, with each frequency weighted by the record's own power."""
    block = 1 + rows.shape[1] // MOST_POINTS
    points = rows.shape[1] // block
    every = np.vstack([rows, np.linspace(0, 1, rows.shape[1]), ramps])[:, : points * block]
    means = every.reshape(len(every), points, block).mean(axis=2)
    values, terms = np.split(np.asarray(dct(means))[:, 1:], [len(rows)])
    octaves = np.log2(1 + np.arange(points - 1) / 8).astype(int)
    shifts = []
    for row in values:
        powers, sizes = np.ones(points - 1), np.zeros(len(terms))
        for _ in range(6):
            sizes = np.linalg.lstsq((terms / powers**0.5).T, row / powers**0.5)[0]
            powers = (np.bincount(octaves, (row - sizes @ terms) ** 2) / np.bincount(octaves))[octaves] + 1e-60
        shifts.append(sizes[1:])
    return np.array(shifts)


def _without_knocks(positions: Floats) -> tuple[Floats, int]:
    """A copy, and the number of its cuts after the start. Nothing is cut if it would be too much."""
    rows = np.where(np.isfinite(positions).all(axis=1), positions.T, np.nan).copy()
    drop_glitches(rows, True)
    frames = rows.shape[1]
    mended, cut = np.array([interpolated(row) for row in rows]), np.zeros(frames, bool)
    ramps, moved = np.empty((0, frames)), 0.0
    for _ in range(2 * MOST_KNOCKS):
        sums = np.pad((mended - mended[:, :1]).cumsum(axis=1), ((0, 0), (1, 0)))
        if (knock := _sharpest(sums)) is None:
            return np.where(cut, np.nan, positions.T - moved).T, len(ramps) - int(cut[0])
        cut[frames - _calm_from(-sums[:, ::-1], frames - knock) : _calm_from(sums, knock)] = True
        cut[:NEXT_FEW] |= cut[:NEXT_FEW].any()
        bounds = np.flatnonzero(np.diff(cut, prepend=False, append=False)).reshape(-1, 2)
        if cut.mean() > MOST_CUT or len(bounds) > MOST_KNOCKS:
            break
        rows[:, cut] = np.nan
        ramps = np.array(
            [interpolated(np.where(np.isnan(rows[0]), np.nan, np.arange(frames) >= end)) for _, end in bounds]
        )
        mended = np.array([interpolated(row) for row in rows])
        moved = _shifts(mended, ramps) @ ramps
        mended -= moved
    return positions.copy(), 0


def calmed(trajectory: Trajectory, summary: RecordSummary | None) -> tuple[Trajectory, Correction] | None:
    """Without its knocks, if its `summary` hints at any and they are few. A drive would not share the cuts."""
    if trajectory.drive or not (summary and (summary.findings.jolts.jumps or summary.findings.activity.burst > BURST)):
        return None
    positions, knocks = _without_knocks(trajectory.positions)
    if late := frames_on_the_way(positions):
        positions[np.flatnonzero(np.isfinite(positions[:, 0]))[: round((1 + MARGIN) * late)]] = np.nan
    calm = Trajectory(positions, trajectory.rate, numbered=trajectory.numbered)
    if not (lost := trajectory.samples - calm.samples):
        return None
    text = f"{lost:,} frames were treated as gaps: those "
    if knocks:
        text += f"about {'a knock' if knocks == 1 else f'{knocks} knocks'}, with any lasting shift removed"
    if late or not knocks:
        text += ", and those " * bool(knocks) + "in which the bead was still on its way to the trap's centre"
    return calm, Correction(Effect.KNOCKS, lost, "frames", f"{text}.")
