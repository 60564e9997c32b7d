"""All that stands behind the answer, as text to read or copy."""

import html
from collections.abc import Iterable, Sequence

from PyQt6.QtGui import QShowEvent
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

    def showEvent(self, a0: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        bar = self.verticalScrollBar()
        if bar and self.isVisible() and (page := _page(self._state.readings)) != self._page:
            self._page, position = page, bar.value()
            self.setHtml(page)
            bar.setValue(position)


def _table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    cells = ("".join(f"<td style='padding-right: 12px'>{html.escape(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    return f"<p style='margin: 4px 0'><b>{html.escape(heading)}</b></p><table>{body}</table>" if body else ""


def _page(readings: Readings) -> str:
    result, analysis, rheometer = readings.result, readings.analysis, readings.rheometer
    parts = []
    if result:
        parts += [
            _table(headline(result), [PARAMETER_HEADINGS, *parameter_rows(result.parameters, result)]),
            _table("How to read this", [(finding,) for finding in findings(result)]),
            _table("Warnings", [(warning,) for warning in readings.warnings]),
            _table("The fit", result_facts(result)),
            _table("Settings", condition_facts(result.conditions, analysis.pixel_size if analysis else None)),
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
        parts.append(_table("Notes on this analysis", [(remark.message,) for remark in analysis.remarks]))
        parts += [_table("Fitting ranges", ranges), _table("The file", [*analysis.provenance.items(), *notes])]
    if rheometer:
        rows = [*(row[:3] for row in parameter_rows(rheometer.fit.stated))]
        parts.append(_table(rheometer.title, rows))
        parts.append(_table("Rheometer warnings", [(warning.message,) for warning in rheometer.fit.warnings]))
    return "".join(parts)
