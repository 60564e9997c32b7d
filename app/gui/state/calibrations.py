"""Taking calibrations into the rig profile."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ....analysis import Estimate
from ...errors import InputError
from ...files.empty_field import empty_field, save_background
from ...files.profiles import RigProfile
from ...measurement import offline
from ...measurement.lab_rules import Purpose, can_calibrate
from ...measurement.status import Outcome
from ...results.water_check import WaterCheck
from ...units import format_estimate, format_value
from .camera import Camera
from .notices import Notices
from .rig import Rig
from .runs import Ticket
from .tasks import Task, Tasks

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ....tracking import PixelCalibration

TOPIC = "calibration"
EMPTY_FRAMES, PATIENCE = 100, 30.0


class Calibrations:
    def __init__(self, rig: Rig, camera: Camera, tasks: Tasks, notices: Notices) -> None:
        self._rig, self._camera, self._tasks, self._notices = rig, camera, tasks, notices

    def read_graticule(self, spacing: float | None, tolerance: float, picture: Path | None = None) -> None:
        """From an image file, or else from the camera's newest frame."""
        preview, binning, profile = self._camera.preview, self._camera.binning, self._rig.profile
        if spacing is None:
            raise InputError("Give the distance between the graticule's lines first.")

        def measure(_task: object) -> "PixelCalibration":
            from ....drivers.video import open_video
            from ....tracking import calibrate_pixel_size

            if picture:
                with open_video(picture) as video:
                    return calibrate_pixel_size(video.frame(0), spacing, tolerance * spacing)
            if preview is None:
                raise InputError("The camera shows no image yet.")
            return calibrate_pixel_size(preview.pixels, spacing, tolerance * spacing)

        def adopt(found: "PixelCalibration") -> None:
            size = f"{format_value(found.pixel_size, 'm', 5)} ± {format_value(found.uncertainty, 'm', 2)} (1 SD)"
            message = f"A pixel is {size}, from {found.lines} lines."
            # A picture does not say how it was binned.
            self._adopt(profile, lambda now: now.with_pixel_size(found, None if picture else binning), message)

        self._tasks.run(measure, adopt, "Measuring the graticule")

    def film_empty_field(self) -> None:
        profile, folder = self._rig.profile, self._rig.folder
        self._camera.ensure_connected()
        self._camera.show_full_field()

        def film(task: Task) -> Path:
            return save_background(empty_field(self._full_frames(task), EMPTY_FRAMES), folder)

        def adopt(path: Path) -> None:
            self._adopt(profile, lambda now: now.with_empty_field(path), "The empty field is kept with the profile.")

        self._tasks.run(film, adopt, "Filming the empty field")

    def _full_frames(self, task: Task) -> Iterator["NDArray"]:
        """Each new image of the whole sensor that the preview shows."""
        shown, deadline = self._camera.preview, time.monotonic() + PATIENCE
        for count in range(EMPTY_FRAMES):
            while True:
                task.report("", count / EMPTY_FRAMES)
                preview, info = self._camera.preview, self._camera.status.info
                if (
                    preview
                    and info
                    and preview is not shown
                    and preview.pixels.shape == (info.sensor_height, info.sensor_width)
                ):
                    break
                if time.monotonic() > deadline:
                    raise InputError("The camera shows no image of its full field, so nothing was kept.")
                time.sleep(0.005)
            shown, deadline = preview, time.monotonic() + PATIENCE
            yield preview.pixels

    def take_run(self, ticket: Ticket, outcome: Outcome) -> None:
        path, profile = outcome.path, self._rig.profile
        if ticket.purpose is Purpose.SAMPLE:
            return
        if path is None or not can_calibrate(outcome):
            self._notices.tell(TOPIC, "The run did not complete, so the calibration stays as it was.", is_alarm=True)
        elif ticket.purpose is Purpose.NOISE_FLOOR:

            def adopt_noise(noise: Estimate) -> None:
                message = f"The noise floor is {format_estimate(noise)}."
                self._adopt(profile, lambda now: now.with_noise_floor(noise, path), message)

            self._tasks.run(lambda _: offline.measure_noise_floor(path), adopt_noise, "Measuring the noise floor")
        else:

            def adopt_water(check: WaterCheck) -> None:
                self._adopt(profile, lambda now: now.with_water(check, path), check.message, not check.passed)

            self._tasks.run(lambda _: offline.measure_water(path), adopt_water, "Checking against water")

    def _adopt(
        self, measured_with: RigProfile, change: Callable[[RigProfile], RigProfile], message: str, failed: bool = False
    ) -> None:
        if self._rig.profile != measured_with:
            raise InputError("The profile changed during the calibration, which was not kept. Repeat it.")
        self._rig.update(change)
        self._notices.dismiss("error")
        self._notices.tell(TOPIC, message, failed)
