"""A long run.

Three hours at 1 kHz from the simulated camera, faster than real time, with everything that the window asks of the
engine: previews, traces, curves and viscosity against time. Memory is the resident size of the measuring process and
the acquisition process together. Its peak after the tenth minute includes the finishing of the file.
"""

import json
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import Row, duration, run_python

REFERENCE = 600.0


def measure(path, seconds, reference):
    from rheotrap.app.measurement.live import LiveCamera
    from rheotrap.app.measurement.settings import CameraChoice, RunSettings
    from rheotrap.fake_hardware import Simulation

    simulation = Simulation(real_time=False)
    with LiveCamera(CameraChoice(simulation=simulation)) as camera:
        camera.want_curves = True
        camera.start(RunSettings(Path(path), simulation.conditions, duration=seconds))
        processes, memory, began = [psutil.Process(), psutil.Process(camera.process_id)], [], time.monotonic()
        while (outcome := camera.wait(0.05)) is None:
            if camera.status.progress.elapsed >= reference:
                memory.append(sum(process.memory_info().rss for process in processes))
    viscosity = outcome.result.parameters["viscosity"]
    report = {"frames": outcome.result.samples, "seconds": time.monotonic() - began, "model": outcome.result.model}
    report |= {"error": viscosity.value / simulation.medium.viscosity - 1, "precision": viscosity.precision}
    print(json.dumps(report | {"first": memory[0], "peak": max(memory)}))


def run(seconds=10_800.0, reference=REFERENCE):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.h5"
        call = f"from benchmarks.study_long_run import measure; measure({str(path)!r}, {seconds}, {reference})"
        seen = json.loads(run_python(call).output)
        size = path.stat().st_size
    yield Row(f"{seen['frames']:,} frames", f"{duration(seen['seconds'])}, a file of {size / 1e6:.0f} MB")
    growth = seen["peak"] / seen["first"] - 1
    text = f"{growth:+.1%} ({seen['first'] / 1e6:.0f} MB, then at most {seen['peak'] / 1e6:.0f} MB)"
    yield Row(f"memory against its level at {reference / 60:g} minutes", text, "≤ +10%", growth <= 0.1)
    yield Row(f"viscosity ({seen['model']})", f"{seen['error']:+.2%} (95% interval ±{seen['precision']:.2%})")
