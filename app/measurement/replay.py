"""A video, a recording or a trajectory, played through the tracker and the estimator of a live run."""

import math
import threading
import time
from dataclasses import replace
from pathlib import Path

from ...analysis import Trajectory
from ..errors import describe
from .estimation import Estimation, warm_up
from .following import beads_in
from .playback import open_playback, playback_of
from .session import DRAWING_INTERVAL, UPDATE_INTERVAL, Session
from .settings import RunSettings
from .status import Alarm, Finish, Outcome, Preview, Progress, State, Status
from .streaming import BLOCK_FRAMES

UNKNOWN_RATE = 30.0
"""For playing only."""


class Replay(Session):
    """Starts paused on the first frame. Only the constructor, `wait` and `close` block."""

    def __init__(self, source: Path | Trajectory, settings: RunSettings | None = None, speed: float = 1.0) -> None:
        settings = settings or RunSettings()
        if isinstance(source, Trajectory):
            path, self._axes, (self._playback, settings) = None, source.axes, playback_of(source, settings)
        else:
            path, self._axes, (self._playback, settings) = Path(source), 2, open_playback(Path(source), settings)
        info = self._playback.info
        super().__init__(Status(State.PAUSED, info=info, rate=settings.rate or info.rate, path=path))
        self._settings = settings
        self.speed = speed
        self.length = self._playback.length
        self.preview = self._playback.frame(0)
        self._playing = self._closing = False
        self._seek_to: int | None = 0
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="replay", daemon=True)
        self._thread.start()

    @property
    def index(self) -> int:
        """Of the next frame to be played."""
        wanted = self._seek_to
        return self._playback.index if wanted is None else wanted

    def play(self) -> None:
        """From the start, if the end has been reached."""
        with self._lock:
            if self.status.state is State.FINISHED:
                self.seek(0)
            if self.status.state is State.PAUSED:
                self._playing = True
                self._publish(state=State.MEASURING)
        self._wake.set()

    def pause(self) -> None:
        with self._lock:
            if self.status.state is State.MEASURING:
                self._playing = False
                self._publish(state=State.PAUSED)

    def seek(self, index: int) -> None:
        """Show this frame, and start the estimate afresh from it."""
        with self._lock:
            if self.status.state not in (State.FAILED, State.CLOSED):
                self._seek_to = min(max(index, 0), max(self.length - 1, 0))
                self._idle.clear()
                state = State.MEASURING if self._playing else State.PAUSED
                self._publish(state=state, message="", progress=Progress(), outcome=None)
        self._wake.set()

    def frame(self, index: int) -> Preview | None:
        """Without disturbing the playing. `None` for a recording without frames."""
        return self._playback.frame(index)

    def close(self) -> None:
        self._publish(state=State.CLOSED)
        self._closing = True
        self._wake.set()
        self._thread.join(2)  # longer only while it compiles, and then it closes the file later

    def _serve(self) -> None:
        try:
            self._rewind()
            self._publish(message="Loading the estimator…")
            warm_up(plots=True)
            self._publish(message="")
            while not self._closing:
                self._turn()
        except Exception as error:
            outcome = Outcome(Finish.ERROR, describe(error), path=self.status.path)
            self._publish(state=State.FAILED, message=outcome.message, outcome=outcome)
        finally:
            self._playback.close()
            self._idle.set()

    def _turn(self) -> None:
        self._wake.clear()
        if self._seek_to is not None:
            self._rewind()
        now = time.monotonic()
        passed, self._clock = min(now - self._clock, 0.5), now
        if self._playing:
            info = self._playback.info
            rate = self._settings.rate or info.rate or info.playback_rate or UNKNOWN_RATE
            self._due = min(self._due + passed * rate * self.speed if self.speed < math.inf else math.inf, BLOCK_FRAMES)
            if count := int(self._due):
                self._due -= count
                self._advance(count)
            if count < BLOCK_FRAMES:
                self._wake.wait(DRAWING_INTERVAL)
        else:
            self._wake.wait(UPDATE_INTERVAL)
            self._clock = time.monotonic()
        shown = self._estimation.frames, self._settings, self.want_curves, self._playing
        if shown != self._shown and now > self._update_due:
            self._shown = shown
            self._update()
            self._update_due = now + DRAWING_INTERVAL / 2

    def _rewind(self) -> None:
        with self._lock:
            index, self._seek_to = self._seek_to or 0, None
            self._playback.index = index
        self._playback.seek(index)
        self._estimation = Estimation(self._settings, self._playback.info, True, self._axes)
        self._clock, self._due, self._update_due, self._shown = time.monotonic(), 0.0, 0.0, None
        if preview := self._playback.frame(index):
            self.preview = preview
            if self._seek_to is None and not self._playing:  # not while the user scrubs
                self.preview = replace(preview, beads=tuple((bead.x, bead.y) for bead in beads_in(preview)))

    def _advance(self, count: int) -> None:
        rows, preview = self._playback.advance(count)
        self._estimation.add(rows)
        self.preview = preview or self.preview
        if self._playback.index >= self.length:
            self._update()

    def _update(self) -> None:
        self._estimation.settings, outcome = self._settings, None
        if self._playback.index >= self.length:
            ending = Outcome(Finish.END_OF_FILE, "The end of the file.", path=self.status.path)
            progress, outcome, _ = self._estimation.conclude(ending, self._playback.warnings)
        else:
            progress = self._estimation.update(self.want_curves, at_once=not self._playing)
        if spoiled := self._playback.spoiled:
            alarms = (*progress.alarms, Alarm(spoiled.code, spoiled.message))
            progress = replace(
                progress, result=None, verdict=None, history=(), curves=None, timeline=None, alarms=alarms
            )
            outcome = outcome and Outcome(Finish.HOPELESS, spoiled.message, path=outcome.path)
        with self._lock:
            if self._seek_to is not None:
                return
            self._publish(progress=progress, rate=progress.rate, outcome=outcome)
            if outcome:
                self._playing = False
                self._publish(state=State.FINISHED, message=outcome.message)
                self._idle.set()
