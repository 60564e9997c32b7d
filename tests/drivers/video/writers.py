"""Small files in each format."""

import struct
from fractions import Fraction

import av
import h5py
import numpy as np
import tifffile
from imagecodecs import png_encode

from rheotrap.drivers.video import open_video


def noise(count=12, bits=8, shape=(10, 13)):
    return np.random.default_rng(count).integers(2**bits, size=(count, *shape), dtype="u1" if bits == 8 else "u2")


def coloured(frames):
    return np.repeat(frames[..., None], 3, axis=3)


def play(path, block=5):
    """Everything that a file delivers: pixels, ids, times, the codes of its notes, and its info."""
    with open_video(path) as video:
        video.start()
        blocks = list(iter(lambda: video.read(block, 0), None))
        parts = (np.concatenate([getattr(b, name) for b in blocks]) for name in ("pixels", "ids", "times"))
        return *parts, {note.code for note in video.notes}, video.info


def cut(path, fraction):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * fraction)])
    return path


def write_container(path, frames, codec, layout="gray", stamps=None, rate=25, muxer=None, **options):
    with av.open(str(path), "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *frames.shape[1:3], layout
        context.thread_count = 1
        source = ("gray", "rgb24", "gray16le", "rgb48le")[(frames.ndim == 4) + 2 * (frames.itemsize == 2)]
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format=source)
            frame.pts, frame.time_base = index if stamps is None else int(stamps[index]), Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_tiff(path, frames, **options):
    tifffile.imwrite(path, frames, photometric="rgb" if frames.ndim == 4 else "minisblack", **options)
    return path


def write_pages(path, frames, file=None, **options):
    """Page by page, as acquisition programs do."""
    with tifffile.TiffWriter(path, **file or {}) as tiff:
        for index, frame in enumerate(frames):
            tiff.write(frame, contiguous=False, metadata=None, description="note" * (index % 3) or None, **options)
    return path


def write_folder(path, frames, numbers=None, suffix=".png"):
    path.mkdir(exist_ok=True)
    for number, frame in zip(numbers or range(len(frames)), frames, strict=True):
        file = path / f"cam2_{number}{suffix}"
        file.write_bytes(png_encode(frame)) if suffix == ".png" else tifffile.imwrite(file, frame)
    return path


def write_npy(path, frames):
    np.save(path, frames)
    return path


def write_hdf5(path, frames):
    with h5py.File(path, "w") as file:
        file.create_dataset("camera/images", data=frames, compression="gzip")
    return path


def padded(frame, multiple):
    rows = frame.reshape(len(frame), -1).view("u1")
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % multiple)), constant_values=255).tobytes()


def packed(frame, bits):
    digits = "".join(f"{value:0{bits}b}" for value in frame.ravel())
    digits += "0" * (-len(digits) % 8)
    return int(digits, 2).to_bytes(len(digits) // 8, "big")


def write_cine(path, frames, times=None, rate=1000, packing=None):
    count, height, width = frames.shape[:3]
    times = np.arange(count) / rate if times is None else np.asarray(times)
    images = [packed(frame, packing) if packing else padded(np.ascontiguousarray(frame[::-1]), 4) for frame in frames]
    setup = bytearray(10_384)
    for at, layout, value in ((142, "H", len(setup)), (768, "I", rate), (800, "I", 702), (1568, "I", 200_000)):
        struct.pack_into("<" + layout, setup, at, value)
    ticks = (1_500_000_000 << 32) + np.rint(times * 2**32).astype("<i8")
    blocks = struct.pack("<IHH", 8 + 8 * count, 1002, 1) + ticks.tobytes()
    blocks += struct.pack("<IHH", 8 + 4 * count, 1003, 0) + bytes(4 * count)
    index_at = 84 + len(setup) + len(blocks)
    bits = 8 * frames[0, 0, 0].nbytes
    path.write_bytes(
        struct.pack("<2s3HiIiI3IQ", b"CI", 44, 0, 1, 0, count, 0, count, 44, 84, index_at, int(ticks[0]))
        + struct.pack("<IiiHHII16x", 40, width, height, 1, bits, {10: 256, 12: 1024}.get(packing, 0), len(images[0]))
        + setup
        + blocks
        + (index_at + 8 * count + (8 + len(images[0])) * np.arange(count, dtype="<i8")).tobytes()
        + b"".join(struct.pack("<II", 8, len(image)) + image for image in images)
    )
    return path


def write_seq(path, frames, times=None, rate=1000, row_multiple=4):
    count, height, width = frames.shape[:3]
    micros = np.rint(1e6 * (np.arange(count) / rate if times is None else np.asarray(times))).astype(int)
    images = [padded(frame, row_multiple) for frame in frames]
    stride, bits = len(images[0]) + 24, 8 * frames[0, 0, 0].nbytes
    sizes = width, height, bits, bits, len(images[0]), 100 if frames.ndim == 3 else 200, count, 0, stride
    header = struct.pack("<I24xii512x9Id", 0xFEED, 5, 1024, *sizes, rate).ljust(8192, b"\0")
    stamps = [struct.pack("<IHH16x", 1_500_000_000 + us // 10**6, us // 1000 % 1000, us % 1000) for us in micros]
    path.write_bytes(header + b"".join(image + stamp for image, stamp in zip(images, stamps, strict=True)))
    return path
