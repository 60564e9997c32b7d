"""Controls. Each takes its tooltip, and reports only what the user did, never what the program filled in."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from PyQt6.QtCore import QPoint
from PyQt6.QtGui import QAction, QWheelEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton, QToolButton, QToolTip, QWidget

from ... import units
from ...errors import USER_ERRORS, InputError, describe
from .text import set_role, tooltip

Receiver = Callable[[Any], object]


def _ignore(_value: object) -> None:
    pass


class Button(QPushButton):
    def __init__(self, text: str, tip: str, pressed: Callable[[], object], role: str = "") -> None:
        super().__init__(text)
        self.setToolTip(tooltip(tip))
        self.setProperty("role", role)
        self.setAutoDefault(False)
        self.clicked.connect(lambda: pressed())


class FlatButton(QToolButton):
    def __init__(self, text: str, tip: str, pressed: Callable[[], object]) -> None:
        super().__init__()
        self.setText(text)
        self.setToolTip(tooltip(tip))
        self.setAutoRaise(True)
        self.clicked.connect(lambda: pressed())


class ActionButton(Button):
    """Does what a menu entry does, and follows its text and state."""

    def __init__(self, action: QAction, role: str = "") -> None:
        super().__init__("", "", action.trigger, role)
        self._action = action
        action.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setText(self._action.iconText())
        self.setToolTip(self._action.toolTip())
        self.setEnabled(self._action.isEnabled())


class Check(QCheckBox):
    def __init__(self, text: str, tip: str, changed: Receiver = _ignore) -> None:
        super().__init__(text)
        self.setToolTip(tooltip(tip))
        self.clicked.connect(changed)


class Choice(QComboBox):
    """A list of (text, value)."""

    def __init__(self, options: Iterable[tuple[str, Any]], tip: str, changed: Receiver = _ignore) -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        self.setToolTip(tooltip(tip))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.offer(options)
        self.activated.connect(lambda _: changed(self.value))

    @property
    def value(self) -> Any:
        return self._options[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def offer(self, options: Iterable[tuple[str, Any]]) -> None:
        """Replace the list, keeping the choice if it is still there."""
        options, chosen = list(options), [self.value] if self._options else []
        if options != self._options:
            self.clear()
            self._options = options
            self.addItems(text for text, _ in options)
            for value in chosen:
                self.show_value(value)

    def show_value(self, value: Any) -> None:
        values = [each for _, each in self._options]
        if value in values:
            self.setCurrentIndex(values.index(value))

    def wheelEvent(self, e: QWheelEvent | None) -> None:
        # Scrolling a page must not change the setting that passes under the pointer.
        if e:
            e.ignore()


class TextField(QLineEdit):
    """If the receiver refuses a value, the field keeps the text, turns red and says why."""

    def __init__(self, tip: str, changed: Receiver = _ignore, empty: str = "") -> None:
        super().__init__()
        self.problem = ""
        self._tip, self._changed = tip, changed
        self.setToolTip(tooltip(tip))
        self.setPlaceholderText(empty)
        self.setAcceptDrops(False)  # A file that is dropped here is for the window to open.
        self.editingFinished.connect(self.commit)

    def commit(self) -> None:
        if not self.isModified():
            return
        self.setModified(False)
        self._complain("")
        try:
            self._accept(self.text().strip())
        except USER_ERRORS as error:
            self._complain(describe(error))
            QToolTip.showText(self.mapToGlobal(QPoint(0, self.height() // 2)), self.toolTip(), self)

    def show_text(self, text: str) -> None:
        """Leaves alone what the user is typing, or has yet to put right."""
        if not self.isModified() and not self.problem and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)

    def forget(self) -> None:
        """Drop what was typed and not accepted."""
        self.setModified(False)
        self._complain("")

    def _accept(self, text: str) -> None:
        self._changed(text)

    def _complain(self, problem: str) -> None:
        self.problem = problem
        self.setToolTip(tooltip(problem or self._tip))
        set_role(self, "bad" if problem else "")


class QuantityField(TextField):
    """A value in SI units, or None when empty. A bare number is read in `unit`, and shown again with it."""

    def __init__(
        self, kind: units.Kind, unit: str, tip: str, changed: Receiver = _ignore, empty: str = "", zero: bool = False
    ) -> None:
        super().__init__(tip, changed, f"{empty} ({unit})" if empty and unit else empty or unit)
        self.value: Any = None
        self._kind, self._unit, self._zero = kind, unit, zero

    def show_value(self, value: Any) -> None:
        self.value = value
        self.show_text("" if value is None else self._written(value))

    def show_default(self, value: Any) -> None:
        """In grey, while the field is empty."""
        self.setPlaceholderText(self._unit if value is None else self._written(value))

    def _written(self, value: Any) -> str:
        if self._kind is units.FRACTION:
            return units.format_percent(value, 3)
        if self._kind.is_difference or not self._kind.unit:
            return f"{units.format_number(value, 5)} {self._unit}".strip()
        return units.format_value(value, self._kind.unit, 5)

    def _read(self, text: str) -> Any:
        if not self._kind.unit and self._kind is not units.FRACTION:
            text = text.removesuffix(self._unit)
        elif re.fullmatch(r"[-+\d.,eE]+", text):
            text += self._unit
        value = units.parse(text, self._kind)
        if value < 0 or (value == 0 and not self._zero):
            raise InputError(f"The {self._kind.name} must be {'zero or more' if self._zero else 'positive'}.")
        return value

    def _accept(self, text: str) -> None:
        value = self._read(text) if text else None
        before = self.value
        self.show_value(value)
        try:
            self._changed(value)
        except USER_ERRORS:
            self.value = before
            raise


class StiffnessField(QuantityField):
    """One value for both axes, or `x; y`. Zero is a bead without a trap."""

    def __init__(self, tip: str, changed: Receiver = _ignore, empty: str = "") -> None:
        tip = f"{tip} Write 4; 3 for x and y, and 0 for a bead without a trap."
        super().__init__(units.STIFFNESS, "µN/m", tip, changed, empty, zero=True)

    def _written(self, value: Any) -> str:
        return "; ".join(map(super()._written, value if isinstance(value, tuple) else (value,)))

    def _read(self, text: str) -> Any:
        x, *y = map(super()._read, map(str.strip, re.split(r";|(?<=m)\s*,", text, maxsplit=1)))
        return (x, *y) if y else x


class BandField(QuantityField):
    """Two frequencies, as in `10 to 100 rad/s`."""

    def __init__(self, tip: str, changed: Receiver = _ignore) -> None:
        super().__init__(units.FREQUENCY, "rad/s", tip, changed)

    def _written(self, value: Any) -> str:
        return units.format_band(value)

    def _read(self, text: str) -> Any:
        return units.parse_band(text + self._unit * text[-1].isdigit())


class Fold(FlatButton):
    """Keeps the controls that few people need out of sight until they are asked for."""

    def __init__(self, text: str, content: QWidget) -> None:
        super().__init__(text, "Show or hide the settings that few runs need.", lambda: self.open(not self.is_open))
        self._text, self._content = text, content
        self.open(False)

    def open(self, wanted: bool) -> None:
        self.is_open = wanted
        self.setText(f"{'▾' if wanted else '▸'} {self._text}")
        self._content.setVisible(wanted)


def commit_fields(parent: QWidget) -> None:
    """Take in what is being typed, since a shortcut does not end an edit. Raises if a field is in error."""
    for field in parent.findChildren(TextField):
        field.commit()
        if field.problem and field.isEnabled():
            raise InputError(f"{field.accessibleName() or 'A field'}: {field.problem}")
