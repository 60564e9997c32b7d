"""Plots drawn with matplotlib, for papers and reports."""

import contextlib
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..results.plots.description import GREY, Axis, Layer, Plot
from ..results.wording import printable, shortened
from ..units import format_power_of_ten
from .output import new_file
from .spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_FORMATS = (".svg", ".pdf", ".png")
FIGURE_INCHES = (4.4, 3.3)
PANELS_INCHES = (7.0, 3.0)
"""As wide as a journal's two columns."""
PANELS_LEGEND_CHARACTERS = 130
LEGEND_ROW = 9.5
"""Its height in points."""
LEGEND_CHARACTERS = 56
MOST_LEGEND_ENTRIES = 20
MOST_NAMED_TICKS = 12

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.borderpad": 0.0,
    "legend.borderaxespad": 0.4,
    "legend.labelspacing": 0.3,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    # A sample named $x_ is no formula.
    "text.parse_math": False,
    # Text stays text that a journal or a drawing program can edit.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}


@contextlib.contextmanager
def figure_style() -> Iterator[None]:
    """Ours, whatever the user's matplotlibrc says."""
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def draw(plot: Plot, axes: "Axes", legend: bool = True) -> None:
    columns, rows = legend_shape(plot)
    axes.set_title(printable(plot.title), pad=5 + LEGEND_ROW * rows * legend)
    axes.set(xlabel=printable(plot.x.title), ylabel=printable(plot.y.title))
    layers = _visible(plot)
    if not layers:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "not determined by these data", ha="center", color=GREY, transform=axes.transAxes)
        return
    axes.set(xscale="log" if plot.x.log else "linear", yscale="log" if plot.y.log else "linear")
    entries = [(_draw_layer(layer, axes), layer.label) for layer in layers]
    entries = [(_draw_layer(key, axes), key.label) for key in plot.keys] or entries
    entries += [(axes.axvline(mark.x, color=GREY, linestyle=":"), mark.label) for mark in plot.marks]
    entries = [(artist, shortened(label, 40)) for artist, label in entries if label][:MOST_LEGEND_ENTRIES]
    if plot.y.log and not plot.x.names:  # one wide band must not squash the curves
        values, (low, high) = np.concatenate([layer.y for layer in layers]), axes.get_ylim()
        axes.set_ylim(max(low, np.nanmin(values) / 5), min(high, np.nanmax(values) * 5))
    _mark_ticks(plot.x, axes.xaxis)
    _mark_ticks(plot.y, axes.yaxis)
    if plot.equal_scales:
        axes.set_aspect("equal", "datalim")
    if entries and legend:
        # Above the axes it can hide no data.
        axes.legend(*zip(*entries, strict=True), ncols=columns, loc="lower left", bbox_to_anchor=(0, 1))


def _visible(plot: Plot) -> list[Layer]:
    return [layer for layer in plot.layers if np.isfinite(layer.y).any()]


def legend_shape(plot: Plot) -> tuple[int, int]:
    """Its columns and rows."""
    lengths = [len(item.label) + 6 for item in (*plot.legend, *plot.marks) if item.label][:MOST_LEGEND_ENTRIES]
    columns = len(lengths) if sum(lengths) <= LEGEND_CHARACTERS else LEGEND_CHARACTERS // max(lengths)
    return max(columns, 1), math.ceil(len(lengths) / max(columns, 1))


def _draw_layer(layer: Layer, axes: "Axes") -> Any:
    x, y, low, high, colour = layer.x, layer.y, layer.low, layer.high, layer.colour
    if layer.style == "dots":
        return axes.plot(x, y, ".", color=colour, markersize=2, markeredgewidth=0, alpha=0.6)[0]
    if layer.style == "bars":
        if low is not None and high is not None:
            axes.vlines(x, low, high, color=colour, linewidth=5, alpha=0.3)
        bar = axes.plot([], [], "|", color=colour, markersize=9, markeredgewidth=5, alpha=0.3)[0]
        return bar, axes.plot([], [], "o", color=colour, markersize=3, markeredgewidth=0)[0]
    if layer.style == "rings":
        return axes.plot(x, y, "o", color=colour, markersize=3, markerfacecolor="none", markeredgewidth=0.6)[0]
    if layer.style in ("above", "below"):
        marker = "^" if layer.style == "above" else "v"
        return axes.plot(x, y, marker, color=colour, markersize=4.5, markeredgewidth=0)[0]
    if layer.style == "points":
        if low is not None and high is not None:
            axes.vlines(x, low, high, color=colour, linewidth=0.9)
        return axes.plot(x, y, "o", color=colour, markersize=2.8 if len(x) < 50 else 2, markeredgewidth=0)[0]
    if low is not None and high is not None:
        high = np.where(np.isposinf(high), 100 * np.nanmax(y), high)  # off the plot
        band = axes.fill_between(x, low, high, color=colour, alpha=0.25, linewidth=0)
        if layer.style == "band":
            return band
    dense = len(x) > 1000
    dashes = "--" if layer.style == "dashed" else "-"
    return axes.plot(x, y, dashes, color=colour, linewidth=0.4 if dense else 1.0, alpha=0.75 if dense else 1.0)[0]


def _mark_ticks(axis: Axis, drawn: Any) -> None:
    from matplotlib import ticker

    if axis.names:
        slanted = {"rotation": 25, "ha": "right"} if sum(map(len, axis.names)) > 36 else {}
        places = range(0, len(axis.names), math.ceil(len(axis.names) / MOST_NAMED_TICKS))
        drawn.set_ticks(places, [shortened(axis.names[place], 14) for place in places], **slanted)
        drawn.axes.set_xlim(-0.5, len(axis.names) - 0.5)
    elif axis.log:
        low, high = drawn.get_view_interval()
        if high < 50 * low:
            drawn.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        drawn.set_major_formatter(lambda value, _: _log_label(value))
        drawn.set_minor_locator(ticker.NullLocator())


def _log_label(value: float) -> str:
    if 0.00099 < value < 10_001:
        return f"{value:g}"
    return format_power_of_ten(value)


def save_figure(plot: Plot | Sequence[Plot], path: Path, overwrite: bool = False) -> None:
    """Several plots become the lettered panels of one figure, under the first one's legend."""
    if path.suffix.lower() not in FIGURE_FORMATS:
        raise InputError(f"A figure is saved as {', '.join(FIGURE_FORMATS)}, not as '{path.suffix}'.")
    from matplotlib.figure import Figure

    from .fonts import complete_fonts

    with new_file(path, overwrite) as temporary, figure_style():
        figure = Figure(FIGURE_INCHES, layout="constrained")
        if isinstance(plot, Plot):
            draw(plot, figure.add_subplot())
        else:
            _draw_panels(plot, figure)
        _mark_minor_ticks(figure)
        complete_fonts(figure)
        figure.savefig(temporary, dpi=300)


def _mark_minor_ticks(figure: "Figure") -> None:
    """They show that an axis is logarithmic. A report's many small plots go without, since ticks are slow to draw."""
    from matplotlib import ticker

    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis) if axis.get_scale() == "log"):
        axis.set_minor_locator(ticker.LogLocator(subs="auto"))
        axis.set_minor_formatter(ticker.NullFormatter())


def _draw_panels(plots: Sequence[Plot], figure: "Figure") -> None:
    for number, plot in enumerate(plots):
        axes = figure.add_subplot(1, len(plots), number + 1)
        draw(replace(plot, title=f"({chr(ord('a') + number)}) {plot.title}"), axes, legend=False)
    keys = plots[0].keys
    columns = min(len(keys), PANELS_LEGEND_CHARACTERS // max((len(key.label) + 6 for key in keys), default=1)) or 1
    figure.set_size_inches(PANELS_INCHES[0], PANELS_INCHES[1] + math.ceil(len(keys) / columns) * LEGEND_ROW / 72)
    if keys:
        handles = [_draw_layer(key, figure.axes[0]) for key in keys]
        figure.legend(handles, [printable(key.label) for key in keys], ncols=columns, loc="outside lower center")


def save_plot_csv(plot: Plot, path: Path, overwrite: bool = False) -> None:
    """The numbers behind the plot, in the axes' units."""
    rows = (
        (layer.label, *values)
        for layer in plot.data
        for values in zip(
            [plot.x.names[round(x)] for x in layer.x] if plot.x.names else layer.x,
            layer.y,
            *([None] * len(layer.x) if limit is None else limit for limit in (layer.low, layer.high)),
            strict=True,
        )
    )
    write_csv(["curve", plot.x.title, plot.y.title, "low", "high"], rows, path, overwrite)
