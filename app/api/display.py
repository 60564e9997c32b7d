"""One short table, as text in a console and as HTML in a notebook."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from ..results.wording import printable

MOST_ROWS = 30


@dataclass(frozen=True)
class Display:
    title: str
    rows: Sequence[Sequence[str]] = ()
    """The first holds the headings."""
    notes: Sequence[str] = ()


class Displayed:
    def _display(self) -> Display:
        raise NotImplementedError

    def _shortened(self) -> tuple[str, list[list[str]], list[str]]:
        shown = self._display()
        more = [f"… and {len(shown.rows) - MOST_ROWS:,} more: see to_frame()."] * (len(shown.rows) > MOST_ROWS)
        rows = [list(map(printable, row)) for row in shown.rows[:MOST_ROWS]]
        return printable(shown.title), rows, list(map(printable, [*more, *shown.notes]))

    def __repr__(self) -> str:
        title, rows, notes = self._shortened()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([title, *lines, *notes])

    def _repr_html_(self) -> str:
        def tagged(tag: str, *texts: str) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        title, rows, notes = self._shortened()
        table = "".join(f"<tr>{tagged('td' if number else 'th', *row)}</tr>" for number, row in enumerate(rows))
        # The classes keep a notebook from reading the dollar signs in a name as a formula.
        content = f"{tagged('b', title)}<table>{table}</table>{tagged('p', *notes)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{content}</div>'
