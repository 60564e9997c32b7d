"""Follow the bead from frame to frame, judge each frame, and search for the bead when it is gone."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .edge import fit_at_edge, search_at_edge
from .matching import UNCHECKED, Fix, climb, miss, search
from .pixels import Pixels, brightest_pixel, inner_kernel, lean_kernel, pixels_to_edge
from .rows import Flag, Rows
from .template import Template
from .verdicts import DEFOCUSED, JUMP, SECOND_BEAD, VERDICT_FRAMES, cause_of_loss, is_saturated, verdict

LOST, SATURATED, REPEATED = int(Flag.LOST), int(Flag.SATURATED), int(Flag.REPEATED)

KEEP, TRUST = 0.12, 0.6
"""Of a good frame's match: the least to stay on the bead, and to take something found by searching for it."""
LEAST_LIKENESS = 0.4
TORN = 0.7
"""A bead that keeps less of its amplitude in a jump was exposed in two places, and neither is its mean position."""


@lean_kernel
def follow(
    pixels: Pixels,
    stored: Pixels,
    template: Template,
    smallest: Template,
    at_edge: bool,
    states: Any,
    clutter: NDArray[np.float32],
    rows: Rows,
    readings: Any,
    first: int,
    end: int,
) -> int:
    """Fill `rows[first:end]` and their readings. Stops early, at the frame returned, if the window does not fit there.

    `stored` are the pixels before a background was taken out of them.
    """
    state, corrected = states[0], stored.data.ctypes.data != pixels.data.ctypes.data
    for frame in range(first, end):
        flags, last_x, last_y = 0, state.x, state.y
        if at_edge:
            fix = _at_edge(pixels, template, smallest, frame, state)
        else:
            fix = climb(pixels, template, frame, state.x, state.y)
            if fix.match < _trusted(template, state) and not fix.cramped:
                fix, flags = _recover(pixels, template, smallest, frame, state, fix)
            if fix.cramped:
                return frame
        row, reading = rows[frame], readings[frame]
        reading.window = reading.other_x = reading.other_y = np.nan
        row["noise"], row["noise_uncertainty"], row["gain_x"], row["gain_y"], row["gain_uncertainty"] = state.errors
        if not fix.match or fix.amplitude < 0.15 * state.amplitude:
            row["x"], row["y"], row["quality"] = np.nan, np.nan, 0.0
            row["flags"] = LOST | cause_of_loss(pixels, template, frame, state)
            state.lost_for += 1
            continue

        step = np.sqrt((fix.x - last_x) ** 2 + (fix.y - last_y) ** 2)
        smear, state.step = template.wavenumber * max(step, state.step), step
        flags = flags or verdict(pixels, template, frame, state, clutter, fix, smear)
        if not flags and fix.amplitude < TORN * state.last_amplitude and smear > JUMP:
            flags = DEFOCUSED
        flags |= REPEATED * (fix.checksum == state.checksum)
        shorten = 1 if at_edge else 1 - template.overshoot * (fix.step_x**2 + fix.step_y**2)
        row["x"] = fix.x + shorten * fix.step_x - template.origin_x
        row["y"] = fix.y + shorten * fix.step_y - template.origin_y
        brightest = (
            brightest_pixel(stored, frame, fix.x, fix.y, template.radius) if at_edge or corrected else fix.brightest
        )
        if not flags:
            state.amplitude += (fix.amplitude - state.amplitude) / 1024
            state.last_amplitude, state.last_match = fix.amplitude, fix.match
            state.likeness += (min(1.0, max(LEAST_LIKENESS, fix.match / template.match)) - state.likeness) / 8
            reading.window, reading.x, reading.y, reading.change = template.radius, row["x"], row["y"], state.change
            reading.split_x, reading.split_y, reading.decoy, reading.height = fix.checks[:4]
            reading.oblong, reading.skew, reading.curvature = fix.checks[4:]
        row["quality"] = np.sqrt(min(fix.match, 1.0))
        row["flags"] = flags | SATURATED * is_saturated(state, brightest, flags == 0)
        state.x, state.y, state.checksum, state.lost_for, state.cursor = fix.x, fix.y, fix.checksum, 0, 0
    return end


@inner_kernel
def _at_edge(pixels: Pixels, template: Template, smallest: Template, frame: int, state: Any) -> Fix:
    """A poor match is not kept here: with a part of the bead hidden, one of its rings may pass for it."""
    fix, trusted = fit_at_edge(pixels, template, frame, state.x, state.y), _trusted(template, state)
    if fix.match < trusted and state.lost_for % 8 == 0:
        fix = search_at_edge(pixels, template, frame, state.x, state.y, state.reach)
    if fix.match < trusted:
        inner, state.cursor = search(pixels, smallest, frame, state, state.lost_for == 0)
        fix = fit_at_edge(pixels, template, frame, inner.x, inner.y) if _alike(inner, smallest, state) else fix
    return fix if fix.match >= trusted else miss(fix.x, fix.y, False)


@inner_kernel
def _recover(
    pixels: Pixels, template: Template, smallest: Template, frame: int, state: Any, fix: Fix
) -> tuple[Fix, int]:
    """Look for something better than a poor match, which may be a ring of the bead or lie between two beads."""
    core, trusted = climb(pixels, smallest, frame, state.x, state.y), _trusted(template, state)
    if _alike(core, smallest, state):
        state.x, state.y = core.x, core.y
        fix = climb(pixels, template, frame, core.x, core.y)
        if fix.match >= trusted or pixels_to_edge(pixels, core.x, core.y) < template.radius - 0.5:
            return fix, 0
        # The core is the bead's, so what spoils the match lies around it. The verdict says what that is.
        if max(abs(fix.x - core.x), abs(fix.y - core.y)) * template.wavenumber > 0.25 or not fix.match:
            x, y, step_x, step_y, _, amplitude, brightest, checksum, _, _ = core
            return Fix(x, y, step_x, step_y, 1e-6, amplitude, brightest, checksum, False, UNCHECKED), SECOND_BEAD
        return fix, 0

    # A jump of the stage may smear the bead over a frame or two.
    fresh = 0 < state.lost_for < 3 or (
        state.lost_for == 0 and (state.verdict_for % VERDICT_FRAMES == 0 or not state.verdict)
    )
    found, state.cursor = search(pixels, template, frame, state, fresh)
    needed = max(trusted if state.lost_for else KEEP * template.match, min(25 / template.pixels, 0.5))
    if found.match > max(needed, trusted, 1.2 * fix.match) or (found.cramped and fix.match < needed):
        return found, 0

    due = fresh or state.lost_for % VERDICT_FRAMES == 1
    if due and fix.match < 0.5 * template.match:
        # It may have jumped to where only a smaller window can look, or none.
        core, _ = search(pixels, smallest, frame, state, due)
        if not _alike(core, smallest, state) and pixels_to_edge(pixels, state.x, state.y) < 2.5 * smallest.radius:
            core = search_at_edge(pixels, smallest, frame, state.x, state.y, state.reach)
        if _alike(core, smallest, state) and pixels_to_edge(pixels, core.x, core.y) < template.radius - 0.5:
            state.x, state.y = core.x, core.y
            return miss(core.x, core.y, True), 0
    return (fix if fix.match >= needed else miss(fix.x, fix.y, False)), 0


@njit(inline="always")
def _trusted(template: Template, state: Any) -> float:
    return TRUST * template.match * state.likeness


@njit(inline="always")
def _alike(fix: Fix, template: Template, state: Any) -> bool:
    return fix.match > 0.75 * template.match * state.likeness and fix.amplitude > 0.5 * state.amplitude
