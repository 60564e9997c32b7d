"""How far the run has come, and how long is left."""

import math
from dataclasses import replace

from PyQt6.QtWidgets import QGridLayout

from ....analysis import Outlook, Result, StoppingRule, Verdict, judge
from ....analysis.method import Method
from ....analysis.stopping import awaited
from ...measurement.status import Finish, Outcome, State
from ...results.answer import answer_precision, leading, parameter_label
from ...results.codes import InputCaveat
from ...units import format_duration, format_number, format_percent
from ..commands import Commands
from ..state.readings import Readings
from ..widgets.fields import ActionButton, FlatButton
from ..widgets.layout import STRETCH, Card, column, holding, row
from ..widgets.meters import Bar
from ..widgets.text import ElidedLabel, Label, Paragraph, set_role

FACTS = {
    "Elapsed": "The length of the record so far.",
    "Precision": "Half the 95% interval of the answer. It is open where the record sets only one of its limits.",
    "De_OT": "The slowest relaxation time of the bead in its trap, over the length of the record. Smaller is better.",
    "T_a": "Where the slowest relaxation lies between one frame (0) and the whole record (1), on a log scale.",
}
ENDINGS = {
    Finish.PRECISION: "Done",
    Finish.DURATION: "Done",
    Finish.USER: "Stopped",
    Finish.END_OF_FILE: "Played to the end",
    Finish.BEAD_LOST: "Bead lost",
    Finish.BEAD_STUCK: "Bead stuck",
    Finish.DISK_FULL: "Disk full",
}
FREE_BEADS_PLAYED = Outcome(Finish.END_OF_FILE, "The replay follows one bead. The answer comes from all of them.")


class MonitorCard(Card):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.state = Label(role="large")
        self.extend = ActionButton(commands.extend)
        self._line, self._lines = ElidedLabel(role="muted"), Paragraph(role="muted")
        self.message: ElidedLabel | Paragraph = self._line
        self.bar = Bar("Progress towards the end of the run.")
        self.facts = {name: Label("—", tip=tip) for name, tip in FACTS.items()}
        self._pairs = [holding(row(Label(name, "muted", FACTS[name]), v, grow=v)) for name, v in self.facts.items()]
        self.explain = FlatButton("What are these?", "Explain the numbers on this card.", commands.explain.trigger)
        self._grid = QGridLayout()
        heading = row(self.state, STRETCH, self.extend, self.explain)
        self.setLayout(column(heading, self.bar, self._line, self._lines, self._grid, STRETCH, margin=10, spacing=5))
        self.stand_upright(False)

    def stand_upright(self, wanted: bool) -> None:
        """Beside the answer the card is narrow and tall, and below it wide and low."""
        across, text = 2 if wanted else 4, self.message.text()
        for index, pair in enumerate(self._pairs):
            self._grid.addWidget(pair, *divmod(index, across))
            self._grid.setColumnStretch(index, int(index < across))
        self.message = self._lines if wanted else self._line
        self.message.say(text)
        self._line.setVisible(not wanted)
        self._lines.setVisible(wanted)

    def show_readings(self, readings: Readings) -> None:
        if readings.analysis and readings.analysis.recipe.settings.free_beads and readings.status.outcome:
            # The replay follows one bead, and how that ended says nothing about the fit of them all.
            readings = replace(readings, status=replace(readings.status, outcome=FREE_BEADS_PLAYED))
        status, progress = readings.status, readings.progress
        outcome, verdict, result = status.outcome, progress.verdict, progress.result
        said, fraction = outcome.message if outcome else _waiting(readings), progress.fraction
        elapsed = progress.elapsed
        if _is_whole_file(readings) and (result := readings.result):
            # The answer on show may be of a stretch, or by another method than the replay's.
            verdict, fraction = judge(result, readings.rule), 1.0
            elapsed = elapsed if result.method == Method.FREE_BEADS else result.duration
            said = said if outcome is FREE_BEADS_PLAYED else _length_of_file(result, verdict, readings.rule)
        failed = status.state is State.FAILED or (outcome is not None and not outcome.success)
        self.state.setText(_state(readings))
        set_role(self.state, "large_bad" if failed else "large")
        self.extend.setVisible(self.extend.isEnabled())
        self.explain.setVisible(bool(elapsed))
        self.bar.show_fraction(None if status.state in (State.PREPARING, State.FINISHING) else fraction)
        self.message.say(said or status.message)
        self.facts["Elapsed"].setText(_clock(elapsed) if elapsed else "—")
        self.facts["Precision"].setText(_precision(result) if result else "—")
        bound = "≥ " if verdict and verdict.deborah_is_lower_bound else ""
        self.facts["De_OT"].setText(bound + format_number(verdict.deborah, 2) if verdict and verdict.deborah else "—")
        position = verdict.window_position if verdict else None
        self.facts["T_a"].setText("—" if position is None else f"{bound}{position:.2f}")


def _precision(result: Result) -> str:
    if precision := answer_precision(result):
        return f"±{format_percent(precision)}"
    for estimate in leading(result).values():
        if estimate.low or estimate.high:
            return "open above" if estimate.low else "open below"
    return "—"


def _is_whole_file(readings: Readings) -> bool:
    """Before a replay has begun, and when it has ended."""
    if outcome := readings.status.outcome:
        return outcome.reason is Finish.END_OF_FILE
    return readings.is_review and not readings.progress.frames


def _least_certain(result: Result | None, verdict: Verdict) -> str:
    """The rule waits for every parameter, so it may be far from done while the answer is precise."""
    if not (result and result.viscoelastic and verdict.precision):
        return ""
    if not result.has_few_parameters:
        return f" At its worst, |G*| is at ±{format_percent(verdict.precision)}."
    precisions = {name: result.parameters[name].precision or 0.0 for name in awaited(list(result.parameters), 0.0)}
    name = min(precisions, key=lambda name: abs(precisions[name] - (verdict.precision or 0.0)))
    return f" The {parameter_label(name).lower()} is at ±{format_percent(verdict.precision)}."


def _waiting(readings: Readings) -> str:
    progress = readings.progress
    if readings.is_review:
        return "The numbers below are of the part that has been played." if progress.frames else ""
    if progress.duration is not None:
        return f"The run lasts {format_duration(progress.duration)}." if progress.duration < math.inf else ""
    return progress.verdict.message + _least_certain(progress.result, progress.verdict) if progress.verdict else ""


def _length_of_file(result: Result, verdict: Verdict, rule: StoppingRule) -> str:
    if verdict.outlook is Outlook.DONE:
        return f"The record is long enough. {verdict.message}"
    if result.stuck_notice or result.method != Method.BAYES:
        return ""
    if verdict.time_left is None or verdict.outlook is Outlook.HOPELESS:
        return "The record leaves part of the fluid open. A longer one would tell more."
    needed = format_duration(float(f"{result.duration + verdict.time_left:.2g}"))
    goal = f"De_OT = {rule.deborah:g}" if rule.deborah else f"±{format_percent(rule.precision)}"
    return f"A run to {goal} would last about {needed}.{_least_certain(result, verdict)}"


def _clock(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 120 else format_duration(seconds)


def _state(readings: Readings) -> str:
    status = readings.status
    if status.state is State.FAILED:
        return "Cannot be played" if readings.is_review else "No camera"
    if outcome := status.outcome:
        ending = ENDINGS.get(outcome.reason, "No reliable result" if readings.is_review else "Failed")
        has_gaps = outcome.success and outcome.result and outcome.result.warning(InputCaveat.FLAGGED_FRAMES)
        return f"{ending}, with gaps" if has_gaps else ending
    if readings.is_review:
        paused = "The whole file" if _is_whole_file(readings) else "Replay paused"
        return "Replaying" if status.state is State.MEASURING else paused
    if status.state is State.MEASURING:
        if readings.is_endless:
            return "Measuring until you press Stop"
        left = status.progress.time_left
        return "Measuring" if left is None else f"About {format_duration(max(round(left), 1))} left"
    return {State.PREPARING: "Getting ready…", State.FINISHING: "Saving…"}.get(status.state, "Ready")
