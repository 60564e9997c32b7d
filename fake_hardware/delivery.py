"""When the simulated camera's frames reach their reader."""

import math
import time
from collections import deque

from ..drivers.errors import SourceError
from .simulation import Simulation


class Unplugged(SourceError):
    def __init__(self) -> None:
        super().__init__("The simulated camera was disconnected. Open it again.")


class Delivery:
    """Hands out frame ids. `next` gives consecutive ones, or none if the deadline, on `perf_counter`, comes first."""

    def __init__(self, simulation: Simulation, rate: float) -> None:
        self._rate = rate
        self._capacity = math.ceil(simulation.buffer * rate)
        self._stalls = sorted((f.start, f.end) for f in simulation.faults if f.kind == "stall")
        self._unplugged_at = min((f.start for f in simulation.faults if f.kind == "disconnect"), default=math.inf)
        self._exposed = 0

    def _frames_until(self, seconds: float) -> int:
        return math.floor(seconds * self._rate + 1e-6)


class RealTime(Delivery):
    """Frames come as they fall due. As in a real camera, a full buffer loses the newest."""

    def __init__(self, simulation: Simulation, rate: float) -> None:
        super().__init__(simulation, rate)
        self._waiting: deque[range] = deque()
        self._started = time.perf_counter()

    def next(self, max_frames: int, deadline: float) -> range:
        while True:
            now = time.perf_counter() - self._started
            self._expose(until=min(now, self._unplugged_at))
            stall_ends = [end for start, end in self._stalls if start <= now < end]
            if self._waiting and not stall_ends:
                ids = self._waiting.popleft()
                if len(ids) > max_frames:
                    self._waiting.appendleft(ids[max_frames:])
                return ids[:max_frames]
            if now >= self._unplugged_at:
                raise Unplugged
            if self._started + now >= deadline:
                return range(0)
            wake = max(stall_ends, default=(self._exposed + 1) / self._rate)
            time.sleep(max(0.0, min(wake, self._unplugged_at, deadline - self._started) - now))

    def _expose(self, until: float) -> None:
        room = self._capacity - sum(map(len, self._waiting))
        due = self._frames_until(until)
        ids, self._exposed = range(self._exposed, due)[:room], due
        if ids and self._waiting and self._waiting[-1].stop == ids.start:
            self._waiting[-1] = range(self._waiting[-1].start, ids.stop)
        elif ids:
            self._waiting.append(ids)


class OnDemand(Delivery):
    """Frames come as fast as they are read. A stall takes its real time, and loses none."""

    _resume_at = -math.inf

    def next(self, max_frames: int, deadline: float) -> range:
        while self._stalls and self._frames_until(self._stalls[0][0]) <= self._exposed:
            start, end = self._stalls.pop(0)
            self._resume_at = max(self._resume_at, time.perf_counter() + end - start)
        if (pause := min(self._resume_at, deadline) - time.perf_counter()) > 0:
            time.sleep(pause)
        if self._resume_at > max(deadline, time.perf_counter()):
            return range(0)
        events = [seconds for seconds in (self._unplugged_at, *(s for s, _ in self._stalls)) if seconds < math.inf]
        ids = range(self._exposed, min([self._exposed + max_frames, *map(self._frames_until, events)]))
        if not ids:
            raise Unplugged
        self._exposed = ids.stop
        return ids
