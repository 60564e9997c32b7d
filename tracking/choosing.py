"""Which of the beads in view is the trapped one, which is the reference, and how far each may be sought."""

import math
from typing import NamedTuple

from .errors import TrackingError
from .settings import Bead, Point

RIVAL = 0.3
"""The share of a bead's contrast from which another could be taken for it."""


class Territory(NamedTuple):
    """The search for a lost bead must not come back with another one. Lengths are in pixels."""

    reach: float
    """How far from its last place the bead is sought."""
    widest: float = math.inf
    """The largest radius of its window."""
    avoided: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The centre and the radius of a disc in which it is not sought."""


def choose_beads(beads: list[Bead], start: Point | None, reference: Point | None) -> tuple[Bead | None, Bead | None]:
    """The trapped bead and the reference, of those that `find_beads` gave. Each is `None` if it is not in view."""
    trapped, stuck = (_nearest(beads, place) if place else None for place in (start, reference))
    if trapped and trapped is stuck and start and reference:
        from_start, from_reference = _distance(trapped, start), _distance(trapped, reference)
        if max(from_start, from_reference) < 0.5 * trapped.radius:
            raise TrackingError("The reference and the trapped bead are the same bead. Choose one that is stuck.")
        trapped, stuck = (trapped, None) if from_start < from_reference else (None, stuck)
    return trapped if start else next((bead for bead in beads if bead is not stuck), None), stuck


def territory(bead: Bead, beads: list[Bead], partner: Bead | None, swings: bool, farthest: float) -> Territory:
    """The partner is the other bead of the pair. A reference `swings` with the stage, so its window and the trapped
    bead's leave a third of the way between them free, and it is sought everywhere but about the trap."""
    rivals = [other for other in beads if other is not bead and other.contrast / bead.contrast > RIVAL]
    halfway = [_distance(other, (bead.x, bead.y)) / 2 for other in rivals if other is not partner]
    reach = min(halfway, default=farthest)
    if partner is None:
        return Territory(reach)
    apart = _distance(partner, (bead.x, bead.y))
    if swings:
        return Territory(min(reach, apart), apart / 3, (partner.x, partner.y, apart / 3))
    return Territory(min(reach, apart / 2), apart / 3)


def _nearest(beads: list[Bead], place: Point) -> Bead | None:
    near = [bead for bead in beads if _distance(bead, place) < 1.5 * bead.radius + 5]
    return min(near, key=lambda bead: _distance(bead, place), default=None)


def _distance(bead: Bead, place: Point) -> float:
    return math.dist((bead.x, bead.y), place)
