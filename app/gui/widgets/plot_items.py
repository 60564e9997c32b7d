"""How a layer, an axis and a legend are drawn."""

import html
import math

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from ...results.plots.description import Axis, Layer
from ...results.wording import shortened
from ...units import format_power_of_ten

SMOOTH_UP_TO = 400
"""Points. Longer lines are drawn one pixel wide without antialiasing, which is many times cheaper."""


def scaled(values: np.ndarray, axis: Axis) -> np.ndarray:
    return np.log10(values) if axis.log else np.asarray(values, dtype=np.float64)


def _polygon(x: np.ndarray, y: np.ndarray) -> QPolygonF:
    return pg.functions.arrayToQPolygonF(x, y)


def _runs(shown: np.ndarray) -> list[slice]:
    edges = np.flatnonzero(np.diff(shown, prepend=False, append=False))
    return [slice(start, end) for start, end in edges.reshape(-1, 2)]


def _by_column(x: np.ndarray, y: np.ndarray, limits: tuple[np.ndarray, ...] | None, area: QRectF) -> tuple:
    """Only the extremes within each column of pixels, so that the cost of a line does not grow with the run."""
    columns = np.floor(np.clip(x, area.left() - 1, area.right() + 1))
    columns[[np.argmax(x >= area.left()) - 1, np.argmax(x > area.right())]] = np.nan  # where it enters and leaves
    starts = np.flatnonzero(np.diff(columns, prepend=np.nan) != 0)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    if limits:  # On screen, the lower limit has the larger coordinate.
        limits = np.fmax.reduceat(limits[0], starts).repeat(2), np.fmin.reduceat(limits[1], starts).repeat(2)
    return x[starts].repeat(2), extremes.ravel(), limits


def paint_marker(painter: QPainter, at: QPointF, style: str, colour: QColor) -> None:
    """A ring, or the triangle of a bound."""
    painter.setPen(QPen(colour, 1.2))
    if style == "rings":
        painter.drawEllipse(at, 3, 3)
        return
    tip = -5 if style == "above" else 5
    painter.setBrush(colour)
    painter.drawPolygon(QPolygonF([at + QPointF(0, tip), at + QPointF(-5, -0.6 * tip), at + QPointF(5, -0.6 * tip)]))
    painter.setBrush(Qt.BrushStyle.NoBrush)


def bar_pen(colour: QColor) -> QPen:
    return QPen(QColor(colour.red(), colour.green(), colour.blue(), 80), 13, cap=Qt.PenCapStyle.FlatCap)


class LayerItem(pg.GraphicsObject):
    """A line or points, with a band or error bars."""

    def __init__(self) -> None:
        super().__init__()
        self._layer: Layer | None = None

    def show_layer(self, layer: Layer, x_axis: Axis, y_axis: Axis, colour: str) -> None:
        self._layer, self._colour = layer, QColor(colour)
        self._x, self._y = scaled(layer.x, x_axis), scaled(layer.y, y_axis)
        self._limits = None
        if layer.low is not None and layer.high is not None:
            self._limits = scaled(layer.low, y_axis), scaled(layer.high, y_axis)
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:  # type: ignore[override]
        if self._layer is None:
            return
        # In screen pixels, markers stay round, and no zoom hands Qt a coordinate that it cannot rasterise.
        t = painter.transform()
        painter.resetTransform()

        def down(values: np.ndarray) -> np.ndarray:
            return np.clip(values * t.m22() + t.dy(), -3e4, 3e4)

        x, y, style = np.clip(self._x * t.m11() + t.dx(), -3e4, 3e4), down(self._y), self._layer.style
        limits = tuple(map(down, self._limits)) if self._limits else None
        if style == "line" and len(x) > 2 * self.getViewBox().width():  # type: ignore[union-attr]
            x, y, limits = _by_column(x, y, limits, self.getViewBox().sceneBoundingRect())  # type: ignore[union-attr]
        shown, smooth = np.isfinite(x + y), len(self._x) <= SMOOTH_UP_TO
        if limits:
            self._paint_limits(painter, x, *limits)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
        if style in ("rings", "above", "below"):
            for point in zip(x[shown], y[shown], strict=True):
                paint_marker(painter, QPointF(*point), style, self._colour)
        elif style in ("points", "dots"):
            size = 2 if style == "dots" else 8 if len(x) < 25 else 4.5 if smooth else 3
            cap = Qt.PenCapStyle.RoundCap if smooth else Qt.PenCapStyle.SquareCap
            painter.setPen(QPen(self._colour, size, cap=cap))
            painter.drawPoints(_polygon(x[shown], y[shown]))
        elif style not in ("bars", "band"):
            dashes = Qt.PenStyle.DashLine if style == "dashed" else Qt.PenStyle.SolidLine
            colour = QColor(self._colour)
            colour.setAlpha(255 if smooth else 190)  # a dense trace must not hide the one behind it
            painter.setPen(QPen(colour, 1.6 if smooth else 1, dashes))
            for run in _runs(shown):
                (painter.drawPolyline if run.stop - run.start > 1 else painter.drawPoints)(_polygon(x[run], y[run]))

    def _paint_limits(self, painter: QPainter, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
        assert self._layer
        shown, colour = np.isfinite(x + low + high), QColor(self._colour)
        if self._layer.style in ("points", "bars"):
            colour.setAlpha(255 if len(x) < 25 else 130)
            painter.setPen(QPen(colour, 2 if len(x) < 25 else 1))
            if self._layer.style == "bars":
                painter.setPen(bar_pen(colour))
            ends = np.repeat(x[shown], 2), np.column_stack([low[shown], high[shown]]).ravel()
            painter.drawPath(pg.arrayToQPath(*ends, connect="pairs") if shown.any() else QPainterPath())
            return
        colour.setAlpha(55)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        for run in _runs(shown):
            painter.drawPolygon(_polygon(np.r_[x[run], x[run][::-1]], np.r_[low[run], high[run][::-1]]))
        painter.setBrush(Qt.BrushStyle.NoBrush)


class AxisItem(pg.AxisItem):
    """Plain-text titles, categories, and log scales that stay legible in a small panel."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=4)
        self.axis = Axis("")
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, maxTextLevel=0, tickAlpha=255, hideOverlappingLabels=False)

    def show_axis(self, axis: Axis) -> None:
        if axis != self.axis:
            self.axis = axis
            self.setLabel(html.escape(shortened(axis.title, 60)))

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list:
        low, high = sorted((minVal, maxVal))
        most = max(4, size // (60 if self.orientation == "bottom" else 24))
        if self.axis.names:
            return [(1, [index for index in range(len(self.axis.names)) if low <= index <= high])]
        if not self.axis.log:
            return [(1, _round_values(low, high, most))]
        low, high = max(low, -300), min(high, 300)
        if high - low < 1:
            return [(1, np.log10(_round_values(10**low, 10**high, most)).tolist())]
        steps = (1, 2, 5) if 3 * (high - low) <= most else (1, 3) if high - low < 2 else (1,)
        decades = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / most))
        return [(1, [v for decade in decades for step in steps if low <= (v := decade + math.log10(step)) <= high])]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.axis.names:
            return [shortened(self.axis.names[round(value)], 16) for value in values]
        return [_tick_text(10**value if self.axis.log else value) for value in values]


def _round_values(low: float, high: float, most: float) -> list[float]:
    if not high > low:
        return []
    decade = 10 ** math.floor(math.log10((high - low) / most))
    step = next(step * decade for step in (1, 2, 5, 10, 20) if (high - low) / (step * decade) <= most)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _tick_text(value: float) -> str:
    if value == 0 or 0.00099 < abs(value) < 99_999:
        return f"{value:.6g}".replace("-", "−")
    return format_power_of_ten(value)
