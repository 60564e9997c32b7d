"""Rows, columns and cards in one line each."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

from .text import Label

STRETCH = None
Part = QWidget | QLayout | None


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], grow: Part, margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, grow: Part = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grow, margin, spacing)


def column(*parts: Part, grow: Part = None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grow, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    """Scrolls up and down only, on whatever lies behind it."""
    area = QScrollArea()
    area.setWidget(widget)
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setProperty("role", "clear")
    widget.setAutoFillBackground(False)
    return area


class Card(QFrame):
    def __init__(self, role: str = "card") -> None:
        super().__init__()
        self.setProperty("role", role)


class Form(QWidget):
    """Labelled fields under a heading. A part without a label spans the width."""

    def __init__(self, heading: str, *rows: tuple[str, QWidget | QLayout] | QWidget | QLayout) -> None:
        super().__init__()
        self._labels: dict[QWidget | QLayout, Label] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 6)
        grid.setVerticalSpacing(5)
        grid.setColumnStretch(1, 1)
        for index, entry in enumerate((Label(heading, "heading"), *rows) if heading else rows):
            text, field = entry if isinstance(entry, tuple) else (None, entry)
            if text is not None:
                label = self._labels[field] = Label(text)
                label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Concentration"))
                grid.addWidget(label, index, 0)
                if isinstance(field, QWidget):
                    label.setToolTip(field.toolTip())
                    field.setAccessibleName(text)
            place = (index, 0, 1, 2) if text is None else (index, 1, 1, 1)
            if isinstance(field, QWidget):
                grid.addWidget(field, *place)
            else:
                grid.addLayout(field, *place)

    def show_row(self, field: QWidget, shown: bool) -> None:
        field.setVisible(shown)
        self._labels[field].setVisible(shown)
