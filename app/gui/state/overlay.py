"""The rheometer's data that are drawn over the moduli. They belong to the sample on show, or to a file of no sample."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...files.rheometer import read_rheometer
from .notices import Notices
from .open_series import OpenSeries
from .review import Review
from .runs import Runs
from .tasks import Tasks

if TYPE_CHECKING:
    from ...results.rheometry import Rheometry


class Overlay:
    def __init__(self, series: OpenSeries, runs: Runs, review: Review, tasks: Tasks, notices: Notices) -> None:
        self._series, self._runs, self._review, self._tasks, self._notices = series, runs, review, tasks, notices
        self._of_files: dict[Path, Path | None] = {}
        self._read: dict[Path, Rheometry | None] = {}
        self._path: Path | None = None
        self._is_of_the_next_sample = False
        for signal in (series.changed, runs.changed, review.changed):
            signal.connect(self._follow)

    @property
    def is_set(self) -> bool:
        return self._path is not None

    @property
    def shown(self) -> "Rheometry | None":
        return self._read.get(self._path) if self._path and not self._is_of_the_next_sample else None

    def set(self, path: Path | None) -> None:
        """For the file under review, or else the sample that is being measured. `None` removes them."""
        name, file, editor = self._sample(), self._review.file, self._series.editor

        def take(read: "Rheometry | None") -> None:
            if sample := name:
                self._series.edit(lambda _: editor.describe(sample, rheometer=path and editor.sweep(path)))
                self._notices.tell(
                    "saved", f"{path.name} belongs to {name}." if path else f"{name} has no rheometer data."
                )
            elif file:
                self._of_files[file.path] = path
                self._read |= {path: read} if path else {}
                self._follow()

        self._tasks.run(lambda _: path and read_rheometer(path), take, "Reading")

    def hand_over(self, file: Path, sample: str) -> None:
        """A file's own go to the sample that it is added to, unless that has some."""
        editor, path = self._series.editor, self._of_files.get(file)
        if path and not ((known := self._series.contents.sample(sample)) and known.rheometer):
            self._series.edit(lambda _: editor.describe(sample, rheometer=editor.sweep(path)))

    def _sample(self) -> str | None:
        if file := self._review.file:
            return run.sample if (run := self._series.run_at(file.path)) else None
        return self._series.sample.name

    def _follow(self) -> None:
        name, file = self._sample(), self._review.file
        sample = None if name is None else self._series.contents.sample(name)
        path = self._of_files.get(file.path) if file and name is None else None
        self._path = path = self._series.folder / sample.rheometer.file if sample and sample.rheometer else path
        # The last run stays on show until the next begins, whatever name has been typed since.
        last = self._series.run_at(ticket.path) if (ticket := self._runs.ticket) and file is None else None
        self._is_of_the_next_sample = last is not None and last.sample != name
        if path and path not in self._read:
            self._read[path] = None
            self._tasks.run(lambda _: read_rheometer(path), lambda read: self._read.update({path: read}))
