"""Checking the camera that is open, and the bug report that tells of it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...files.output import unused
from ...measurement.check.findings import FILMING_SECONDS, CheckReport, CheckSettings
from ...measurement.live import LiveCamera
from .camera import Camera
from .notices import Notices
from .open_series import OpenSeries
from .tasks import Tasks


class Checks:
    def __init__(self, camera: Camera, series: OpenSeries, tasks: Tasks, notices: Notices) -> None:
        self._camera, self._series, self._tasks, self._notices = camera, series, tasks, notices
        self.duration = FILMING_SECONDS
        self.last: CheckReport | None = None

    def start(self, then: Callable[[CheckReport], object]) -> None:
        camera = self._camera
        settings = CheckSettings(self._series.folder, self.duration, camera.bead, (camera.roi_size, camera.roi_size))

        def check(live: LiveCamera) -> None:
            # The series' folder is made only for its first run, and will be on its parent's disk.
            folder = next(each for each in (settings.folder, *settings.folder.parents) if each.is_dir())
            self._tasks.run(lambda task: live.check(replace(settings, folder=folder), task.report), show, "Checking")

        def show(report: CheckReport) -> None:
            self.last = report
            then(report)

        camera.ensure_connected()
        camera.command(lambda live: live, check)

    def save_bug_report(self, path: Path) -> None:
        def save(_task: object) -> Path:
            from ...measurement.check.bug_report import save_bug_report

            save_bug_report(free := unused(path), self.last)
            return free

        self._tasks.run(save, lambda saved: self._notices.tell("saved", f"Saved {saved}."), "Writing the bug report")
