"""Kills and full disks.

`rheotrap record --save-video` runs for 0.5 s at 1 kHz in real time, and the command or its acquisition process is
killed at a random moment, up to and including the finishing of the file. Two trials run at a time. The loss is the time
from the last frame in the reopened recording to the kill. A recording is sound if its frame numbers are whole and
tracking its frames again gives its positions. A limit on the size of files stands for the full disk.
"""

import contextlib
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import RHEOTRAP, Row, run_command
from rheotrap.app.errors import InputError
from rheotrap.app.files.recording import Journal, read_recording
from rheotrap.app.files.recording.hdf5 import FRAMES_OFFSET
from rheotrap.app.measurement.video_tracking import track_video

RATE, DURATION = 1000, 0.5
ALLOWED_LOSS = 0.2


def launch(path, duration):
    command = [RHEOTRAP, "record", "-o", path, "--duration", str(duration), "--save-video", "--json"]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def camera_start(journal, process):
    """When the first frame was taken, from the first rows that appear. A late row makes it late, so watch several."""
    guesses = []
    while len(guesses) < 10:
        if process.poll() is not None:
            raise RuntimeError("The command ended before it recorded.")
        time.sleep(0.003)
        with contextlib.suppress(InputError):
            if rows := len(journal.records()):
                guesses.append(time.monotonic() - rows / RATE)
    return min(guesses)


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def is_sound(path):
    rows = read_recording(path).track.rows
    again = track_video(path).rows
    return np.array_equal(rows["frame"], np.arange(len(rows))) and rows.tobytes() == again.tobytes()


def kill(path, victims, moment):
    """Returns the seconds lost, and how many processes were left behind."""
    with launch(path, DURATION) as process:
        start = camera_start(Journal(path), process)
        family = {"command": [process], "acquisition": process.children(recursive=True)}
        time.sleep(max(0, start + moment - time.monotonic()))
        for victim in (victim for name in victims for victim in family[name]):
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.kill()
        filmed = min(time.monotonic() - start, DURATION)
        frames = len(read_recording(path).track) if "command" in victims else None
        deadline = time.monotonic() + 10
        while (left := [p for p in [process, *family["acquisition"]] if is_running(p)]) and time.monotonic() < deadline:
            time.sleep(0.02)
        for survivor in left:
            survivor.kill()
    return max(0, filmed - (frames or len(read_recording(path).track)) / RATE), len(left)


def fill_disk(path, limit):
    with launch(path, 60) as process:
        camera_start(Journal(path), process)
        for child in process.children():
            child.rlimit(psutil.RLIMIT_FSIZE, (limit, limit))
        reason = json.loads(process.stdout.read())["finish"]
    return reason, ((limit - FRAMES_OFFSET) // 64**2 - len(read_recording(path).track)) / RATE


def run(kills=100, disks=3):
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_command("record", "--duration", "0.2s", "-o", folder / "warm.h5")
        cases = {("command",): 0.4, ("acquisition",): 0.4, ("command", "acquisition"): 0.2}
        for victims, share in cases.items():
            paths = [folder / f"{'-'.join(victims)}-{n}.h5" for n in range(round(share * kills))]
            with ThreadPoolExecutor(2) as pool:
                moments = rng.uniform(0.1, DURATION + 0.2, len(paths))
                losses, left = zip(*pool.map(kill, paths, [victims] * len(paths), moments), strict=True)
            sound = sum(map(is_sound, paths))
            yield Row(
                f"{len(paths)} kills of the {' and the '.join(victims)}",
                f"at most {max(losses) * 1e3:.0f} ms lost; {sound} sound; {sum(left)} processes left",
                "≤ 200 ms; all; none",
                max(losses) <= ALLOWED_LOSS and sound == len(paths) and not sum(left),
            )
        if hasattr(psutil, "RLIMIT_FSIZE"):
            paths = [folder / f"full-{n}.h5" for n in range(disks)]
            reasons, losses = zip(*(fill_disk(p, int(rng.integers(2**21, 2**22))) for p in paths), strict=True)
            sound = sum(is_sound(path) and reason == "disk_full" for path, reason in zip(paths, reasons, strict=True))
            text = f"at most {max(losses) * 1e3:.0f} ms lost; {sound} sound"
            yield Row(f"{disks} full disks", text, "≤ 200 ms; all", max(losses) <= ALLOWED_LOSS and sound == disks)
