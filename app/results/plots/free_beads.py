"""Plots of how free beads differ from one another."""

from typing import TYPE_CHECKING

import numpy as np

from .description import (
    BLUE,
    GREY,
    LAG,
    MSD_PER_AXIS,
    PALETTE,
    SQUARE_NANOMETRE,
    Axis,
    Layer,
    Plot,
)

if TYPE_CHECKING:
    from ....analysis.free_beads import Displacements

MOST_BEADS = 100


def bead_msd_plot(found: "Displacements") -> Plot:
    """The longest tracks, each as far as it holds a few independent steps."""
    lags = found.msd.x
    shown = np.argsort(-found.bead_counts[:, 0], kind="stable")[:MOST_BEADS]
    msds = np.where(found.bead_counts[shown] >= 3 * lags / lags[0], found.bead_msds[shown].mean(axis=2), np.nan)
    # One layer draws them all, with a gap after each.
    x, y = np.tile(np.r_[lags, np.nan], len(shown)), np.column_stack([msds, np.full(len(shown), np.nan)]).ravel()
    label = "each bead" if len(shown) == len(found.beads) else f"the {len(shown)} longest tracks"
    layers = (
        Layer(label, x, y / SQUARE_NANOMETRE, "line", GREY),
        Layer("all beads", lags, found.msd.value.mean(axis=1) / SQUARE_NANOMETRE, "points", BLUE),
    )
    return Plot("MSD of each bead", LAG, MSD_PER_AXIS, layers)


def steps_plot(found: "Displacements") -> Plot:
    """In units of each lag's own spread, so that one Gaussian serves them all."""
    layers = [
        Layer(
            f"{one.lag:.3g} s, α₂ = {one.non_gaussian:.2f}",
            one.steps / one.deviation,
            one.density * one.deviation,
            "points",
            colour,
        )
        for one, colour in zip(found.steps, PALETTE, strict=False)
    ]
    grid = np.linspace(-4.5, 4.5, 91)
    layers.append(Layer("Gaussian", grid, np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi), "line", GREY))
    return Plot("Distribution of steps", Axis("Step / its RMS"), Axis("Probability density", log=True), tuple(layers))
