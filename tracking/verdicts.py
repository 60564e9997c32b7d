"""Flag the frames that do not look like the bead did a moment ago."""

import math

import numpy as np
from numpy.typing import NDArray

from .following import GROWN
from .inspection import Inspection, inspect_window
from .matching import Fix, locate
from .pixels import cut_window, pixels_to_edge
from .roundness import whole_window
from .rows import Flag
from .symmetry import centre
from .template import Template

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
ARRIVED, GONE = 0.03, 0.01
"""The clutter from which a second bead has come, and below which it has left. With one bar the flags would flicker."""
REFOCUSED, UNLIKE = -0.01, 0.0005
"""Changes in the share of the look that is not the bead's. One that comes back into focus grows stronger, but more
like itself. In a brighter light it stays as it was."""


def judge(frame: NDArray, template: Template, state: np.void, clutter: NDArray[np.float32], fix: Fix) -> int:
    """The frame's flag. `clutter` holds what was not round in the frame that was last inspected."""
    window, (_, change, rest, noise) = inspect(frame, template, fix.x + fix.step_x, fix.y + fix.step_y)
    lasting, clutter[: window.size] = np.vdot(window, clutter[: window.size]), window.ravel()
    # A bead that moves fast is drawn out, which is not round either, but leaves its mean position right.
    smear = state["smear"]
    expected = 2 * template.clutter + 0.2 * change + 6 * noise + 2.5 * state["noise"] + min(smear**4 / 200, SMEARED)
    company, state["company"] = state["company"], False
    expected += GONE if company else ARRIVED
    state["cleared"], state["verdict_for"] = fix.match, VERDICT_FRAMES - 1
    usual = state["amplitude"] if company else max(state["amplitude"], state["last_amplitude"] or math.inf)
    grown = fix.amplitude * template.worse / GROWN
    altered = math.inf if company else change + rest - state["change"] - template.clutter - 3 * noise
    if grown > usual and altered > REFOCUSED and not _is_lamp(frame, template, fix, grown, altered):
        state["trial"], state["company"] = 0, True
        return Flag.SECOND_BEAD
    if state["trial"] == 1 and rest < 0.5 * expected:
        state["trial"] = 0
    elif state["trial"]:
        state["trial_clutter"] += rest
        state["trial_lasting"] += lasting
        state["trial"] += 1
    elif rest > expected:
        state["trial"], state["trial_clutter"], state["trial_lasting"] = 1, 0.0, 0.0
    elif rest < 0.4 * state["noise"]:
        state["noise"] *= 0.9

    if state["trial"] == TRIAL_FRAMES:
        state["trial"] = 0
        known = (TRIAL_FRAMES - 1) * template.clutter
        if state["trial_lasting"] - known > LASTING * (state["trial_clutter"] - known):
            state["company"] = True
            return Flag.SECOND_BEAD
        state["noise"] = max(0.0, state["trial_clutter"] - known) / (TRIAL_FRAMES - 1)
    if state["trial"]:
        state["company"] = company
        return Flag.SECOND_BEAD
    # A round change leaves the position right. But one that comes all at once is a knock, or another bead.
    unlike = change > 0.45 and fix.match < SUDDEN * state["last_match"]
    faded = change > 0.05 and fix.amplitude < SUDDEN * state["last_amplitude"]
    if smear < JUMP and (unlike or faded):
        return Flag.DEFOCUSED
    if smear < 1:
        state["change"] = change
    return 0


def _is_lamp(frame: NDArray, template: Template, fix: Fix, grown: float, altered: float) -> bool:
    """Whether more light can have made the bead so much stronger. A dark field does not show the light."""
    if template.mean is None:
        return True
    window = cut_window(frame, round(fix.x), round(fix.y), len(template.mean))
    now, learned = (np.median([image[[0, -1]], image.T[[0, -1]]]) for image in (window, template.mean))
    return bool(now > grown * learned or (altered < UNLIKE and learned < template.mean.max() / 4))


def cause_of_loss(frame: NDArray, template: Template, state: np.void) -> int:
    """The flag for what is seen where the bead was, or 0 if that is nothing."""
    x, y = centre(frame, state["x"], state["y"], template.radius, radial=True)
    if math.isfinite(x) and pixels_to_edge(frame, x, y) > template.radius:
        _, change, rest, noise = inspect(frame, template, x, y)[1]
        if change > 0.45 and rest < 0.2 and noise < 0.03:
            return Flag.DEFOCUSED
    if pixels_to_edge(frame, state["x"], state["y"]) > template.radius + 2:
        amplitude, _, rest, noise = inspect(frame, template, state["x"], state["y"])[1]
        if amplitude > 0.5 * state["amplitude"] * template.amplitude and rest > 0.3 + 6 * noise:
            return Flag.SECOND_BEAD
    return 0


def inspect(frame: NDArray, template: Template, x: float, y: float) -> tuple[NDArray[np.float32], Inspection]:
    """`inspect_window` about a point: the window that it leaves, and what it returns."""
    nodes = template.nodes
    column, row, node = locate(nodes, x, y)
    window = whole_window(frame, column, row, 2 * template.radius + 1, x, y, template.core)
    step_x, step_y = (place - math.floor(place * nodes + 0.5) / nodes for place in (x, y))
    return window, inspect_window(window, template.beads[node], x - column, y - row, step_x, step_y)
