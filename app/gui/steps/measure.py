"""Step 4: samples, beads and runs."""

from PyQt6.QtCore import Qt

from ... import units
from ...measurement.lab_rules import Purpose
from ..commands import Commands
from ..dialogs.files import ask_for_folder
from ..dialogs.series import SampleQuestion
from ..state.window_state import WindowState
from ..widgets.fields import ActionButton, Button, QuantityField, TextField
from ..widgets.layout import Form, row
from ..widgets.text import ElidedLabel
from .page import Page
from .run_options import RunOptions


class MeasurePage(Page):
    name = "Measure"
    purpose = "Start measures this bead, Next bead a new one. Runs name and save themselves."

    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__(state, commands)
        series = state.series
        self.folder = ElidedLabel(cut=Qt.TextElideMode.ElideLeft)
        self.choose = Button("Choose…", "The folder that holds this series, new or old.", self._ask_folder)
        self.sample = TextField("A new name starts a new sample; a known one goes on with it.", series.choose_sample)
        self.concentration = QuantityField(
            units.NUMBER,
            "",
            "For the plot of the series.",
            lambda value: series.set_concentration(value, series.unit),
            zero=True,
        )
        self.unit = TextField(
            "Of this sample's concentration. Earlier samples keep theirs.",
            lambda text: series.set_concentration(self.concentration.value, text),
        )
        self.more_of_sample = Button(
            "More…",
            "Rename the sample, or give it other variables, a group, a rheometer's data or a stiffness of its own.",
            lambda: SampleQuestion(self, state, series.sample).open(),
        )
        self.sample_notes = TextField("Kept with the sample.", lambda text: series.describe_sample(notes=text))
        self.options = RunOptions(state)
        self.last = ElidedLabel(role="muted")
        self.notes = TextField("Kept with this run.", state.runs.note)
        self._before = (
            Form(
                "Sample",
                ("Series", row(self.folder, self.choose, grow=self.folder)),
                ("Name", self.sample),
                ("Concentration", row(self.concentration, self.unit)),
                ("Notes", row(self.sample_notes, self.more_of_sample)),
            ),
            self.options,
        )
        self.reject = ActionButton(commands.reject)
        self.design = ActionButton(commands.design_drive)
        self._after = Form(
            "This run",
            self.last,
            ("Notes", self.notes),
            row(self.reject, ActionButton(commands.review_last)),
            self.design,
        )
        self.lay_out(*self._before, self._after)

    def refresh(self) -> None:
        series, runs = self.state.series, self.state.runs
        ticket = runs.ticket if runs.ticket and runs.ticket.purpose is Purpose.SAMPLE else None
        for form in self._before:
            form.setEnabled(not runs.is_active)
        self.folder.say(str(series.folder))
        self.sample.show_text(series.sample.name)
        self.concentration.show_value(series.sample.concentration and series.sample.concentration.value)
        self.unit.show_text(series.unit)
        self.sample_notes.show_text(series.sample.notes)
        filed = series.run_at(ticket.path) if ticket else None
        name = ticket.path.name if ticket and ticket.path else "None yet"
        self.last.say(f"Rejected: {filed.rejected}" if filed and filed.rejected else name)
        self.notes.setEnabled(ticket is not None and ticket.path is not None)
        self.notes.show_text(ticket.notes if ticket else "")

    def _ask_folder(self) -> None:
        ask_for_folder(self, self.state.preferences, "The folder of the series", self.state.series.choose_folder)
