"""From files or a series to a report. A series is reported as it is stored, unless other settings are given."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from ...files.output import check_report
from ...files.series import Series
from ...files.series_folder import is_series
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis, Failure, Request
from ...results.series import SeriesRun
from ..opening import NO_OVERRIDES, Overrides
from .analysing import DEFAULT_REQUEST
from .batch import analyse_files, data_files
from .recalling import recalled
from .series_runs import as_series, complete_curves


def _stored_runs(paths: Sequence[Path], progress: OnProgress, jobs: int | None) -> dict[Path, SeriesRun]:
    """Those of the series among `paths` that have a result, just as the figures and the workbook have them."""
    runs = {}
    for series in map(Series, filter(is_series, paths)):
        complete_curves(series, progress=progress, jobs=jobs)
        runs |= {run.path: run for run in series.contents().runs if run.result}
    return runs


def write_report(
    paths: Sequence[Path],
    out: Path,
    overrides: Overrides = NO_OVERRIDES,
    request: Request = DEFAULT_REQUEST,
    overwrite: bool = False,
    progress: OnProgress = quiet,
    jobs: int | None = None,
) -> list[Failure]:
    """Returns the runs that could not be analysed and are not rejected. If none could be, nothing is written."""
    from ...files.report.document import save_report

    files = list({file.resolve(): file for file in data_files(paths)}.values())
    check_report(out, overwrite, files)
    is_as_stored = not (overrides.said() or overrides.profile or request.rheometer)
    stored = _stored_runs(paths, progress, jobs) if is_as_stored else {}
    others, request = [file for file in files if file not in stored], dataclasses.replace(request, curves=True)
    with contextlib.closing(analyse_files(others, overrides, request, progress, jobs=jobs)) as batch:
        found = dict(zip(others, batch, strict=True))
    for done, run in enumerate(stored.values()):
        found[run.path] = recalled(run, lambda text, _, done=done: progress(text, done / len(stored)))
    outcomes = [found[file] for file in files]
    analyses = [outcome for outcome in outcomes if isinstance(outcome, Analysis)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if not analyses:
        raise failures[0].error
    series = as_series(outcomes, paths) if len(files) > 1 or any(map(is_series, paths)) else None
    if series and stored:
        runs = (dataclasses.replace(r, curves=stored[r.path].curves) if r.path in stored else r for r in series.runs)
        series = dataclasses.replace(series, runs=tuple(runs))
    is_refitted = not is_as_stored and any(map(is_series, paths))
    save_report(analyses, series, failures, out, overwrite, progress, is_refitted)
    rejected = {run.path for run in series.runs if run.rejected} if series else set()
    return [failure for failure in failures if failure.path not in rejected]
