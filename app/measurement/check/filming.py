"""Filming for a check. Frames are tracked as in a run, and condensed as they come."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ....drivers import FrameBlock, FrameSource, SourceError, SourceInfo
from ...errors import describe
from ...files.recording import blank_rows
from ..following import Follower, preview_of
from ..settings import Point
from ..status import SILENT, Preview

BLOCK_PIXELS = 2**20
TICK, GATHER = 0.05, 0.005
PATIENCE = 5.0
CLIP_FRAMES, CLIP_SIDE, CLIPS = 128, 64, 12
FULL_SCALE = 0.998
"""Twelve bits that are sent in sixteen stop a little short of the top."""
HOT_PIXELS = 3


@dataclass
class Footage:
    source: SourceInfo
    rows: NDArray[np.void] = field(default_factory=lambda: blank_rows(0))
    arrivals: list[tuple[float, float]] = field(default_factory=list)
    """For the last frame of each block, its own time and the computer's."""
    longest_wait: float = 0.0
    brightness: list[float] = field(default_factory=list)
    clipped: list[bool] = field(default_factory=list)
    repeated: list[bool] = field(default_factory=list)
    clips: list[list[NDArray]] = field(default_factory=list)
    """Stretches of distinct frames, cut to the middle of the field."""
    noise: float | None = None
    """Of a position, in pixels."""
    failure: str = ""


def film(source: FrameSource, duration: float, bead: Point | None, go_on: Callable[[float, Preview], bool]) -> Footage:
    """`go_on` is told the share that is done, and the newest frame."""
    info = source.info
    footage, follower = Footage(info), Follower(info, "template", bead)
    parts, previous, waited = [], None, 0.0
    try:
        source.start()
        while True:
            asked = time.perf_counter()
            block = source.read(max(1, BLOCK_PIXELS // (info.roi.width * info.roi.height)), TICK)
            # A source that is not live spends its time on making the frames, which is no stall.
            if info.live or block is None or not len(block.ids):
                waited += time.perf_counter() - asked
            if block is None or not len(block.ids):
                if waited > max(PATIENCE, 3 / (info.rate or 1)):
                    raise SourceError(SILENT)
                continue
            footage.arrivals.append((float(block.times[-1]), time.perf_counter()))
            footage.longest_wait, waited = max(footage.longest_wait, waited if parts else 0.0), 0.0
            _condense(footage, block, previous, duration)
            parts.append(follower.follow(block))
            previous, done = block.pixels[-1], float(block.times[-1]) / duration
            if done >= 1 or not go_on(done, preview_of(previous, parts[-1], info)):
                break
            if info.live and block.pixels.size < BLOCK_PIXELS / 2:
                time.sleep(GATHER)
    except SourceError as error:
        footage.failure = describe(error)
    finally:
        source.stop()
    footage.rows, footage.noise = np.concatenate([*parts, follower.flush()]), follower.noise
    return footage


def _condense(footage: Footage, block: FrameBlock, previous: NDArray | None, duration: float) -> None:
    frames = block.pixels
    flat = frames.reshape(len(frames), -1)
    repeated = [previous is not None and np.array_equal(previous, frames[0]), *(flat[1:] == flat[:-1]).all(axis=1)]
    footage.repeated += repeated
    footage.brightness += flat.mean(axis=1).tolist()
    top = int(np.ceil(FULL_SCALE * (2**footage.source.bit_depth - 1)))
    footage.clipped += (np.count_nonzero(flat >= top, axis=1) > HOT_PIXELS).tolist()

    y, x = (max(0, (side - CLIP_SIDE) // 2) for side in frames.shape[1:])
    for frame, seconds, is_copy in zip(frames, block.times.tolist(), repeated, strict=True):
        clips = footage.clips
        if not clips or (len(clips[-1]) == CLIP_FRAMES and seconds >= duration * len(clips) / CLIPS):
            clips.append([])
        if len(clips[-1]) < CLIP_FRAMES and not is_copy:
            clips[-1].append(frame[y : y + CLIP_SIDE, x : x + CLIP_SIDE].copy())
