"""What the figures and the table rows share."""

import io
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.harness import Row

FOLDER = Path(__file__).parents[2] / "docs" / "figures"
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7")
MARKERS = "os^D"
mpl.rcParams.update({"font.size": 9, "legend.fontsize": 7.5, "axes.titlesize": 9, "lines.markersize": 4})


def panels(*layouts, width=3.3):
    """A row of panels, each given as (title, x label, y label, scales), with scales such as "log linear"."""
    figure = Figure(figsize=(width * len(layouts), 3.1), layout="constrained")
    axes = figure.subplots(1, len(layouts), squeeze=False)[0]
    for ax, (title, x_label, y_label, scales) in zip(axes, layouts, strict=True):
        ax.set(title=title, xlabel=x_label, ylabel=y_label, xscale=scales.split()[0], yscale=scales.split()[1])
    return figure, axes


def save(figure, name):
    """With a palette, which makes the file a third of the size."""
    FOLDER.mkdir(exist_ok=True)
    buffer = io.BytesIO()
    figure.savefig(buffer, dpi=100)
    Image.open(buffer).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(
        FOLDER / f"{name}.png", optimize=True
    )


def comparison(case, ours, paper=None, bound=None, target=None, met=None):
    beside = [f"{label} {text}" for label, text in (("paper:", paper), ("bound:", bound), ("target:", target)) if text]
    return Row(case, ours, "; ".join(beside), met)


def percents(values, digits=1):
    return ", ".join(f"{100 * value:.{digits}f}" for value in values) + "%"
