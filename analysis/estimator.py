"""The Bayesian estimator, for a record that is still growing and for a whole one. Both run the same code."""

import math
from dataclasses import replace
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike

from .bayes.conclusion import conclude
from .bayes.driven import delay_out_of_reach, read_like
from .bayes.inference import Inference, infer
from .bayes.problem import NoThermalMotion, NothingToFit, Problem
from .bayes.search import followed
from .bayes.two_steps import in_two_steps
from .conditions import Conditions
from .drive.stream import DrivenStream
from .errors import AnalysisError
from .models.catalogue import ModelChoice
from .notices import Caveat, Notice
from .result import Z95, Estimate, Result
from .stopping import Outlook, StoppingRule, Verdict, judge
from .summary.knocks import calmed
from .summary.record_summary import S
from .summary.stream import RecordStream, TooSparse
from .trajectory import Drive, Mover, Trajectory

SEARCH_AFTER_GROWTH = 1.25
DRIVEN_GROWTH = 1.02
"""A driven record costs far more to summarise, so its estimate stands until it has grown by this factor."""
LONGEST_STRIDE = 16
MOST_SHIFTS = 4


def _stream_of(record: Trajectory) -> RecordStream | DrivenStream:
    return RecordStream(record.positions, record.numbered) if record.drive is None else DrivenStream(record)


def _alike(old: Conditions, new: Conditions) -> bool:
    """What the tracker measures of its own errors changes a little with every block, which needs no new search."""
    measured = {name: getattr(new, name) for name in ("noise", "noise_uncertainty", "gain_uncertainty")}
    return replace(old, **measured) == new and math.isclose(old.noise or 0.0, new.noise or 0.0, rel_tol=0.05)


class LiveEstimator:
    """Takes positions as they come. Its memory and the cost of an update do not grow with the record.

    `rate`, `conditions` and `model` may be changed at any time. `numbered` is as for a `Trajectory`.
    """

    def __init__(
        self, rate: float, conditions: Conditions | None = None, model: str = "auto", numbered: bool = False
    ) -> None:
        ModelChoice.parse(model)
        self._numbered = numbered
        self.rate, self.conditions, self.model = rate, conditions or Conditions(), model
        self.obstacle: str | None = None
        """Why the last update gave no estimate, unless the record was merely too short."""
        self._stream: RecordStream | DrivenStream = RecordStream()
        self._last: tuple[int, Conditions, str, Result] | None = None
        self._inference: Inference | None = None
        self._searched: tuple[int, Conditions, str] | None = None

    def extend(self, positions: ArrayLike, drive: Drive | None = None) -> None:
        """Append frames: metres, one row each, NaN where there is no position. A drive comes with all or none."""
        record = Trajectory(positions, 1.0, drive, self._numbered)
        if not self._stream.frames:
            self._stream = _stream_of(record)
        elif isinstance(self._stream, DrivenStream):
            self._stream.extend(record)
        elif drive is None:
            self._stream.extend(positions)
        else:
            raise AnalysisError("A drive began within a record.")

    def update(self, thorough: bool = False) -> Result | None:
        """The estimate so far, or `None` while there is too little.

        A routine update follows the peaks that it knows. A thorough one, which is also made whenever the record has
        grown by a quarter, searches afresh and equals `fit`.
        """
        self.obstacle = None
        if self._last and not thorough and isinstance(self._stream, DrivenStream):
            frames, conditions, model, result = self._last
            if (
                self._stream.frames < DRIVEN_GROWTH * frames
                and model == self.model
                and _alike(conditions, self.conditions)
            ):
                return result
        try:
            self._inference = (None if thorough else self._followed()) or self._searched_afresh()
        except NothingToFit as error:
            self.obstacle = str(error) if isinstance(error, NoThermalMotion) else None
            return None
        result = conclude(self._inference, self.conditions, ModelChoice.parse(self.model).is_auto)
        self._last = self._stream.frames, self.conditions, self.model, result
        return result

    def check(self, rule: StoppingRule) -> tuple[Result | None, Verdict]:
        """An update, and whether to stop. Only a thorough update ends a run."""
        result = self.update()
        fresh = self._searched is not None and self._searched[0] == self._stream.samples
        if (verdict := judge(result, rule)).outlook is Outlook.WAIT or fresh:
            return result, verdict
        result = self.update(thorough=True)
        return result, judge(result, rule)

    def _searched_afresh(self) -> Inference:
        problem = Problem.posed(self._stream, self.rate, self.conditions)
        self._searched = self._stream.samples, self.conditions, self.model
        return infer(problem, ModelChoice.parse(self.model))

    def _followed(self) -> Inference | None:
        if self._inference is None or self._searched is None:
            return None
        samples, searched, model = self._searched
        if (
            self._stream.samples > SEARCH_AFTER_GROWTH * samples
            or model != self.model
            or not _alike(searched, self.conditions)
        ):
            return None
        before = self._inference.comparison.chosen
        conditions = self.conditions.without(*set(searched.calibrations) - set(before.problem.conditions.calibrations))
        problem = read_like(Problem.posed(self._stream, self.rate, conditions, exact=False), before)
        if (problem.response is None) != (before.problem.response is None):
            return None
        comparison = followed(self._inference.comparison, problem)
        if (
            not all(peak.cost < math.inf for peak in comparison.peaks)
            or comparison.chosen.model.rank != before.model.rank
        ):
            return None
        same = comparison.chosen.candidate == before.candidate
        return replace(self._inference, comparison=comparison) if same else Inference.of(comparison)


def _at_slower_rate(trajectory: Trajectory) -> Trajectory | None:
    """Every second, third... frame, if nearly all of those have a position."""
    seen = np.isfinite(trajectory.positions.sum(axis=1))
    for stride in range(2, LONGEST_STRIDE + 1):
        first = max(range(stride), key=lambda phase, stride=stride: seen[phase::stride].sum())
        if seen[first::stride].mean() > 0.8:
            return trajectory.mapped(itemgetter(slice(first, None, stride)), trajectory.rate / stride)
    return None


def _on_time(first: Inference, record: Trajectory, conditions: Conditions, choice: ModelChoice) -> Inference:
    """Slow tones hardly show a long delay until the fluid is known, so the drive is moved until the fit reaches it."""
    inference = first
    for _ in range(MOST_SHIFTS):
        peak = inference.comparison.chosen
        if not (late := delay_out_of_reach(peak)) or peak.problem.driving is None:
            break
        # The fit stalls at the filters' reach, short of the true delay.
        stream = DrivenStream(record, delay=(peak.problem.driving.parted.delay or 0) + round(1.3 * late))
        try:
            inference = infer(Problem.posed(stream, record.rate, conditions), choice)
        except NothingToFit:
            return first
    peak = inference.comparison.chosen
    return inference if peak.problem.response and not delay_out_of_reach(peak) else first


def fit(
    trajectory: Trajectory, conditions: Conditions | None = None, model: str = "auto", two_step: bool = False
) -> Result:
    """The trap's stiffness and the fluid's viscosity and viscoelasticity, with 95% intervals.

    `model` is `auto`, `newtonian`, `jeffreys`, `maxwell:N`, `kelvin-voigt`, `power-law` or `spectrum`.
    `two_step` takes the stiffness from equipartition first. The trajectory needs 24 positions or more.
    """
    choice, conditions = ModelChoice.parse(model), conditions or Conditions()
    try:
        problem = Problem.posed(_stream_of(trajectory), trajectory.rate, conditions)
    except TooSparse:
        if (slower := _at_slower_rate(trajectory)) is None:
            raise
        result = fit(slower, conditions, model, two_step)
        text = f"Most frames are missing in a steady rhythm, so the rest were fitted at {slower.rate:.4g} Hz."
        return replace(result, warnings=(*result.warnings, Notice(Caveat.SLOWER_RATE, text)))
    cuts = ()
    if calm := calmed(trajectory, problem.summary):
        problem, cuts = Problem.posed(_stream_of(calm[0]), trajectory.rate, conditions), calm[1:]
    inference = _on_time(infer(problem, choice), trajectory, conditions, choice)
    if two_step and (cause := conclude(inference, conditions).why_not_thermal):
        raise AnalysisError(f"{cause}, so the variance does not give the stiffness. Use the joint fit.")
    result = in_two_steps(inference, conditions) if two_step else conclude(inference, conditions, choice.is_auto)
    return replace(result, model_was_chosen=choice.is_auto, corrections=result.corrections + cuts)


def tracking_noise(trajectory: Trajectory) -> Estimate:
    """The noise of one axis, from the record of a stuck bead. Drift, glitches and lines do not count."""
    summary = RecordStream(trajectory.positions).summary()
    if summary is None or not summary.half_steps.all():
        raise AnalysisError("The record is too short, or constant, and gives no noise floor.")
    powers = summary.own_powers / summary.nodes[S]
    upper, lower = summary.omegas > math.pi / 2, (summary.omegas > math.pi / 8) & (summary.omegas <= math.pi / 2)
    count, lower_count = summary.counts[:, upper].sum(), summary.counts[:, lower].sum()
    variance, spread = float(powers[:, upper].sum() / count), math.sqrt(2 / count)
    if math.log(powers[:, lower].sum() / lower_count / variance) > math.log(1.5) + 3 * math.sqrt(4 / lower_count):
        raise AnalysisError("This bead moves, so it gives no noise floor. Record one that is stuck to the coverslip.")
    low, value, high = (math.sqrt(variance * math.exp(z * spread)) for z in (-Z95, 0, Z95))
    return Estimate(value, low, high, "m")


def warm_up(for_any_record: bool = True) -> None:
    """Load the compiled kernels, or compile them on first use, so that no measurement waits for that.

    Those for lines, glitches, gaps and drives take as long as all the others, and can be left until they are needed.
    """
    steps, noise = np.random.default_rng(0).standard_normal((2, 13000, 2))
    positions = 1e-9 * (steps.cumsum(axis=0) + noise)
    fit(Trajectory(positions, 1000.0), Conditions(radius=1e-6), "newtonian")
    if not for_any_record:
        return
    positions = 1e-9 * (steps.cumsum(axis=0) / 10 + 5 * np.sin(np.arange(len(steps)))[:, None])
    positions[500] += 1e-6
    positions[100] = positions[-100:-90] = np.nan
    fit(Trajectory(positions, 1000.0), Conditions(radius=1e-6), "newtonian")
    drive = Drive(Mover.STAGE, 1e-6 * np.sin(0.1 * np.arange(4000)).reshape(-1, 2))
    DrivenStream.thermal_part(Trajectory(positions[:2000], 1000.0, drive))
