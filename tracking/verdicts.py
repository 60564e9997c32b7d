"""Flag the frames that do not look like the bead did a moment ago."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .inspection import inspect_window
from .matching import Fix, locate
from .pixels import Pixels, kernel, pixels_to_edge
from .roundness import whole_window
from .rows import Flag
from .symmetry import centre
from .template import Template

SECOND_BEAD, DEFOCUSED = int(Flag.SECOND_BEAD), int(Flag.DEFOCUSED)
RADIAL: Any = np.True_  # with a plain True, Numba would compile `centre` a second time
VERDICT_FRAMES = 32
"""A verdict holds for a stretch, so that a marginal one cannot pick frames by where the bead is in them."""
SUDDEN = 0.6
"""Of the last good frame's match or amplitude."""
JUMP = 3.0
"""The smear from which the bead may not even look like itself."""
SMEARED = 0.3
"""The most clutter that is put down to motion."""
TRIAL_FRAMES = 6
LASTING = 0.4
"""Clutter is noise, however streaky, if less than this share of it is still there in the next frame."""


@njit(inline="always")
def verdict(
    pixels: Pixels, template: Template, frame: int, state: Any, clutter: NDArray[np.float32], fix: Fix, smear: float
) -> int:
    """Inspect the window only if it matches worse than any that is known to be good.

    `smear` is the most that the bead may have moved during the exposure, times its wavenumber.
    """
    if state.lost_for:
        state.trial = 0
    if state.verdict_for > 0 and state.lost_for == 0:
        state.verdict_for -= 1
    else:
        state.verdict, state.verdict_for, state.cleared = 0, 0, template.match
    margin = 0.025 + 5 * abs(1 - template.match) / np.sqrt(template.pixels * template.match)
    if state.trial or (not state.verdict and fix.match < (1 - margin) * state.cleared):
        _judge(pixels, template, frame, state, clutter, fix, smear)
    elif state.verdict_for == 0 and not state.verdict:
        state.change *= 0.9
    return state.verdict


@kernel
def _judge(
    pixels: Pixels, template: Template, frame: int, state: Any, clutter: NDArray[np.float32], fix: Fix, smear: float
) -> None:
    """`clutter` holds what was not round in the frame that was last inspected."""
    window, (_, change, rest, noise) = inspect(pixels, template, frame, fix.x + fix.step_x, fix.y + fix.step_y)
    lasting = 0.0
    for index, value in enumerate(window.flat):
        lasting, clutter[index] = lasting + value * clutter[index], value
    # A bead that moves fast is drawn out, which is not round either, but leaves its mean position right.
    expected = 2 * template.clutter + 0.03 + 0.2 * change + 6 * noise + 2.5 * state.noise + min(smear**4 / 200, SMEARED)
    if state.trial == 1 and rest < 0.5 * expected:
        state.trial = 0
    elif state.trial:
        state.trial_clutter += rest
        state.trial_lasting += lasting
        state.trial += 1
    elif rest > expected:
        state.trial, state.trial_clutter, state.trial_lasting = 1, 0.0, 0.0
    elif rest < 0.4 * state.noise:
        state.noise *= 0.9

    state.verdict, state.cleared, state.verdict_for = 0, fix.match, VERDICT_FRAMES - 1
    if state.trial == TRIAL_FRAMES:
        state.trial = 0
        known = (TRIAL_FRAMES - 1) * template.clutter
        if state.trial_lasting - known > LASTING * (state.trial_clutter - known):
            state.verdict = SECOND_BEAD
            return
        state.noise = max(0.0, state.trial_clutter - known) / (TRIAL_FRAMES - 1)
    if state.trial:
        state.verdict = SECOND_BEAD
    elif smear < JUMP and (
        (change > 0.45 and fix.match < SUDDEN * state.last_match)
        or (change > 0.05 and fix.amplitude < SUDDEN * state.last_amplitude)
    ):
        # A round change leaves the position right. But one that comes all at once is a knock, or another bead.
        state.verdict = DEFOCUSED
    elif smear < 1:
        state.change = change


@njit(inline="always")
def is_saturated(state: Any, brightest: float, counts: bool) -> bool:
    """Noise makes the highest value a rare one. If the frames pile up on it, it is the camera's ceiling."""
    if counts and brightest >= state.top[1]:
        if brightest > state.top[0]:
            state.top[1], state.at_top[1] = state.top[0], state.at_top[0]
            state.top[0], state.at_top[0] = brightest, 0
        elif state.top[1] < brightest < state.top[0]:
            state.top[1], state.at_top[1] = brightest, 0
        state.at_top[0 if brightest == state.top[0] else 1] += 1
    piled = state.dithered and brightest == state.top[0] and state.at_top[0] >= 8 + 2 * state.at_top[1]
    return piled or brightest >= state.ceiling


@kernel
def cause_of_loss(pixels: Pixels, template: Template, frame: int, state: Any) -> int:
    """The flag for what is seen where the bead was, or 0 if that is nothing."""
    if state.lost_for % VERDICT_FRAMES == 0:
        state.verdict = 0
        amplitude, _, rest, noise = inspect(pixels, template, frame, state.x, state.y)[1]
        inside = pixels_to_edge(pixels, state.x, state.y) > template.radius + 2
        if inside and amplitude > 0.5 * state.amplitude * template.amplitude and rest > 0.3 + 6 * noise:
            state.verdict = SECOND_BEAD
        x, y = centre(pixels, frame, state.x, state.y, template.radius, RADIAL)
        if np.isfinite(x) and pixels_to_edge(pixels, x, y) > template.radius:
            _, change, rest, noise = inspect(pixels, template, frame, x, y)[1]
            if change > 0.45 and rest < 0.2 and noise < 0.03:
                state.verdict = DEFOCUSED
    return state.verdict


@kernel
def inspect(
    pixels: Pixels, template: Template, frame: int, x: float, y: float
) -> tuple[NDArray[np.float32], tuple[float, float, float, float]]:
    """`inspect_window` about a point: the window that it leaves, and what it returns."""
    column, row, node = locate(template, x, y)
    window = np.empty(template.beads.shape[1:], np.float32)
    whole_window(pixels, frame, column, row, x, y, template.core, window)
    step_x = x - np.floor(x * template.nodes + 0.5) / template.nodes
    step_y = y - np.floor(y * template.nodes + 0.5) / template.nodes
    return window, inspect_window(window, template.beads[node], x - column, y - row, step_x, step_y)
