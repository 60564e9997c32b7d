"""Whether stamps from a coarse clock bear out a frame rate.

A camera that takes 3.4 frames to a tick puts 3 or 4 into each, in a fixed order. Lost frames only lower those counts.
So a rate is borne out if many ticks are exactly as full as it allows, and next to none is fuller.
"""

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
_PHASES = 64
_MOST_ROWS = 200_000


def bear_out(times: Floats, cells: Floats, frames: Integers, interval: float) -> bool:
    """For stamps that are rounded to `cells`, and the `frames` that they are taken for."""
    fine = np.count_nonzero(cells < _FINE * interval)
    if fine >= min(_WITNESSES / DOUBT, len(times) / 2):
        return True
    tick = float(np.quantile(cells[:_MOST_ROWS], 0.5, method="lower"))
    rows = np.flatnonzero(np.isclose(cells[:_MOST_ROWS], tick, rtol=1e-6, atol=0))
    ticks = np.append(0, np.cumsum(np.rint(np.diff(times[rows]) / tick))).astype(np.int64)
    per_tick = tick / interval
    if abs(per_tick - 1) < 1e-3 and np.diff(ticks).all():
        # Each stamp names its frame, unless a slower camera skips ticks at even distances.
        empty = np.bincount(ticks) == 0
        return not _has_rhythm(empty, np.zeros(len(empty), bool), DOUBT / 2)
    return _keeps_step(ticks, frames[rows], per_tick) or _fills(np.bincount(ticks)[1:-1], per_tick)


def _keeps_step(ticks: Integers, frames: Integers, per_tick: float) -> bool:
    """Whether the first frames of the ticks lie on one line, with hardly any lost but in gaps that are plain to see."""
    skipped = np.diff(frames) - 1
    if skipped[skipped < 3 * per_tick + 3].sum() > DOUBT * len(frames):
        return False
    firsts = np.flatnonzero(np.diff(ticks)) + 1
    if len(firsts) < 3:
        return False
    line = np.polyval(np.polyfit(ticks[firsts], frames[firsts], 1), ticks[firsts])
    # A late stamp is soon made up for, and a frame that was lost unnoticed is not.
    lasting = np.median(sliding_window_view(frames[firsts] - line, min(5, len(firsts))), axis=1)
    # In a short series, so few are lost that they stray less from a line.
    return bool(lasting.std() < 0.45 * min(1, np.sqrt(DOUBT * len(frames) / 15)))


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
    if roomy.mean() > DOUBT * per_tick + 2 / _PHASES and full[roomy].mean() < usual / 2:
        return False
    if _has_rhythm(counts == room - 1, roomy, DOUBT * per_tick / 2 + 2 / _PHASES):
        return False
    witnesses = DOUBT * per_tick * np.count_nonzero(full)
    # Where each frame has a tick to itself, a late stamp overflows one, but no other rate comes near.
    allowed = 0.2 * np.count_nonzero(full) if per_tick < 0.9 and full.sum() > 2 * _STRETCH else witnesses / 4
    return bool(witnesses >= _WITNESSES and np.count_nonzero(counts > room) <= allowed)


def _has_rhythm(short: NDArray[np.bool_], roomy: NDArray[np.bool_], least: float) -> bool:
    """Whether the `least` share of the ticks lack one frame at even distances, as too high a rate makes them."""
    means = np.bincount(roomy, short) / np.bincount(roomy).clip(1)
    wave = short - means[roomy.astype(int)]
    line = np.abs(np.fft.rfft(wave, 4 * len(wave))).max()
    return bool(line > least * len(wave) and line**2 > (np.log(len(wave)) + 5) * (wave @ wave))


def frames_at(times: Floats, cells: Floats, rate: float) -> Integers:
    """The numbers at a rate that is known otherwise. A stamp may be late, but is never early."""
    rows = np.arange(len(times))
    lost = np.minimum.accumulate(np.rint((times - times[0] + cells) * rate - rows)[::-1])[::-1].astype(np.int64)
    return rows + lost - lost[0]
