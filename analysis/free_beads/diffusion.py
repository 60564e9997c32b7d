"""The Kalman likelihood without a trap, over many paths.

It has two parameters: the free step's variance 2 D Δt, which only scales it, and the roughness,
ln(¼ + the white term / 2 D Δt). The white term takes up both noise and blur exactly, so neither needs to be known.
"""

import math

import numpy as np

from ..bayes.intervals import Z95
from ..errors import AnalysisError
from ..kalman import DiagonalForm, _residuals
from ..model import AxisModel
from ..trajectory import Floats
from .pairs import Walks

FEWEST_BEADS_FOR_SCATTER = 8
LONG_LAG = 8
MOTIONLESS = "The beads do not diffuse measurably: they are stuck, or the noise hides their motion."
_NO_TRAP = 1e-9
"""λΔt of the mode that stands for free diffusion."""
_ROUGHNESS = (math.log(0.02), math.log(1000.0))
_BEATS_NOISE = 9.0


class DiffusionFit:
    """The peak of the likelihood. Variances are in m²."""

    def __init__(self, walks: Walks) -> None:
        from scipy.optimize import minimize_scalar

        self._walks = walks
        self._series = [np.ascontiguousarray(x) for path in walks.paths for x in path.T]
        lengths = np.array([len(x) for x in self._series])
        self._informative = np.isfinite(np.concatenate(self._series))
        # A path's first position says nothing, since the beads could have been anywhere.
        self._informative[np.cumsum(lengths) - lengths] = False
        self._path_of = np.repeat(np.arange(len(walks.paths)), [path.size for path in walks.paths])[self._informative]

        best = minimize_scalar(self._cost, bounds=_ROUGHNESS, method="bounded", options={"xatol": 1e-3})
        self._roughness, cost = best["x"], best["fun"]  # pyright: ignore[reportIndexIssue]
        if self._cost(_ROUGHNESS[1]) - cost < _BEATS_NOISE * walks.redundancy:
            raise AnalysisError(MOTIONLESS)
        errors, variances = self._errors(self._roughness)
        self._innovations = errors / np.sqrt(variances)
        self.step_variance = float(np.mean(self._innovations**2))
        self.white_variance = self.step_variance * (math.exp(self._roughness) - 0.25)

    def _errors(self, roughness: float) -> tuple[Floats, Floats]:
        """The prediction errors, and their variances in units of 2 D Δt."""
        form = DiagonalForm.of(AxisModel((0.5 / _NO_TRAP,), (_NO_TRAP,), 1.0, 0.0, math.exp(roughness) - 0.25))
        errors, variances = zip(*(_residuals(x, form) for x in self._series), strict=True)
        return np.concatenate(errors)[self._informative], np.concatenate(variances)[self._informative]

    def _sums(self, roughness: float) -> Floats:
        """Each path's Σ error² / variance and Σ ln variance."""
        errors, variances = self._errors(roughness)
        return np.array([np.bincount(self._path_of, terms) for terms in (errors**2 / variances, np.log(variances))])

    def _cost(self, roughness: float) -> float:
        """Twice the negative log-likelihood at the best step variance."""
        squares, logs = self._sums(roughness).sum(axis=1)
        return len(self._path_of) * math.log(squares) + logs

    def reach(self) -> float:
        """The half-width of the 95% interval of ln D."""
        from scipy.special import stdtrit

        h, counts = 0.05, np.bincount(self._path_of)
        units = np.array([[1 / self.step_variance], [1.0]])
        below, centre, above = (units * self._sums(self._roughness + shift) for shift in (-h, 0, h))
        slopes = (above - below) / (2 * h)
        cross = -slopes[0].sum()
        pull = np.linalg.inv([[counts.sum(), cross], [cross, (above - 2 * centre + below).sum() / h**2]])[0]
        reach = Z95 * math.sqrt(2 * abs(pull[0]) * self._walks.redundancy)
        labels, beads = np.unique(self._walks.beads.ravel(), return_inverse=True)
        if len(labels) < FEWEST_BEADS_FOR_SCATTER:
            return reach
        # Beads differ in size and height, so they can scatter more than the likelihood expects.
        of_paths = pull @ np.array([counts - centre[0], slopes.sum(axis=0)])
        paired = self._walks.beads[:, 0] != self._walks.beads[:, 1]
        of_beads = np.bincount(beads, np.repeat(np.where(paired, of_paths, of_paths / 2), 2))
        scatter = (of_beads @ of_beads - of_paths[paired] @ of_paths[paired]) * len(labels) / (len(labels) - 2)
        return max(reach, float(stdtrit(len(labels) - 1, 0.975)) * math.sqrt(max(scatter, 0.0)))

    def long_lag_ratio(self) -> tuple[float, float]:
        """The diffusion over `LONG_LAG` frames relative to the fit's, and its standard error."""
        sums = np.convolve(self._innovations, np.ones(LONG_LAG), "valid")
        error = math.sqrt(4 * LONG_LAG / 3 * self._walks.redundancy / len(sums))
        return float(np.mean(sums**2)) / self.step_variance / LONG_LAG, error
