"""Frames in, one row each out: find the bead, learn it, follow it."""

import numpy as np
from numpy.typing import NDArray

from .errors import TrackingError
from .finding import find_beads
from .gain import GainCheck, due
from .images import room
from .lock import Lock, learn_lock
from .pixels import as_pixels
from .rows import Flag, Rows, lost_rows, usable
from .settings import METHODS, Bead, Method, TrackerReport, TrackerSettings
from .symmetry import refine

LEARNING_FRAMES = 50
LEARNING_BYTES = 2**27


class Tracker:
    """Follows one bead. The rows depend on the settings and the frames, and never on how those come in blocks."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self._format: tuple[tuple[int, ...], np.dtype] | None = None
        self._bead: Bead | None = None
        self._learning: Bead | None = None
        self._reach = 0.0
        self._held: list[NDArray] = []
        self._lock: Lock | None = None
        self._seen = self._followed = 0
        self._next_look = 0.0
        self._flag_counts = np.zeros(2 * max(Flag), np.int64)
        self._check = GainCheck(self.settings.method)

    def track(self, frames: NDArray) -> Rows:
        """Rows for frames of shape (n, height, width), in order. The first LEARNING_FRAMES that show a bead are held
        back until it is learned, so a call may return fewer or more rows than it was given frames."""
        frames = self._checked(frames)
        parts = []
        while len(frames):
            if self._seen >= self._next_look and not self._held:
                self._look(frames[0])
            if self._learning:
                wanted = max(2, min(LEARNING_FRAMES, LEARNING_BYTES // frames[0].nbytes)) - len(self._held)
                count = min(len(frames), wanted)
                self._held.extend(frames[:count].copy())
                if count == wanted:
                    parts.append(self._learn(self._learning))
            else:
                count = int(min(len(frames), self._next_look - self._seen))
                parts.append(self._follow(frames[:count]))
            frames, self._seen = frames[count:], self._seen + count
        return self._counted(parts[0] if len(parts) == 1 else np.concatenate([lost_rows(0), *parts]))

    def flush(self) -> Rows:
        """The rows still held back. Call it once, after the last frame."""
        return self._counted(self._learn(self._learning) if self._learning else lost_rows(0))

    @property
    def report(self) -> TrackerReport:
        values = np.arange(len(self._flag_counts))
        flagged = {str(flag.name).lower(): int(self._flag_counts[values & flag > 0].sum()) for flag in Flag}
        frames, gains = int(self._flag_counts.sum()), self._check.gains
        template = self._lock.template if self._lock else None
        warnings = list(self._check.warnings(template.background_gain_error, template.wavenumber)) if template else []
        if self._lock and self._lock.crowded:
            message = "A second bead, or dirt, overlaps this bead's image, so its positions are not used."
            warnings.append(("second_bead", message))
        if flagged["saturated"] > 0.01 * frames:
            share = flagged["saturated"] / frames
            warnings.append(("saturation", f"The bead is saturated in {share:.0%} of the frames: use less light."))
        return TrackerReport(
            method=self.settings.method,
            frames=frames,
            bead=self._bead or self._learning,
            flagged=flagged,
            noise=template.noise if template else None,
            gain=gains[0].value if gains else None,
            gain_error=gains[0].error if gains else None,
            warnings=tuple(warnings),
        )

    def _checked(self, frames: NDArray) -> NDArray:
        frames = np.asarray(frames)
        if frames.ndim != 3 or frames.dtype.kind != "u" or frames.itemsize > 2:
            raise TrackingError(
                f"Expected 8- or 16-bit grey frames of shape (n, height, width), not {frames.dtype} of {frames.shape}."
            )
        frames = np.ascontiguousarray(frames, frames.dtype.newbyteorder("="))
        if len(frames):
            self._format = self._format or (frames.shape[1:], frames.dtype)
            if self._format != (frames.shape[1:], frames.dtype):
                raise TrackingError(f"The frames changed from {self._format} to {frames.shape[1:], frames.dtype}.")
        return frames

    def _look(self, frame: NDArray) -> None:
        beads, start = find_beads(frame), self._lock.place if self._lock else self.settings.start
        # Looking costs as much as following thousands of frames, so it gets rarer while there is nothing to see.
        self._next_look = self._seen + max(1, min(self._seen // 2, max(1000, frame.size // 128)))
        candidates = beads
        if start is not None:
            if not (-0.5 <= start[0] <= frame.shape[1] and -0.5 <= start[1] <= frame.shape[0]):
                raise TrackingError(f"The start {start} lies outside the {frame.shape[1]}×{frame.shape[0]} frame.")
            near = [bead for bead in beads if _distance(bead, *start) < 1.5 * bead.radius + 5]
            candidates = sorted(near, key=lambda bead: _distance(bead, *start))
        if candidates:
            bead = self._learning = candidates[0]
            # The search for a lost bead must not come back with another one.
            rivals = [other for other in beads if other is not bead and other.contrast / bead.contrast > 0.3]
            self._reach = min((_distance(other, bead.x, bead.y) / 2 for other in rivals), default=max(frame.shape))

    def _learn(self, bead: Bead) -> Rows:
        frames, self._held, self._learning = np.array(self._held), [], None
        ceiling = 2 ** (self.settings.bit_depth or 8 * frames.itemsize) - 1
        if lock := learn_lock(frames, bead, self._reach, ceiling):
            self._lock, self._bead = lock, self._bead or bead
            # A bead that was learned beside another is followed and flagged, and learned again until it is alone.
            self._next_look = self._next_look + 4 * LEARNING_FRAMES if lock.crowded else np.inf
        return self._follow(frames)

    def _follow(self, frames: NDArray) -> Rows:
        if (lock := self._lock) is None:
            return lost_rows(len(frames))
        rows = lock.follow(frames)
        if lock.crowded:
            rows["flags"] |= np.uint8(Flag.SECOND_BEAD) * (rows["flags"] & Flag.LOST == 0)
        sampled = np.flatnonzero(due(np.arange(self._followed, self._followed + len(rows))))
        self._followed += len(rows)
        if len(sampled):
            space = room(frames.shape, rows["x"][sampled], rows["y"][sampled])
            sampled = sampled[usable(rows["flags"][sampled]) & (space >= lock.template.radius - 0.5)]
            self._check.add(np.stack([_positions(name, lock, frames, rows, sampled) for name in METHODS], axis=1))
        if self.settings.method != "template":
            found = np.flatnonzero(rows["flags"] & Flag.LOST == 0)
            rows["x"][found], rows["y"][found] = _positions(self.settings.method, lock, frames, rows, found).T
            rows[np.isnan(rows["x"])] = lost_rows(1)
        return rows

    def _counted(self, rows: Rows) -> Rows:
        self._flag_counts += np.bincount(rows["flags"], minlength=len(self._flag_counts))
        return rows


def _positions(method: Method, lock: Lock, frames: NDArray, rows: Rows, which: NDArray[np.intp]) -> NDArray[np.float64]:
    positions = np.stack([rows["x"][which], rows["y"][which]], axis=1)
    if method != "template":
        refine(as_pixels(frames), which, positions, lock.template.radius, method == "radial")
    return positions


def _distance(bead: Bead, x: float, y: float) -> float:
    return float(np.hypot(bead.x - x, bead.y - y))


def warm_up() -> None:
    """Load or compile the kernels and import trackpy, so that the first frames of a live run wait for neither."""
    y, x = np.indices((24, 48))
    pair = 20 + 200 * np.exp(-((x % 24 - 12) ** 2 + (y - 12) ** 2) / 8)
    tracker = Tracker()
    tracker.track(np.array([pair, np.roll(pair, 1)], np.uint8))
    tracker.flush()
