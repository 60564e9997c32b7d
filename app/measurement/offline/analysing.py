"""One dataset to one analysis."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

from .... import analysis as physics
from ....analysis import AnalysisError, Conditions, Estimate, Notice, Result, Trajectory
from ...errors import InputError
from ...files.rheometer import read_rheometer
from ...results.analysed import Analysis, Request
from ...results.plots import curves as curve_plots
from ...results.plots import moduli as moduli_plots
from ...results.plots import positions as position_plots
from ...units import format_duration
from .loading import NO_OVERRIDES, SPOILING, Dataset, OnProgress, Overrides, load, quiet

if TYPE_CHECKING:
    from ....analysis.living import Timeline

DEFAULT_REQUEST = Request()


def analyse_file(
    path: Path,
    overrides: Overrides = NO_OVERRIDES,
    request: Request = DEFAULT_REQUEST,
    progress: OnProgress | None = None,
) -> Analysis:
    if request.free_beads:
        from .free_beads import analyse_free_beads

        return analyse_free_beads(path, overrides, request, progress or quiet)
    return analyse(load(path, overrides, progress), request, progress)


def analyse(dataset: Dataset, request: Request = DEFAULT_REQUEST, progress: OnProgress | None = None) -> Analysis:
    progress = progress or quiet
    trajectory, conditions = _stretch(dataset.trajectory, request), dataset.conditions
    rheometer = read_rheometer(request.rheometer) if request.rheometer else None
    spoiled = any(warning.code == SPOILING for warning in dataset.warnings)

    progress(f"Fitting {dataset.path.name}", None)
    result = _fit(trajectory, conditions, request, dataset.model) if not spoiled else _nothing(trajectory, conditions)
    result = dataclasses.replace(result, warnings=dataset.warnings + result.warnings)
    known = dataset.pixel_size, dataset.origin, dataset.notes, dataset.rejected
    analysis = Analysis(dataset.path, request, result, *known, rheometer=rheometer)
    if spoiled:
        return analysis

    if request.curves:
        progress("Computing the curves and moduli", None)
        analysis = _with_curves(analysis, trajectory)
    if request.scan:
        from ....analysis.acf import scan_acf

        progress("Scanning the fitting ranges", None)
        analysis = dataclasses.replace(analysis, ranges=scan_acf(trajectory, conditions))
    if request.timeline:
        analysis = _with_timeline(analysis, trajectory, progress)
    return analysis


def _stretch(trajectory: Trajectory, request: Request) -> Trajectory:
    start, end = request.start or 0.0, min(request.end or math.inf, trajectory.duration)
    if start and start >= end:
        ends = format_duration(trajectory.duration)
        raise InputError(f"The stretch starts at {format_duration(start)}, but the record ends at {ends}.")
    return trajectory.between(start, end)


def _fit(trajectory: Trajectory, conditions: Conditions, request: Request, recorded_model: str) -> Result:
    if request.method == "acf":
        from ....analysis.acf import fit_acf

        return fit_acf(trajectory, conditions, request.model or "auto")
    if request.method == "cnn":
        from ....analysis.network import fit_network

        return fit_network(trajectory, conditions)
    return physics.fit(trajectory, conditions, request.model or recorded_model, two_step=request.two_step)


def _nothing(trajectory: Trajectory, conditions: Conditions) -> Result:
    """A result in which no parameter is determined."""
    units = dict.fromkeys(["stiffness_x", "stiffness_y"][: trajectory.axes], "N/m")
    units |= {"viscosity": "Pa s"} if conditions.radius else {"drag": "N s/m"}
    parameters = {name: Estimate(None, None, None, unit) for name, unit in units.items()}
    samples = trajectory.samples
    return Result("none", "undetermined", samples, len(trajectory) - samples, trajectory.rate, conditions, parameters)


def _warned(analysis: Analysis, *notices: Notice) -> Analysis:
    warnings = tuple(dict.fromkeys(analysis.result.warnings + notices))
    return dataclasses.replace(analysis, result=dataclasses.replace(analysis.result, warnings=warnings))


def _with_curves(analysis: Analysis, trajectory: Trajectory) -> Analysis:
    from ....analysis import curves as model_free

    result, rheometer = analysis.result, analysis.rheometer
    clean = physics.cleaned(trajectory)
    curves = model_free.curves_of(clean)
    plots = {
        "trace": position_plots.trace_plot(trajectory.positions, trajectory.rate, analysis.request.start or 0.0),
        **({"cloud": position_plots.cloud_plot(clean.positions)} if clean.axes == 2 else {}),
        "histogram": position_plots.histogram_plot(clean.positions),
        "msd": curve_plots.msd_plot(curves, result),
        "acf": curve_plots.acf_plot(curves, result),
        "spectrum": curve_plots.spectrum_plot(curves, result),
        "allan": curve_plots.allan_plot(curves, result),
    }
    try:
        moduli = model_free.moduli(curves, result.conditions, result)
        notices = moduli.warnings
    except AnalysisError as error:
        moduli, notices = None, (Notice("no_moduli", str(error)),)
    if moduli or rheometer:
        plots["moduli"] = moduli_plots.moduli_plot(moduli, result, rheometer)
        plots["complex_viscosity"] = moduli_plots.complex_viscosity_plot(moduli, result, rheometer)
    if moduli:
        plots["compliance"] = moduli_plots.compliance_plot(moduli, result, rheometer)
    return _warned(dataclasses.replace(analysis, curves=curves, moduli=moduli, plots=plots), *notices)


def _with_timeline(analysis: Analysis, trajectory: Trajectory, progress: OnProgress) -> Analysis:
    from ....analysis.living import ViscosityMonitor

    monitor = ViscosityMonitor(trajectory.rate, analysis.result.conditions, analysis.request.window)
    block = 50_000
    for first in range(0, len(trajectory), block):
        progress("Following the viscosity", first / len(trajectory))
        monitor.extend(trajectory.positions[first : first + block])
    timeline = _shifted(monitor.timeline(), analysis.request.start or 0.0)
    apparent = analysis.result.viscoelastic
    plots = analysis.plots | {"timeline": position_plots.timeline_plot(timeline, apparent)}
    notices = [timeline.notice] if timeline.notice else []
    if apparent:
        message = "The viscosity against time treats the fluid as Newtonian: it follows changes, but is not zero-shear."
        notices.append(Notice("apparent_viscosity", message))
    return _warned(dataclasses.replace(analysis, timeline=timeline, plots=plots), *notices)


def _shifted(timeline: "Timeline", start: float) -> "Timeline":
    """On the file's clock instead of the stretch's."""
    changes = tuple(
        dataclasses.replace(c, time=c.time + start, earliest=c.earliest + start, latest=c.latest + start)
        for c in timeline.changes
    )
    return dataclasses.replace(timeline, times=timeline.times + start, changes=changes)
