"""Reading videos and tables.

The commands run as whole processes, start-up and output included, on files in the page cache. Raw stacks hold 64×64
frames of a simulated bead. Bare decoding is a loop over PyAV's frames that does nothing with them, with or without
threads, whichever is faster; tracking is timed beside it in the same process. The excess is a first pass that indexes
the packets, learning the bead once, and the tracking. Tables have the columns t_s, x_nm and y_nm.
"""

import json
import tempfile
from pathlib import Path

import av
import h5py
import numpy as np
import tifffile

from benchmarks.harness import Row, best_time, duration, run_command
from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.measurement.video_tracking import track_video
from rheotrap.fake_hardware import Simulation, film, simulate
from tests.drivers.video.writers import write_container

STACK_FRAMES, TABLE_ROWS, CLIP_FRAMES = 500_000, 10_000_000, 2000


def clip(side):
    simulation = Simulation(real_time=False, stiffness=1e-6)
    return film(simulation, CLIP_FRAMES, simulation.centred_roi(side, side))[0]


def write_stack(path, frames, count):
    """The clip again and again, without holding the stack in memory."""
    shape, starts = (count, *frames.shape[1:]), range(0, count, len(frames))
    if path.suffix == ".tif":
        pages = (frame for _ in starts for frame in frames)
        tifffile.imwrite(path, pages, shape=shape, dtype="u1", bigtiff=True)
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            stack = file.create_dataset("frames", shape, "u1")
            for start in starts:
                stack[start : start + len(frames)] = frames
    else:
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
            for _ in starts:
                file.write(frames.data)


def raw_stacks(folder):
    frames = clip(64)
    for suffix, count in (
        (".npy", CLIP_FRAMES),
        (".npy", STACK_FRAMES // 10),
        *((s, STACK_FRAMES) for s in (".npy", ".tif", ".h5")),
    ):
        path = folder / f"stack{suffix}"
        write_stack(path, frames, count)
        costs = [run_command("track", path, "-o", folder / "track.csv", "--overwrite") for _ in range(2)]
        cost = min(costs, key=lambda cost: cost.seconds)
        path.unlink()
        speed = count / cost.seconds
        case = f"`track`, {count:,} frames, {suffix}"
        if count < STACK_FRAMES:
            yield Row(case, str(cost))
        else:
            measured = f"{speed:,.0f} frames/s ({cost})"
            yield Row(case, measured, "≥ 100,000 frames/s", speed >= 1e5)


def decode(path, threads):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = threads
        for _ in container.decode(video=0):
            pass


def compressed(folder):
    for side, repeats in ((64, 10), (256, 2)):
        frames = np.tile(clip(side), (repeats, 1, 1))
        path = write_container(folder / "a.mp4", frames, "libx264", "yuv420p", crf="18", preset="veryfast")
        bare = min(best_time(lambda path=path, kind=kind: decode(path, kind), repeats=2) for kind in ("NONE", "AUTO"))
        ours = best_time(lambda path=path: track_video(path), repeats=2)
        measured = f"{ours / bare:.2f}× bare decoding ({duration(ours)}; {duration(bare)})"
        yield Row(f"tracking H.264, {len(frames):,} frames of {side}×{side}", measured, "≤ 1.3×", ours <= 1.3 * bare)


def write_table(path, count):
    positions = simulate(Fluid(1e-3), 4e-6, Conditions(radius=1e-6), 1000.0, count / 1000).positions
    rows = np.column_stack([np.arange(count) / 1000, 1e9 * positions])
    with path.open("w", encoding="utf-8") as file:
        file.write("t_s,x_nm,y_nm\n")
        for block in np.array_split(rows, 100):
            file.write("%.3f,%.4f,%.4f\n" * len(block) % tuple(block.ravel().tolist()))


def tables(folder):
    path = folder / "table.csv"
    for count, seconds in ((30_000, 2), (TABLE_ROWS // 10, None), (TABLE_ROWS, 10)):
        write_table(path, count)
        costs = [run_command("analyze", path, "--radius", "1um", "--json") for _ in range(1 + (count < 10**6))]
        cost = min(costs, key=lambda cost: cost.seconds)
        complete = json.loads(cost.output)["samples"] == count
        met = complete and cost.seconds < seconds and cost.peak_bytes < 1.5e9 if seconds else None
        yield Row(f"`analyze`, {count:,} rows", str(cost), f"< {seconds} s and 1.5 GB" if seconds else "", met)


def run():
    with tempfile.TemporaryDirectory() as folder:
        for part in (raw_stacks, compressed, tables):
            yield from part(Path(folder))
