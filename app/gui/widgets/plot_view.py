"""Draws a plot description. It follows the data until the user zooms, and again after a double click."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QMouseEvent

from ...results.plots.description import Plot
from ..theme import Theme
from .plot_items import AxisItem, LayerItem, scaled

Span = tuple[float, float]


class PlotView(pg.PlotWidget):
    def __init__(self, theme: Theme) -> None:
        self._axes = AxisItem("bottom"), AxisItem("left")
        super().__init__(axisItems={axis.orientation: axis for axis in self._axes}, enableMenu=False)
        self.shown: Plot | None = None
        self.box: pg.ViewBox = self.getPlotItem().getViewBox()  # type: ignore[union-attr]
        self._theme = theme
        self._layers: list[LayerItem] = []
        self._marks: list[pg.InfiniteLine] = []
        self._zoomed = False
        self.hideButtons()
        self.setAcceptDrops(False)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(lambda: setattr(self, "_zoomed", True))
        self.getPlotItem().layout.setContentsMargins(2, 6, 14, 2)  # type: ignore[union-attr]
        self._axes[1].setWidth(self.fontMetrics().horizontalAdvance("0.00000") + self.fontMetrics().height())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        theme.changed.connect(self._recolour)
        self._recolour()

    def show_plot(self, plot: Plot) -> None:
        if self.shown is None or (plot.x, plot.y) != (self.shown.x, self.shown.y):
            self._zoomed = False
        self.shown = plot
        self._axes[0].show_axis(plot.x)
        self._axes[1].show_axis(plot.y)
        # Items are reused: making and dropping them at every update would be slow.
        while len(self._layers) < len(plot.layers):
            self._layers.append(LayerItem())
            self.box.addItem(self._layers[-1], ignoreBounds=True)
        for index, item in enumerate(self._layers):
            item.setVisible(index < len(plot.layers))
        for item, layer in zip(self._layers, plot.layers, strict=False):
            item.show_layer(layer, plot.x, plot.y, self._theme.colours.for_data(layer.colour))
        self._show_marks(plot)
        if not self._zoomed:
            self._follow(plot)

    def reset_zoom(self) -> None:
        self._zoomed = False
        if self.shown:
            self._follow(self.shown)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.reset_zoom()

    def _show_marks(self, plot: Plot) -> None:
        colour = self._theme.colours.bad
        while len(self._marks) < len(plot.marks):
            self._marks.append(pg.InfiniteLine(label=" ", labelOpts={"position": 0.92 - len(self._marks) % 4 * 0.12}))
            self.box.addItem(self._marks[-1], ignoreBounds=True)
        for index, line in enumerate(self._marks):
            line.setVisible(index < len(plot.marks))
        for line, mark in zip(self._marks, plot.marks, strict=False):
            line.setPen(pg.mkPen(colour, style=Qt.PenStyle.DashLine))
            line.setValue(float(scaled(np.array(mark.x), plot.x)))
            line.label.setFormat(mark.label.replace("{", "{{").replace("}", "}}"))
            line.label.setColor(colour)

    def _follow(self, plot: Plot) -> None:
        drawn = [layer for layer in plot.layers if np.isfinite(layer.y).any()]
        if not drawn:
            return
        x = _span([scaled(layer.x[np.isfinite(layer.y)], plot.x) for layer in drawn], 0.02)
        values = [scaled(layer.y, plot.y) for layer in drawn]
        limits = [scaled(v, plot.y) for layer in drawn for v in (layer.low, layer.high) if v is not None]
        y = _span(values + limits, 0.1)
        if plot.y.log:  # one wide interval must not squash the curve
            low, high = _span(values, 0.1)
            y = max(y[0], low - 0.5), min(y[1], high + 0.5)
        if plot.x.names:
            x = -0.5, len(plot.x.names) - 0.5
        self.box.setAspectLocked(plot.equal_scales)
        now = tuple(self.box.viewRange()[1])
        self.box.setRange(xRange=x, yRange=now if _suits(now, y) and not plot.equal_scales else y, padding=0)

    def _recolour(self) -> None:
        colours = self._theme.colours
        self.setBackground(colours.card)
        for axis in self._axes:
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
        if self.shown:
            self.show_plot(self.shown)


def _span(arrays: list[np.ndarray], padding: float) -> Span:
    values = np.concatenate(arrays)
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    margin = padding * (high - low) or 0.1 * abs(low) or 0.5
    return low - margin, high + margin


def _suits(now: Span, wanted: Span) -> bool:
    """An axis that rescales at every update is restless to watch, so a range is kept while it nearly fits."""
    size = wanted[1] - wanted[0]
    return now[0] <= wanted[0] + 0.07 * size and now[1] >= wanted[1] - 0.07 * size and now[1] - now[0] < 1.4 * size
