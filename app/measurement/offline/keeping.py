"""Recipes that last. They are kept beside the file, never in it."""

from pathlib import Path

from ...files.amendments import amend, read_amendments
from ...files.series import Series, is_series
from ...results.analysed import Analysis
from ...results.recipe import Origin


def keep(analysis: Analysis) -> None:
    """Store the recipe of `analysis`, and give its result to every series that holds its file."""
    path, recipe = analysis.path.resolve(), analysis.recipe
    kept = amend(analysis.path, overrides=recipe.part(Origin.GIVEN, Origin.KEPT), profile=recipe.part(Origin.PROFILE))
    for series in map(Series, filter(is_series, [path.parent, *map(Path, kept.series)])):
        for run in series.runs:
            if run.path.resolve() == path:
                series.add_run(path, run.sample, run.bead, analysis.result)


def add_to_series(analysis: Analysis, series: Series, sample: str, bead: int | None = None) -> None:
    """Its recipe is kept, since a series' report analyses every run again. No `bead` means a new one."""
    keep(analysis)
    if analysis.path.resolve().parent != series.folder:
        amend(analysis.path, series=tuple(dict.fromkeys((*read_amendments(analysis.path).series, str(series.folder)))))
    series.add_run(analysis.path, sample, bead, analysis.result)
