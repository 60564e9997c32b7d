"""Designing a drive from the estimate on show."""

from PyQt6.QtWidgets import QWidget

from ....analysis import Mover
from ....analysis.drive.design import REACH, RESPONSE
from ... import units
from ...errors import InputError, describe
from ...measurement.drive_plan import DrivePlan, Experiment, design
from ..state.tasks import Task
from ..state.window_state import WindowState
from ..widgets.fields import Button, Choice, QuantityField
from ..widgets.layout import STRETCH, Form, row
from ..widgets.text import Paragraph
from .files import ask_where_to_save
from .question import Question

FORMATS = {".csv": "Table for a function generator", ".wav": "Sound"}
INTRODUCTION = (
    "A small known motion of the stage measures a slow fluid much sooner. These tones are chosen for the estimate on "
    "show. Play them on a function generator, and choose a reference bead under Trap."
)


class DriveQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, experiment: Experiment) -> None:
        super().__init__(parent, "Design a drive", INTRODUCTION, "Save the waveform…", "Close")
        self._state, self._experiment = state, experiment
        self._task: Task | None = None
        self.plan: DrivePlan | None = None
        movers = [("The stage", Mover.STAGE), ("The trap", Mover.TRAP)]
        self.mover = Choice(movers, "A moving trap can be analysed only from a table that holds it.", self._design)
        self.reach = QuantityField(units.LENGTH, "µm", "The farthest that it may move to either side.", self._design)
        self.response = QuantityField(
            units.LENGTH, "nm", "RMS. It must stay within the linear range of the trap and the fluid.", self._design
        )
        self.reach.show_value(REACH)
        self.response.show_value(RESPONSE)
        self.outcome = Paragraph()
        self.rehearse = Button("Rehearse", "Drive the simulated stage with it, beside a stuck bead.", self._rehearse)
        form = Form("", ("What moves", self.mover), ("Reach", self.reach), ("Bead's motion", self.response))
        self.lay_out(form, self.outcome, row(self.rehearse, STRETCH))
        self.setMinimumWidth(560)
        self.rehearse.setVisible(state.rig.is_simulated and state.review.file is None)
        self.finished.connect(lambda: state.tasks.cancel(self._task))
        self._design()

    def _confirm(self) -> None:
        """It stays open, since the full scale has to be read off it."""
        if plan := self.plan:
            state = self._state
            ask_where_to_save(
                self, state.preferences, "drive", FORMATS, lambda p: state.exports.waveform(plan.waveform, p)
            )

    def _design(self, _changed: object = None) -> None:
        if not (self.reach.value and self.response.value):
            raise InputError("Give a length.")
        wishes = self._experiment, self.mover.value, self.reach.value, self.response.value
        self._show(None, "Designing…")
        self._state.tasks.cancel(self._task)
        self._task = self._state.tasks.run(lambda _: design(*wishes), self._show, otherwise=self._fail)

    def _fail(self, error: Exception) -> None:
        self._show(None)
        self.problem.say(describe(error))

    def _show(self, plan: DrivePlan | None, text: str = "") -> None:
        self.plan = plan
        if plan:
            takes = units.format_planned_duration(plan.driven.duration)
            text = "\n".join(f"{label}: {fact}." for label, fact in [("With the drive", takes), *plan.facts()])
        self.outcome.say(text)
        self.problem.say("")
        self.yes.setEnabled(plan is not None)
        self.rehearse.setEnabled(plan is not None and plan.mover is Mover.STAGE and not self._state.runs.is_active)
        self.adjustSize()

    def _rehearse(self) -> None:
        if self.plan and not self._state.runs.is_active:
            self._state.rig.rehearse(self.plan.waveform)
            self._state.notices.tell(
                "saved", "The simulated stage now moves, and its stuck bead is marked. Press Start."
            )
            self.accept()
