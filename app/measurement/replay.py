"""A video, a recording or a table, played through the tracker and the estimator of a live run."""

import contextlib
import math
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...analysis import AnalysisError, Result
from ...tracking import Flag
from ..errors import InputError, describe
from ..results.recipe import Recipe
from .estimation import Estimation, warm_up
from .following import beads_in
from .offline.analysing import analyse
from .offline.loading import Dataset, dataset_of, read_positions
from .opening import NO_OVERRIDES, Overrides, open_input
from .playback import FramePlayback, TrackPlayback
from .session import DRAWING_INTERVAL, UPDATE_INTERVAL, Session
from .settings import RunSettings
from .status import Alarm, Finish, Outcome, Preview, Progress, State, Status
from .video_tracking import BLOCK_FRAMES

UNKNOWN_RATE = 30.0
"""For playing only."""


class Replay(Session):
    """Starts paused on the first frame. Only the constructor, `wait` and `close` block.

    Played from its start to its end, a file gives the result of its analysis.
    """

    def __init__(self, source: Path | Dataset, given: Overrides = NO_OVERRIDES, speed: float = 1.0) -> None:
        self._opened = opened = None if isinstance(source, Dataset) else open_input(source, given)
        self._dataset = source if isinstance(source, Dataset) else None
        try:
            self._playback = self._open()
        except BaseException:
            self._close_file()
            raise
        known, info = self._dataset or opened, self._playback.info
        assert known
        recipe, path = known.recipe, known.path
        super().__init__(Status(State.PAUSED, info=info, rate=recipe.settings.rate or info.rate, path=path))
        self._settings = RunSettings(pixel_size=recipe.settings.pixel_size, rate=recipe.settings.rate)
        if opened and opened.stored:
            self._settings = replace(self._settings, rule=opened.stored.header.rule)
        self._axes = 2
        if self._dataset:
            self._settings, self._axes = RunSettings(pixel_size=1.0, rate=info.rate), self._dataset.trajectory.axes
        self.follow(recipe)
        self._answer: tuple[Recipe, Result | None] | None = None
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

    def follow(self, recipe: Recipe) -> None:
        """Go on by another recipe for the same positions."""
        settings = recipe.settings
        estimate = not (settings.free_beads or (self._dataset and self._dataset.spoiled))
        self._recipe = recipe
        self._settings = replace(
            self._settings, conditions=recipe.conditions, model=settings.model or "auto", estimate=estimate
        )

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

    def _open(self) -> FramePlayback | TrackPlayback:
        if (opened := self._opened) and opened.video:
            return FramePlayback(opened)
        if opened and opened.stored:
            return TrackPlayback(opened.stored.steady.rows, opened.stored.header.source)
        self._dataset = read_positions(opened) if opened else self._dataset
        assert self._dataset
        return TrackPlayback.of(self._dataset.trajectory)

    def _close_file(self) -> None:
        if self._opened:
            self._opened.close()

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
            self._close_file()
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
        shown = self._estimation.frames, self._recipe, self.want_curves, self._playing
        if shown != self._shown and now > self._update_due:
            self._shown = shown
            self._update()
            self._update_due = now + DRAWING_INTERVAL / 2

    def _rewind(self) -> None:
        with self._lock:
            index, self._seek_to = self._seek_to or 0, None
            self._playback.index = index
        self._playback.seek(index)
        self._restart_estimate()
        self._first, self._played, self._next_check, self._is_padded = index, list[NDArray[np.void]](), 32, False
        self._clock, self._due, self._update_due, self._shown = time.monotonic(), 0.0, 0.0, None
        if preview := self._playback.frame(index):
            self.preview = preview
            if self._seek_to is None and not self._playing:  # not while the user scrubs
                self.preview = replace(preview, beads=tuple((bead.x, bead.y) for bead in beads_in(preview)))

    def _advance(self, count: int) -> None:
        rows, preview = self._playback.advance(count)
        self._estimate(rows)
        self.preview = preview or self.preview
        if self._playback.index >= self.length:
            self._update()

    def _restart_estimate(self) -> None:
        self._estimation = Estimation(self._settings, self._playback.info, True, self._axes)

    def _estimate(self, rows: NDArray[np.void]) -> None:
        """Padding shows only after a while. The clock is judged anew each time that the frames played have doubled."""
        if tracking := self._playback.tracking:
            self._played.append(rows)
            if self._is_padded:
                rows = rows[rows["flags"] & Flag.REPEATED == 0]
                rows["frame"] = self._estimation.next_frame + np.arange(len(rows))
            if self._playback.index - self._first >= self._next_check:
                self._played, self._next_check = [np.concatenate(self._played)], 2 * self._next_check
                tracked, was_padded = tracking.on_clock(self._played[0]), self._is_padded
                self._is_padded = len(tracked.rows) < len(self._played[0])
                if self._is_padded or was_padded:
                    self._settings, rows = replace(self._settings, rate=tracked.rate), tracked.rows
                    self._restart_estimate()
        self._estimation.add(rows)

    def _analysed(self) -> Result | None:
        """The file's one result, from the positions that were played."""
        if not self._answer or self._answer[0] != self._recipe:
            recipe, opened, tracking, result = self._recipe, self._opened, self._playback.tracking, None
            with contextlib.suppress(InputError, AnalysisError):  # an alarm says what is missing
                dataset = self._dataset
                if opened and tracking and not opened.stored:
                    dataset = dataset_of(opened, tracking.on_clock(np.concatenate(self._played)))
                elif opened:
                    dataset = dataset or read_positions(opened)
                result = dataset and analyse(replace(dataset, recipe=recipe)).result
            self._answer = recipe, result
        return self._answer[1]

    def _update(self) -> None:
        self._estimation.settings, outcome = self._settings, None
        if self._playback.index >= self.length:
            ending = Outcome(Finish.END_OF_FILE, "The end of the file.", path=self.status.path)
            progress, outcome, _ = self._estimation.conclude(ending, ())
            if self._first == 0 and self._settings.estimate:
                result = self._analysed()
                progress, outcome = replace(progress, result=result), replace(outcome, result=result)
        else:
            progress = self._estimation.update(self.want_curves, at_once=not self._playing)
        if spoiled := self._playback.tracking and self._playback.tracking.spoiled:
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
