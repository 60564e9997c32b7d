"""How the estimate converged while the record grew."""

import numpy as np

from ....analysis import Role, role_of
from ...measurement.status import Moment
from ...results.plots.description import PALETTE, Axis, Layer, Plot
from ...results.wording import parameter_label
from ...units import lab_unit

TIME = Axis("Length of the record", "s", log=True)


def estimates_plot(history: tuple[Moment, ...], roles: tuple[Role, ...]) -> Plot | None:
    """The parameters that have these roles, each with its interval."""
    latest = history[-1].parameters if history else {}
    names = [name for name in latest if role_of(name) in roles]
    if not names:
        return None
    times = np.array([moment.time for moment in history])
    size, unit = lab_unit(latest[names[0]].unit, latest[names[0]].value or 0.0)
    layers = []
    for index, name in enumerate(names):
        estimates = (moment.parameters.get(name) for moment in history)
        numbers = [(e.value, e.low, e.high) if e else (None,) * 3 for e in estimates]
        value, low, high = np.array(numbers, dtype=np.float64).T / size
        label = "estimate and 95% interval" if len(names) == 1 else parameter_label(name)
        layers.append(Layer(label, times, value, "line", PALETTE[index % len(PALETTE)], low, high))
    quantity = parameter_label(next((name for name in names if role_of(name) is Role.ZERO_SHEAR), roles[0].name))
    return Plot(f"{quantity} as the record grows", TIME, Axis(quantity, unit, log=True), tuple(layers))


def _short(model: str) -> str:
    return model.capitalize().replace(":", " ").replace("+wander", "+drift")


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
