"""Starting a run, and filing it when it ends."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from ...errors import InputError
from ...files.profiles import RigProfile
from ...files.series import Series
from ...files.series_folder import CALIBRATIONS
from ...measurement.lab_rules import Purpose, bead_for, file_run, settings_for
from ...measurement.live import LiveCamera
from ...measurement.opening import Overrides
from ...measurement.settings import RunSettings, new_run_path
from ...measurement.status import Outcome, State
from .camera import Camera
from .notices import Notices
from .open_series import OpenSeries
from .rig import Rig


@dataclass
class Ticket:
    """What a run is for. The chores fill in the rest as they start it."""

    purpose: Purpose
    sample: str
    bead: int = 0
    path: Path | None = None
    is_endless: bool = False
    is_started: bool = False
    is_filed: bool = False
    notes: str = ""
    rig: RigProfile | None = None

    @property
    def title(self) -> str:
        if self.purpose is Purpose.SAMPLE:
            return f"{self.sample}, bead {self.bead}" if self.bead else self.sample
        return self.purpose.value


class Runs(QObject):
    changed = pyqtSignal()
    started = pyqtSignal()
    ended = pyqtSignal(object, object)
    """With the ticket and the outcome."""

    def __init__(self, parent: QObject, rig: Rig, camera: Camera, series: OpenSeries, notices: Notices) -> None:
        super().__init__(parent)
        self._rig, self._camera, self._series, self._notices = rig, camera, series, notices
        self.options = RunSettings()
        """The user's choices. The profile supplies the rest."""
        self.frequency: float | None = None
        self.ticket: Ticket | None = None
        """Of the running or the last run."""
        self.is_active = False
        self._held: Path | None = None
        """The last run, while its bead can still be in the trap. After a restart there is none."""
        rig.camera_changed.connect(lambda: setattr(self, "_held", None))

    def start(self, purpose: Purpose = Purpose.SAMPLE, next_bead: bool = False) -> None:
        if self.is_active:
            return
        self._notices.clear()
        self._camera.ensure_connected()
        self._series.make_ready_for_run()
        try:
            settings = self._settings_for(purpose)
        except InputError as error:
            self._notices.report(error)
            return
        ticket, folder = Ticket(purpose, self._series.sample.name, rig=self._rig.profile), self._series.folder
        ticket.is_endless = settings.duration == math.inf
        held = None if next_bead else self._held

        def begin(live: LiveCamera) -> None:
            series = Series(folder)
            if purpose is Purpose.SAMPLE:
                ticket.bead = bead_for(series, ticket.sample, held)
                ticket.path = series.next_path(ticket.sample, ticket.bead)
                labels = {"sample": ticket.sample, "bead": str(ticket.bead)}
            else:
                (folder / CALIBRATIONS).mkdir(parents=True, exist_ok=True)
                ticket.path, labels = new_run_path(folder / CALIBRATIONS), {}
            live.start(replace(settings, path=ticket.path, labels=labels | settings.labels))
            ticket.is_started = True

        self.ticket, self.is_active = ticket, True
        self._camera.command(begin, lambda _: self.changed.emit(), self._did_not_start)
        self.changed.emit()
        self.started.emit()

    def stop(self) -> None:
        if self.is_active:
            self._camera.command(LiveCamera.stop)

    @property
    def last_path(self) -> Path | None:
        """Of the run that has ended."""
        return self.ticket.path if self.ticket and not self.is_active else None

    @property
    def extension(self) -> float | None:
        """The seconds that `extend` adds, if the running measurement has a duration."""
        is_timed = self.is_active and self.ticket and self.ticket.purpose is Purpose.SAMPLE
        return self.options.duration if is_timed and self.options.duration != math.inf else None

    def extend(self) -> None:
        if seconds := self.extension:
            self._camera.command(lambda live: live.extend(seconds))

    def note(self, notes: str) -> None:
        if (ticket := self.ticket) and ticket.path:
            ticket.notes = notes
            self._series.annotate(ticket.path, notes=notes)

    def poll(self) -> None:
        ticket = self.ticket
        if not (self.is_active and ticket and ticket.is_started):
            return
        status = self._camera.status
        if outcome := status.outcome:
            self.is_active, ticket.path = False, outcome.path and ticket.path
            self._held = ticket.path if outcome.success else None
            self._series.edit(lambda series: _file(series, ticket, outcome))
            self.changed.emit()
            self.ended.emit(ticket, outcome)
        elif status.state is State.MEASURING and not ticket.is_filed:
            ticket.is_filed = True
            self._series.edit(lambda series: _file(series, ticket, None))

    def close(self) -> None:
        """Finish a running measurement and file it."""
        if self.is_active and (ticket := self.ticket):
            self.is_active, folder = False, self._series.folder

            def finish(live: LiveCamera) -> None:
                live.close()
                if ticket.is_started:
                    _file(Series(folder), ticket, live.status.outcome)

            self._camera.command(finish)

    def _settings_for(self, purpose: Purpose) -> RunSettings:
        size = self._camera.roi_size
        reference = None if purpose is Purpose.NOISE_FLOOR else self._camera.reference
        options = replace(self.options, bead=self._camera.bead, reference=reference, roi_size=(size, size))
        own = self._series.sample.settings if purpose is Purpose.SAMPLE else {}
        given = Overrides(profile=self._rig.profile, frequency=self.frequency, **own)
        settings, stale = settings_for(purpose, given, options)
        for notice in stale:
            self._notices.tell(notice.code, notice.message, is_alarm=True)
        return settings

    def _did_not_start(self, error: Exception) -> None:
        self.ticket, self.is_active = None, False
        self._notices.report(error)
        self.changed.emit()


def _file(series: Series, ticket: Ticket, outcome: Outcome | None) -> None:
    if ticket.purpose is Purpose.SAMPLE and ticket.path and ticket.path.exists():
        file_run(series, ticket.path, ticket.sample, ticket.bead, outcome, ticket.rig)
