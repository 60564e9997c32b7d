"""The Kalman likelihood without a trap, over many paths.

It has two parameters: the free step's variance 2 D Δt, which only scales it, and the roughness,
ln(¼ + the white term / 2 D Δt). The white term takes up both noise and blur exactly, so neither needs to be known.
"""

import functools
import math
from collections import defaultdict

import numpy as np

from ..errors import AnalysisError
from ..kalman import DiagonalForm, run_filter
from ..model import AxisModel
from ..result import Z95
from ..trajectory import Floats
from .pairs import Walks

FEWEST_BEADS_FOR_SCATTER = 8
MOTIONLESS = "The beads do not diffuse measurably: they are stuck, or the noise hides their motion."
_NO_TRAP = 1e-9
"""λΔt of the mode that stands for free diffusion."""
_ROUGHNESS = (math.log(0.02), math.log(1000.0))
_BEATS_NOISE = 9.0
_TOLERANCES = {8: 0.02, 64: 0.1, 256: 0.25}
"""By lag. Over many frames a slightly uneven flow shows, which does no harm to the fit."""
_SHEET_SIZE = 30_000


@functools.lru_cache(maxsize=1)
def _free_motion(roughness: float) -> DiagonalForm:
    return DiagonalForm.of(AxisModel((0.5 / _NO_TRAP,), (_NO_TRAP,), 1.0, 0.0, math.exp(roughness) - 0.25))


class _Sheet:
    """Paths with the same gaps side by side, padded at the end, so that one pass filters them all."""

    def __init__(self, paths: list[Floats], members: list[int]) -> None:
        shape = max(len(paths[index]) for index in members), len(members), paths[0].shape[1]
        positions, weights = np.zeros(shape), np.zeros(shape)
        for column, index in enumerate(members):
            positions[: len(paths[index]), column] = paths[index]
            # The first position says nothing, since the beads could have been anywhere.
            weights[1 : len(paths[index]), column] = np.isfinite(paths[index][1:])
        self.positions, self.weights = positions.reshape(shape[0], -1), weights.reshape(shape[0], -1)
        self._filled = np.nan_to_num(self.positions)
        self.owners = np.repeat(members, shape[2])

    def errors(self, roughness: float) -> tuple[Floats, Floats]:
        """The prediction errors, zero where there is none, and each frame's variance in units of 2 D Δt."""
        form = _free_motion(roughness)
        _, errors, variances, _ = run_filter(self.positions, form.decays, form.amplitudes, form.white, False)
        errors -= self._filled
        errors *= self.weights
        return errors, variances

    def sums(self, roughness: float) -> Floats:
        """Each column's Σ error² / variance and Σ ln variance."""
        errors, variances = self.errors(roughness)
        return np.array([(1 / variances) @ np.square(errors, out=errors), np.log(variances) @ self.weights])

    def spreads(self, roughness: float) -> Floats:
        """For each lag, over stretches that overlap by half: Σ (Σ innovation)², Σ Σ innovation², and Σ frames."""
        errors, variances = self.errors(roughness)
        innovations = errors / np.sqrt(variances)[:, None]
        terms, spreads, width = np.array([innovations, innovations**2, self.weights])[:, 1:], [], 1
        for lag in _TOLERANCES:
            factor, count = lag // 2 // width, terms.shape[1] * width // (lag // 2)
            terms, width = terms[:, : count * factor].reshape(3, count, factor, len(self.owners)).sum(axis=2), lag // 2
            sums, squares, frames = (terms[:, 1:] + terms[:, :-1]) * (terms[2, 1:] > 0)
            spreads.append([np.sum(sums**2), squares.sum(), frames.sum()])
        return np.array(spreads)


def _sheets(paths: list[Floats]) -> list[_Sheet]:
    groups = defaultdict(list)
    for index, path in enumerate(paths):
        # Three groups to an octave of length keep the padding small.
        groups[-index if np.isnan(path).any() else (len(path) ** 3).bit_length()].append(index)
    widths = [1 + _SHEET_SIZE // paths[members[0]].size for members in groups.values()]
    return [
        _Sheet(paths, members[start : start + width])
        for members, width in zip(groups.values(), widths, strict=True)
        for start in range(0, len(members), width)
    ]


class DiffusionFit:
    """The peak of the likelihood. Variances are in m²."""

    def __init__(self, walks: Walks) -> None:
        from scipy.optimize import minimize_scalar

        self._walks, self._sheets = walks, _sheets(walks.paths)
        self._owners = np.concatenate([sheet.owners for sheet in self._sheets])
        self._counts = np.bincount(self._owners, np.concatenate([s.weights.sum(axis=0) for s in self._sheets]))
        best = minimize_scalar(self._cost, bounds=_ROUGHNESS, method="bounded", options={"xatol": 1e-3})
        self._roughness, cost = best["x"], best["fun"]  # pyright: ignore[reportIndexIssue]
        if self._cost(_ROUGHNESS[1]) - cost < _BEATS_NOISE * walks.redundancy:
            raise AnalysisError(MOTIONLESS)
        self._at_peak = self._sums(self._roughness)
        self.step_variance = float(self._at_peak[0].sum() / self._counts.sum())
        self.white_variance = self.step_variance * (math.exp(self._roughness) - 0.25)

    def _sums(self, roughness: float) -> Floats:
        """Each path's Σ error² / variance and Σ ln variance."""
        by_column = np.hstack([sheet.sums(roughness) for sheet in self._sheets])
        return np.array([np.bincount(self._owners, terms) for terms in by_column], dtype=np.float64)

    def _cost(self, roughness: float) -> float:
        """Twice the negative log-likelihood at the best step variance."""
        squares, logs = self._sums(roughness).sum(axis=1)
        return self._counts.sum() * math.log(squares) + logs

    def reach(self) -> float:
        """The half-width of the 95% interval of ln D."""
        from scipy.special import stdtrit

        h, units = 0.05, np.array([[1 / self.step_variance], [1.0]])
        below, above = (units * self._sums(self._roughness + shift) for shift in (-h, h))
        centre, slopes = units * self._at_peak, (above - below) / (2 * h)
        cross = -slopes[0].sum()
        pull = np.linalg.inv([[self._counts.sum(), cross], [cross, (above - 2 * centre + below).sum() / h**2]])[0]
        reach = Z95 * math.sqrt(2 * abs(pull[0]) * self._walks.redundancy)
        labels, beads = np.unique(self._walks.beads.ravel(), return_inverse=True)
        if len(labels) < FEWEST_BEADS_FOR_SCATTER:
            return reach
        # Beads differ in size and height, so they can scatter more than the likelihood expects.
        of_paths = pull @ np.array([self._counts - centre[0], slopes.sum(axis=0)])
        paired = self._walks.beads[:, 0] != self._walks.beads[:, 1]
        of_beads = np.bincount(beads, np.repeat(np.where(paired, of_paths, of_paths / 2), 2))
        scatter = (of_beads @ of_beads - of_paths[paired] @ of_paths[paired]) * len(labels) / (len(labels) - 2)
        return max(reach, float(stdtrit(len(labels) - 1, 0.975)) * math.sqrt(max(scatter, 0.0)))

    def is_diffusive(self) -> bool:
        """Whether the beads spread over many frames as fast as the fit says, which leans on the shortest lags."""
        spreads = np.sum([sheet.spreads(self._roughness) for sheet in self._sheets], axis=0)
        for (lag, tolerance), (found, expected, frames) in zip(_TOLERANCES.items(), spreads, strict=True):
            if frames < 4 * lag:
                continue
            ratio, variance = found / expected, 3 * lag * self._walks.redundancy / frames
            # The ratio is χ², whose cube root is near normal.
            if abs(ratio - 1) > tolerance and abs(3 * (ratio ** (1 / 3) - 1) + variance / 3) > 3.5 * variance**0.5:
                return False
        return True
