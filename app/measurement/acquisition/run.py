"""A recording from the claim on its name to the finished file, as the acquisition process sees it."""

import dataclasses
import time
from datetime import datetime

from ....analysis import Notice
from ....drivers import Camera
from ....drivers.cameras.clock import LATE_ARRIVAL
from ....drivers.limits import RATE_TOLERANCE
from ...errors import InputError, describe
from ...files.empty_field import read_background
from ...files.recording import DiskForecast, Ending, Header, JournalWriter, forecast_disk
from ...units import format_duration, format_number
from ...version import software
from ..settings import CameraChoice, RunSettings
from ..status import Alarm, Finish
from .recorder import Recorder

SYNC_INTERVAL = 1.0
ALARMING = ("tracker_gain", "uneven_background", "bead_in_background")
"""The warnings of the tracker that the user can act on during the run."""
WARNING_ROOM = 600.0
"""Seconds of recording."""
RATE_KNOWN_AFTER = 2.0


class Run:
    def __init__(self, source: Camera, camera: CameraChoice, settings: RunSettings) -> None:
        """The beads' places in `settings` are in the frame's pixels by now."""
        self._shortfalls = tuple(Notice(each.code, each.message) for each in source.shortfalls)
        self._scale_alarms = _doubt_on_scale(source) if settings.pixel_size and not settings.pixel_binning else []
        settings = settings.completed_by(source.info)
        assert settings.path
        if settings.pixel_size is None and settings.duration is None:
            raise InputError(
                "Without the pixel size there is no estimate to stop by. Give the pixel size, or a duration."
            )
        self._folder = settings.path.parent
        self.header = Header(
            source=source.info,
            conditions=settings.conditions,
            pixel_size=settings.pixel_size,
            model=settings.model,
            rule=settings.rule,
            duration=settings.duration,
            tracker=settings.tracker,
            bead=settings.bead,
            reference=settings.reference,
            save_video=settings.save_video,
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            software=software(),
            labels=settings.labels,
            simulation=camera.simulation and dataclasses.asdict(camera.simulation),
        )
        self.forecast = self._forecast(0)
        needed = settings.duration if settings.duration and settings.duration < float("inf") else 2 * SYNC_INTERVAL
        if self.forecast.seconds < needed:
            raise InputError(f"{self.forecast} Free some space, or record elsewhere or without video.")
        background = read_background(settings.background, source.info) if settings.background else None
        self.journal = JournalWriter(settings.path, self.header, background)
        try:
            self.recorder = Recorder(source, self.journal, self.header, settings.patience, background)
            self.recorder.start()
        except BaseException:
            self.journal.discard()
            raise
        self._synced = time.monotonic()

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._camera_warnings() + self.recorder.warnings

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        alarms = [Alarm(notice.code, notice.message) for notice in self.recorder.warnings if notice.code in ALARMING]
        alarms += [Alarm(notice.code, notice.message) for notice in self._camera_warnings()]
        alarms += self._scale_alarms
        if self.forecast.seconds < min(WARNING_ROOM, self.header.duration or WARNING_ROOM):
            left = format_duration(self.forecast.seconds)
            alarms.append(Alarm("disk", f"The disk has room for another {left}. Free some space."))
        return tuple(alarms)

    def tend(self) -> None:
        """Against a power cut, and to end while there is still room to finish the file."""
        if time.monotonic() < self._synced + SYNC_INTERVAL:
            return
        self._synced = time.monotonic()
        try:
            self.journal.sync()
            self.forecast = self._forecast(self.recorder.frames)
        except OSError as error:
            self.recorder.stop(Finish.ERROR, f"The recording cannot be written: {describe(error)}")
        if self.forecast.seconds < 2 * SYNC_INTERVAL:
            self.recorder.stop(Finish.DISK_FULL, "The disk is full.")

    def save(self, ending: Ending) -> str | None:
        """Returns what kept the file from being finished."""
        self.journal.close()
        try:
            if self.recorder.frames:
                self.journal.finish(ending, check_frames=False)
            else:
                self.journal.discard()
        except (OSError, InputError) as error:
            return self.journal.why_unfinished(error)
        finally:
            self.journal.unlock()
        return None

    def _camera_warnings(self) -> tuple[Notice, ...]:
        """What the camera said that it cannot do, and a rate that it promised but does not keep."""
        stated, (number, seconds) = self.header.source.rate, self.recorder.latest
        if not stated or seconds < RATE_KNOWN_AFTER or self.recorder.rate_change:
            return self._shortfalls
        late = LATE_ARRIVAL if self.header.source.clock == "host" else 0.0
        if abs(number / stated - seconds) <= RATE_TOLERANCE * seconds + late:
            return self._shortfalls
        message = (
            f"The camera films at {format_number(number / seconds)} Hz, though it is set to {stated:.5g} Hz. "
            "The measured rate is used. For the full rate, shorten the exposure, or use fewer rows or 8 bits."
        )
        return (*self._shortfalls, Notice("rate_not_held", message))

    def _forecast(self, frames: int) -> DiskForecast:
        header = self.header
        return forecast_disk(
            self._folder, header.source.rate or 1000.0, header.frame_bytes, frames, header.row_type.itemsize
        )


def _doubt_on_scale(camera: Camera) -> list[Alarm]:
    """For a pixel size that does not say at which binning it was measured."""
    if (binning := camera.info.binning) > 1:
        return [Alarm("binning", f"The camera bins {binning}×{binning}, so the pixel size must be a binned pixel's.")]
    cause = "Another program had left the camera binned. That is now off"
    return [Alarm("binning", f"{cause}, so the pixel size must be an unbinned pixel's.")] * camera.found_binned
