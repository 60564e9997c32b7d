"""Simulated traces, cut into windows and reduced to the network's inputs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...analysis import Conditions, Fluid
from ...analysis.network.inputs import Singles, side_inputs, step_correlations
from ...analysis.network.layers import WIDE_WIDTHS
from ...analysis.network.trained import FASTEST_DECAY, loudest_noise
from ...analysis.trajectory import Floats
from ...fake_hardware import BeadMotion

# The inputs have no units, so one bead in one fluid at one rate stands for all.
_FLUID, _RADIUS, _RATE = Fluid(1e-3), 1e-6, 1000.0
_BEAD = Conditions(radius=_RADIUS)
_DRAG = _FLUID.viscosity * 6 * math.pi * _RADIUS
_FREE_STEP = math.sqrt(2 * _BEAD.thermal_energy / (_DRAG * _RATE))

TRAINING_MARGIN = 1.3
"""Training reaches this factor past what is accepted, since a network is least accurate at the edge of its data."""


@dataclass(frozen=True)
class Examples:
    """A row for each trace and a column for each of its windows. Lengths are in free steps, so the truth is 1."""

    mean_squares: Floats
    correlations: Singles
    settings: Floats
    """Each trace's kB T / k, duty cycle and noise."""

    @property
    def decays(self) -> Floats:
        """Each trace's λΔt."""
        return 1 / (2 * self.settings[:, 0])

    def inputs(self, traces: NDArray[np.int64], given: NDArray[np.bool_]) -> tuple[Singles, Singles]:
        """Both inputs for every window of some traces, with the settings that are not `given` hidden."""
        settings = np.where(given, self.settings[traces], np.nan)
        side = side_inputs(self.mean_squares[traces], *settings.T[..., None])
        return self.correlations[traces].reshape(-1, self.correlations.shape[-1]), side.reshape(-1, side.shape[-1])

    def targets(self, traces: NDArray[np.int64]) -> Floats:
        return -np.log(self.mean_squares[traces])


def _draw_setting(window: int, margin: float, random: np.random.Generator) -> tuple[float, float, float]:
    """λΔt, the duty cycle and the noise. Ideal traces, and those with only blur or only noise, are all common."""
    fastest = margin * FASTEST_DECAY
    decay = math.exp(random.uniform(math.log(1e-5 if random.random() < 0.5 else 1e-2), math.log(fastest)))
    if random.random() < 0.15:
        return decay, 0.0, 0.0
    duty = min(max(random.uniform(-0.2, 1.2), 0.0), 1.0)
    return decay, duty, margin * loudest_noise(window, decay) * max(random.uniform(-0.15, 1), 0.0) ** 2


def simulate_examples(
    window: int, traces: int, windows: int, random: np.random.Generator, margin: float = 1.0
) -> Examples:
    """`traces` new traces of `windows` windows each."""
    lags = WIDE_WIDTHS[window]
    examples = Examples(
        np.empty((traces, windows)), np.empty((traces, windows, lags), np.float32), np.empty((traces, 3))
    )
    starts = np.arange(windows) * window
    for trace in range(traces):
        decay, duty, noise = _draw_setting(window, margin, random)
        camera = Conditions(radius=_RADIUS, exposure=duty / _RATE, noise=noise * _FREE_STEP)
        motion = BeadMotion(_FLUID, decay * _DRAG * _RATE, camera, _RATE, int(random.integers(2**63)), axes=1)
        x = motion.next(windows * window)[:, 0] / _FREE_STEP
        examples.mean_squares[trace], examples.correlations[trace] = step_correlations(x, starts, window, lags)
        examples.settings[trace] = 1 / (2 * decay), duty, noise
    return examples
