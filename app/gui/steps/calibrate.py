"""Step 3: the empty field, the noise floor from a stuck bead, and the stiffness from water."""

from ...measurement.lab_rules import NOISE_DURATION, Purpose
from ...units import format_estimate, format_percent, format_value
from ..commands import Commands
from ..state.window_state import WindowState
from ..widgets.fields import Button
from ..widgets.layout import Form, row
from ..widgets.text import Paragraph
from .page import Page


class CalibratePage(Page):
    name = "Calibrate"
    purpose = "All are optional. They check the rig, and later runs use them for as long as the set-up stays the same."

    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__(state, commands)
        self.record_noise = Button(
            "Record stuck bead", f"Takes {NOISE_DURATION:g} s.", lambda: commands.run(Purpose.NOISE_FLOOR)
        )
        self.measure_water = Button(
            "Measure in water",
            "Compares the viscosity with the table's, and stops by itself.",
            lambda: commands.run(Purpose.WATER),
        )
        self.film_field = Button(
            "Film empty field", "Takes a few seconds, in the full field.", state.calibrations.film_empty_field
        )
        self.forget_field = Button(
            "Forget", "Track the frames as they are.", lambda: state.rig.change(empty_field=None)
        )
        self.field = Paragraph()
        self.forget_noise = Button(
            "Forget", "Take the noise from each run's frames.", lambda: state.rig.change(noise_floor=None)
        )
        self.forget_water = Button("Forget", "Fit the stiffness in each run.", lambda: state.rig.change(water=None))
        self.noise, self.water, self.stiffness = Paragraph(), Paragraph(), Paragraph()
        self.stale = Paragraph(role="bad")
        self.lay_out(
            Form(
                "Empty field",
                Paragraph("Release the bead. Dirt that stays in view is then taken out of every frame."),
                row(self.film_field, self.forget_field, grow=self.film_field),
                self.field,
            ),
            Form(
                "Noise floor",
                Paragraph("Bring a bead that is stuck to the coverslip into view."),
                row(self.record_noise, self.forget_noise, grow=self.record_noise),
                self.noise,
            ),
            Form(
                "Stiffness",
                Paragraph("Trap a bead in pure water, at the laser power of the day."),
                row(self.measure_water, self.forget_water, grow=self.measure_water),
                self.water,
                self.stiffness,
            ),
            self.stale,
        )

    def refresh(self) -> None:
        profile, idle = self.state.rig.profile, not self.state.runs.is_active
        floor, water = profile.noise_floor, profile.water
        conditions, stale = profile.calibrated()
        for button, possible in (
            (self.film_field, True),
            (self.forget_field, profile.empty_field is not None),
            (self.record_noise, True),
            (self.measure_water, True),
            (self.forget_noise, floor is not None),
            (self.forget_water, water is not None),
        ):
            button.setEnabled(idle and possible)
        stale += profile.background()[1]
        self.field.say(f"Filmed on {profile.empty_field.date}" if profile.empty_field else "", "good")
        self.noise.say(f"{format_estimate(floor.noise)}, on {floor.date}" if floor else "", "good")
        self.water.say(water.check.message if water else "", "good" if water and water.check.passed else "bad")
        used = dict.fromkeys(format_value(k, "N/m") for axis in (0, 1) if (k := conditions.stiffness_of(axis)))
        spread = format_percent(conditions.stiffness_uncertainty)
        self.stiffness.say(
            f"Later runs use {' and '.join(used)} ± {spread}, from {water.date}." if used and water else ""
        )
        self.stale.say("\n".join(f"⚠ {notice.message}" for notice in stale))
