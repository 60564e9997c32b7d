"""From a camera's frame counter and timestamps to frame numbers and seconds."""

from collections import deque

from ..errors import SourceError
from .device import Grab

RECENT = 9
STEADY = 0.02
CLOCK_TOLERANCE, CLOCK_SLACK = 0.05, 1.0


def counter_step(previous: int | None, current: int | None) -> int:
    """How many frames on the counter has moved. One that is missing or stuck counts each frame that arrives."""
    if previous is None or current is None or current == previous:
        return 1
    if current > previous:
        return current - previous
    if previous < 2**16:  # GigE Vision counts from 1 to 65535 and skips 0
        return current - previous + (2**16 if current == 0 else 2**16 - 1)
    return current - previous + 2**32 if 2**31 <= previous < 2**32 else 1


class FrameClock:
    """Numbers and times the frames of one acquisition. Without a `tick_rate`, time is that of their arrival."""

    def __init__(self, tick_rate: float | None, started: float) -> None:
        self._tick_rate, self._started = tick_rate, started
        self._previous: Grab | None = None
        self._number, self._time = 0, 0.0
        self._first_arrival = self._arrival = started
        self._intervals: deque[float] = deque(maxlen=RECENT)

    def stamp(self, grab: Grab, arrival: float, incomplete: int = 0) -> tuple[int, float]:
        """For a frame that came after `incomplete` broken ones. `arrival` is on the same host clock as `started`."""
        previous, self._previous = self._previous, grab
        if previous is None:
            self._first_arrival = self._arrival = arrival
            return 0, 0.0
        step = max(counter_step(previous.id, grab.id), incomplete + 1)
        elapsed, self._arrival = arrival - self._arrival, arrival
        if self._tick_rate and previous.ticks is not None and grab.ticks is not None and grab.ticks > previous.ticks:
            elapsed = (grab.ticks - previous.ticks) / self._tick_rate
            step = self._step_by_time(step, elapsed)
        elif self._intervals:  # the camera's clock was reset, or wrapped
            elapsed = step * sorted(self._intervals)[len(self._intervals) // 2]
        self._number += step
        self._time += elapsed
        return self._number, self._time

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
        """A counter misses frames that found no buffer, and whole laps. A steady clock shows both."""
        recent = sorted(self._intervals)
        self._intervals.append(elapsed / step)
        if len(recent) < 3:
            return step
        low, usual, high = (recent[len(recent) * quarter // 4] for quarter in (1, 2, 3))
        frames = elapsed / usual
        # A stamp that is merely late does not fall on the beat of the frames.
        on_beat = abs(frames - round(frames)) < 0.05 + 1e-3 * frames
        if high - low <= STEADY * usual and on_beat and abs(frames - step) > 0.5 + 1e-3 * step:
            return max(1, round(frames))
        return step
