"""Stay on one learned bead, with the largest window that the frame has room for."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .appearance import Appearance, learn_appearance, least_space
from .choosing import Territory
from .edge import centre_of_cut_bead
from .following import follow
from .images import room
from .pixels import as_pixels
from .rows import ROW, Flag, Rows
from .settings import Bead
from .state import READING, STATE
from .template import Template, build_template
from .verdicts import inspect

REVIEW_FRAMES = 64
"""How often a window that had to shrink may grow again."""
CLEAN = 0.03
"""The clutter up to which a window is taken to hold nothing but the bead."""
CROWDED = 0.15
"""The clutter that means a second bead even if the finder saw none that near."""
NO_BEAD = 1.5
"""More clutter than a whole second bead would make."""
CLUTTER_FRAMES = 24


class Lock:
    """Near the frame's edge the window shrinks, and where the smallest does not fit, the visible part is fitted.
    Cutting the window off would bend the gain, and dropping those frames would clip the bead's distribution."""

    def __init__(
        self, appearance: Appearance, bead: Bead, shape: tuple[int, ...], territory: Territory, ceiling: int
    ) -> None:
        self._appearance, self._shape = appearance, shape
        self._templates: dict[int, Template] = {}
        smallest = min(appearance.radius, max(5, 2 * appearance.core + 2))
        radii = sorted({round(appearance.radius * 0.92**step) for step in range(40)}, reverse=True)
        radii = [radius for radius in radii if radius >= smallest]
        radii = [radius for radius in radii if radius <= territory.widest] or radii[-1:]
        self.widest = self._template(radii[0])
        clean = next((radius for radius in radii if self._template(radius).clutter < CLEAN), None)
        largest = clean or min(radii, key=lambda radius: self._template(radius).clutter * radius**-0.5)
        self._radii = radii[radii.index(largest) :]
        self._edge_radius = next((radius for radius in self._radii if radius <= 4 * bead.core + 4), self._radii[-1])
        self._rung = self._frames = 0
        self._clutter = np.zeros((2 * largest + 1) ** 2, np.float32)
        self._state = np.zeros(1, STATE)
        self._state[["x", "y", "reach", "checksum", "ceiling"]] = (bead.x, bead.y, territory.reach, np.nan, ceiling)
        self._state[["avoided_x", "avoided_y", "avoided_radius"]] = territory.avoided
        self._state[["amplitude", "likeness"]] = (1, 1)

    @property
    def template(self) -> Template:
        """Of the largest window."""
        return self._template(self._radii[0])

    @property
    def smallest_radius(self) -> int:
        return self._radii[-1]

    @property
    def place(self) -> tuple[float, float]:
        """Where the bead was last seen."""
        return float(self._state["x"][0]), float(self._state["y"][0])

    def follow(self, frames: NDArray, stored: NDArray, readings: NDArray[np.void]) -> Rows:
        """`stored` are the frames as the camera gave them. One reading is written for each."""
        pixels, rows, done = as_pixels(frames), np.empty(len(frames), ROW), 0
        both = pixels, pixels if stored is frames else as_pixels(stored)
        while done < len(frames):
            review = done + REVIEW_FRAMES - (self._frames + done) % REVIEW_FRAMES
            end = min(len(frames), review) if self._rung else len(frames)
            at_edge = self._rung == len(self._radii)
            template = self._template(self._edge_radius if at_edge else self._radii[self._rung])
            smallest = self._template(self._radii[-1])
            done = follow(*both, template, smallest, at_edge, self._state, self._clutter, rows, readings, done, end)
            if done < end:
                self._rung = max(self._rung + 1, self._too_large(room(self._shape, *self.place) + 0.5))
                self._state["trial"] = 0
            elif self._rung and done == review and not self._state["trial"]:
                self._rung = min(self._rung, self._too_large(room(self._shape, *self.place) - 1))
        self._frames += len(frames)
        return rows

    def clutter(self, frames: NDArray, rows: Rows, template: Template) -> tuple[float, float]:
        """What is not round about the bead in these frames, as a share of it, and the part that lasts a frame."""
        pixels, which = as_pixels(frames), np.flatnonzero(np.isfinite(rows["x"]))[-CLUTTER_FRAMES:]
        found = [inspect(pixels, template, int(i), float(rows["x"][i]), float(rows["y"][i])) for i in which]
        rest = float(np.mean([rest - 3 * noise / len(found) ** 0.5 for _, (_, _, rest, noise) in found]))
        lasting = [np.vdot(before, after) for (before, _), (after, _) in pairwise(found)]
        return max(rest, 0.0), min(rest, float(np.mean(lasting))) if lasting else rest

    def prepare(self, before: "Lock", noise: float, dithered: bool) -> None:
        """Start with what is known from having followed the first frames once."""
        for name in ("top", "at_top"):
            self._state[name] = before._state[name]
        self._state[["noise", "dithered"]] = (noise, dithered)

    def mark(self, errors: tuple[float, ...]) -> None:
        """Set the error fields of the rows to come."""
        self._state["errors"] = errors

    def _too_large(self, space: float) -> int:
        return sum(radius > space for radius in self._radii)

    def _template(self, radius: int) -> Template:
        if radius not in self._templates:
            self._templates[radius] = build_template(self._appearance, radius, self._shape[-1])
        return self._templates[radius]


def rough_lock(frame: NDArray, bead: Bead, territory: Territory, ceiling: int) -> tuple[Lock, Bead] | None:
    """On what one frame shows of the bead. `None` if that is no bead."""
    if room(frame.shape, bead.x, bead.y) < least_space(bead):
        x, y = centre_of_cut_bead(frame, bead.x, bead.y, bead.core, int(least_space(bead)))
        if not np.hypot(x - bead.x, y - bead.y) < bead.core:
            return None
        bead = replace(bead, x=x, y=y)
    first = learn_appearance(frame[None], np.array([bead.x]), np.array([bead.y]), bead, round_only=True)
    if not first.bead.any():
        return None
    lock = Lock(first, bead, frame.shape, territory, ceiling)
    return (lock, bead) if lock.template.clutter < NO_BEAD else None


def recognised(guide: Lock, frames: NDArray, stored: NDArray) -> tuple[Rows, NDArray[np.bool_]] | None:
    """The frames' rows by a lock that knows the bead roughly, and which to learn from. `None` if it loses the bead."""
    rows = guide.follow(frames, stored, np.empty(len(frames), READING))
    good = rows["flags"] & (Flag.LOST | Flag.SECOND_BEAD | Flag.DEFOCUSED) == 0
    seen = good | (rows["flags"] & Flag.SECOND_BEAD > 0)
    return (rows, good) if good.any() and seen.mean() > 0.5 else None
