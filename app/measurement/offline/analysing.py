"""One dataset to one analysis."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

from .... import analysis as physics
from ....analysis import AnalysisError, Conditions, Estimate, Notice, Result, Trajectory
from ....analysis.method import Method
from ....analysis.notices import Caveat
from ....analysis.roles import STIFFNESSES, unit_of
from ...errors import InputError
from ...files.rheometer import read_rheometer
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis, Request
from ...results.codes import InputCaveat, Label
from ...results.driven import equilibrium_of
from ...results.plots import curves as curve_plots
from ...results.plots import moduli as moduli_plots
from ...results.plots import positions as position_plots
from ...results.plots.equilibrium import energy_plot
from ...results.wording import with_warnings
from ...units import format_duration
from ..opening import NO_OVERRIDES, Overrides
from .free_beads import free_beads_of, with_displacements, with_steps
from .loading import Dataset, load

if TYPE_CHECKING:
    from ....analysis.changes import Change
    from ....analysis.living import Timeline

DEFAULT_REQUEST = Request()


def analyse_file(
    path: Path,
    overrides: Overrides = NO_OVERRIDES,
    request: Request = DEFAULT_REQUEST,
    progress: OnProgress = quiet,
) -> Analysis:
    return analyse(load(path, overrides, progress), request, progress)


def analyse(dataset: Dataset, request: Request = DEFAULT_REQUEST, progress: OnProgress = quiet) -> Analysis:
    """By the dataset's recipe. Every number, table, figure and sentence about a run comes from what this returns."""
    recipe = dataset.recipe
    trajectory = stretch_of(dataset)
    rheometer = read_rheometer(request.rheometer) if request.rheometer else None

    progress(f"Fitting {dataset.path.name}", None)
    if free := free_beads_of(dataset) if dataset.free_beads else None:
        result = free.fit(dataset.conditions, recipe.settings.model or "auto")
    else:
        result = _on_the_files_clock(_fit(dataset, trajectory), trajectory, recipe.settings.start)
    analysis = dataclasses.replace(bare_analysis(dataset, with_warnings(result, dataset.warnings)), rheometer=rheometer)
    if request.positions and not dataset.spoiled:
        analysis = dataclasses.replace(analysis, tracks=dataset.tracks, drive=dataset.trajectory.drive)
    if free:
        return with_displacements(analysis, free) if request.curves else analysis
    if dataset.spoiled:
        return analysis

    if request.timeline or recipe.settings.changes:
        analysis = _with_timeline(analysis, trajectory, progress)
    if request.curves:
        progress("Computing the curves and moduli", None)
        analysis = _with_curves(analysis, trajectory, request)
        analysis = analysis if dataset.conditions.has_trap else with_steps(analysis, trajectory)
    if request.scan:
        from ....analysis.acf import scan_acf

        progress("Scanning the fitting ranges", None)
        analysis = dataclasses.replace(analysis, ranges=scan_acf(trajectory, dataset.conditions))
    return analysis


def bare_analysis(dataset: Dataset, result: Result) -> Analysis:
    """A result with what is known of its file, and no curves."""
    recipe, kept = dataset.recipe, dataset.kept
    provenance = dataset.provenance | ({Label.SIMULATED.value: "yes"} if kept.simulated else {})
    known = dataset.pixel_size, provenance, kept.notes, kept.rejected, recipe.remarks
    return Analysis(dataset.path, recipe, result, *known)


def stretch_of(dataset: Dataset) -> Trajectory:
    trajectory, settings = dataset.trajectory, dataset.recipe.settings
    start, end = settings.start or 0.0, min(settings.end or math.inf, trajectory.duration)
    if start and start >= end:
        ends = format_duration(trajectory.duration)
        raise InputError(f"The stretch starts at {format_duration(start)}, but the record ends at {ends}.")
    return trajectory.between(start, end)


def _fit(dataset: Dataset, trajectory: Trajectory) -> Result:
    settings, conditions = dataset.recipe.settings, dataset.conditions
    if dataset.spoiled:
        return _undetermined(trajectory, conditions)
    if settings.method == Method.ACF:
        from ....analysis.acf import fit_acf

        return fit_acf(trajectory, conditions, settings.model or "auto")
    if settings.method == Method.NETWORK:
        from ....analysis.network import fit_network

        return fit_network(trajectory, conditions)
    return physics.fit(trajectory, conditions, settings.model or "auto", two_step=bool(settings.two_step))


def _on_the_files_clock(result: Result, stretch: Trajectory, start: float | None) -> Result:
    """The fit saw only the stretch, and timed a change from its beginning."""
    if not (start and (early := result.warning(Caveat.UNSTEADY))):
        return result
    from ....analysis.summary.stream import RecordStream

    summary = RecordStream(stretch.positions).summary()
    notice = (summary and summary.findings.activity.notice(stretch.rate, start)) or early
    return dataclasses.replace(result, warnings=tuple(notice if w is early else w for w in result.warnings))


def _undetermined(trajectory: Trajectory, conditions: Conditions) -> Result:
    """A result in which no parameter is determined."""
    names = *STIFFNESSES[: trajectory.axes], conditions.friction_name
    parameters = {name: Estimate(None, None, None, unit_of(name)) for name in names}
    samples = trajectory.samples
    return Result(
        Method.NONE, "undetermined", samples, len(trajectory) - samples, trajectory.rate, conditions, parameters
    )


def _with_curves(analysis: Analysis, trajectory: Trajectory, request: Request) -> Analysis:
    from ....analysis import curves as model_free

    result, rheometer, start = analysis.result, analysis.rheometer, analysis.recipe.settings.start or 0.0
    clean = physics.cleaned(trajectory)
    curves = model_free.curves_of(clean)
    plots = {
        "trace": position_plots.trace_plot(trajectory.positions, trajectory.rate, start),
        **({"cloud": position_plots.cloud_plot(clean.positions)} if clean.axes == 2 else {}),
        "histogram": position_plots.histogram_plot(clean.positions),
        "msd": curve_plots.msd_plot(curves, result),
        "acf": curve_plots.acf_plot(curves, result),
        "spectrum": curve_plots.spectrum_plot(curves, result),
        "allan": curve_plots.allan_plot(curves, result),
    }
    if energy := energy_plot(equilibrium_of(result)):
        plots["equilibrium"] = energy
    moduli, transform, notices = result.moduli, None, ()
    if cause := result.why_not_thermal:
        notices = (Notice(InputCaveat.NO_MODULI, f"{cause}, so the MSD's transform gives no moduli."),) * (not moduli)
    elif request.transform or not moduli:
        try:
            transform = model_free.moduli(curves, result.conditions, result)
        except AnalysisError as error:
            notices = (Notice(InputCaveat.NO_MODULI, f"The MSD's transform: {error}" if moduli else str(error)),)
    if moduli and transform:
        plots["transform"] = moduli_plots.transform_plot(moduli, transform)
    # The papers' own methods have no posterior, so their moduli are the transform's.
    moduli = moduli or transform
    plots |= moduli_plots.moduli_plots(moduli, result, rheometer) | analysis.plots
    remarks = analysis.remarks + notices + (moduli.warnings if moduli else ())
    return dataclasses.replace(
        analysis, curves=curves, moduli=moduli, transform=transform, plots=plots, remarks=remarks
    )


def _with_timeline(analysis: Analysis, trajectory: Trajectory, progress: OnProgress) -> Analysis:
    from ....analysis.living import ViscosityMonitor

    settings = analysis.recipe.settings
    if cause := analysis.result.why_not_thermal:
        text = f"{cause}, so its thermal motion gives no viscosity against time, and no test for changes."
        notice = Notice("no_timeline", text)
        if settings.changes:
            return dataclasses.replace(analysis, result=with_warnings(analysis.result, (notice,)))
        return dataclasses.replace(analysis, remarks=(*analysis.remarks, notice))
    monitor = ViscosityMonitor(trajectory.rate, analysis.result.conditions, settings.window)
    if trajectory.drive:
        trajectory = physics.cleaned(trajectory)
    block = 50_000
    for first in range(0, len(trajectory), block):
        progress("Following the viscosity", first / len(trajectory))
        monitor.extend(trajectory.positions[first : first + block])
    timeline = _shifted(monitor.timeline(), settings.start or 0.0)
    result, remarks = analysis.result, analysis.remarks
    if timeline.notice and settings.changes:
        result = with_warnings(timeline.spanned_by(result), (timeline.notice,))
    elif timeline.notice:
        remarks += (timeline.notice,)
    if result.viscoelastic:
        message = "The viscosity against time treats the fluid as Newtonian: it follows changes, but is not zero-shear."
        remarks += (Notice("apparent_viscosity", message),)
    plots = {"timeline": position_plots.timeline_plot(timeline, result.viscoelastic)}
    return dataclasses.replace(analysis, result=result, remarks=remarks, timeline=timeline, plots=plots)


def _shifted(timeline: "Timeline", start: float) -> "Timeline":
    """On the file's clock instead of the stretch's."""

    def later(changes: "tuple[Change, ...]") -> "tuple[Change, ...]":
        times = ("time", "earliest", "latest")
        return tuple(dataclasses.replace(c, **{name: getattr(c, name) + start for name in times}) for c in changes)

    changes, stiffness_changes = later(timeline.changes), later(timeline.stiffness_changes)
    times = timeline.times + start
    return dataclasses.replace(timeline, times=times, changes=changes, stiffness_changes=stiffness_changes)
