"""How the next runs are made and when they stop. The window remembers these choices from one day to the next."""

import contextlib
import math
from dataclasses import replace
from typing import Any

from ....analysis import Conditions, StoppingRule
from ... import units
from ...errors import USER_ERRORS, InputError
from ...measurement.settings import RunSettings
from ..state.window_state import WindowState
from ..widgets.fields import BandField, Check, Choice, Fold, QuantityField
from ..widgets.layout import Form, row
from ..widgets.text import Paragraph
from .page import FREQUENCY_TIP, MODEL_TIP, MODELS, TRACKERS

RULES = [("Precision", "precision"), ("De_OT", "deborah"), ("Duration", "duration"), ("The Stop button", "")]
BAND_TIP = "A gel or a complex fluid is measured until its modulus |G*| has this precision between these frequencies."


class RunOptions(Form):
    def __init__(self, state: WindowState) -> None:
        self._state = state

        def field(kind: units.Kind, unit: str, name: str, tip: str, value: float) -> QuantityField:
            made = QuantityField(kind, unit, tip, lambda _: self._apply())
            made.setAccessibleName(name)
            made.show_value(value)
            return made

        deborah_tip = "The bead's slowest relaxation time over the length of the record. The paper has 0.001."
        self.limits = {
            "precision": field(units.FRACTION, "%", "Stop at", "Half the 95% interval.", StoppingRule.precision),
            "deborah": field(units.NUMBER, "", "Stop at", deborah_tip, 0.001),
            "duration": field(units.DURATION, "s", "Stop at", "Exactly this long.", 60.0),
        }
        self.band = BandField(BAND_TIP, lambda _: self._apply())
        self.band.show_value(StoppingRule.band)
        self.frequency = field(units.FREQUENCY, "rad/s", "Moduli at", FREQUENCY_TIP, Conditions.frequency)
        self.rule = Choice(RULES, "What ends a run.", lambda _: self._apply())
        self.model = Choice(MODELS, MODEL_TIP, lambda _: self._apply())
        self.tracker = Choice(TRACKERS, "The learned template is the most precise.", lambda _: self._apply())
        self.video = Check("Save the video too", "Keeps every frame, not only the positions.", self._save_video)
        self.disk = Paragraph(role="muted")
        self.more = Form(
            "",
            ("Band", self.band),
            ("Moduli at", self.frequency),
            ("Model", self.model),
            ("Tracker", self.tracker),
        )
        self.fold = Fold("More options", self.more)
        stop = row(self.rule, *self.limits.values(), grow=self.rule)
        super().__init__("Runs", ("Stop at", stop), ("", self.video), self.disk, self.fold, self.more)

        others = ("band", "frequency", "rule", "model", "tracker")
        self._remembered = self.limits | {name: getattr(self, name) for name in others}
        self._show(self._values() | state.preferences.get_json("runs", {}))

    def _values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self._remembered.items()}

    def _show(self, values: dict[str, Any]) -> None:
        """Values that cannot be used, from a file that was edited by hand, give way to the usual ones."""
        for each in (values, self._values()):
            with contextlib.suppress(*USER_ERRORS, TypeError, ValueError):
                for name, control in self._remembered.items():
                    control.show_value(each[name])
                self._apply()
                break
        # A choice from another day must not act out of sight.
        options = self._state.runs.options
        usual = RunSettings.model, RunSettings.tracker, StoppingRule.band, Conditions.frequency
        self.fold.open((options.model, options.tracker, options.rule.band, self.frequency.value) != usual)

    def _apply(self) -> None:
        runs, chosen = self._state.runs, self.rule.value
        for name, field in self.limits.items():
            field.setVisible(name == chosen)
            field.setEnabled(name == chosen)
        limit = self.limits[chosen].value if chosen else math.inf
        if limit is None or not limit > 0:
            raise InputError("Give the value at which a run stops.")
        is_timed = chosen in ("duration", "")
        low, high = self.band.value or StoppingRule.band
        rule = StoppingRule(**{} if is_timed else {chosen: limit}, band=(low, high))
        runs.frequency = Conditions(frequency=self.frequency.value or Conditions.frequency).frequency
        choices = {"model": self.model.value, "tracker": self.tracker.value}
        runs.options = replace(runs.options, rule=rule, duration=limit if is_timed else None, **choices)
        said = {name: value for name, value in self._values().items() if value is not None}
        self._state.preferences.set_json("runs", said)

    def _save_video(self, wanted: bool) -> None:
        from ...files.recording import forecast_disk

        self._state.runs.options = replace(self._state.runs.options, save_video=wanted)
        camera, folder = self._state.camera, self._state.series.folder
        info, forecast = camera.status.info, ""
        if (
            wanted
            and info
            and (rate := self._state.rig.profile.camera_settings.rate or camera.status.rate or info.rate)
        ):
            existing = next(parent for parent in (folder, *folder.parents) if parent.exists())
            forecast = str(forecast_disk(existing, rate, camera.roi_size**2 * (1 if info.bit_depth <= 8 else 2)))
        self.disk.say(forecast)
