"""A trained network: its weights, its calibration, the range that it was trained on, and the file that holds them."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import AnalysisError
from ..trajectory import Floats
from .inputs import Singles
from .layers import WINDOWS, forward

FORMAT_VERSION = 1
SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")

FASTEST_DECAY = 0.6
"""The largest λΔt that is accepted."""
_LOUDEST_NOISE = {1000: 3.5, 500: 2.5, 100: 1.2, 50: 0.9}
_CHUNK = 8192


def loudest_noise(window: int, decay: float) -> float:
    """The largest tracking noise that is accepted, in free steps √(2 D Δt): at most half the bead's spread."""
    return min(_LOUDEST_NOISE[window], 0.5 / math.sqrt(2 * decay))


@dataclass(frozen=True)
class ErrorTable:
    """The errors on held-out traces: a row for each `case`, a column for each range of the claimed error."""

    edges: Floats
    scales: Floats
    """By how much to widen the error that the network claims."""
    biases: Floats
    """The error that no averaging removes."""

    CASES = 16

    @staticmethod
    def case(given: ArrayLike, decay: ArrayLike) -> NDArray[np.int64]:
        """From whether the stiffness, exposure and noise are given, and whether the trap acts within ten frames."""
        return np.dot(given, (1, 2, 4)) + 8 * (np.asarray(decay) > 0.1)

    def errors(self, given: ArrayLike, decay: float, claimed: float) -> tuple[float, float]:
        """One window's scatter and the bias, both relative."""
        row = self.case(given, decay)
        column = np.searchsorted(self.edges[row], claimed)
        return float(claimed * self.scales[row, column]), float(self.biases[row, column])


def run_layers(weights: Mapping[str, NDArray], correlations: Singles, side: Singles) -> tuple[Floats, Floats]:
    """Each window's ln(2 D Δt / the mean squared step), and the standard error that the network claims for it."""
    outputs = np.empty((2, len(side)))
    for start in range(0, len(side), _CHUNK):
        rows = slice(start, start + _CHUNK)
        outputs[:, rows] = forward(weights, correlations[rows], side[rows])
    return outputs[0], np.exp(outputs[1])


@dataclass(frozen=True)
class Network:
    weights: Mapping[str, NDArray]
    calibration: ErrorTable


def save_networks(path: Path, networks: Mapping[int, Network]) -> None:
    arrays: dict = {"version": FORMAT_VERSION}
    for window, network in networks.items():
        arrays |= {f"{window}.weights.{name}": value for name, value in network.weights.items()}
        arrays |= {f"{window}.calibration.{name}": value for name, value in vars(network.calibration).items()}
    with path.open("wb") as file:
        np.savez(file, **arrays)


def load_networks(path: Path) -> dict[int, Network]:
    """The networks that `rheotrap train` wrote, by window."""
    with np.load(path) as file:
        if "version" not in file or file["version"] > FORMAT_VERSION:
            raise AnalysisError(f"{path} holds no weights that this version of rheotrap can read.")

        def under(prefix: str) -> dict[str, NDArray]:
            return {name.removeprefix(prefix): file[name] for name in file if name.startswith(prefix)}

        return {n: Network(under(f"{n}.weights."), ErrorTable(**under(f"{n}.calibration."))) for n in WINDOWS}


@functools.cache
def shipped_networks() -> dict[int, Network]:
    return load_networks(SHIPPED_WEIGHTS)
