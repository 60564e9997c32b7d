"""A recording from the claim on its name to the finished file, as the acquisition process sees it."""

import dataclasses
import time
from datetime import datetime
from importlib.metadata import version

from ....drivers import FrameSource
from ...errors import InputError, describe
from ...files.recording import DiskForecast, Ending, Header, JournalWriter, forecast_disk
from ...units import format_duration
from ..settings import CameraChoice, Point, RunSettings
from ..status import Alarm, Finish
from .recorder import Recorder

SYNC_INTERVAL = 1.0
WARNING_ROOM = 600.0
"""Seconds of recording."""


class Run:
    def __init__(self, source: FrameSource, camera: CameraChoice, settings: RunSettings, bead: Point | None) -> None:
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
            bead=bead,
            save_video=settings.save_video,
            started=datetime.now().astimezone().isoformat(timespec="seconds"),
            software=f"rheotrap {version('rheotrap')}",
            labels=settings.labels,
            simulation=camera.simulation and dataclasses.asdict(camera.simulation),
        )
        self.forecast = self._forecast(0)
        needed = settings.duration if settings.duration and settings.duration < float("inf") else 2 * SYNC_INTERVAL
        if self.forecast.seconds < needed:
            raise InputError(f"{self.forecast} Free some space, or record elsewhere or without video.")
        self.journal = JournalWriter(settings.path, self.header)
        try:
            self.recorder = Recorder(source, self.journal, self.header, settings.patience)
            self.recorder.start()
        except BaseException:
            self.journal.discard()
            raise
        self._synced = time.monotonic()

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        alarms = [Alarm("tracker_gain", notice.message) for notice in self.recorder.warnings if "gain" in notice.code]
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

    def _forecast(self, frames: int) -> DiskForecast:
        return forecast_disk(self._folder, self.header.source.rate or 1000.0, self.header.frame_bytes, frames)
