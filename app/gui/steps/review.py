"""Step 5: a file analysed again, in part, by another method, or with corrected settings."""

from dataclasses import replace
from functools import partial
from typing import Any

from ... import units
from ...files.names import safe_stem
from ...files.series import Series
from ...measurement import offline
from ...measurement.opening import Kind
from ...results.recipe import METHOD, Settings
from ..commands import Commands
from ..dialogs.files import CSV, PDF, ask_where_to_save
from ..dialogs.importing import ask_about_file
from ..state.window_state import WindowState
from ..widgets.fields import ActionButton, Button, Check, Choice, QuantityField
from ..widgets.layout import Form, row
from ..widgets.text import Label
from .page import MODEL_TIP, MODELS, Page

METHODS = [
    ("Bayesian fit", ("bayes", False, False)),
    ("Bayesian, in two steps", ("bayes", True, False)),
    ("Conventional ACF fit", ("acf", False, False)),
    ("Neural network", ("cnn", False, False)),
    ("Free beads, no trap", ("bayes", False, True)),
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
        self.corrections = {
            name: QuantityField(kind, unit, "Replaces the file's own value.", partial(self._correct, name))
            for _, name, kind, unit in CORRECTIONS
        }
        self.again = Button("Analyse again", "After a cancellation or an error.", lambda: review.change())
        self.keep = Button("Keep", "Store all these choices beside the file. The raw data are not touched.", self._keep)
        self.columns = Button("Columns…", "The table's columns, unit and bead.", lambda: ask_about_file(self, state))
        self.add = Button("Add to series", "File this as a new bead of the current sample.", self._add_to_series)
        self.saves = {
            "result": Button("Result…", "The parameters as CSV.", partial(self._save, "result")),
            "moduli": Button("Moduli…", "G′ and G″ with their bands as CSV.", partial(self._save, "moduli")),
            "report": Button("Report…", "A PDF with figures, results, settings and methods.", self._save_report),
        }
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
                row(self.keep, self.columns, self.add),
            ),
            Form("Save", row(*self.saves.values())),
        )
        self.lay_out(*self._forms, ActionButton(commands.rheometer))
        state.tasks.changed.connect(self.refresh)
        review.opened.connect(self._start_afresh)

    def refresh(self) -> None:
        review = self.state.review
        settings, analysis, dataset = review.settings, review.analysis, review.dataset
        for form in self._forms:
            form.setEnabled(review.file is not None)
        self.method.show_value((settings.method or "bayes", bool(settings.two_step), bool(settings.free_beads)))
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
        for _, name, kind, unit in CORRECTIONS:
            given, known = getattr(settings, name), own.get(name)
            self.corrections[name].show_value(None if isinstance(given, tuple) else given)
            values = known if isinstance(known, tuple) else (known,) if known else ()
            self.corrections[name].setPlaceholderText(
                ", ".join(units.format_value(v, kind.unit, 4) for v in values) or unit
            )
        self.keep.setEnabled(analysis is not None and not review.is_kept)
        self.columns.setEnabled(review.file is not None and review.file.kind is Kind.TABLE)
        self.add.setEnabled(analysis is not None and self.state.series.run_at(analysis.path) is None)
        for name, button in self.saves.items():
            button.setEnabled(analysis is not None and (name != "moduli" or analysis.moduli is not None))

    def _start_afresh(self) -> None:
        for field in self.findChildren(QuantityField):
            field.forget()
        self.refresh()

    def _choose_method(self, chosen: tuple[str, bool, bool]) -> None:
        review, changes = self.state.review, dict[str, Any](zip(METHOD, chosen, strict=True))
        review.change(**changes, model=None if Settings(**changes).is_newtonian_only else review.overrides.model)

    def _correct(self, name: str, value: float | None) -> None:
        self.state.review.change(**{name: value})

    def _keep(self) -> None:
        self.state.review.keep(offline.keep, self.state.series.edit)

    def _add_to_series(self) -> None:
        series = self.state.series
        folder, sample = series.folder, series.sample.name
        self.state.review.keep(lambda analysis: offline.add_to_series(analysis, Series(folder), sample), series.edit)

    def _save(self, what: str) -> None:
        if analysis := self.state.review.analysis:
            write = partial(getattr(self.state.exports, what), analysis)
            ask_where_to_save(self, self.state.preferences, f"{safe_stem(analysis.path.stem)}-{what}", CSV, write)

    def _save_report(self) -> None:
        state = self.state
        if analysis := state.review.analysis:
            request = replace(state.review.request, rheometer=state.rheometer.path if state.rheometer else None)
            write = partial(state.exports.report, analysis.path, state.review.overrides, request)
            ask_where_to_save(self, state.preferences, f"{safe_stem(analysis.path.stem)}-report", PDF, write)
