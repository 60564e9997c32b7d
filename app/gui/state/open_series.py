"""The series that runs are filed in, and the sample and bead that are being measured."""

import datetime
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from ...errors import InputError
from ...files.amendments import amend
from ...files.series import Series
from ...results.series import Sample, SeriesContents, SeriesRun
from .preferences import Folders, Preferences
from .rig import Rig
from .tasks import Tasks

FIRST_SAMPLE = "Sample 1"


class OpenSeries(QObject):
    changed = pyqtSignal()

    def __init__(self, parent: QObject, rig: Rig, chores: Tasks, preferences: Preferences, folders: Folders) -> None:
        super().__init__(parent)
        self._rig, self._chores, self._preferences, self._folders = rig, chores, preferences, folders
        self._day = datetime.date.today()  # A session that runs past midnight stays in one series.
        self.folder = Path()
        self.contents = SeriesContents("", "", (), ())
        self.sample = Sample(FIRST_SAMPLE)
        rig.changed.connect(self._follow_rig)
        self._follow_rig()

    @property
    def bead(self) -> int:
        """The last that was measured in this sample, or the first."""
        return max((run.bead for run in self.contents.runs if run.sample == self.sample.name), default=1)

    def run_at(self, path: Path | None) -> SeriesRun | None:
        return next((run for run in self.contents.runs if run.path == path), None)

    def choose_folder(self, folder: Path) -> None:
        folder = Series(folder).folder
        self._preferences.set(self._kind() + "_series", str(folder))
        self._follow_rig()

    def choose_sample(self, name: str) -> None:
        if not name:
            raise InputError("A sample needs a name.")
        self.sample = next((sample for sample in self.contents.samples if sample.name == name), Sample(name))
        self.changed.emit()

    def describe_sample(self, **fields: Any) -> None:
        self.sample = sample = replace(self.sample, **fields)
        self.edit(lambda series: series.set_sample(sample, *fields))

    def annotate(self, path: Path, **changes: Any) -> None:
        self.edit(lambda _: amend(path, **changes))

    def edit(self, change: Callable[[Series], object] = lambda _: None, resume: bool = False) -> None:
        """Change the series on disk, and read it again. With `resume`, go on with the sample of its last run."""
        folder, sample = self.folder, self.sample

        def work(_task: object) -> SeriesContents:
            series = Series(folder)
            change(series)
            return SeriesContents(series.name, series.concentration_unit, series.samples, series.runs)

        def show(contents: SeriesContents) -> None:
            if folder == self.folder:
                self.contents = contents
                if resume and sample is self.sample:
                    self.choose_sample(contents.runs[-1].sample if contents.runs else FIRST_SAMPLE)
                self.changed.emit()

        self._chores.run(work, show)

    def _kind(self) -> str:
        return "simulated" if self._rig.is_simulated else "measured"

    def _follow_rig(self) -> None:
        """Simulated runs have a series of their own, so that none slips into real statistics."""
        chosen = self._preferences.get(self._kind() + "_series", "")
        default = self._folders.data / "series" / f"{self._kind()}-{self._day}"
        folder = (Path(chosen) if chosen else default).resolve()
        if folder != self.folder:
            self.folder, self.contents = folder, SeriesContents(folder.name, "", (), ())
            self.edit(resume=True)
