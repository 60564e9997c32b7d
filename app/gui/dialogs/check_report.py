"""The findings of a check, each with its cure."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QGridLayout, QWidget

from ...measurement.check.findings import CheckReport, Grade
from ..widgets.fields import Button
from ..widgets.layout import STRETCH, column, holding, row, scrolling
from ..widgets.text import Label, Paragraph

MARKS = {Grade.FAULT: ("Fault", "bad"), Grade.UNTESTED: ("Not tested", "muted"), Grade.GOOD: ("Good", "good")}
"""In the order in which they are shown."""


class CheckDialog(QDialog):
    def __init__(self, parent: QWidget, report: CheckReport, save_bug_report: Callable[[], None]) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Check of the camera and the computer")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.headline = Paragraph(report.headline, "good" if report.passed else "bad")
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(2, 1)
        findings = sorted(report.findings, key=lambda finding: list(MARKS).index(finding.grade))
        for line, finding in enumerate(findings):
            grid.addWidget(Label(finding.title), line, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(Label(*MARKS[finding.grade]), line, 1, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(Paragraph(finding.text), line, 2)
        grid.setRowStretch(len(findings), 1)
        self.save = Button(
            "Save a bug report…", "With the versions, the camera's features and the log.", save_bug_report
        )
        self.yes = Button("Close", "", self.accept, "primary")
        self.yes.setDefault(True)
        table, buttons = scrolling(holding(grid)), row(self.save, STRETCH, self.yes)
        subject = Paragraph(report.subject, "muted")
        self.setLayout(column(self.headline, subject, table, buttons, grow=table, margin=14, spacing=10))
        self.resize(760, 500)
