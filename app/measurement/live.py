"""A camera in its own process, with the estimator on a thread of this one."""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ... import drivers
from ...drivers import CameraSettings, SourceError
from ..errors import InputError, describe
from ..files.recording import check_free
from ..progress import OnProgress
from .acquisition.link import Link
from .acquisition.messages import Centre, Configure, Refused, Start, Started, View
from .check.asking import ask_for_check
from .check.findings import CheckReport, CheckSettings
from .session import DRAWING_INTERVAL, UPDATE_INTERVAL, Session
from .settings import CameraChoice, Point, RunSettings, is_simulator, new_run_path
from .status import STOPPED, Finish, Outcome, Progress, State, Status

LOADING = "Loading the estimator. The first start compiles it, which takes longer…"


class LiveCamera(Session):
    """Only `wait`, `check` and `close` block. Without `preview` there are no images and no plots."""

    def __init__(self, camera: CameraChoice | None = None, preview: bool = True) -> None:
        super().__init__(Status(State.PREPARING, View().message))
        self._plots = preview
        self._view = View()
        self._progress = Progress()
        self._warm = False
        self._phase: State | None = None
        """That of the run, if there is one."""
        self._stop_wanted = self._checking = False
        self._extension = 0.0
        self._runs: queue.SimpleQueue[RunSettings | None] = queue.SimpleQueue()
        self._idle.set()
        self._link = Link(camera or CameraChoice(), preview, self._see)
        threading.Thread(target=self._serve, name="estimate", daemon=True).start()

    @property
    def process_id(self) -> int:
        return self._link.process_id

    def configure(self, settings: CameraSettings) -> None:
        self._require_idle()
        self._link.send(Configure(settings))

    def centre_on(self, point: Point, size: tuple[int, int] = (64, 64)) -> None:
        self._require_idle()
        self._link.send(Centre(point, size))

    def start(self, settings: RunSettings | None = None) -> None:
        self._require_idle()
        settings = settings or RunSettings()
        if not settings.estimate and settings.duration is None:
            raise InputError("A run without an estimate needs a duration.")
        path = Path(settings.path or new_run_path()).absolute()
        check_free(path)
        with self._lock:
            self._stop_wanted, self._extension = False, 0.0
            self._idle.clear()
            self._phase, self._progress = State.PREPARING, Progress()
            self._refresh(path=path, outcome=None)
        self._runs.put(replace(settings, path=path))

    def check(self, settings: CheckSettings, progress: OnProgress) -> CheckReport:
        """Blocks until the check has ended, or `progress` has raised."""
        with self._lock:
            self._require_idle()
            self._checking = True
        try:
            report = ask_for_check(self._link, settings, progress)
        finally:
            self._checking = False
        self._require_idle()  # or the camera was closed under the check, which is no fault of the rig
        return report

    def stop(self) -> None:
        self._stop_wanted = True

    def extend(self, seconds: float) -> None:
        """Let a run that has a duration go on for this much longer."""
        with self._lock:
            self._extension += seconds

    def close(self) -> None:
        self.stop()
        with self._lock:
            if not self._warm and self._phase:  # no need to wait for the compiler
                self._end(Outcome(*STOPPED))
        try:
            self.wait()
        finally:
            self._publish(state=State.CLOSED)
            self._runs.put(None)
            self._link.close()

    def _require_idle(self) -> None:
        if self._checking:
            raise InputError("The camera is being checked. Wait for that, or cancel it.")
        if self._phase or self.status.state is State.CLOSED:
            raise InputError("A run is going on. Stop it first." if self._phase else "The camera has been closed.")

    def _see(self, view: View) -> None:
        self.preview = view.preview or self.preview
        with self._lock:
            self._view = view
            self._refresh()

    def _refresh(self, **changes: object) -> None:
        with self._lock:
            view, progress = self._view, self._progress
            state = self._phase or (
                State.FAILED if view.failed else State.PREVIEW if view.ready and self._warm else State.PREPARING
            )
            rate = progress.rate if state in (State.MEASURING, State.FINISHING) else view.rate
            message = LOADING if view.ready and not (self._warm or view.failed) else view.message
            changes["shortfalls"] = view.shortfalls
            self._publish(state=state, message=message, info=view.info, rate=rate, progress=progress, **changes)

    def _show(self, progress: Progress) -> None:
        self._progress = replace(progress, alarms=progress.alarms + self._view.alarms)
        self._refresh()

    def _enter(self, phase: State) -> None:
        self._phase = phase
        self._refresh()

    def _end(self, outcome: Outcome) -> None:
        with self._lock:
            self._phase = None
            self._refresh(outcome=outcome, path=outcome.path)
            self._idle.set()

    def _serve(self) -> None:
        try:
            from .estimation import warm_up

            warm_up(self._plots)
        except Exception as error:
            self._publish(message=describe(error))  # each run then ends with the same message, and keeps its data
        with self._lock:
            self._warm = True
            self._refresh()
        while (settings := self._runs.get()) is not None:
            try:
                self._end(self._measure(settings))
            except Exception as error:
                self._link.close()  # which has the acquisition process finish the file
                self._end(Outcome(Finish.ERROR, describe(error), path=settings.path))

    def _measure(self, settings: RunSettings) -> Outcome:
        from .supervisor import Supervisor

        while not (self._view.ready or self._view.failed or self._stop_wanted):
            time.sleep(DRAWING_INTERVAL)
        if self._stop_wanted:
            return Outcome(*STOPPED)
        self._link.send(Start(settings))
        while (reply := self._link.reply(UPDATE_INTERVAL)) is None:
            if self._stop_wanted:
                self._link.hurry()
        if isinstance(reply, Refused):
            return Outcome(reply.reason, reply.message)
        if not isinstance(reply, Started):
            return Outcome(Finish.CAMERA, self._view.message)
        supervisor = Supervisor(self._link, settings, reply, self._plots)
        self._enter(State.MEASURING)
        try:
            while (progress := supervisor.step(self.want_curves)) is not None:
                self._show(progress)
                with self._lock:
                    seconds, self._extension = self._extension, 0.0
                if seconds:
                    supervisor.extend(seconds)
                if self._stop_wanted:
                    supervisor.stop(*STOPPED)
        except Exception as error:
            supervisor.stop(Finish.ERROR, describe(error))
        self._enter(State.FINISHING)
        return supervisor.finish(self._show)


def measure(camera: CameraChoice, settings: RunSettings, on_status: Callable[[Status], None] | None = None) -> Outcome:
    """One run from start to end. Ctrl-C ends it as `stop` does."""
    if settings.path:
        check_free(Path(settings.path))  # before a camera is opened in vain
    if not is_simulator(camera.name):
        try:
            drivers.read_address(camera.name)  # or a slip of the pen would have to wait for the compiler
        except SourceError as error:
            return Outcome(Finish.CAMERA, describe(error))
    with LiveCamera(camera, preview=False) as live:
        live.start(settings)
        try:
            while (outcome := live.wait(UPDATE_INTERVAL)) is None:
                if on_status:
                    on_status(live.status)
        except KeyboardInterrupt:
            live.close()
            outcome = live.status.outcome
        if on_status:
            on_status(live.status)
    assert outcome
    return outcome
