"""Plots of the correlator's curves, each with the fitted model drawn over it."""

from typing import TYPE_CHECKING

from ....analysis.roles import AXES
from ..water_check import Z95
from .description import NANOMETRE, PALETTE, SQUARE_NANOMETRE, Axis, Layer, Plot

if TYPE_CHECKING:
    from ....analysis import Result
    from ....analysis.curves import Curve, Curves


def curve_plot(curve: "Curve", result: "Result | None", label: str, log: bool = True) -> Plot:
    size = SQUARE_NANOMETRE if curve.unit.startswith("m²") else NANOMETRE if curve.unit == "m" else 1.0
    model = curve.model(result)
    layers = []
    for i, (value, error) in enumerate(zip(curve.value.T / size, Z95 * curve.error.T / size, strict=True)):
        # Among hundreds of points, their scatter shows the error better than bars would.
        limits = () if len(value) > 200 else (value - error, value + error)
        layers.append(Layer(AXES[i], curve.x, value, "points", PALETTE[i], *limits))
    if model is not None:
        name = "heat alone" if result and result.why_not_thermal else "fit"
        layers += [Layer("" if i else name, curve.x, y, "line", PALETTE[i]) for i, y in enumerate(model.T / size)]
    y_axis = Axis(label, curve.unit if size == 1 else f"n{curve.unit}", log)
    return Plot(curve.title, Axis(curve.x_label, curve.x_unit, log=True), y_axis, tuple(layers))


def msd_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.msd, result, "MSD")


def acf_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.acf, result, "ACF", log=False)


def nmsd_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.nmsd, result, "NMSD")


def npaf_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.npaf, result, "NPAF", log=False)


def spectrum_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.spectrum, result, "Spectral density")


def allan_plot(curves: "Curves", result: "Result | None" = None) -> Plot:
    return curve_plot(curves.allan, result, "Allan deviation")
