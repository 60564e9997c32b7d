"""What `rheotrap record` shows during a run and after it."""

import contextlib
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import units
from ..files.result_json import json_line
from ..measurement.status import Outcome, Progress, State, Status
from ..progress import OnProgress
from ..results.answer import answer_text
from .simulated import describe_truth
from .terminal import console, note, print_json, print_result, progress_bar, say

if TYPE_CHECKING:
    from ...fake_hardware import Simulation
    from ..measurement.settings import RunSettings

LOG_INTERVAL = 5.0


class Watcher:
    """Called with each status. Shows a bar on a terminal, and a line now and then in a log."""

    def __init__(self, show: OnProgress) -> None:
        self._show = show
        self._began, self._logged = False, ""
        self._alarmed: set[str] = set()
        self._log_due = time.monotonic() + LOG_INTERVAL
        self.progress = Progress()

    def __call__(self, status: Status) -> None:
        self.progress = progress = status.progress
        if outcome := status.outcome:
            # The last frames may raise an alarm too. Where the run has failed, its outcome says why.
            if outcome.success and outcome.result:
                self._raise_alarms()
            return
        measuring = status.state is State.MEASURING
        if measuring and status.info and status.message and progress.frames and not self._began:
            self._began, roi = True, status.info.roi
            note(f"{status.info.name}, {roi.width}×{roi.height} pixels. {status.message}")
        for shortfall in status.shortfalls:  # before the run, unless narrowing the field for it may still help
            if shortfall.code not in self._alarmed and not shortfall.region_too_large:
                self._alarmed.add(shortfall.code)
                note(f"Warning: {shortfall.message}", "yellow")
        self._raise_alarms()
        text = _summary(progress) if measuring else "Saving…" if status.state is State.FINISHING else status.message
        self._show(text, progress.fraction if measuring else None)
        if text not in ("", self._logged) and not console(stderr=True).is_terminal and time.monotonic() > self._log_due:
            self._logged, self._log_due = text, time.monotonic() + max(LOG_INTERVAL, progress.elapsed / 20)
            note(text)

    def _raise_alarms(self) -> None:
        for alarm in self.progress.alarms:
            if alarm.code not in self._alarmed:
                self._alarmed.add(alarm.code)
                note(f"Warning at {self.progress.elapsed:.1f} s: {alarm.message}", "yellow")


@contextlib.contextmanager
def watching() -> Iterator[Watcher]:
    with progress_bar() as show:
        yield Watcher(show)


def _summary(progress: Progress) -> str:
    parts = [units.format_duration(progress.elapsed)]
    if progress.result:
        parts.append(answer_text(progress.result))
    if (verdict := progress.verdict) and verdict.deborah:
        parts.append(f"De {'≥ ' * verdict.deborah_is_lower_bound}{units.format_number(verdict.deborah, 2)}")
    if progress.time_left is not None:
        parts.append(f"{units.format_duration(progress.time_left)} left")
    return ", ".join(
        parts
        + [f"{progress.lost:,} frames lost"] * bool(progress.lost)
        + [f"{progress.flagged:,} unusable"] * bool(progress.flagged)
    )


def print_outcome(
    outcome: Outcome, progress: Progress, settings: "RunSettings", simulation: "Simulation | None", as_json: bool
) -> None:
    if outcome.path is None:
        return
    file, result = os.fspath(settings.path or outcome.path), outcome.result
    if result is None and outcome.success and settings.estimate:
        note(" ".join(alarm.message for alarm in progress.alarms) or "The run was too short for an estimate.", "yellow")
    if as_json:
        more = {"file": file, "finish": outcome.reason, "success": outcome.success, "message": outcome.message}
        more |= {"frames": progress.frames, "lost_frames": progress.lost, "flagged_frames": progress.flagged}
        if simulation:
            fluid = simulation.medium
            more["simulated"] = {"stiffness": simulation.stiffness, "viscosity": fluid.viscosity, "fluid": fluid}
        if result:
            print_json(result, **more)
        else:
            counts = {"samples": progress.frames - progress.flagged, "missing": progress.lost + progress.flagged}
            empty = {"model": None, **counts, "rate_hz": progress.rate, "deborah": None, "parameters": {}}
            print(json_line(more | empty | {"warnings": progress.alarms}), flush=True)
        return
    if result:
        print_result(result, file, [("Simulated", describe_truth(simulation))] if simulation else [])
    if outcome.saved is not None:
        saved = f"Saved {outcome.saved:,} frames in {file}; {progress.lost:,} were lost"
        saved += f", and {progress.flagged:,} have no usable position." if progress.flagged else "."
        say(f"{outcome.message} {saved}" if outcome.success else saved)
