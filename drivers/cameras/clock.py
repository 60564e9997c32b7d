"""From a camera's frame counter and timestamps to frame numbers and seconds."""

import itertools
import math
from collections import deque

from ..errors import SourceError
from .device import Grab
from .steadiness import Mark, RateWatch

RECENT = 9
STEADY = 0.02
BACKLOG = 1000
"""Frames by which their times of arrival may mislead."""
CLOCK_TOLERANCE, CLOCK_SLACK = 0.05, 1.0
LATE_STAMP, LATE_ARRIVAL = 0.02, 0.25
"""Seconds by which the promptest frame of a span may still have been stamped, or handed over by the SDK, too late."""


def counter_step(previous: int | None, current: int | None, most: float) -> int | None:
    """How many frames on the counter has moved, or `None` if it has started again.

    One that is missing or stuck counts each frame that arrives. One that falls has wrapped only if there was time for
    that: for `most` frames.
    """
    if previous is None or current is None or current == previous:
        return 1
    if current > previous:
        return current - previous
    # GigE Vision counts from 1 to 65535 and skips 0.
    lap = 2**32 if previous >= 2**16 else 2**16 if current == 0 else 2**16 - 1
    return step if 0 < (step := current - previous + lap) <= most else None


class FrameClock:
    """Numbers and times the frames of one acquisition. Without a `tick_rate`, time is that of their arrival."""

    def __init__(self, tick_rate: float | None, started: float) -> None:
        self._tick_rate, self._started = tick_rate, started
        self._previous: Grab | None = None
        self._number, self._time = 0, 0.0
        self._first_arrival = self._arrival = started
        self._intervals: deque[float] = deque(maxlen=RECENT)
        self._watch = RateWatch()
        self._prompt: list[tuple[int, float]] = []
        """The number and the time of the first and of the last frame that were read as they came."""
        self._given = 0.0

    @property
    def period(self) -> float:
        """Seconds from one frame to the next, or zero while that is unknown."""
        if self._intervals:
            return sorted(self._intervals)[len(self._intervals) // 2]
        return self._time / self._number if self._number else 0.0

    def stamp(self, grab: Grab, arrival: float, unseen: int = 0, absent: float = -math.inf) -> tuple[int, float]:
        """For a frame that came after at least `unseen` lost ones.

        On the host clock of `started`, it had not yet come at `absent`, and was read at `arrival`.
        """
        previous, self._previous = self._previous, grab
        if previous is None:
            self._first_arrival = self._arrival = arrival
            return 0, 0.0
        elapsed, self._arrival = arrival - self._arrival, arrival
        ticked = False
        if self._tick_rate and previous.ticks is not None and grab.ticks is not None and grab.ticks > previous.ticks:
            elapsed, ticked = (grab.ticks - previous.ticks) / self._tick_rate, True
        period = self.period
        frames = elapsed / period if period else 0.0
        slack = 1 if ticked and self._intervals else BACKLOG
        counted = counter_step(previous.id, grab.id, frames * (1 + CLOCK_TOLERANCE) + slack)
        step = max(counted or round(frames), unseen + 1)
        if ticked:
            step = self._step_by_time(step, elapsed)
            self._intervals.append(elapsed / step)
        elif self._intervals:  # the camera's clock was reset, or wrapped
            elapsed = step * period
        self._number += step
        self._time += elapsed
        doubt = max(LATE_STAMP, period) if self._intervals else arrival - absent + LATE_ARRIVAL
        if not self._intervals:  # a first frame that was slow to come may head a backlog in the SDK
            doubt += max(0.0, self._first_arrival - self._started) * (self._time < 1.0)
        self._watch.add(Mark(self._number, self._time - doubt, self._time), period)
        return self._number, self._time if self._intervals else self._without_backlog(arrival - absent)

    def _without_backlog(self, waited: float) -> float:
        """A reader that falls behind would pass for a slower camera. So its frames keep the pace of the prompt ones."""
        if waited < LATE_STAMP / 2:
            self._prompt = [*self._prompt[:1], (self._number, self._time)]
        elif waited > LATE_ARRIVAL and len(self._prompt) > 1:
            (first, began), (last, ended) = self._prompt
            slowest = (ended - began + LATE_STAMP / 4) / (last - first)
            self._given = max(
                self._given, min(self._time, ended + (self._number - last) * slowest), self._time - waited
            )
            return self._given
        self._given = self._time
        return self._time

    def missed(self, burst: list[Grab], elapsed: float, least: float) -> int:
        """How many frames are missing before a burst whose last came `elapsed` after the last that was stamped.

        Zero unless they make more than `least` seconds, beyond the doubt about the time that the burst stands for.
        """
        period, most = self.period, elapsed / self.period + BACKLOG
        came = sum(counter_step(one.id, other.id, most) or 1 for one, other in itertools.pairwise(burst))
        missed = round(elapsed / period) - came - 1
        return missed if missed * period > least + came * period * (CLOCK_TOLERANCE + least / self._time) else 0

    def check(self, after: float, before: float) -> None:
        """The last frame reached the computer between these times on its clock.

        A wrong tick rate would scale every viscosity, so the camera's clock has to keep pace.
        """
        least = (after - self._first_arrival) * (1 - CLOCK_TOLERANCE) - CLOCK_SLACK
        most = (before - self._started) * (1 + CLOCK_TOLERANCE) + CLOCK_SLACK
        if not least <= self._time <= most:
            passed = before - self._first_arrival
            raise SourceError(
                f"The camera's clock counted {self._time:.1f} s while the computer's counted {passed:.1f} s, so its "
                "timestamps cannot be trusted. Turn off any clock synchronisation (PTP) and update its driver."
            )

    def _step_by_time(self, step: int, elapsed: float) -> int:
        """A counter misses frames that found no buffer, whole laps and pauses. A steady clock shows them all."""
        recent = sorted(self._intervals)
        if len(recent) < 3:
            return step
        low, usual, high = (recent[len(recent) * quarter // 4] for quarter in (1, 2, 3))
        if usual * self._number < max(self._time / 2, LATE_STAMP / 10):  # a driver has stamped a backlog as it read it
            return step
        frames = elapsed / usual
        # A stamp that is merely late is off the beat of the frames, and by less than a whole one.
        on_beat = abs(frames - round(frames)) < 0.05 + 1e-3 * frames
        if high - low <= STEADY * usual and abs(frames - step) > (0.5 if on_beat else 1) + 1e-3 * step:
            return max(1, round(frames))
        return step
