"""What every study shares.

A study is a module `study_*.py` whose `run()` yields rows. Its docstring is its title and method, in which a name in
braces stands for that constant of the module.
"""

import contextlib
import itertools
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

RHEOTRAP = str(Path(sysconfig.get_path("scripts")) / "rheotrap")
ENDURANCE = int(os.environ.get("RHEOTRAP_SECONDS", "600"))


@dataclass(frozen=True)
class Row:
    """One line of the benchmark page. `met` is None where there is no target."""

    case: str
    measured: str
    target: str = ""
    met: bool | None = None
    near: bool = False
    """It is missed, but within the sampling error."""
    headline: bool = False
    """It also stands at the top of the page, so its case must make sense there."""
    excess: float | None = None
    """How far its worst figure lies beyond the target. Only a row that has this can be folded into others."""


def headline(row, chosen=True):
    return replace(row, headline=chosen)


def together(case, rows):
    """Several rows as one, which is met only if all of them are."""
    rows = list(rows)
    met = None if rows[0].met is None else all(row.met for row in rows)
    return Row(case, " / ".join(row.measured for row in rows), " / ".join(dict.fromkeys(r.target for r in rows)), met)


@dataclass(frozen=True)
class ProcessCost:
    seconds: float
    peak_bytes: int
    output: str

    def __str__(self):
        return f"{duration(self.seconds)}, {self.peak_bytes / 1e6:.0f} MB"


def best_time(work, repeats=5):
    """The shortest of several runs, after one that warms caches."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(process):
    """Children are looked for seldom, since that takes time from the cores that they are timed on."""
    peak, family = 0, []
    for tick in itertools.count():
        if process.returncode is not None:
            return peak
        with contextlib.suppress(psutil.Error):
            if tick % 20 == 0:
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family if member.is_running()))
        time.sleep(0.01)


def run_process(*command, worst_exit=0):
    """Wall time and the sampled peak resident memory of a command, with its children."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+", encoding="utf-8") as err:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=out, stderr=err, stdin=subprocess.DEVNULL)
        with ThreadPoolExecutor(1) as thread:
            peak = thread.submit(peak_memory, process)
            process.wait()
            seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if not 0 <= process.returncode <= worst_exit:
            raise RuntimeError(f"{command} failed:\n{err.read()}")
        return ProcessCost(seconds, peak.result(), out.read())


def run_command(*arguments):
    return run_process(RHEOTRAP, *arguments)


def run_python(source):
    return run_process(sys.executable, "-c", source)


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def ratio_row(case, ours, peer, target):
    """Two times in seconds, and how many times faster than the peer we mean to be."""
    measured = f"{peer / ours:,.2f}× as fast ({duration(ours)}; peer {duration(peer)})"
    return Row(case, measured, f"≥ {target}×", peer >= target * ours)


def truth_row(run, name, truth):
    """One parameter in the JSON of a single run, judged by its own interval."""
    found = run["parameters"][name]
    error, interval = found["value"] / truth - 1, (found["high"] - found["low"]) / 2 / truth
    return Row(name, f"{error:+.1%} (95% interval ±{interval:.1%})", "within 3 SD", abs(error) < 3 / 1.96 * interval)
