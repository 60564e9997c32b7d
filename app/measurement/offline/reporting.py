"""From files or a series to a report. Every run is analysed anew, so that figures and numbers agree."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...files.output import check_new
from ...files.series import Series, is_series
from ...results.analysed import Analysis, Failure, Request
from ..opening import NO_OVERRIDES, OnProgress, Overrides, quiet
from .analysing import DEFAULT_REQUEST
from .batch import analyse_files
from .series_runs import as_series


def data_files(paths: Sequence[Path]) -> list[Path]:
    """With each series replaced by its runs."""
    files = []
    for path in paths:
        runs = [run.path for run in Series(path).runs] if is_series(path) else [path]
        if not runs:
            raise InputError(f"The series {path} has no runs yet.")
        files += runs
    return files


def write_report(
    paths: Sequence[Path],
    out: Path,
    overrides: Overrides = NO_OVERRIDES,
    request: Request = DEFAULT_REQUEST,
    overwrite: bool = False,
    progress: OnProgress | None = None,
    jobs: int | None = None,
) -> list[Failure]:
    """Returns the runs that could not be analysed and are not rejected. If none could be, nothing is written."""
    from ...files.report.document import save_report

    progress = progress or quiet
    files = list({file.resolve(): file for file in data_files(paths)}.values())
    if out.suffix.lower() != ".pdf":
        raise InputError(f"A report is a PDF file: name it {out.stem}.pdf.")
    check_new(out, overwrite, files)
    request = dataclasses.replace(request, curves=True)
    with contextlib.closing(analyse_files(files, overrides, request, progress, jobs=jobs)) as batch:
        outcomes = list(batch)
    analyses = [outcome for outcome in outcomes if isinstance(outcome, Analysis)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if not analyses:
        raise failures[0].error
    series = as_series(outcomes, paths) if len(files) > 1 or any(map(is_series, paths)) else None
    save_report(analyses, series, failures, out, overwrite, progress)
    rejected = {run.path for run in series.runs if run.rejected} if series else set()
    return [failure for failure in failures if failure.path not in rejected]
