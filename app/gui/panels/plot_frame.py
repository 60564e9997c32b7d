"""A plot with its legend and its Save button, or a line that says why there is none."""

from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QStackedWidget, QWidget

from ...files.names import safe_stem
from ...results.plots.description import Plot
from ..dialogs.files import FIGURES, ask_where_to_save
from ..state.window_state import WindowState
from ..theme import Theme
from ..widgets.fields import FlatButton
from ..widgets.layout import column, row
from ..widgets.legend import Legend
from ..widgets.plot_view import PlotView
from ..widgets.text import Label, Paragraph


class PlotFrame(QWidget):
    def __init__(self, state: WindowState, theme: Theme, *controls: QWidget) -> None:
        super().__init__()
        self._state, self._theme = state, theme
        self.plot: Plot | None = None
        self._view: PlotView | None = None
        self.legend = Legend(theme)
        self.reason = Label(role="muted")
        self.reason.setWordWrap(True)
        self.reason.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.footnote = Paragraph(role="muted")
        self.footnote.setIndent(6)
        self.save = FlatButton("Save…", "As a PDF, SVG or PNG figure, or its numbers as CSV.", self.ask_to_save)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.reason)
        self._pages.setMinimumHeight(120)
        header = row(self.legend, *controls, self.save, grow=self.legend, spacing=2)
        self.setLayout(column(header, self._pages, self.footnote, grow=self._pages, margin=3, spacing=0))
        self.show_plot(None, "")

    @property
    def view(self) -> PlotView:
        """Made when it is first needed: most tabs never are, and the window opens sooner without them."""
        if self._view is None:
            self._view = PlotView(self._theme)
            self._pages.addWidget(self._view)
        return self._view

    def show_plot(self, plot: Plot | None, reason: str) -> None:
        if plot and not any(np.isfinite(layer.y).any() for layer in plot.layers):
            plot = None
        if plot and plot is not self.plot:
            self.view.show_plot(plot)
        self.plot = plot
        self.legend.show_layers(plot.legend if plot else ())
        self.reason.setText(reason)
        self.save.setEnabled(plot is not None)
        self._pages.setCurrentWidget(self.view if plot else self.reason)

    def ask_to_save(self) -> None:
        if plot := self.plot:
            ask_where_to_save(self, self._state.preferences, safe_stem(plot.title), FIGURES, partial(self.write, plot))

    def write(self, plot: Plot, path: Path) -> None:
        self._state.exports.plot(plot, path)
