"""Lossy compression.

Simulated beads of three looks are filmed for 1,500 frames and compressed. Each viscosity is compared with that from
the same frames uncompressed. The rule that refuses a spoiled video sees only the positions tracked in it. Its limits
were set on other seeds.
"""

import math
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Row
from rheotrap.analysis import AnalysisError, Conditions, Fluid, Trajectory, fit
from rheotrap.drivers.video import open_video
from rheotrap.fake_hardware import Simulation, film
from rheotrap.tracking import Tracker
from tests.drivers.video.writers import write_container

FRAMES, RATE, PIXEL = 1500, 1000.0, 100e-9
CONDITIONS = Conditions(radius=1e-6, exposure=0.5e-3)
CODECS = {
    "H.264 CRF 23": {"codec": "libx264", "layout": "yuv420p", "crf": "23"},
    "H.264 CRF 32": {"codec": "libx264", "layout": "yuv420p", "crf": "32"},
    "MPEG-4 q 5": {"codec": "mpeg4", "layout": "yuv420p", "qmin": "5", "qmax": "5"},
    "MJPEG q 5": {"codec": "mjpeg", "layout": "yuvj420p", "qmin": "5", "qmax": "5"},
}
STEPS = (0.15, 0.4, 1.0)
LOOKS = ("ringed", "dark", "fluorescent")


def filmed(step, look, seed):
    """A bead whose RMS step in pixels is 0.6 of its standard deviation."""
    stiffness = CONDITIONS.thermal_energy / (step / 0.6 * PIXEL) ** 2
    drag = stiffness / (-RATE * math.log(1 - 0.6**2 / 2))
    fluid = Fluid(drag / CONDITIONS.drag_per_viscosity)
    simulation = Simulation(fluid=fluid, stiffness=stiffness, look=look, seed=seed, real_time=False)
    return film(simulation, FRAMES, simulation.centred_roi(64, 64))[0]


def tracked(frames):
    tracker = Tracker()
    rows = np.concatenate([tracker.track(frames), tracker.flush()])
    return np.column_stack([rows["x"], rows["y"]])


def viscosity(positions):
    try:
        return (
            fit(Trajectory(positions * PIXEL, RATE), CONDITIONS, "newtonian").parameters["viscosity"].value or math.inf
        )
    except AnalysisError:
        return math.inf


def run():
    outcomes = {(name, step): [] for name in CODECS for step in STEPS}
    with tempfile.TemporaryDirectory() as folder:
        for seed, (step, look) in enumerate(((step, look) for step in STEPS for look in LOOKS), 100):
            frames = filmed(step, look, seed)
            reference = viscosity(tracked(frames))
            for name, settings in CODECS.items():
                with open_video(write_container(Path(folder) / "a.mkv", frames, **settings)) as video:
                    positions = tracked(np.array([video.frame(index) for index in range(FRAMES)]))
                    outcomes[name, step].append((viscosity(positions) / reference - 1, bool(video.spoiled(positions))))
    for (name, step), cases in outcomes.items():
        errors, refused = zip(*cases, strict=True)
        measured = f"{min(errors):+.0%} to {max(errors):+.0%}; {sum(refused)} of {len(cases)} refused"
        yield Row(f"viscosity, {name}, steps of {step} px", measured)
    worst = max(abs(error) for cases in outcomes.values() for error, refused in cases if not refused)
    yield Row("largest error among the videos not refused", f"{worst:.1%}", "≤ 10%", worst <= 0.1)
