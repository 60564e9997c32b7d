"""Stay on one learned bead, with the largest window that the frame has room for."""

import numpy as np
from numpy.typing import NDArray

from .appearance import Appearance, learn_appearance
from .following import STATE, follow
from .images import room
from .pixels import as_pixels
from .rows import ROW, Flag, Rows
from .settings import Bead
from .template import Template, build_template

REVIEW_FRAMES = 64
"""How often a window that had to shrink may grow again."""
CLEAN = 0.03
"""The clutter up to which a window is taken to hold nothing but the bead."""
CROWDED = 0.15
"""The clutter that means a second bead even if the finder saw none that near."""
NO_BEAD = 1.5
"""More clutter than a whole second bead would make."""


class Lock:
    """Near the frame's edge the window shrinks. Cutting it off would bend the gain, and dropping those frames would
    clip the bead's distribution."""

    def __init__(self, appearance: Appearance, bead: Bead, shape: tuple[int, ...], reach: float, ceiling: int) -> None:
        self._appearance, self._shape, self._ceiling = appearance, shape, float(ceiling)
        self._templates: dict[int, Template] = {}
        smallest = min(appearance.radius, max(5, 2 * appearance.core + 2))
        radii = sorted({round(appearance.radius * 0.92**step) for step in range(40)}, reverse=True)
        radii = [radius for radius in radii if radius >= smallest]
        self.crowded = self._template(radii[0]).clutter > (CLEAN if reach < bead.radius else CROWDED)
        """Something as strong as a bead lay within this one's pattern while it was learned."""
        clean = next((radius for radius in radii if self._template(radius).clutter < CLEAN), None)
        largest = clean or min(radii, key=lambda radius: self._template(radius).clutter * radius**-0.5)
        self._radii = radii[radii.index(largest) :]
        self._rung = self._frames = 0
        self._state = np.zeros(1, STATE)
        self._state[["x", "y", "reach", "amplitude", "checksum"]] = (bead.x, bead.y, reach, 1, np.nan)

    @property
    def template(self) -> Template:
        """Of the largest window."""
        return self._template(self._radii[0])

    @property
    def place(self) -> tuple[float, float]:
        """Where the bead was last seen."""
        return float(self._state["x"][0]), float(self._state["y"][0])

    def follow(self, frames: NDArray) -> Rows:
        pixels, rows, done = as_pixels(frames), np.empty(len(frames), ROW), 0
        while done < len(frames):
            review = done + REVIEW_FRAMES - (self._frames + done) % REVIEW_FRAMES
            end = min(len(frames), review) if self._rung else len(frames)
            template, smallest = self._template(self._radii[self._rung]), self._template(self._radii[-1])
            done = follow(pixels, template, smallest, self._state, rows, done, end, self._ceiling)
            if done < end:
                self._rung += 1
            elif self._rung and done == review:
                space = room(self._shape, *self.place) - 1
                self._rung = min(self._rung, sum(radius > space for radius in self._radii))
        self._frames += len(frames)
        return rows

    def _template(self, radius: int) -> Template:
        if radius not in self._templates:
            self._templates[radius] = build_template(self._appearance, radius, self._shape[-1])
        return self._templates[radius]


def learn_lock(frames: NDArray, bead: Bead, reach: float, ceiling: int) -> Lock | None:
    """Follow the bead with what the first frame shows of it, then learn it from all. `None` if it was no bead."""
    first = learn_appearance(frames[:1], np.array([bead.x]), np.array([bead.y]), bead)
    if not first.bead.any():
        return None
    rough_lock = Lock(first, bead, frames.shape, reach, ceiling)
    rough = rough_lock.follow(frames)
    good = rough["flags"] & (Flag.LOST | Flag.SECOND_BEAD | Flag.DEFOCUSED) == 0
    recognised = good | (rough["flags"] & Flag.SECOND_BEAD > 0)
    if not good.any() or recognised.mean() <= 0.5 or rough_lock.template.clutter > NO_BEAD:
        return None
    appearance = learn_appearance(frames[good], rough["x"][good], rough["y"][good], bead)
    if not appearance.bead.any():
        return None
    lock = Lock(appearance, bead, frames.shape, reach, ceiling)
    lock.crowded |= rough_lock.crowded  # a neighbour that moves fades from the mean
    return lock
