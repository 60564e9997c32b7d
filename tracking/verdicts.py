"""Flag the frames that do not look like the learned bead."""

from typing import Any

import numpy as np
from numba import njit

from .inspection import inspect_window
from .matching import Fix, locate
from .pixels import Pixels, cut_window, kernel, pixels_to_edge
from .rows import Flag
from .symmetry import centre
from .template import Template

SECOND_BEAD, DEFOCUSED = int(Flag.SECOND_BEAD), int(Flag.DEFOCUSED)
RADIAL: Any = np.True_  # with a plain True, Numba would compile `centre` a second time
VERDICT_FRAMES = 32
"""A verdict holds for a stretch, so that a marginal one cannot pick frames by where the bead is in them."""


@njit(inline="always")
def verdict(pixels: Pixels, template: Template, frame: int, state: Any, fix: Fix) -> int:
    """Inspect the window only if it matches worse than any that is known to be good."""
    if state.verdict_for > 0 and state.lost_for == 0:
        state.verdict_for -= 1
    else:
        state.verdict, state.verdict_for, state.cleared = 0, 0, template.match
    margin = 0.025 + 5 * abs(1 - template.match) / np.sqrt(template.pixels * template.match)
    if not state.verdict and fix.match < (1 - margin) * state.cleared:
        _, change, rest, noise = _inspect(pixels, template, frame, fix.x + fix.step_x, fix.y + fix.step_y)
        if rest > 2 * template.clutter + 0.03 + 0.2 * change + 6 * noise:
            state.verdict = SECOND_BEAD
        elif change > 0.45 or (change > 0.05 and fix.amplitude < 0.6 * state.amplitude):
            state.verdict = DEFOCUSED
        state.cleared, state.verdict_for = fix.match, VERDICT_FRAMES - 1
    return state.verdict


@kernel
def cause_of_loss(pixels: Pixels, template: Template, frame: int, state: Any) -> int:
    """The flag for what is seen where the bead was, or 0 if that is nothing."""
    if state.lost_for % VERDICT_FRAMES == 0:
        state.verdict = 0
        amplitude, _, rest, noise = _inspect(pixels, template, frame, state.x, state.y)
        inside = pixels_to_edge(pixels, state.x, state.y) > template.radius + 2
        if inside and amplitude > 0.5 * state.amplitude * template.amplitude and rest > 0.3 + 6 * noise:
            state.verdict = SECOND_BEAD
        x, y = centre(pixels, frame, state.x, state.y, template.radius, RADIAL)
        if np.isfinite(x) and pixels_to_edge(pixels, x, y) > template.radius:
            _, change, rest, noise = _inspect(pixels, template, frame, x, y)
            if change > 0.45 and rest < 0.2 and noise < 0.03:
                state.verdict = DEFOCUSED
    return state.verdict


@kernel
def _inspect(pixels: Pixels, template: Template, frame: int, x: float, y: float) -> tuple[float, float, float, float]:
    column, row, node = locate(template, x, y)
    window = np.empty(template.beads.shape[1:], np.float32)
    cut_window(pixels, frame, column, row, window)
    step_x = x - np.floor(x * template.nodes + 0.5) / template.nodes
    step_y = y - np.floor(y * template.nodes + 0.5) / template.nodes
    return inspect_window(window, template.beads[node], x - column, y - row, step_x, step_y)
