"""A check as the main process sees it. The camera is filmed in the acquisition process, as in a run."""

from ...progress import OnProgress
from ..acquisition.link import Link
from ..acquisition.messages import Check, Refused, Stop
from ..session import UPDATE_INTERVAL
from ..settings import CameraChoice
from .findings import CheckReport, CheckSettings, Finding, Grade


def check(camera: CameraChoice, settings: CheckSettings, progress: OnProgress) -> CheckReport:
    link = Link(camera, previews=False, on_view=lambda view: None)
    try:
        return ask_for_check(link, settings, progress)
    finally:
        link.close()


def ask_for_check(link: Link, settings: CheckSettings, progress: OnProgress) -> CheckReport:
    """A camera that fails, or whose driver crashes, is a finding like any other."""
    reply = None
    while not (link.view.ready or link.view.failed or reply):
        progress(link.view.message.rstrip("…"), None)
        reply = link.reply(UPDATE_INTERVAL)
    link.send(Check(settings))
    try:
        while (reply := link.reply(UPDATE_INTERVAL)) is None:
            progress("Checking the camera", link.view.checked)
    except BaseException:
        link.send(Stop())
        link.hurry()
        link.reply()  # or it would answer the next question
        raise
    if isinstance(reply, CheckReport):
        return reply
    failure = reply.message if isinstance(reply, Refused) else link.view.message
    return CheckReport((Finding("camera", Grade.FAULT, failure),), link.view.info)
