"""What every study shares. A study is a module `study_*.py` whose docstring is its title and method, with `run()`."""

import contextlib
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

RHEOTRAP = str(Path(sysconfig.get_path("scripts")) / "rheotrap")


@dataclass(frozen=True)
class Row:
    """One line of the benchmark page. `met` is None where there is no target."""

    case: str
    measured: str
    target: str = ""
    met: bool | None = None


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


def run_process(*command):
    """Wall time and the sampled peak resident memory of a command, with its children."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+", encoding="utf-8") as err:
        start = time.perf_counter()
        process = psutil.Popen([str(word) for word in command], stdout=out, stderr=err, stdin=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{err.read()}")
        return ProcessCost(seconds, peak, out.read())


def run_command(*arguments):
    return run_process(RHEOTRAP, *arguments)


def run_python(source):
    return run_process(sys.executable, "-c", source)


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def ratio_row(case, ours, peer, target):
    """Two times in seconds, and how many times faster than the peer we mean to be."""
    return Row(
        case, f"{peer / ours:,.1f}× ({duration(ours)}; peer {duration(peer)})", f"≥ {target}×", peer >= target * ours
    )
