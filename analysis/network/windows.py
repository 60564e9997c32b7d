"""Cutting a record into windows without gaps, and running the network on each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..conditions import Conditions
from ..errors import AnalysisError
from ..trajectory import Floats, Trajectory
from .inputs import side_inputs, step_correlations
from .layers import WIDE_WIDTHS, WINDOWS
from .trained import Network, run_layers, shipped_networks


@dataclass(frozen=True, eq=False)
class Tiling:
    """Windows spread evenly over each stretch between gaps, overlapping a little so that none of it is left over."""

    window: int
    starts: NDArray[np.int64]
    covered: int

    @classmethod
    def of(cls, trajectory: Trajectory, window: int) -> "Tiling":
        if window not in WINDOWS:
            raise AnalysisError(f"The network takes windows of {', '.join(map(str, WINDOWS))} frames, not {window}.")
        present = np.isfinite(trajectory.positions[:, 0]) & np.isfinite(trajectory.positions[:, -1])
        begins, ends = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2).T
        begins, lengths = begins[ends - begins >= window], (ends - begins)[ends - begins >= window]
        counts = -(-lengths // window)
        stretch = np.repeat(np.arange(len(counts)), counts)
        rank = np.arange(len(stretch)) - (np.cumsum(counts) - counts)[stretch]
        starts = begins[stretch] + rank * (lengths - window)[stretch] // np.maximum(counts - 1, 1)[stretch]
        return cls(window, starts.astype(np.int64), int(lengths.sum()))

    @property
    def independent(self) -> float:
        """How many separate windows these are worth."""
        total = len(self.starts) * self.window
        return total**2 / (self.covered + 3 * (total - self.covered)) / self.window


@dataclass(frozen=True, eq=False)
class Prediction:
    """A row for each axis and a column for each window."""

    tiling: Tiling
    log_drags: Floats
    claimed_errors: Floats
    calibration_error: float
    """What the uncertainties of the given stiffness and noise add to the average of `log_drags`."""


def predict_windows(
    trajectory: Trajectory, conditions: Conditions, window: int, networks: Mapping[int, Network] | None = None
) -> Prediction:
    """The bare network, without the checks of `fit_network`. The logarithms are of drags in N s/m."""
    tiling = Tiling.of(trajectory, window)
    if not len(tiling.starts):
        raise AnalysisError(f"The network needs {window} consecutive frames without a gap.")
    weights = (networks or shipped_networks())[window].weights
    duty = math.nan if conditions.exposure is None else min(conditions.exposure * trajectory.rate, 1.0)
    noise = math.nan if conditions.noise is None else conditions.noise
    log_drags, claimed = np.empty((2, trajectory.axes, len(tiling.starts)))
    shifts = np.zeros(2)
    for axis, x in enumerate(trajectory.positions.T):
        squares, correlations = step_correlations(np.array(x), tiling.starts, window, WIDE_WIDTHS[window])
        if not squares.all():
            raise AnalysisError("The position is constant for a whole window: there is no thermal motion.")
        spread = conditions.thermal_energy / (conditions.stiffness_of(axis) or math.nan)
        outputs, claimed[axis] = run_layers(weights, correlations, side_inputs(squares, spread, duty, noise))
        log_drags[axis] = np.log(2 * conditions.thermal_energy / (trajectory.rate * squares)) - outputs
        some = slice(None, None, 1 + len(squares) // 256)
        moved = (
            side_inputs(squares[some], spread / (1 + conditions.stiffness_uncertainty), duty, noise),
            side_inputs(squares[some], spread, duty, noise * (1 + conditions.noise_uncertainty)),
        )
        shifts += [np.mean(run_layers(weights, correlations[some], side)[0] - outputs[some]) for side in moved]
    return Prediction(tiling, log_drags, claimed, math.hypot(*shifts) / trajectory.axes)
