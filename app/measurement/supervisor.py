"""One live run as the main process sees it: read the journal, estimate, decide when to stop, have the file saved."""

import time
from collections.abc import Callable
from dataclasses import replace

from ...analysis import Notice
from ..errors import InputError, describe
from ..files.recording import Ending, Event, Journal, Records, recover, rows_until, saved_frames
from .acquisition.link import Link
from .acquisition.messages import Ended, Extend, Saved, Started, Stop
from .estimation import Estimation
from .session import DRAWING_INTERVAL, UPDATE_INTERVAL
from .settings import RunSettings
from .status import Finish, Outcome, Progress

ROWS_AT_ONCE = 2**15
GAIN_TOLERANCE = 0.015
ALARM_REPEATS = 10.0
"""Seconds of quiet after which the same alarm is a new event."""


class Supervisor:
    def __init__(self, link: Link, settings: RunSettings, started: Started, plots: bool) -> None:
        assert settings.path
        self._link = link
        self._journal = Journal(settings.path)
        self._records: Records | None = None
        self._read = 0
        self._source, self._plots, self._next_gain_check = started.source, plots, 0
        self._estimation = Estimation(settings, started.source, plots)
        self._stopped_for: tuple[Finish, str] | None = None
        self._last_alarmed: dict[str, float] = {}
        self._ended: Ended | None = None
        self._pause = DRAWING_INTERVAL if plots else UPDATE_INTERVAL

    def stop(self, reason: Finish, message: str) -> None:
        if self._stopped_for is None:
            self._stopped_for = reason, message
            self._link.hurry()
            self._link.send(Stop())

    def extend(self, seconds: float) -> None:
        estimation = self._estimation
        if estimation.settings.duration is not None:
            duration = estimation.settings.duration + seconds
            estimation.settings = replace(estimation.settings, duration=duration)
            self._link.send(Extend(duration))
            self._link.send(Event(estimation.update().elapsed, "extended", f"The run was extended to {duration:g} s."))

    def step(self, want_curves: bool) -> Progress | None:
        """Wait a moment and catch up. `None` once the acquisition has ended."""
        if self._await_end(self._pause):
            return None
        if self._read > self._next_gain_check:
            self._follow_gain(GAIN_TOLERANCE)
        self._read_journal(time.monotonic() + 5 * UPDATE_INTERVAL)
        progress = self._estimation.update(want_curves)
        self._note_alarms(progress)
        if reason := self._estimation.reason_to_stop():
            self.stop(*reason)
        return progress

    def finish(self, publish: Callable[[Progress], None]) -> Outcome:
        ended = self._await_end(None)
        assert ended
        warnings = ended.warnings
        reason, message = (ended.reason is Finish.USER and self._stopped_for) or (ended.reason, ended.message)
        outcome = Outcome(reason, message, path=self._journal.path)
        try:
            if ended.steady_until is not None:
                self._estimate_afresh(self._estimation.gain)
            self._read_journal(float("inf"))
            self._follow_gain(0.0)
            self._read_journal(float("inf"))
            progress, outcome, warnings = self._estimation.conclude(outcome, warnings)
            self._note_alarms(progress)
            publish(progress)
        except Exception as error:  # the recording matters more than its estimate
            outcome = replace(outcome, reason=Finish.ERROR, message=describe(error))
            warnings += (Notice(outcome.reason.value, outcome.message),)
        if problem := self._save(Ending(outcome.reason.value, outcome.message, outcome.result, warnings)):
            reason = Finish.ERROR if outcome.success else outcome.reason
            outcome = replace(outcome, reason=reason, message=f"{outcome.message} {problem}")
        path = self._journal.path
        return replace(outcome, path=path if self._journal.holds_run() else None, saved=saved_frames(path))

    def _follow_gain(self, tolerance: float) -> None:
        """Estimate afresh from the journal's start, if a pattern behind the bead has shown another gain."""
        old, gain = self._estimation, self._estimation.errors.gain
        if max(abs(now - before) for now, before in zip(gain, old.gain, strict=True)) > tolerance:
            self._estimate_afresh(gain)

    def _estimate_afresh(self, gain: tuple[float, float]) -> None:
        self._estimation = Estimation(self._estimation.settings, self._source, self._plots, gain=gain)
        self._read, self._next_gain_check = 0, 2 * self._read

    def _await_end(self, timeout: float | None) -> Ended | None:
        if self._ended is None and (reply := self._link.reply(timeout)) is not None:
            self._ended = reply if isinstance(reply, Ended) else Ended(*self._link.why_gone)
        return self._ended

    def _save(self, ending: Ending) -> str | None:
        self._link.send(ending)
        if isinstance(reply := self._link.reply(), Saved):
            return reply.problem
        try:
            recover(self._journal.path, ending)
            if not self._journal.holds_run():
                raise InputError("Its journal is gone.")
        except (OSError, InputError) as error:
            return self._journal.why_unfinished(error)
        return None

    def _read_journal(self, deadline: float) -> None:
        while time.monotonic() < deadline:
            if not self._journal.track_file.exists():
                raise InputError("The journal folder was deleted or moved during the run.")
            if self._records is None:
                self._records = self._journal.records()
            records, sound = self._records.read(self._read, ROWS_AT_ONCE)
            self._read += len(records)
            self._estimation.add(rows_until(records["row"][sound], self._ended and self._ended.steady_until))
            if len(records) < ROWS_AT_ONCE:
                return

    def _note_alarms(self, progress: Progress) -> None:
        for alarm in progress.alarms:
            if progress.elapsed > self._last_alarmed.get(alarm.code, -float("inf")) + ALARM_REPEATS:
                self._link.send(Event(progress.elapsed, alarm.code, alarm.message))
            self._last_alarmed[alarm.code] = progress.elapsed
