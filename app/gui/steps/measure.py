"""Step 4: samples, beads and runs."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import Qt

from ....analysis import StoppingRule
from ... import units
from ...errors import InputError
from ...measurement.lab_rules import Purpose
from ..commands import Commands
from ..dialogs.files import ask_for_folder
from ..state.window_state import WindowState
from ..widgets.fields import NUMBER, ActionButton, Button, Check, Choice, QuantityField, TextField
from ..widgets.layout import Form, row
from ..widgets.text import ElidedLabel, Paragraph
from .page import MODEL_TIP, MODELS, Page

TRACKERS = [("Learned template", "template"), ("Centroid", "centroid"), ("Radial symmetry", "radial")]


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
            NUMBER,
            "",
            "For the plot of the series.",
            lambda value: series.describe_sample(concentration=value),
            zero=True,
        )
        self.unit = TextField(
            "The unit of all concentrations in the series.",
            lambda text: series.edit(lambda series: series.set_concentration_unit(text)),
        )
        self.sample_notes = TextField("Kept with the sample.", lambda text: series.describe_sample(notes=text))
        limit = partial(QuantityField, changed=lambda _: self._set_rule())
        self.limits = {
            "precision": limit(units.FRACTION, "%", "Half the 95% interval, of every parameter of the fluid."),
            "deborah": limit(NUMBER, "", "The slowest relaxation time over the duration. The paper has 0.001."),
            "duration": limit(units.DURATION, "s", "Exactly this long."),
        }
        rules = [("Precision", "precision"), ("De_OT", "deborah"), ("Duration", "duration"), ("The Stop button", None)]
        self.rule = Choice(rules, "What ends a run.", lambda _: self._set_rule())
        for field, value in zip(self.limits.values(), (StoppingRule().precision, 0.001, 60.0), strict=True):
            field.setAccessibleName("Stop at")
            field.show_value(value)
        self.model = Choice(MODELS, MODEL_TIP, lambda model: self._set(model=model))
        self.tracker = Choice(
            TRACKERS, "The learned template is the most precise.", lambda name: self._set(tracker=name)
        )
        self.video = Check("Save the video too", "Keeps every frame, not only the positions.", self._save_video)
        self.disk = Paragraph(role="muted")
        self.last = ElidedLabel(role="muted")
        self.notes = TextField("Kept with this run.", state.runs.note)
        self._before = (
            Form(
                "Sample",
                ("Series", row(self.folder, self.choose, grow=self.folder)),
                ("Name", self.sample),
                ("Concentration", row(self.concentration, self.unit)),
                ("Notes", self.sample_notes),
            ),
            Form(
                "Runs",
                ("Stop at", row(self.rule, *self.limits.values(), grow=self.rule)),
                ("Model", self.model),
                ("Tracker", self.tracker),
                ("", self.video),
                self.disk,
            ),
        )
        self.reject = ActionButton(commands.reject)
        self._after = Form(
            "This run", self.last, ("Notes", self.notes), row(self.reject, ActionButton(commands.review_last))
        )
        self.lay_out(*self._before, self._after)
        self._set_rule()

    def refresh(self) -> None:
        series, runs = self.state.series, self.state.runs
        ticket = runs.ticket if runs.ticket and runs.ticket.purpose is Purpose.SAMPLE else None
        for form in self._before:
            form.setEnabled(not runs.is_active)
        self.folder.say(str(series.folder))
        self.sample.show_text(series.sample.name)
        self.concentration.show_value(series.sample.concentration)
        self.unit.show_text(series.contents.concentration_unit)
        self.sample_notes.show_text(series.sample.notes)
        filed = series.run_at(ticket.path) if ticket else None
        name = ticket.path.name if ticket and ticket.path else "None yet"
        self.last.say(f"Rejected: {filed.rejected}" if filed and filed.rejected else name)
        self.notes.setEnabled(ticket is not None and ticket.path is not None)
        self.notes.show_text(ticket.notes if ticket else "")

    def _set(self, **changes: Any) -> None:
        self.state.runs.options = replace(self.state.runs.options, **changes)

    def _set_rule(self) -> None:
        for name, field in self.limits.items():
            field.setVisible(name == self.rule.value)
            field.setEnabled(name == self.rule.value)
        limit = self.limits[self.rule.value].value if self.rule.value else math.inf
        if limit is None:
            raise InputError("Give the value at which a run stops.")
        if self.rule.value in ("duration", None):
            self._set(rule=StoppingRule(), duration=limit)
        else:
            self._set(rule=StoppingRule(**{self.rule.value: limit}), duration=None)

    def _save_video(self, wanted: bool) -> None:
        from ...files.recording import forecast_disk

        self._set(save_video=wanted)
        camera, folder = self.state.camera, self.state.series.folder
        info, forecast = camera.status.info, ""
        if wanted and info and (rate := self.state.rig.profile.camera_settings.rate or camera.status.rate or info.rate):
            existing = next(parent for parent in (folder, *folder.parents) if parent.exists())
            forecast = str(forecast_disk(existing, rate, camera.roi_size**2 * (1 if info.bit_depth <= 8 else 2)))
        self.disk.say(forecast)

    def _ask_folder(self) -> None:
        ask_for_folder(self, self.state.preferences, "The folder of the series", self.state.series.choose_folder)
