"""A result in words, the same in the terminal, the window and the report."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ...analysis.method import Method
from ...analysis.notices import Caveat
from ..units import estimate_parts, format_duration, format_estimate, format_number, format_percent, format_value
from .answer import answer_notes, parameter_label, worth_showing
from .driven import drive_facts

if TYPE_CHECKING:
    from ...analysis import Conditions, Estimate, Notice, Result


class ParameterRow(NamedTuple):
    label: str
    value: str
    interval: str
    systematic: str


PARAMETER_HEADINGS = ParameterRow("Parameter", "Value", "95% interval", "Systematic (1 SD)")
COMPARISON_HEADINGS = ("Parameter", "Tweezers", "Rheometer")


FINDINGS = (Caveat.PLATEAU_FOUND,)
"""The warnings that tell something about the sample, and nothing against the run."""
_METHODS: dict[str, str] = {
    Method.BAYES: "Bayesian fit",
    Method.TWO_STEP: "two-step Bayesian fit",
    Method.FREE_BEADS: "Bayesian fit of free beads",
    Method.ACF: "conventional ACF fit",
    Method.NETWORK: "neural network",
}
_MODEL_LABELS = {"auto": "Automatic", "kelvin-voigt": "Kelvin-Voigt", "power-law": "Power law"}
_FLUIDS = {"kelvin-voigt": "Kelvin-Voigt gel", "spectrum": "Fluid with a spectrum of relaxation times"}


def model_label(model: str) -> str:
    """`maxwell:2+wander` is `Maxwell, 2 modes + drift`."""
    fluid, *additions = model.split("+")
    label = _MODEL_LABELS.get(fluid) or re.sub(r":(\d+)", r", \1 modes", fluid.capitalize())
    return " + ".join([label, *(addition.replace("wander", "drift") for addition in additions)])


def printable(text: str) -> str:
    """Users' text on one line, without the control characters that a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)


def shortened(text: str, length: int) -> str:
    return printable(text if len(text) <= length else text[: length - 1] + "…")


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def headline(result: "Result") -> str:
    method = _METHODS.get(result.method)
    name, _, modes = result.model.partition(":")
    fluid = _FLUIDS.get(name, f"{name.capitalize()} fluid") + f" of {modes} modes" * bool(modes)
    fluid += " with a plateau" * (result.is_gel and result.model != "kelvin-voigt")
    fluid += " within its band" * result.model_in_doubt
    return fluid + (f", by {method}" if method else "")


def faults(result: "Result") -> "list[Notice]":
    return [warning for warning in result.warnings if warning.code not in FINDINGS]


def findings(result: "Result") -> list[str]:
    """What is said beside the numbers in a calm voice."""
    return [warning.message for warning in result.warnings if warning.code in FINDINGS] + answer_notes(result)


def status(result: "Result | None", rejected: str | None = None) -> str:
    """The one verdict on a run: `Good`, `2 warnings`, `Rejected: …` or `No result`."""
    if rejected or result is None:
        return f"Rejected: {rejected}" if rejected else "No result"
    count = len(faults(result))
    return f"{count} warning{'s' * (count > 1)}" if count else "Good"


def with_warnings(result: "Result", more: "tuple[Notice, ...]") -> "Result":
    """Each thing is said once, so that a run has as many warnings from its file as it had live."""
    told = {notice.message for notice in result.warnings}
    return replace(result, warnings=result.warnings + tuple(notice for notice in more if notice.message not in told))


def result_rows(result: "Result") -> list[ParameterRow]:
    return parameter_rows(worth_showing(result), result)


def parameter_rows(parameters: "dict[str, Estimate]", result: "Result | None" = None) -> list[ParameterRow]:
    return [
        ParameterRow(
            parameter_label(name, result),
            *estimate_parts(estimate),
            f"±{format_percent(estimate.systematic)}" if estimate.systematic and estimate.value is not None else "",
        )
        for name, estimate in parameters.items()
    ]


def comparison_rows(ours: "dict[str, Estimate]", rheometer: "dict[str, Estimate]") -> list[tuple[str, str, str]]:
    return [
        (parameter_label(name), format_estimate(ours[name]) if name in ours else "", format_estimate(estimate))
        for name, estimate in rheometer.items()
    ]


def result_facts(result: "Result", every_detail: bool = False) -> list[tuple[str, str]]:
    """What stands behind the parameters, as pairs of label and text."""
    data = f"{result.samples:,} positions at {format_value(result.rate, 'Hz', 5)}"
    # Free beads are seen side by side, so their number of positions says nothing of the duration.
    data += f", {format_duration(result.duration)}" * (result.method != Method.FREE_BEADS)
    facts = [("Data", data + (f"; {result.missing:,} missing" if result.missing else ""))]
    if result.deborah is not None:
        bound = "at least " if result.deborah_is_lower_bound else ""
        facts.append(
            ("De_OT", f"{bound}{format_number(result.deborah, 2)} (slowest relaxation time / length of the record)")
        )
    if result.band:
        facts.append(("Valid for", f"{format_number(result.band[0], 2)} to {format_number(result.band[1], 2)} rad/s"))
    if len(result.probabilities) > 1:
        likely = sorted(((p, name) for name, p in result.probabilities.items() if p >= 0.005), reverse=True)
        facts.append(("Models", "; ".join(f"{model_label(name)} {p:.0%}" for p, name in likely)))
    if result.goodness:
        facts.append(
            ("Goodness of fit", f"{format_p_value(result.goodness.p_value)}, misfit {result.goodness.misfit:.1%}")
        )
    if result.equipartition:
        rows = parameter_rows(result.equipartition)
        shown = (f"{row.label.split()[-1]} {row.value}" + (f" ({row.interval})" * bool(row.interval)) for row in rows)
        facts.append(("Equipartition", "; ".join(shown)))
    facts += drive_facts(result, every_detail)
    return facts + [("Corrected", correction.message) for correction in result.corrections]


def condition_facts(conditions: "Conditions", pixel_size: float | None = None) -> list[tuple[str, str]]:
    """The settings that an analysis used, with their standard uncertainties."""
    c = conditions

    def known(value: float | None, unit: str, uncertainty: float | None, otherwise: str) -> str:
        if value is None:
            return otherwise
        return format_value(value, unit, 4) + (f" ± {format_percent(uncertainty)}" if uncertainty else "")

    stiffnesses = c.stiffness if isinstance(c.stiffness, tuple) else (c.stiffness,)
    stiffness = ", ".join(known(k, "N/m", c.stiffness_uncertainty, "from these data") for k in stiffnesses)
    temperature = f"{format_value(c.temperature, 'K')} ± {c.temperature_uncertainty:g} K"
    return [
        ("Bead radius", known(c.radius, "m", c.radius_uncertainty, "not given")),
        ("Temperature", temperature if c.temperature else "not given; 22 °C assumed"),
        *([("Pixel size", known(pixel_size, "m", c.pixel_size_uncertainty, ""))] if pixel_size else []),
        ("Exposure", known(c.exposure, "s", None, "not given")),
        ("Tracking noise", known(c.noise, "m", c.noise_uncertainty, "not given")),
        *([("Tracker's gain", f"± {format_percent(c.gain_uncertainty)}")] if c.gain_uncertainty else []),
        ("Stiffness", stiffness if c.has_trap else "no trap"),
        ("Fluid density", f"{c.fluid_density:g} kg/m³" if c.fluid_density else "0; inertia left out"),
        ("Height", known(c.height, "m", c.height_uncertainty, "not given; no wall correction")),
    ]
