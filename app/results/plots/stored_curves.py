"""Plots of the curves that a series keeps of one run."""

from dataclasses import replace

from ..series_curves import PER_DECADE, RunCurves
from .description import BLUE, LAG, MODULUS, MSD_PER_AXIS, OMEGA, ORANGE, SQUARE_NANOMETRE, Layer, Plot


def plots_of_curves(curves: RunCurves) -> dict[str, Plot]:
    """Those that have something to show, by name."""

    def layers(name: str, label: str, colour: str, size: float = 1.0) -> tuple[Layer, ...]:
        if (table := curves.tables.get(name)) is None:
            return ()
        value, low, high = table[1:] / size
        return (Layer(label, 10 ** (table[0] / PER_DECADE), value, "line", colour, low, high),)

    moduli = layers("storage", "G′", BLUE) + layers("loss", "G″", ORANGE)
    plots = {
        "moduli": Plot("Storage and loss moduli", OMEGA, MODULUS, moduli),
        "msd": Plot("Mean squared displacement", LAG, MSD_PER_AXIS, layers("msd", "", BLUE, SQUARE_NANOMETRE)),
    }
    return {name: plot for name, plot in plots.items() if plot.layers}


def with_fitted_spectrum(spectrum: Plot, curves: RunCurves | None) -> Plot:
    """Curves that come from another fit than the stored result's are left out."""
    if curves is None or curves.fitted_spectrum is None or curves.outdated:
        return spectrum
    frequencies, *axes = curves.fitted_spectrum
    fit = (Layer("" if i else "fit", frequencies, y / SQUARE_NANOMETRE, "line", "#000000") for i, y in enumerate(axes))
    return replace(spectrum, layers=(*spectrum.data, *fit))
