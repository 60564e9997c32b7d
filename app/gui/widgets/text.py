"""Labels and tooltips. Qt takes any text that looks like HTML for HTML, so all text enters through here."""

import html

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import QLabel, QSizePolicy, QWidget


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the theme's looks."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if style := widget.style():
            style.unpolish(widget)
            style.polish(widget)


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", tip: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setToolTip(tooltip(tip))


class Paragraph(Label):
    """Wraps, can be copied, and takes no room while it is empty."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)  # or one long word, such as a path, would widen the window
        if not text:
            self.hide()

    def say(self, text: str, role: str | None = None) -> None:
        self.setText(text)
        self.setVisible(bool(text))
        if role is not None:
            set_role(self, role)


class ElidedLabel(Label):
    """One line that is shortened to fit, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__(text, role, text)
        self._cut = cut
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, text: str) -> None:
        if text != self.text():
            self.setText(text)
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        shown = self.fontMetrics().elidedText(self.text(), self._cut, self.contentsRect().width())
        QPainter(self).drawText(self.contentsRect(), self.alignment(), shown)
