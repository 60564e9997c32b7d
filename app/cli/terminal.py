"""What commands print. Results go to standard output; progress and errors go to standard error."""

import contextlib
import functools
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from ..errors import describe
from ..files.result_json import json_line, result_object
from ..progress import OnProgress, quiet
from ..results import wording

if TYPE_CHECKING:
    from rich.console import Console

    from ...analysis import Notice, Result

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
"""The exit codes."""

_HOW_TO_GIVE = {
    "rate": "Give the frame rate with --rate, such as 500Hz.",
    "rate_of_images": "Give the rate of the images or rows themselves with --rate, and add --rate-of-images.",
    "pixel_size": "Give it with --pixel-size, such as 100nm.",
    "columns": "Name the columns in order with --columns, such as t,x,y; frame and bead are names too, _ skips one.",
    "unit": "Give it with --unit m, mm, um, nm or px.",
    "sheet": "Choose with --sheet.",
    "bead": "Choose with --bead.",
    "bead_at": "Give it with --bead-at, such as 120,85.",
    "drive": "Add --drive stage or --drive trap.",
    "overwrite": "Or replace it with --overwrite.",
}


_SILENT = ContextVar("silent", default=False)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """For Python's calls of a command: nothing is printed, and a warning becomes Python's."""
    before = _SILENT.set(True)
    try:
        yield
    finally:
        _SILENT.reset(before)


def warn(text: str) -> None:
    warnings.warn_explicit(wording.printable(text), UserWarning, "rheotrap", 0)


def console(stderr: bool = False) -> "Console":
    return _console(stderr, _SILENT.get())


@functools.cache
def _console(stderr: bool, silent: bool) -> "Console":
    """Without markup, so that a name such as `[red]` stays text."""
    from rich.console import Console

    if silent:
        return Console(quiet=True, force_terminal=False, force_jupyter=False, markup=False)
    # In a file or a pipe, a table's row stays one line.
    width = None if Console(stderr=stderr).is_terminal else 300
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "") -> None:
    console().print(wording.printable(text), style=style, soft_wrap=True)


def note(text: str, style: str = "") -> None:
    """One line on standard error."""
    if _SILENT.get() and style == "yellow":
        warn(text.removeprefix("Warning: "))
    console(stderr=True).print(wording.printable(text), style=style, soft_wrap=True)


def error_line(error: BaseException) -> str:
    """The cause, and the option that answers it."""
    text = describe(error)
    if option := getattr(error, "option", ""):
        text += " " + _HOW_TO_GIVE.get(option, f"Give it with --{option.replace('_', '-')}.")
        if (suggestion := getattr(error, "suggestion", None)) and suggestion not in text:
            text += f" It may be {suggestion}."
    return text


def note_error(error: BaseException, path: Path | None = None) -> None:
    if _SILENT.get() and path is None:
        raise error
    text = error_line(error)
    note(f"Error: {path}: {text}" if path and path.name not in text else f"Error: {text}", "red")


def exit_as_failed() -> None:
    """After the errors of single files. A caller in Python is given those, and decides for itself."""
    if not _SILENT.get():
        raise typer.Exit(FAILED)


def print_json(result: "Result", **more: Any) -> None:
    print(json_line(more | result_object(result)), flush=True)


def print_table(rows: Iterable[Sequence[str]], headings: Sequence[str] = ()) -> None:
    from rich.table import Table

    rows = [[wording.printable(cell) for cell in row] for row in rows]
    table = Table(box=None, show_header=bool(headings), header_style="dim", padding=(0, 0, 0, 2))
    for heading in headings or [""] * max(map(len, rows), default=0):
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)


def print_warnings(notices: "Iterable[Notice]") -> None:
    for warning in notices:
        say(f"Warning: {warning.message}", "yellow")


def print_result(result: "Result", title: str = "", more_facts: Sequence[tuple[str, str]] = ()) -> None:
    say(f"{title}: {wording.headline(result)}" if title else wording.headline(result), "bold")
    print_table(wording.result_rows(result), wording.PARAMETER_HEADINGS)
    for finding in wording.findings(result):
        say(f"  {finding}", "dim")
    say()
    print_table([*wording.result_facts(result), *more_facts])
    print_warnings(wording.faults(result))


@contextlib.contextmanager
def progress_bar() -> Iterator[OnProgress]:
    """Yields `show(text, fraction)`; a fraction of None means unknown. Silent unless on a terminal."""
    if not console(stderr=True).is_terminal:
        yield quiet
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    # Standard output passes through the bar only when it is the terminal too; JSON in a pipe stays untouched.
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=console().is_terminal) as bar:
        task = bar.add_task("", total=None)

        def show(text: str, fraction: float | None) -> None:
            bar.tasks[0].total = None if fraction is None else 1.0
            bar.update(task, description=wording.printable(text), completed=fraction or 0.0)

        yield show
