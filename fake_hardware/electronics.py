"""The faults of a lamp and of a camera's electronics, which spoil frames that were exposed rightly."""

import numpy as np

from ..drivers.source import FrameBlock
from .sensor import Pixels
from .simulation import Simulation

FLICKER_FREQUENCY = 100.0


class Electronics:
    def __init__(self, simulation: Simulation, bit_depth: int) -> None:
        self._simulation, self._full_scale = simulation, 2**bit_depth - 1
        self._last: Pixels | None = None

    def spoil(self, block: FrameBlock) -> FrameBlock:
        pixels, times = block.pixels, block.times
        for fault in self._simulation.faults:
            if fault.kind == "clock":
                times = times + fault.strength * (block.times.clip(fault.start, fault.end) - fault.start)
            elif fault.kind in ("flicker", "smooth", "noise", "repeat"):
                for index in np.flatnonzero((fault.start <= block.times) & (block.times < fault.end)):
                    before = pixels[index - 1] if index else self._last
                    frame = self._spoiled(fault.kind, fault.strength, block, int(index), before)
                    pixels[index] = np.rint(frame).clip(0, self._full_scale)
        if len(pixels) and self._simulation.faults:
            self._last = pixels[-1].copy()
        return FrameBlock(pixels, block.ids, times)

    def _spoiled(self, kind: str, size: float, block: FrameBlock, index: int, before: np.ndarray | None) -> np.ndarray:
        frame = block.pixels[index].astype(np.float32)
        if kind == "flicker":
            return frame * (1 + size * np.sin(2 * np.pi * FLICKER_FREQUENCY * block.times[index]))
        if kind == "smooth":
            around = np.pad(frame, 1, mode="edge")
            neighbours = (around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]) / 4
            return frame + size * (neighbours - frame)
        luck = np.random.default_rng([self._simulation.seed, int(block.ids[index])])
        if kind == "noise":
            return frame + size * self._full_scale * luck.standard_normal(frame.shape, np.float32)
        return before if before is not None and luck.random() < size else frame
