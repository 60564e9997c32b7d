"""Frames in, one row each out: find the bead, learn it, follow it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .audit import NEGLIGIBLE, Audit, Errors
from .background import Background
from .compression import compression_damage, is_compressed
from .errors import TrackingError
from .finding import find_beads
from .gain import GainCheck, due
from .images import room
from .learning import Learned, learn
from .lock import Lock
from .notices import background_warnings, compression_warnings, disagreement_warnings, flag_warnings
from .pixels import as_pixels
from .rows import ERROR_FIELDS, Flag, Rows, lost_rows, usable
from .settings import METHODS, Bead, Method, TrackerReport, TrackerSettings
from .state import READING
from .symmetry import refine

LEARNING_FRAMES = 50
LEARNING_BYTES = 2**26
SHORTEST_REVIEW, LONGEST_REVIEW = 128, 4096
"""Frames between two reviews of the errors. They come closer together while the record is short."""
ALL_AUDITED, LONGEST_UNAUDITED = 4 * LONGEST_REVIEW, 16 * LONGEST_REVIEW
"""A long record is only sampled for its errors, which costs as much as tracking the same frames."""
CHANGED = 0.3
"""The mean round change, between two reviews, at which the bead is learned anew."""


class Tracker:
    """Follows one bead. The rows depend on the settings and the frames, and never on how those come in blocks."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self._format: tuple[tuple[int, ...], np.dtype] | None = None
        self._background: Background | None = None
        self._bead: Bead | None = None
        self._learning: Bead | None = None
        self._guide: Lock | None = None
        self._reach = 0.0
        self._held: list[NDArray] = []
        self._learned: Learned | None = None
        self._seen = self._followed = self._reviewed = self._next_audit = 0
        self._next_look = 0.0
        self._next_review = LEARNING_FRAMES
        self._readings = np.zeros(LONGEST_REVIEW + LEARNING_FRAMES, READING)
        self._flag_counts = np.zeros(2 * max(Flag), np.int64)
        self._check, self._audit = GainCheck(self.settings.method), Audit()
        self._errors, self._compressed = Errors(), self.settings.lossy
        self._gain_warnings: tuple[tuple[str, str], ...] = ()
        self._background_is_void = False

    def track(self, frames: NDArray) -> Rows:
        """Rows for frames of shape (n, height, width), in order. The first LEARNING_FRAMES that show a bead are held
        back until it is learned, so a call may return fewer or more rows than it was given frames."""
        frames = self._checked(frames)
        parts = []
        while len(frames):
            if self._seen >= self._next_look and not self._learning:
                self._look(frames[0])
            if self._learning:
                wanted = max(2, min(LEARNING_FRAMES, LEARNING_BYTES // frames[0].nbytes)) - len(self._held)
                count = min(len(frames), wanted)
                self._held.extend(frames[:count].copy())
                if count == wanted:
                    parts.append(self._learn(self._learning))
            else:
                until_review = self._next_review - self._followed if self._learned else math.inf
                count = int(min(len(frames), self._next_look - self._seen, until_review))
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
        frames, gains, learned = int(self._flag_counts.sum()), self._check.gains, self._learned
        unusable = int(self._flag_counts[values & (Flag.LOST | Flag.SECOND_BEAD | Flag.DEFOCUSED) > 0].sum())
        warnings = list(flag_warnings(flagged, unusable, frames))
        if learned and learned.crowded:
            message = "A second bead, or dirt, overlaps this bead's image, so its positions are not used."
            warnings.append(("second_bead", message))
        else:
            warnings += self._gain_warnings
        if self._background_is_void:
            warnings.append(("bead_in_background", "The background shows the bead itself, so it is not used."))
        expected = learned.lock.template.noise if learned else None
        return TrackerReport(
            method=self.settings.method,
            frames=frames,
            bead=self._bead or self._learning,
            flagged=flagged,
            noise=expected if math.isnan(self._errors.noise) else self._errors.noise,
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
        if self.settings.background is not None and not (self._learned or self._background_is_void):
            background = Background(self.settings.background, frame)
            self._background_is_void = background.shows_moving_bead(frame)
            self._background = None if self._background_is_void else background
        beads = find_beads(self._cleaned(frame[None])[0])
        start = self._learned.lock.place if self._learned else self.settings.start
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
        frames, guide = np.array(self._held), self._guide
        self._held, self._learning, self._guide = [], None, None
        ceiling = 2 ** (self.settings.bit_depth or 8 * frames.itemsize) - 1
        if learned := learn(frames, bead, self._reach, ceiling, self._background, guide):
            self._learned, self._bead = learned, self._bead or bead
            self._compressed = self._compressed or is_compressed(frames, bead)
            # A bead that was learned beside another is followed and flagged, and learned again until it is alone.
            again = min(self._next_look, self._seen + LONGEST_REVIEW) + 4 * LEARNING_FRAMES
            self._next_look = again if learned.crowded else np.inf
            self._next_review = self._followed + len(frames)
        rows = self._follow(frames)
        for name, value in zip(ERROR_FIELDS, self._errors, strict=True):
            rows[name] = value
        return rows

    def _cleaned(self, frames: NDArray) -> NDArray:
        return self._background.removed(frames) if self._background else frames

    def _follow(self, stored: NDArray) -> Rows:
        if self._learned is None:
            return lost_rows(len(stored))
        lock, frames, first = self._learned.lock, self._cleaned(stored), self._followed
        self._followed += len(frames)
        readings = self._readings[first - self._reviewed : self._followed - self._reviewed]
        rows = lock.follow(frames, stored, readings)
        if self._learned.crowded:
            rows["flags"] |= np.uint8(Flag.SECOND_BEAD) * (rows["flags"] & Flag.LOST == 0)
            readings["window"] = np.nan
        if numbers := due(first, self._followed):
            sampled = np.array(numbers) - first
            sampled = sampled[usable(rows["flags"][sampled]) & _whole(lock, frames, rows[sampled])]
            self._check.add(np.stack([_positions(name, lock, frames, rows, sampled) for name in METHODS], axis=1))
        if self.settings.method != "template":
            # Only the template has a way to do without a part of the bead.
            found = np.flatnonzero(room(frames.shape, rows["x"], rows["y"]) >= lock.smallest_radius - 0.5)
            positions = _positions(self.settings.method, lock, frames, rows, found).T
            rows["x"][found], rows["y"][found] = readings["other_x"][found], readings["other_y"][found] = positions
            failed = found[np.isnan(positions[0])]
            rows["quality"][failed], rows["flags"][failed] = 0, Flag.LOST
        if self._followed >= self._next_review:
            self._review(self._learned)
        return rows

    def _review(self, learned: Learned) -> None:
        """Bring the errors up to date, and learn the bead anew if its look has changed for good."""
        readings = self._readings[: self._followed - self._reviewed]
        self._reviewed = self._followed
        self._next_review = self._followed + min(max(SHORTEST_REVIEW, self._followed // 3), LONGEST_REVIEW)
        if self._followed >= self._next_audit:
            self._next_audit = self._followed + min(self._followed, LONGEST_UNAUDITED) * (self._followed > ALL_AUDITED)
            self._update_errors(learned, readings)
        changes = readings["change"][np.isfinite(readings["window"])]
        if self._bead and len(changes) >= SHORTEST_REVIEW and changes.mean() > CHANGED:
            x, y = learned.lock.place
            self._learning, self._guide = replace(self._bead, x=x, y=y), learned.lock

    def _update_errors(self, learned: Learned, readings: NDArray[np.void]) -> None:
        template = learned.lock.template
        self._audit.add(readings)
        noise, (gain, doubt) = (
            self._audit.noise(),
            self._audit.gain(template.background_gain_error, template.wavenumber, learned.own_light),
        )
        warnings = background_warnings(doubt, float(gain.mean()))
        damage = compression_damage(learned.distortion, template.wavenumber, self._audit.motion)
        # A camera with next to no noise has the marks of a codec too.
        if self.settings.lossy or (self._compressed and damage > NEGLIGIBLE):
            # A codec copies noise from row to row and from frame to frame, and no one gain undoes what it does.
            noise, gain, doubt = (math.nan, math.nan), np.ones(2), min(damage, 1.0)
            warnings = compression_warnings(doubt)
        disagreement = self._check.disagreement if self.settings.method == "template" else 0.0
        self._gain_warnings = (*warnings, *disagreement_warnings(disagreement))
        self._errors = Errors(*noise, gain[0], gain[1], math.hypot(doubt, disagreement))
        learned.lock.mark(self._errors)

    def _counted(self, rows: Rows) -> Rows:
        self._flag_counts += np.bincount(rows["flags"], minlength=len(self._flag_counts))
        return rows


def _positions(method: Method, lock: Lock, frames: NDArray, rows: Rows, which: NDArray[np.intp]) -> NDArray[np.float64]:
    positions = np.stack([rows["x"][which], rows["y"][which]], axis=1)
    if method != "template":
        refine(as_pixels(frames), which, positions, lock.template.radius, method == "radial")
    return positions


def _whole(lock: Lock, frames: NDArray, rows: Rows) -> NDArray[np.bool_]:
    return room(frames.shape, rows["x"], rows["y"]) >= lock.template.radius - 0.5


def _distance(bead: Bead, x: float, y: float) -> float:
    return float(np.hypot(bead.x - x, bead.y - y))


def warm_up() -> None:
    """Load or compile the kernels and import trackpy, so that the first frames of a live run wait for neither."""
    y, x = np.indices((24, 48))
    pair = 20 + 200 * np.exp(-((x % 24 - 12) ** 2 + (y - 12) ** 2) / 8)
    tracker = Tracker(TrackerSettings(background=np.full(pair.shape, 20)))
    tracker.track(np.array([pair, np.roll(pair, 1)], np.uint8))
    tracker.flush()
