"""Stay on one learned bead, with the largest window that the frame has room for."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .appearance import Appearance, learn_appearance, least_space
from .choosing import Territory
from .edge import centre_of_cut_bead
from .following import FAINTEST, JUDGED, LOCATED, NEW, advance, flag_saturation
from .images import room
from .matching import FIX, Fix
from .pixels import as_bytes
from .recovery import locate_at_edge, recover
from .rows import ERROR_FIELDS, ROW, Flag, Rows
from .settings import Bead
from .state import READING, STATE
from .template import Template, build_template
from .verdicts import VERDICT_FRAMES, cause_of_loss, inspect, judge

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
        self._rung, self._frames, self._at_edge = 0, 0, False
        self._errors: tuple[float, ...] = (0.0,) * len(ERROR_FIELDS)
        self._clutter = np.zeros((2 * largest + 1) ** 2, np.float32)
        self._states, self._fixes = np.zeros(1, STATE), np.zeros(1, FIX)
        self._state = self._states[0]
        self._set(x=bead.x, y=bead.y, reach=territory.reach, checksum=np.nan, ceiling=ceiling, amplitude=1, likeness=1)
        self._set(**dict(zip(("avoided_x", "avoided_y", "avoided_radius"), territory.avoided, strict=True)))
        self.template = self._current = self._template(largest)
        """Of the largest window."""
        self.radii = largest, self._radii[-1]
        """Of the largest window and of the smallest."""

    @property
    def place(self) -> tuple[float, float]:
        """Where the bead was last seen."""
        return float(self._state["x"]), float(self._state["y"])

    def follow(self, frames: NDArray, stored: NDArray, readings: NDArray[np.void]) -> Rows:
        """`stored` are the frames as the camera gave them. One reading is written for each."""
        count, state, done = len(frames), self._state, 0
        data, wide, rows = as_bytes(frames), frames.itemsize == 2, np.empty(count, ROW)
        if corrected := stored is not frames:
            state["corrected"] = True
        while done < count:
            end = review = done + REVIEW_FRAMES - (self._frames + done) % REVIEW_FRAMES
            if not self._rung or end > count:
                end = count
            if self._at_edge:
                end = done + 1
            if not self._at_edge or state["stage"] != NEW:
                done = advance(data, wide, *self._current.tables, self._states, self._fixes, rows, readings, done, end)
            if done < end:
                if not self._attend(frames[done], rows, readings, done):
                    continue
                done += 1
            if self._rung and done == review and not state["trial"]:
                self._use(min(self._rung, self._too_large(room(self._shape, *self.place) - 1)))
        self._frames += count
        if corrected:
            flag_saturation(as_bytes(stored), stored.itemsize == 2, self.template.tables[0], self._states, rows)
        return rows

    def _attend(self, frame: NDArray, rows: Rows, readings: NDArray[np.void], index: int) -> bool:
        """Take the frame at which `advance` stopped one stage on. True if the bead is lost, which finishes its row."""
        state, template, fix = self._state, self._current, Fix._make(self._fixes.item())
        if state["stage"] == LOCATED:
            state["flags"] = state["verdict"] = judge(frame, template, state, self._clutter, fix)
            state["stage"] = JUDGED
            return False
        smallest = self._template(self._radii[-1])
        if self._at_edge:
            fix, flags = locate_at_edge(frame, template, smallest, state), 0
        else:
            fix, flags = recover(frame, template, smallest, state, fix)
        if fix.cramped:
            self._use(max(self._rung + 1, self._too_large(room(self._shape, *self.place) + 0.5)))
            state["trial"] = 0
        elif fix.match and fix.amplitude >= FAINTEST * state["amplitude"]:
            self._fixes[0], state["flags"], state["stage"] = fix, flags, LOCATED
        else:
            if state["lost_for"] % VERDICT_FRAMES == 0:
                state["verdict"] = cause_of_loss(frame, template, state)
            rows[index], readings[index] = (np.nan, np.nan, 0, int(Flag.LOST) | state["verdict"], *self._errors), np.nan
            state["lost_for"] += 1
            return True
        return False

    def _use(self, rung: int) -> None:
        self._rung, self._at_edge = rung, rung == len(self._radii)
        self._current = self._template(self._edge_radius if self._at_edge else self._radii[rung])
        self._state["at_edge"] = self._at_edge

    def _set(self, **values: float) -> None:
        for name, value in values.items():
            self._state[name] = value

    def clutter(self, frames: NDArray, rows: Rows, template: Template) -> tuple[float, float]:
        """What is not round about the bead in these frames, as a share of it, and the part that lasts a frame."""
        which = np.flatnonzero(np.isfinite(rows["x"]))[-CLUTTER_FRAMES:]
        found = [inspect(frames[i], template, float(rows["x"][i]), float(rows["y"][i])) for i in which]
        rest = float(np.mean([rest - 3 * noise / len(found) ** 0.5 for _, (_, _, rest, noise) in found]))
        lasting = [np.vdot(before, after) for (before, _), (after, _) in pairwise(found)]
        return max(rest, 0.0), min(rest, float(np.mean(lasting))) if lasting else rest

    def prepare(self, before: "Lock", noise: float, dithered: bool) -> None:
        """Start with what is known from having followed the first frames once."""
        for name in ("top", "second", "at_top", "at_second"):
            self._state[name] = before._state[name]
        self._set(noise=noise, dithered=dithered)

    def mark(self, errors: tuple[float, ...]) -> None:
        """Set the error fields of the rows to come."""
        self._errors = errors
        self._set(**{f"row_{name}": value for name, value in zip(ERROR_FIELDS, errors, strict=True)})

    def _too_large(self, space: float) -> int:
        return sum(radius > space for radius in self._radii)

    def _template(self, radius: int) -> Template:
        if radius not in self._templates:
            self._templates[radius] = build_template(self._appearance, radius, self._shape)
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
