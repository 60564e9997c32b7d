"""The answer with its interval."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QGridLayout

from ....analysis import Result, Role, role_of
from ...results.wording import headline, parameter_rows, shortened, status
from ..state.readings import Readings
from ..widgets.layout import STRETCH, Card, column, holding, row, scrolling
from ..widgets.text import ElidedLabel, Label, Paragraph

SIDE_BY_SIDE = 98
"""The width, in characters, from which the other parameters stand beside the answer and not below it."""
ROOMY = "QLabel { font-size: 12pt; } QLabel[role=answer] { font-size: 42pt; }"
"""On a large screen, the answer can be read from the microscope."""
INTERVAL_TIP = (
    "The interval is statistical. The systematic error (1 SD) comes from the bead's radius, the pixel size, the "
    "temperature and the height, and does not shrink with a longer run."
)


class AnswerCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel(role="muted")
        self.title.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.quantity = Label("Viscosity", "heading")
        self.method = ElidedLabel(role="muted")
        self.count = Label(role="warning", tip="Scroll down here, or see Details, to read them all.")
        self.value = Label(role="answer")
        self.value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.interval = Label(tip=INTERVAL_TIP)
        self.systematic = Label(role="muted", tip=INTERVAL_TIP)
        self.remark = Paragraph(role="muted")
        self.warnings = Paragraph(role="warning")
        self._grid, self._cells = QGridLayout(), list[tuple[Label, Label, Label]]()
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(2, 1)
        main = column(self.value, self.interval, self.systematic, STRETCH, spacing=2)
        self._numbers = numbers = row(main, column(self._grid, STRETCH), grow=main, spacing=10)
        body = scrolling(holding(column(numbers, self.remark, self.warnings, STRETCH, spacing=4)))
        heading = row(self.quantity, self.method, self.count, self.title, spacing=10)
        heading.setStretchFactor(self.method, 3)
        heading.setStretchFactor(self.title, 2)
        self.setLayout(column(heading, body, grow=body, margin=10, spacing=2))

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        is_narrow = self.width() < SIDE_BY_SIDE * self.fontMetrics().averageCharWidth()
        style = ROOMY if self.width() > 900 and self.height() > 230 else ""
        if style != self.styleSheet():
            self.setStyleSheet(style)
        self._numbers.setDirection(QBoxLayout.Direction.TopToBottom if is_narrow else QBoxLayout.Direction.LeftToRight)

    def show_readings(self, readings: Readings) -> None:
        result = readings.result
        self.title.say(readings.title)
        rows = dict(zip(result.parameters, parameter_rows(result.parameters), strict=True)) if result else {}
        main = next((rows.pop(name) for name in list(rows) if role_of(name) is Role.ZERO_SHEAR), None)
        self.quantity.setText(main.label if main else "Viscosity")
        self.value.setText(main.value if main else "—")
        self.interval.setText(f"95% interval {main.interval}" if main and main.interval else "")
        self.systematic.setText(f"{main.systematic} systematic" if main and main.systematic else "")
        self.remark.say(_remark(result, readings))
        notes = readings.warnings
        rejected = readings.analysis and readings.analysis.rejected
        self.count.setText(f"⚠ {shortened(status(result, rejected), 30)}" if result and (notes or rejected) else "")
        self.method.say(headline(result) if result else "")
        for label in (self.interval, self.systematic, self.count):
            label.setVisible(bool(label.text()))
        self.warnings.say("\n".join([*(f"⚠ {note}" for note in notes), *readings.remarks]))

        while len(self._cells) < len(rows):
            self._cells.append((Label(role="muted"), Label(), Label(role="muted", tip="The 95% interval.")))
            for index, cell in enumerate(self._cells[-1]):
                self._grid.addWidget(cell, len(self._cells), index)
        texts = list(rows.values())
        for index, cells in enumerate(self._cells):
            for cell, text in zip(cells, texts[index] if index < len(texts) else ("",) * 3, strict=False):
                cell.setText(text)
                cell.setVisible(index < len(texts))


def _remark(result: Result | None, readings: Readings) -> str:
    if result:
        without_radius = "Give the bead's radius to get the viscosity." if result.conditions.radius is None else ""
        settings = readings.analysis.recipe.settings if readings.analysis else None
        stretch = settings and (settings.start or settings.end)
        return ("From the chosen stretch only. " if stretch else "") + without_radius
    if readings.is_running:
        return "Analysing…" if readings.is_review else "Waiting for enough frames…"
    if readings.is_review:
        return "" if readings.problem else "The analysis was cancelled."
    return "" if readings.status.outcome else "Press Start to measure the bead in the image."
