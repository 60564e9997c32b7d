"""The figures of a series: its samples' moduli and MSDs, and any parameter against any variable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ....analysis import Role, role_of
from ...units import format_estimate, format_number, lab_unit
from ..series import Amount, SeriesContents, Sweep, Variable
from ..series_beads import dispute_message, disputed_beads
from ..series_curves import MeanCurve, SampleCurves, sample_curves
from ..series_statistics import SampleSummary, summarise, usual_frequency
from ..series_trend import FEWEST_VALUES, PowerLaw, power_laws, trend_variable
from ..wording import parameter_label, shortened
from .description import (
    GREY,
    LAG,
    MSD_PER_AXIS,
    OMEGA,
    PALETTE,
    SQUARE_NANOMETRE,
    Axis,
    Layer,
    Plot,
    Style,
)

LOG_BEYOND = 30
"""The ratio of the largest value to the smallest from which an axis is logarithmic."""
MOST_NAMED = 12
_RAMP = np.array([(94, 60, 190), (0, 114, 178), (0, 170, 160), (120, 185, 50), (230, 159, 0), (205, 55, 55)])
_NOTHING = np.empty(0)


@dataclass(frozen=True)
class MainFigure:
    plots: tuple[Plot, Plot]
    """The moduli, and the MSD."""
    legend: str
    """What the lines and bands mean."""
    notes: tuple[str, ...]
    """What is missing from this figure, or could mislead in it."""

    @property
    def caption(self) -> str:
        return " ".join((self.legend, *self.notes))


def _colours(names: Iterable[str]) -> dict[str, str]:
    """More than the palette holds run from violet to red, in their order."""
    names = list(dict.fromkeys(names))
    if len(names) <= len(PALETTE):
        return dict(zip(names, PALETTE, strict=False))
    places = np.linspace(0, len(_RAMP) - 1, len(names))
    mixed = np.column_stack([np.interp(places, range(len(_RAMP)), channel) for channel in _RAMP.T]).astype(np.uint8)
    return {name: "#" + colour.tobytes().hex() for name, colour in zip(names, mixed, strict=True)}


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(shortened(name, 30) for name in names[:4])
    return shown + f" and {len(names) - 4} more" * (len(names) > 4)


def _notes(*kinds: tuple[str, Sequence[str]]) -> list[str]:
    return [text.replace("{}", _listed(names)) for text, names in kinds if names]


def _key(label: str, style: Style, colour: str = GREY) -> Layer:
    return Layer(label, _NOTHING, _NOTHING, style, colour)


def main_figure(series: SeriesContents, only: Sequence[str] | None = None) -> MainFigure:
    """Of all samples, or `only` those named. A sample that stands alone also shows each of its beads."""
    found = sample_curves(series)
    colours = _colours(one.sample.name for one in found)
    found = [one for one in found if only is None or one.sample.name in only]
    alone = len(found) == 1 and found[0].beads > 1
    moduli, msd = [], []
    for one in found:
        name, colour = one.sample.name, colours[one.sample.name]
        moduli += _mean_layers(f"G′ of {name}", one.curves.get("storage"), "line", colour, alone)
        moduli += _mean_layers(f"G″ of {name}", one.curves.get("loss"), "dashed", colour, alone)
        moduli += _sweep_layers(name, one.sample.rheometer, colour)
        msd += _mean_layers(name, one.curves.get("msd"), "line", colour, alone, SQUARE_NANOMETRE)

    named = [found[round(place)] for place in np.linspace(0, len(found) - 1, min(len(found), MOST_NAMED))]
    keys = tuple(_key(f"{shortened(o.sample.name, 28)} (n = {o.beads})", "line", colours[o.sample.name]) for o in named)
    meanings: dict[Style, str] = {"line": "G′", "dashed": "G″"}
    meanings |= {"points": "G′ rheometer", "rings": "G″ rheometer", "below": "|G*| rheometer"}
    drawn = {layer.style for layer in moduli if (layer.y > 0).any()}
    styles = [_key(label, style) for style, label in meanings.items() if style in drawn]
    plots = (
        Plot("Storage and loss moduli", OMEGA, Axis("G′, G″", "Pa", log=True), tuple(moduli), keys=(*keys, *styles)),
        Plot("Mean squared displacement", LAG, MSD_PER_AXIS, tuple(msd), keys=keys),
    )
    legend = "Lines are means over n beads, and bands the SD between them"
    legend += " (for one bead, its 95% interval)" * any(one.beads == 1 for one in found)
    legend += ". Dots are the single beads." if alone else "."
    return MainFigure(plots, legend, tuple(_figure_notes(series, found)))


def _mean_layers(
    label: str, curve: MeanCurve | None, style: Style, colour: str, beads: bool, size: float = 1.0
) -> list[Layer]:
    if curve is None:
        return []
    limits = (
        (curve.mean - curve.scatter, curve.mean + curve.scatter) if len(curve.beads) > 1 else (curve.low, curve.high)
    )
    dots = (
        [Layer(f"{label}, one bead", curve.x, values / size, "dots", colour) for values in curve.beads] if beads else []
    )
    return [*dots, Layer(label, curve.x, curve.mean / size, style, colour, limits[0] / size, limits[1] / size)]


def _sweep_layers(name: str, sweep: Sweep | None, colour: str) -> list[Layer]:
    if sweep is None:
        return []
    omega = np.array(sweep.omega)
    if not (sweep.storage or sweep.loss):
        return [Layer(f"|G*| of {name} by rheometer", omega, omega * sweep.viscosity, "below", colour)]
    parts: dict[Style, tuple[str, tuple[float, ...]]] = {"points": ("G′", sweep.storage), "rings": ("G″", sweep.loss)}
    return [
        Layer(f"{part} of {name} by rheometer", omega, np.array(values), style, colour)
        for style, (part, values) in parts.items()
        if values
    ]


def _figure_notes(series: SeriesContents, found: list[SampleCurves]) -> list[str]:
    names = [one.sample.name for one in found]
    counted = {sample.name: runs for sample, runs in series.counted() if sample.name in names}
    results = {name: [run.result for run in runs if run.result] for name, runs in counted.items()}
    loose, lacking, uncalibrated, mixed = [], [], [], []
    for one, name in zip(found, names, strict=True):
        storage, loss = one.curves.get("storage"), one.curves.get("loss")
        if loss and not (storage and np.isfinite(storage.mean).any()):
            loose.append(name)
        if any(run.curves and "loss" not in run.curves.tables for run in counted[name]):
            lacking.append(name)
        if loss and any(result.stiffness_includes_plateau for result in results[name]):
            uncalibrated.append(name)
        radii = [result.conditions.radius for result in results[name] if result.conditions.radius]
        if radii and max(radii) > 1.2 * min(radii):
            mixed.append(name)
    runs = [run for runs in counted.values() for run in runs]
    disputes = [dispute_message(*bead) for bead in disputed_beads(series) if bead[0] in names]
    return (
        disputes[:2]
        + _notes(
            ("G′ is not determined in {}.", loose),
            ("No calibrated stiffness was used in {}, so G′ leaves out any plateau.", uncalibrated),
            ("Runs of {} have no radius or determine no moduli, and are not in the mean moduli.", lacking),
            ("The beads of {} differ in size, and so do their MSDs.", mixed),
            ("Not drawn, since their curves are missing: {}.", [run.path.name for run in runs if not run.curves]),
            (
                "For {}, the series holds another result than this analysis gave. Correct them to replace it.",
                [run.path.name for run in runs if run.curves and run.curves.outdated],
            ),
        )
        + [f"The legend names {MOST_NAMED} of {len(found)} samples, whose colours run in order."]
        * (len(found) > MOST_NAMED)
    )


def series_label(series: SeriesContents, parameter: str) -> str:
    frequency = usual_frequency(series) if role_of(parameter) is Role.AT_FREQUENCY else None
    return parameter_label(parameter) + (f" at {format_number(frequency)} rad/s" if frequency else "")


def _is_log(choice: bool | None, values: Sequence[float], fitted: bool) -> bool:
    wide = min(values, default=0.0) > 0 and max(values) > LOG_BEYOND * min(values)
    return (fitted or wide) if choice is None else choice


def _placed(series: SeriesContents, parameter: str) -> tuple[list[SampleSummary], Variable | None, Axis, list[float]]:
    """The samples that have a place on the x axis, and those places."""
    summaries, variable = summarise(series, parameter), trend_variable(series)
    if variable is None:
        axis = Axis("Sample", names=tuple(summary.sample.name for summary in summaries))
        return summaries, None, axis, list(map(float, range(len(summaries))))
    placed = [(s, x) for s in summaries if (x := s.sample.value_of(variable)) is not None]
    log = _is_log(series.axes.log_x, [x for _, x in placed], series.axes.power_law)
    placed = [(s, x) for s, x in placed if x > 0 or not log]
    return [s for s, _ in placed], variable, Axis(variable.name, variable.unit, log), [x for _, x in placed]


def series_plot(series: SeriesContents, parameter: str = "viscosity") -> Plot:
    """Everything about a sample stands at its own x: the mean, the beads, and the fit error as a pale bar."""
    summaries, variable, x_axis, places = _placed(series, parameter)
    label = series_label(series, parameter)
    values = [v for s in summaries for v in (*s.bead_values, s.mean.value or s.mean.low or s.mean.high) if v]
    if not values:
        return Plot(label, x_axis, Axis(label), ())
    size, unit = lab_unit(summaries[0].mean.unit, float(np.median(values)))
    laws = power_laws(summaries, variable) if variable and series.axes.power_law else []
    colours = _colours(summary.sample.group for summary in summaries)
    beads = np.concatenate([summary.bead_values for summary in summaries]) / size
    layers = [Layer("beads", np.repeat(places, [len(s.bead_values) for s in summaries]), beads, "rings", GREY)]
    for law in laws:
        x = np.geomspace(*law.span, 40)
        value, *band = law.at(x) / size
        name, colour = f"power law {law.group}".strip(), colours[law.group]
        layers.append(Layer(name, x, value, _law_style(law), colour, *band * (not law.is_vague)))
    keys = []
    for group, colour in colours.items():
        members = [number for number, summary in enumerate(summaries) if summary.sample.group == group]
        layers += _group_layers([summaries[n] for n in members], np.array(places)[members], colour, size)
        keys += [_key(shortened(group or "no group", 28), "points", colour)] * (len(colours) > 1)
    ink = GREY if keys else PALETTE[0]
    meanings: dict[Style, str] = {"points": "mean ± SD of beads", "bars": "mean ± SD of one fit"}
    meanings |= {"above": "at least", "below": "at most"}
    drawn = {layer.style for layer in layers if np.isfinite(layer.y).any()}
    keys += [_key("beads", "rings")] + [_key(text, style, ink) for style, text in meanings.items() if style in drawn]
    keys += [_key(f"exponent {format_estimate(law.exponent)}", _law_style(law), colours[law.group]) for law in laws]
    y_axis = Axis(label, unit, _is_log(series.axes.log_y, values, bool(laws)))
    return Plot(label, x_axis, y_axis, tuple(layers), keys=tuple(keys))


def _law_style(law: PowerLaw) -> Style:
    return "dashed" if law.is_vague else "line"


def _group_layers(summaries: list[SampleSummary], x: np.ndarray, colour: str, size: float) -> list[Layer]:
    columns = [(s.mean.value, s.scatter, s.fit_error, s.mean.low, s.mean.high) for s in summaries]
    mean, scatter, fit_error, low, high = np.array(columns, dtype=np.float64).T / size
    return [
        Layer("mean ± fit error", x, mean, "bars", colour, mean - fit_error, mean + fit_error),
        Layer("mean ± SD of beads", x, mean, "points", colour, mean - scatter, mean + scatter),
        Layer("at least", x, np.where(np.isnan(mean), low, np.nan), "above", colour),
        Layer("at most", x, np.where(np.isnan(mean), high, np.nan), "below", colour),
    ]


def trend_caption(series: SeriesContents, parameter: str) -> str:
    """The power laws, and the samples that the plot or a fit leaves out."""
    summaries, variable, _, _ = _placed(series, parameter)
    names, having = [s.sample.name for s in summaries], [s.sample for s in summarise(series, parameter)]
    unplaced = [sample for sample in having if variable and sample.value_of(variable) is None]
    sentences = []
    if series.axes.power_law and variable:
        laws = power_laws(summaries, variable)
        fitted = "; ".join(
            f"{f'for {law.group}, ' * bool(law.group)}exponent {format_estimate(law.exponent)} and "
            f"{format_estimate(law.prefactor)} at {Amount(1, variable.unit)}"
            for law in laws
        )
        too_few = f"A power law needs the means of one group at {FEWEST_VALUES} positive values or more."
        sentences = [f"Power law, with 95% intervals: {fitted}." if laws else too_few]
        sentences += ["The band is the line's interval."] * any(not law.is_vague for law in laws)
        sentences += ["The samples hardly fix the dashed line: its band is too wide to draw."] * any(
            law.is_vague for law in laws
        )
    elif series.axes.power_law and not series.axes.by_name:
        sentences = ["No variable is given for every sample in one unit. Choose the one to fit a power law against."]
    sentences += _notes(
        (
            "Not every bead of {} determines it, so there is no mean.",
            [s.sample.name for s in summaries if not s.mean.value],
        ),
        ("The runs of {} do not have this parameter.", [s.name for s, _ in series.counted() if s not in having]),
        (f"Not shown, for lack of a value of {variable}: {{}}.", [sample.name for sample in unplaced]),
        ("A log axis has no place for {}.", [s.name for s in having if s.name not in names and s not in unplaced]),
    )
    return " ".join(sentences + [dispute_message(*bead) for bead in disputed_beads(series)[:2]])
