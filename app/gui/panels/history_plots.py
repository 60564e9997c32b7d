"""How the estimate converged while the record grew."""

import numpy as np

from ....analysis import Result, Role, role_of
from ...measurement.status import Moment
from ...results.plots.description import PALETTE, Axis, Layer, Plot
from ...results.wording import model_label, parameter_label
from ...units import lab_unit

TIME = Axis("Length of the record", "s", log=True)
_QUANTITIES = {Role.STIFFNESS: "Stiffness", Role.AT_FREQUENCY: "Modulus", Role.RELAXATION_TIME: "Relaxation time"}


def estimates_plot(history: tuple[Moment, ...], names: list[str], result: Result) -> Plot | None:
    """These parameters of `result`, each with its interval. While one has only a lower bound, that is marked."""
    if not (names and history):
        return None
    times, first = np.array([moment.time for moment in history]), result.parameters[names[0]]
    size, unit = lab_unit(first.unit, first.value or first.low or 0.0)
    layers = []
    for index, name in enumerate(names):
        estimates = (moment.parameters.get(name) for moment in history)
        numbers = [(e.value, e.low, e.high) if e else (None,) * 3 for e in estimates]
        value, low, high = np.array(numbers, dtype=np.float64).T / size
        # A value may lack a limit, and its band then runs off the plot.
        low, high = np.where(np.isnan(low) & (value > 0), 0.0, low), np.where(np.isnan(high), np.inf, high)
        label, colour = parameter_label(name, result), PALETTE[index % len(PALETTE)]
        label = "estimate and 95% interval" if len(names) == 1 else label
        known, bounded = np.isfinite(value), np.isnan(value) & (low > 0)
        if not bounded.any():
            layers.append(Layer(label, times, value, "line", colour, low, high))
        else:  # The line and the band go on past a bound, so that the plot does not seem to break off.
            layers.append(Layer(label, times[known], value[known], "line", colour))
            layers.append(Layer("", times, np.where(known, value, low), "band", colour, low, high))
            layers.append(Layer("lower bound" * (len(names) == 1), times[bounded], low[bounded], "above", colour))
        # A line cannot show a value that has no neighbour.
        if (alone := known & ~np.r_[False, known[:-1]] & ~np.r_[known[1:], False]).any():
            limits = () if bounded.any() else (low[alone], high[alone])
            layers.append(Layer("", times[alone], value[alone], "points", colour, *limits))
    quantity = _QUANTITIES.get(role_of(names[0])) or parameter_label(names[0])
    return Plot(f"{quantity} as the record grows", TIME, Axis(quantity, unit, log=bool(unit)), tuple(layers))


def _short(model: str) -> str:
    return model_label(model).replace(" + ", "+").replace(", ", " ").replace(" modes", "")


def probabilities_plot(history: tuple[Moment, ...]) -> Plot | None:
    models = dict.fromkeys(name for moment in history for name, p in moment.probabilities.items() if p >= 0.02)
    times = np.array([moment.time for moment in history])
    layers = tuple(
        Layer(
            _short(model),
            times,
            np.array([100 * moment.probabilities.get(model, 0.0) for moment in history]),
            colour=PALETTE[index % len(PALETTE)],
        )
        for index, model in enumerate(models)
    )
    return Plot("Model probabilities", TIME, Axis("Probability", "%"), layers) if layers else None


def final_probabilities_plot(probabilities: dict[str, float]) -> Plot | None:
    likely = sorted(probabilities.items(), key=lambda item: -item[1])[:4]
    percent = 100 * np.array([p for _, p in likely])
    names = tuple(_short(name) for name, _ in likely)
    layer = Layer("", np.arange(len(likely), dtype=np.float64), percent, "points", low=0 * percent, high=percent)
    return (
        Plot("Model probabilities", Axis("Model", names=names), Axis("Probability", "%"), (layer,)) if likely else None
    )
