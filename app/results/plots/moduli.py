"""Plots of the moduli, beside the transform's and a rheometer's."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ....analysis.trajectory import Floats
from .description import (
    BLUE,
    GREEN,
    GREY,
    MODULUS,
    OMEGA,
    ORANGE,
    PURPLE,
    Axis,
    Layer,
    Plot,
)

if TYPE_CHECKING:
    from ....analysis import Result
    from ....analysis.moduli import Band, FluidCurves, Moduli
    from ..rheometry import Rheometry


def _measured(label: str, x: Floats, band: "Band", colour: str, size: float = 1.0) -> Layer:
    return Layer(label, x, band.value / size, "line", colour, band.low / size, band.high / size)


def _fitted(moduli: "Moduli | None", result: "Result | None") -> "tuple[Floats, FluidCurves] | None":
    """The fit's curves, only at frequencies that the data speak for. Moduli from the posterior are the fit."""
    from ....analysis.moduli import FluidCurves

    if moduli:
        return (moduli.omega, moduli.fitted) if moduli.fitted and not (result and result.moduli) else None
    if result and result.fluid and result.band and result.conditions.radius:
        omega = np.geomspace(*result.band, 60)
        return omega, FluidCurves.of(result.fluid, omega)
    return None


def _sweep(rheometer: "Rheometry", quantity: str, label: str, colour: str, size: float = 1.0) -> list[Layer]:
    """A rheometer's points, where it has this quantity, and the model fitted to its sweep."""
    from ....analysis.moduli import FluidCurves

    omega = np.geomspace(rheometer.omega[rheometer.omega > 0].min(), rheometer.omega.max(), 100)
    fitted = getattr(FluidCurves.of(rheometer.fit.fluid, omega), quantity) / size
    if (values := getattr(rheometer, quantity)) is None:
        return [Layer(f"{label} rheometer's fit", omega, fitted, "dashed", colour)]
    points = Layer(f"{label} rheometer", rheometer.omega, values / size, "points", colour)
    return [points, Layer("", omega, fitted, "dashed", colour)]


def moduli_plot(moduli: "Moduli | None", result: "Result | None" = None, rheometer: "Rheometry | None" = None) -> Plot:
    layers = []
    if moduli:
        layers += [
            _measured("G′", moduli.omega, moduli.storage, BLUE),
            _measured("G″", moduli.omega, moduli.loss, ORANGE),
        ]
        if np.isnan(moduli.storage.value).mean() > 0.5:
            limit = np.where(moduli.storage.known, np.nan, moduli.storage.high)
            layers.append(Layer("G′ upper limit", moduli.omega, limit, "dashed", GREY))
    if fitted := _fitted(moduli, result):
        omega, fluid = fitted
        layers += [
            Layer("G′ fit", omega, fluid.storage, "dashed", BLUE),
            Layer("G″ fit", omega, fluid.loss, "dashed", ORANGE),
        ]
    if rheometer:
        layers += _sweep(rheometer, "storage", "G′", GREEN) + _sweep(rheometer, "loss", "G″", PURPLE)
    return Plot("Storage and loss moduli", OMEGA, MODULUS, tuple(layers))


def complex_viscosity_plot(
    moduli: "Moduli | None", result: "Result | None" = None, rheometer: "Rheometry | None" = None
) -> Plot:
    layers = [_measured("|η*|", moduli.omega, moduli.viscosity, BLUE, 1e-3)] if moduli else []
    if fitted := _fitted(moduli, result):
        layers.append(Layer("fit", fitted[0], fitted[1].viscosity / 1e-3, "dashed", ORANGE))
    if rheometer:
        layers += _sweep(rheometer, "viscosity", "|η*|", GREEN, 1e-3)
    # A Newtonian fluid's curve is flat, and a log axis over a few percent would have no ticks.
    values = np.concatenate([[], *(layer.y if layer.high is None else layer.high for layer in layers)])
    log = bool(np.fmax.reduce(values, initial=0.0) > 5 * np.fmin.reduce(values, initial=np.inf))
    return Plot("Complex viscosity", OMEGA, Axis("|η*|", "mPa·s", log), tuple(layers))


def compliance_plot(
    moduli: "Moduli | None", result: "Result | None" = None, rheometer: "Rheometry | None" = None
) -> Plot:
    from ....analysis.moduli import FluidCurves

    layers = [_measured("J", moduli.time, moduli.compliance, BLUE)] if moduli else []
    if moduli and moduli.fitted and _fitted(moduli, result):
        layers.append(Layer("fit", moduli.time, moduli.fitted.compliance, "dashed", ORANGE))
    if moduli and rheometer:
        compliance = FluidCurves.of(rheometer.fit.fluid, moduli.omega, moduli.time).compliance
        layers.append(Layer("rheometer's fit", moduli.time, compliance, "dashed", GREEN))
    return Plot("Creep compliance", Axis("Time", "s", log=True), Axis("J", "1/Pa", log=True), tuple(layers))


def loss_tangent_plot(
    moduli: "Moduli | None", result: "Result | None" = None, rheometer: "Rheometry | None" = None
) -> Plot:
    layers = []
    if moduli and moduli.loss_tangent and moduli.loss_tangent.known.any():
        layers.append(_measured("tan δ", moduli.omega, moduli.loss_tangent, BLUE))
        layers.append(Layer("G′ = G″", moduli.omega[[0, -1]], np.ones(2), "dashed", GREY))
    if rheometer and rheometer.storage is not None and rheometer.loss is not None:
        tangent = rheometer.loss / np.where(rheometer.storage > 0, rheometer.storage, np.nan)
        layers.append(Layer("rheometer", rheometer.omega, tangent, "points", GREEN))
    return Plot("Loss tangent", OMEGA, Axis("tan δ", log=True), tuple(layers))


def transform_plot(moduli: "Moduli | None", transform: "Moduli") -> Plot:
    """The moduli of the posterior as lines, and those of the MSD's transform as points."""
    layers = []
    for symbol, name, colour in (("G′", "storage", BLUE), ("G″", "loss", ORANGE)):
        if moduli:
            layers.append(_measured(symbol, moduli.omega, getattr(moduli, name), colour))
        points = _measured(f"{symbol} transform", transform.omega, getattr(transform, name), colour)
        layers.append(replace(points, style="points"))
    return Plot("Moduli beside the MSD's transform", OMEGA, MODULUS, tuple(layers))


def moduli_plots(moduli: "Moduli | None", result: "Result", rheometer: "Rheometry | None") -> dict[str, Plot]:
    """Those that have something to show, by name."""
    drawn = {"moduli": moduli_plot, "complex_viscosity": complex_viscosity_plot, "loss_tangent": loss_tangent_plot}
    drawn |= {"compliance": compliance_plot}
    plots = {name: draw(moduli, result, rheometer) for name, draw in drawn.items() if moduli or rheometer}
    return {name: plot for name, plot in plots.items() if plot.layers}
