"""The file under review, and its analysis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from PyQt6.QtCore import QObject, pyqtSignal

from ....analysis import Conditions
from ....drivers import SourceInfo
from ...errors import MissingInput, describe, require_file
from ...files.amendments import Overrides, read_amendments
from ...measurement import offline
from ...results.analysed import Analysis, Request
from ...results.plots.description import Plot
from ...results.plots.positions import trace_plot
from .notices import Notices
from .tasks import Task, Tasks

TIMELINE_UNASKED = 300.0
"""Seconds. The viscosity against time takes a fit for every half second, so a longer record gets it on request."""


@dataclass(frozen=True)
class OpenFile:
    path: Path
    kind: Literal["recording", "video", "table"]
    kept: Overrides
    """The corrections that are stored beside it."""
    info: SourceInfo | None = None
    """Of a video."""


def inspect(path: Path) -> OpenFile:
    from ....drivers.video import is_video, open_video
    from ...files.recording import is_recording

    if is_recording(path):
        return OpenFile(path, "recording", read_amendments(path).overrides)
    require_file(path)
    if is_video(path):
        with open_video(path) as video:
            return OpenFile(path, "video", read_amendments(path).overrides, video.info)
    return OpenFile(path, "table", read_amendments(path).overrides)


def _leave_positions_alone(changes: dict[str, Any]) -> bool:
    return all(hasattr(Conditions, name) and value is not None for name, value in changes.items())


class Review(QObject):
    changed = pyqtSignal()
    opened = pyqtSignal()
    source_changed = pyqtSignal()
    """The file, or what is known about it, is another: a replay of it is out of date."""
    needs_input = pyqtSignal(object)

    def __init__(self, parent: QObject, tasks: Tasks, notices: Notices) -> None:
        super().__init__(parent)
        self._tasks, self._notices = tasks, notices
        self._task: Task | None = None
        self._reset(None)

    @property
    def is_busy(self) -> bool:
        return self._task in self._tasks.shown

    @property
    def settings(self) -> Overrides:
        return self.overrides.over(self.file.kept) if self.file else self.overrides

    def open(self, path: Path) -> None:
        def begin(file: OpenFile) -> None:
            self._notices.clear()
            self._reset(file)
            self._reload()
            self.opened.emit()

        self._tasks.cancel(self._task)
        self._task = self._tasks.run(lambda _: inspect(path.resolve()), begin, f"Opening {path.name}")

    def close(self) -> None:
        self._tasks.cancel(self._task)
        if self.file:
            self._reset(None)
            self.source_changed.emit()
            self.changed.emit()

    def correct(self, free_beads: bool | None = None, **changes: Any) -> None:
        """Fields of `Overrides`. They hold until the file is closed, unless they are kept."""
        overrides = replace(self.overrides, **changes)
        if self.dataset:
            overrides.applied_to(self.dataset.conditions)  # refuses what is implausible, before any work
        changes = {name: value for name, value in changes.items() if value != getattr(self.overrides, name)}
        self.overrides = overrides
        if free_beads not in (None, self.request.free_beads):
            self.request = Request(free_beads=bool(free_beads))
        elif self.dataset and self.file and self.file.kind == "video" and _leave_positions_alone(changes):
            # Tracking a long video again would take minutes.
            self.dataset = replace(self.dataset, conditions=overrides.applied_to(self.dataset.conditions))
            self._analyse()
            self.source_changed.emit()
            return
        self._reload()

    def ask(self, **changes: Any) -> None:
        """Fields of `Request`."""
        before, self.request = self.request, replace(self.request, **changes)
        if before.free_beads or self.request.free_beads or self.dataset is None:
            self._reload()
        else:
            self._analyse()

    def set_timeline(self, wanted: bool) -> None:
        self.wants_timeline = wanted
        self.ask()

    def keep(self, then: Callable[[], object]) -> None:
        """Store the corrections beside the file."""
        file, analysis, overrides = self.file, self.analysis, self.overrides
        if file is None or analysis is None:
            return

        def kept(_: None) -> None:
            if self.file is file:
                self.file = replace(file, kept=overrides.over(file.kept))
                self.changed.emit()
            self._notices.tell("saved", f"The corrections are kept beside {file.path.name}, which is unchanged.")
            then()

        self._tasks.run(lambda _: offline.keep(analysis, overrides), kept, "Keeping the corrections")

    def _reset(self, file: OpenFile | None) -> None:
        self.file = file
        self.overrides, self.request = Overrides(), Request()
        self.wants_timeline: bool | None = None
        self.dataset: offline.Dataset | None = None
        self.whole_trace: Plot | None = None
        self.analysis: Analysis | None = None
        self.problem = ""

    def _reload(self) -> None:
        if self.file is None:
            return
        path, overrides, request = self.file.path, self.overrides, self.request
        self.dataset = self.whole_trace = self.analysis = None

        def read(task: Task) -> "tuple[offline.Dataset, Plot]":
            dataset = offline.load(path, overrides, task.report)
            return dataset, trace_plot(dataset.trajectory.positions, dataset.trajectory.rate)

        def loaded(found: "tuple[offline.Dataset, Plot]") -> None:
            self.dataset, self.whole_trace = found
            if self.wants_timeline is None:
                self.wants_timeline = self.dataset.trajectory.duration <= TIMELINE_UNASKED
            self._analyse()
            if self.file and self.file.kind == "table":
                self.source_changed.emit()
            if any(warning.code == "several_beads" for warning in self.dataset.warnings) and not overrides.given():
                self.needs_input.emit(MissingInput("The file holds several beads.", "bead"))

        if request.free_beads:
            self._begin(lambda task: offline.analyse_file(path, overrides, request, task.report), self._show)
        else:
            self._begin(read, loaded)
        self.source_changed.emit()

    def _analyse(self) -> None:
        dataset, request = self.dataset, self.request
        scan = request.method == "acf" and request.model == "jeffreys"
        request = replace(request, curves=True, scan=scan, timeline=bool(self.wants_timeline))
        assert dataset
        self._begin(lambda task: offline.analyse(dataset, request, task.report), self._show)

    def _begin(self, work: Callable[[Task], Any], then: Callable[[Any], None]) -> None:
        # The old answer goes at once: after a cancellation it would stand beside settings that it was not made with.
        self._tasks.cancel(self._task)
        self.analysis, self.problem = None, ""
        self._task = self._tasks.run(work, then, "Analysing", self._fail)
        self.changed.emit()

    def _show(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = describe(error)
        self.changed.emit()
        if isinstance(error, MissingInput):
            self.needs_input.emit(error)
