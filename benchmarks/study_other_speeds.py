"""The speed of curves, the network and free beads.

Python functions with their kernels loaded, on the records of the two studies that give their accuracy. For the curves
of one axis, our time covers the MSD, ACF, spectrum and Allan deviation with their error bars. multipletau (m = 16)
gives the ACF alone, Tweezepy the overlapping Allan variance with its errors, and SciPy Welch's spectrum. The
correlator alone is the step that sums the pairs at each lag, which is multipletau's work. On short records, most of the
rest is the fixed cost of the error bars. The network's time includes the likelihood fit that
screens its input. For free beads the peer is trackpy's `compute_drift`, `subtract_drift` and `emsd` on the same table.
The functions of `import rheotrap` read the files of the commands' study. Memory is what NumPy and Python allocate.
"""

import contextlib
import io
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from timeit import timeit

import rheotrap as rt
from benchmarks.harness import Row, best_time, duration, headline, ratio_row, together
from benchmarks.study_commands import GEL, POWER_LAW, SIZES, write_driven, write_series, write_table
from benchmarks.study_curves import JEFFREYS, RATE, TARGET_SAMPLES, UNCALIBRATED, long_trace, trace
from benchmarks.study_learning import CAMERA, TOLD, bead_table, our_viscosity, peer_viscosity
from rheotrap.analysis import Fluid, Trajectory, fit
from rheotrap.analysis.curves import Correlator, curves_of
from rheotrap.analysis.curves.correlator import CHUNK
from rheotrap.analysis.curves.multitau import Cascade
from rheotrap.analysis.living import ViscosityMonitor, follow_viscosity
from rheotrap.analysis.moduli import moduli
from rheotrap.analysis.network import fit_network
from rheotrap.fake_hardware import simulate


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def beside_peers(x):
    import multipletau
    from scipy.signal import welch
    from tweezepy import AV

    def ours():
        curves_of(Trajectory(x, RATE))

    def correlator_alone():
        cascade = Cascade(0)
        for start in range(0, len(x), CHUNK):
            cascade.absorb(x[start : start + CHUNK, None])
        return cascade.moments()[1] - cascade.msd()[0] / 2

    def correlate():
        multipletau.autocorrelate(x, m=16)

    def allan():
        with contextlib.redirect_stdout(io.StringIO()):
            AV(x * 1e9, RATE)

    def spectrum():
        welch(x, RATE, nperseg=1024, noverlap=0)

    seconds, target = best_time(ours, 5), 2 if len(x) == TARGET_SAMPLES else 1
    peers = [best_time(work, 1 if len(x) == TARGET_SAMPLES else 3) for work in (correlate, allan, spectrum)]
    yield ratio_row("beside the three peers for the same curves", seconds, sum(peers), 2)
    yield ratio_row("the correlator alone, beside multipletau", best_time(correlator_alone), peers[0], 2)
    yield ratio_row("all four curves with error bars, beside multipletau's ACF alone", seconds, peers[0], target)
    yield Row(
        "peak memory",
        f"{peak_megabytes(ours):.1f} MB; multipletau {peak_megabytes(correlate):.1f} MB",
    )


def live_costs():
    trajectory, correlator = trace(JEFFREYS, 1000), Correlator(RATE)
    correlator.extend(trajectory.positions)
    curves, result = correlator.snapshot(), fit(trajectory, UNCALIBRATED)
    yield Row("A snapshot after 1000 s, two axes", duration(best_time(correlator.snapshot)))
    yield Row("Its moduli", duration(best_time(lambda: moduli(curves, UNCALIBRATED, result))))


def network_and_timeline():
    sizes = 1_000, 100_000, 1_000_000
    traces = [simulate(Fluid(0.01), 2e-6, CAMERA, 1000.0, frames / 1000) for frames in sizes]
    for name, function in (("`fit_network`", fit_network), ("`follow_viscosity`", follow_viscosity)):
        times = [best_time(lambda f=function, t=t: f(t, TOLD), repeats=1 if len(t) > 1e5 else 3) for t in traces]
        yield Row(f"{name}, {' / '.join(f'{size:,}' for size in sizes)} frames", " / ".join(map(duration, times)))
    monitor = ViscosityMonitor(1000.0, TOLD)
    monitor.extend(traces[-1].positions)
    yield Row("`ViscosityMonitor.timeline` after 1,000,000 frames", duration(best_time(monitor.timeline)))


def free_bead_rows():
    for beads, frames in ((10, 200), (100, 500), (1000, 500)):
        table = bead_table(beads, frames, 0)
        times = (best_time(lambda f=function, t=table: f(t), repeats=3) for function in (our_viscosity, peer_viscosity))
        yield headline(
            ratio_row(f"Free beads, {beads:,} tracks of {frames} frames, beside trackpy", *times, 2), beads == 1000
        )


def scaled(case, work, inputs):
    work(inputs[0])
    calls = [partial(work, each) for each in inputs]
    costs = (f"{duration(timeit(call, number=1))}, {peak_megabytes(call):.0f} MB" for call in calls)
    return Row(case, " / ".join(costs))


def one_import(folder):
    rows, runs = f"{' / '.join(f'{size:,}' for size in SIZES)} rows", (2, 4, 40)
    analyze = partial(rt.analyze, radius=1.2e-6, temperature="22C")
    for name, fluid in (("gel", GEL), ("power law", POWER_LAW)):
        paths = [write_table(folder / f"{name}{size}.csv", size, fluid) for size in SIZES]
        case = f"`rt.analyze` of a {name}, with its moduli, {rows}"
        yield scaled(case, lambda path: analyze(path, stiffness=3e-6).moduli, paths)
    report = partial(rt.report, output=folder / "out.pdf", overwrite=True)
    yield scaled("`rt.report` of those files", partial(report, radius=1.2e-6), paths)
    driven = [write_driven(folder / f"driven{size}.csv", size) for size in SIZES]
    yield scaled(f"`rt.analyze` with a driven stage, {rows}", analyze, driven)
    folders = [write_series(folder / f"series{count}", count, SIZES[0]) for count in runs]
    case = f"`rt.load_series` and `rt.plot`, {' / '.join(map(str, runs))} runs"
    yield scaled(case, lambda place: rt.plot(rt.load_series(place)), folders)


def run():
    x = long_trace()
    for rows in zip(*([*beside_peers(x[:samples])] for samples in (100_000, 1_000_000, TARGET_SAMPLES)), strict=True):
        yield together(f"100,000 / 1 million / 10 million samples, {rows[0].case}", rows)
    yield from live_costs()
    yield from network_and_timeline()
    yield from free_bead_rows()
    with tempfile.TemporaryDirectory() as folder:
        yield from one_import(Path(folder))
