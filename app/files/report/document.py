"""What a report holds, and in which order."""

import datetime
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages

from ...results import wording
from ...results.analysed import Analysis, Failure
from ...results.answer import answer_text
from ...results.plots.series import series_plot
from ...results.series import SeriesContents, SeriesRun
from ...results.series_statistics import SampleSummary, parameter_names, summarise
from ...units import format_estimate, format_percent
from ..figures import figure_style
from ..output import new_file
from .methods import BAYESIAN_PAPER, LEARNING_PAPER, methods_paragraph
from .pages import ALERT, FAINT, PLOT_HEIGHT, Pages

_PLOTS_IN_A_SERIES = ("trace", "msd", "spectrum", "moduli", "timeline")
_SCATTER = (
    "The SD of beads is the scatter that was seen between a sample's beads. The fit error is the SD that the fits "
    "alone would give them; it is the pale bar."
)
_STATISTICS = (
    "Runs of one bead are combined by their precision, and every bead counts the same in a sample's mean. The mean's "
    "interval is Student's, from the scatter between beads, and never narrower than the fits allow; with one bead it "
    "is the fit's alone. Rejected runs are listed but not used."
)


def save_report(
    analyses: Sequence[Analysis],
    series: SeriesContents | None,
    failures: Sequence[Failure],
    path: Path,
    overwrite: bool,
    progress: Callable[[str, float | None], None],
) -> None:
    title = series.name if series else analyses[0].path.name
    software = f"rheotrap {version('rheotrap')}"
    metadata = {"Title": title, "Creator": software}
    with new_file(path, overwrite) as temporary, figure_style(), PdfPages(temporary, metadata=metadata) as pdf:
        progress("Drawing the report", 0.0)
        pages = Pages(pdf, title)
        pages.heading(title, 16)
        pages.paragraph(f"Microrheology report, {datetime.date.today().isoformat()}, {software}", FAINT)
        if series:
            _samples(pages, series)
            _runs(pages, series, failures)
            _methods(pages, [a for a in analyses if not a.rejected] or analyses, software, _STATISTICS)
            runs = {run.path: run for run in series.runs}
            for done, analysis in enumerate(analyses):
                progress(f"Drawing {analysis.path.name}", done / len(analyses))
                _run_of_a_series(pages, analysis, runs[analysis.path])
        else:
            _results(pages, analyses[0])
            _methods(pages, analyses, software)
            if analyses[0].plots:
                pages.heading("Figures", room=PLOT_HEIGHT + 30)
                pages.paragraph(
                    "Error bars and bands are 95% intervals. The position is shown as it was tracked.", FAINT
                )
                pages.plots(list(analyses[0].plots.values()))
        pages.end_page()


def _results(pages: Pages, analysis: Analysis) -> None:
    result = analysis.result
    pages.heading(wording.headline(result))
    pages.table(wording.result_rows(result), wording.PARAMETER_HEADINGS)
    pages.paragraph(" ".join(wording.findings(result)), FAINT)
    for warning in wording.faults(result):
        pages.paragraph(f"Warning: {warning.message}", ALERT)
    for remark in analysis.remarks:
        pages.paragraph(f"Note: {remark.message}", FAINT)
    pages.table(wording.result_facts(result) + analysis.facts())
    if rheometer := analysis.rheometer:
        pages.heading(rheometer.title)
        pages.table(wording.comparison_rows(result.parameters, rheometer.fit.stated), wording.COMPARISON_HEADINGS)
        for warning in rheometer.fit.warnings:
            pages.paragraph(f"Warning: {warning.message}", ALERT)
    pages.heading("Settings")
    origin = [(label, text) for label, text in analysis.provenance.items() if text]
    pages.table(
        [("File", analysis.path.name), *origin, *wording.condition_facts(result.conditions, analysis.pixel_size)]
    )


def _methods(pages: Pages, analyses: Sequence[Analysis], software: str, more: str = "") -> None:
    pages.heading("Methods")
    text = methods_paragraph(analyses, software)
    pages.paragraph(f"{text} {more}")
    for number, paper in enumerate((BAYESIAN_PAPER, LEARNING_PAPER), 1):
        if f"[{number}" in text or f"{number}]" in text:
            pages.paragraph(f"[{number}] {paper}.", FAINT, 7.5)


def _samples(pages: Pages, series: SeriesContents) -> None:
    names = [name for name in parameter_names(series) if summarise(series, name)]
    pages.paragraph(_SCATTER, FAINT)
    pages.plots([series_plot(series, name) for name in names])
    for name in names:
        pages.heading(wording.parameter_label(name))
        headings = "Sample", "", "Mean (95% interval)", "SD of beads", "Fit error", "Beads, runs"
        pages.table([_summary_row(summary) for summary in summarise(series, name)], headings)
    if notes := [(sample.name, sample.notes) for sample in series.samples if sample.notes]:
        pages.heading("Notes on the samples")
        pages.table(notes)


def _summary_row(summary: SampleSummary) -> tuple[str, ...]:
    mean = summary.mean.value or 1.0
    return (
        summary.sample.name,
        summary.sample.described,
        format_estimate(summary.mean),
        "" if summary.scatter is None else format_percent(summary.scatter / mean),
        format_percent(summary.fit_error / mean) if summary.fit_error else "",
        f"{summary.beads}, {summary.runs}" + f" (+{summary.left_out} undetermined)" * bool(summary.left_out),
    )


def _runs(pages: Pages, series: SeriesContents, failures: Sequence[Failure]) -> None:
    def row(run: SeriesRun) -> tuple[str, ...]:
        status = wording.status(run.result, run.rejected)
        model = wording.model_label(run.result.model) if run.result else "failed"
        return run.path.name, model, answer_text(run.result), status

    pages.heading("Runs")
    pages.table([row(run) for run in series.runs], ("File", "Model", "Result (95% interval)", "Status"))
    for failure in failures:
        pages.paragraph(f"Not analysed: {failure.path.name}. {failure.error}", ALERT)


def _run_of_a_series(pages: Pages, analysis: Analysis, run: SeriesRun) -> None:
    pages.end_page()
    pages.heading(f"{run.sample}, bead {run.bead}" + (" (rejected)" if run.rejected else ""), 13)
    _results(pages, analysis)
    pages.plots([analysis.plots[name] for name in _PLOTS_IN_A_SERIES if name in analysis.plots])
