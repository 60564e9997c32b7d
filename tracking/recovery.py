"""Find the bead in a frame where the climb from its last place has not."""

import numpy as np
from numpy.typing import NDArray

from .edge import fit_at_edge, search_at_edge
from .following import TRUST
from .matching import Fix, climb, search
from .pixels import pixels_to_edge
from .rows import Flag
from .template import Template
from .verdicts import VERDICT_FRAMES

KEEP = 0.12
"""Of a good frame's match: the least to stay on the bead."""
SMEARED_FRAMES = 3
"""A jump of the stage may hide the bead for so long."""


def locate_at_edge(frame: NDArray, template: Template, smallest: Template, state: np.void) -> Fix:
    """A poor match is not kept here: with a part of the bead hidden, one of its rings may pass for it."""
    fix, trusted = fit_at_edge(frame, template, state["x"], state["y"]), _trusted(template, state)
    if fix.match < trusted and state["lost_for"] % 8 == 0:
        fix = search_at_edge(frame, template, state["x"], state["y"], state["reach"])
    if fix.match < trusted:
        inner, state["cursor"] = search(frame, smallest, state, state["lost_for"] == 0)
        fix = fit_at_edge(frame, template, inner.x, inner.y) if _alike(inner, smallest, state) else fix
    return fix if fix.match >= trusted else Fix(fix.x, fix.y)


def recover(frame: NDArray, template: Template, smallest: Template, state: np.void, fix: Fix) -> tuple[Fix, int]:
    """Look for something better than a poor match, which may be a ring of the bead or lie between two beads.

    Returns a flag with it, if the cause is plain.
    """
    trusted, lost_for = _trusted(template, state), int(state["lost_for"])
    if fix.cramped or fix.match >= trusted:
        return fix, 0
    core = climb(frame, smallest, state["x"], state["y"])
    if _alike(core, smallest, state):
        fix = climb(frame, template, core.x, core.y)
        if fix.cramped or not fix.match:
            state["x"], state["y"] = core.x, core.y
        if fix.match >= trusted or pixels_to_edge(frame, core.x, core.y) < template.radius - 0.5:
            return fix, 0
        # The core is the bead's, so what spoils the match lies around it. The verdict says what that is.
        if max(abs(fix.x - core.x), abs(fix.y - core.y)) * template.wavenumber > 0.25 or not fix.match:
            return core._replace(match=1e-6), Flag.SECOND_BEAD
        return fix, 0

    fresh = (
        lost_for < SMEARED_FRAMES if lost_for else state["verdict_for"] % VERDICT_FRAMES == 0 or not state["verdict"]
    )
    found, state["cursor"] = search(frame, template, state, fresh)
    needed = max(trusted if lost_for else KEEP * template.match, min(25 / template.pixels, 0.5))
    if found.match > max(needed, trusted, 1.2 * fix.match) or (found.cramped and fix.match < needed):
        return found, 0

    if (fresh or lost_for % VERDICT_FRAMES == 1) and fix.match < 0.5 * template.match:
        # It may have jumped to where only a smaller window can look, or none.
        core, _ = search(frame, smallest, state, True)
        if not _alike(core, smallest, state) and pixels_to_edge(frame, state["x"], state["y"]) < 2.5 * smallest.radius:
            core = search_at_edge(frame, smallest, state["x"], state["y"], state["reach"])
        if _alike(core, smallest, state) and pixels_to_edge(frame, core.x, core.y) < template.radius - 0.5:
            state["x"], state["y"] = core.x, core.y
            return Fix(core.x, core.y, cramped=True), 0
    return (fix if fix.match >= needed else Fix(fix.x, fix.y)), 0


def _trusted(template: Template, state: np.void) -> float:
    return TRUST * template.match * state["likeness"]


def _alike(fix: Fix, template: Template, state: np.void) -> bool:
    return fix.match > 0.75 * template.match * state["likeness"] and fix.amplitude > 0.5 * state["amplitude"]
