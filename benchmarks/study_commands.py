"""Start-up and every analysis through the command.

Wall time and peak memory of the installed `rheotrap` as a whole process, imports included, with its kernels already
compiled. Inputs are CSV tables of two axes at 1 kHz, simulated with blur and noise: a Jeffreys fluid, but a Newtonian
one for the network and the change test. Each cell gives 10,000 / 100,000 / 1,000,000 rows unless it says otherwise.
Start-up figures and comparisons are the best of three runs, and the others one run. The pylake script reads the same
table of a Newtonian fluid with NumPy, and fits a Lorentzian to each axis. A first run starts with an empty cache of
kernels, where release 0.1.0 took 12 to 14 s; pylake compiles nothing. `check` films the simulated camera for 3 s.
"""

import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import rheotrap as rt
from benchmarks.harness import RHEOTRAP, Row, duration, headline, ratio_row, run_command, run_process, run_python
from rheotrap.analysis import Conditions, Fluid
from rheotrap.app.files.series import Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.offline.series_runs import WITH_CURVES
from rheotrap.app.measurement.series_editing import SeriesEditor
from rheotrap.app.results.series import Amount
from rheotrap.fake_hardware import Effects, Simulation, film, simulate

SIZES = (10_000, 100_000, 1_000_000)
USUAL_FILE = 30_000
RATE = 1000.0
CONDITIONS = Conditions(radius=1.2e-6, temperature=295.15, exposure=4e-4, noise=1.5e-9)
JEFFREYS, NEWTONIAN = Fluid.jeffreys(1.1e-3, 14e-3, 0.07), Fluid(3e-3)
BEAD = ("--radius", "1.2um", "--temperature", "22C", "--overwrite")
KNOWN = offline.Overrides(radius=1.2e-6, temperature=295.15)
GEL, POWER_LAW = Fluid.kelvin_voigt(3e-3, 0.2), Fluid.power_law(1e-3, 0.05, 0.5)
PYLAKE = """
import lumicks.pylake as lk
import numpy as np

for nanometres in np.loadtxt({path!r}, delimiter=",", skiprows=1).T[1:]:
    spectrum = lk.calculate_power_spectrum(nanometres / 1e3, 1000, fit_range=(1, 490), num_points_per_block=15)
    print(lk.fit_power_spectrum(spectrum, lk.PassiveCalibrationModel(2.4, temperature=22, fast_sensor=True)).stiffness)
"""


def write_table(path, rows, fluid=JEFFREYS, dropped=0.0, seed=0):
    positions = simulate(fluid, 3e-6, CONDITIONS, RATE, rows / RATE, seed, Effects(dropped=dropped)).positions
    table = np.column_stack([np.arange(rows) / RATE, positions * 1e9])[np.isfinite(positions[:, 0])]
    with path.open("w", encoding="utf-8") as file:
        file.write("t_s,x_nm,y_nm\n")
        for block in np.array_split(table, 30):
            file.write("%.3f,%.2f,%.2f\n" * len(block) % tuple(block.ravel().tolist()))
    return path


def write_driven(path, rows):
    return rt.simulate(path, radius=1.2e-6, temperature="22C", move_stage="sine,2Hz,1um", duration=rows / RATE)


def best_of_three(run, *arguments):
    return min((run(*arguments) for _ in range(3)), key=lambda cost: cost.seconds)


def timed(case, limit, *arguments):
    cost = best_of_three(run_command, *arguments)
    return Row(case, str(cost), f"≤ {limit} s" if limit else "", cost.seconds <= limit if limit else None)


def scaled(case, commands):
    return Row(case, " / ".join(str(run_command(*command)) for command in commands))


def first_run(folder, suffix, command, *arguments):
    with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / f"kernels of {command}")):
        first, second = (run_command(command, *arguments, "-o", folder / f"{n}{suffix}") for n in ("first", "second"))
    compiling = first.seconds - second.seconds
    text = f"{duration(compiling)} (first run {first}; second {second})"
    return headline(Row(f"compiling in the first `{command}` after installing", text, "≤ 6 s", compiling <= 6))


def start_up(folder, sizes):
    small, large = write_table(folder / "small.csv", USUAL_FILE), write_table(folder / "large.csv", sizes[-1])
    newtonian = write_table(folder / "warm.csv", USUAL_FILE, NEWTONIAN, dropped=0.001)
    # Compiles what the rows below need.
    run_command("analyze", newtonian, *BEAD, "--method", "cnn", "--changes", "--moduli", folder / "out.csv")
    run_command("analyze", small, *BEAD, "--method", "acf")
    run_command("analyze", large, *BEAD)
    yield timed("`--help`", 0.3, "--help")
    yield timed("`plan`", None, "plan", "--polymer-viscosity", "14mPa.s", "--relaxation-time", "70ms")
    water = write_table(folder / "water.csv", USUAL_FILE, NEWTONIAN)
    ours = best_of_three(run_command, "analyze", water, *BEAD)
    peer = best_of_three(run_python, PYLAKE.format(path=str(water)))
    case = f"`analyze` of {USUAL_FILE:,} rows as a whole process, beside a pylake script"
    yield headline(ratio_row(case, ours.seconds, peer.seconds, 1.3))
    yield Row("their peak memory", f"{ours.peak_bytes / 1e6:.0f} MB; peer {peer.peak_bytes / 1e6:.0f} MB")
    yield first_run(folder, ".csv", "analyze", water, *BEAD)
    yield first_run(folder, ".h5", "record", "--camera", "sim", "--duration", "1s")
    yield timed(f"`analyze --model auto`, {sizes[-1]:,} rows", 3, "analyze", large, *BEAD)


def features(folder, sizes):
    def tables(name, **motion):
        return [write_table(folder / f"{name}{rows}.csv", rows, **motion) for rows in sizes]

    jeffreys, newtonian = tables("jeffreys"), tables("newtonian", fluid=NEWTONIAN)
    omega = np.geomspace(1, 300, 25)
    sweep = np.column_stack([omega, JEFFREYS.modulus(omega).real, JEFFREYS.modulus(omega).imag])
    np.savetxt(folder / "sweep.csv", sweep, delimiter=",", header="omega_rad_s,storage_pa,loss_pa", comments="")
    curves = [word for name in ("moduli", "msd", "spectrum", "allan") for word in (f"--{name}", folder / f"{name}.csv")]
    driven = [write_driven(folder / f"driven{rows}.csv", rows) for rows in sizes]
    run_command("analyze", driven[0], *BEAD, *curves)
    for case, paths, options in (
        ("`--model auto`", jeffreys, []),
        ("1% of frames missing", tables("sparse", dropped=0.01), []),
        ("a table with a driven stage", driven, []),
        ("a gel, with its moduli", tables("gel", fluid=GEL), ["--stiffness", "3uN/m", "--moduli", folder / "out.csv"]),
        ("a power law, with its moduli", tables("power", fluid=POWER_LAW), ["--moduli", folder / "out.csv"]),
        ("`--model maxwell:4`", jeffreys, ["--model", "maxwell:4"]),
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
    case = f"`--free-beads` with moduli, {' / '.join(map(str, counts))} tracks of 300 frames"
    options = "--rate", "25", "--free-beads", "--moduli", folder / "out.csv"
    run_command("analyze", folder / f"free{counts[0]}.csv", *BEAD, *options)
    yield scaled(case, (["analyze", folder / f"free{count}.csv", *BEAD, *options] for count in counts))


def batches(folder, sizes):
    files = sizes[-1] // 10_000
    paths = [write_table(folder / f"batch{seed}.csv", USUAL_FILE, seed=seed) for seed in range(files)]
    analyze = ["analyze", *BEAD, "-o", folder / "out.csv"]
    yield scaled(f"a batch of {files // 10} files of {USUAL_FILE:,} rows", [[*analyze, *paths[: files // 10]]])
    alone, shared = run_command(*analyze, *paths, "--jobs", "1"), run_command(*analyze, *paths)
    speed_up = alone.seconds / shared.seconds
    text = f"{speed_up:.2f}× as fast ({shared}; on one core {alone})"
    case = f"{files} files of {USUAL_FILE:,} rows on {os.cpu_count()} cores, beside one"
    yield headline(Row(case, text, "≥ 1.7×", speed_up >= 1.7))


def write_series(folder, runs, rows):
    stored = Series(folder)
    folder.mkdir()
    for number in range(runs):
        name = f"sample {number // 4}"
        SeriesEditor(stored).describe(name, variables={"Concentration": Amount(1 + number // 4)})
        path = write_table(folder / f"run{number}.csv", rows, seed=number)
        offline.add_to_series(offline.analyse_file(path, KNOWN, WITH_CURVES), stored, name, None)
    return folder


def series(folder, sizes):
    counts = [max(1, sizes[-1] // share) for share in (500_000, 250_000, 25_000)]
    folders = [write_series(folder / f"series{number}", count, sizes[0]) for number, count in enumerate(counts)]
    runs = f"{' / '.join(map(str, counts))} analysed runs of {sizes[0]:,} rows"
    workbook, report = ("--workbook", folder / "out.xlsx", "--overwrite"), ("-o", folder / "out.pdf", "--overwrite")
    yield scaled(f"the workbook of a series of {runs}", (["series", place, *workbook] for place in folders))
    yield scaled("the report of those series", (["report", place, *report] for place in folders))


def camera_check(folder, sizes):
    sides, costs = (48, 64, 200), []
    for side in sides:
        options = f"--camera sim --duration 3s --rate 500Hz --roi {side}x{side} --json".split()
        # A fault that it finds makes the exit code 1, and is no fault of the command.
        costs.append(run_process(RHEOTRAP, "check", *options, "--folder", folder, worst_exit=1))
        assert json.loads(costs[-1].output)["findings"]
    yield Row(f"`check`, regions of {' / '.join(map(str, sides))} pixels a side", " / ".join(map(str, costs)))


def run(sizes=SIZES):
    with tempfile.TemporaryDirectory() as folder:
        for part in (start_up, features, videos_and_free_beads, batches, series, camera_check):
            yield from part(Path(folder), sizes)
