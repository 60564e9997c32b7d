"""AVI, MP4, MOV and MKV through FFmpeg. Frames are found by counting packets, since time stamps may be nonsense."""

import contextlib
import itertools
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.error import FFmpegError, InvalidDataError
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from ..errors import SourceError
from .stack import MAX_PIXELS, Stack, check_size

_LOSSLESS = (
    "rawvideo",
    "ffv1",
    "huffyuv",
    "ffvhuff",
    "utvideo",
    "png",
    "tiff",
    "lagarith",
    "magicyuv",
    "qtrle",
    "msrle",
)
_LOSSLESS_SETTING = re.compile(rb"x264 - core.*? rc=cqp .*?qp=0\b|x265 .*? lossless\b", re.DOTALL)
"""The two encoders write their settings into the stream."""
_LUMA_FIRST = re.compile(r"(gray|yuv[aj]?4\d\dp|nv12|nv21)((9|10|12|14|16)le)?")
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
"""Older PyAV, which Python 3.11 gets, refuses a file whose title is not UTF-8 unless told; newer has no such option."""
_GATHERED_BYTES = 1 << 17
_THREADED_PIXELS = 200 * 200
"""On smaller frames, handing work to threads costs more than it saves."""


class ContainerStack(Stack):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: Iterator[Any] = iter(())
        self._next = -1
        self._open()
        try:
            self._index()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        try:
            # Without the list, FFmpeg would follow a playlist that is named like a video to other files and hosts.
            options = {"format_whitelist": "avi,mov,matroska", "protocol_whitelist": "file"}
            # Opening decodes a first frame, unless that is too large.
            limit = {"max_pixels": str(MAX_PIXELS)}
            self._container: Any = av.open(
                str(self._path.resolve()), options=limit, container_options=options, **_ANY_METADATA
            )
        except (ValueError, EOFError) as error:
            raise SourceError(
                "It is not an AVI, MP4, MOV or MKV video, or it was cut short before its index was written."
            ) from error
        if not self._container.streams.video or self._container.streams.video[0].codec_context is None:
            self.close()
            raise SourceError("It holds no video stream that can be decoded.")
        self._stream = self._container.streams.video[0]
        codec = self._stream.codec_context
        if codec.width * codec.height >= _THREADED_PIXELS:
            codec.thread_type = "AUTO"
        else:
            codec.thread_count = 1

    def _packets(self) -> Iterator[Any]:
        """Up to the first that is incomplete."""
        with contextlib.suppress(InvalidDataError, EOFError):
            for packet in self._container.demux(self._stream):
                if packet.is_corrupt:
                    return
                if packet.size:
                    yield packet

    def _index(self) -> None:
        stream = self._stream
        if not stream.codec_context.width:
            raise SourceError(f"Its frames are damaged, or over the limit of {MAX_PIXELS:,} pixels.")
        check_size(stream.frames, stream.codec_context.height, stream.codec_context.width)
        is_avi = self._container.format.name == "avi"
        shown, decoded, keys = array("q"), array("q"), array("q")
        settings, hidden = stream.codec_context.extradata or b"", 0
        for packet in self._packets():
            if not shown and not hidden:
                settings += bytes(packet)[:4096]
            if packet.is_discard:
                hidden += 1
                continue
            pts, dts = packet.pts, packet.dts
            pts = pts if pts is not None else dts or 0
            dts = dts if dts is not None else pts
            if packet.is_keyframe:
                keys.extend((len(shown), packet.pos or 0, dts))
            shown.append(pts)
            decoded.append(dts)
        self.count = len(shown)
        stamps = np.array(shown)
        self._key_frames, self._key_positions, self._key_stamps = np.array(keys).reshape(-1, 3).T
        if stream.codec_context.has_b_frames:
            order = np.argsort(stamps, kind="stable")
            self._key_frames, stamps = np.argsort(order)[self._key_frames], stamps[order]
        # An AVI has no time stamps, only a slot for each frame, which is empty where one was dropped.
        stamps = np.array(decoded) if is_avi else stamps
        self.times = (stamps - stamps[:1]) * float(stream.time_base)
        self.stated_rate = float(stream.average_rate or stream.guessed_rate or 0) or None
        if self.count and stream.frames:
            self.promised = self.count + stream.frames - (int(stamps[-1]) + 1 if is_avi else self.count + hidden)
        elif self.count > 1 and (end := stream.metadata.get("DURATION")):
            seconds = sum(float(part) * unit for part, unit in zip(end.split(":"), (3600, 60, 1), strict=True))
            unread = seconds - stamps[-1] * float(stream.time_base)
            self.promised = self.count + int(unread > 1.5 * self.times[-1] / (self.count - 1) + 0.002)
        codec = stream.codec_context.codec.canonical_name
        self.lossy = codec not in _LOSSLESS and not _LOSSLESS_SETTING.search(settings)

    def _decoded(self, packets: Iterator[Any]) -> Iterator[Any]:
        return itertools.chain.from_iterable(map(self._stream.codec_context.decode, itertools.chain(packets, [None])))

    def _go_to(self, index: int) -> None:
        key = int(np.searchsorted(self._key_frames, index, side="right")) - 1
        key_frame = int(self._key_frames[key]) if key >= 0 else 0
        if not key_frame <= self._next <= index:
            self._next = key_frame
            if not key_frame or not self._seek(key):
                self.close()
                self._open()
                self._frames, self._next = self._decoded(self._packets()), 0
        for _ in itertools.islice(self._frames, index - self._next):
            pass

    def _seek(self, key: int) -> bool:
        """A demuxer lands only near the time asked for: aim ever earlier until the key frame's packet is found."""
        position = self._key_positions[key]
        for back in (0, 1, 4, 32, key):
            with contextlib.suppress(FFmpegError):
                self._container.seek(int(self._key_stamps[max(0, key - back)]), stream=self._stream)
                packets = itertools.dropwhile(lambda packet: (packet.pos or 0) < position, self._packets())
                if (packet := next(packets, None)) is not None and packet.pos == position:
                    frames = self._decoded(itertools.chain([packet], packets))
                    # Frames that are stored after a key frame may be shown before it.
                    self._frames = itertools.dropwhile(lambda frame: not frame.key_frame, frames)
                    return True
        return False

    def load(self, start: int, stop: int) -> np.ndarray:
        try:
            self._go_to(start)
            first = next(self._frames)
            frames = itertools.chain([first], itertools.islice(self._frames, stop - start - 1))
            luma = _LUMA_FIRST.fullmatch(first.format.name)
            if luma and first.planes[0].line_size > 0:
                self.bit_depth = int(luma[3] or 8)
                pixels = _brightness(first, frames, stop - start, "u1" if self.bit_depth == 8 else "<u2")
            else:
                pixels = _converted(first, frames)
            if len(pixels) < stop - start:
                raise ValueError("the stream ends early")
        except BaseException:
            self._next = -1
            raise
        self._next = stop
        return pixels

    def close(self) -> None:
        self._frames, self._next = iter(()), -1
        self._container.close()


def _brightness(first: Any, frames: Iterator[Any], count: int, dtype: str) -> np.ndarray:
    """The first plane as it is stored: converting it would stretch and round the levels.

    At 64×64 pixels, making an array of each frame would add a fifth to the cost of decoding it.
    """
    size = first.planes[0].buffer_size
    pixels = np.empty((count, first.height, first.width), dtype)
    # Planes with padded rows are gathered in a buffer that stays in the cache, and cropped together.
    padded = size > pixels[0].nbytes
    planes = np.empty(max(1, _GATHERED_BYTES // size) * size, np.uint8) if padded else pixels.reshape(-1).view(np.uint8)
    cropped = planes.view(dtype).reshape(len(planes) // size, first.height, -1)[:, :, : first.width]
    target, done = planes.data, 0
    while done < count:
        at = 0
        for frame in itertools.islice(frames, len(cropped)):
            if frame.is_corrupt:
                return pixels[:done]
            target[at : at + size] = VideoPlane(frame, 0)
            at += size
        if not at:
            break
        if padded:
            pixels[done : done + at // size] = cropped[: at // size]
        done += at // size
    return pixels[:done]


def _converted(first: Any, frames: Iterator[Any]) -> np.ndarray:
    layout = first.format
    names = ("rgb24", "rgb48le") if layout.is_rgb or layout.has_palette else ("gray", "gray16le")
    name = names[max(component.bits for component in layout.components) > 8]
    # One converter for all frames; each would otherwise set up its own.
    convert = VideoReformatter().reformat
    whole = itertools.takewhile(lambda frame: not frame.is_corrupt, frames)
    return np.array([convert(frame, format=name).to_ndarray() for frame in whole])
