"""How far the run has come, and how long is left."""

from dataclasses import replace

from PyQt6.QtWidgets import QGridLayout

from ...measurement.status import Finish, Outcome, State
from ...results.codes import InputCaveat
from ...units import format_duration, format_number, format_percent
from ..state.readings import Readings
from ..widgets.layout import Card, column, row
from ..widgets.meters import Bar
from ..widgets.text import ElidedLabel, Label, set_role

FACTS = {
    "Elapsed": "The length of the record so far.",
    "Precision": "Half the 95% interval of the fluid's least certain parameter.",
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
    def __init__(self) -> None:
        super().__init__()
        self.state = Label(role="large")
        self.message = ElidedLabel(role="muted")
        self.bar = Bar("Progress towards the stopping rule.")
        self.facts = {name: Label("—", tip=tip) for name, tip in FACTS.items()}
        grid = QGridLayout()
        for index, (name, value) in enumerate(self.facts.items()):
            grid.addLayout(row(Label(name, "muted", FACTS[name]), value, grow=value), 0, index)
            grid.setColumnStretch(index, 1)
        self.setLayout(column(self.state, self.bar, self.message, grid, margin=10, spacing=5))

    def show_readings(self, readings: Readings) -> None:
        if readings.analysis and readings.analysis.recipe.settings.free_beads and readings.status.outcome:
            # The replay follows one bead, and how that ended says nothing about the fit of them all.
            readings = replace(readings, status=replace(readings.status, outcome=FREE_BEADS_PLAYED))
        status, progress = readings.status, readings.progress
        outcome, verdict = status.outcome, progress.verdict
        failed = status.state is State.FAILED or (outcome is not None and not outcome.success)
        self.state.setText(_state(readings))
        set_role(self.state, "large_bad" if failed else "large")
        self.bar.show_fraction(None if status.state in (State.PREPARING, State.FINISHING) else progress.fraction)
        said = verdict.message if verdict and not outcome else outcome.message if outcome else ""
        if verdict and outcome and outcome.reason is Finish.END_OF_FILE and verdict.progress < 1:
            said = f"The record is about {verdict.progress:.0%} as long as the default stopping rule asks for."
        self.message.say(said or status.message)
        self.facts["Elapsed"].setText(_clock(progress.elapsed) if progress.frames else "—")
        self.facts["Precision"].setText(
            f"±{format_percent(verdict.precision)}" if verdict and verdict.precision else "—"
        )
        bound = "≥ " if verdict and verdict.deborah_is_lower_bound else ""
        self.facts["De_OT"].setText(bound + format_number(verdict.deborah, 2) if verdict and verdict.deborah else "—")
        position = verdict.window_position if verdict else None
        self.facts["T_a"].setText("—" if position is None else f"{position:.2f}")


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
        return "Replaying" if status.state is State.MEASURING else "Replay paused"
    if status.state is State.MEASURING:
        if readings.is_endless:
            return "Measuring until you press Stop"
        left = status.progress.time_left
        return "Measuring" if left is None else f"About {format_duration(max(round(left), 1))} left"
    return {State.PREPARING: "Getting ready…", State.FINISHING: "Saving…"}.get(status.state, "Ready")
