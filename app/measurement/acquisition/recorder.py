"""One run: a thread that grabs, and a thread that tracks and writes the journal."""

import contextlib
import errno
import math
import queue
import threading
import time

import numpy as np

from ....analysis import Notice
from ....drivers import FrameBlock, FrameSource, RateChanged, SourceError
from ....tracking import warm_up
from ...errors import describe
from ...files.recording import RATE_CHANGED, Event, Header, JournalWriter
from ..following import Follower, preview_of
from ..status import Finish, Preview

QUEUE_BYTES = 256 * 2**20
"""Frames that wait for a slow disk. When this is full the camera's buffers fill, and then it counts lost frames."""
BLOCK_BYTES = 2**20
GATHER = 0.005
"""Seconds between reads, so that frames come in blocks."""
TICK = 0.05
NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


class Recorder:
    def __init__(
        self,
        source: FrameSource,
        journal: JournalWriter,
        header: Header,
        patience: float,
        background: np.ndarray | None = None,
    ) -> None:
        self._source, self._journal, self._info = source, journal, header.source
        self.duration = header.duration or math.inf
        self._patience = max(patience, 3 / (self._info.rate or math.inf))
        if background is not None:
            warm_up()
        self._follower = Follower(self._info, header.tracker, header.bead, background, header.reference)
        self._block_frames = max(1, BLOCK_BYTES // header.frame_type.itemsize)
        # A source that waits for its reader must not run far ahead of the disk.
        self._blocks: queue.Queue[FrameBlock | None] = queue.Queue(self._queue_length(header) if self._info.live else 2)
        self._stopping = threading.Event()
        self._grabber = threading.Thread(target=self._grab, name="grab", daemon=True)
        self._tracker = threading.Thread(target=self._track, name="track", daemon=True)
        self.frames = 0
        self.latest = 0, 0.0
        """The number and the time of the newest frame."""
        self.newest: Preview | None = None
        self.warnings: tuple[Notice, ...] = ()
        self.ending: tuple[Finish, str] | None = None
        """The first reason to end."""
        self.rate_change: Event | None = None

    def start(self) -> None:
        self._source.start()
        self._tracker.start()
        self._grabber.start()

    def stop(self, reason: Finish, message: str) -> None:
        """Frames that were grabbed already are still written."""
        self.ending = self.ending or (reason, message)
        self._stopping.set()

    def wait(self, timeout: float) -> bool:
        self._tracker.join(timeout)
        return not self._tracker.is_alive()

    def release_camera(self) -> bool:
        """After the end. False if the camera does not let go of the grab thread."""
        self._grabber.join(2)
        return not self._grabber.is_alive()

    def _queue_length(self, header: Header) -> int:
        return max(4, QUEUE_BYTES // (self._block_frames * header.frame_type.itemsize))

    def _grab(self) -> None:
        try:
            while not self._stopping.is_set():
                block = self._source.read(self._block_frames, TICK)
                if block is None:
                    self.stop(Finish.END_OF_FILE, "The source has no more frames.")
                elif len(block.ids):
                    self._hand_over(block)
                    if self._info.live and len(block.ids) < self._block_frames:
                        # A longer queue gets longer blocks, so that it holds as much as its length allows.
                        time.sleep(GATHER * min(1 + self._blocks.qsize(), 20))
        except RateChanged as change:
            message = f"{describe(change)} The later frames stay in the recording, but are not analysed."
            self.rate_change = Event(change.steady_until, RATE_CHANGED, message)
            self.stop(Finish.CAMERA, message)
        except Exception as error:
            self.stop(Finish.CAMERA if isinstance(error, SourceError) else Finish.ERROR, describe(error))
        self._hand_over(None)
        with contextlib.suppress(SourceError):
            self._source.stop()

    def _hand_over(self, block: FrameBlock | None) -> None:
        while self._tracker.is_alive():
            with contextlib.suppress(queue.Full):
                return self._blocks.put(block, timeout=TICK)

    def _next_block(self) -> FrameBlock | None:
        # Counted in ticks, not by the wall clock, so that a pause of this whole process is not taken for a stall.
        for _ in range(math.ceil(self._patience / TICK)):
            with contextlib.suppress(queue.Empty):
                return self._blocks.get(timeout=TICK)
        silence = f"The camera sent no frame for {self._patience:g} s. Check its cable, power and trigger mode."
        self.stop(Finish.CAMERA, silence)
        return None

    def _track(self) -> None:
        try:
            complete, asked = False, 0.0
            while not complete and (block := self._next_block()) is not None:
                block, complete = self._within_duration(block)
                self._write(block)
                if time.monotonic() > asked + 0.5:
                    self.warnings, asked = self._follower.warnings, time.monotonic()
            self._journal.append(self._follower.flush())
            self.warnings = self._follower.warnings
            if complete:
                self.stop(Finish.DURATION, "The run lasted as long as was asked.")
        except Exception as error:
            # These outrank an earlier reason, because frames that had been grabbed were not written.
            self.ending = None
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                self.stop(Finish.DISK_FULL, "The disk is full, or the file has reached the size that it allows.")
            self.stop(Finish.ERROR, describe(error))

    def _within_duration(self, block: FrameBlock) -> tuple[FrameBlock, bool]:
        period = 1 / (self._info.rate or math.inf)
        times = block.ids * period if self._info.clock == "none" else block.times
        kept = int(np.searchsorted(times, self.duration - period / 2))
        return FrameBlock(block.pixels[:kept], block.ids[:kept], block.times[:kept]), kept < len(times)

    def _write(self, block: FrameBlock) -> None:
        if len(block.ids):
            rows = self._follower.follow(block)
            self.frames += len(block.ids)
            self.latest = int(block.ids[-1]), float(block.times[-1])
            self._journal.append(rows, block.pixels)
            self.newest = preview_of(block.pixels[-1], rows, self._info, int(block.ids[-1]))
