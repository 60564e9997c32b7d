"""Many files: in this process, in spawned ones or on a Dask cluster. Outcomes come in the order of the inputs."""

import collections
import concurrent.futures
import dataclasses
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

from ...errors import USER_ERRORS, Cancelled, InputError, describe
from ...files.series_folder import is_series
from ...garbage import spare_the_imports
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis, Failure, Request
from ..opening import NO_OVERRIDES, Overrides
from .analysing import DEFAULT_REQUEST, analyse_file

Outcomes = Generator[Analysis | Failure, None, None]

MOST_WORKERS_ON_WINDOWS = 61
WORTH_SPAWNING_SECONDS = 2.0
"""A new process needs about a second to import and load its kernels."""
WORTH_SPAWNING_FILES = 50
WORTH_SPAWNING_BYTES = 150e6
MEMORY_PER_WORKER = 1.5e9
POLL_INTERVAL = 0.2


def data_files(paths: Sequence[Path]) -> list[Path]:
    """With each series replaced by its runs."""
    return [file for path in paths for file in (_runs_of(path) if is_series(path) else [path])]


def _runs_of(folder: Path) -> list[Path]:
    from ...files.series import Series

    if not (runs := Series(folder).runs):
        raise InputError(f"The series {folder} has no runs yet.")
    return [run.path for run in runs]


def analyse_files(
    paths: Sequence[Path],
    overrides: Overrides = NO_OVERRIDES,
    request: Request = DEFAULT_REQUEST,
    progress: OnProgress = quiet,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Outcomes:
    """A file that cannot be analysed gives a `Failure`. Without `jobs`, processes are spawned only if that pays."""
    batch = _Batch(paths, overrides, request, progress)
    if scheduler:
        yield from batch.on_cluster(scheduler)
        return
    workers = min(jobs or len(paths), len(paths))
    if workers > 1 and not jobs:
        workers = min(workers, _affordable_workers())
    large = sum(path.stat().st_size for path in paths if path.is_file()) > WORTH_SPAWNING_BYTES
    if workers <= 1 or not (jobs or large or len(paths) >= WORTH_SPAWNING_FILES):
        yield from batch.here(until_spawning_pays=workers > 1)
    # This process is one of the workers, unless a file might end it.
    helping = not large
    while batch.done < len(paths):
        try:
            yield from batch.in_processes(paths[batch.done :], workers - helping, helping)
        except BrokenProcessPool:
            # Any of the running files may have killed its process. The next one shows by itself whether it did.
            helping = False
            try:
                yield from batch.in_processes(paths[batch.done : batch.done + 1], 1)
            except BrokenProcessPool:
                batch.done += 1
                yield Failure(paths[batch.done - 1], InputError("Its process died, perhaps for lack of memory."))


def _affordable_workers() -> int:
    import psutil

    return min(os.cpu_count() or 1, 32, int(psutil.virtual_memory().available / MEMORY_PER_WORKER))


@dataclasses.dataclass
class _Batch:
    paths: Sequence[Path]
    overrides: Overrides
    request: Request
    progress: OnProgress
    done: int = 0

    def show(self, text: str, fraction: float | None) -> None:
        if len(self.paths) > 1:
            text, fraction = (
                f"{self.done + 1} of {len(self.paths)}: {text}",
                (self.done + (fraction or 0)) / len(self.paths),
            )
        self.progress(text, fraction)

    def here(self, until_spawning_pays: bool) -> Outcomes:
        spent = 0.0
        for path in self.paths:
            left = len(self.paths) - self.done
            if until_spawning_pays and left > 1 and spent * left > WORTH_SPAWNING_SECONDS * max(self.done - 1, 1):
                return
            started = time.monotonic()
            outcome = _attempt(path, self.overrides, self.request, self.show)
            # The first file also pays for the imports, so it says little about the others.
            spent += time.monotonic() - started if self.done else 0.0
            self.done += 1
            yield outcome

    def in_processes(self, paths: Sequence[Path], workers: int, helping: bool = False) -> Outcomes:
        workers = min(workers, MOST_WORKERS_ON_WINDOWS) if sys.platform == "win32" else workers
        context = multiprocessing.get_context("spawn")
        cancelled = context.Event()
        pool = concurrent.futures.ProcessPoolExecutor(workers, context, _start_worker, (cancelled,))
        futures = [Future[Analysis | Failure]() for _ in paths]
        waiting = collections.deque(zip(paths, futures, strict=True))

        def take_next(attempt: Callable[[Path], Analysis | Failure]) -> bool:
            try:
                path, future = waiting.popleft()
            except IndexError:
                return False
            try:
                future.set_result(attempt(path))
            except BaseException as error:
                future.set_exception(error)
                raise
            return True

        def in_the_pool(path: Path) -> Analysis | Failure:
            return pool.submit(_attempt, path, self.overrides, self.request, _heed_cancelling).result()

        def feed() -> None:
            while take_next(in_the_pool):
                pass

        # Among many files, each worker has its next one ready. Among few, that would leave others without any.
        in_flight = workers * (2 if len(paths) > 8 * workers else 1)
        feeders = concurrent.futures.ThreadPoolExecutor(in_flight)
        try:
            for _ in range(in_flight):
                feeders.submit(feed)
            for future in futures:
                while helping and not future.done():
                    if not take_next(lambda path: _attempt(path, self.overrides, self.request, self.show)):
                        break
                yield self.awaited(future)
        finally:
            waiting.clear()
            cancelled.set()
            feeders.shutdown()
            pool.shutdown()

    def on_cluster(self, address: str) -> Outcomes:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError('A cluster needs Dask: pip install "dask[distributed]".') from None
        try:
            client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        rheometer = self.request.rheometer
        request = dataclasses.replace(self.request, rheometer=rheometer and rheometer.absolute())
        with client:
            futures = [
                client.submit(_attempt, p.absolute(), self.overrides, request, quiet, pure=False) for p in self.paths
            ]
            for path, future in zip(self.paths, futures, strict=True):
                try:
                    yield dataclasses.replace(self.awaited(future), path=path)
                except KilledWorker:
                    self.done += 1
                    yield Failure(path, InputError("Its worker died, perhaps for lack of memory."))

    def awaited(self, future: Any) -> Analysis | Failure:
        while True:
            self.show(f"Analysing {self.paths[self.done].name}", None)
            try:
                outcome = future.result(POLL_INTERVAL)
            except TimeoutError:
                continue
            self.done += 1
            return outcome


def _attempt(path: Path, overrides: Overrides, request: Request, progress: OnProgress) -> Analysis | Failure:
    try:
        return analyse_file(path, overrides, request, progress)
    except Cancelled:
        raise
    except Exception as error:
        if os.environ.get("RHEOTRAP_DEBUG") and not isinstance(error, USER_ERRORS):
            raise
        # Without its traceback an error holds on to no arrays, and as an InputError it can be pickled.
        return Failure(
            path,
            error.with_traceback(None)
            if isinstance(error, InputError)
            else InputError(describe(error), getattr(error, "option", "")),
        )


_cancelled: Event | None = None


def _start_worker(cancelled: Event) -> None:
    global _cancelled
    _cancelled = cancelled
    spare_the_imports()
    # Ctrl-C reaches every process of the terminal; only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _heed_cancelling(text: str, fraction: float | None) -> None:
    if _cancelled and _cancelled.is_set():
        raise Cancelled
