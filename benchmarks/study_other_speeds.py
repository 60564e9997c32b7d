"""The speed of curves, the network and free beads.

Python functions with their kernels loaded, on the records of the two studies that give their accuracy. For the curves
of one axis, our time covers the MSD, ACF, spectrum and Allan deviation with their error bars. multipletau (m = 16)
gives the ACF alone, Tweezepy the overlapping Allan variance with its errors, and SciPy Welch's spectrum. On short
records most of our time is the fixed cost of the error bars. The network's time includes the likelihood fit that
screens its input. For free beads the peer is trackpy's `compute_drift`, `subtract_drift` and `emsd` on the same table.
"""

import contextlib
import io
import tracemalloc

from benchmarks.harness import Row, best_time, duration, headline, ratio_row, together
from benchmarks.study_curves import JEFFREYS, RATE, TARGET_SAMPLES, UNCALIBRATED, long_trace, trace
from benchmarks.study_learning import CAMERA, TOLD, bead_table, our_viscosity, peer_viscosity
from rheotrap.analysis import Fluid, Trajectory, fit
from rheotrap.analysis.curves import Correlator, curves_of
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

    def correlate():
        multipletau.autocorrelate(x, m=16)

    def allan():
        with contextlib.redirect_stdout(io.StringIO()):
            AV(x * 1e9, RATE)

    def spectrum():
        welch(x, RATE, nperseg=1024, noverlap=0)

    seconds, target = best_time(ours, 5), 2 if len(x) == TARGET_SAMPLES else 1
    peers = [best_time(work, 3) for work in (correlate, allan, spectrum)]
    yield ratio_row("beside the three peers for the same curves", seconds, sum(peers), 2)
    yield ratio_row("beside multipletau's ACF alone", seconds, peers[0], target)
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
        times = (best_time(lambda f=function, t=table: f(t), repeats=1) for function in (our_viscosity, peer_viscosity))
        yield headline(
            ratio_row(f"Free beads, {beads:,} tracks of {frames} frames, beside trackpy", *times, 2), beads == 1000
        )


def run():
    x = long_trace()
    for rows in zip(*([*beside_peers(x[:samples])] for samples in (100_000, 1_000_000, TARGET_SAMPLES)), strict=True):
        yield together(f"100,000 / 1 million / 10 million samples, {rows[0].case}", rows)
    yield from live_costs()
    yield from network_and_timeline()
    yield from free_bead_rows()
