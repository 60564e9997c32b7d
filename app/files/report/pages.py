"""Text, tables and plots flowing down A4 pages, drawn with matplotlib. Lengths are in points, down from the top."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D

from ...results.plots.description import Plot
from ...results.wording import printable, shortened
from ..figures import LEGEND_ROW, draw, legend_shape
from ..fonts import complete_fonts

WIDTH, HEIGHT, MARGIN = 595.0, 842.0, 50.0
TEXT_WIDTH = WIDTH - 2 * MARGIN
SIZE, LEADING = 8.5, 1.42
PAGE_ROOM = HEIGHT - 2 * MARGIN
PLOT_HEIGHT, SMALL_PLOT_HEIGHT = 174.0, 124.0
INK, FAINT, ALERT = "#000000", "#555555", "#A03C00"


@functools.cache
def _character_width(character: str, bold: bool) -> float:
    font = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(weight="bold" if bold else "normal"))
    )
    font.set_size(100, 72)
    if not font.get_char_index(ord(character)):
        return 1.2
    return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100


def _width(text: str, size: float = SIZE, bold: bool = False) -> float:
    return size * sum(_character_width(character, bold) for character in text)


def wrapped(text: str, width: float, size: float = SIZE, bold: bool = False) -> list[str]:
    """Broken between words, and inside a word that is longer than a line."""
    lines, line = [], ""
    for character in " ".join(printable(text).split()):
        if character != " " and line and _width(line + character, size, bold) > width:
            # A number stays with its unit.
            parts = re.fullmatch(r"(.*\D) (.*)", line) or re.fullmatch(r"(.*) (.*)", line)
            lines.append(parts[1] if parts else line)
            line = parts[2] if parts else ""
        line += character
    return [*lines, line]


class Pages:
    def __init__(self, pdf: PdfPages, footer: str) -> None:
        self._pdf = pdf
        self._footer = footer
        self._figure = Figure((WIDTH / 72, HEIGHT / 72))
        self._y = MARGIN

    def end_page(self) -> None:
        if self._y == MARGIN:
            return
        footer = f"{shortened(self._footer, 70)}  ·  page {self._pdf.get_pagecount() + 1}"
        self._put(footer, MARGIN, HEIGHT - 0.7 * MARGIN, 7, FAINT)
        complete_fonts(self._figure)
        self._pdf.savefig(self._figure)
        self._figure = Figure((WIDTH / 72, HEIGHT / 72))
        self._y = MARGIN

    def keep_room(self, height: float) -> None:
        if self._y + height > HEIGHT - MARGIN:
            self.end_page()

    def height_of(self, write: "Callable[[Pages], None]") -> float:
        draft = _Draft()
        write(draft)
        return draft._y - 2 * MARGIN

    def together(self, write: "Callable[[Pages], None]") -> None:
        """On one page, if it fits on one."""
        self.keep_room(self.height_of(write))
        write(self)

    def heading(self, text: str, size: float = 11, room: float = 60) -> None:
        """`room` is how much of what follows has to fit on the same page."""
        self.keep_room(2.5 * size + room)
        self._y += size if self._y > MARGIN else 0
        self.paragraph(text, size=size, bold=True)

    def paragraph(self, text: str, colour: str = INK, size: float = SIZE, bold: bool = False) -> None:
        for line in wrapped(text, TEXT_WIDTH, size, bold):
            self.keep_room(LEADING * size)
            self._put(line, MARGIN, self._y, size, colour, bold)
            self._y += LEADING * size
        self._y += 4

    def table(self, rows: Sequence[Sequence[str]], headings: Sequence[str] = ()) -> None:
        """Without headings, the first column holds labels. Headings are repeated on every page."""
        gap = 12
        columns = zip(*rows, *([headings] if headings else []), strict=True)
        widths = _shared([max(map(_width, column)) + gap + 1 for column in columns], TEXT_WIDTH + gap)
        colours = [INK if headings or i else FAINT for i in range(len(widths))]

        def cells(row: Sequence[str]) -> list[list[str]]:
            return [wrapped(cell, width - gap) for cell, width in zip(row, widths, strict=True)]

        head = cells(headings) if headings else []
        for number, row in enumerate(map(cells, rows)):
            lines = max(map(len, row)) + (0 if number else max(map(len, head), default=0))
            self.keep_room(min(lines, 8) * LEADING * SIZE + 4)
            if head and (number == 0 or self._y == MARGIN):
                self._row(head, widths, [FAINT] * len(widths))
                self._rule(sum(widths) - gap)
                self._y += 2
            self._row(row, widths, colours)
        self._y += 7

    def plots(self, plots: Sequence[Plot], across: int = 2, height: float | None = None) -> None:
        """A row grows with its longest legend, so that its axes keep their size and stay level."""
        for first in range(0, len(plots), across):
            row = plots[first : first + across]
            legend = LEGEND_ROW * max(1, *(legend_shape(plot)[1] for plot in row))
            below = 52 if any(plot.x.names for plot in row) else 35
            axes = (height or (PLOT_HEIGHT if across < 3 else SMALL_PLOT_HEIGHT)) - 53 - LEGEND_ROW
            self.keep_room(18 + legend + axes + below)
            self._y += 18 + legend + axes
            for index, plot in enumerate(row):
                self._plot(plot, MARGIN + 42 + index * (TEXT_WIDTH / across + 3), TEXT_WIDTH / across - 49, axes)
            self._y += below

    def _plot(self, plot: Plot, left: float, width: float, height: float) -> None:
        draw(plot, self._figure.add_axes((left / WIDTH, 1 - self._y / HEIGHT, width / WIDTH, height / HEIGHT)))

    def _rule(self, width: float) -> None:
        ends = [MARGIN / WIDTH, (MARGIN + width) / WIDTH]
        self._figure.add_artist(Line2D(ends, [1 - self._y / HEIGHT] * 2, color=FAINT, linewidth=0.4))

    def _row(self, cells: list[list[str]], widths: list[float], colours: list[str]) -> None:
        for line in range(max(map(len, cells))):
            self.keep_room(LEADING * SIZE)
            for i, cell in enumerate(cells):
                if line < len(cell) and cell[line]:
                    self._put(cell[line], MARGIN + sum(widths[:i]), self._y, SIZE, colours[i])
            self._y += LEADING * SIZE

    def _put(self, text: str, x: float, top: float, size: float, colour: str, bold: bool = False) -> None:
        weight = "bold" if bold else "normal"
        self._figure.text(x / WIDTH, 1 - (top + size) / HEIGHT, text, size=size, color=colour, weight=weight)


class _Draft(Pages):
    """An endless page on which nothing is drawn, to learn how much room something takes."""

    def __init__(self) -> None:
        self._y = 2 * MARGIN

    def _nothing(self, *_: Any, **__: Any) -> None:
        pass

    keep_room = _plot = _rule = _put = _nothing


def _shared(wanted: list[float], total: float) -> list[float]:
    """Narrow columns get the width that they want, and the wide ones share the rest."""
    widths = list(wanted)
    for rank, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        wider = len(wanted) - rank - 1
        # A number with its interval should stay on one line, at the cost of a long name beside it.
        widths[column] = min(wanted[column], max(total / (wider + 1), min(160, total - 90 * wider)))
        total -= widths[column]
    return widths
