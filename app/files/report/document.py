"""What a report holds, and in which order."""

import datetime
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages

from ...progress import OnProgress
from ...results import series_curves, series_statistics, wording
from ...results.analysed import Analysis, Failure
from ...results.answer import answer_text
from ...results.series import SeriesContents, SeriesRun
from ...results.series_beads import statuses
from ...version import software
from ..figures import figure_style
from ..output import new_file
from .methods import REFERENCES, methods_paragraphs
from .pages import ALERT, FAINT, PAGE_ROOM, PLOT_HEIGHT, Pages
from .set_up import own_facts, set_up_facts
from .summary import summary

_MAIN_PLOTS = ("moduli", "msd")
_PLOTS_IN_A_SERIES = ("trace", "spectrum", "moduli")
SMALL = 7.5
_BANDS = "Error bars and bands are 95% intervals."
_REFITTED = "The runs were analysed anew with other settings, so these numbers can differ from those in the series."
LONGEST_TEXT, MOST_TEXTS = 600, 6
"""Of a run in a series, so that it stays within a page."""


def save_report(
    analyses: Sequence[Analysis],
    series: SeriesContents | None,
    failures: Sequence[Failure],
    path: Path,
    overwrite: bool,
    progress: OnProgress,
    is_refitted: bool = False,
) -> None:
    title = series.name if series else analyses[0].path.name
    metadata = {"Title": title, "Creator": software()}
    with new_file(path, overwrite) as temporary, figure_style(), PdfPages(temporary, metadata=metadata) as pdf:
        progress("Drawing the report", 0.0)
        simulated = sum(analysis.is_simulated for analysis in analyses)
        pages = Pages(pdf, "Simulated data  ·  " * bool(simulated) + title)
        pages.heading(wording.shortened(title, 120), 16)
        pages.paragraph(f"Microrheology report, {datetime.date.today().isoformat()}, {software()}", FAINT)
        if simulated:
            which = "These data are" if simulated == len(analyses) else f"{simulated} of these {len(analyses)} runs are"
            pages.paragraph(f"{which} simulated, and not measured.", ALERT, 10, bold=True)
        if is_refitted:
            pages.paragraph(_REFITTED, ALERT)
        if series:
            _series(pages, series, analyses, failures, progress)
        else:
            _single_run(pages, analyses[0])
        pages.end_page()


def _single_run(pages: Pages, analysis: Analysis) -> None:
    result, plots = analysis.result, analysis.plots
    pages.heading(wording.headline(result))
    pages.paragraph(answer_text(result), size=10)
    pages.plots([plots[name] for name in _MAIN_PLOTS if name in plots])
    pages.table(wording.result_rows(result), wording.PARAMETER_HEADINGS)
    for text, colour in _messages(analysis):
        pages.paragraph(text, colour)
    pages.table(wording.result_facts(result) + analysis.facts())
    _rheometer(pages, analysis)
    _methods(pages, [analysis])
    if others := [plot for name, plot in plots.items() if name not in _MAIN_PLOTS]:
        pages.heading("Further figures", room=PLOT_HEIGHT + 30)
        pages.paragraph(f"{_BANDS} The position is shown as it was tracked.", FAINT)
        pages.plots(others)


def _messages(analysis: Analysis) -> list[tuple[str, str]]:
    messages = [(f"Warning: {warning.message}", ALERT) for warning in wording.faults(analysis.result)]
    notes = " ".join([*wording.findings(analysis.result), *(remark.message for remark in analysis.remarks)])
    return messages + [(notes, FAINT)] * bool(notes)


def _rheometer(pages: Pages, analysis: Analysis) -> None:
    if rheometer := analysis.rheometer:
        pages.heading(rheometer.title)
        rows = wording.comparison_rows(analysis.result.parameters, rheometer.fit.stated)
        pages.table(rows, wording.COMPARISON_HEADINGS)
        for warning in rheometer.fit.warnings:
            pages.paragraph(f"Warning: {warning.message}", ALERT)


def _methods(pages: Pages, analyses: Sequence[Analysis], *more: str) -> None:
    pages.heading("Set-up and calibrations")
    pages.table(set_up_facts(analyses))
    pages.heading("Methods")
    *first, last = paragraphs = [*methods_paragraphs(analyses, software()), *more]
    cited = "".join(paragraphs)
    for paragraph in first:
        pages.paragraph(paragraph)

    def end(pages: Pages) -> None:
        pages.paragraph(last)
        for number, reference in enumerate(REFERENCES, 1):
            if f"[{number}" in cited or f"{number}]" in cited:
                pages.paragraph(f"[{number}] {reference}", FAINT, SMALL)

    pages.together(end)  # so that no page holds only a reference


def _series(
    pages: Pages,
    series: SeriesContents,
    analyses: Sequence[Analysis],
    failures: Sequence[Failure],
    progress: OnProgress,
) -> None:
    status, runs = statuses(series), {run.path: run for run in series.runs}
    if missing := sum(runs[failure.path].rejected is None for failure in failures):
        text = f"{missing} of the {len(runs)} runs could not be analysed. The figures and means lack them: see Runs."
        pages.paragraph(text, ALERT)
    summary(pages, series)
    averaging = f"{series_statistics.METHOD} {series_curves.METHOD}"
    _methods(pages, [a for a in analyses if not runs[a.path].rejected] or analyses, averaging)
    pages.heading("Runs")
    rows = [(run.path.name, answer_text(run.result), wording.shortened(status[run.path], 120)) for run in series.runs]
    pages.table(rows, ("File", "Result (95% interval)", "Status"))
    for failure in failures:
        pages.paragraph(f"Not analysed: {failure.path.name}. {failure.error}", ALERT)
    for done, (analysis, settings) in enumerate(zip(analyses, own_facts(analyses), strict=True)):
        progress(f"Drawing {analysis.path.name}", done / len(analyses))
        draw = partial(_run_of_a_series, analysis, runs[analysis.path], status[analysis.path], settings)
        pages.together(partial(draw, pages.height_of(partial(draw, True)) <= PAGE_ROOM))


def _run_of_a_series(
    analysis: Analysis, run: SeriesRun, status: str, settings: list[str], with_plots: bool, pages: Pages
) -> None:
    result = analysis.result
    pages.heading(f"{wording.shortened(run.sample, 60)}, bead {run.bead}" + " (rejected)" * bool(run.rejected))
    facts = dict(wording.result_facts(result) + analysis.facts()) | {"Status": status, "Settings": "; ".join(settings)}
    facts["Corrected"] = " ".join(correction.message for correction in result.corrections)
    pages.paragraph(f"{run.path.name}: {wording.headline(result)}. {facts['Data']}.", FAINT, SMALL)
    pages.table(wording.result_rows(result), wording.PARAMETER_HEADINGS)
    shown = ("Status", "Stretch", "Models", "Settings", "Delay", "Equilibrium", "Corrected", "Change test", "Notes")
    texts = (
        f"{label}: {wording.shortened(facts[label], LONGEST_TEXT).rstrip('.')}." for label in shown if facts.get(label)
    )
    pages.paragraph(" ".join(texts), size=SMALL)
    for text, colour in _messages(analysis)[:MOST_TEXTS]:
        pages.paragraph(wording.shortened(text, LONGEST_TEXT), colour, SMALL)
    if with_plots and (analysis.rheometer or "trace" not in analysis.plots):
        pages.plots([analysis.plots[name] for name in _MAIN_PLOTS if name in analysis.plots])
    elif with_plots:
        pages.plots([analysis.plots[name] for name in _PLOTS_IN_A_SERIES if name in analysis.plots], across=3)
