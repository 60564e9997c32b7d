"""The statistics behind a check: how the pixels' noise is correlated, and which lines a spectrum has."""

import math

import numpy as np
from numpy.typing import NDArray

SCENE_PATTERNS = 6
"""A moving bead and a flickering lamp change the image in few ways, which are taken out to leave the noise."""
FAR_LAG = 4
LINE_FALSE_ALARMS = 1e-4
BACKGROUND_BINS = 51


def noise_correlations(frames: NDArray) -> tuple[float, float] | None:
    """Of a pixel's noise with its neighbour's, and with its own a frame later. `None` if there is too little noise.

    A sensor gives about zero for both. Smoothing raises the first, sharpening lowers it, and averaging frames raises
    the second.
    """
    from scipy.ndimage import uniform_filter

    flat = frames.reshape(len(frames), -1).astype(np.float32)
    flat -= flat.mean(axis=0)
    patterns = np.linalg.eigh(flat @ flat.T)[1][:, -SCENE_PATTERNS:]
    scene = patterns @ (patterns.T @ flat)
    noise, motion = (flat - scene).reshape(frames.shape), scene.var(axis=0).reshape(frames.shape[1:])
    # Sensors add noise to whole rows and columns, which is no filter.
    noise -= noise.mean(axis=1, keepdims=True)
    noise -= noise.mean(axis=2, keepdims=True)
    # The bead's rings hold the rest of its motion. Judged by whole blocks, so that no pixel is picked for its noise.
    blocks = uniform_filter(motion, 7)
    quiet = blocks <= np.median(blocks)
    steps = np.diff(noise, axis=0)
    variance = float(np.mean(steps[:, quiet] ** 2))
    if variance < 0.05:
        return None
    across = np.mean((steps[:, :, 1:] * steps[:, :, :-1])[:, quiet[:, 1:] & quiet[:, :-1]])
    down = np.mean((steps[:, 1:] * steps[:, :-1])[:, quiet[1:] & quiet[:-1]])
    far = float(np.mean((noise[FAR_LAG:] - noise[:-FAR_LAG])[:, quiet] ** 2))
    return float(max(across, down, key=abs)) / variance, 1 - variance / far


def strongest_line(ids: NDArray[np.int64], values: NDArray[np.float64]) -> tuple[float, float] | None:
    """In cycles a frame, and its peak amplitude. `values` has one column for each axis, and the ids may have gaps."""
    from scipy.ndimage import median_filter

    grid = np.arange(ids[0], ids[-1] + 1)
    steps = np.diff([np.interp(grid, ids, column) for column in values.T])
    window = np.hanning(steps.shape[1])
    # The steps of Brownian motion have a nearly flat spectrum, so its running median is the background.
    power = (np.abs(np.fft.rfft(steps * window)) ** 2).sum(axis=0)[1:]
    background = median_filter(power, BACKGROUND_BINS, mode="mirror")
    frequencies = np.arange(1, len(power) + 1) / steps.shape[1]
    threshold = 1.5 * math.log(len(power) / LINE_FALSE_ALARMS) / math.log(2)
    peaks = np.flatnonzero(power > threshold * background)
    if not len(peaks):
        return None
    excess = np.convolve(power - background, np.ones(5), "same")[peaks].clip(0)
    amplitudes = np.sqrt(excess / (steps.shape[1] * (window**2).sum())) / np.sin(np.pi * frequencies[peaks])
    near = peaks[np.abs(peaks - peaks[amplitudes.argmax()]) <= 2]
    best = near[power[near].argmax()]
    return float(frequencies[best]), float(amplitudes[peaks == best][0])
