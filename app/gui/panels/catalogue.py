"""Every plot tab, and how its plot is made from the readings. These functions run off the window's thread."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from ....analysis import Role
from ...errors import InputError
from ...results.answer import leading
from ...results.driven import equilibrium_of
from ...results.plots import curves, moduli, positions
from ...results.plots.description import Plot
from ...results.plots.equilibrium import energy_plot
from ...results.wording import format_p_value
from ..state.readings import Readings
from .history_plots import estimates_plot, final_probabilities_plot, probabilities_plot

if TYPE_CHECKING:
    from ....analysis.moduli import Moduli
    from ....analysis.trajectory import Floats

Draw = Callable[[Readings], Plot | tuple[Plot, str] | None]
"""Gives a plot, perhaps with a footnote."""


@dataclass(frozen=True)
class Tab:
    name: str
    tip: str
    views: dict[str, Draw]
    interval: float = 0.5
    """The fewest seconds between two updates."""
    table: Literal["curves", "positions", "histogram"] = "curves"
    """What its CSV holds. Positions are thinned for drawing, so those are read again from the file."""


def _trace(seconds: float, readings: Readings) -> Plot | None:
    if seconds == math.inf and readings.whole_trace:
        return readings.whole_trace
    trace = readings.progress.overview if seconds == math.inf else readings.progress.trace
    if trace is None or len(trace.times) < 2:
        return None
    first = int(trace.times.searchsorted(trace.times[-1] - seconds))
    return positions.trace_plot(trace.positions[first:], 1 / (trace.times[1] - trace.times[0]), trace.times[first])


def _spread(name: str, draw: "Callable[[Floats], Plot]", readings: Readings) -> Plot | None:
    if readings.is_review:
        return readings.analysis.plots.get(name) if readings.analysis else None
    overview = readings.progress.overview
    _need_thermal_part(readings)
    return draw(overview.positions) if overview else None


def _described(name: str, readings: Readings) -> Plot | None:
    if readings.result and readings.result.conditions.has_trap:
        raise InputError("This is for beads without a trap.")
    return readings.analysis.plots.get(name) if readings.analysis else None


def _msd(readings: Readings) -> Plot | None:
    return readings.analysis.plots.get("msd") if readings.analysis else _curve(curves.msd_plot, readings)


def _histogram(readings: Readings) -> Plot | None:
    steps = readings.analysis.plots.get("steps") if readings.analysis else None
    return steps or _spread("histogram", positions.histogram_plot, readings)


def _curve(draw: Callable[..., Plot], readings: Readings) -> Plot | None:
    found = readings.analysis.curves if readings.analysis else readings.progress.curves
    _need_thermal_part(readings)
    return draw(found, readings.result) if found else None


def _need_thermal_part(readings: Readings) -> None:
    if readings.result and readings.result.was_driven and not readings.analysis:
        raise InputError("For a driven bead, this is drawn when you review the run.")


def _need_equilibrium(readings: Readings) -> None:
    if cause := readings.result and readings.result.why_not_thermal:
        raise InputError(f"{cause}, and this plot holds only for thermal motion.")
    _need_thermal_part(readings)


def _equilibrium(readings: Readings) -> tuple[Plot, str] | None:
    if not (result := readings.result):
        return None
    found = equilibrium_of(result)
    if not (plot := energy_plot(found)):
        raise InputError(found.reason or "Only a driven run shows whether the sample is in equilibrium.")
    return plot, found.reason


def _transform(readings: Readings) -> "Moduli | None":
    from ....analysis.moduli import moduli as from_the_msd

    found, result = readings.analysis.curves if readings.analysis else readings.progress.curves, readings.result
    _need_equilibrium(readings)
    return from_the_msd(found, result.conditions, result) if found and result else None


def _known_moduli(readings: Readings) -> "Moduli | None":
    if readings.analysis:
        return readings.analysis.moduli
    return readings.result.moduli if readings.result else None


def _moduli(draw: Callable[..., Plot], readings: Readings) -> Plot | tuple[Plot, str] | None:
    result, known = readings.result, _known_moduli(readings)
    if not (result and known):
        return draw(None, result, readings.rheometer) if readings.rheometer else _why_no_moduli(readings)
    notes = [warning.message for warning in known.warnings]
    if result.stiffness_includes_plateau and result.moduli:
        notes.append("Without a calibrated stiffness, the limits allow for a plateau.")
    return draw(known, result, readings.rheometer), " ".join(notes)


def _why_no_moduli(readings: Readings) -> None:
    if readings.result and readings.result.conditions.radius is None:
        raise InputError("There are no moduli without the bead's radius.")


def _cross_check(readings: Readings) -> tuple[Plot, str] | None:
    if (transform := _transform(readings)) is None:
        return None
    note = (
        "The points are the Fourier transform of the MSD, which assumes no model. The lines should pass through them."
    )
    return moduli.transform_plot(readings.result and readings.result.moduli, transform), note


def _estimates(roles: tuple[Role, ...], readings: Readings) -> Plot | None:
    """Without roles, those parameters that lead the answer."""
    if (result := readings.result) is None:
        return None
    names = list(result.with_role(*roles) if roles else leading(result))
    return estimates_plot(readings.growth if readings.is_review else readings.progress.history, names, result)


def _models(readings: Readings) -> Plot | None:
    if readings.is_review:
        return final_probabilities_plot(readings.result.probabilities) if readings.result else None
    return probabilities_plot(readings.progress.history)


def _timeline(readings: Readings) -> tuple[Plot, str] | None:
    timeline = readings.analysis.timeline if readings.analysis else readings.progress.timeline
    _need_equilibrium(readings)
    if timeline is None:
        return None
    verdict = f"⚠ {timeline.notice.message}" if timeline.notice else "Too few windows to test for a change."
    if timeline.p_value is not None and not timeline.notice:
        verdict = f"No change was found ({format_p_value(timeline.p_value)})."
    if readings.result and readings.result.viscoelastic:
        verdict += " Each window is fitted as Newtonian, so this is not the zero-shear viscosity."
    return positions.timeline_plot(timeline), verdict


TRACE = Tab(
    "Trace",
    "The bead's position against time.",
    {"Last second": partial(_trace, 1), "Last 10 s": partial(_trace, 10), "Whole record": partial(_trace, math.inf)},
    interval=0.03,
    table="positions",
)
MOTION = (
    Tab(
        "Cloud",
        "Where the bead has been. An ellipse means that the trap is stiffer along one axis.",
        {"": partial(_spread, "cloud", positions.cloud_plot)},
        table="positions",
    ),
    Tab(
        "Histogram",
        "The positions against the Gaussian that a harmonic trap gives or, for free beads, their steps.",
        {"": _histogram},
        table="histogram",
    ),
    Tab(
        "MSD/ACF",
        "The mean squared displacement and the autocorrelation, plain or normalised, with the fitted model.",
        {
            "MSD": _msd,
            "ACF": partial(_curve, curves.acf_plot),
            "NMSD": partial(_curve, curves.nmsd_plot),
            "NPAF": partial(_curve, curves.npaf_plot),
            "MSD of each bead": partial(_described, "bead_msd"),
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
            "The answer": partial(_estimates, ()),
            "Viscosity": partial(_estimates, (Role.ZERO_SHEAR, Role.SOLVENT, Role.POLYMER)),
            "Exponent": partial(_estimates, (Role.EXPONENT,)),
            "Stiffness": partial(_estimates, (Role.STIFFNESS,)),
            "Relaxation time": partial(_estimates, (Role.RELAXATION_TIME,)),
        },
        interval=0.2,
    ),
    Tab(
        "Moduli",
        "The fluid's elasticity G′ and its viscous loss G″ against frequency, with their 95% bands.",
        {
            "G′ and G″": partial(_moduli, moduli.moduli_plot),
            "Viscosity |η*|": partial(_moduli, moduli.complex_viscosity_plot),
            "tan δ": partial(_moduli, moduli.loss_tangent_plot),
            "Compliance": partial(_moduli, moduli.compliance_plot),
            "Cross-check": _cross_check,
        },
        interval=1.0,
    ),
    Tab(
        "Activity",
        "The energy that shakes a driven bead at each frequency. Heat alone gives 1 kBT, and an active sample more.",
        {"": _equilibrium},
        interval=1.0,
    ),
    Tab("Models", "How probable each model of the fluid is.", {"": _models}),
    Tab("Over time", "The viscosity second by second, and whether the sample changed.", {"": _timeline}, interval=1.0),
)
