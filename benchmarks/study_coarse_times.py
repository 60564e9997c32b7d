"""The frame rate from coarse time stamps.

Each series has 300, 2,000 or 10,000 frames, of which 0.3 to 20 fall into one tick of a clock of 1 ms, 10 ms or 1/64 s.
In a third of the series the stamps scatter by a tenth of a frame, and in a quarter the frames are lost in bursts. A
rate is wrong if it is off by over 2%. Where the stamps cannot decide, the rate is asked for, which does not count as
right.
"""

import numpy as np

from benchmarks.harness import Row
from rheotrap.drivers.video.clock import ClockError, fit_clock
from tests.analysis.lost_frames import LOSSES

SERIES = 200


def error(share, seed):
    """Of the rate, or NaN if it is asked for."""
    random = np.random.default_rng((seed, round(100 * share)))
    length, tick = random.choice([300, 2000, 10_000]), random.choice([1e-3, 1e-2, 1 / 64])
    per_tick = 0.3 * (20 / 0.3) ** random.random()
    per_tick = max(round(per_tick), 1) if random.random() < 0.25 else per_tick
    lose = LOSSES["in bursts" if random.random() < 0.25 else "at random"]
    frames = np.flatnonzero(~lose(np.zeros(length), share, random))
    moments = frames + random.choice([0, 0, 0.1]) * random.standard_normal(len(frames))
    try:
        clock = fit_clock(np.sort(np.floor(moments / per_tick + random.random()) * tick).round(6))
    except ClockError:
        return np.nan
    return np.nan if clock.is_guess else clock.rate * tick / per_tick - 1


def run():
    for share in (0, 0.01, 0.05, 0.15, 0.3):
        errors = np.abs([error(share, seed) for seed in range(SERIES)])
        wrong, asked = np.count_nonzero(errors > 0.02), np.count_nonzero(np.isnan(errors))
        measured = f"of {SERIES}: {SERIES - wrong - asked} right, {asked} asked for, {wrong} wrong"
        yield Row(f"{share:.0%} of the frames lost", measured, "none wrong", not wrong)
