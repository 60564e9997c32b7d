"""Start-up and every analysis through the command.

Wall time and peak memory of the installed `rheotrap` as a whole process, imports included, with its kernels already
compiled. Inputs are CSV tables of two axes at 1 kHz, simulated with blur and noise: a Jeffreys fluid, but a Newtonian
one for the network and the change test. Each cell gives 10,000 / 100,000 / 1,000,000 rows unless it says otherwise.
Start-up figures are the best of three runs, and the others one run.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, run_command
from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.files.series import Series
from rheotrap.app.results.series import Amount, Sample
from rheotrap.fake_hardware import Effects, Simulation, film, simulate

SIZES = (10_000, 100_000, 1_000_000)
USUAL_FILE = 30_000
RATE = 1000.0
CONDITIONS = Conditions(radius=1.2e-6, temperature=295.15, exposure=4e-4, noise=1.5e-9)
JEFFREYS, NEWTONIAN = Fluid.jeffreys(1.1e-3, 14e-3, 0.07), Fluid(3e-3)
BEAD = ("--radius", "1.2um", "--temperature", "22C", "--overwrite")


def write_table(path, rows, fluid=JEFFREYS, dropped=0.0, seed=0):
    positions = simulate(fluid, 3e-6, CONDITIONS, RATE, rows / RATE, seed, Effects(dropped=dropped)).positions
    table = np.column_stack([np.arange(rows) / RATE, positions * 1e9])[np.isfinite(positions[:, 0])]
    with path.open("w", encoding="utf-8") as file:
        file.write("t_s,x_nm,y_nm\n")
        for block in np.array_split(table, 30):
            file.write("%.3f,%.2f,%.2f\n" * len(block) % tuple(block.ravel().tolist()))
    return path


def timed(case, limit, *arguments):
    cost = min((run_command(*arguments) for _ in range(3)), key=lambda cost: cost.seconds)
    return Row(case, str(cost), f"≤ {limit} s" if limit else "", cost.seconds <= limit if limit else None)


def scaled(case, commands):
    return Row(case, " / ".join(str(run_command(*command)) for command in commands))


def start_up(folder, sizes):
    small, large = write_table(folder / "small.csv", USUAL_FILE), write_table(folder / "large.csv", sizes[-1])
    newtonian = write_table(folder / "warm.csv", USUAL_FILE, NEWTONIAN, dropped=0.001)
    # Compiles what the rows below need.
    run_command("analyze", newtonian, *BEAD, "--method", "cnn", "--changes", "--moduli", folder / "out.csv")
    run_command("analyze", small, *BEAD, "--method", "acf")
    yield timed("`--help`", 0.3, "--help")
    yield timed("`plan`", None, "plan", "--polymer-viscosity", "14mPa.s", "--relaxation-time", "70ms")
    yield timed(f"`analyze`, {USUAL_FILE:,} rows", 2, "analyze", small, *BEAD)
    yield timed(f"`analyze --model auto`, {sizes[-1]:,} rows", 3, "analyze", large, *BEAD)
    longer = write_table(folder / "longer.csv", 3 * sizes[-1])
    yield scaled(f"the same, {3 * sizes[-1]:,} rows", [["analyze", longer, *BEAD]])


def features(folder, sizes):
    def tables(name, **motion):
        return [write_table(folder / f"{name}{rows}.csv", rows, **motion) for rows in sizes]

    jeffreys, newtonian = tables("jeffreys"), tables("newtonian", fluid=NEWTONIAN)
    omega = np.geomspace(1, 300, 25)
    sweep = np.column_stack([omega, JEFFREYS.modulus(omega).real, JEFFREYS.modulus(omega).imag])
    np.savetxt(folder / "sweep.csv", sweep, delimiter=",", header="omega_rad_s,storage_pa,loss_pa", comments="")
    curves = [word for name in ("moduli", "msd", "spectrum", "allan") for word in (f"--{name}", folder / f"{name}.csv")]
    for case, paths, options in (
        ("`--model auto`", jeffreys, []),
        ("1% of frames missing", tables("sparse", dropped=0.01), []),
        ("20% of frames missing", tables("sparser", dropped=0.2), []),
        ("`--model maxwell:4`", jeffreys, ["--model", "maxwell:4"]),
        ("`--two-step`", jeffreys, ["--two-step"]),
        ("`--method acf`", jeffreys, ["--method", "acf"]),
        ("`--method cnn`", newtonian, ["--method", "cnn"]),
        ("`--changes`", newtonian, ["--changes"]),
        ("moduli, MSD, spectrum, Allan and rheometer", jeffreys, [*curves, "--rheometer", folder / "sweep.csv"]),
    ):
        yield scaled(case, (["analyze", path, *BEAD, *options] for path in paths))
    yield scaled("`report` of one run", (["report", path, *BEAD, "-o", folder / "out.pdf"] for path in jeffreys))


def videos_and_free_beads(folder, sizes):
    scene = Simulation(radius=1.2e-6)
    frames = [rows // 20 for rows in sizes]
    pixels = film(scene, frames[-1], scene.centred_roi(64, 64))[0]
    for count in frames:
        np.save(folder / f"{count}.npy", pixels[:count])
    scales = ("--rate", "1kHz", "--pixel-size", "100nm")
    case = f"a 64×64 video of {' / '.join(f'{count:,}' for count in frames)} frames"
    run_command("analyze", folder / f"{frames[0]}.npy", *BEAD, *scales)
    yield scaled(case, (["analyze", folder / f"{count}.npy", *BEAD, *scales] for count in frames))

    counts = [rows // 1000 for rows in sizes]
    tracks = [simulate(NEWTONIAN, 0, CONDITIONS, 25, 12, bead).positions for bead in range(counts[-1])]
    for count in counts:
        rows = np.column_stack(
            [np.tile(np.arange(300), count), np.repeat(np.arange(count), 300), np.vstack(tracks[:count])]
        )
        np.savetxt(folder / f"free{count}.csv", rows, "%g", ",", header="frame,particle,x_m,y_m", comments="")
    case = f"`--free-beads`, {' / '.join(map(str, counts))} tracks of 300 frames"
    yield scaled(case, (["analyze", folder / f"free{n}.csv", *BEAD, "--rate", "25", "--free-beads"] for n in counts))


def batches(folder, sizes):
    files = sizes[-1] // 10_000
    paths = [write_table(folder / f"batch{seed}.csv", USUAL_FILE, seed=seed) for seed in range(files)]
    counts = (files // 10, files)
    analyze = ["analyze", *BEAD, "-o", folder / "out.csv"]
    case = f"a batch of {' / '.join(map(str, counts))} files of {USUAL_FILE:,} rows"
    yield scaled(case, ([*analyze, *paths[:count]] for count in counts))
    yield scaled(f"those {files} files with `--jobs 1`", [[*analyze, *paths, "--jobs", "1"]])

    series = Series(folder / "series")
    for number, path in enumerate(paths[:12]):
        series.set_sample(Sample(f"sample {number // 3}", {"Concentration": Amount(number // 3)}))
        series.add_run(path, f"sample {number // 3}", number % 3 + 1, None)
    yield scaled("`report` of a series of 12 such runs", [["report", series.folder, *BEAD, "-o", folder / "out.pdf"]])


def run(sizes=SIZES):
    with tempfile.TemporaryDirectory() as folder:
        for part in (start_up, features, videos_and_free_beads, batches):
            yield from part(Path(folder), sizes)
