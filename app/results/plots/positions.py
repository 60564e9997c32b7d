"""Plots of the bead's positions, and of the viscosity against time."""

from typing import TYPE_CHECKING

import numpy as np

from ....analysis.roles import AXES
from ....analysis.trajectory import Floats
from ...units import lab_unit
from .description import (
    BLUE,
    NANOMETRE,
    PALETTE,
    Axis,
    Layer,
    Mark,
    Plot,
)

if TYPE_CHECKING:
    from ....analysis.living import Timeline

MOST_POINTS = 2000


def _finite(positions: Floats, most: int) -> Floats:
    """Whole rows, evenly spread over the record."""
    rows = positions[:: len(positions) // most + 1]
    return rows[np.isfinite(rows).all(axis=1)]


def _centre(positions: Floats) -> Floats:
    rows = _finite(positions, 100_000)
    return rows.mean(axis=0) if len(rows) else np.zeros(positions.shape[1])


def trace_plot(positions: Floats, rate: float, start: float = 0.0) -> Plot:
    """A long record is thinned to each stretch's lowest and highest position, so that no jump is hidden."""
    frames = np.arange(min(len(positions), MOST_POINTS + 1), dtype=np.float64)
    shown = positions
    if len(positions) > MOST_POINTS:
        edges = np.linspace(0, len(positions), MOST_POINTS // 2, endpoint=False).astype(np.intp)
        extremes = np.fmin.reduceat(positions, edges), np.fmax.reduceat(positions, edges)
        frames, shown = np.repeat(edges, 2), np.stack(extremes, axis=1).reshape(-1, positions.shape[1])
    shown = (shown - _centre(positions)) / NANOMETRE
    layers = (Layer(AXES[i], start + frames / rate, x, colour=PALETTE[i]) for i, x in enumerate(shown.T))
    return Plot("Position", Axis("Time", "s"), Axis("Position", "nm"), tuple(layers))


def cloud_plot(positions: Floats) -> Plot:
    points = (_finite(positions, MOST_POINTS) - _centre(positions)) / NANOMETRE
    layers = (Layer("", points[:, 0], points[:, 1], "dots"),) if positions.shape[1] == 2 else ()
    return Plot("Positions in the trap", Axis("x", "nm"), Axis("y", "nm"), layers, equal_scales=True)


def histogram_plot(positions: Floats) -> Plot:
    """Each axis against the Gaussian of its variance, which a harmonic trap gives."""
    layers = []
    for i, x in enumerate((_finite(positions, len(positions) + 1) - _centre(positions)).T / NANOMETRE):
        spread = x.std() if len(x) > 10 else 0.0
        if spread > 0:
            counts, edges = np.histogram(x, 41, (-4.5 * spread, 4.5 * spread))
            density = counts / (len(x) * np.diff(edges))
            grid = np.linspace(edges[0], edges[-1], 200)
            gaussian = np.exp(-0.5 * (grid / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
            layers.append(Layer(AXES[i], (edges[1:] + edges[:-1]) / 2, density, "points", PALETTE[i]))
            layers.append(Layer(f"Gaussian {AXES[i]}", grid, gaussian, "line", PALETTE[i]))
    return Plot("Histogram", Axis("Position", "nm"), Axis("Probability density", "1/nm"), tuple(layers))


def timeline_plot(timeline: "Timeline", apparent: bool = False) -> Plot:
    """`apparent` is for a viscoelastic fluid, of which a short window sees only the fast response."""
    size, unit = lab_unit(timeline.unit, np.fmax.reduce(timeline.values, initial=0.0))
    label = f"{timeline.window:.3g} s windows, 95% interval"
    layer = Layer(
        label, timeline.times, timeline.values / size, "line", BLUE, timeline.low / size, timeline.high / size
    )
    marks = tuple(Mark(f"change at {change.time:.1f} s", change.time) for change in timeline.changes)
    quantity = ("apparent " * apparent + timeline.quantity).capitalize()
    return Plot(f"{quantity} against time", Axis("Time", "s"), Axis(quantity, unit), (layer,), marks)
