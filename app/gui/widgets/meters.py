"""Bars and the grey-level histogram."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QProgressBar, QWidget

from ..theme import Theme
from .text import tooltip

STEPS = 1000
BINS = 64


class Bar(QProgressBar):
    def __init__(self, tip: str = "") -> None:
        super().__init__()
        self.setTextVisible(False)
        self.setToolTip(tooltip(tip))
        self.show_fraction(0)

    def show_fraction(self, fraction: float | None) -> None:
        """None is work of unknown length."""
        self.setMaximum(0 if fraction is None else STEPS)
        if fraction is not None:
            self.setValue(round(STEPS * min(max(fraction, 0), 1)))


class GreyHistogram(QWidget):
    """On a log scale, so that the few pixels of a bead show beside the background."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._heights = np.zeros(BINS)
        self._top = 255
        self.saturated = 0.0
        """The fraction of the pixels at the highest grey level."""
        self.setFixedHeight(96)
        self.setToolTip(tooltip("Grey levels, on a log scale. Keep the brightest pixels left of the saturation mark."))

    def show_pixels(self, pixels: np.ndarray, bit_depth: int) -> None:
        step = max(pixels.shape) // 400 + 1
        sample = pixels[::step, ::step].ravel()
        self._top = 2**bit_depth - 1
        counts = np.bincount(sample.astype(np.intp) * BINS // (self._top + 1), minlength=BINS)[:BINS]
        self._heights = np.log1p(counts) / np.log1p(len(sample))
        # Many cameras clip below full scale. The pixels then pile up on the highest value, which noise makes rare.
        highest, lower = sample.max(), sample[sample < sample.max()]
        at_highest, at_next = len(sample) - len(lower), np.count_nonzero(lower == lower.max(initial=0))
        is_clipped = highest >= self._top or (len(lower) and at_highest >= 8 + 2 * at_next)
        self.saturated = at_highest / len(sample) if is_clipped else 0.0
        self.update()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        colours, painter = self._theme.colours, QPainter(self)
        area = QRectF(self.rect()).adjusted(0, 0, -2, -self.fontMetrics().height() - 2)
        painter.fillRect(area, QColor(colours.card))
        width = area.width() / BINS
        for index in np.flatnonzero(self._heights).tolist():
            height = area.height() * self._heights[index]
            colour = colours.bad if index == BINS - 1 and self.saturated else colours.accent
            painter.fillRect(QRectF(index * width, area.bottom() - height, width, height), QColor(colour))
        bottom = Qt.AlignmentFlag.AlignBottom
        painter.setPen(QColor(colours.muted))
        painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignLeft, "0")
        painter.setPen(QPen(QColor(colours.bad), 2, Qt.PenStyle.DashLine))
        painter.drawLine(area.topRight(), QPointF(area.right(), area.bottom()))
        painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignRight, f"saturation at {self._top}")
