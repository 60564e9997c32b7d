"""A dialog that stays open until its answer is usable."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget

from ...errors import USER_ERRORS, InputError, describe
from ..widgets.fields import Button, TextField, commit_fields
from ..widgets.layout import STRETCH, Part, column, row
from ..widgets.text import Paragraph


class Question(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str, yes: str, no: str = "Cancel") -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        self.text, self.problem = Paragraph(text), Paragraph(role="bad")
        self.yes, self.no = Button(yes, "", self._confirm, "primary"), Button(no, "", self.reject)
        self.yes.setDefault(True)

    def lay_out(self, *parts: Part, grow: Part = None) -> None:
        buttons = row(STRETCH, self.no, self.yes)
        self.setLayout(column(self.text, *parts, self.problem, buttons, grow=grow, margin=14, spacing=10))

    def answer(self) -> None:
        """Act on the answer, or raise to say what is wrong with it."""
        raise NotImplementedError

    def _confirm(self) -> None:
        try:
            commit_fields(self)
            self.answer()
        except USER_ERRORS as error:
            self.problem.say(describe(error))
        else:
            self.accept()


class TextQuestion(Question):
    def __init__(
        self, parent: QWidget, title: str, text: str, yes: str, then: Callable[[str], object], given: str = ""
    ) -> None:
        super().__init__(parent, title, text, yes)
        self.field, self._then = TextField(""), then
        self.field.setText(given)
        self.lay_out(self.field)
        self.field.setFocus()

    def answer(self) -> None:
        if not self.field.text().strip():
            raise InputError("Write something first.")
        self._then(self.field.text().strip())
