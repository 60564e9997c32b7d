"""`rheotrap analyze`."""

import contextlib
import enum
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import InputError
from ..files.result_json import json_line
from ..results import wording
from ..results.answer import answer_text
from ..results.codes import InputCaveat
from ..units import format_estimate
from . import inputs, options, terminal
from .terminal import error_line, note, note_error, progress_bar

if TYPE_CHECKING:
    from ..measurement.offline import Analysis, Failure, Overrides

OUTPUT = "Output"
OF_FREE_BEADS = {"moduli", "compliance", "msd", "bead_msd", "steps", "positions"}


class FigureFormat(enum.StrEnum):
    svg = "svg"
    pdf = "pdf"
    png = "png"


def _output(text: str, *flags: str, metavar: str = "OUT.csv") -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=OUTPUT)


@options.including(settings=inputs.known_settings)
def analyze(
    files: inputs.Files,
    settings: "partial[Overrides]",
    rheometer: inputs.Rheometer = None,
    as_json: options.Json = False,
    output: Annotated[Path | None, _output("The results, one row a file.", "--output", "-o")] = None,
    moduli: Annotated[Path | None, _output("G', G'', tan delta and the complex viscosity, with bands.")] = None,
    compliance: Annotated[Path | None, _output("The creep compliance J(t).")] = None,
    transform: Annotated[Path | None, _output("The moduli by the MSD's transform, as a cross-check.")] = None,
    msd: Annotated[Path | None, _output("MSD and ACF, also normalised.")] = None,
    bead_msd: Annotated[Path | None, _output("The MSD of each free bead.")] = None,
    steps: Annotated[Path | None, _output("The distribution of free beads' steps.")] = None,
    spectrum: Annotated[Path | None, _output("The power spectrum.")] = None,
    allan: Annotated[Path | None, _output("The Allan deviation.")] = None,
    timeline: Annotated[Path | None, _output("The viscosity against time.")] = None,
    scan: Annotated[Path | None, _output("The conventional Jeffreys fit for each fitting range.")] = None,
    positions: Annotated[Path | None, _output("Every position in nm. Several files get a table each.")] = None,
    figures: Annotated[Path | None, _output("Every plot as a figure.", metavar="FOLDER")] = None,
    figure_format: Annotated[FigureFormat, typer.Option(rich_help_panel=OUTPUT)] = FigureFormat.svg,
    keep: Annotated[bool, typer.Option("--keep", help="Keep the settings beside each file, for later.")] = False,
    overwrite: options.Overwrite = False,
    jobs: inputs.Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on this Dask cluster.", metavar="ADDRESS", rich_help_panel=inputs.ANALYSIS)
    ] = None,
) -> "list[Analysis | Failure]":
    """Find the trap's stiffness and the fluid's viscosity and viscoelasticity in files."""
    from ..files.exports import Exports
    from ..files.series_folder import is_series
    from ..measurement import offline

    paths = offline.data_files(named := inputs.expanded(files))
    tables = {"moduli": moduli, "compliance": compliance, "msd": msd, "spectrum": spectrum, "allan": allan}
    tables |= {"timeline": timeline, "scan": scan, "transform": transform, "positions": positions}
    tables |= {"bead_msd": bead_msd, "steps": steps}
    exports = Exports(output, {name: path for name, path in tables.items() if path}, figures, figure_format, overwrite)
    request = exports.completed(offline.Request(rheometer=rheometer))
    also_read = request.rheometer, settings.keywords["water"], settings.keywords["stuck"]
    exports.check([*paths, *filter(None, also_read)])
    if settings.keywords["free_beads"] and (others := exports.tables.keys() - OF_FREE_BEADS):
        raise InputError(f"Free beads give no --{min(others)}: that is for a trapped bead.")
    overrides = settings()
    if timeline:
        overrides = replace(overrides, changes=True)

    outcomes: list[Analysis | Failure] = []
    told = set()
    with progress_bar() as show:
        batch = offline.analyse_files(paths, overrides, request, show, jobs=jobs, scheduler=scheduler)
        with contextlib.closing(batch):
            for outcome in batch:
                _announce(outcome, as_json, alone=len(paths) == 1)
                if isinstance(outcome, offline.Analysis):
                    remarks = outcome.recipe.remarks if as_json else outcome.remarks
                    for remark in [remark for remark in remarks if remark not in told]:
                        (note if as_json else terminal.say)(f"Note on {outcome.path.name}: {remark.message}")
                        told.add(remark)
                    if keep:
                        offline.keep(outcome)
                outcomes.append(outcome)
        problems = exports.write(
            outcomes, show, offline.as_series(outcomes, named) if any(map(is_series, named)) else None
        )
    if not as_json and len(paths) > 1:
        _print_batch(outcomes)
    for problem in problems:
        note_error(problem)
    if problems or any(isinstance(outcome, offline.Failure) for outcome in outcomes):
        terminal.exit_as_failed()
    return outcomes


def _announce(outcome: "Analysis | Failure", as_json: bool, alone: bool) -> None:
    from ..results.analysed import Failure

    if isinstance(outcome, Failure):
        note_error(outcome.error, outcome.path)
        if as_json:
            print(json_line({"file": str(outcome.path), "error": error_line(outcome.error)}), flush=True)
    elif as_json:
        terminal.print_json(outcome.result, **_more_keys(outcome))
    elif alone:
        terminal.print_result(outcome.result, outcome.path.name, outcome.facts())
        if outcome.result.warning(InputCaveat.SEVERAL_BEADS):
            terminal.say("Choose another with --bead.")
        if rheometer := outcome.rheometer:
            terminal.say()
            terminal.say(rheometer.title, "bold")
            rows = wording.comparison_rows(outcome.result.parameters, rheometer.fit.stated)
            terminal.print_table(rows, wording.COMPARISON_HEADINGS)
            terminal.print_warnings(rheometer.fit.warnings)


def _more_keys(analysis: "Analysis") -> dict[str, Any]:
    keys: dict[str, Any] = {"file": str(analysis.path), "pixel_size_m": analysis.pixel_size}
    keys |= {"origin": analysis.provenance, "notes": analysis.notes, "rejected": analysis.rejected}
    recipe = analysis.recipe
    settings = {name: {"value": value, "origin": recipe.origin(name)} for name, value in recipe.settings.said().items()}
    keys |= {"status": analysis.status, "remarks": analysis.remarks, "settings": settings}
    if timeline := analysis.timeline:
        keys["change_test"] = {"window_s": timeline.window, "p_value": timeline.p_value, "changes": timeline.changes}
    if analysis.rheometer:
        fit = analysis.rheometer.fit
        keys["rheometer"] = {
            "model": fit.model,
            "parameters": fit.parameters,
            "misfit": fit.misfit,
            "warnings": fit.warnings,
        }
    return keys


def _print_batch(outcomes: "Sequence[Analysis | Failure]") -> None:
    from ..results.analysed import Analysis

    analyses = [outcome for outcome in outcomes if isinstance(outcome, Analysis)]
    traps = any("stiffness_x" in analysis.result.parameters for analysis in analyses)
    rows = [
        [str(analysis.path), wording.model_label(analysis.result.model), answer_text(analysis.result)]
        + [format_estimate(e) if (e := analysis.result.parameters.get("stiffness_x")) else ""] * traps
        + [analysis.status]
        for analysis in analyses
    ]
    if rows:
        terminal.print_table(rows, ["File", "Model", "Result (95% interval)", *["Stiffness x"] * traps, "Status"])
    warned: dict[str, list[str]] = {}
    for analysis in analyses:
        for warning in wording.faults(analysis.result):
            warned.setdefault(warning.message, []).append(analysis.path.name)
    for message, files in warned.items():
        terminal.say(
            f"Warning for {'all' if len(files) == len(analyses) > 1 else ', '.join(files)}: {message}", "yellow"
        )
