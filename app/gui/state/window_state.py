"""Joins the parts of the window's state, and polls the engine for them."""

from dataclasses import replace

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

from ....fake_hardware import Simulation
from ...files.profiles import ProfileStore
from ...measurement.status import Preview, Status
from .calibrations import Calibrations
from .camera import Camera
from .checks import Checks
from .exports import ExportTasks
from .notices import Notices
from .open_series import OpenSeries
from .overlay import Overlay
from .player import Player
from .preferences import Folders, Preferences
from .readings import NOTHING, Readings
from .reference import Reference
from .review import Review
from .rig import Rig
from .runs import Runs
from .tasks import Tasks

POLL_MILLISECONDS = 25


class WindowState(QObject):
    preview_changed = pyqtSignal()
    readings_changed = pyqtSignal()

    def __init__(self, parent: QObject, folders: Folders, simulation: Simulation) -> None:
        super().__init__(parent)
        self.preferences = Preferences(folders)
        self.notices = Notices(self)
        self.tasks, self.chores = Tasks(self, threads=8), Tasks(self, threads=1)
        self.rig = Rig(self, ProfileStore(folders.config / "profiles"), self.preferences, simulation)
        self.camera = Camera(self.rig, self.chores)
        self.series = OpenSeries(self.rig, self.tasks, self.chores, self.notices, self.preferences, folders)
        self.runs = Runs(self, self.rig, self.camera, self.series, self.notices)
        self.calibrations = Calibrations(self.rig, self.camera, self.tasks, self.notices)
        self.checks = Checks(self.camera, self.series, self.tasks, self.notices)
        self.review = Review(self, self.tasks, self.notices)
        self.player = Player(self.review, self.tasks)
        self.reference = Reference(self, self.camera, self.review, self.player, self.notices)
        self.exports = ExportTasks(self.tasks, self.notices)
        self.overlay = Overlay(self.series, self.runs, self.review, self.tasks, self.notices)
        self.preview: Preview | None = None
        self.readings: Readings = NOTHING

        self.tasks.failed.connect(self.notices.report)
        self.chores.failed.connect(self.notices.report)
        self.rig.camera_changed.connect(self._change_camera)
        self.runs.ended.connect(self.calibrations.take_run)
        for fault in self.rig.faults:
            self.notices.tell(fault, fault, is_alarm=True)
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MILLISECONDS)

    @property
    def status(self) -> Status:
        """Of whatever is on show, as it is now."""
        if self.review.file is None:
            return self.camera.status
        return self.player.replay.status if self.player.replay else NOTHING.status

    def show_camera(self) -> None:
        self.review.close()
        self.camera.ensure_connected()

    def save(self) -> None:
        """Finish a running measurement, and write all that is pending. The camera is closed afterwards."""
        self._timer.stop()
        self.runs.close()
        self.camera.disconnect()
        self.chores.close()
        self.preferences.save()

    def close(self) -> None:
        self.tasks.close()
        self.player.close()

    def _change_camera(self) -> None:
        self.review.close()
        self.camera.connect()

    def _poll(self) -> None:
        self.runs.poll()
        review, replay = self.review, self.player.replay
        readings = Readings(self.status, rheometer=self.overlay.shown)
        if review.file:
            preview = replay.preview if replay else None
            readings = replace(
                readings,
                title=review.file.path.name,
                is_review=True,
                is_running=review.is_busy,
                analysis=review.analysis,
                whole_trace=review.whole_trace,
                problem=review.problem,
                has_images=review.file.video is not None,
                growth=review.growth,
                rule=review.file.stored.header.rule if review.file.stored else readings.rule,
            )
        else:
            preview, ticket = self.camera.preview, self.runs.ticket
            if ticket and (self.runs.is_active or readings.status.outcome):
                readings = replace(
                    readings, title=ticket.title, is_running=self.runs.is_active, is_endless=ticket.is_endless
                )
        if preview is not self.preview:
            self.preview = preview
            self.preview_changed.emit()
        if readings.differs_from(self.readings):
            self.readings = readings
            self.readings_changed.emit()
