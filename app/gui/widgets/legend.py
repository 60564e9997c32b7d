"""A legend above its plot, where it hides no data. It is painted, so its text can never be taken for markup."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from ...results.plots.description import Layer
from ..theme import Theme
from .plot_items import bar_pen, paint_marker

KEY, GAP = 19, 12
"""The room for an entry's sample of its line, and after its text."""


def _paint_point(painter: QPainter, at: QPointF, colour: QColor) -> None:
    painter.setPen(QPen(colour, 7, cap=Qt.PenCapStyle.RoundCap))
    painter.drawPoint(at)


class Legend(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.entries: list[tuple[str, str, str]] = []
        self._boxes: list[QRectF] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_layers(self, layers: tuple[Layer, ...]) -> None:
        entries = [(one.label, one.style, one.colour) for one in layers]
        if entries != self.entries:
            self.entries = entries
            self._wrap()

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self._wrap()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        colours, painter = self._theme.colours, QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(6, (self.height() - self.minimumHeight()) // 2)
        for (label, style, colour), box in zip(self.entries, self._boxes, strict=True):
            key = QPointF(box.left(), box.center().y())
            if style in ("line", "dashed"):
                dashes = Qt.PenStyle.DotLine if style == "dashed" else Qt.PenStyle.SolidLine
                painter.setPen(QPen(QColor(colours.for_data(colour)), 2, dashes))
                painter.drawLine(key, key + QPointF(14, 0))
            elif style == "bars":
                painter.setPen(bar_pen(QColor(colours.for_data(colour))))
                painter.drawLine(key + QPointF(8, -8), key + QPointF(8, 8))
                _paint_point(painter, key + QPointF(8, 0), QColor(colours.for_data(colour)))  # as in the plot
            elif style in ("rings", "above", "below"):
                paint_marker(painter, key + QPointF(10, 0), style, QColor(colours.for_data(colour)))
            else:
                _paint_point(painter, key + QPointF(10, 0), QColor(colours.for_data(colour)))
            painter.setPen(QColor(colours.text))
            text = self.fontMetrics().elidedText(label, Qt.TextElideMode.ElideRight, self.width() - KEY - 6)
            painter.drawText(box.adjusted(KEY, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)

    def _wrap(self) -> None:
        metrics, left, top = self.fontMetrics(), 0, 0
        self._boxes = []
        for label, _, _ in self.entries:
            width = KEY + metrics.horizontalAdvance(label) + GAP
            if left and left + width > self.width():
                left, top = 0, top + metrics.height()
            self._boxes.append(QRectF(left, top, width, metrics.height()))
            left += width
        self.setMinimumHeight(top + metrics.height())
        self.update()
