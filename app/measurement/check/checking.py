"""A whole check, on a camera that is open, aimed and stopped."""

import logging
from collections.abc import Callable

from ....drivers import Camera
from ....drivers.limits import frame_bytes
from ..settings import Point
from ..status import Preview
from .disk import check_disk
from .filming import film
from .findings import CheckReport, CheckSettings
from .judging import judge

log = logging.getLogger(__name__)


def check_camera(
    camera: Camera,
    settings: CheckSettings,
    bead: Point | None = None,
    go_on: Callable[[float, Preview], bool] = lambda done, preview: True,
) -> CheckReport:
    """`bead` is in the frame's pixels."""
    info, features = camera.info, camera.features()
    footage = film(camera, settings.duration, bead, go_on)
    findings = (*judge(footage, camera.shortfalls), check_disk(settings.folder, info.rate or 1000.0, frame_bytes(info)))
    for finding in findings:
        log.info("Check of %s, %s: %s", finding.topic, finding.grade, finding.measured)
    return CheckReport(findings, info, features)
