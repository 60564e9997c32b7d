"""Analyses as the runs of a series."""

import contextlib
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from .... import analysis as physics
from ....analysis import AnalysisError, Result
from ...errors import USER_ERRORS
from ...files.recording.recognition import journal_folder
from ...files.series import Series
from ...files.series_folder import IMPORTED, is_series
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis, Failure, Request
from ...results.series import Sample, SeriesContents, SeriesRun, TrendAxes, spelled_alike
from ...results.series_beads import disagree
from ...results.series_curves import RunCurves
from ..opening import NO_OVERRIDES
from .batch import analyse_files
from .loading import load

WITH_CURVES = Request(curves=True)


def curves_of(analysis: Analysis, stored: Result | None = None) -> RunCurves:
    """Of an analysis that was asked for its curves. They are marked if it is at odds with the `stored` result."""
    now = analysis.result
    curves = RunCurves.of(analysis.moduli, analysis.msd, analysis.curves and analysis.curves.spectrum, now)
    if stored is None:
        return curves
    same_data = math.isclose(stored.samples, now.samples, rel_tol=0.02)
    return replace(curves, outdated=stored.model != now.model or not same_data or disagree(stored, now))


def curves_of_recording(path: Path, result: Result) -> RunCurves | None:
    """Of a run that has just ended, without fitting it again. `None` leaves them for later."""
    from ....analysis import curves as model_free

    with contextlib.suppress(AnalysisError, *USER_ERRORS):
        curves = model_free.curves_of(physics.cleaned(load(path).trajectory))
        return RunCurves.of(result.moduli, curves.msd, curves.spectrum, result)
    return None


def lacking_curves(series: SeriesContents) -> list[Path]:
    """The runs that count and have none, but for those that are being recorded."""
    lacking = (run for run in series.runs if run.curves is None and run.rejected is None)
    return [run.path for run in lacking if run.result or (run.path.exists() and not journal_folder(run.path).exists())]


def complete_curves(
    series: Series, paths: Collection[Path] | None = None, progress: OnProgress = quiet, jobs: int | None = None
) -> list[Failure]:
    """Compute the curves that are missing. A stored result stays as it is: it may have been published."""
    contents = series.contents()
    wanted = [path for path in lacking_curves(contents) if paths is None or path in paths]
    results = {run.path: run.result for run in contents.runs}
    entries, failures = {series.folder / entry.file: entry for entry in series.index().runs}, []
    with contextlib.closing(analyse_files(wanted, NO_OVERRIDES, WITH_CURVES, progress, jobs=jobs)) as batch:
        for path, outcome in zip(wanted, batch, strict=True):
            entry, stored = entries[path], results[path]
            if isinstance(outcome, Failure):
                failures.append(outcome)
            elif stored is None:
                series.add_run(path, entry.sample, entry.bead, outcome.result, curves_of(outcome))
            else:
                series.save_curves(entry.file, entry.result, curves_of(outcome, stored))
    return failures


def _home_of(path: Path) -> Path:
    """The folder of the series that a file would belong to by its place."""
    return next((folder.parent for folder in path.parents[:2] if folder.name == IMPORTED), path.parent)


def as_series(outcomes: Sequence[Analysis | Failure], named: Sequence[Path]) -> SeriesContents:
    """A file keeps its sample and bead from a series that is named, or that it lies in. Any other is a sample."""
    folders = filter(is_series, [*named, *(_home_of(outcome.path.resolve()) for outcome in outcomes)])
    stored = list({series.folder: series for series in map(Series, dict.fromkeys(folders))}.values())
    places: dict[Path, tuple[Sample, SeriesRun]] = {}
    known: dict[str, Sample] = {}
    for series in stored:
        # Bead 1 of two series' "water" is two beads, so samples of different series stay apart.
        suffix = f" ({series.name})" * (len(stored) > 1)
        by_name = {sample.name: replace(sample, name=sample.name + suffix) for sample in series.samples}
        places |= {run.path.resolve(): (by_name[run.sample], run) for run in series.runs}
        known |= {sample.name: sample for sample in by_name.values()}

    stems, runs = [outcome.path.stem for outcome in outcomes], []
    for outcome in outcomes:
        path = outcome.path
        if place := places.get(path.resolve()):
            sample, run = place
        else:
            sample = Sample(path.stem if stems.count(path.stem) == 1 and path.stem not in known else str(path))
            known[sample.name], run = sample, SeriesRun(path, sample.name, 1, None)
            if isinstance(outcome, Analysis):
                run = replace(run, notes=outcome.notes, rejected=outcome.rejected)
        result, curves = (
            (outcome.result, curves_of(outcome, run.result)) if isinstance(outcome, Analysis) else (None, None)
        )
        runs.append(replace(run, path=path, sample=sample.name, result=result, curves=curves))
    used = {run.sample for run in runs}
    samples = spelled_alike(tuple(sample for name, sample in known.items() if name in used))
    title = ", ".join(series.name for series in stored) or f"{len(runs)} runs"
    return SeriesContents(title, samples, tuple(runs), stored[0].index().axes if stored else TrendAxes())
