"""A rheometer's readings, their errors, and the posterior of one fluid model on them.

A rheometer measures the size of G* and its phase. Where G′ is far below G″, it is only the error of that phase, and so
the two are fitted in place of G′ and G″. The errors follow Student's distribution, since the ends of a sweep, where
the torque is too weak or the instrument's inertia too strong, often stray far.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .conditions import Conditions
from .errors import AnalysisError
from .ladder import Ladder
from .models.base import FluidModel, Span
from .priors import Prior
from .trajectory import Floats

STORAGE, LOSS, SIZE, PHASE = range(4)
FEWEST_POINTS = 5
PHASE_ERROR = 0.02
"""Radians. No rheometer is trusted with less."""
WEAKEST_STORAGE = 5e-4
"""Pa. A G′ of this size can come from the sample's surface or the bearing."""
FREEDOM = 5.0
_LEAST_SCATTER = 1e-5


@dataclass(frozen=True, eq=False)
class Sweep:
    """Sorted by kind, and then by frequency."""

    kinds: NDArray[np.int64]
    omega: Floats
    values: Floats
    """The logarithms of moduli in Pa, and phases."""
    floors: Floats
    """The part of each error that the residuals need not show."""
    THINNEST: ClassVar = 1e-7
    """N s/m. The models' priors are for the force on a bead, so the least |η*| is scaled to this drag."""

    @classmethod
    def of(
        cls,
        omega: ArrayLike,
        storage: ArrayLike | None,
        loss: ArrayLike | None,
        viscosity: ArrayLike | None,
        floor: float = 0.0,
    ) -> "Sweep":
        """The instrument's `floor` is taken off G′, which is then in doubt by as much."""
        columns = [np.full(np.shape(omega), np.nan) if c is None else c for c in (omega, storage, loss, viscosity)]
        if np.ndim(omega) != 1 or len(set(map(np.shape, columns))) > 1:
            raise AnalysisError("Each column of the sweep needs one value for each frequency.")
        table = np.array(columns, dtype=np.float64)
        table[1] -= floor
        table[~((table > 0) & np.isfinite(table))] = np.nan
        frequencies, real, imaginary, magnitude = table[:, np.argsort(table[0], kind="stable")]
        size = np.hypot(real, imaginary)
        paired = np.isfinite(size)
        logs = np.log([*np.where(paired, np.nan, [real, imaginary]), size if paired.any() else magnitude * frequencies])
        values = np.vstack([logs, np.arctan2(imaginary, real)])
        kinds, rows = np.nonzero(np.isfinite(values + frequencies))
        if len(rows) < FEWEST_POINTS or len(set(frequencies[rows])) < 3:
            raise AnalysisError(
                f"A fit needs {FEWEST_POINTS} positive values at 3 or more frequencies; there are {len(rows)}"
                f" at {len(set(frequencies[rows]))}."
            )
        floors = np.where(kinds == PHASE, np.hypot(PHASE_ERROR, (WEAKEST_STORAGE + floor) / size[rows]), 0.0)
        floors[kinds == SIZE] = (floor * (real + floor) / size**2)[rows[kinds == SIZE]] if paired.any() else 0.0
        return cls(kinds, frequencies[rows], values[kinds, rows], floors)

    @cached_property
    def scale(self) -> float:
        """From a modulus to the force on that bead."""
        sizes = (self.kinds == SIZE) | (self.kinds == LOSS)
        sizes = sizes if sizes.any() else self.kinds == STORAGE
        return self.THINNEST / float((np.exp(self.values) / self.omega)[sizes].min())

    @property
    def span(self) -> Span:
        return Span(0.3 / float(self.omega.max()), 10 / float(self.omega.min()))

    def residuals(self, ladder: Ladder) -> tuple[Floats, Floats]:
        """With their slopes, a row for each parameter."""
        modulus, slopes = ladder.stiffness(self.omega)
        real, relative = modulus.real + 1e-300, slopes / modulus
        logs = np.log(np.array([real, modulus.imag, np.abs(modulus)]) / self.scale)
        fitted = np.choose(self.kinds, [*logs, np.angle(modulus)])
        by_kind = [slopes.real / real, slopes.imag / modulus.imag, relative.real, relative.imag]
        return fitted - self.values, np.choose(self.kinds, by_kind)

    def peak(self, model: FluidModel, theta: Floats) -> "SweepPeak":
        """Levenberg and Marquardt's steps, with the scatter judged anew after each."""
        prior, damping = Prior([model.priors(Conditions())]), 1e-3
        peak = SweepPeak(self, model, prior, np.where(prior.fixed, prior.centres, theta), 0.3)
        for _ in range(100):
            step = np.zeros(len(theta))
            step[prior.free] = -np.linalg.solve(peak.curvature + damping * np.diag(np.diag(peak.curvature)), peak.slope)
            trial = SweepPeak(self, model, prior, peak.theta + step / max(1, np.abs(step).max() / 2), peak.scatter)
            gain = peak.cost - trial.cost
            peak, damping = (trial, damping / 10) if gain > 0 else (peak, max(10 * damping, 1e-6))
            scatter = peak.scatter_shown
            if abs(gain) < 1e-3 and abs(scatter / peak.scatter - 1) < 0.01:
                break
            peak = SweepPeak(self, model, prior, peak.theta, scatter)
        return SweepPeak(self, model, prior, peak.theta[model.order(peak.theta)], peak.scatter)


class SweepPeak:
    """The posterior about one set of parameters, for one relative scatter of the readings."""

    def __init__(self, sweep: Sweep, model: FluidModel, prior: Prior, theta: Floats, scatter: float) -> None:
        self.sweep, self.model, self.theta, self.scatter, self._prior = sweep, model, theta, scatter, prior
        self.ladder = model.ladder(theta)
        self._residuals, slopes = sweep.residuals(self.ladder)
        errors = np.hypot(scatter, sweep.floors)
        self._z, self._slopes = self._residuals / errors, slopes[prior.free] / errors
        self._weights = (FREEDOM + 1) / (FREEDOM + self._z**2)
        cost, gradient, precision = prior.slopes(theta)
        self.cost = cost + float(((FREEDOM + 1) / 2 * np.log1p(self._z**2 / FREEDOM) + np.log(errors)).sum())
        self.slope = gradient + self._slopes @ (self._weights * self._z)
        self.curvature = precision + (self._slopes * self._weights) @ self._slopes.T

    @property
    def misfit(self) -> float:
        """Beyond the part of each error that was expected."""
        return math.sqrt(np.mean((np.abs(self._residuals) - self.sweep.floors).clip(0) ** 2))

    @property
    def log_weight(self) -> float:
        """Its prior odds times its evidence, by Laplace's method."""
        volume = self._prior.normalisation + np.linalg.slogdet(self.curvature)[1] / 2
        return math.log(self.model.odds) - self.cost - float(volume)

    @cached_property
    def _freedom(self) -> float:
        """The readings of a size, less what the parameters take up of them."""
        leverages = self._weights * (self._slopes * np.linalg.solve(self.curvature, self._slopes)).sum(axis=0)
        return max(float((1 - leverages)[self.sweep.kinds != PHASE].sum()), 0.5)

    @property
    def scatter_shown(self) -> float:
        squares = (self._weights * self._residuals**2)[self.sweep.kinds != PHASE]
        return max(math.sqrt(squares.sum() / self._freedom), _LEAST_SCATTER)

    def reach(self, slopes: Floats) -> float:
        """Half the 95% interval of a quantity with these slopes."""
        from scipy.special import stdtrit

        # A model that is too simple leaves residuals that run together, and then neighbours count as one.
        pulls = self._weights * self._z
        correlation = float(np.clip(pulls[1:] @ pulls[:-1] / max(pulls @ pulls, 1e-300), 0, 0.95))
        inflation = (1 + correlation) / (1 - correlation) * (FREEDOM + 3) / (FREEDOM + 1)
        free = slopes[self._prior.free]
        deviation = math.sqrt(inflation * free @ np.linalg.solve(self.curvature, free))
        return deviation * float(stdtrit(max(self._freedom / inflation, 2), 0.975))
