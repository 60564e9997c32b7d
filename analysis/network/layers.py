"""The network's layers, written once for both NumPy (to run it) and PyTorch (to train it)."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

NARROW_WIDTH = 10
WIDE_WIDTHS = {1000: 100, 500: 100, 100: 50, 50: 25}
"""The second convolution's width for each window, both in frames."""
WINDOWS = tuple(WIDE_WIDTHS)
HIDDEN_LAYERS = 6


def pooled_power(filters: Any, correlations: Any, xp: ModuleType = np) -> Any:
    """Convolve the normalised steps with each unit-length filter, square, and sum over time.

    That equals the product of the filter's autocorrelation with the steps', which costs nothing per frame.
    """
    width = filters.shape[1]
    spectrum = xp.fft.rfft(filters, 2 * width)
    own = xp.fft.irfft(spectrum.real**2 + spectrum.imag**2)[:, :width]
    return 2 * correlations[:, :width] @ (own / own[:, :1]).T - correlations[:, :1]


def forward(weights: Mapping[str, Any], correlations: Any, side: Any, xp: ModuleType = np) -> tuple[Any, Any]:
    """For each window, ln(2 D Δt / the mean squared step), and the logarithm of that estimate's standard error."""
    powers = [pooled_power(weights[name], correlations, xp) for name in ("narrow", "wide")]
    units = xp.hstack([*(xp.log(power.clip(1e-4)) for power in powers), powers[0] - 1, side])
    for layer in range(HIDDEN_LAYERS):
        active = (units @ weights[f"dense{layer}"] + weights[f"bias{layer}"]).clip(0)
        units = units + active if layer else active
    output = units @ weights["output"] + weights["output_bias"]
    return output[:, 0], output[:, 1]
