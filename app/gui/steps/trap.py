"""Step 2: the bead, the field of view, the light and the focus."""

from functools import partial

from ... import units
from ...measurement.status import Preview
from ..commands import Commands
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.fields import ActionButton, Button, Choice, QuantityField
from ..widgets.layout import Form, row
from ..widgets.meters import Bar, GreyHistogram
from ..widgets.text import Label, Paragraph
from ..widgets.throttle import Throttle
from .page import Page
from .reference_row import ReferenceRow

SIZES = [(f"{size} × {size} px", size) for size in (32, 48, 64, 96, 128, 256)]
DEPTHS = [("As the camera is set", None), *((f"{bits} bits", bits) for bits in (8, 10, 12, 16))]
FOCUS_TIP = "Sharpness, against the best seen in this field. Turn the focus until the bar is longest."


class TrapPage(Page):
    name = "Trap"
    purpose = "Click a bead in the image. The camera then reads only a small, fast region around it."

    def __init__(self, state: WindowState, commands: Commands, theme: Theme) -> None:
        super().__init__(state, commands)
        self.region = Choice(SIZES, "Smaller is faster. A run takes more if the bead needs it.", self._resize)
        self.region.show_value(state.camera.roi_size)
        self.full_field = ActionButton(commands.full_field)
        self.reference = ReferenceRow(state)
        self.field = Label(role="muted")
        self.settings = {
            name: QuantityField(kind, unit, tip, partial(self._configure, name), zero=name == "gain")
            for name, kind, unit, tip in (
                ("exposure", units.TIME, "ms", "The fit allows for the blur that it causes."),
                ("gain", units.NUMBER, "dB", "It amplifies the noise too: more light is better."),
                ("rate", units.RATE, "Hz", "The rate to ask for. The camera may deliver less."),
            )
        }
        self.depth_choice = Choice(DEPTHS, "More bits need more bandwidth.", partial(self._configure, "bit_depth"))
        self.achieved = Label(tip="The frame rate as measured, and the exposure that the camera reports.")
        self.histogram, self.saturation = GreyHistogram(theme), Paragraph(role="bad")
        self.focus = Bar(FOCUS_TIP)
        self.focus_score = Label(tip=FOCUS_TIP)
        self.focus_score.setMinimumWidth(self.fontMetrics().horizontalAdvance("100%"))
        self._best: dict[object, float] = {}
        self._is_scoring = False
        reset = Button("Reset", "Forget the best focus so far.", self._best.clear)
        labels = "Exposure", "Gain", "Frame rate"
        self._controls = (
            Form(
                "Region",
                ("Size", row(self.region, self.full_field, grow=self.region)),
                ("Reference", self.reference),
                self.field,
            ),
            Form(
                "Camera",
                *zip(labels, self.settings.values(), strict=True),
                ("Depth", self.depth_choice),
                ("Achieved", self.achieved),
            ),
        )
        self.lay_out(
            *self._controls,
            Form("Light", self.histogram, self.saturation),
            Form("Focus", row(self.focus, self.focus_score, reset, grow=self.focus)),
        )
        state.preview_changed.connect(Throttle(self, 0.15, self._measure_image).request)

    def refresh(self) -> None:
        for form in self._controls:
            form.setEnabled(not self.state.runs.is_active)
        self.depth_choice.show_value(self.state.rig.profile.camera_settings.bit_depth)
        for name, field in self.settings.items():
            field.show_value(getattr(self.state.rig.profile.camera_settings, name))

    def _configure(self, name: str, value: float | None) -> None:
        self.state.rig.change(**{name: value})
        self.state.camera.apply_settings()

    def _resize(self, size: int) -> None:
        camera = self.state.camera
        camera.roi_size, info = size, camera.status.info
        if (
            info
            and not camera.reference
            and (info.roi.width, info.roi.height) != (info.sensor_width, info.sensor_height)
        ):
            camera.centre_on((info.roi.x + (info.roi.width - 1) / 2, info.roi.y + (info.roi.height - 1) / 2))

    def _measure_image(self) -> None:
        preview, status = self.state.preview, self.state.status
        if not (self.isVisible() and preview and (info := status.info)):
            return
        found = (
            "" if self.state.runs.is_active else f"; {len(preview.beads)} bead{'s' * (len(preview.beads) != 1)} found"
        )
        self.field.setText(f"Showing {preview.roi.width} × {preview.roi.height} px{found}")
        known = ((status.rate, "Hz"), (info.exposure, "s"))
        self.achieved.setText(", ".join(units.format_value(value, unit, 4) for value, unit in known if value))
        for name, unit in (("exposure", "s"), ("gain", "dB"), ("rate", "Hz")):
            if (value := getattr(info, name)) is not None:
                self.settings[name].setPlaceholderText(units.format_value(value, unit, 4))
        self.histogram.show_pixels(preview.pixels, info.bit_depth)
        share = units.format_percent(self.histogram.saturated)
        self.saturation.say(
            f"{share} of the pixels are saturated. Shorten the exposure." * bool(self.histogram.saturated)
        )
        if not self._is_scoring:
            self._is_scoring = True
            self.state.tasks.run(lambda _: _focus_of(preview), partial(self._show_focus, preview))

    def _show_focus(self, preview: Preview, score: float) -> None:
        self._is_scoring = False
        best = self._best[preview.roi] = max(self._best.get(preview.roi, 0.0), score)
        fraction = max(score, 0.0) / best if best else 0.0
        self.focus.show_fraction(fraction)
        self.focus_score.setText(f"{fraction:.0%}")


def _focus_of(preview: Preview) -> float:
    from ....tracking import focus_score

    return focus_score(preview.pixels)
