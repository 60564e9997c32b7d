"""Step 5: a file analysed again, in part, by another method, or with corrected settings."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ....analysis.method import Method
from ... import units
from ...files.names import safe_stem
from ...measurement import offline
from ...measurement.opening import Kind
from ...results.recipe import PROCEDURE, Settings
from ...results.wording import shortened
from ..commands import Commands
from ..dialogs.adding import AddQuestion
from ..dialogs.files import CSV, PDF, ask_for_file, ask_where_to_save
from ..dialogs.importing import ask_about_file
from ..dialogs.series import MAY_BE_ZERO
from ..state.window_state import WindowState
from ..widgets.fields import ActionButton, Button, Check, Choice, Fold, QuantityField, StiffnessField
from ..widgets.layout import Form, row
from ..widgets.text import Label
from .page import DENSITY_TIP, FREQUENCY_TIP, MODEL_TIP, MODELS, TRACKERS, Page
from .reference_row import ReferenceRow

METHODS = [
    ("Bayesian fit", (Method.BAYES, False, False)),
    ("Bayesian, in two steps", (Method.BAYES, True, False)),
    ("Conventional ACF fit", (Method.ACF, False, False)),
    ("Neural network", (Method.NETWORK, False, False)),
    ("Free beads, no trap", (Method.BAYES, False, True)),
]
"""The method, two_step and free_beads of the settings."""
METHOD_TIP = "The Bayesian fit is the most precise. The others are the papers' procedures, for comparison."
CORRECTIONS = (
    ("Radius", "radius", units.LENGTH, "µm"),
    ("Pixel size", "pixel_size", units.LENGTH, "nm"),
    ("Temperature", "temperature", units.TEMPERATURE, "°C"),
    ("Frame rate", "rate", units.RATE, "Hz"),
    ("Exposure", "exposure", units.TIME, "ms"),
    ("Stiffness", "stiffness", units.STIFFNESS, "µN/m"),
)
FURTHER = (
    ("Noise", "noise", units.LENGTH, "nm"),
    ("Height", "height", units.LENGTH, "µm"),
    ("Fluid density", "fluid_density", units.DENSITY, "kg/m³"),
    ("Moduli at", "frequency", units.FREQUENCY, "rad/s"),
    ("Radius ±", "radius_uncertainty", units.FRACTION, "%"),
    ("Pixel size ±", "pixel_size_uncertainty", units.FRACTION, "%"),
    ("Temperature ±", "temperature_uncertainty", units.TEMPERATURE_STEP, "K"),
    ("Stiffness ±", "stiffness_uncertainty", units.FRACTION, "%"),
    ("Noise ±", "noise_uncertainty", units.FRACTION, "%"),
    ("Height ±", "height_uncertainty", units.FRACTION, "%"),
)
TIPS = {
    "stiffness": "From a calibration. Only with it can a gel's plateau be told from the trap.",
    "noise": "The tracking noise of one axis, if the frames do not give it. It is used together with the exposure.",
    "height": "From the coverslip to the bead's centre, to correct the drag for the wall.",
    "fluid_density": DENSITY_TIP,
    "frequency": FREQUENCY_TIP,
}


class ReviewPage(Page):
    name = "Review"
    purpose = "Open a file, or drop one on the window."
    needs_camera = False

    def __init__(self, state: WindowState, commands: Commands) -> None:
        super().__init__(state, commands)
        review = state.review
        self.method = Choice(METHODS, METHOD_TIP, self._choose_method)
        self.model = Choice(MODELS, MODEL_TIP, lambda model: review.change(model=model))
        stretch_tip = "The stretch to analyse. You can also drag its edges in the trace."
        self.start = QuantityField(
            units.DURATION, "s", stretch_tip, lambda t: review.change(start=t), "start", zero=True
        )
        self.end = QuantityField(units.DURATION, "s", stretch_tip, lambda t: review.change(end=t), "end")
        self.timeline = Check(
            "Over time", "Also follow the viscosity, and test whether it changed.", review.set_timeline
        )
        self.window_length = QuantityField(
            units.DURATION, "s", "The length of the sliding window.", lambda t: review.change(window=t), "window"
        )
        self.corrections = {name: self._field(name, kind, unit) for _, name, kind, unit in CORRECTIONS + FURTHER}
        self.tracker = Choice(TRACKERS, "How a video's bead is followed.", lambda name: review.change(tracker=name))
        self.background = Button("Choose…", "An image or video of the field without the bead.", self._ask_background)
        self.reference_at = ReferenceRow(state)
        self.profile = Choice(
            [], "Take the bead, the pixel size and the calibrations from this rig.", self._use_profile
        )
        self.from_water = Button("Water…", "Take the stiffness from a run in water.", partial(self._calibrate, "water"))
        self.from_stuck = Button(
            "Stuck bead…", "Take the noise from a run of a stuck bead.", partial(self._calibrate, "stuck")
        )
        self.changes = Check(
            "Warn of a change", "Count a change of the sample as a warning.", lambda on: review.change(changes=on)
        )
        self._further = Form(
            "",
            *((label, self.corrections[name]) for label, name, _, _ in FURTHER),
            ("Tracker", self.tracker),
            ("Empty field", self.background),
            ("Reference", self.reference_at),
            ("Rig profile", self.profile),
            ("Calibrate by", row(self.from_water, self.from_stuck)),
            ("", self.changes),
        )
        self.more = Fold("More settings", self._further)
        self.again = Button("Analyse again", "After a cancellation or an error.", lambda: review.change())
        self.keep = Button("Keep", "Store all these choices beside the file. The raw data are not touched.", self._keep)
        self.columns = Button("Columns…", "The table's columns, unit and bead.", lambda: ask_about_file(self, state))
        self.add = Button("Add to series", "Copy this in as a new bead of a sample.", self._add_to_series)
        self.saves = {
            "result": Button("Result…", "The parameters as CSV.", partial(self._save, "result")),
            "moduli": Button("Moduli…", "G′ and G″ with their bands as CSV.", partial(self._save, "moduli")),
            "positions": Button("Positions…", "Every position in nm, as CSV.", self._save_positions),
            "report": Button("Report…", "A PDF with figures, results, settings and methods.", self._save_report),
        }
        saves = list(self.saves.values())
        self._forms = (
            Form(
                "Analysis",
                ("Method", self.method),
                ("Model", self.model),
                ("Stretch", row(self.start, Label("to"), self.end)),
                ("", row(self.timeline, self.window_length)),
                self.again,
            ),
            Form(
                "Corrections",
                *((label, self.corrections[name]) for label, name, _, _ in CORRECTIONS),
                self.more,
                self._further,
                row(self.keep, self.columns, self.add),
            ),
            Form("Save", *(row(*pair) for pair in (saves[:2], saves[2:]))),
        )
        self.lay_out(*self._forms, ActionButton(commands.rheometer))
        state.tasks.changed.connect(self.refresh)
        review.opened.connect(self._start_afresh)

    def refresh(self) -> None:
        review = self.state.review
        settings, analysis, dataset = review.settings, review.analysis, review.dataset
        for form in self._forms:
            form.setEnabled(review.file is not None)
        self.method.show_value((settings.method or Method.BAYES, bool(settings.two_step), bool(settings.free_beads)))
        self.model.show_value(settings.model or (dataset and dataset.recipe.settings.model) or "auto")
        self.model.setEnabled(not settings.is_newtonian_only)
        self.again.setVisible(review.file is not None and analysis is None and not review.is_busy)
        self.start.show_value(settings.start or None)
        self.end.show_value(settings.end)
        self.timeline.setChecked(bool(review.wants_timeline))
        self.timeline.setEnabled(not settings.free_beads)
        self.window_length.setEnabled(bool(review.wants_timeline) and not settings.free_beads)
        self.window_length.show_value(settings.window)
        own = {}
        if dataset:
            own = vars(dataset.conditions) | {"pixel_size": dataset.pixel_size, "rate": dataset.trajectory.rate}
        for name, field in self.corrections.items():
            field.show_value(getattr(settings, name))
            field.show_default(own.get(name))
        self.tracker.show_value((dataset and dataset.recipe.settings.tracker) or "template")
        self.background.setText(shortened(Path(settings.background).name, 24) if settings.background else "Choose…")
        for of_videos in (self.tracker, self.background, self.reference_at):
            self._further.show_row(of_videos, review.file is not None and review.file.kind is Kind.VIDEO)
        self.profile.offer([("None", None), *((name, name) for name in self.state.rig.names)])
        self.profile.show_value(review.overrides.profile and review.overrides.profile.name)
        self.changes.setChecked(bool(settings.changes))
        self.keep.setEnabled(analysis is not None and not review.is_kept)
        self.columns.setEnabled(review.file is not None and review.file.kind is Kind.TABLE)
        self.add.setEnabled(analysis is not None and self.state.series.run_at(analysis.path) is None)
        for name, button in self.saves.items():
            button.setEnabled(analysis is not None and (name != "moduli" or analysis.moduli is not None))

    def _field(self, name: str, kind: units.Kind, unit: str) -> QuantityField:
        is_uncertainty, changed = name.endswith("uncertainty"), partial(self._correct, name)
        tip = "One standard deviation." if is_uncertainty else TIPS.get(name, "Replaces the file's own value.")
        if name == "stiffness":
            return StiffnessField(tip, changed)
        return QuantityField(kind, unit, tip, changed, zero=is_uncertainty or name in MAY_BE_ZERO)

    def _use_profile(self, name: str | None) -> None:
        self.state.review.change(profile=name and self.state.rig.load(name))

    def _calibrate(self, kind: str) -> None:
        title = "Open a run in water" if kind == "water" else "Open a run of a stuck bead"
        ask_for_file(self, self.state.preferences, title, lambda path: self.state.review.calibrate(**{kind: path}))

    def _ask_background(self) -> None:
        def use(path: Path) -> None:
            self.state.review.change(background=str(path.absolute()))

        ask_for_file(self, self.state.preferences, "Open the empty field", use)

    def _start_afresh(self) -> None:
        for field in self.findChildren(QuantityField):
            field.forget()
        self.refresh()

    def _choose_method(self, chosen: tuple[str, bool, bool]) -> None:
        review, changes = self.state.review, dict[str, Any](zip(PROCEDURE, chosen, strict=True))
        review.change(**changes, model=None if Settings(**changes).is_newtonian_only else review.overrides.model)

    def _correct(self, name: str, value: float | None) -> None:
        self.state.review.change(**{name: value})

    def _keep(self) -> None:
        self.state.review.keep(lambda analysis, _: offline.keep(analysis), self.state.series.edit)

    def _add_to_series(self) -> None:
        if analysis := self.state.review.analysis:
            AddQuestion(self, self.state, analysis).open()

    def _save(self, what: str) -> None:
        if analysis := self.state.review.analysis:
            write = partial(getattr(self.state.exports, what), analysis)
            ask_where_to_save(self, self.state.preferences, f"{safe_stem(analysis.path.stem)}-{what}", CSV, write)

    def _save_positions(self) -> None:
        if dataset := self.state.review.dataset:
            write = partial(self.state.exports.positions, dataset)
            ask_where_to_save(self, self.state.preferences, f"{safe_stem(dataset.path.stem)}-positions", CSV, write)

    def _save_report(self) -> None:
        state = self.state
        if analysis := state.review.analysis:
            request = replace(state.review.request, rheometer=state.overlay.shown and state.overlay.shown.path)
            write = partial(state.exports.report, analysis.path, state.review.overrides, request)
            ask_where_to_save(self, state.preferences, f"{safe_stem(analysis.path.stem)}-report", PDF, write)
