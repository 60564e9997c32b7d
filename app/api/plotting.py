"""The report's plots in a matplotlib figure of the user's."""

import math
from typing import TYPE_CHECKING, cast

from ..errors import InputError
from ..files.figures import FIGURE_INCHES, draw, figure_style
from ..results.plots.description import Plot
from ..results.plots.positions import trace_plot
from ..results.plots.series import main_figure, series_plot
from ..results.series_statistics import main_parameter, parameter_names
from .data import Data
from .results import Result
from .series import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

OVERVIEW = ("trace", "msd", "bead_msd", "steps", "spectrum", "moduli", "equilibrium")


def plot(subject: Result | Data | Series, *names: str, ax: "Axes | None" = None) -> "Figure":
    """Draw a result, loaded data or a series, and return the matplotlib figure.

        rt.plot(result).savefig("overview.pdf")
        rt.plot(result, "moduli", ax=my_axes)

    Without `names` it draws an overview. You can choose from these:

    - A result has trace, cloud, histogram, msd, acf, spectrum, allan, moduli, complex_viscosity, loss_tangent,
      compliance, transform and timeline. A driven bead adds equilibrium, and free beads add bead_msd and steps.
    - Loaded data have their trace.
    - A series has moduli, msd, and one plot for each of its parameters.

    A notebook shows the figure by itself, and a script with `matplotlib.pyplot.show()`.
    """
    plots = _plots(subject, names)
    if ax is not None and len(plots) != 1:
        raise InputError("Name the one plot that is to be drawn in ax.")
    from matplotlib import pyplot

    from ..files.fonts import complete_fonts

    columns = min(len(plots), 2)
    rows = math.ceil(len(plots) / columns)
    # Made outside our style, so that pyplot chooses its backend and interactive mode from the user's settings.
    size = (FIGURE_INCHES[0] * columns, FIGURE_INCHES[1] * rows)
    figure = cast("Figure", ax.figure) if ax else pyplot.figure(figsize=size, layout="constrained")
    with figure_style():
        for number, described in enumerate(plots, 1):
            draw(described, ax or figure.add_subplot(rows, columns, number))
        if ax is None:  # the texts of the user's own figure keep their fonts
            complete_fonts(figure)
    return figure


def _plots(subject: Result | Data | Series, names: tuple[str, ...]) -> list[Plot]:
    if isinstance(subject, Result):
        known = subject._with("transform" if "transform" in names else "curves").plots
        known = known | (subject._with("timeline").plots if "timeline" in names else {})
        names = names or tuple(name for name in OVERVIEW if name in known)
    elif isinstance(subject, Data):
        known, names = {"trace": trace_plot(subject.positions, subject.rate, 0.0)}, names or ("trace",)
    elif isinstance(subject, Series):
        known = {name: series_plot(subject, name) for name in parameter_names(subject)}
        if set(names) & {"moduli", "msd"}:
            known |= dict(zip(("moduli", "msd"), main_figure(subject._with_curves()).plots, strict=True))
        names = names or (main_parameter(subject),)
    else:
        raise InputError(f"One result, loaded data or a series can be plotted, but no {type(subject).__name__}.")
    if not known:
        raise InputError("These data give nothing to plot.")
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no plot named '{unknown[0]}' here. Choose from {', '.join(known)}.")
    return [known[name] for name in names]
