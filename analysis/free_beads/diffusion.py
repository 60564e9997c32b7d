"""The Kalman likelihood without a trap, over many paths.

It has two parameters: the free step's variance 2 D Δt, which only scales it, and the roughness,
ln(¼ + the white term / 2 D Δt). The white term takes up both noise and blur exactly, so neither needs to be known.
"""

import math
from collections import defaultdict

import numpy as np

from ..bayes.intervals import Z95
from ..errors import AnalysisError
from ..kalman import DiagonalForm, _filter
from ..model import AxisModel
from ..trajectory import Floats
from .pairs import Walks
from .steps import Integers

FEWEST_BEADS_FOR_SCATTER = 8
MOTIONLESS = "The beads do not diffuse measurably: they are stuck, or the noise hides their motion."
_NO_TRAP = 1e-9
"""λΔt of the mode that stands for free diffusion."""
_ROUGHNESS = (math.log(0.02), math.log(1000.0))
_BEATS_NOISE = 9.0
_TOLERANCES = {8: 0.02, 64: 0.1}
"""By lag. Over many frames a slightly uneven flow shows, which does no harm to the fit."""


def _sheets(paths: list[Floats]) -> tuple[list[Floats], Integers]:
    """Paths without gaps and of like length side by side, padded at the end, so that one pass filters them all.

    Also the path that each element belongs to, column after column, or −1 where the element says nothing.
    """
    groups = defaultdict(list)
    for index, path in enumerate(paths):
        groups[-index if np.isnan(path).any() else (len(path) ** 3).bit_length()].append(index)
    sheets, owners = [], []
    for members in groups.values():
        sheet = np.zeros((max(len(paths[index]) for index in members), len(members), paths[0].shape[1]))
        owner = np.full(sheet.shape, -1)
        for column, index in enumerate(members):
            sheet[: len(paths[index]), column] = paths[index]
            # The first position says nothing, since the beads could have been anywhere.
            owner[1 : len(paths[index]), column] = index
        sheets.append(sheet.reshape(len(sheet), -1))
        owners.append(np.where(np.isnan(sheet), -1, owner).reshape(len(sheet), -1).T.ravel())
    return sheets, np.concatenate(owners)


class DiffusionFit:
    """The peak of the likelihood. Variances are in m²."""

    def __init__(self, walks: Walks) -> None:
        from scipy.optimize import minimize_scalar

        self.walks = walks
        self._sheets, owners = _sheets(walks.paths)
        self._informative = owners >= 0
        self._path_of = owners[self._informative]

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
        errors, variances = [], []
        for sheet in self._sheets:
            _, predictions, by_frame, _ = _filter(sheet, form.decays, form.amplitudes, form.white, False)
            errors.append((sheet - predictions).T.ravel())
            variances.append(np.tile(by_frame, sheet.shape[1]))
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
        reach = Z95 * math.sqrt(2 * abs(pull[0]) * self.walks.redundancy)
        labels, beads = np.unique(self.walks.beads.ravel(), return_inverse=True)
        if len(labels) < FEWEST_BEADS_FOR_SCATTER:
            return reach
        # Beads differ in size and height, so they can scatter more than the likelihood expects.
        of_paths = pull @ np.array([counts - centre[0], slopes.sum(axis=0)])
        paired = self.walks.beads[:, 0] != self.walks.beads[:, 1]
        of_beads = np.bincount(beads, np.repeat(np.where(paired, of_paths, of_paths / 2), 2))
        scatter = (of_beads @ of_beads - of_paths[paired] @ of_paths[paired]) * len(labels) / (len(labels) - 2)
        return max(reach, float(stdtrit(len(labels) - 1, 0.975)) * math.sqrt(max(scatter, 0.0)))

    def is_diffusive(self) -> bool:
        """Whether the beads spread over several frames as fast as the fit says, which leans on the shortest lags."""
        running = np.cumsum(np.append(0.0, self._innovations))
        running_squares = np.cumsum(np.append(0.0, self._innovations**2))
        for lag, tolerance in _TOLERANCES.items():
            starts = np.flatnonzero(self._path_of[lag - 1 :] == self._path_of[: 1 - lag])
            if len(starts) < lag:
                continue
            sums, squares = (values[starts + lag] - values[starts] for values in (running, running_squares))
            error = math.sqrt(4 * lag / 3 * self.walks.redundancy / len(starts))
            if abs(sums @ sums / squares.sum() - 1) > max(3.5 * error, tolerance):
                return False
        return True
