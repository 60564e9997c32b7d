"""A camera has two witnesses of lost frames, its frame ids and its clock. Either one is believed."""

import numpy as np

from ....drivers import FrameBlock

LEARNING_STEPS = 256
LONGEST_GAP = 60.0
"""Seconds. A run ends after a shorter silence than this, so a larger jump is the clock being set."""


class FrameClock:
    """Numbers frames from 0 so that a jump in time is a gap, and carries time on where the clock was reset."""

    def __init__(self, trust_times: bool) -> None:
        """The host's clock is no witness: frames that waited in a buffer arrive late, but none is missing."""
        self._trust_times = trust_times
        self._periods = np.empty(0)
        self._period = np.nan
        self._last: tuple[int, float] | None = None
        self._id_shift, self._time_shift = 0, 0.0

    def number(self, block: FrameBlock) -> FrameBlock:
        if not len(block.ids):
            return block
        if self._last is None:
            self._last = int(block.ids[0]), float(block.times[0])
            self._id_shift, self._time_shift = -self._last[0], -self._last[1]
        steps, intervals = np.diff(block.ids, prepend=self._last[0]), np.diff(block.times, prepend=self._last[1])
        self._last = int(block.ids[-1]), float(block.times[-1])
        ids, times = block.ids + self._id_shift, block.times + self._time_shift
        if self._trust_times and self._learn_period(steps, intervals) > 0:
            expected = steps * self._period
            reset = (intervals < 0) | (intervals > expected + LONGEST_GAP)
            repairs = np.cumsum(np.where(reset, expected - intervals, 0))
            skipped = np.where(reset, 0, np.rint(np.nan_to_num(intervals - expected) / self._period).clip(0))
            gaps = np.cumsum(skipped.astype(np.int64))
            ids, times = ids + gaps, times + repairs
            self._id_shift += int(gaps[-1])
            self._time_shift += float(repairs[-1])
        return FrameBlock(block.pixels, ids, times)

    def _learn_period(self, steps: np.ndarray, intervals: np.ndarray) -> float:
        if len(self._periods) < LEARNING_STEPS:
            moved = (steps > 0) & (intervals > 0)
            self._periods = np.concatenate([self._periods, intervals[moved] / steps[moved]])[:LEARNING_STEPS]
            if len(self._periods) >= 5:
                self._period = float(np.median(self._periods))
        return self._period
