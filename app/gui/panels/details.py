"""All that stands behind the answer, as text to read or copy."""

import html
from collections.abc import Iterable, Sequence
from itertools import starmap

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QShowEvent
from PyQt6.QtWidgets import QFrame, QTextEdit

from ...results.wording import (
    PARAMETER_HEADINGS,
    condition_facts,
    findings,
    headline,
    parameter_label,
    parameter_rows,
    result_facts,
)
from ...units import format_estimate, format_value
from ..state.readings import Readings
from ..state.window_state import WindowState
from ..widgets.table import Rows, copy_rows
from ..widgets.throttle import Throttle


class Details(QTextEdit):
    def __init__(self, state: WindowState) -> None:
        super().__init__()
        self._state, self._page = state, ""
        self.setReadOnly(True)
        self.setAcceptDrops(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setPlaceholderText("The parameters, corrections and settings of a result appear here.")
        state.readings_changed.connect(Throttle(self, 0.5, self._refresh).request)

    def keyPressEvent(self, e: QKeyEvent | None) -> None:
        if e and e.matches(QKeySequence.StandardKey.Copy) and not self.textCursor().hasSelection():
            self.copy_all()
        else:
            super().keyPressEvent(e)

    def contextMenuEvent(self, e: QContextMenuEvent | None) -> None:
        if e and (menu := self.createStandardContextMenu()):
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Copy all the tables", self.copy_all)
            menu.popup(e.globalPos())

    def copy_all(self) -> None:
        copy_rows([row for heading, rows in _tables(self._state.readings) if rows for row in ([heading], *rows, [])])

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        bar = self.verticalScrollBar()
        if bar and self.isVisible() and (page := "".join(starmap(_html, _tables(self._state.readings)))) != self._page:
            self._page, position = page, bar.value()
            self.setHtml(page)
            bar.setValue(position)


def _html(heading: str, rows: Iterable[Sequence[str]]) -> str:
    cells = ("".join(f"<td style='padding-right: 12px'>{html.escape(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<p style='margin: 4px 0'><b>{html.escape(heading)}</b></p><table>{body}</table>" if body else ""


def _tables(readings: Readings) -> list[tuple[str, Rows]]:
    result, analysis, rheometer = readings.result, readings.analysis, readings.rheometer
    parts: list[tuple[str, Rows]] = []
    if result:
        parts += [
            (headline(result), [PARAMETER_HEADINGS, *parameter_rows(result.parameters, result)]),
            ("How to read this", [(finding,) for finding in findings(result)]),
            ("Warnings", [(warning,) for warning in readings.warnings]),
            ("The fit", result_facts(result, every_detail=True)),
            ("Settings", condition_facts(result.conditions, analysis.pixel_size if analysis else None)),
        ]
    if analysis:
        ranges = [
            (
                format_value(fit.longest_lag, "s") + (" (best)" if fit.best else ""),
                "; ".join(f"{parameter_label(name)} {format_estimate(e)}" for name, e in fit.parameters.items()),
            )
            for fit in analysis.ranges
        ]
        notes = [("Notes", analysis.notes)] if analysis.notes else []
        parts.append(("Notes on this analysis", [(remark.message,) for remark in analysis.remarks]))
        parts += [("Fitting ranges", ranges), ("The file", [*analysis.provenance.items(), *notes])]
    if rheometer:
        rows = [*(row[:3] for row in parameter_rows(rheometer.fit.stated))]
        parts.append((rheometer.title, rows))
        parts.append(("Rheometer warnings", [(warning.message,) for warning in rheometer.fit.warnings]))
    return parts
