"""Live acquisition.

`rheotrap record` on the simulated camera in real time, which renders each frame in the acquisition process and so takes
its own share of the processor. Its buffer holds 2 s of frames, and would hide a short run's backlog: a rate counts as
held only if no frame is lost and the journal on disk is at most 0.2 s behind the camera when the run ends.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import RHEOTRAP, Row, run_command, together, truth_row
from rheotrap.app.errors import InputError
from rheotrap.app.files.recording import Journal

LADDER = (20_000, 40_000, 60_000, 80_000, 100_000, 130_000, 160_000, 200_000)


def record(folder, rate, seconds, *options, freeze=0):
    """The command's JSON, and how far the journal was behind the camera at the end."""
    journal = Journal(Path(folder) / "run.h5")
    command = [RHEOTRAP, "record", "-o", journal.path, "--rate", str(rate), "--duration", str(seconds), "--json"]
    starts = []
    with psutil.Popen([*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(0.02)
            try:
                rows = len(journal.records())
            except InputError:
                continue
            if 0 < rows < rate * seconds:
                starts.append(time.monotonic() - rows / rate)
                if freeze and len(starts) == 20:
                    process.suspend()
                    time.sleep(freeze)
                    process.resume()
        result = json.loads(process.stdout.read())
    journal.path.unlink()
    return result, starts[-1] - min(starts)


def held(result, lag):
    return result["success"] and result["lost_frames"] == 0 and lag <= 0.2


def summary(result, lag):
    frames = f"{result['frames']:,} frames at {result['rate_hz']:,.0f} Hz"
    return f"{frames}, {result['lost_frames']:,} lost, {lag:.2f} s behind"


def run(seconds=60, short=4):
    with tempfile.TemporaryDirectory() as folder:
        run_command("record", "--duration", "0.2s", "-o", Path(folder) / "warm.h5")
        result, lag = record(folder, 1000, seconds)
        yield Row(f"1 kHz, 64×64, {seconds} s", summary(result, lag), "none lost", held(result, lag))
        names = "stiffness_x", "stiffness_y", "viscosity"
        rows = (truth_row(result, name, result["simulated"][name.split("_")[0]]) for name in names)
        yield together("its stiffness in x / in y / viscosity against the truth", rows)
        result, lag = record(folder, 10_000, seconds)
        yield Row(f"10 kHz, 64×64, {seconds} s", summary(result, lag), "none lost", held(result, lag))
        pair = "--reference-bead", "--move-stage", "sine,5Hz,1um", "--roi", "96x128"
        result, lag = record(folder, 10_000, seconds, *pair)
        whole = not result["flagged_frames"] and all(w["code"] != "reference_lost" for w in result["warnings"])
        case = f"10 kHz, 96×128 with a reference bead on a moving stage, {seconds} s"
        yield Row(case, summary(result, lag), "none lost", held(result, lag) and whole)
        result, lag = record(folder, 1000, 3 * short, "--roi", "128x128", "--save-video", freeze=5)
        case = f"1 kHz, 128×128 with video, {3 * short} s, the command frozen for 5 s"
        yield Row(case, summary(result, lag), "none lost", held(result, lag))
        highest = None
        for rate in LADDER:
            if not held(*record(folder, rate, short)):
                break
            highest = rate
        text = f"{highest / 1000:g} kHz" if highest else f"under {LADDER[0] / 1000:g} kHz"
        yield Row(f"highest rate that holds at 64×64, in runs of {short} s", text)
