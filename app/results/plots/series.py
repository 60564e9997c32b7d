"""A parameter of a series against concentration."""

import numpy as np

from ...units import lab_unit
from ..series import SeriesContents
from ..series_statistics import summarise
from ..wording import parameter_label
from .description import BLUE, GREY, ORANGE, Axis, Layer, Plot

LOG_BEYOND = 30
"""The ratio of the largest value to the smallest from which an axis is logarithmic."""


def series_plot(series: SeriesContents, parameter: str = "viscosity") -> Plot:
    """Against the samples' names, unless each has a concentration. The two error bars stand side by side."""
    summaries = summarise(series, parameter)
    label = parameter_label(parameter)
    concentrations = [summary.sample.concentration for summary in summaries]
    if None in concentrations:
        x, x_axis = (
            np.arange(len(summaries), dtype=np.float64),
            Axis("Sample", names=tuple(s.sample.name for s in summaries)),
        )
    else:
        x, x_axis = np.array(concentrations, dtype=np.float64), Axis("Concentration", series.concentration_unit)
    if not summaries:
        return Plot(label, x_axis, Axis(label), ())

    beads = np.concatenate([summary.bead_values for summary in summaries])
    size, unit = lab_unit(summaries[0].mean.unit, float(np.median(beads)))
    mean, scatter, fit_error = (
        np.array([(s.mean.value, s.scatter, s.fit_error) for s in summaries], dtype=np.float64).T / size
    )
    # Only the fit's error bar is set off to the side: means and beads stand at their true concentration.
    beside = x + 0.015 * np.ptp(x)
    layers = (
        Layer("beads", np.repeat(x, [s.beads for s in summaries]), beads / size, "points", GREY),
        Layer("mean ± SD of beads", x, mean, "points", BLUE, mean - scatter, mean + scatter),
        Layer("± fit error", beside, mean, "points", ORANGE, mean - fit_error, mean + fit_error),
    )
    return Plot(label, x_axis, Axis(label, unit, log=bool(beads.max() > LOG_BEYOND * beads.min())), layers)
