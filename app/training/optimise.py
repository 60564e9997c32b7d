"""Fitting one network's weights with PyTorch."""

import math
from collections.abc import Callable

import numpy as np
import torch  # pyright: ignore[reportMissingImports]  # only in the train extra
from numpy.typing import NDArray

from ...analysis.network.inputs import SIDE_INPUTS
from ...analysis.network.layers import HIDDEN_LAYERS, NARROW_WIDTH, WIDE_WIDTHS, forward
from .examples import TRAINING_MARGIN, simulate_examples

FILTERS = 10
UNITS = 48
WINDOWS_PER_TRACE = 32
TRACES_PER_STEP = 32
TRACES_PER_ROUND = 2048
STEPS_PER_ROUND = 1000
"""Every round simulates fresh traces."""
PEAK_LEARNING_RATE = 5e-3
AVERAGE_WEIGHT = 5.0
"""Reached at the last step: early on, this term's noise would slow the learning."""


def _filter_bank(width: int, highest: float) -> NDArray:
    """Tapered cosines from zero to `highest` radians a frame, denser at low frequencies."""
    t = np.arange(width)
    frequencies = highest * np.linspace(0, 1, FILTERS) ** 1.5
    return np.sin(np.pi * (t + 0.5) / width) * np.cos(frequencies[:, None] * t)


def initial_weights(window: int, random: np.random.Generator) -> dict[str, NDArray]:
    wide = WIDE_WIDTHS[window]
    weights = {"narrow": _filter_bank(NARROW_WIDTH, math.pi), "wide": _filter_bank(wide, 50 / wide)}
    for layer in range(HIDDEN_LAYERS):
        inputs = UNITS if layer else 3 * FILTERS + SIDE_INPUTS
        weights[f"dense{layer}"] = random.normal(0, 0.4 / math.sqrt(inputs), (inputs, UNITS))
        weights[f"bias{layer}"] = np.full(UNITS, 0.05)
    return weights | {"output": np.zeros((UNITS, 2)), "output_bias": np.array([0.0, math.log(3 / math.sqrt(window))])}


def _loss(log_errors: torch.Tensor, log_claimed: torch.Tensor, average_weight: float) -> torch.Tensor:
    """The MAPE of each window and of each trace's average, and the misfit of the claimed errors.

    The first alone is least for a biased estimate, whose error averaging does not remove. The second holds that down.
    """
    single = torch.expm1(log_errors.clamp(max=2)).abs().mean(dim=1)
    averaged = torch.expm1(log_errors.mean(dim=1).clamp(max=2)).abs()
    # Noisy traces would drown the precise ones, so each counts relative to its own error.
    scale = torch.exp(log_claimed.detach().mean(dim=1))
    misfit = (log_claimed + (log_errors.detach() * torch.exp(-log_claimed)) ** 2 / 2).mean()
    return ((single + average_weight * averaged) / scale).mean() + misfit


def optimise(window: int, steps: int, random: np.random.Generator, on_step: Callable[[], None]) -> dict[str, NDArray]:
    weights = {
        name: torch.tensor(value, dtype=torch.float32, requires_grad=True)
        for name, value in initial_weights(window, random).items()
    }
    adam = torch.optim.Adam(weights.values(), fused=True)
    for first in range(0, steps, STEPS_PER_ROUND):
        round_steps = range(first, min(first + STEPS_PER_ROUND, steps))
        count = math.ceil(TRACES_PER_ROUND * len(round_steps) / STEPS_PER_ROUND)
        examples = simulate_examples(window, count, WINDOWS_PER_TRACE, random, TRAINING_MARGIN)
        for step in round_steps:
            traces = random.integers(count, size=TRACES_PER_STEP)
            given = (random.random((len(traces), 3)) < 0.5) | (random.random((len(traces), 1)) < 0.2)
            correlations, side = map(torch.from_numpy, examples.inputs(traces, given))
            estimates, log_claimed = (out.view(len(traces), -1) for out in forward(weights, correlations, side, torch))
            adam.zero_grad()
            errors = estimates - torch.from_numpy(examples.targets(traces)).float()
            _loss(errors, log_claimed, AVERAGE_WEIGHT * step / steps).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 5.0, foreach=True)
            # The long, slow end of this schedule is what settles the bias to a tenth of a percent.
            adam.param_groups[0]["lr"] = PEAK_LEARNING_RATE * min((step + 1) / 100, (1 - step / steps) ** 2)
            adam.step()
            on_step()
    return {name: value.detach().numpy() for name, value in weights.items()}
