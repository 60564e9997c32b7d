"""Find one bead, learn it, follow it, and keep its errors up to date."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .audit import NEGLIGIBLE, Audit, Errors
from .background import Background
from .bands import find_bands
from .choosing import Territory, choose_beads, territory
from .cleaning import Cleaning
from .company import Departure
from .compression import compression_damage, is_compressed
from .finding import find_beads
from .gain import GainCheck, next_sample
from .learning import Learned, learn
from .lock import Lock
from .moving_image import MovingImage
from .notices import (
    background_warnings,
    compression_warnings,
    departure_warnings,
    disagreement_warnings,
    flag_warnings,
    masked_pattern_warnings,
    overlap_warnings,
)
from .pixels import pixels_to_edge
from .rows import ERROR_FIELDS, Flag, Rows, lost_rows
from .settings import METHODS, Bead, TrackerReport, TrackerSettings
from .small_motion import SmallMotion
from .state import READING
from .symmetry import Refiner, centre

LEARNING_FRAMES = 50
LEARNING_BYTES = 2**26
SHORTEST_REVIEW, LONGEST_REVIEW = 128, 4096
"""Frames between two reviews of the errors. They come closer together while the record is short."""
ALL_AUDITED, LONGEST_UNAUDITED = 4 * LONGEST_REVIEW, 16 * LONGEST_REVIEW
"""A long record is only sampled for its errors, which costs as much as tracking the same frames."""
UNSEEN = 0.3
"""The SD of the gain at the frame's edge until it is measured. So much gives no value."""
CHANGED = 0.3
"""The mean round change, between two reviews, at which the bead is learned anew."""


class OneBead:
    def __init__(self, settings: TrackerSettings, is_reference: bool = False) -> None:
        self.settings, self._is_reference = settings, is_reference
        self._cleaning = Cleaning()
        self._bead: Bead | None = None
        self._learning: Bead | None = None
        self._guide: Lock | None = None
        self._territory = Territory(0.0)
        self._held: list[NDArray] = []
        self._learned: Learned | None = None
        self._small: SmallMotion | None = None
        self._moving, self._near_edge = MovingImage(), False
        self._refiner: Refiner | None = None
        self._seen = self._unfollowed = self._followed = self._reviewed = self._next_audit = self._next_sample = 0
        self._next_look = 0.0
        self._next_review = LEARNING_FRAMES
        self._readings = np.zeros(LONGEST_REVIEW + LEARNING_FRAMES, READING)
        self._check, self._audit = GainCheck(self.settings.method), Audit()
        self._errors, self._compressed = Errors(), self.settings.lossy
        self._gain_warnings: tuple[tuple[str, str], ...] = ()
        self._background_is_void = False
        self._departure: Departure | None = None
        self._alone_from = 0
        """The frame by which a second bead had left that was learned as a part of this one, or 0."""

    def track(self, frames: NDArray) -> Rows:
        end = self._seen + len(frames)
        if end < self._next_look and self._followed + len(frames) < self._next_review and not self._learning:
            self._seen = end
            return self._follow(frames)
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
        return parts[0] if len(parts) == 1 else np.concatenate([lost_rows(0), *parts])

    def flush(self) -> Rows:
        return self._learn(self._learning) if self._learning else lost_rows(0)

    @property
    def bead(self) -> Bead | None:
        return self._bead or self._learning

    def report(self, flag_counts: NDArray[np.int64]) -> TrackerReport:
        """`flag_counts` says how many rows have had each value of the flags."""
        values = np.arange(len(flag_counts))
        flagged = {str(flag.name).lower(): int(flag_counts[values & flag > 0].sum()) for flag in Flag}
        frames, gains, learned = int(flag_counts.sum()), self._check.gains, self._learned
        unusable = int(flag_counts[values & (Flag.LOST | Flag.SECOND_BEAD | Flag.DEFOCUSED) > 0].sum())
        warnings = list(flag_warnings(flagged, unusable, frames))
        if learned and learned.crowded:
            warnings += overlap_warnings(self._compressed)
        else:
            warnings += self._gain_warnings
        if self._background_is_void:
            warnings.append(("bead_in_background", "The background shows a bead that is tracked, so it is not used."))
        expected = learned.lock.template.noise if learned else None
        return TrackerReport(
            method=self.settings.method,
            frames=frames,
            bead=self.bead,
            flagged=flagged,
            noise=expected if math.isnan(self._errors.noise) else self._errors.noise,
            gain=gains[0].value if gains else None,
            gain_error=gains[0].error if gains else None,
            warnings=tuple(warnings),
            alone_from=self._alone_from,
        )

    def _look(self, frame: NDArray) -> None:
        settings = self.settings
        if settings.background is not None and not (self._learned or self._background_is_void):
            background = Background(settings.background, frame)
            self._background_is_void = background.shows_a_bead(frame, settings.reference)
            self._cleaning.background = None if self._background_is_void else background
        # Looking costs as much as following thousands of frames, so it gets rarer while there is nothing to see.
        self._next_look = self._seen + max(1, min(self._seen // 2, max(1000, frame.size // 128)))
        self._learning = self._choose(frame)

    def _choose(self, frame: NDArray) -> Bead | None:
        beads = find_beads(self._cleaning.cleaned(frame[None])[0])
        places = [self.settings.start, self.settings.reference]
        if self._learned:
            places[self._is_reference] = self._learned.lock.place
        trapped, reference = choose_beads(beads, *places)
        bead, partner = (reference, trapped) if self._is_reference else (trapped, reference)
        if bead:
            self._territory = territory(bead, beads, partner, self._is_reference, max(frame.shape))
        return bead

    def _learn(self, bead: Bead) -> Rows:
        frames, guide = np.array(self._held), self._guide
        self._held, self._learning, self._guide = [], None, None
        cleaning = self._cleaning
        if not (guide or cleaning.bands):
            cleaning.bands = find_bands(cleaning.cleaned(frames), bead)
            bead = (cleaning.bands and self._choose(frames[0])) or bead
        ceiling = 2 ** (self.settings.bit_depth or 8 * frames.itemsize) - 1
        pair = self._learned.pair if self._learned else None
        if learned := learn(frames, bead, self._territory, ceiling, cleaning, guide, pair):
            self._learned, self._bead = learned, self._bead or bead
            self._departure = None if learned.crowded or guide else Departure(learned.lock.widest)
            self._compressed = self._compressed or is_compressed(frames, bead)
            # A bead that was learned beside another is followed and flagged, and learned again until it is alone.
            again = min(self._next_look, self._seen + LONGEST_REVIEW) + 4 * LEARNING_FRAMES
            self._next_look = again if learned.crowded else np.inf
            self._next_review = self._followed + len(frames)
            self._near_edge = pixels_to_edge(frames[0], *learned.lock.place) < learned.lock.radii[1]
            if (method := self.settings.method) != "template":
                self._refiner = Refiner(method == "radial", learned.lock.radii, learned.lock.template.wavenumber)
            if not (self._small or learned.crowded or self._is_reference):
                self._small = SmallMotion(learned.lock.template, *learned.centre, frames[0], bool(cleaning.background))
        rows = self._follow(frames)
        for name, value in zip(ERROR_FIELDS, self._errors, strict=True):
            rows[name] = value
        return rows

    def _follow(self, stored: NDArray) -> Rows:
        if self._learned is None:
            self._unfollowed += len(stored)
            return lost_rows(len(stored))
        lock, frames, first = self._learned.lock, self._cleaning.cleaned(stored), self._followed
        self._followed += len(frames)
        readings = self._readings[first - self._reviewed : self._followed - self._reviewed]
        rows = lock.follow(frames, stored, readings)
        if self._learned.crowded:
            rows["flags"] |= np.uint8(Flag.SECOND_BEAD) * (rows["flags"] & Flag.LOST == 0)
            readings["window"] = np.nan
        if self._small and self._small.is_reading:
            self._small.add(frames, readings)
        if self._near_edge:
            self._moving.add(frames, readings, lock.template)
        while self._next_sample < self._followed:
            self._sample(lock.template.radius, frames[self._next_sample - first], rows[self._next_sample - first])
            self._next_sample = next_sample(self._next_sample)
        if self._refiner:
            # Only the template has a way to do without a part of the bead.
            self._refiner.refine(frames, rows, readings)
        if self._followed >= self._next_review:
            self._review(self._learned)
        return rows

    def _sample(self, radius: int, frame: NDArray, row: np.void) -> None:
        """Show this frame to the watch for a departure, and give the gain check its position by each method."""
        x, y, _, flags, *_ = row.item()
        if self._departure:
            self._departure.add(frame, x, y)
        if flags in (0, Flag.SATURATED) and pixels_to_edge(frame, x, y) >= radius - 0.5:
            self._check.add([(x, y), *(centre(frame, x, y, radius, name == "radial") for name in METHODS[1:])])

    def _review(self, learned: Learned) -> None:
        """Bring the errors up to date, and learn the bead anew if its look has changed for good."""
        readings = self._readings[: self._followed - self._reviewed]
        self._reviewed = self._followed
        self._next_review = self._followed + min(max(SHORTEST_REVIEW, self._followed // 3), LONGEST_REVIEW)
        used = np.isfinite(readings["window"])
        self._near_edge = bool((used & np.isnan(readings["curvature"])).any())
        if self._departure and self._departure.is_seen:
            self._departure, self._alone_from = None, self._unfollowed + self._followed
            self._next_audit = 0
        if self._followed >= self._next_audit:
            self._next_audit = self._followed + min(self._followed, LONGEST_UNAUDITED) * (self._followed > ALL_AUDITED)
            self._update_errors(learned, readings)
        changes = readings["change"][used]
        if self._bead and len(changes) >= SHORTEST_REVIEW and changes.mean() > CHANGED:
            x, y = learned.lock.place
            self._learning, self._guide = replace(self._bead, x=x, y=y), learned.lock

    def _update_errors(self, learned: Learned, readings: NDArray[np.void]) -> None:
        template = learned.lock.template
        self._audit.add(readings)
        noise = self._audit.noise()
        expected, pull = template.background_gain_error, 0.0
        if small := self._small:
            most_noise = self._audit.most_noise
            expected, pull = max(expected, small.round.gain_error(most_noise)), small.pull.length(most_noise)
        at_edge = self._audit.is_at_edge
        findings = self._moving.findings() if at_edge else None
        unseen = UNSEEN if at_edge and not self._cleaning.background else 0.0
        gain, doubt = self._audit.gain(expected, pull, template.wavenumber, learned.own_light, findings, unseen)
        warnings = background_warnings(doubt, float(gain.mean()), bool(unseen))
        damage = compression_damage(learned.distortion, template.wavenumber, self._audit.motion)
        disagreement = self._check.disagreement if self.settings.method == "template" else 0.0
        # A camera with next to no noise has the marks of a codec too.
        if self.settings.lossy or (self._compressed and damage > NEGLIGIBLE):
            # A codec copies noise from row to row and from frame to frame, and no one gain undoes what it does.
            # Its rounding looks like a still pattern, so what is found of one is allowed for but not corrected.
            pattern = doubt + float(np.abs(np.log(gain)).max()) / 2
            noise, gain, doubt = (math.nan, math.nan), np.ones(2), min(max(damage, pattern), 1.0)
            warnings = (*compression_warnings(doubt), *masked_pattern_warnings(pattern, damage))
        else:
            warnings = (*warnings, *disagreement_warnings(disagreement))
        if self._alone_from:
            # The pair's rows have been given out, and cannot be taken back.
            doubt, warnings = 1.0, departure_warnings()
        self._gain_warnings = tuple(warnings)
        self._errors = Errors(*noise, gain[0], gain[1], math.hypot(doubt, disagreement))
        learned.lock.mark(self._errors)
