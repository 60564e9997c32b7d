"""Which sample a file is a bead of. Unasked, files of different samples would be averaged."""

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QWidget

from ...files.series import Series
from ...measurement import offline
from ...results.analysed import Analysis
from ..state.open_series import FIRST_SAMPLE
from ..state.window_state import WindowState
from ..widgets.fields import Button, TextField
from ..widgets.layout import Form, row
from ..widgets.text import ElidedLabel
from .files import ask_for_folder
from .question import Question
from .series import offering


class AddQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, analysis: Analysis) -> None:
        super().__init__(
            parent, "Add to series", f"{analysis.path.name} is copied in as a new bead of this sample.", "Add"
        )
        self._state, self._path, series = state, analysis.path, state.series
        name = series.sample.name
        series.make_ready_for_file(analysis.is_simulated)
        self.folder = ElidedLabel()
        self.choose = Button("Choose…", "The folder that holds the series, new or old.", self._ask_folder)
        self.sample = offering(TextField("A known name, or a new one."), [])
        self.sample.setText(analysis.path.stem if name == FIRST_SAMPLE and not series.contents.sample(name) else name)
        self.lay_out(Form("", ("Series", row(self.folder, self.choose, grow=self.folder)), ("Sample", self.sample)))
        self.sample.setFocus()
        self.sample.selectAll()
        series.changed.connect(self._show_series)
        self._show_series()

    def answer(self) -> None:
        state, path, sample = self._state, self._path, self.sample.text().strip()
        state.series.choose_sample(sample)
        series = Series(state.series.folder)

        def added() -> None:
            state.series.edit()
            state.notices.tell("saved", f"Added to {sample} as a new bead, with your choices. The file is unchanged.")
            state.overlay.hand_over(path, sample)

        state.review.keep(
            lambda analysis, progress: offline.add_to_series(analysis, series, sample, None, progress), added
        )

    def _ask_folder(self) -> None:
        ask_for_folder(self, self._state.preferences, "The folder of the series", self._state.series.choose_folder)

    def _show_series(self) -> None:
        series = self._state.series
        self.folder.say(series.folder.name)
        if completer := self.sample.completer():
            completer.setModel(QStringListModel([sample.name for sample in series.contents.samples], completer))
