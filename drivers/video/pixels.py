"""Stored pixels to the grey 8- or 16-bit frames that a tracker takes."""

from dataclasses import dataclass

import numpy as np

from ..errors import SourceError
from .stack import Stack

_TOP = 65535


def grey(frames: np.ndarray) -> np.ndarray:
    """The mean of the colours, without alpha. Grey that was stored as colour comes back exactly."""
    if frames.ndim == 3:
        return frames
    if frames.shape[3] < 3:
        return frames[..., 0]
    if frames.dtype.kind == "u" and frames.itemsize <= 2:
        total = frames[..., 0].astype(np.uint16 if frames.itemsize == 1 else np.uint32)
        total += frames[..., 1]
        total += frames[..., 2]
        return ((total + 1) // 3).astype(frames.dtype)
    return frames[..., :3].mean(axis=3)


@dataclass(frozen=True)
class Levels:
    """The linear map from stored values to unsigned integers. It is the same for all frames, so no bead moves."""

    dtype: type[np.uint8] | type[np.uint16]
    offset: float = 0.0
    scale: float = 1.0

    @classmethod
    def of(cls, stack: Stack, first: np.ndarray) -> "Levels":
        if first.dtype.kind in "ub" and first.itemsize <= 2:
            return cls(np.uint8 if first.itemsize == 1 else np.uint16)
        if first.dtype.kind not in "uif":
            raise SourceError(f"Its pixels are of the type {first.dtype}, not brightness values.")
        low, high, whole = np.inf, -np.inf, True
        for index in np.unique(np.linspace(0, stack.count - 1, 32).astype(int)).tolist():
            values = grey(stack.load(index, index + 1)).astype(np.float64)
            values = values[np.isfinite(values)]
            low, high = values.min(initial=low), values.max(initial=high)
            whole = whole and bool((values == np.rint(values)).all())
        if not low < high or (whole and low >= 0 and high <= _TOP):
            return cls(np.uint16)
        # Frames that were not sampled may be darker or brighter: leave them as much room again.
        scale = 1.0 if whole and high - low <= _TOP else _TOP / (2 * (high - low))
        return cls(np.uint16, float(np.floor((low + high) * scale / 2 - _TOP / 2 + 0.5)), float(scale))

    def apply(self, stored: np.ndarray) -> np.ndarray:
        frames = grey(stored)
        if frames.dtype.kind not in "ub" or frames.itemsize > 2:
            frames = np.nan_to_num(frames.astype(np.float64) * self.scale - self.offset).clip(0, _TOP).round()
        return np.ascontiguousarray(frames, dtype=self.dtype)


def copies(frames: np.ndarray, before: np.ndarray | None) -> np.ndarray:
    """Which frames equal the one before them. One row rules out nearly all, since real frames differ by their noise."""
    same = np.zeros(len(frames), bool)
    row = frames[:, frames.shape[1] // 2]
    suspects = np.flatnonzero((row[1:] == row[:-1]).all(axis=1)) + 1
    same[suspects] = (frames[suspects] == frames[suspects - 1]).all(axis=(1, 2))
    same[0] = before is not None and np.array_equal(frames[0], before)
    return same
