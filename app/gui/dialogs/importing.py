"""Asks for what a video or a table does not say about itself. Nothing is guessed."""

import contextlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtWidgets import QWidget

from ....analysis import Conditions
from ... import units
from ...errors import InputError, MissingInput, describe
from ...measurement.opening import Kind
from ...results.wording import shortened
from ..state.window_state import WindowState
from ..widgets.fields import Button, Check, Choice, QuantityField
from ..widgets.layout import Form, row
from ..widgets.table import TableView
from .question import Question

if TYPE_CHECKING:
    from ...files.tables import TablePreview

ROLES = [("(not used)", "_"), ("x", "x"), ("y", "y"), ("time", "t"), ("frame", "frame"), ("bead", "bead")]
ROLES += [(f"{mover} {axis}", f"{mover}_{axis}") for mover in ("stage", "trap", "reference") for axis in "xy"]
UNITS = [("Choose…", None), ("m", "m"), ("mm", "mm"), ("µm", "um"), ("nm", "nm"), ("pixels", "px")]
TIME_UNITS = [("Choose…", None), ("s", "s"), ("ms", "ms"), ("µs", "us"), ("ns", "ns"), ("minutes", "min")]
MOST_COLUMNS = 64
MOST_LAYOUTS = 50


class _FileQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, text: str, no: str, rate_if_empty: str) -> None:
        self._review = review = state.review
        assert review.file
        super().__init__(parent, shortened(review.file.path.name, 80), text, "Analyse", no)
        self.rate = QuantityField(units.RATE, "Hz", "The rate at which the camera filmed.", empty=rate_if_empty)
        self.pixel_size = QuantityField(units.LENGTH, "nm", "The size of a pixel in the sample.")
        self.radius = QuantityField(
            units.LENGTH,
            "µm",
            "Half the bead's diameter. Without it there is a drag, and no viscosity.",
            empty="unknown",
        )
        self.temperature = QuantityField(units.TEMPERATURE, "°C", "Of the sample.", empty="22 assumed")
        self.free = Check("Free beads, without a trap", "Link all the beads, and take out their common drift.")
        self.free.setChecked(bool(review.settings.free_beads))
        self._fields = {name: getattr(self, name) for name in ("rate", "pixel_size", "radius", "temperature")}
        for name, field in self._fields.items():
            field.show_value(getattr(review.settings, name))
        self._bead_rows = ("Bead radius", self.radius), ("Temperature", self.temperature), ("", self.free)

    def _submit(self, **more: Any) -> None:
        Conditions(radius=self.radius.value, temperature=self.temperature.value)  # refuses a wrong unit
        given = {name: field.value for name, field in self._fields.items()}
        if (free := self.free.isChecked()) != bool(self._review.settings.free_beads):
            given |= {"free_beads": free, "method": None, "two_step": None}
        self._review.change(**given, **more)


class VideoQuestion(_FileQuestion):
    def __init__(self, parent: QWidget, state: WindowState) -> None:
        assert state.review.file
        assert state.review.file.info
        self._info = info = state.review.file.info
        text = "Give the size of a pixel in the sample."
        if info.rate is None:
            text = (
                "At what rate was this video filmed? Its header may hold only a playback rate, "
                "and every viscosity scales with the rate."
            )
        self._step = state.review.file.video.numbering_step if state.review.file.video else 1
        if self._step > 1:
            text = (
                f"These images are numbered in steps of {self._step:,}. At what rate do the images themselves follow? "
                f"If one frame in {self._step:,} was kept, that is the camera's rate divided by {self._step:,}."
            )
        super().__init__(parent, state, text, "Only play it", f"{info.rate:.6g}" if info.rate else "")
        offered = units.format_value(info.playback_rate, "Hz", 5)
        self.header = Button(f"Use the header's {offered}", "Only if you know that it is the true rate.", self._offer)
        self.rate.setAccessibleName("Frame rate")
        self.lay_out(
            Form("", ("Frame rate", row(self.rate, self.header)), ("Pixel size", self.pixel_size), *self._bead_rows)
        )
        self.header.setVisible(info.playback_rate is not None and info.rate is None)
        self.pixel_size.show_value(self.pixel_size.value or info.pixel_size)
        self.no.clicked.connect(lambda: state.player.is_playing or state.player.toggle())
        (self.pixel_size if info.rate else self.rate).setFocus()

    def answer(self) -> None:
        if not (self.rate.value or self._info.rate):
            raise InputError("Give the true frame rate.")
        if not self.pixel_size.value:
            raise InputError("Give the size of a pixel.")
        self._submit(rate_of_images=self._step > 1 or None)

    def _offer(self) -> None:
        self.rate.show_value(self._info.playback_rate)


class TableQuestion(_FileQuestion):
    def __init__(
        self, parent: QWidget, state: WindowState, preview: "TablePreview", question: MissingInput | None
    ) -> None:
        reason = describe(question) + " " if question else ""
        text = f"{reason}Say what each column holds, and in which unit."
        self._asks_rate_of_rows = question is not None and question.option == "rate_of_images"
        if self._asks_rate_of_rows:
            text = f"{reason}Give the rate at which the rows themselves follow."
        super().__init__(parent, state, text, "Cancel", "from the times")
        self._state, self._must_name_columns = state, question is not None and question.option == "columns"
        given = state.review.settings
        self.table = TableView(fill=False)
        self.table.setMinimumSize(600, 190)
        self.roles: list[Choice] = []
        self.sheet = Choice(((name, name) for name in preview.sheets), "The sheet or variable.", self._turn_to)
        self.sheet.show_value(preview.sheet)
        self.unit = Choice(UNITS, "The unit of the positions.", lambda _: self._enable())
        self.time_unit = Choice(TIME_UNITS, "The unit of the times.")
        self.bead = Choice([], "The bead to analyse.")
        self._form = Form(
            "",
            ("Sheet", self.sheet),
            ("Bead", self.bead),
            ("Positions in", self.unit),
            ("Pixel size", self.pixel_size),
            ("Times in", self.time_unit),
            ("Frame rate", self.rate),
        )
        self._form.show_row(self.sheet, len(preview.sheets) > 1)
        self.lay_out(self.table, row(self._form, Form("", *self._bead_rows), spacing=18), grow=self.table)
        self._show(preview)
        self.bead.show_value(given.bead)
        self.unit.show_value(given.unit or preview.unit)
        self.free.clicked.connect(self._enable)
        seen = state.preferences.get_json("layouts", {}).get(self._layout())
        if question and seen and not self._asks_rate_of_rows:
            with contextlib.suppress(KeyError, TypeError, ValueError):  # edited by hand
                self._fill_in(seen)
        self._enable()

    def _layout(self) -> str:
        assert self._review.file
        return "|".join([self._review.file.path.suffix.lower(), *self._preview.headings[:MOST_COLUMNS]])

    def _fill_in(self, seen: dict[str, Any]) -> None:
        """It is only offered, since two files can look alike and differ in their unit or their rate."""
        for choice, role in zip(self.roles, seen["roles"], strict=True):
            choice.show_value(role)
        self.unit.show_value(self.unit.value or seen["unit"])
        self.time_unit.show_value(seen["time_unit"])
        self._roles_changed()
        for name, field in self._fields.items():
            field.show_value(field.value or seen[name])
        self.text.say(f"This is filled in as for {shortened(seen['file'], 60)}, which has the same columns. Check it.")

    def _remember(self) -> None:
        assert self._review.file
        seen = {"file": self._review.file.path.name, "roles": [choice.value for choice in self.roles]}
        seen |= {name: getattr(self, name).value for name in ("unit", "time_unit", *self._fields)}
        others = [item for item in self._state.preferences.get_json("layouts", {}).items() if item[0] != self._layout()]
        self._state.preferences.set_json("layouts", dict([*others, (self._layout(), seen)][-MOST_LAYOUTS:]))

    def answer(self) -> None:
        roles = tuple(choice.value for choice in self.roles) + self._preview.roles[MOST_COLUMNS:]
        if not {"x", "y"} & set(roles):
            raise InputError("Choose the column that holds x.")
        if self.unit.value is None:
            raise InputError("Choose the unit of the positions.")
        if self.unit.value == "px" and not self.pixel_size.value:
            raise InputError("Give the size of a pixel.")
        if "t" not in roles and not self.rate.value:
            raise InputError("Choose the column of the times, or give the frame rate.")
        time_unit = self.time_unit.value
        if "t" in roles and not (time_unit or self.rate.value):
            raise InputError("Choose the unit of the times, or give the frame rate.")
        # What the file says for itself is left to it, so that a unit or a bead's name in a heading still counts.
        same_beads = roles == self._preview.roles and not self._must_name_columns
        is_own = same_beads and time_unit == self._stated_time_unit()
        named = (f"t_{time_unit}" if role == "t" and time_unit else role for role in roles)
        self._submit(
            columns=self._review.settings.columns if is_own else ",".join(named),
            unit=None if self.unit.value == self._preview.unit else self.unit.value,
            bead=self.bead.value if same_beads and self.bead.count() > 1 and not self.free.isChecked() else None,
            sheet=self.sheet.value if self.sheet.count() > 1 else None,
            rate_of_images=self._asks_rate_of_rows or self._review.settings.rate_of_images,
        )
        self._remember()

    def _stated_time_unit(self) -> str | None:
        units = zip(self.roles, self._preview.time_units, strict=False)
        return next((unit for choice, unit in units if choice.value == "t"), None)

    def _roles_changed(self) -> None:
        self.time_unit.setEnabled(any(choice.value == "t" for choice in self.roles))
        self.time_unit.show_value(self._stated_time_unit() or self.time_unit.value)

    def _enable(self) -> None:
        self.pixel_size.setEnabled(self.unit.value == "px")
        self.bead.setEnabled(not self.free.isChecked())

    def _turn_to(self, sheet: str) -> None:
        file = self._review.file
        assert file
        task = self._state.tasks.run(
            lambda _: preview_of(self._state, sheet=sheet, columns=None),
            self._show,
            otherwise=lambda error: self.problem.say(describe(error)),
        )
        self.finished.connect(lambda: self._state.tasks.cancel(task))

    def _show(self, preview: "TablePreview") -> None:
        self._preview = preview
        headings = [heading or f"Column {n}" for n, heading in enumerate(preview.headings[:MOST_COLUMNS], 1)]
        self.table.show_rows(headings, [("",) * len(headings), *preview.rows])
        self.table.setRowHeight(0, self.unit.sizeHint().height() + 2)
        self.roles = [Choice(ROLES, "What this column holds.", lambda _: self._roles_changed()) for _ in headings]
        for index, (choice, role) in enumerate(zip(self.roles, preview.roles, strict=False)):
            choice.show_value(role)
            self.table.setColumnWidth(index, max(self.table.columnWidth(index), 110))
            self.table.setIndexWidget(self.table.cells.index(0, index), choice)
        self.bead.offer((name, name) for name in preview.beads)
        self._form.show_row(self.bead, len(preview.beads) > 1)
        self.unit.show_value(preview.unit)
        self._roles_changed()


class StackQuestion(Question):
    def __init__(self, parent: QWidget, state: WindowState, path: Path, names: Sequence[str]) -> None:
        text = "This file holds several films, such as stage positions or channels. Which one shows the bead?"
        super().__init__(parent, shortened(path.name, 80), text, "Open")
        self._review, self._path = state.review, path
        self.stack = Choice(((name, name) for name in names), "The film to open.")
        self.lay_out(Form("", ("Film", self.stack)))

    def answer(self) -> None:
        self._review.open(self._path, self.stack.value)


def preview_of(state: WindowState, **changes: Any) -> "TablePreview":
    """Of the table under review. Blocks."""
    from ...files.tables import TableOptions, preview

    assert state.review.file
    given = {option.name: getattr(state.review.settings, option.name) for option in fields(TableOptions)}
    return preview(state.review.file.path, TableOptions(**given | {"bead": None} | changes))


def ask_about_file(parent: QWidget, state: WindowState, question: MissingInput | None = None) -> None:
    file = state.review.file
    if file and file.kind is Kind.VIDEO:
        VideoQuestion(parent, state).open()
    elif file and file.kind is Kind.TABLE:

        def show(preview: "TablePreview") -> None:
            if state.review.file is file:
                TableQuestion(parent, state, preview, question).open()

        state.tasks.run(lambda _: preview_of(state), show, f"Reading {file.path.name}")
