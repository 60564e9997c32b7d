"""Step 6: the series put right, and saved as figures, tables and a report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...files.names import safe_stem
from ...measurement.opening import Overrides
from ...results.analysed import Request
from ..commands import Commands, action
from ..dialogs.files import CSV, FIGURES, PDF, ask_where_to_save
from ..dialogs.series import CorrectionQuestion, MergeQuestion, MoveQuestion, SampleQuestion
from ..panels.series_view import SeriesView
from ..state.window_state import WindowState
from ..widgets.fields import ActionButton, Button, TextField
from ..widgets.layout import Form, row
from ..widgets.text import ElidedLabel, tooltip
from .page import MODELS, Page
from .review import CORRECTIONS, FURTHER


class PublishPage(Page):
    name = "Publish"
    purpose = "Each bead counts once in its sample's mean. Rejected runs are listed, and left out."
    needs_camera = False

    def __init__(self, state: WindowState, commands: Commands, view: SeriesView) -> None:
        super().__init__(state, commands)
        self._view, series = view, state.series
        self.figure = Button("Main figure…", "The moduli and the MSD, as a figure or as CSV.", self._save_figure)
        self.trend = Button("Trend…", "The parameter against the variable.", view.frame.ask_to_save)
        self.workbook = Button("Workbook…", "Every table of the series in one Excel file.", self._save_workbook)
        self.report = Button("Report…", "A PDF with figures, results, settings and methods.", self._save_report)
        self.samples = Button("Samples…", "CSV, with each mean and its scatter.", partial(self._save, "summary"))
        self.runs = Button("Runs…", "CSV, with one row a run.", partial(self._save, "runs"))
        self.folder = Button("Show the folder", "Open the series in the file manager.", commands.show_folder.trigger)
        self.gather = Button(
            "Copy in outside runs",
            "Copy the tables and recordings that lie elsewhere into the folder, so that it can be moved.",
            lambda: series.apply(lambda editor, progress: editor.gather(progress)),
        )
        self._exports = Form(
            "Save",
            row(self.figure, self.trend),
            row(self.workbook, self.report),
            row(self.samples, self.runs),
            row(self.folder, self.gather),
        )

        self.selection = ElidedLabel(role="muted")
        self.describe = Button("Describe…", "Its name, variables, group, rheometer and stiffness.", self._describe)
        self.merge = Button("Merge…", "Make it part of another sample.", self._merge)
        self.move_runs = Button("Move…", "To another sample, or another bead.", self._move)
        self.review = Button("Review", "Open the run. A double click does too.", self._review)
        self.correct = Button("Correct…", "Analyse the runs again, with another radius or model.", self._correct)
        self.reject = Button("Reject…", "Leave the runs out of the statistics, or take them back in.", self._reject)
        self.take_out = Button("Take out", "Out of the series. No file is deleted.", self._take_out)
        self.notes = TextField("Kept with the selected run.", self._note, "Notes")
        self._undo = action(view, "Undo", "Ctrl+Z", "", series.undo)
        self._redo = action(view, "Redo", "Ctrl+Y", "", series.redo)
        view.addActions([self._undo, self._redo])
        self.undo, self.redo = ActionButton(self._undo), ActionButton(self._redo)
        self._edits = Form(
            "Edit",
            self.selection,
            row(self.describe, self.merge, self.move_runs, self.review),
            row(self.correct, self.reject, self.take_out),
            self.notes,
            row(self.undo, self.redo),
        )
        self.lay_out(self._exports, self._edits)
        view.selection_changed.connect(self.refresh)
        state.tasks.changed.connect(self.refresh)
        view.runs.doubleClicked.connect(self._review)
        view.samples.doubleClicked.connect(self.describe.click)

    def refresh(self) -> None:
        view, series, idle = self._view, self.state.series, not self.state.runs.is_active
        samples, runs, editor = view.selected_samples, view.selected_runs, series.editor
        self._exports.setEnabled(bool(series.contents.runs))
        self.trend.setEnabled(view.frame.plot is not None)
        self.report.setEnabled(idle)
        self.gather.setVisible(any(not run.path.is_relative_to(series.folder) for run in series.contents.runs))

        can_edit = idle and not series.is_editing
        self._edits.setVisible(bool(series.contents.samples or editor.done or editor.undone))
        self._edits.setEnabled(can_edit)
        names = [sample.name for sample in samples] if view.is_on_samples else [run.path.name for run in runs]
        kind = "samples" if view.is_on_samples else "runs"
        self.selection.say(
            names[0] if len(names) == 1 else f"{len(names)} {kind}" if names else f"Select {kind} in the table."
        )
        for widget in (self.describe, self.merge):
            widget.setVisible(view.is_on_samples)
        for widget in (self.move_runs, self.review, self.notes):
            widget.setVisible(not view.is_on_samples)
        for widget in (self.describe, self.review, self.notes):
            widget.setEnabled(len(names) == 1)
        for widget in (self.move_runs, self.correct, self.reject):
            widget.setEnabled(bool(runs))
        self.merge.setEnabled(len(samples) == 1 and len(view.series.samples) > 1)
        self.take_out.setEnabled(bool(names))
        self.notes.show_text(runs[0].notes if len(runs) == 1 else "")
        self.reject.setText("Restore" if runs and all(run.rejected for run in runs) else "Reject…")
        for step, edits in ((self._undo, editor.done[-1:]), (self._redo, editor.undone[-1:])):
            step.setEnabled(can_edit and bool(edits))
            step.setToolTip(
                tooltip(
                    f"{edits[0].title} ({step.shortcut().toString()})"
                    if edits
                    else f"Nothing to {step.text().lower()}."
                )
            )

    def _describe(self) -> None:
        SampleQuestion(self, self.state, self._view.selected_samples[0]).open()

    def _merge(self) -> None:
        MergeQuestion(self, self.state, self._view.selected_samples[0]).open()

    def _move(self) -> None:
        MoveQuestion(self, self.state, self._view.selected_runs).open()

    def _correct(self) -> None:
        settings = [setting for setting in CORRECTIONS + FURTHER if not setting[1].endswith("uncertainty")]
        CorrectionQuestion(self, self.state, self._view.selected_runs, MODELS, settings).open()

    def _take_out(self) -> None:
        names, paths = [s.name for s in self._view.selected_samples], [run.path for run in self._view.selected_runs]
        self.state.series.apply(lambda editor, _: editor.remove_samples(names) if names else editor.remove(paths))

    def _note(self, text: str) -> None:
        if len(runs := self._view.selected_runs) == 1:
            self.state.series.annotate(runs[0].path, notes=text)

    def _reject(self) -> None:
        runs = self._view.selected_runs
        if counted := [run.path for run in runs if not run.rejected]:
            self.commands.ask_to_reject(*counted)
        else:
            self.state.series.annotate(*(run.path for run in runs), rejected=None)

    def _review(self) -> None:
        if runs := self._view.selected_runs:
            self.commands.open_path(runs[0].path)

    def _ask(self, what: str, formats: dict[str, str], write: Callable[[Path], None]) -> None:
        ask_where_to_save(
            self, self.state.preferences, f"{safe_stem(self.state.series.folder.name)}-{what}", formats, write
        )

    def _save(self, table: str) -> None:
        self._ask(table, CSV, partial(self.state.exports.series_table, self.state.series.contents, table))

    def _save_figure(self) -> None:
        write = partial(self.state.exports.main_figure, self.state.series.folder, self._view.shown.value)
        self._ask("moduli", FIGURES, write)

    def _save_workbook(self) -> None:
        self._ask("tables", {".xlsx": "Excel workbook"}, partial(self.state.exports.workbook, self.state.series.folder))

    def _save_report(self) -> None:
        self._ask("report", PDF, partial(self.state.exports.report, self.state.series.folder, Overrides(), Request()))
