"""Whether stamps from a coarse clock bear out a frame rate.

A camera that takes 3.4 frames to a tick puts 3 or 4 into each, in a fixed order. Lost frames only lower those counts.
So a rate is borne out if many ticks are exactly as full as it allows, and next to none is fuller.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

DOUBT = 0.02
"""The error of a rate that the stamps have to rule out."""
_WITNESSES = 5
"""So many ticks would overflow, on average, if the rate were higher by that much."""
_FULL = 0.45
"""The least share of full ticks. With fewer, the fullest may be no more than chance."""
_FINE = 0.45
"""In frames. A stamp that is rounded to less names its frame. At a half, any stamp lies near some frame."""
_STRETCH = 256
"""The ticks over which the order of the counts keeps its phase, although the rate is not exact."""
_PHASES, _HARMONICS = 64, 20
_MOST_ROWS = 200_000
_CLOCKS = np.outer([1, 1e3], [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1, 1 / 64, 1 / 60, 1 / 1024])
"""The ticks of computers' clocks and of decimal digits, in seconds and in milliseconds."""


def bear_out(times: Floats, cells: Floats, frames: Integers, interval: float) -> bool:
    """For stamps that are rounded to `cells`, and the `frames` that they are taken for."""
    fine = np.flatnonzero(cells < _FINE * interval)[:_MOST_ROWS]
    if len(fine) >= min(_WITNESSES / DOUBT, len(times) / 2):
        if scattered_loss(frames) > DOUBT / 2 and not _keep_the_beat(times[fine], interval):
            return False
        # Only the finest show each lost frame in the step across it.
        return cells[fine].min() < _FINE / 2 * interval or _on_one_line(times[fine] - times[0], frames[fine])
    tick = float(np.quantile(cells[:_MOST_ROWS], 0.5, method="lower"))
    rows = np.flatnonzero(np.isclose(cells[:_MOST_ROWS], tick, rtol=1e-6, atol=0))
    ticks = np.append(0, np.cumsum(np.rint(np.diff(times[rows]) / tick))).astype(np.int64)
    per_tick = tick / interval
    if abs(per_tick - 1) < 1e-3 and np.diff(ticks).all():
        # Each stamp names its frame, unless a slower camera skips ticks at even distances.
        # A tick that no clock has is the camera's own interval.
        return not np.isclose(tick, _CLOCKS, 0.01, 0).any() or _rules_out_slower(np.bincount(ticks), 1.0)
    return _keeps_step(ticks, frames[rows], per_tick) or _fills(np.bincount(ticks)[1:-1], per_tick)


def scattered_loss(frames: Integers, longest: float = 10) -> float:
    """The frames that are lost in gaps too short to be plain, over those that are there."""
    skipped = np.diff(frames) - 1
    return float(skipped[skipped < longest].sum() / len(frames))


def _keep_the_beat(times: Floats, interval: float) -> bool:
    """Whether stamps lie whole intervals apart. Neighbours do not count, since late ones come in a rush."""
    lag = min(8, len(times) // 2)
    agreement = np.cos(2 * np.pi * (times[lag:] - times[:-lag]) / interval)
    return bool(agreement.mean() > min(0.03 + 3 / math.sqrt(len(agreement)), 0.7))


def _keeps_step(ticks: Integers, frames: Integers, per_tick: float) -> bool:
    """Whether the first frames of the ticks lie on one line, with hardly any lost but in gaps that are plain to see."""
    if scattered_loss(frames, 3 * per_tick + 3) > DOUBT:
        return False
    firsts = np.flatnonzero(np.diff(ticks)) + 1
    return len(firsts) > 2 and _on_one_line(ticks[firsts], frames[firsts])


def _on_one_line(times: Floats | Integers, frames: Integers) -> bool:
    line = np.polyval(np.polyfit(times, frames, 1), times)
    # A late stamp is soon made up for, and a frame that was lost unnoticed is not.
    lasting = np.median(sliding_window_view(frames - line, min(5, len(frames))), axis=1)
    # In a short series, so few are lost that they stray less from a line.
    return bool(lasting.std() < 0.45 * min(1, np.sqrt(DOUBT * frames[-1] / 15)))


def _fills(counts: Integers, per_tick: float) -> bool:
    if not len(counts):
        return False
    fewest, extra = divmod(per_tick, 1)
    place = np.arange(len(counts))
    stretch, phase = place // _STRETCH, (place * extra % 1 * _PHASES).astype(int)
    # The ticks with room for one more are those whose phase lies in one arc.
    arcs = (np.arange(_PHASES) - np.arange(_PHASES)[:, None]) % _PHASES < np.ceil(extra * _PHASES) + 1
    seen = np.bincount(stretch * _PHASES + phase, counts > fewest, (stretch[-1] + 1) * _PHASES).reshape(-1, _PHASES)
    roomy = arcs[(seen @ arcs.T).argmax(axis=1)[stretch], phase]
    room = fewest + roomy
    full = (counts == room) & (room > 0)
    if not room.any() or (usual := full[room > 0].mean()) < _FULL:
        return False
    # The arc may be up to two phases too long.
    if roomy.mean() > DOUBT * per_tick + 2 / _PHASES and full[roomy].mean() < 0.8 * usual:
        return False
    if not _rules_out_slower(counts, per_tick):
        return False
    witnesses = DOUBT * per_tick * np.count_nonzero(full)
    # Where each frame has a tick to itself, a late stamp overflows one, but no other rate comes near.
    allowed = 0.2 * np.count_nonzero(full) if per_tick < 0.9 and full.sum() > 2 * _STRETCH else witnesses / 4
    return bool(witnesses >= _WITNESSES and np.count_nonzero(counts > room) <= allowed)


def _rules_out_slower(counts: Integers, per_tick: float) -> bool:
    """A slower camera would leave ticks short of a frame at even distances, and lost frames do so at random.

    That rhythm must be absent, and the ticks must be so many that it would have shown.
    """
    gap = np.ones(min(math.ceil(1 / per_tick) + 1, len(counts)))
    seen = np.convolve(np.convolve(counts, gap, "valid") == 0, gap) == 0
    survive = counts[seen].mean() / per_tick
    # A handful of frames make no rhythm, and matter less than the chance errors of so short a record.
    if 1 - survive < max(DOUBT / 2, _WITNESSES / (per_tick * len(counts))):
        return True
    window = seen * np.sin(np.pi * (np.arange(len(counts)) + 0.5) / len(counts))
    lines = np.abs(np.fft.rfft((counts - counts[seen].mean()) * window, 4 * len(counts))) / window.sum()
    chance = np.median(lines) * math.sqrt((math.log(len(counts)) + 5) / math.log(2))
    for own in np.abs((np.arange(_HARMONICS) * per_tick + 0.5) % 1 - 0.5):
        lines[np.abs(np.linspace(0, 0.5, len(lines)) - own) < 3 / len(counts)] = 0
    # The strength of a rhythm, by how far the frames to a tick are from a whole number.
    slower, own = survive * np.abs(np.sin(np.pi * np.array([DOUBT * min(per_tick, 25), per_tick]))) / np.pi
    # The camera's own further harmonics are no stronger than its rhythm, and fall off with their number.
    is_absent = lines.max() < max(chance, min(max(slower / 2, own), 0.5 / _HARMONICS))
    return bool(is_absent and (survive > 1 - DOUBT or max(slower, own) > chance))


def frames_at(times: Floats, cells: Floats, rate: float) -> Integers:
    """The numbers at a rate that is known otherwise. A stamp may be late, but is never early."""
    rows = np.arange(len(times))
    lost = np.minimum.accumulate(np.rint((times - times[0] + cells) * rate - rows)[::-1])[::-1].astype(np.int64)
    return rows + lost - lost[0]
