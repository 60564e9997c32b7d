"""The camera between runs: its settings, its newest frame, and the beads in it."""

import math
import time
from collections import deque
from dataclasses import replace

import numpy as np

from ....drivers import Camera, CameraSettings, RateChanged, Roi, SourceError
from ....tracking import Bead, choose_beads, region_size, region_with_reference
from ...errors import InputError
from ..following import beads_in
from ..settings import CameraChoice, Point, RunSettings, is_simulator
from ..status import SILENT, Preview

PAUSE = 0.015
WATCH, WATCHED_FRAMES, WATCHED_REACH = 0.2, 400, 64
"""How the bead's motion is sampled before a run: for so many seconds, or frames, and within so many pixels."""
SWING = (15e-6, 2e-6)
"""The room that a reference bead gets to either side, along x and y. Rows cost a camera speed, and columns little."""
USUAL_PIXEL = 100e-9
SILENCE = 3.0


def open_source(camera: CameraChoice) -> Camera:
    if is_simulator(camera.name):
        from ....fake_hardware import SimulatedCamera, Simulation

        return SimulatedCamera(camera.simulation or Simulation())
    from ....drivers import open_camera

    return open_camera(camera.name)


class Viewfinder:
    def __init__(self, source: Camera) -> None:
        self.source = source
        self.newest: Preview | None = None
        self._searched: Preview | None = None
        self._running = False
        self._heard = 0.0
        self._asked = CameraSettings()
        self._beads: tuple[Point, ...] = ()
        self._stamps: deque[tuple[int, float]] = deque(maxlen=50)

    @property
    def silent(self) -> bool:
        return self._running and time.monotonic() > self._heard + SILENCE

    @property
    def rate(self) -> float | None:
        stamps = list(self._stamps)
        if self.silent or len(stamps) < 2 or not stamps[-1][1] > stamps[0][1]:
            return None
        return (stamps[-1][0] - stamps[0][0]) / (stamps[-1][1] - stamps[0][1])

    def look(self) -> Preview | None:
        """Take the frames that are waiting, and keep the last."""
        info = self.source.info
        if not self._running:
            self.source.start()
            self._running, self._heard = True, time.monotonic()
        most = max(1, 2**23 // (info.roi.width * info.roi.height)) if info.live else 1
        try:
            block = self.source.read(most, PAUSE)
        except RateChanged:  # which harms no preview
            self.rest()
            return None
        if block is None or not len(block.ids):
            return None
        self._heard = time.monotonic()
        self._stamps.append((int(block.ids[-1]), float(block.times[-1])))
        self.newest = Preview(block.pixels[-1], info.roi, beads=self._beads, index=int(block.ids[-1]))
        if len(block.ids) < most or not info.live:
            time.sleep(PAUSE)
        return self.newest

    def rest(self) -> None:
        if self._running:
            self._running = False
            self.source.stop()
        self._stamps.clear()

    def configure(self, settings: CameraSettings) -> None:
        self.rest()
        self.source.configure(settings)
        self._asked = settings

    def centre_on(self, point: Point, size: tuple[int, int]) -> None:
        info = self.source.info
        width, height = min(size[0], info.sensor_width), min(size[1], info.sensor_height)
        x = min(max(0, round(point[0] - (width - 1) / 2)), info.sensor_width - width)
        y = min(max(0, round(point[1] - (height - 1) / 2)), info.sensor_height - height)
        # The rate is asked for again: the larger field may not have allowed it.
        self.configure(replace(self._asked, roi=Roi(x, y, width, height)))

    def aim(self, settings: RunSettings) -> RunSettings:
        """Fit the region to the beads and stop the camera. Returns the settings with places in the frame's pixels."""
        places = self._hold_pair(settings, settings.reference) if settings.reference else (self._hold(settings), None)
        self.rest()
        roi = self.source.info.roi
        bead, reference = (place and (place[0] - roi.x, place[1] - roi.y) for place in places)
        return replace(settings, bead=bead, reference=reference)

    def _hold(self, settings: RunSettings) -> Point | None:
        info, hint, size = self.source.info, settings.bead, settings.roi_size
        roi = info.roi
        may_grow = settings.grow_roi and (roi.width, roi.height) != (info.sensor_width, info.sensor_height)
        if size and ((too_large := roi.width > size[0] or roi.height > size[1]) or may_grow):
            bead = self._choose_bead(hint, settings.patience)
            hint = (bead.x, bead.y) if bead else hint
            side = self._side_for(bead, settings.completed_by(info)) if bead and settings.grow_roi else 0
            if too_large or side > min(roi.width, roi.height):
                middle = roi.x + roi.width / 2, roi.y + roi.height / 2
                self.centre_on(hint or middle, (max(size[0], side), max(size[1], side)))
        return hint

    def _hold_pair(self, settings: RunSettings, hint: Point) -> tuple[Point, Point]:
        info, size = self.source.info, settings.roi_size
        known = settings.completed_by(info)
        swings = [swing / (known.pixel_size or USUAL_PIXEL) for swing in SWING]
        beads = self._beads_in_view(settings.patience)
        bead, reference = choose_beads(beads, settings.bead, hint)
        if reference is None:  # the stage may have carried it away from where it was pointed out
            near = [b for b in beads if abs(b.x - hint[0]) < swings[0] and abs(b.y - hint[1]) < swings[1]]
            near = [b for b in near if not (settings.bead and b is bead)]
            reference = min(near, key=lambda b: abs(b.x - hint[0]), default=None)
            bead = bead if settings.bead else next((b for b in beads if b is not reference), None)
        if reference is None:
            raise InputError(f"There is no reference bead near ({hint[0]:.0f}, {hint[1]:.0f}) on the sensor.")
        if bead is None:
            raise InputError("No trapped bead is in view beside the reference bead.")
        if size and settings.grow_roi:
            side = max(*size, self._side_for(bead, known))
            (x, _, width, _), (_, y, _, height) = (region_with_reference(side, bead, reference, s) for s in swings)
            self.centre_on((x + (width - 1) / 2, y + (height - 1) / 2), (width, height))
        elif size:
            least = region_with_reference(math.ceil(2 * bead.radius), bead, reference, 0)
            if least[2] > size[0] or least[3] > size[1]:
                raise InputError(f"The two beads need a region of at least {least[2]}×{least[3]} pixels.")
            self.centre_on(((bead.x + reference.x) / 2, (bead.y + reference.y) / 2), size)
        return (bead.x, bead.y), (reference.x, reference.y)

    def find_beads(self) -> None:
        """In the newest frame, for the previews that follow. For a thread of its own."""
        if (preview := self.newest) is not self._searched and preview is not None:
            self._beads, self._searched = tuple((bead.x, bead.y) for bead in beads_in(preview)), preview

    def _side_for(self, bead: Bead, settings: RunSettings) -> int:
        """Watch the bead for a moment, with the camera running."""
        info, conditions = self.source.info, settings.conditions
        roi, reach = info.roi, int(max(WATCHED_REACH, 2 * bead.radius))
        left, top = max(0, int(bead.x) - roi.x - reach), max(0, int(bead.y) - roi.y - reach)
        wanted, most = min(WATCH * (info.rate or 100.0), WATCHED_FRAMES), max(1, 2**23 // (roi.width * roi.height))
        deadline, frames = time.monotonic() + 3 * WATCH, []
        while len(frames) < wanted and (time.monotonic() < deadline or not info.live):
            if (block := self.source.read(min(most, math.ceil(wanted - len(frames))), PAUSE)) is None:
                break
            frames.extend(block.pixels[:, top : top + 2 * reach, left : left + 2 * reach].copy())
        weakest, expected = min(conditions.stiffness_of(0) or math.inf, conditions.stiffness_of(1) or math.inf), 0.0
        if settings.pixel_size:
            expected = math.sqrt(conditions.thermal_energy / weakest) / settings.pixel_size
        seen = replace(bead, x=bead.x - roi.x - left, y=bead.y - roi.y - top)
        return region_size(np.array(frames), seen, expected) if frames else 0

    def _beads_in_view(self, patience: float) -> list[Bead]:
        deadline = time.monotonic() + patience
        while (preview := self.look()) is None:
            if time.monotonic() > deadline:
                raise SourceError(SILENT)
        return beads_in(preview)

    def _choose_bead(self, hint: Point | None, patience: float) -> Bead | None:
        beads = self._beads_in_view(patience)
        if hint:
            beads = [bead for bead in beads if math.dist(hint, (bead.x, bead.y)) < 2 * bead.radius]
            beads.sort(key=lambda bead: math.dist(hint, (bead.x, bead.y)))
        return beads[0] if beads else None
