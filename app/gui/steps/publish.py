"""Step 6: the series as tables, a figure and a report."""

from functools import partial

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices

from ...files.names import safe_stem
from ...measurement.opening import Overrides
from ...results.analysed import Request
from ..commands import Commands
from ..dialogs.files import CSV, PDF, ask_where_to_save
from ..panels.series_view import SeriesView
from ..state.window_state import WindowState
from ..widgets.fields import Button, TextField
from ..widgets.layout import Form, row
from ..widgets.text import ElidedLabel
from .page import Page


class PublishPage(Page):
    name = "Publish"
    purpose = "Each bead counts once in its sample's mean. Rejected runs are listed, and left out."
    needs_camera = False

    def __init__(self, state: WindowState, commands: Commands, view: SeriesView) -> None:
        super().__init__(state, commands)
        self._view = view
        self.run = ElidedLabel(role="muted")
        self.notes = TextField("Kept with the selected run.", self._note)
        self.reject = Button("Reject…", "Leave the run out of the statistics, or take it back in.", self._reject)
        self.review = Button("Review", "Open the run. A double click does too.", self._review)
        self.figure = Button("Figure…", "The plot as PDF, SVG or PNG.", view.frame.ask_to_save)
        self.samples = Button(
            "Table of samples…", "CSV, with each mean and its scatter.", partial(self._save, "samples")
        )
        self.runs = Button("Table of runs…", "CSV, with one row a run.", partial(self._save, "runs"))
        self.report = Button("Report…", "A PDF with figures, results, settings and methods.", self._save_report)
        self.folder = Button("Show the folder", "Open the series in the file manager.", self._show_folder)
        self._selected = Form("Selected run", self.run, ("Notes", self.notes), row(self.reject, self.review))
        self._exports = Form("Save", self.figure, self.samples, self.runs, self.report, self.folder)
        self.lay_out(self._exports, self._selected)
        view.selection_changed.connect(self.refresh)
        view.runs.doubleClicked.connect(self._review)

    def refresh(self) -> None:
        run, idle = self._view.selected, not self.state.runs.is_active
        self._exports.setEnabled(bool(self.state.series.contents.runs))
        self.figure.setEnabled(self._view.frame.plot is not None)
        self.report.setEnabled(idle)
        self._selected.setEnabled(run is not None)
        self.run.say(run.path.name if run else "Select a run in the table.")
        self.notes.show_text(run.notes if run else "")
        self.reject.setText("Restore" if run and run.rejected else "Reject…")
        self.review.setEnabled(idle)

    def _note(self, text: str) -> None:
        if run := self._view.selected:
            self.state.series.annotate(run.path, notes=text)

    def _reject(self) -> None:
        if (run := self._view.selected) and run.rejected:
            self.state.series.annotate(run.path, rejected=None)
        elif run:
            self.commands.ask_to_reject(run.path)

    def _review(self) -> None:
        if run := self._view.selected:
            self.commands.open_path(run.path)

    def _save(self, what: str) -> None:
        series = self.state.series.contents
        write = partial(getattr(self.state.exports, what), series)
        ask_where_to_save(self, self.state.preferences, f"{safe_stem(series.name)}-{what}", CSV, write)

    def _save_report(self) -> None:
        state = self.state
        write = partial(state.exports.report, state.series.folder, Overrides(), Request())
        ask_where_to_save(self, state.preferences, f"{safe_stem(state.series.folder.name)}-report", PDF, write)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.state.series.folder)))
