"""Corrections that last: a wrong radius or pixel size is put right beside the file, never in it."""

from ...files.amendments import amend, read_amendments
from ...files.series import Series, is_series
from .analysing import Analysis, Request, analyse_file
from .loading import Overrides


def keep(analysis: Analysis, overrides: Overrides) -> None:
    """Store the settings that `analysis` was made with, and bring the series that holds its file up to date."""
    path = analysis.path
    amend(path, overrides=overrides.over(read_amendments(path).overrides))
    if is_series(path.parent):
        series = Series(path.parent)
        for run in series.runs:
            if run.path.resolve() == path.resolve():
                whole = analysis if analysis.request == Request() else analyse_file(path)
                series.add_run(path, run.sample, run.bead, whole.result)
