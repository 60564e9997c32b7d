"""The questions that edit a series."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QCompleter, QWidget

from ....analysis import Conditions
from ... import units
from ...errors import InputError
from ...measurement.opening import Overrides
from ...measurement.series_editing import SeriesEditor
from ...progress import OnProgress
from ...results.series import CONCENTRATION, Amount, Sample, SeriesRun, name_key
from ..state.window_state import WindowState
from ..widgets.fields import Button, Choice, FlatButton, QuantityField, StiffnessField, TextField
from ..widgets.layout import STRETCH, Form, column, row
from ..widgets.text import ElidedLabel
from .files import ask_for_file
from .question import Question

AS_IT_IS = "as it is"
MAY_BE_ZERO = ("exposure", "noise", "fluid_density")


def offering(field: TextField, names: Sequence[str]) -> TextField:
    """So that a known name is not typed a little differently."""
    completer = QCompleter([name for name in dict.fromkeys(names) if name], field)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    field.setCompleter(completer)
    return field


def _these(runs: Sequence[SeriesRun]) -> str:
    return runs[0].path.name if len(runs) == 1 else f"these {len(runs)} runs"


class SampleQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, sample: Sample) -> None:
        super().__init__(parent, "Sample", "A variable can stand on the x axis of the series' plot.", "Save")
        self._state, self._sample, contents = state, sample, state.series.contents
        self._table: Path | None = None
        self._keeps_table = True
        self.name, self.notes = TextField("A new name renames the sample."), TextField("Kept with the sample.")
        self.group = TextField("Each group has its own colour and its own power law.", empty="none")
        offering(self.group, [other.group for other in contents.samples])
        for field, text in ((self.name, sample.name), (self.notes, sample.notes), (self.group, sample.group)):
            field.setText(text)
        self.variables: list[tuple[TextField, TextField, TextField]] = []
        self._rows = column(spacing=4)
        usual = {CONCENTRATION: state.series.unit} | {v.name: v.unit for v in contents.variables}
        for name in usual | sample.variables:
            amount = sample.variables.get(name)
            self._add_row(name, f"{amount.value:.12g}" if amount else "", amount.unit if amount else usual[name])
        self.add = FlatButton("Add a variable", "Such as the temperature, the pH or the age.", self._add_row)
        self.stiffness = StiffnessField("The trap's in this sample, in place of the rig's calibration.")
        self.density = QuantityField(units.DENSITY, "kg/m³", "The fluid's. 0 leaves inertia out.", zero=True)
        self.stiffness.show_value(sample.stiffness)
        self.density.show_value(sample.fluid_density)
        self.table = ElidedLabel(Path(sample.rheometer.file).name if sample.rheometer else "none", "muted")
        self.choose = Button("Choose…", "A rheometer's table of this sample.", self._ask_table)
        self.forget = Button("Remove", "Draw no rheometer's data with it.", lambda: self._take_table(None))
        self.forget.setEnabled(sample.rheometer is not None)
        count = sum(run.sample == sample.name for run in contents.runs)
        self.lay_out(
            Form(
                "",
                ("Name", self.name),
                ("Group", self.group),
                ("Notes", self.notes),
                ("Rheometer", row(self.table, self.choose, self.forget, grow=self.table)),
            ),
            Form("Variables", self._rows, row(self.add, STRETCH)),
            Form(
                "For all its runs" + f", of which {count} {'is' if count == 1 else 'are'} measured" * bool(count),
                ("Stiffness", self.stiffness),
                ("Density", self.density),
            ),
        )

    def answer(self) -> None:
        was, table, series = self._sample, self._table, self._state.series
        variables = {}
        for name, value, unit in ([field.text().strip() for field in fields] for fields in self.variables):
            if value and name_key(name) in map(name_key, variables):
                raise InputError(f"{name} is given twice.")
            if value:
                variables[name] = Amount(units.parse(value, units.NUMBER), unit)
        texts = {"name": self.name, "group": self.group, "notes": self.notes}
        fields = {name: field.text().strip() for name, field in texts.items()} | {"variables": variables}
        fields |= {"stiffness": self.stiffness.value, "fluid_density": self.density.value}
        fields = {name: value for name, value in fields.items() if value != getattr(was, name)}
        replace(was, **fields).check()
        if "name" in fields and series.contents.sample(self.name.text().strip()):
            raise InputError(f"There is a sample named {fields['name']} already. Use Merge if the two are one.")
        keeps_table = self._keeps_table

        def work(editor: SeriesEditor, progress: OnProgress) -> None:
            more = {} if keeps_table else {"rheometer": table and editor.sweep(table)}
            editor.describe(was.name, progress, **fields, **more)

        series.apply(work)
        if was.name == series.sample.name and series.contents.sample(was.name) is None:
            series.choose_sample(self.name.text().strip())

    def _add_row(self, *texts: str) -> None:
        fields = TextField("", empty="name"), TextField("", empty="value"), TextField("", empty="unit")
        for field, text in zip(fields, texts, strict=False):
            field.setText(text)
        self.variables.append(fields)
        self._rows.addLayout(row(*fields))
        if not texts:
            fields[0].setFocus()

    def _ask_table(self) -> None:
        ask_for_file(self, self._state.preferences, "Open a table of moduli or viscosity", self._take_table)

    def _take_table(self, path: Path | None) -> None:
        self._table, self._keeps_table = path, False
        self.table.say(path.name if path else "none")
        self.forget.setEnabled(path is not None)


class MergeQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, sample: Sample) -> None:
        super().__init__(
            parent, "Merge", f"The beads of {sample.name} become further beads of another sample.", "Merge"
        )
        self._series, self._name = state.series, sample.name
        self.into = Choice(((s.name, s.name) for s in state.series.contents.samples if s.name != sample.name), "")
        self.lay_out(Form("", ("Into", self.into)))

    def answer(self) -> None:
        name, into = self._name, self.into.value
        self._series.apply(lambda editor, progress: editor.merge(name, into, progress))


class MoveQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, runs: Sequence[SeriesRun]) -> None:
        super().__init__(parent, "Move", f"Give {_these(runs)} another sample, or another bead's number.", "Move")
        self._series, self._paths = state.series, [run.path for run in runs]
        self.sample = offering(
            TextField("A known name, or a new one."), [s.name for s in state.series.contents.samples]
        )
        self.sample.setText(runs[0].sample)
        self.bead = TextField("Runs with one number are pooled as one bead.", empty="a new number for each bead")
        self.lay_out(Form("", ("Sample", self.sample), ("Bead", self.bead)))

    def answer(self) -> None:
        paths, sample, text = self._paths, self.sample.text().strip(), self.bead.text().strip()
        Sample(sample).check()
        if text and not (text.isdecimal() and len(text) < 7 and int(text)):
            raise InputError("A bead's number is a whole number, from 1 up.")
        self._series.apply(lambda editor, progress: editor.move(paths, sample, int(text) if text else None, progress))


class CorrectionQuestion(Question):
    def __init__(
        self,
        parent: QWidget,
        state: WindowState,
        runs: Sequence[SeriesRun],
        models: Sequence[tuple[str, str]],
        settings: Sequence[tuple[str, str, units.Kind, str]],
    ) -> None:
        """Each of the `settings` is a label, a field of `Settings`, its kind and its usual unit."""
        text = f"Analyse {_these(runs)} again, with whatever you change here. The raw data are not touched."
        super().__init__(parent, "Correct", text, "Analyse again")
        self._series, self._paths = state.series, [run.path for run in runs]
        self.model = Choice([("As it is", None), *models], "The fluid's model.")
        self.fields = {
            name: QuantityField(kind, unit, "", empty=AS_IT_IS, zero=name in MAY_BE_ZERO)
            for _, name, kind, unit in settings
        }
        self.fields["stiffness"] = StiffnessField("For these runs only.", empty=AS_IT_IS)
        self.lay_out(Form("", ("Model", self.model), *((label, self.fields[name]) for label, name, _, _ in settings)))

    def answer(self) -> None:
        paths = self._paths
        given = Overrides(model=self.model.value, **{name: field.value for name, field in self.fields.items()})
        given.applied_to(Conditions())  # refuses what is implausible, before any work
        self._series.apply(lambda editor, progress: editor.correct(paths, given, progress))
