"""The likelihood of the bead's response to a drive: H = k / (k + K) for the trap, and 1 − H for the stage.

The drive's own instrument comes with it. θ holds its delay in frames, its blur, the frames of a first-order lag that
are a part of that delay, the angle of its axes, and ln of the gain of each.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..conditions import Conditions
from ..drive import basis
from ..drive.parting import DISTORTIONS, GAIN_OF_REFERENCE, Parted
from ..drive.regression import PRIOR_SPREAD, Sums
from ..priors import Normal, known
from ..trajectory import Complexes, Floats, Mover, rotation

DELAY, BLUR, LAG, ANGLE, GAINS = range(5)
USUAL_DELAY = 2.0
GAIN_OF_TABLE = 0.025
"""How well the drive's unit is taken to match the bead's."""
IN_DOUBT = 15.0, 0.2, 0.7
"""The spreads of the delay, the blur and the gains, where the usual ones do not fit."""
LAG_IN_DOUBT = known(1.5, 5.0)
"""Of a stage whose table holds only what it was told to do, or of a filter that only the bead went through."""
ROUGHNESS = 2e-4
"""No rig is linear, and no response is matched, to better than this share at one frequency."""
DELIBERATE, SLOWEST_DELIBERATE = 40e-9, 0.1
"""Metres RMS above this many rad/s. A reference bead that moves by less shows a mixture of the camera's vibration and
the stage's, which is taken out of the record but says nothing of the fluid. A table needs an eighth of it."""
RINGING, SLOWEST_RINGING = 100e-9, 15.0
"""The same where tables and mounts ring."""
BEYOND_ANY_CAMERA = 300e-9
"""Metres RMS. A smaller motion that both beads make alike is the camera's, however much it looks like a stiff gel."""
CLEAR_RESPONSE = 200.0
"""The χ² by which the bead must be seen to follow."""


@dataclass(frozen=True, eq=False)
class Response:
    """Independent measurements of unit variance, each a weighted sum of H over frequencies."""

    mover: Mover
    omegas: Floats
    """In radians a frame."""
    weights: tuple[Complexes, ...]
    """For each of the trap's axes: (the drive's axes, measurements, frequencies)."""
    measured: tuple[Floats, ...]
    band: tuple[float, float]
    """From the lowest to the highest frequency at which the response is clear, in radians a frame."""
    rough_delay: float = 0.0
    """Where the search starts, since a fast tone matches at several delays."""
    angle: float = 0.0
    signs: tuple[float, ...] = (1.0, 1.0)
    in_doubt: bool = False
    was_shifted: bool = False
    """By a guess at a long delay, which may be off by an eighth of the fastest tone's period."""

    @property
    def size(self) -> int:
        return sum(map(len, self.measured))

    def priors(self, conditions: Conditions, rate: float) -> list[Normal]:
        axes, filmed = len(self.measured), self.mover is Mover.REFERENCE
        # A table may or may not be averaged over the exposure, as the frames are.
        blur = 0.0 if filmed else (1.0 if conditions.exposure is None else conditions.exposure * rate) ** 2 / 48
        scale = math.hypot(GAIN_OF_REFERENCE if filmed else GAIN_OF_TABLE, conditions.gain_uncertainty)
        spreads = 0.5 if filmed else USUAL_DELAY, blur + 1e-3, scale
        delay, blurs, scale = IN_DOUBT if self.in_doubt else spreads
        return [
            known(0.0, IN_DOUBT[0] if self.was_shifted else delay),
            known(blur, blurs),
            LAG_IN_DOUBT if self.in_doubt and not filmed else known(0.0),
            known(self.angle, (axes > 1) * (scale if filmed else 0.1)),
            *[known(0.0, scale)] * axes,
        ]

    def misses(self, theta: Floats, force: Complexes, slopes: Complexes, traps: Floats) -> tuple[Floats, Floats]:
        """Expected less measured, for the fluid's `force` K at `omegas`.

        Their slopes follow: in what K's `slopes` are in, in each ln k, in θ, in the share of the compliance that is
        over within a frame, and last in the share of the trap that is really the sample's plateau.
        """
        axes, fluid, omegas = len(traps), len(slopes), self.omegas
        turn, across = (rotation(-theta[ANGLE] - side)[:axes, :axes] for side in (0, math.pi / 2))
        lag = 1 / (1 + 1j * omegas * theta[LAG])
        instrument = lag * np.exp(omegas * (1j * (theta[DELAY] + theta[LAG]) - theta[BLUR] * omegas))
        scales, misses, rows = np.exp(theta[GAINS:]) * self.signs[:axes], [], []
        for axis, (weights, measured) in enumerate(zip(self.weights, self.measured, strict=True)):
            follows = traps[axis] / (traps[axis] + force)
            signed = instrument * (follows if self.mover is Mover.TRAP else -follows)
            h = signed if self.mover is Mover.TRAP else instrument + signed
            of_h = np.zeros((fluid + axes + len(theta) + 2, len(omegas)), complex)
            of_h[:fluid], of_h[fluid + axis] = slopes * (-signed * follows / traps[axis]), signed * (1 - follows)
            of_h[fluid + axes + DELAY], of_h[fluid + axes + BLUR], of_h[-1] = 1j * omegas * h, -(omegas**2) * h, -signed
            of_h[fluid + axes + LAG], of_h[-2] = (
                1j * omegas * (1 - lag) * h,
                instrument * (self.mover is Mover.TRAP) - h,
            )
            by_channel, gains = (weights @ h).real, turn[axis] * scales
            row = np.real(of_h @ (weights.T @ gains))
            row[fluid + axes + ANGLE] = across[axis] * scales @ by_channel
            row[fluid + axes + GAINS : -2] = gains[:, None] * by_channel
            misses.append(gains @ by_channel - measured)
            rows.append(row)
        return np.concatenate(misses), np.hstack(rows)

    @cached_property
    def slips(self) -> bool:
        """Whether the bead moves at all otherwise than a reference bead does."""
        priors, axes = self.priors(Conditions(), 1.0), len(self.measured)
        theta, spreads = np.array([(prior.centre, prior.spread) for prior in priors]).T
        rigid = np.full(len(self.omegas), 1e9 + 0j)
        misses, rows = self.misses(theta, rigid, rigid[None][:0], np.ones(axes))
        rows = rows[axes:-2] * spreads[:, None]
        left = misses @ np.linalg.solve(np.eye(self.size) + rows.T @ rows, misses)
        return bool(left > self.size + 6 * math.sqrt(2 * self.size))


@dataclass(frozen=True, eq=False)
class Driving:
    """A record's regression on its drive, and how it is to be read."""

    parted: Parted
    sums: Sums
    noise: Floats
    """(axes, bins): the spectrum that weighs the bins."""
    rotation: float = 0.0
    in_doubt: bool = False
    doubt: float = 1.0
    """The factor on all variances, where the best model misses. Infinite if the response is to be left out."""
    late: float = 0.0
    """The delay that had been fitted when it was left out, if that lay beyond the filters' reach."""

    @classmethod
    def of(cls, parted: Parted) -> "Driving | None":
        return parted.sums and parted.regression and cls(parted, parted.sums, parted.regression.noise)

    def weighed_by(self, omegas: Floats, variances: Floats) -> "Driving":
        """By the thermal spectrum of a fit, which is known far better than the residuals show it."""
        own = self.sums.omegas
        logs = [np.interp(np.log(own), np.log(omegas), np.log(row * np.sin(omegas / 2) ** 2)) for row in variances]
        followed = np.minimum((np.abs(self._rough) ** 2).sum(axis=1), 1.0)
        # The noise of the drive's sensor was taken out everywhere but where the drive is.
        noise = np.exp(logs) + np.sin(own / 2) ** 2 * self.parted.noise * followed
        return replace(self, noise=4 * noise * self.parted.frames / self.parted.seen)

    @cached_property
    def _power(self) -> Floats:
        """Of the drive by bin, times 4 sin²(ω/2)."""
        own = basis.REACH + basis.SIZE * np.arange(self.parted.axes)
        return self.sums.products[:, own, own].sum(axis=1)

    def is_deliberate(self, rate: float) -> bool:
        omegas = self.sums.omegas
        squares = (
            self._power / (2 * np.sin(omegas / 2)) ** 2 * (omegas * rate > SLOWEST_DELIBERATE) / self.parted.frames
        )
        if self.parted.mover is not Mover.REFERENCE:
            return bool(squares.sum() > (DELIBERATE / 8) ** 2)
        if squares @ np.where(omegas * rate > SLOWEST_RINGING, RINGING, DELIBERATE) ** -2 < 1:
            return False
        return bool(squares.sum() > BEYOND_ANY_CAMERA**2 or self.response is None or self.response.slips)

    def _normal(self, axis: int, kept: slice, eliminated: slice) -> Floats:
        """The normal equations of some columns and, last, of the bead along one of the trap's axes."""
        axes, noise = self.parted.axes, self.doubt * self.noise[axis]
        normal = self.sums.weighted(np.where(self.sums.omegas < basis.HIGHEST, noise, np.inf))
        columns = np.eye(len(normal))
        wanted = np.vstack([columns[kept], rotation(self.rotation)[axis, :axes] @ columns[-axes:]])
        others = normal[eliminated, eliminated]
        others = others + np.diag(1 / PRIOR_SPREAD**2 + 1e-13 * np.diag(others))
        shared = wanted @ normal[:, eliminated]
        return wanted @ normal @ wanted.T - shared @ np.linalg.solve(others, shared.T)

    @staticmethod
    def _independent(normal: Floats) -> tuple[Floats, Floats]:
        """Combinations of the coefficients that are measured with unit variance, and their values."""
        precisions, directions = np.linalg.eigh(normal[:-1, :-1])
        kept = precisions > max(1.0, 1e-12 * precisions[-1])
        roots, directions = np.sqrt(precisions[kept]), directions[:, kept].T
        return roots[:, None] * directions, directions @ normal[:-1, -1] / roots

    def distortion(self) -> tuple[float, int]:
        """The χ² of the harmonics that a linear response leaves empty, and their number."""
        axes, sure = self.parted.axes, replace(self, doubt=1.0)
        linear = slice(axes * (basis.SIZE + 1))
        added = slice(linear.stop, linear.stop + DISTORTIONS)
        found = np.concatenate([self._independent(sure._normal(axis, added, linear))[1] for axis in range(axes)])
        return float(found @ found), len(found)

    @cached_property
    def _rough(self) -> Complexes:
        return self.parted.response_at(self.sums.omegas)

    def _orientation(self, information: Floats) -> tuple[float, float, tuple[float, float]]:
        """A rough delay, and how the drive's axes lie. A bead leads a stage and lags a trap by 0 to 90°."""
        mover, delays = self.parted.mover, np.arange(-basis.REACH, basis.REACH + 0.1, 0.25)
        sizes = np.linalg.norm(self._rough, axis=(0, 1)) + 1e-300
        phases = np.outer(self.sums.omegas, delays) + np.pi / (-4 if mover is Mover.TRAP else 4)
        overlaps = np.real(self._rough / sizes * np.log1p(information * sizes**2 / 25) @ np.exp(-1j * phases))
        best = int((np.linalg.norm(overlaps, axis=(0, 1)) * (1 - 0.003 * delays**2)).argmax())
        delay, overlap = float(delays[best]), overlaps[:, :, best]
        if mover is Mover.REFERENCE:
            return 0.0, 0.0, (1.0, 1.0)
        if self.parted.axes == 1:
            return delay, 0.0, (math.copysign(1, overlap[0, 0]), 1.0)
        left, _, right = np.linalg.svd(overlap + 1e-3 * np.abs(overlap).max() * np.eye(2))
        turn = left @ right
        return delay, math.atan2(turn[1, 0], turn[0, 0]), (1.0, float(np.sign(np.linalg.det(turn))))

    @cached_property
    def response(self) -> Response | None:
        """`None` unless the bead is seen to follow."""
        axes, bins = self.parted.axes, self.sums.omegas
        information = self._power / self.noise.mean(axis=0) * (bins < basis.HIGHEST)
        clear = bins[information * (np.abs(self._rough) ** 2).sum(axis=(0, 1)) > 25]
        if not len(clear) or self.doubt == math.inf:
            return None
        lowest = bins[self.sums.counts > 0][0] / 4
        omegas = np.r_[np.exp(np.arange(math.log(lowest), math.log(0.5), 0.25)), np.arange(0.55, 2.2, 0.15)]
        # The filters need to match H only as well as it is measured at each frequency.
        nearby = np.exp(-np.abs(np.log(omegas[:, None] / bins)) * 3) @ information
        roots = np.sqrt(np.tile(nearby, 2) + 100)
        gains = basis.gains(omegas)
        design = np.vstack([roots[:, None] * np.vstack([gains.real, gains.imag]), np.eye(basis.SIZE) / 10])
        match = np.linalg.pinv(design)[:, : len(roots)] * roots
        match = match[:, : len(omegas)] - 1j * match[:, len(omegas) :]
        weights, measured, filters = [], [], slice(axes * basis.SIZE)
        for axis in range(axes):
            combinations, values = self._independent(
                self._normal(axis, filters, slice(filters.stop, filters.stop + axes))
            )
            own = combinations.reshape(len(values), axes, basis.SIZE).transpose(1, 0, 2) @ match
            rough = ROUGHNESS * own * np.linalg.norm(self.parted.response_at(omegas), axis=(0, 1)).clip(0.02, 1)
            spread = np.eye(len(values)) + (rough @ rough.conj().transpose(0, 2, 1)).real.sum(axis=0)
            whiten = np.linalg.inv(np.linalg.cholesky(spread))
            weights.append(whiten @ own)
            measured.append(whiten @ values)
        if sum(values @ values - len(values) for values in measured) < CLEAR_RESPONSE / self.doubt:
            return None
        delay, angle, signs = self._orientation(information)
        found = self.parted.mover, omegas, tuple(weights), tuple(measured), (float(clear[0]), float(clear[-1]))
        return Response(*found, delay, angle - self.rotation, signs, self.in_doubt, bool(self.parted.delay))
