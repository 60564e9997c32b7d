"""The camera between runs: its settings, its newest frame, and the beads in it."""

import math
import threading
import time
from collections import deque
from dataclasses import replace

from ....drivers import Camera, CameraSettings, Roi, SourceError
from ....tracking import Bead
from ..following import beads_in
from ..settings import SIMULATED, CameraChoice, Point
from ..status import Preview

PAUSE = 0.015
SILENCE = 3.0
SILENT = "The camera sends no frames. Check its cable, power and trigger mode."


def open_source(camera: CameraChoice) -> Camera:
    if camera.name.lower() == SIMULATED:
        from ....fake_hardware import SimulatedCamera, Simulation

        return SimulatedCamera(camera.simulation or Simulation())
    from ....drivers import open_camera

    return open_camera(camera.name)


class Viewfinder:
    def __init__(self, source: Camera) -> None:
        self.source = source
        self.newest: Preview | None = None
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
        block = self.source.read(most, PAUSE)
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

    def aim(self, hint: Point | None, size: tuple[int, int] | None, patience: float) -> Point | None:
        """Narrow the field around the bead and stop the camera. Returns the bead's place in the frame's pixels."""
        roi = self.source.info.roi
        if size and (roi.width > size[0] or roi.height > size[1]):
            bead = self._choose_bead(hint, patience)
            hint = (bead.x, bead.y) if bead else hint
            self.centre_on(hint or (roi.x + roi.width / 2, roi.y + roi.height / 2), size)
            roi = self.source.info.roi
        self.rest()
        return hint and (hint[0] - roi.x, hint[1] - roi.y)

    def keep_finding_beads(self, wanted: threading.Event) -> None:
        """For a thread of its own, which it keeps idle most of the time."""
        searched = None
        while wanted.wait():
            began = time.monotonic()
            if (preview := self.newest) is not searched and preview is not None:
                self._beads, searched = tuple((bead.x, bead.y) for bead in beads_in(preview)), preview
            time.sleep(0.2 + 3 * (time.monotonic() - began))

    def _choose_bead(self, hint: Point | None, patience: float) -> Bead | None:
        deadline = time.monotonic() + patience
        while (preview := self.look()) is None:
            if time.monotonic() > deadline:
                raise SourceError(SILENT)
        self.rest()
        beads = beads_in(preview)
        if hint:
            beads = [bead for bead in beads if math.dist(hint, (bead.x, bead.y)) < 2 * bead.radius]
            beads.sort(key=lambda bead: math.dist(hint, (bead.x, bead.y)))
        return beads[0] if beads else None
