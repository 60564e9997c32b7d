"""The file under review, and its analysis."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from ....analysis.method import Method
from ....drivers.video import WhichStack
from ...errors import MissingInput, describe
from ...files.amendments import Amendments, read_amendments
from ...measurement import offline
from ...measurement.opening import Input, Kind, Overrides, open_input, resolve
from ...measurement.status import Moment
from ...progress import OnProgress
from ...results.analysed import Analysis, Request
from ...results.plots.description import Plot
from ...results.plots.positions import trace_plot
from ...results.recipe import STRETCH, Settings
from .notices import Notices
from .tasks import Task, Tasks

TIMELINE_UNASKED = 300.0
"""Seconds. The viscosity against time takes a fit for every half second, so a longer record gets it on request."""


class Review(QObject):
    changed = pyqtSignal()
    opened = pyqtSignal()
    source_changed = pyqtSignal()
    """The file, or what is known about it, is another: a replay of it is out of date."""
    needs_input = pyqtSignal(object)
    needs_stack = pyqtSignal(object, object)
    """A file that cannot be opened until one of its films is chosen, and their names."""

    def __init__(self, parent: QObject, tasks: Tasks, notices: Notices) -> None:
        super().__init__(parent)
        self._tasks, self._notices = tasks, notices
        self._task: Task | None = None
        self._reset(None)

    @property
    def is_busy(self) -> bool:
        return self._task in self._tasks.shown

    @property
    def settings(self) -> Settings:
        """What the user has said about the file, now or for good."""
        return resolve(self.overrides, self.file.kept if self.file else None).settings

    @property
    def is_kept(self) -> bool:
        return self.file is None or self.settings == resolve(Overrides(), self.file.kept).settings

    def open(self, path: Path, sheet: str | None = None) -> None:
        def inspect(_task: Task) -> Input | WhichStack:
            try:
                with open_input(path.resolve(), Overrides(sheet=sheet)) as opened:
                    return opened
            except WhichStack as question:
                return question

        def begin(file: Input | WhichStack) -> None:
            if isinstance(file, WhichStack):
                self.needs_stack.emit(path, file.names)
                return
            self._notices.clear()
            self._reset(file)
            self.change(sheet=sheet)
            self.opened.emit()

        self._tasks.cancel(self._task)
        self._task = self._tasks.run(inspect, begin, f"Opening {path.name}")

    def close(self) -> None:
        self._tasks.cancel(self._task)
        if self.file:
            self._reset(None)
            self.source_changed.emit()
            self.changed.emit()

    def change(self, **changes: Any) -> None:
        """Fields of `Settings`. They hold until the file is closed, unless they are kept."""
        if self.file is None:
            return
        before = self.settings
        if changes.keys() & STRETCH:  # one edge is changed, and the other stays even if it was a kept one
            changes = {"end": before.end} | changes | {"start": changes.get("start", before.start) or 0.0}
        overrides = replace(self.overrides, **changes)
        if self.dataset:
            overrides.applied_to(self.dataset.conditions)  # refuses what is implausible, before any work
        after = resolve(overrides, self.file.kept).settings
        path, self.overrides = self.file.path, overrides
        if not after.gives_the_positions_of(before):
            self.dataset = self.whole_trace = None
        earlier, trace = self.dataset, self.whole_trace

        def read(task: Task) -> "tuple[offline.Dataset, Plot]":
            dataset = offline.load(path, overrides, task.report, earlier)
            return dataset, trace or trace_plot(dataset.trajectory.positions, dataset.trajectory.rate)

        def loaded(found: "tuple[offline.Dataset, Plot]") -> None:
            self.dataset, self.whole_trace = found
            self._analyse(self.dataset)
            if earlier is None and self.file and self.file.kind is Kind.TABLE:
                self.source_changed.emit()
            if earlier is None and self.dataset.other_beads and not overrides.said():
                self.needs_input.emit(MissingInput("The file holds several beads.", "bead"))

        self._begin(read, loaded)
        if earlier is None:
            self.source_changed.emit()

    def calibrate(self, stuck: Path | None = None, water: Path | None = None) -> None:
        """Take the noise or the stiffness from another file, which is read with the settings of this one."""
        file, told = self.file, list[str]()
        given = replace(self.overrides, **self.settings.said() | {"noise" if stuck else "stiffness": None})

        def adopt(found: Overrides) -> None:
            if self.file is file:
                names = ("noise", "noise_uncertainty") if stuck else ("stiffness", "stiffness_uncertainty")
                self.change(**{name: getattr(found, name) for name in names})
                self._notices.tell("calibration", " ".join(told))

        self._tasks.run(
            lambda task: offline.with_calibrations(given, stuck, water, told.append, task.report), adopt, "Calibrating"
        )

    def set_timeline(self, wanted: bool) -> None:
        self.wants_timeline = wanted
        self.change()

    def keep(self, store: Callable[[Analysis, OnProgress], object], then: Callable[[], object]) -> None:
        """`store` keeps the analysis's recipe beside its file."""
        file, analysis = self.file, self.analysis
        if file is None or analysis is None:
            return

        def work(task: Task) -> Amendments:
            store(analysis, task.report)
            return read_amendments(file.path)

        def kept(amendments: Amendments) -> None:
            if self.file is file:
                self.file = replace(file, kept=amendments)
                self.changed.emit()
            message = f"The settings, stretch, model and method are kept beside {file.path.name}, which is unchanged."
            self._notices.tell("saved", message)
            then()

        self._tasks.run(work, kept, "Keeping the settings")

    def _reset(self, file: Input | None) -> None:
        self.file, self.overrides, self.request = file, Overrides(), Request()
        self.wants_timeline: bool | None = None
        self.dataset: offline.Dataset | None = None
        self.whole_trace: Plot | None = None
        self.analysis: Analysis | None = None
        self.growth: tuple[Moment, ...] = ()
        self.problem = ""

    def _analyse(self, dataset: "offline.Dataset") -> None:
        if self.wants_timeline is None:
            self.wants_timeline = dataset.trajectory.duration <= TIMELINE_UNASKED
        settings = dataset.recipe.settings
        scan = settings.method == Method.ACF and settings.model == "jeffreys"
        self.request = request = Request(curves=True, scan=scan, timeline=self.wants_timeline)
        self._begin(lambda task: offline.analyse(dataset, request, task.report), self._show)

    def _begin(self, work: Callable[[Task], Any], then: Callable[[Any], None]) -> None:
        # The old answer goes at once: after a cancellation it would stand beside settings that it was not made with.
        self._tasks.cancel(self._task)
        self.analysis, self.problem, self.growth = None, "", ()
        self._task = self._tasks.run(work, then, "Analysing", self._fail)
        self.changed.emit()

    def _show(self, analysis: Analysis) -> None:
        self.analysis, dataset = analysis, self.dataset
        assert dataset

        def follow(task: Task) -> tuple[Moment, ...]:
            from ...measurement.offline.growth import growth

            return tuple(takewhile(lambda _: not task.cancelled.is_set(), growth(dataset, analysis.result)))

        self._task = self._tasks.run(follow, lambda moments: setattr(self, "growth", moments))
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = describe(error)
        self.changed.emit()
        if isinstance(error, MissingInput):
            self.needs_input.emit(error)
