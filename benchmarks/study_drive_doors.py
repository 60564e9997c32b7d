"""Driven runs from frames.

Two slow polymers are filmed in real time by the simulated camera at 500 Hz, beside a stuck bead. The stage plays tones
that `plan` designed. Each run is tracked, recorded and stopped by the default rule, with no calibration. One goes
through `rheotrap record`, and the other through the real window. The passive time is what `plan` predicts without a
drive. Each case is one seeded run, so its errors are judged against its own intervals.
"""

import json
import tempfile
from pathlib import Path

from benchmarks.harness import Row, run_command, together, truth_row
from benchmarks.window_probe import probe

WEAK = {"solvent_viscosity": 1e-3, "polymer_viscosity": 20e-3, "relaxation_time": 2.0}, 5e-6, 1.95e-6
THICK = {"solvent_viscosity": 0.05, "polymer_viscosity": 2.0, "relaxation_time": 1.0}, 20e-6, 1e-6


def options(fluid, radius):
    solvent, polymer, time = fluid.values()
    words = f"--viscosity {solvent}Pa.s --polymer-viscosity {polymer}Pa.s --relaxation-time {time}s --radius {radius}m"
    return [*words.split(), "--rate", "500Hz", "--exposure", "0.5ms", "--json"]


def planned(case, waveform):
    fluid, stiffness, radius = case
    drive = "--drive", "stage", "--reach", "8um", "--waveform", waveform
    return json.loads(run_command("plan", *options(fluid, radius), "--stiffness", f"{stiffness}N/m", *drive).output)


def rows(door, case, plan, run):
    seconds, passive = run["duration_s"], plan["passive"]["duration"]
    text = f"{passive / seconds:.0f}× ({seconds:.0f} s; planned {plan['duration']:.0f} s; passive {passive:,.0f} s)"
    yield Row(
        f"{door}: sooner than without a drive", text, "≥ 30×", run["finish"] == "precision" and passive > 30 * seconds
    )
    truths = case[0] | {"stiffness_x": case[1]}
    yield together("its η₀ / η₁ / τ₁ / k against the truth", (truth_row(run, *pair) for pair in truths.items()))
    verdict = run["equilibrium"]["verdict"]
    yield Row("its verdict on equilibrium", verdict, "not active", verdict != "active")


def through_record(folder):
    (fluid, stiffness, radius), waveform = WEAK, Path(folder) / "weak.csv"
    plan = planned(WEAK, waveform)
    rig = "--sim-stiffness", f"{stiffness}N/m", "--pixel-size", "200nm", "--move-stage", waveform, "--reference-bead"
    command = "record", "-o", Path(folder) / "run.h5", *options(fluid, radius), *rig
    yield from rows("`record`, 1 + 20 mPa·s that relax in 2 s", WEAK, plan, json.loads(run_command(*command).output))


def through_the_window(folder):
    plan = planned(THICK, waveform := Path(folder) / "thick.csv")
    run, _ = probe("driven", list(THICK[0].values()), THICK[1], str(waveform))
    yield from rows("the window, 0.05 + 2 Pa·s that relax in 1 s", THICK, plan, run)


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from through_record(folder)
        yield from through_the_window(folder)
