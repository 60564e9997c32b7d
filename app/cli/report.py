"""`rheotrap report`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import inputs, options
from .terminal import exit_as_failed, note_error, progress_bar, say

if TYPE_CHECKING:
    from ..measurement.offline import Failure, Overrides


@options.including(settings=inputs.known_settings)
def report(
    files: inputs.Files,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report to write.", metavar="OUT.pdf")],
    settings: "Callable[[], Overrides]",
    rheometer: inputs.Rheometer = None,
    overwrite: options.Overwrite = False,
    jobs: inputs.Jobs = None,
) -> "list[Failure]":
    """Write a PDF with the figures, results, settings and methods of a run or a series."""
    from ..measurement.offline import Request, write_report

    request, overrides = Request(rheometer=rheometer), settings()
    with progress_bar() as show:
        failures = write_report(inputs.expanded(files), output, overrides, request, overwrite, show, jobs)
    for failure in failures:
        note_error(failure.error, failure.path)
    say(f"Wrote {output}")
    if failures:
        exit_as_failed()
    return failures
