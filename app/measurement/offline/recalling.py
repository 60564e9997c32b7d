"""A series' run as an analysis for a report, from its stored result and curves. Nothing is fitted."""

import contextlib
from dataclasses import replace

from .... import analysis as physics
from ....analysis import AnalysisError, Notice
from ...errors import USER_ERRORS, describe
from ...files.series import OTHER_DATA
from ...progress import OnProgress
from ...results.analysed import Analysis
from ...results.plots.curves import spectrum_plot
from ...results.plots.positions import trace_plot
from ...results.plots.stored_curves import plots_of_curves, with_fitted_spectrum
from ...results.recipe import Recipe
from ...results.series import SeriesRun
from .analysing import bare_analysis, stretch_of
from .loading import load


def recalled(run: SeriesRun, progress: OnProgress) -> Analysis:
    """Its file adds the set-up, the trace and the spectrum, if it is still there."""
    from ....analysis import curves as model_free

    assert run.result
    plots = plots_of_curves(run.curves) if run.curves else {}
    analysis = Analysis(run.path, Recipe.of([]), run.result, notes=run.notes, rejected=run.rejected, plots=plots)
    if run.rejected == OTHER_DATA:
        return analysis
    try:
        dataset = load(run.path, progress=progress)
        trajectory = stretch_of(dataset)
    except USER_ERRORS as error:
        message = f"Only what the series stored of this run is shown. {describe(error)}"
        return replace(analysis, remarks=(Notice("file_unread", message),))
    if not (dataset.free_beads or dataset.spoiled):
        plots["trace"] = trace_plot(trajectory.positions, trajectory.rate, dataset.recipe.settings.start or 0.0)
        with contextlib.suppress(AnalysisError):
            spectrum = spectrum_plot(model_free.curves_of(physics.cleaned(trajectory)))
            plots["spectrum"] = with_fitted_spectrum(spectrum, run.curves)
    return replace(bare_analysis(dataset, run.result), plots=plots)
