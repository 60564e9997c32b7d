"""Training and calibrating the network for every window."""

import itertools
import math

import numpy as np
import torch  # pyright: ignore[reportMissingImports]  # only in the train extra

from ...analysis.network.trained import Network
from ..progress import OnProgress, quiet
from .calibrate import calibrate
from .optimise import optimise

STEPS = {1000: 42_000, 500: 22_000, 100: 16_000, 50: 16_000}
HELD_OUT_TRACES = 2400
FEWEST_HELD_OUT_TRACES = 100


def train_networks(seed: int = 0, effort: float = 1.0, progress: OnProgress = quiet) -> dict[int, Network]:
    """`effort` scales the number of steps and of held-out traces. On one machine, a seed gives the same weights."""
    # The layers are too small to gain from more threads, and one keeps the sums in a fixed order.
    torch.set_num_threads(1)
    steps = {window: math.ceil(count * effort) for window, count in STEPS.items()}
    held_out = max(round(HELD_OUT_TRACES * effort), FEWEST_HELD_OUT_TRACES)
    done, total = itertools.count(1), sum(steps.values())
    networks = {}
    for window in steps:
        training, testing = np.random.default_rng([seed, window]).spawn(2)
        text = f"Windows of {window} frames"
        weights = optimise(window, steps[window], training, lambda text=text: progress(text, next(done) / total))
        networks[window] = Network(weights, calibrate(window, weights, held_out, testing))
    return networks
