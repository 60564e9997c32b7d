"""Parting one stretch of a record into the motion that follows the drive, and the thermal rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.fft import prev_fast_len

from ..summary.made_up import drop_made_up
from ..summary.screening import drop_glitches
from ..trajectory import Complexes, Floats, Mover
from . import basis
from .channel import SHORT_GAP, at_every_frame, denoised, drift_of, glitches, let_go, likely_delay, without_leak
from .regression import PRIOR_SPREAD, Column, Regression, Sums, regress, transformed

FEWEST_FRAMES = 200
MOST_GAPS = 8
"""In a stretch: the longest, after which the bead is not taken to be where the drive would have put it."""
DISTORTION_DECAYS = np.array([20.0, 0.2, 0.01, 0.0005])
DISTORTIONS = 4 * len(DISTORTION_DECAYS)
EVIDENCE_OF_DELAY = 20.0
STILL = 1e-11
USUAL_MOTION = 1e-7
USUAL_DRIFT = 1e-9
"""Metres a frame, and generous."""
GAIN_OF_REFERENCE = 0.02
"""How well the reference bead's scale matches the trapped one's. It lies at another focus, and is tracked apart."""
TELLING_DRIFT = 1e-8
"""Metres RMS."""


class Drift(Enum):
    """Whose drift a reference bead shows."""

    STAGE = auto()
    """It reaches the trapped bead only through the fluid."""
    CAMERA = auto()
    """It shifts both beads alike."""
    BOTH = auto()


@dataclass(frozen=True, eq=False)
class Parted:
    """What the stretches so far have shown.

    The columns of `sums` are the filtered drive along each axis, the drift of the camera along each, the
    distortions, and the bead's axes.
    """

    mover: Mover
    origin: Floats
    lags: Floats
    """(axes, decays): the state of the drive's filters."""
    settling: Floats
    """(axes, decays): what is left of the bead's response to the drive that was not recorded."""
    sums: Sums | None = None
    regression: Regression | None = None
    drift: Drift | None = None
    delay: int | None = None
    """The frames by which the drive's record is moved forward, where its lag is beyond the filters' reach."""
    noise: float = 0.0
    """The variance of the drive's own sensor."""
    frames: int = 0
    seen: int = 0
    loose: int = 0
    """Frames in which the reference bead moved by itself."""
    lost: int = 0
    """Frames with the bead but without the drive."""
    squares: Floats | float = 0.0
    """Summed over the frames: the drive, the bead's response, and the camera's drift."""

    @classmethod
    def nothing(cls, mover: Mover, origin: Floats) -> "Parted":
        at_rest = np.zeros((len(origin), len(basis.DECAYS)))
        return cls(mover, origin, at_rest, at_rest)

    @property
    def axes(self) -> int:
        return len(self.origin)

    def response_at(self, omegas: Floats) -> Complexes:
        """(the camera's axes, the drive's axes, frequencies), without a model."""
        assert self.regression
        coefficients = self.regression.coefficients[:, : self.axes * basis.SIZE]
        return coefficients.reshape(self.axes, self.axes, -1) @ basis.gains(omegas).T

    @property
    def sizes(self) -> Floats:
        return np.sqrt(self.squares / max(self.frames, 1) + np.zeros(3))


def _settlings(seen: NDArray[np.bool_], is_first: bool) -> list[tuple[int, int]]:
    """The frame and the decay of each relaxation that a drive may have left while it was not recorded."""
    frames = np.flatnonzero(seen)
    gaps = np.diff(frames, prepend=-len(seen) if is_first else -1) - 1
    longest = [i for i in np.argsort(-gaps)[:MOST_GAPS] if gaps[i] > SHORT_GAP]
    slow_enough = np.flatnonzero(basis.DECAYS * len(seen) > 0.5)
    return [(int(frames[i]), j) for i in longest for j in slow_enough[:: 1 + (gaps[i] < len(seen))].tolist()]


def _decaying(size: float, start: int, frames: int, decay: int) -> Floats:
    row, rate = np.zeros(frames), basis.DECAYS[decay]
    lasting = row[start : start + round(30 / rate)]
    lasting[:] = size * np.exp(-rate * np.arange(len(lasting)))
    return row


def _distortions(drive: Floats, response: Floats) -> list[Floats]:
    """What a trap or a fluid that is not linear would add: the square and the cube of either's strain, with lags."""
    direction = np.linalg.eigh(np.atleast_2d(np.cov(response[:, ::7])))[1][:, -1]
    along, moved = direction @ response, np.linalg.eigh(np.atleast_2d(np.cov(drive[:, ::7])))[1][:, -1] @ drive
    along, moved = along - along.mean(), moved - moved.mean()
    strains = [strain / USUAL_MOTION for strain in (along, along - math.copysign(1, along @ moved) * moved)]
    forces = [USUAL_MOTION * force for strain in strains for force in (strain * strain, strain * strain * strain)]
    return [basis.lagged(force, decay, force.mean()) for force in forces for decay in DISTORTION_DECAYS]


def _sum_of(coefficients: Floats, columns: Sequence[Column], frames: int) -> Floats:
    total = np.zeros((len(coefficients), frames))
    for weights, column in zip(coefficients.T, columns, strict=True):
        for row, weight in zip(total, weights, strict=True):
            if column is not None:
                row += weight * column
    return total


def _fitted(before: Parted, bead: Floats, drive: Floats, camera: Floats) -> tuple[Parted, Floats]:
    axes, frames = bead.shape
    seen, size = np.isfinite(bead[0]), math.sqrt(drive.var(axis=1).sum()) / 4
    settlings = _settlings(seen, before.sums is None) if size else []
    # These first columns belong to this stretch alone.
    own = [USUAL_DRIFT * np.arange(frames), *(_decaying(size, start, frames, decay) for start, decay in settlings)]
    filters = [
        basis.filtered(row, state) if row.any() or state.any() else [None] * basis.SIZE
        for row, state in zip(drive, before.lags, strict=True)
    ]
    # A share that is left free for no reason takes up thermal motion, and puts drift in its place.
    shares = camera * (GAIN_OF_REFERENCE / PRIOR_SPREAD if before.drift is Drift.CAMERA else 1)
    columns: list[Column] = [*own, *chain(*filters), *(row if row.any() else None for row in shares)]
    bead = bead - camera
    for decay in np.flatnonzero(before.settling.any(axis=0)).tolist():
        bead = bead - before.settling[:, decay, None] * _decaying(1.0, 0, frames, decay)

    def attempt(used: NDArray[np.bool_]) -> tuple[list[Column], list[Column], Regression, Floats]:
        known, wanted = transformed(columns, used), transformed(bead, used)
        regression = regress(Sums.of([*known, *[None] * DISTORTIONS, *wanted]).plus(before.sums), axes, len(columns))
        return known, wanted, regression, _sum_of(regression.coefficients[:, 1:], columns[1:], frames)

    used = seen[: prev_fast_len(frames - int(seen[::-1].argmax()), real=True)].copy()
    used[: basis.REACH] = used[frames - basis.REACH :] = False
    known, wanted, regression, response = attempt(used)
    if drop_glitches(rest := bead - response, not seen.all())[0]:
        used &= np.isfinite(rest[0, : len(used)])
        known, wanted, regression, response = attempt(used)

    shift = regression.coefficients[:, -axes:] @ shares
    distortions = transformed(_distortions(drive, response - shift) if size else [None] * DISTORTIONS, used)
    sums = Sums.of([*known, *distortions, *wanted]).plus(before.sums)
    settling = before.settling * np.exp(-basis.DECAYS * frames)
    for amplitudes, (start, decay) in zip(regression.coefficients.T[1:], settlings, strict=False):
        settling[:, decay] += size * amplitudes * math.exp(-basis.DECAYS[decay] * (frames - start))
    after = replace(
        before,
        lags=np.array([[0.0 if row is None else row[-1] for row in rows[-len(basis.DECAYS) :]] for rows in filters]),
        settling=settling * (np.abs(settling) > STILL),
        sums=sums.without_first(len(own), regression.noise.mean(axis=0)),
        regression=replace(regression, coefficients=regression.coefficients[:, len(own) :]),
        seen=before.seen + int(seen.sum()),
        squares=before.squares + frames * np.var([drive, response - shift, camera + shift], axis=2).sum(axis=1),
    )
    # The filters reach beyond both ends, so the last few frames there are mirrored from further in.
    rest = np.pad((bead - response)[:, basis.REACH : -basis.REACH], ((0, 0), (basis.REACH, basis.REACH)), "reflect")
    return after, rest


def _evidence(fit: tuple[Parted, Floats]) -> float:
    return fit[0].regression.log_evidence if fit[0].regression else 0.0


def _delayed(before: Parted, bead: Floats, drive: Floats) -> tuple[Parted, Floats]:
    bead, drive = bead.copy(), drive - before.origin[:, None]
    if delay := before.delay:
        drive = np.roll(drive, -delay, axis=1)
        drive[:, slice(-delay, None) if delay > 0 else slice(-delay)] = np.nan
    bead[:, ~np.isfinite(bead).all(axis=0)] = drive[:, ~np.isfinite(drive).all(axis=0)] = np.nan
    lost, stuck = np.isnan(drive[0]) & ~np.isnan(bead[0]), bead.shape[1]
    if before.mover is Mover.REFERENCE and bead.shape[1] >= FEWEST_FRAMES:
        stuck = 0 if before.loose else let_go(drive, bead)
        drive[:, stuck:] = np.nan
        drive[:, glitches(drive)] = np.nan
    bead[:, np.isnan(drive[0])] = np.nan
    before = replace(
        before,
        frames=before.frames + len(lost),
        lost=before.lost + int(lost.sum()),
        loose=before.loose + len(lost) - stuck,
    )
    if np.isfinite(bead[0]).sum() < FEWEST_FRAMES:
        return before, np.full_like(bead, np.nan)
    rows, noises, shares = zip(*map(denoised, drive), strict=True)
    whole, before = np.array(rows), replace(before, noise=max(noises))
    # An axis that has stood still so far needs no columns.
    whole[(np.ptp(whole, axis=1) < STILL) & ~before.lags.any(axis=1)] = 0
    is_open = before.mover is Mover.REFERENCE and before.drift is None and whole.any()
    readings, drift = [before.drift or Drift.STAGE], np.zeros_like(whole)
    if is_open or readings != [Drift.STAGE]:
        drift = np.array([drift_of(row, before.noise) for row in whole])
    if is_open:
        readings += [Drift.CAMERA, *[Drift.BOTH] * bool(drift.std(axis=1).max() > TELLING_DRIFT)]
    cameras = {reading: drift * (reading is not Drift.STAGE) for reading in readings}
    fits = [_fitted(replace(before, drift=one), bead, whole - camera, camera) for one, camera in cameras.items()]
    fit, rest = max(fits, key=_evidence)
    if not whole.any():
        return replace(fit, drift=before.drift), rest
    omegas = np.linspace(0, np.pi, size := max(map(len, shares)))
    kept = np.array([noise * np.resize(share, size) for noise, share in zip(noises, shares, strict=True)])
    followed = np.abs(fit.response_at(omegas)) ** 2 if fit.drift is Drift.STAGE else np.eye(len(kept))[:, :, None]
    return fit, np.array([*map(without_leak, rest, (followed * kept).sum(axis=1))])


def part(before: Parted, bead: Floats, drive: Floats) -> tuple[Parted, Floats]:
    """Takes the next frames (axes, frames), and also gives their thermal motion."""
    bead = bead.copy()
    if before.mover is not Mover.REFERENCE:
        drive = at_every_frame(drive, bead)
    if bead.shape[1] >= FEWEST_FRAMES:
        # Once the response is subtracted, rows that stand in for lost frames no longer look it.
        drop_made_up(bead, 3)
    fit = _delayed(before if before.delay else replace(before, delay=0), bead, drive)
    if before.delay is None and before.mover is not Mover.REFERENCE and fit[0].sizes[0]:
        delay = likely_delay(drive, bead, before.mover is Mover.TRAP)
        if abs(delay) >= basis.REACH - 1:
            # Both are judged on the same frames.
            trimmed = bead.copy()
            trimmed[:, : abs(delay)] = trimmed[:, -abs(delay) :] = np.nan
            trimmed[:, np.isnan((drive + np.roll(drive, -delay, axis=1)).sum(axis=0))] = np.nan
            plain, moved = (_delayed(replace(before, delay=frames), trimmed, drive) for frames in (0, delay))
            if _evidence(moved) > _evidence(plain) + EVIDENCE_OF_DELAY:
                return _delayed(replace(before, delay=delay), bead, drive)
    return fit if fit[0].sizes[0] else (replace(fit[0], delay=before.delay), fit[1])
