"""The answer with its interval."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QBoxLayout, QGridLayout, QWidget

from ....analysis import Result, Role, role_of
from ...results.answer import leading, worth_showing
from ...results.wording import ParameterRow, findings, headline, parameter_rows, shortened, status
from ..state.readings import Readings
from ..widgets.layout import STRETCH, Card, column, holding, row, scrolling
from ..widgets.text import ElidedLabel, Label, Paragraph, set_role, tooltip

FIGURE_GAP = 22
BORDERS = 54
"""The card's margins and its scroll bar, in pixels."""
ROOMY = "QLabel { font-size: 12pt; } QLabel[role=answer] { font-size: 42pt; } QLabel[role=pair] { font-size: 30pt; }"
"""On a large screen, the answer can be read from the microscope."""
INTERVAL_TIP = (
    "The interval is statistical. The systematic error (1 SD) comes from the bead's radius, the pixel size, the "
    "temperature and the height, and does not shrink with a longer run."
)


class _Figure(QWidget):
    """One large number, with its errors below it."""

    def __init__(self) -> None:
        super().__init__()
        self.labels = Label(role="answer"), Label(tip=INTERVAL_TIP), Label(role="muted", tip=INTERVAL_TIP)
        self.labels[0].setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(column(*self.labels, STRETCH, spacing=2))

    def show_row(self, shown: ParameterRow | None, symbol: str = "") -> None:
        set_role(self.labels[0], "pair" if symbol else "answer")
        value, interval, systematic = shown[1:] if shown else ("—", "", "")
        texts = (
            f"{symbol} {value}".strip(),
            interval and f"95% interval {interval}",
            systematic and f"{systematic} systematic",
        )
        for label, text in zip(self.labels, texts, strict=True):
            label.setText(text)
            label.setVisible(bool(text))


class AnswerCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.title = ElidedLabel(role="muted")
        self.title.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.quantity = Label("Viscosity", "heading")
        self.method = ElidedLabel(role="muted")
        self.count = Label(role="warning", tip="Scroll down here, or see Details, to read them all.")
        self.figures = _Figure(), _Figure()
        self.value, self.interval, self.systematic = self.figures[0].labels
        self.remark = Paragraph(role="muted")
        self.warnings = Paragraph(role="warning")
        self._grid, self._cells = QGridLayout(), list[tuple[Label, Label, Label]]()
        self._grid.setHorizontalSpacing(10)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(2, 1)
        main = row(*self.figures, STRETCH, spacing=FIGURE_GAP)
        self._numbers = numbers = row(main, column(self._grid, STRETCH), grow=main, spacing=10)
        self._body = body = scrolling(holding(column(numbers, self.warnings, self.remark, STRETCH, spacing=4)))
        heading = row(self.quantity, self.method, self.count, self.title, spacing=10)
        heading.setStretchFactor(self.method, 3)
        heading.setStretchFactor(self.title, 2)
        self.setLayout(column(heading, body, grow=body, margin=10, spacing=2))

    def needed_height(self) -> int:
        """To show everything without scrolling."""
        contents = self._body.widget()
        assert contents
        needed = max(contents.heightForWidth(self._body.width()), contents.minimumSizeHint().height())
        return self.height() - self._body.height() + needed

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        style = ROOMY if self.width() > 900 and self.height() > 230 else ""
        if style != self.styleSheet():
            self.setStyleSheet(style)
        self._fit()

    def _fit(self) -> None:
        """Where room is short, the other parameters lose their intervals, and then move below the answer."""

        def widest(index: int) -> int:
            return max((cells[index].sizeHint().width() + 10 for cells in self._cells if cells[0].text()), default=0)

        room = self.width() - BORDERS - sum(f.sizeHint().width() + FIGURE_GAP for f in self.figures if not f.isHidden())
        room -= widest(0) + widest(1)
        self._numbers.setDirection(QBoxLayout.Direction.TopToBottom if room < 0 else QBoxLayout.Direction.LeftToRight)
        for label, _, interval in self._cells:
            interval.setVisible(bool(label.text()) and not 0 <= room < widest(2))

    def show_readings(self, readings: Readings) -> None:
        result = readings.result
        self.title.say(readings.title)
        first = leading(result) if result else {}
        # Moduli that do not lead are left to their plot and to Details.
        rest = worth_showing(result) if result else {}
        rest = {name: e for name, e in rest.items() if name not in first and role_of(name) is not Role.AT_FREQUENCY}
        main, rows = parameter_rows(first, result), parameter_rows(rest, result)
        if len(main) > 1:
            self.quantity.setText("Moduli " + main[0].label.partition(" ")[2])
            for figure, shown in zip(self.figures, main, strict=True):
                figure.show_row(shown, shown.label.partition(" ")[0])
        else:
            self.quantity.setText(main[0].label if main else "Viscosity")
            self.figures[0].show_row(main[0] if main else None)
        self.figures[1].setVisible(len(main) > 1)
        self.remark.say(_remark(result, readings))
        notes = readings.warnings
        rejected = readings.analysis and readings.analysis.rejected
        self.count.setText(f"⚠ {shortened(status(result, rejected), 30)}" if result and (notes or rejected) else "")
        self.method.say(headline(result) if result else "")
        self.count.setVisible(bool(self.count.text()))
        self.warnings.say("\n".join([*(f"⚠ {note}" for note in notes), *readings.remarks]))

        while len(self._cells) < len(rows):
            self._cells.append((Label(role="muted"), Label(), Label(role="muted", tip="The 95% interval.")))
            for index, cell in enumerate(self._cells[-1]):
                self._grid.addWidget(cell, len(self._cells), index)
        for index, cells in enumerate(self._cells):
            for cell, text in zip(cells, rows[index] if index < len(rows) else ("",) * 3, strict=False):
                cell.setText(text)
                cell.setVisible(index < len(rows))
            cells[1].setToolTip(tooltip(cells[2].text() and f"95% interval {cells[2].text()}"))
        self._fit()


def _remark(result: Result | None, readings: Readings) -> str:
    if result:
        without_radius = "Give the bead's radius to get the viscosity." if result.conditions.radius is None else ""
        settings = readings.analysis.recipe.settings if readings.analysis else None
        stretch = settings and (settings.start or settings.end)
        return " ".join(
            filter(None, ["From the chosen stretch only." * bool(stretch), without_radius, *findings(result)])
        )
    if readings.is_running:
        return "Analysing…" if readings.is_review else "Waiting for enough frames…"
    if readings.is_review:
        return "" if readings.problem else "The analysis was cancelled."
    return "" if readings.status.outcome else "Press Start to measure the bead in the image."
