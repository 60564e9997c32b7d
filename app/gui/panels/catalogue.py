"""Every plot tab, and how its plot is made from the readings. These functions run off the window's thread."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ...files.plots import curves, moduli, positions
from ...files.plots.description import Plot
from ..state.readings import Readings
from .history_plots import estimates_plot, final_probabilities_plot, probabilities_plot

if TYPE_CHECKING:
    from ....analysis.trajectory import Floats

Draw = Callable[[Readings], Plot | None]


@dataclass(frozen=True)
class Tab:
    name: str
    tip: str
    views: dict[str, Draw]
    interval: float = 0.5
    """The fewest seconds between two updates."""


def _trace(readings: Readings, whole: bool) -> Plot | None:
    progress = readings.progress
    if readings.is_review and readings.whole_trace and whole:
        return readings.whole_trace
    trace = progress.overview if whole else progress.trace
    if trace is None or len(trace.times) < 2:
        return None
    return positions.trace_plot(trace.positions, 1 / (trace.times[1] - trace.times[0]), trace.times[0])


def _spread(name: str, draw: "Callable[[Floats], Plot]", readings: Readings) -> Plot | None:
    if readings.is_review:
        return readings.analysis.plots.get(name) if readings.analysis else None
    overview = readings.progress.overview
    return draw(overview.positions) if overview else None


def _curve(draw: Callable[..., Plot], readings: Readings) -> Plot | None:
    found = readings.analysis.curves if readings.analysis else readings.progress.curves
    return draw(found, readings.result) if found else None


def _moduli(draw: Callable[..., Plot], readings: Readings) -> Plot | None:
    from ....analysis.curves import moduli as model_free_moduli

    result = readings.result
    found = readings.analysis.curves if readings.analysis else readings.progress.curves
    if found and result:
        known = readings.analysis and readings.analysis.moduli
        return draw(known or model_free_moduli(found, result.conditions, result), result, readings.rheometer)
    return draw(None, result, readings.rheometer) if readings.rheometer else None


def _estimates(word: str, readings: Readings) -> Plot | None:
    return estimates_plot(readings.progress.history, word)


def _models(readings: Readings) -> Plot | None:
    if readings.is_review:
        return final_probabilities_plot(readings.result.probabilities) if readings.result else None
    return probabilities_plot(readings.progress.history)


def _timeline(readings: Readings) -> Plot | None:
    timeline = readings.analysis.timeline if readings.analysis else readings.progress.timeline
    if timeline is None:
        return None
    plot = positions.timeline_plot(timeline)
    if timeline.p_value is None:
        return plot
    chance = "p < 0.001" if timeline.p_value < 0.001 else f"p = {timeline.p_value:.2g}"
    label = f"{timeline.window:.3g} s windows; {'the sample changed' if timeline.changes else 'steady'} ({chance})"
    return replace(plot, layers=(replace(plot.layers[0], label=label), *plot.layers[1:]))


TRACE = Tab(
    "Trace",
    "The bead's position against time.",
    {"Last 10 s": partial(_trace, whole=False), "Whole record": partial(_trace, whole=True)},
    interval=0.024,
)
MOTION = (
    Tab(
        "Cloud",
        "Where the bead has been. An ellipse means that the trap is stiffer along one axis.",
        {"": partial(_spread, "cloud", positions.cloud_plot)},
    ),
    Tab(
        "Histogram",
        "The positions against the Gaussian that a harmonic trap gives.",
        {"": partial(_spread, "histogram", positions.histogram_plot)},
    ),
    Tab(
        "MSD/ACF",
        "The mean squared displacement and the autocorrelation, plain or normalised, with the fitted model.",
        {
            "MSD": partial(_curve, curves.msd_plot),
            "ACF": partial(_curve, curves.acf_plot),
            "NMSD": partial(_curve, curves.nmsd_plot),
            "NPAF": partial(_curve, curves.npaf_plot),
        },
    ),
    Tab("Spectrum", "The power spectrum. Vibrations show as spikes.", {"": partial(_curve, curves.spectrum_plot)}),
    Tab("Allan", "The Allan deviation. Drift turns it up at long times.", {"": partial(_curve, curves.allan_plot)}),
)
FLUID = (
    Tab(
        "Estimates",
        "How the estimates and their 95% intervals converge as the record grows.",
        {
            name.replace("_", " ").capitalize(): partial(_estimates, name)
            for name in ("viscosity", "stiffness", "relaxation_time")
        },
        interval=0.2,
    ),
    Tab(
        "Moduli",
        "Model-free moduli with their 95% bands, beside the fitted model's and a rheometer's.",
        {
            "G′ and G″": partial(_moduli, moduli.moduli_plot),
            "Viscosity |η*|": partial(_moduli, moduli.complex_viscosity_plot),
            "Compliance": partial(_moduli, moduli.compliance_plot),
        },
        interval=1.0,
    ),
    Tab("Models", "How probable each model of the fluid is.", {"": _models}),
    Tab("Over time", "The viscosity second by second, and whether the sample changed.", {"": _timeline}, interval=1.0),
)
