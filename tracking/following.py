"""Follow the bead through the frames that look as the last one did, and hand any other back to Python."""

import math
from typing import Any

from .matching import climb_into, fits, locate_inline
from .pixels import Bytes, greater, inlined, kernel, lesser
from .projection import SLOPE_X, SLOPE_Y, project
from .rows import Flag

SATURATED, DEFOCUSED, REPEATED = int(Flag.SATURATED), int(Flag.DEFOCUSED), int(Flag.REPEATED)

NEW, LOCATED, JUDGED = range(3)
"""How far the work on a frame has come."""
TRUST = 0.6
"""Of a good frame's match: the least to take a peak for the bead without looking further."""
LEAST_LIKENESS = 0.4
FAINTEST = 0.15
"""Of the bead's usual amplitude."""
GROWN = 1.25
"""A second bead behind this one hardly spoils the match, but makes the amplitude so much larger."""
TORN = 0.85
"""A bead that keeps less of its amplitude from one frame to the next, and matches worse, was exposed in two places as
the stage jumped. Neither is its mean position."""
LEAST_JUMP, JUMPY_FRAMES = 1.3, 4096
"""That is looked for only so long after such a smear, since a restless focus or heavy noise does the same."""


@kernel
def advance(
    data: Bytes,
    wide: bool,
    numbers: Any,
    runs: Any,
    disc: Any,
    kernels: Any,
    leaks: Any,
    states: Any,
    fixes: Any,
    rows: Any,
    readings: Any,
    first: int,
    end: int,
) -> int:
    """Fill `rows[first:end]` and their readings, going on from `state.stage` in the first.

    Stops at the frame returned: as NEW if `fix` is in doubt, and as LOCATED if the window must be inspected.
    """
    template, state, fix = numbers[0], states[0], fixes[0]
    for frame in range(first, end):
        if state.stage == NEW:
            state.flags = 0
            x, y = state.x, state.y
            column, line, node = locate_inline(template.nodes, x, y)
            if fits(template, column, line) & (state.lost_for == 0) & (template.curvature > 0):
                # The slopes alone cost a quarter of all sums, and nearly always lead to the right node.
                middle = (frame * template.height + line) * template.width + column
                sums = project(data, middle, runs, disc, kernels, node, template.level, wide)
                curvature, stride = (
                    template.curvature * greater(state.last_amplitude, state.amplitude),
                    0.8 / template.wavenumber,
                )
                x += lesser(stride, greater(-stride, sums[SLOPE_X] / curvature))
                y += lesser(stride, greater(-stride, sums[SLOPE_Y] / curvature))
            climb_into(fixes, data, wide, frame, numbers, runs, disc, kernels, leaks, x, y)
            if (fix.match < TRUST * template.match * state.likeness) | (fix.amplitude < FAINTEST * state.amplitude):
                return frame
        if state.stage != JUDGED:
            across, down = fix.x - state.x, fix.y - state.y
            step = math.sqrt(across * across + down * down)
            state.smear, state.step = template.wavenumber * greater(step, state.step), step
            if state.flags == 0:
                if _needs_inspection(template, state, fix):
                    state.stage = LOCATED
                    return frame
                state.flags = state.verdict
        jumped = (state.smear > LEAST_JUMP) & (fix.match > TORN * template.match)
        state.jumpy_for = JUMPY_FRAMES if jumped else greater(0, state.jumpy_for - 1)
        kept = TORN * template.worse * (state.jumpy_for > 0)
        torn = (fix.amplitude < kept * state.amplitude_before) & (fix.match < template.worse * state.last_match)
        state.amplitude_before = fix.amplitude
        flags = state.flags | DEFOCUSED * (torn & (state.flags == 0)) | REPEATED * (fix.checksum == state.checksum)

        row, reading = rows[frame], readings[frame]
        shorten = 1 - template.overshoot * (fix.step_x * fix.step_x + fix.step_y * fix.step_y) * (not state.at_edge)
        row.x, row.y = (
            fix.x + shorten * fix.step_x - template.origin_x,
            fix.y + shorten * fix.step_y - template.origin_y,
        )
        row.quality, row.flags = math.sqrt(lesser(fix.match, 1.0)), flags
        row.noise, row.noise_uncertainty, row.gain_uncertainty = (
            state.row_noise,
            state.row_noise_uncertainty,
            state.row_gain_uncertainty,
        )
        row.gain_x, row.gain_y = state.row_gain_x, state.row_gain_y
        reading.window = reading.other_x = reading.other_y = math.nan
        if flags == 0:
            state.amplitude += (fix.amplitude - state.amplitude) / 1024
            state.last_amplitude, state.last_match = fix.amplitude, fix.match
            state.likeness += (lesser(1.0, greater(LEAST_LIKENESS, fix.match / template.match)) - state.likeness) / 8
            reading.window, reading.x, reading.y, reading.change = template.radius, row.x, row.y, state.change
            reading.split_x, reading.split_y, reading.decoy = fix.split_x, fix.split_y, fix.decoy
            reading.height, reading.oblong, reading.skew = fix.height, fix.oblong, fix.skew
            reading.curvature = fix.curvature
        if not state.corrected:
            row.flags |= saturation(state, fix.brightest, flags)
        state.x, state.y, state.checksum, state.lost_for, state.cursor = fix.x, fix.y, fix.checksum, 0, 0
        state.stage = NEW
    return end


@inlined
def _needs_inspection(template: Any, state: Any, fix: Any) -> bool:
    """Only if the window matches worse than any that is known to be good, or a second bead may have come or gone."""
    if state.lost_for:
        state.trial = state.verdict_for = 0
    if state.verdict_for > 0:
        state.verdict_for -= 1
    else:
        state.verdict, state.cleared = 0, template.match
    grown = fix.amplitude * template.worse > GROWN * greater(state.amplitude, state.last_amplitude)
    doubtful = state.company | grown | (fix.match < template.worse * state.cleared)
    needed = (state.trial > 0) | ((state.verdict == 0) & doubtful)
    if (not needed) & (state.verdict_for == 0) & (state.verdict == 0):
        state.change *= 0.9
    return needed


@inlined
def saturation(state: Any, brightest: float, flags: int) -> int:
    """Noise makes the highest value a rare one. If the frames pile up on it, it is the camera's ceiling."""
    if flags == 0:
        if brightest > state.top:
            state.second, state.at_second, state.top, state.at_top = state.top, state.at_top, brightest, 0
        elif (state.second < brightest) & (brightest < state.top):
            state.second, state.at_second = brightest, 0
        state.at_top += brightest == state.top
        state.at_second += brightest == state.second
    piled = state.dithered & (brightest == state.top) & (state.at_top >= 8 + 2 * state.at_second)
    return SATURATED * (piled | (brightest >= state.ceiling))


@kernel
def flag_saturation(stored: Bytes, wide: bool, numbers: Any, states: Any, rows: Any) -> None:
    """For frames that were followed with their background taken out, from the pixels as the camera gave them."""
    height, width, radius, state = numbers[0].height, numbers[0].width, numbers[0].radius, states[0]
    for frame in range(len(rows)):
        row, brightest = rows[frame], 0
        if not math.isnan(row.x):
            x, y = math.floor(row.x + 0.5), math.floor(row.y + 0.5)
            left, right = greater(0, x - radius), lesser(width, x + radius + 1)
            for line in range(frame * height + greater(0, y - radius), frame * height + lesser(height, y + radius + 1)):
                run = stored[(line * width + left) << wide :]
                for i in range(right - left):
                    brightest = greater(brightest, run[2 * i] + 256 * run[2 * i + 1] if wide else 0 + run[i])
            row.flags |= saturation(state, 1.0 * brightest, row.flags)
