"""A series' samples and runs as rows of text, the same in the window, the terminal and Python."""

from ..units import format_estimate, format_value
from .series import Sample, SeriesContents, SeriesRun
from .series_beads import statuses
from .series_statistics import summarise
from .wording import model_label

Listing = tuple[list[str], list[list[str]]]
"""Headings, and a row for each sample or run in the series' order."""


def sample_listing(series: SeriesContents, parameter: str) -> Listing:
    summaries = {summary.sample.name: summary for summary in summarise(series, parameter)}
    names = dict.fromkeys(variable.name for variable in series.variables)

    def cells(sample: Sample) -> dict[str, str]:
        summary = summaries.get(sample.name)
        spread = {"SD between beads": summary and summary.scatter, "Fit error (SD)": summary and summary.fit_error}
        return {
            "Group": sample.group,
            "Beads": str(summary.beads) if summary else "",
            "Mean (95% interval)": format_estimate(summary.mean) if summary else "",
            **{name: format_value(sd, summary.mean.unit, 2) if summary and sd else "" for name, sd in spread.items()},
            "Rheometer": sample.rheometer.file.rpartition("/")[2] if sample.rheometer else "",
            "Notes": sample.notes,
        }

    found = list(map(cells, series.samples))
    filled = [name for name in cells(Sample("")) if any(row[name] for row in found)]
    rows = [
        [sample.name, *(str(sample.variables.get(name, "")) for name in names), *(row[name] for name in filled)]
        for sample, row in zip(series.samples, found, strict=True)
    ]
    return ["Sample", *names, *filled], rows


def run_listing(series: SeriesContents, parameter: str) -> Listing:
    verdicts = statuses(series)

    def row(run: SeriesRun) -> list[str]:
        result, verdict = run.result, verdicts[run.path]
        estimate = result.parameters.get(parameter) if result else None
        if result and result.warnings and verdict.endswith(("warning", "warnings")) and not run.rejected:
            verdict += f": {result.warnings[0].message}"
        value, model = format_estimate(estimate) if estimate else "", model_label(result.model) if result else ""
        return [run.sample, str(run.bead), value, model, verdict, run.notes, run.path.name]

    return ["Sample", "Bead", "Value (95% interval)", "Model", "Status", "Notes", "File"], list(map(row, series.runs))
