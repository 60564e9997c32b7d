"""`rheotrap series`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from . import inputs, options, terminal

if TYPE_CHECKING:
    from ..results.series import SeriesContents


def _output(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Output")


def series(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of a series.")],
    parameter: Annotated[str | None, typer.Option(help="The one to list and plot.", metavar="NAME")] = None,
    against: Annotated[str | None, typer.Option(help="The samples' variable on the x axis.", metavar="NAME")] = None,
    power_law: Annotated[bool, typer.Option("--power-law", help="Fit a power law to each group.")] = False,
    figure: Annotated[Path | None, _output("G', G'' and the MSD of every sample: PDF, SVG or PNG.", "OUT.pdf")] = None,
    table: Annotated[Path | None, _output("The numbers of that figure.", "OUT.csv")] = None,
    trend: Annotated[Path | None, _output("The parameter against the variable.", "OUT.pdf")] = None,
    workbook: Annotated[Path | None, _output("Every table of the series.", "OUT.xlsx")] = None,
    overwrite: options.Overwrite = False,
    jobs: inputs.Jobs = None,
) -> None:
    """List a series' samples, and save its main figure, its trend or its workbook."""
    from ..files import series_tables
    from ..files.figures import save_figure
    from ..files.output import check_distinct, check_new, check_table
    from ..files.series import require_series
    from ..measurement import offline
    from ..results.plots.series import main_figure, series_label, series_plot, trend_caption
    from ..results.series_listing import sample_listing
    from ..results.series_statistics import main_parameter, parameter_names

    stored, failures = require_series(folder), []
    outputs = [path for path in (figure, table, trend, workbook) if path]
    check_distinct(outputs)
    data = [run.path for run in stored.runs] + [stored.folder / s.rheometer.file for s in stored.samples if s.rheometer]
    for path in outputs:
        (check_table if path is table else check_new)(path, overwrite, data)
    if figure or table or workbook:
        with terminal.progress_bar() as show:
            failures = offline.complete_curves(stored, progress=show, jobs=jobs)
    contents = with_axes(stored.contents(), against, power_law)
    if parameter and parameter not in (names := parameter_names(contents)):
        raise InputError(f"No run has the parameter {parameter}. Choose from {', '.join(names)}.")
    parameter = parameter or main_parameter(contents)

    terminal.say(f"{contents.name}: {series_label(contents, parameter)}", "bold")
    headings, rows = sample_listing(contents, parameter)
    terminal.print_table(rows, headings)
    terminal.say(trend_caption(contents, parameter))
    if figure:
        main = main_figure(contents)
        save_figure(main.plots, figure, overwrite)
        terminal.say(f"{figure.name}: {main.caption}")
    if table:
        series_tables.save_series_table(contents, table, *series_tables.MAIN_FIGURE, overwrite=overwrite)
    if trend:
        save_figure(series_plot(contents, parameter), trend, overwrite)
    if workbook:
        series_tables.save_workbook(contents, stored.profiles(), workbook, overwrite)
    for path in outputs:
        terminal.say(f"Wrote {path}")
    for failure in failures:
        terminal.note_error(failure.error, failure.path)
    if failures:
        terminal.exit_as_failed()


def with_axes(contents: "SeriesContents", against: str | None, power_law: bool) -> "SeriesContents":
    """`against` is a variable's name, with its unit in brackets if the samples have several."""
    axes = dataclasses.replace(contents.axes, power_law=power_law or contents.axes.power_law)
    if against:
        named = [v for v in contents.variables if against.casefold() in (v.name.casefold(), str(v).casefold())]
        if len(named) != 1:
            known = ", ".join(map(str, contents.variables)) or "none"
            raise InputError(f"'{against}' does not name one variable. The samples have: {known}.")
        axes = dataclasses.replace(axes, variable=named[0], by_name=False)
    return dataclasses.replace(contents, axes=axes)
