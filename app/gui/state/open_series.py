"""The series that runs are filed in, and the sample that is being measured."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from ...errors import InputError
from ...files.series import Series
from ...measurement import offline
from ...measurement.series_editing import SeriesEditor
from ...progress import OnProgress
from ...results.analysed import Failure
from ...results.series import CONCENTRATION, USUAL_UNIT, Amount, Sample, SeriesContents, SeriesRun
from ...results.series_beads import dispute_message, disputed_beads
from .notices import Notices
from .preferences import Folders, Preferences
from .rig import Rig
from .tasks import Task, Tasks

FIRST_SAMPLE = "Sample 1"
TOPIC = "series"
FILES_ON_SHOW = "files_on_show"
"""The preference that shows the series of measured runs although the camera is the simulated one."""


class OpenSeries(QObject):
    """Short work is a chore, in order with the filing of runs. Whatever may analyse runs is a task."""

    changed = pyqtSignal()

    def __init__(
        self, rig: Rig, tasks: Tasks, chores: Tasks, notices: Notices, preferences: Preferences, folders: Folders
    ) -> None:
        super().__init__(rig.parent())
        self._rig, self._tasks, self._chores, self._notices = rig, tasks, chores, notices
        self._preferences, self._folders = preferences, folders
        self._day = datetime.date.today()  # A session that runs past midnight stays in one series.
        self._editing: Task | None = None
        self._completing: Task | None = None
        self._reading: Task | None = None
        self._tried: set[Path] = set()
        self._disputed: list[tuple[str, int]] = []
        self._unit: str | None = None
        self.folder = Path()
        self.editor = SeriesEditor(Series(self.folder))
        self.contents = SeriesContents("")
        self.sample = Sample(FIRST_SAMPLE)
        rig.changed.connect(self._follow_rig)
        tasks.changed.connect(self._follow_tasks)
        self._follow_rig()

    @property
    def is_editing(self) -> bool:
        return self._editing in self._tasks.running

    @property
    def is_completing(self) -> bool:
        return self._completing is not None

    @property
    def unit(self) -> str:
        """Of this sample's concentration or, while it has none, the one that was used last."""
        amounts = [amount for sample in (*self.contents.samples, self.sample) if (amount := sample.concentration)]
        if self.sample.concentration is None and self._unit is not None:
            return self._unit
        return amounts[-1].unit if amounts else USUAL_UNIT

    def run_at(self, path: Path | None) -> SeriesRun | None:
        return next((run for run in self.contents.runs if run.path == path), None)

    def choose_folder(self, folder: Path) -> None:
        series = Series(folder)
        series.index()  # refuses a damaged one before it is remembered
        self.choose(series)

    def choose(self, series: Series) -> None:
        self._preferences.set(self._kind() + "_series", str(series.folder))
        self._follow_rig()

    def make_ready_for_file(self, is_simulated: bool) -> None:
        """Without a camera, real data would land in the simulator's series, unless the user has chosen a folder."""
        is_own_choice = bool(self._preferences.get("simulated_series", ""))
        if is_simulated or (self._rig.is_simulated and not is_own_choice):
            self._show_files(not is_simulated)

    def make_ready_for_run(self) -> None:
        self._show_files(False)

    def choose_sample(self, name: str) -> None:
        if not name:
            raise InputError("A sample needs a name.")
        self.sample = self.contents.sample(name) or Sample(name)
        self.changed.emit()

    def set_concentration(self, value: float | None, unit: str) -> None:
        self._unit, variables = unit, dict(self.sample.variables)
        if value is None:
            variables.pop(CONCENTRATION, None)
        else:
            variables[CONCENTRATION] = Amount(value, unit)
        if variables != self.sample.variables:
            self.describe_sample(variables=variables)

    def describe_sample(self, **fields: Any) -> None:
        """For fields that leave its runs' results as they are."""
        editor, name = self.editor, self.sample.name
        self.sample = replace(self.sample, **fields)
        self.edit(lambda _: editor.describe(name, **fields))

    def annotate(self, *paths: Path, **changes: Any) -> None:
        editor = self.editor
        self.edit(lambda _: editor.annotate(paths, **changes))

    def set_axes(self, **fields: Any) -> None:
        self.contents = replace(self.contents, axes=replace(self.contents.axes, **fields))
        self.changed.emit()
        self.edit(lambda series: series.change(lambda index: replace(index, axes=replace(index.axes, **fields))))

    def apply(self, work: Callable[[SeriesEditor, OnProgress], list[Failure] | None]) -> None:
        """An edit that may take long."""
        if self.is_editing:
            raise InputError("The last edit of the series is still going on.")
        editor = self.editor
        self._tried = set(offline.lacking_curves(self.contents)) & self._tried
        self._editing = self._tasks.run(
            lambda task: work(editor, task.report), partial(self._tell_of, "left as before"), "Editing the series"
        )
        self.changed.emit()

    def undo(self) -> None:
        self._revert(SeriesEditor.undo)

    def redo(self) -> None:
        self._revert(SeriesEditor.redo)

    def complete(self) -> None:
        """Compute the curves that runs lack. Each is tried once, so that a cancellation or a missing file ends it."""
        if self.is_completing or not (paths := set(offline.lacking_curves(self.contents)) - self._tried):
            return
        series = self.editor.series
        self._tried |= paths
        self._completing = self._tasks.run(
            lambda task: offline.complete_curves(series, paths, task.report),
            partial(self._tell_of, "not drawn"),
            "Computing the curves of earlier runs",
        )

    def edit(self, change: Callable[[Series], object] = lambda _: None, resume: bool = False) -> None:
        """Change the series on disk, and read it again. With `resume`, go on with the sample of its last run."""
        folder, sample = self.folder, self.sample

        def work(_task: object) -> tuple[SeriesContents, list[tuple[str, int]]]:
            change(series := Series(folder))
            return (contents := series.contents()), disputed_beads(contents)

        def show(found: tuple[SeriesContents, list[tuple[str, int]]]) -> None:
            if folder != self.folder:
                return
            before, (self.contents, disputed) = self.contents, found
            if resume and sample is self.sample:
                self.choose_sample(self.contents.runs[-1].sample if self.contents.runs else FIRST_SAMPLE)
            elif reading is self._reading:  # or else a later chore is about to store what was typed since
                self._follow_sample(before)
            if new := [bead for bead in disputed if bead not in self._disputed and not resume]:
                self._notices.tell("disagreement", dispute_message(*new[-1]), is_alarm=True)
            elif not disputed:
                self._notices.dismiss("disagreement")
            self._disputed = disputed
            self.changed.emit()

        self._reading = reading = self._chores.run(work, show)

    def _revert(self, step: Callable[[SeriesEditor], str]) -> None:
        def work(editor: SeriesEditor, _progress: OnProgress) -> None:
            step(editor)

        if not self.is_editing:
            self.apply(work)

    def _follow_tasks(self) -> None:
        """One that failed or was cancelled may have changed the folder too."""
        ended = [task for task in (self._editing, self._completing) if task and task not in self._tasks.running]
        if ended:
            self._editing = None if self._editing in ended else self._editing
            self._completing = None if self._completing in ended else self._completing
            self.edit()

    def _follow_sample(self, before: SeriesContents) -> None:
        """If it was renamed or merged, measuring goes on under the new name."""
        name, now = self.sample.name, self.contents
        if now.sample(name) is None and before.sample(name):
            paths = {run.path for run in before.runs if run.sample == name}
            names = [run.sample for run in now.runs if run.path in paths]
            name = (names or [s.name for s in now.samples if before.sample(s.name) is None] or [name])[-1]
        self.sample = now.sample(name) or Sample(name)

    def _tell_of(self, fate: str, failures: list[Failure] | None) -> None:
        if failures:
            which = failures[0].path.name + (f" and {len(failures) - 1} more are" if failures[1:] else " is")
            self._notices.tell(TOPIC, f"{which} {fate}. {failures[0].error}", is_alarm=True)

    def _show_files(self, wanted: bool) -> None:
        folder = self.folder
        self._preferences.set(FILES_ON_SHOW, wanted)
        self._follow_rig()
        if self.folder != folder:
            self.choose_sample(FIRST_SAMPLE)

    def _kind(self) -> str:
        is_simulated = self._rig.is_simulated and not self._preferences.get(FILES_ON_SHOW, False)
        return "simulated" if is_simulated else "measured"

    def _follow_rig(self) -> None:
        """Simulated runs have a series of their own, so that none slips into real statistics."""
        chosen = self._preferences.get(self._kind() + "_series", "")
        default = self._folders.data / "series" / f"{self._kind()}-{self._day}"
        folder = (Path(chosen) if chosen else default).resolve()
        if folder != self.folder:
            self.folder, self.contents, self.editor = folder, SeriesContents(folder.name), SeriesEditor(Series(folder))
            self.edit(resume=True)
