"""The camera's image with the beads marked. Painted directly: a frame costs a fraction of a plot."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QWidget

from ...units import format_value

if TYPE_CHECKING:
    from ...measurement.status import Preview

BACKGROUND, TEXT, TRACKED, FOUND = QColor("#101214"), QColor("#c5cbd2"), QColor("#e69f00"), QColor("#56b4e9")
REFERENCE = QColor("#2fd6a3")
SHADE = QColor(0, 0, 0, 140)
MOST_PIXELS = 800
"""Along a side. A larger frame is thinned for the screen."""
SNAP = 24
"""A click within this many screen pixels of a marked bead means that bead."""


class ImageView(QWidget):
    picked = pyqtSignal(float, float)
    """A click, in the sensor's pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.preview: Preview | None = None
        self.pixel_size: float | None = None
        self.frames_drawn = 0
        self._placeholder = self._caption = ""
        self._image: QImage | None = None
        self._levels = np.zeros(2)
        self._is_new = False
        self._reference: tuple[float, float] | None = None
        self.setMinimumSize(200, 160)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_preview(self, preview: "Preview | None") -> None:
        self.preview, self._is_new = preview, True
        self.update()

    def show_placeholder(self, text: str) -> None:
        """What to say while there is no image."""
        if text != self._placeholder:
            self._placeholder = text
            self.update()

    def show_caption(self, text: str) -> None:
        if text != self._caption:
            self._caption = text
            self.update()

    def mark_reference(self, place: tuple[float, float] | None) -> None:
        """Where the reference bead was chosen. The mark follows the bead while it is tracked."""
        if place != self._reference:
            self._reference = place
            self.update()

    def on_screen(self, x: float, y: float) -> QPointF:
        """Where a position on the sensor is drawn."""
        assert self.preview
        area, scale, roi = self._area(), self._scale(), self.preview.roi
        return area.topLeft() + QPointF(x - roi.x + 0.5, y - roi.y + 0.5) * scale

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if not (a0 and self.preview and a0.button() == Qt.MouseButton.LeftButton):
            return
        click = a0.position()
        if self._area().contains(click):
            offset = (click - self.on_screen(0, 0)) / self._scale()
            point = offset.x(), offset.y()
            nearest = min(self.preview.beads, key=lambda bead: math.dist(bead, point), default=point)
            self.picked.emit(*(nearest if math.dist(nearest, point) * self._scale() < SNAP else point))

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), BACKGROUND)
        if self.preview is None:
            painter.setPen(TEXT)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(20, 0, -20, 0), flags, self._placeholder)
        else:
            self._draw_frame(painter, self.preview)
        if self._caption:
            box = QRectF(self.fontMetrics().boundingRect(self._caption)).adjusted(0, 0, 14, 4)
            box.moveTopLeft(QPointF(4, 4))
            painter.fillRect(box, SHADE)
            painter.setPen(TEXT)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self._caption)

    def _draw_frame(self, painter: QPainter, preview: "Preview") -> None:
        if self._is_new or self._image is None:
            self._image, self._is_new = self._grey(preview.pixels), False
            self.frames_drawn += 1
        painter.drawImage(self._area(), self._image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(FOUND, 2))
        radius = min(max(7.0, 16 * self._scale()), 100.0)
        for bead in preview.beads:
            painter.drawEllipse(self.on_screen(*bead), radius, radius)
        if preview.position and math.isfinite(sum(preview.position)):
            centre = self.on_screen(*preview.position)
            painter.setPen(QPen(TRACKED, 2))
            for arm in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
                painter.drawLine(centre + arm * 4, centre + arm * 14)
        if reference := preview.reference or (None if preview.position else self._reference):
            painter.setPen(QPen(REFERENCE, 2))
            corner = QPointF(radius + 3, radius + 3)
            painter.drawRect(QRectF(self.on_screen(*reference) - corner, self.on_screen(*reference) + corner))
        if self.pixel_size:
            self._draw_scale_bar(painter, self.pixel_size)

    def _scale(self) -> float:
        assert self.preview
        height, width = self.preview.pixels.shape
        return min(self.width() / width, self.height() / height)

    def _area(self) -> QRectF:
        assert self.preview
        height, width = self.preview.pixels.shape
        area = QRectF(0, 0, width * self._scale(), height * self._scale())
        area.moveCenter(QRectF(self.rect()).center())
        return area

    def _grey(self, pixels: np.ndarray) -> QImage:
        step = max(pixels.shape) // MOST_PIXELS + 1
        shown = pixels[::step, ::step].astype(np.float32)
        levels = np.array([shown.min(), shown.max()])
        # The contrast follows slowly, or the noise of the brightest pixel would make the image flicker.
        jumped = np.abs(levels - self._levels).max() > 0.2 * np.ptp(levels)
        self._levels = levels if jumped else 0.9 * self._levels + 0.1 * levels
        low, high = self._levels.tolist()
        grey = np.clip((shown - low) * (255 / max(high - low, 1)), 0, 255).astype(np.uint8, order="C")
        height, width = grey.shape
        return QImage(grey.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()

    def _draw_scale_bar(self, painter: QPainter, pixel_size: float) -> None:
        area, metres = self._area(), pixel_size / self._scale()
        most = 0.3 * area.width() * metres
        decade = 10 ** math.floor(math.log10(most))
        length = max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.001)
        box = QRectF(area.left() + 6, area.bottom() - 32, max(length / metres, 44) + 12, 26)
        painter.fillRect(box, SHADE)
        bar = QRectF(box.center().x() - length / metres / 2, box.bottom() - 7, length / metres, 3)
        painter.fillRect(bar, QColor("white"))
        painter.setPen(QColor("white"))
        painter.drawText(box.adjusted(0, 0, 0, -7), Qt.AlignmentFlag.AlignCenter, format_value(length, "m"))
