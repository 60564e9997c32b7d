"""The first pages of a series' report: the main figure, and each sample's means."""

from ....analysis import Role, role_of
from ...results.answer import leading, parameter_label
from ...results.plots.series import main_figure, series_plot, trend_caption
from ...results.series import SeriesContents
from ...results.series_statistics import SampleSummary, main_parameter, parameter_names, summarise, usual_frequency
from ...results.wording import shortened
from ...units import format_estimate, format_percent
from .pages import FAINT, Pages

_HEADINGS = "Sample", "Parameter", "Mean (95% interval)", "SD of beads", "Fit error", "Beads"
_SCATTER = (
    "The SD of beads is the scatter that was seen between a sample's beads. The fit error is the SD that the fits "
    "alone would give them."
)


def summary(pages: Pages, series: SeriesContents) -> None:
    figure, parameter = main_figure(series), main_parameter(series)
    pages.plots([plot for plot in figure.plots if plot.layers], height=215)
    pages.paragraph(f"Figure 1. The moduli and the MSD of each sample. {figure.caption}", FAINT)
    if rows := _sample_rows(series, parameter):
        pages.heading("Samples")
        pages.table(rows, _HEADINGS)
        pages.paragraph(_SCATTER, FAINT)
    if described := [
        (s.name, text) for s in series.samples if (text := ". ".join(filter(None, (s.described, s.notes))))
    ]:
        pages.table([(shortened(name, 60), shortened(text, 1000)) for name, text in described])
    if len(summarise(series, parameter)) > 1:
        plot = series_plot(series, parameter)

        def trend(pages: Pages) -> None:
            pages.plots([plot], height=215)
            pages.paragraph(f"Figure 2. {plot.title} by sample. {trend_caption(series, parameter)}", FAINT)

        pages.together(trend)


def _sample_rows(series: SeriesContents, common: str) -> list[tuple[str, ...]]:
    """For each sample what leads its runs' answers, what describes its fluid, and what all samples are compared by."""
    summaries = {name: {s.sample.name: s for s in summarise(series, name)} for name in parameter_names(series)}
    describing = (Role.EXPONENT, Role.RELAXATION_TIME, Role.CROSSOVER)
    rows, frequency = [], usual_frequency(series)
    for sample, runs in series.counted():
        names = [name for run in runs if run.result for name in leading(run.result)]
        names += [name for name in summaries if role_of(name) in describing] + [common]
        found = [(name, s) for name in dict.fromkeys(names) if (s := summaries.get(name, {}).get(sample.name))]
        usual = next((r.result for r in runs if r.result and r.result.conditions.frequency == frequency), None)
        for number, (name, one) in enumerate(found):
            rows.append(("" if number else shortened(sample.name, 60), parameter_label(name, usual), *_cells(one)))
    return rows


def _cells(one: SampleSummary) -> tuple[str, ...]:
    mean = one.mean.value
    shares = (format_percent(error / mean) if error and mean else "" for error in (one.scatter, one.fit_error))
    return format_estimate(one.mean), *shares, str(one.beads)
