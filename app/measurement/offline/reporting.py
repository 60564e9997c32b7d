"""From files or a series to a report. Every run is analysed anew, so that figures and numbers agree."""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError
from ...files.output import check_new
from ...files.series import Series, is_series
from ...results.analysed import Analysis, Failure, Request
from ...results.series import Sample, SeriesContents, SeriesRun
from ..opening import NO_OVERRIDES, OnProgress, Overrides, quiet
from .analysing import DEFAULT_REQUEST
from .batch import analyse_files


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
    series = _as_series(outcomes, paths) if len(files) > 1 else None
    save_report(analyses, series, failures, out, overwrite, progress)
    rejected = {run.path for run in series.runs if run.rejected} if series else set()
    return [failure for failure in failures if failure.path not in rejected]


def _as_series(outcomes: Sequence[Analysis | Failure], named: Sequence[Path]) -> SeriesContents:
    """A file keeps its sample and bead from a series that is named, or that it lies in. Any other is a sample."""
    folders = filter(is_series, [*named, *(outcome.path.resolve().parent for outcome in outcomes)])
    stored = list({series.folder: series for series in map(Series, dict.fromkeys(folders))}.values())
    if len({series.concentration_unit for series in stored}) > 1:
        raise InputError("These series give their concentrations in different units. Report them one by one.")
    places: dict[Path, tuple[Sample, SeriesRun]] = {}
    for series in stored:
        # Bead 1 of two series' "water" is two beads, so samples of different series stay apart.
        suffix = f" ({series.name})" * (len(stored) > 1)
        by_name = {sample.name: dataclasses.replace(sample, name=sample.name + suffix) for sample in series.samples}
        places |= {run.path.resolve(): (by_name[run.sample], run) for run in series.runs}

    stems = [outcome.path.stem for outcome in outcomes]
    samples, runs = {}, []
    for outcome in outcomes:
        path = outcome.path
        result = outcome.result if isinstance(outcome, Analysis) else None
        if place := places.get(path.resolve()):
            sample, run = place
        else:
            sample = Sample(path.stem if stems.count(path.stem) == 1 else str(path))
            run = SeriesRun(path, sample.name, 1, None)
            if isinstance(outcome, Analysis):
                run = dataclasses.replace(run, notes=outcome.notes, rejected=outcome.rejected)
        samples[sample.name] = sample
        runs.append(dataclasses.replace(run, path=path, sample=sample.name, result=result))
    name = ", ".join(series.name for series in stored) or f"{len(runs)} runs"
    return SeriesContents(name, stored[0].concentration_unit if stored else "", tuple(samples.values()), tuple(runs))
