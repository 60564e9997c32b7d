"""The main thread of the acquisition process. It never waits for its parent while a run goes on."""

import contextlib
import logging
import queue
import threading
import time
from dataclasses import replace
from typing import IO

from wakepy import keep

from ....analysis import Notice
from ....drivers import SourceError
from ....tracking import warm_up
from ...errors import describe
from ...files.recording import Ending, Event
from ..check.findings import CheckSettings
from ..settings import RunSettings
from ..status import SILENT, STOPPED, Finish, Outcome, Preview
from .channel import Channel
from .messages import (
    Alive,
    Centre,
    Check,
    Configure,
    Ended,
    Extend,
    Gone,
    Open,
    Refused,
    Saved,
    Start,
    Started,
    Stop,
    View,
)
from .run import Run
from .viewfinder import Viewfinder, open_source

log = logging.getLogger(__name__)

VIEW_INTERVAL = 1 / 60


class AcquisitionProcess:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._commands: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._channel = Channel(incoming, outgoing, self._commands.put)
        self._view = View()
        self._orphaned = False
        self._warm, self._previewing = threading.Event(), threading.Event()
        self._run: Run | None = None

    def serve(self) -> None:
        """Until the parent is gone. The other threads then end too."""
        try:
            self._serve()
        finally:
            self._orphaned = True
            self._previewing.set()

    def _serve(self) -> None:
        if not isinstance(opening := self._command(None), Open):
            return
        self._camera, self._previews = opening.camera, opening.previews
        try:
            self._serve_camera()
        except Exception as error:
            log.exception("The camera %s failed.", self._camera.name)
            self._view = replace(self._view, failed=True, message=describe(error))
            while not self._orphaned:
                if isinstance(self._command(None), Start | Check):
                    self._replies.put(Refused(Finish.CAMERA, self._view.message))

    def _serve_camera(self) -> None:
        threading.Thread(target=self._report, name="report", daemon=True).start()
        log.info("Opening the camera %s.", self._camera.name)
        source = open_source(self._camera)
        try:
            self._finder = Viewfinder(source)
            self._finder.configure(self._camera.settings)
            self._view = View(message="Loading the tracker. The first start compiles it, which takes longer…")
            threading.Thread(target=self._warm_up, name="find beads", daemon=True).start()
            while not self._orphaned:
                self._between_runs()
        finally:
            if self._run is None or self._run.recorder.release_camera():
                with contextlib.suppress(SourceError):
                    source.close()

    def _warm_up(self) -> None:
        try:
            if self._finder.source.info.live:  # any other source waits for the tracker
                warm_up(background=False)
        finally:
            self._warm.set()
        while self._previewing.wait() and not self._orphaned:
            began = time.monotonic()
            self._finder.find_beads()
            time.sleep(0.2 + 3 * (time.monotonic() - began))  # which keeps this thread idle most of the time

    def _command(self, timeout: float | None) -> object | None:
        with contextlib.suppress(queue.Empty):
            command = self._commands.get(timeout=timeout)
            self._orphaned |= isinstance(command, Gone)
            return command
        return None

    def _between_runs(self) -> None:
        finder, message = self._finder, self._view.message
        if self._warm.is_set() and not self._view.ready:
            message = ""
        if finder.silent or message == SILENT:
            message = SILENT if finder.silent else ""
        source = finder.source
        self._view = View(self._warm.is_set(), False, message, source.info, finder.rate, shortfalls=source.shortfalls)
        if self._previews:
            self._previewing.set()
            finder.look()
        command = self._command(0 if self._previews else VIEW_INTERVAL)
        if isinstance(command, Start):
            self._previewing.clear()
            with keep.running(on_fail="pass") as awake:
                log.info("The computer is %s awake.", "kept" if awake.active else "NOT kept")
                self._measure(command.settings)
        elif isinstance(command, Check):
            self._previewing.clear()
            self._check(command.settings)
        elif isinstance(command, Configure | Centre):
            try:
                if isinstance(command, Configure):
                    finder.configure(command.settings)
                else:
                    finder.centre_on(command.point, command.size)
                self._view = replace(self._view, message="" if self._view.ready else message)
            except SourceError as error:
                self._view = replace(self._view, message=describe(error))

    def _check(self, settings: CheckSettings) -> None:
        from ..check.checking import check_camera

        def go_on(done: float, preview: Preview) -> bool:
            self._view, self._finder.newest = replace(self._view, checked=done, info=source.info), preview
            return not isinstance(self._command(0), Stop | Gone)

        source = self._finder.source
        try:
            bead = self._finder.aim(RunSettings(bead=settings.bead, roi_size=settings.roi_size, grow_roi=False)).bead
            self._replies.put(check_camera(source, settings, bead, go_on))
        except Exception as error:
            self._refuse(error)

    def _refuse(self, error: Exception) -> None:
        log.exception("A run or a check could not be made.")
        self._replies.put(Refused(Finish.CAMERA if isinstance(error, SourceError) else Finish.ERROR, describe(error)))
        self._view = replace(self._view, message="")

    def _measure(self, settings: RunSettings) -> None:
        self._view = replace(self._view, message="Looking for the bead…")
        try:
            run = self._run = Run(self._finder.source, self._camera, self._finder.aim(settings))
        except Exception as error:
            self._refuse(error)
            return
        self._view = View(True, message=str(run.forecast), info=run.header.source, alarms=run.alarms)
        self._replies.put(Started(run.header.source))
        while not run.recorder.wait(0):
            match self._command(VIEW_INTERVAL):
                case Stop():
                    run.recorder.stop(*STOPPED)
                case Extend(duration):
                    run.recorder.duration = duration
                case Gone():
                    run.recorder.stop(Finish.INTERRUPTED, Ending.message)
                case Event() as event:
                    run.journal.note(event)
            run.tend()
            self._view = replace(self._view, alarms=run.alarms)
        self._conclude(run)

    def _conclude(self, run: Run) -> None:
        """Save with the parent's result, or without one if the parent is gone."""
        assert run.recorder.ending
        reason, message = run.recorder.ending
        if change := run.recorder.rate_change:
            run.journal.note(change)
            if Outcome(reason, message).success:  # the change came to light as the run was ending anyway
                reason, message = Finish.CAMERA, change.message
        self._view = View(True, reason is Finish.CAMERA, message if reason is Finish.CAMERA else "", run.header.source)
        log.info("%s ended after %d frames: %s", run.journal.path, run.recorder.frames, message)
        with contextlib.suppress(OSError):  # saving then says what is on disk
            run.journal.restore()
        self._replies.put(Ended(reason, message, run.warnings, change and change.time))
        failure = () if Outcome(reason, message).success else (Notice(reason.value, message),)
        ending = Ending(reason.value, message, warnings=run.warnings + failure)
        while not self._orphaned:
            command = self._command(None)
            if isinstance(command, Event):
                run.journal.note(command)
            elif isinstance(command, Ending):
                ending = command
                break
        self._replies.put(Saved(run.save(ending)))
        if not run.recorder.release_camera() or reason is Finish.CAMERA:
            raise SourceError(message)
        self._run = None

    def _report(self) -> None:
        """The only thread that a frozen parent can block."""
        self._channel.send(Alive())
        sent_view = sent_preview = None
        while not self._orphaned:
            while not self._replies.empty():
                self._channel.send(self._replies.get())
            view, preview = self._view, None
            if self._previews and view.info:
                run = self._run
                preview = run.recorder.newest if run else self._finder.newest
            if preview is not None and preview is not sent_preview:
                self._channel.send(replace(view, preview=preview))
            elif view != sent_view:
                self._channel.send(view)
            else:
                self._channel.send(Alive())
            sent_view, sent_preview = view, preview
            time.sleep(VIEW_INTERVAL)
        self._channel.close()
