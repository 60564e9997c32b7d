"""`rheotrap check`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import units
from ..errors import InputError
from ..files.result_json import json_line
from . import options, simulated
from .record import BeadAt, Region, camera_settings, region_size
from .terminal import FAILED, print_table, progress_bar, say


@options.including(rig=camera_settings, sample=simulated.simulated_sample)
def check(
    rig: Any,
    sample: Any,
    duration: Annotated[float | None, options.quantity(units.DURATION, "How long to film. Default: 15s.")] = None,
    roi: Region = None,
    bead_at: BeadAt = None,
    folder: Annotated[Path, typer.Option(help="Where runs will be saved. Its disk is tested.")] = Path(),
    bug_report: Annotated[
        Path | None, typer.Option(help="Save the findings, the versions, the camera's features and the log.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Test whether a camera and this computer can be trusted, before a first measurement.

    Put a bead in view, trapped in water or stuck, and give the settings of the measurement. Each fault comes with its cure, and makes the exit code 1.
    """  # noqa: E501
    from ..files.output import check_new
    from ..measurement.check import asking
    from ..measurement.check.bug_report import save_bug_report
    from ..measurement.check.findings import FILMING_SECONDS, LONGEST_FILMING, CheckSettings, Grade

    if not folder.is_dir():
        raise InputError(f"The folder {folder} does not exist.")
    if duration and duration > LONGEST_FILMING:
        raise InputError(f"A check films for at most {LONGEST_FILMING:g} s.")
    if bug_report:
        check_new(bug_report, overwrite)
    camera, _ = rig()
    settings = CheckSettings(folder.absolute(), duration or FILMING_SECONDS, bead_at, region_size(roi, camera))
    with progress_bar() as show:
        report = asking.check(simulated.filming(camera, sample), settings, show)
    if as_json:
        name, findings = report.source and report.source.name, list(map(dataclasses.asdict, report.findings))
        print(json_line({"passed": report.passed, "camera": name, "findings": findings}), flush=True)
    else:
        say(report.subject, "bold")
        print_table(
            (each.title, each.grade.upper() if each.grade is Grade.FAULT else each.grade, each.text)
            for each in report.findings
        )
        say(report.headline, "green" if report.passed else "red")
    if bug_report:
        save_bug_report(bug_report, report, overwrite)
        if not as_json:
            say(f"Saved {bug_report}.")
    if not report.passed:
        raise typer.Exit(FAILED)
