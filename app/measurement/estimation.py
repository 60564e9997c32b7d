"""Rows of a track in, snapshots and the decision to stop out. A camera and a replay both use this."""

import functools
import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ... import analysis
from ...analysis import AnalysisError, LiveEstimator, Notice, Outlook, Result, Verdict, curves, living, moduli
from ...drivers import SourceInfo
from ..errors import describe
from ..files.recording import drive_by_frame, positions_by_frame, rate_meter
from ..results.recipe import Origin, Recipe, Settings
from ..results.tracking_errors import TrackingErrors
from ..results.wording import with_warnings
from .health import Health, stuck_notice
from .history import EstimateHistory, PositionHistory
from .settings import RunSettings
from .status import Alarm, Finish, Outcome, Progress

ESTIMATE_INTERVAL = 0.1
CURVES_INTERVAL = 0.5
TIMELINE_INTERVAL = 1.0
GONE_AT_THE_END = 0.5
"""A run that ends this many seconds after the last usable position has lost its bead."""
RATE_SETTLES = 0.25
"""Seconds of frames before the measured rate is used."""


@functools.cache
def warm_up(plots: bool) -> None:
    """With plots, a user sets up meanwhile. Without, the run itself waits, so it gets only what every run needs."""
    analysis.warm_up(for_any_record=plots)
    if plots:
        moduli.warm_up()


def _as_it_ended(verdict: Verdict | None, rule: analysis.StoppingRule) -> str | None:
    """The camera films on until the stop reaches it, and those frames count as well."""
    if verdict and verdict.outlook is Outlook.DONE:
        return verdict.message
    if verdict and not rule.deborah and (verdict.precision or 0) > rule.precision:
        return f"The target was met, but the last frames have widened the limits to ±{verdict.precision:.1%}."
    return None


class Estimation:
    """For one thread. With `plots` it also keeps the traces, the curves and the viscosity against time."""

    def __init__(
        self,
        settings: RunSettings,
        source: SourceInfo,
        plots: bool,
        axes: int = 2,
        gain: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        """The positions are divided by `gain`. If the frames show another, the difference widens the limits."""
        self.settings, self.gain, self.errors = settings, gain, TrackingErrors()
        self._source = source
        self._plots, self._axes = plots, axes
        self._meter, self._health = rate_meter(source.clock), Health()
        self._estimates, self._positions = EstimateHistory(), PositionHistory(axes)
        self._estimator = LiveEstimator(1.0, model=settings.model, numbered=True)
        self._correlator = curves.Correlator(1.0, axes)
        self._monitor: living.ViscosityMonitor | None = None
        self._unmonitored: list[NDArray[np.float64]] = []
        self._estimate_due = self._curves_due = self._timeline_due = 0.0
        self._problem: str | None = None
        self._has_drive = False
        self._progress = Progress()

    @property
    def rate(self) -> float | None:
        return self.settings.rate or self._meter.rate or self._source.rate

    @property
    def frames(self) -> int:
        return self._health.frames

    @property
    def next_frame(self) -> int:
        return self._health.next_frame

    def add(self, rows: NDArray[np.void]) -> None:
        if not len(rows):
            return
        first = self._health.next_frame if self.frames else None
        self._meter.add(rows)
        self._health.add(rows)
        self.errors = TrackingErrors.of(rows) or self.errors
        if not (pixel_size := self.settings.completed_by(self._source).pixel_size):
            return
        positions = (positions_by_frame(rows, first, pixel_size) / self.gain)[:, : self._axes]
        drive = drive_by_frame(rows, first, pixel_size)
        self._has_drive = drive is not None
        if self.settings.estimate:
            self._estimator.extend(positions, drive and replace(drive, positions=drive.positions[:, : self._axes]))
        if self._plots:
            self._positions.add(positions)
            self._correlator.extend(positions)
            self._watch_viscosity(positions)

    def update(self, want_curves: bool = False, thorough: bool = False, at_once: bool = False) -> Progress:
        """Cheap enough to call for every drawn frame: unless `at_once`, the costly parts are renewed less often."""
        at_once |= thorough
        health, rate = self._health, self.rate
        progress = replace(self._progress, frames=health.frames, lost=health.lost, flagged=health.flagged, rate=rate)
        if rate and health.frames:
            if (now := time.monotonic()) > self._estimate_due or at_once:
                result, verdict = self._estimate(rate, thorough)
                if result:
                    self._estimates.add(result)
                progress = replace(progress, result=result, verdict=verdict, history=self._estimates.moments)
                self._estimate_due = now + max(ESTIMATE_INTERVAL, min(3 * (time.monotonic() - now), 1.0))
            progress = self._with_outlook(progress, health.span / rate)
            if self._plots:
                progress = self._with_plots(progress, rate, want_curves, at_once)
        self._progress = replace(progress, alarms=self._alarms(progress))
        return self._progress

    def reason_to_stop(self) -> tuple[Finish, str] | None:
        """As of the last update. A run with a duration has none."""
        verdict, rate = self._progress.verdict, self.rate
        if self.settings.duration is not None or not rate:
            return None
        if self._health.absence(rate) >= self.settings.patience:
            return Finish.BEAD_LOST, self._health.why_absent(rate)
        if self._problem and self._progress.elapsed >= self.settings.patience:
            return Finish.HOPELESS, self._problem
        if verdict and verdict.outlook is Outlook.HOPELESS:
            return Finish.BEAD_STUCK if stuck_notice(self._progress.result) else Finish.HOPELESS, verdict.message
        if verdict and verdict.outlook is Outlook.DONE and self._health.absence(rate) < GONE_AT_THE_END:
            return Finish.PRECISION, verdict.message
        return None

    def conclude(self, outcome: Outcome, warnings: tuple[Notice, ...]) -> tuple[Progress, Outcome, tuple[Notice, ...]]:
        """The last estimate, the reason as the data show it, and all that is to be said about the acquisition."""
        progress, rate = self.update(self._plots, thorough=True), self.rate
        result = progress.result
        if outcome.success and rate and self.frames:
            if self._health.absence(rate) >= min(GONE_AT_THE_END, progress.elapsed):
                outcome = replace(outcome, reason=Finish.BEAD_LOST, message=self._health.why_absent(rate))
            elif stuck := stuck_notice(result):
                outcome = replace(outcome, reason=Finish.BEAD_STUCK, message=stuck.message)
            elif self._problem:
                outcome = replace(outcome, reason=Finish.HOPELESS, message=self._problem)
        if not outcome.success:
            warnings += (Notice(outcome.reason.value, outcome.message),)
        if result:
            result = with_warnings(result, warnings)
        if outcome.reason is Finish.PRECISION:
            progress = replace(progress, fraction=1.0, time_left=0.0)
            outcome = replace(outcome, message=_as_it_ended(progress.verdict, self.settings.rule) or outcome.message)
        return replace(progress, result=result), replace(outcome, result=result), warnings

    def _estimate(self, rate: float, thorough: bool) -> tuple[Result | None, Verdict | None]:
        settings, estimator = self.settings.completed_by(self._source), self._estimator
        if not (settings.estimate and settings.pixel_size):
            return None, None
        measured = self.errors.settings(settings.pixel_size, self.gain)
        conditions = Recipe.of([(Origin.GIVEN, Settings.of(settings.conditions))]).completed(measured).conditions
        estimator.rate, estimator.conditions, estimator.model = rate, conditions, settings.model
        try:
            if thorough:
                result = estimator.update(thorough=True)
                verdict = analysis.judge(result, settings.rule)
            else:
                result, verdict = estimator.check(settings.rule)
        except AnalysisError as error:
            self._problem = describe(error)
            return None, None
        self._problem = estimator.obstacle
        return result, verdict

    def _with_outlook(self, progress: Progress, elapsed: float) -> Progress:
        duration, verdict = self.settings.duration, progress.verdict
        if duration is not None and duration < math.inf:
            fraction, time_left = min(elapsed / duration, 1.0), max(duration - elapsed, 0.0)
        else:
            fraction, time_left = (verdict.progress, verdict.time_left) if verdict else (0.0, None)
        return replace(progress, elapsed=elapsed, duration=duration, fraction=fraction, time_left=time_left)

    def _with_plots(self, progress: Progress, rate: float, want_curves: bool, at_once: bool) -> Progress:
        progress = replace(progress, trace=self._positions.trace(rate), overview=self._positions.overview(rate))
        if self._has_drive and (progress.result is None or progress.result.was_driven):
            # These are of the thermal motion, which only the analysis of the whole file parts from the driven one.
            return replace(progress, curves=None, timeline=None)
        now = time.monotonic()
        if want_curves and (at_once or now > self._curves_due):
            self._correlator.rate, self._curves_due = rate, now + CURVES_INTERVAL
            progress = replace(progress, curves=self._correlator.snapshot())
        if want_curves and self._monitor and (at_once or now > self._timeline_due):
            progress = replace(progress, timeline=self._monitor.timeline())
            self._timeline_due = now + max(TIMELINE_INTERVAL, 20 * (time.monotonic() - now))
        return progress

    def _watch_viscosity(self, positions: NDArray[np.float64]) -> None:
        if not (self.settings.estimate and (rate := self.rate)):
            return
        conditions = self.settings.completed_by(self._source).conditions
        self._unmonitored.append(positions)
        if self._health.span >= RATE_SETTLES * rate:
            self._monitor = self._monitor or living.ViscosityMonitor(rate, conditions)
            self._monitor.conditions = conditions
            self._monitor.extend(np.concatenate(self._unmonitored))
            self._unmonitored.clear()

    def _alarms(self, progress: Progress) -> tuple[Alarm, ...]:
        alarms = list(self._health.alarms(progress.rate or 100.0, progress.result))
        if self.settings.estimate and not (self.settings.pixel_size or self._source.pixel_size):
            alarms.append(Alarm("no_pixel_size", "There is no estimate without the size of a pixel. Give it."))
        if self.settings.estimate and not progress.rate and self.frames > 1:
            alarms.append(Alarm("no_rate", "There is no estimate without the true frame rate. Give it."))
        if self._problem:
            alarms.append(Alarm("no_estimate", self._problem))
        return tuple(alarms)
