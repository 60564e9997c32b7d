"""A series: samples, their beads and their runs, in one folder."""

import dataclasses
import itertools
import math
import threading
from dataclasses import dataclass
from pathlib import Path

from ...analysis import Result
from ..errors import InputError
from ..results.series import Sample, SeriesRun
from .amendments import read_amendments
from .documents import DocumentFormat
from .names import safe_stem

INDEX_NAME = "series.json"


@dataclass(frozen=True)
class _Entry:
    file: str
    """Relative to the folder if inside it, so that the folder can be moved."""
    sample: str
    bead: int
    result: Result | None


@dataclass(frozen=True)
class _Index:
    concentration_unit: str = "% w/w"
    samples: tuple[Sample, ...] = ()
    runs: tuple[_Entry, ...] = ()


_FORMAT = DocumentFormat("rheotrap series", 1, _Index)
_CHANGING = threading.Lock()


def is_series(path: Path) -> bool:
    return (path / INDEX_NAME).is_file() or (path.name == INDEX_NAME and path.is_file())


class Series:
    """Holds nothing but the folder: every question reads the index and every change writes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = (folder.parent if folder.name == INDEX_NAME else folder).resolve()
        self._read()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def concentration_unit(self) -> str:
        return self._read().concentration_unit

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self._read().samples

    @property
    def runs(self) -> tuple[SeriesRun, ...]:
        def run(entry: _Entry) -> SeriesRun:
            path = self.folder / entry.file
            amendments = read_amendments(path)
            return SeriesRun(path, entry.sample, entry.bead, entry.result, amendments.notes, amendments.rejected)

        return tuple(map(run, self._read().runs))

    def set_concentration_unit(self, unit: str) -> None:
        with _CHANGING:
            self._write(dataclasses.replace(self._read(), concentration_unit=unit))

    def set_sample(self, sample: Sample) -> None:
        """Add a sample, or replace the one of that name."""
        if not sample.name.strip():
            raise InputError("A sample needs a name.")
        if sample.concentration is not None and not 0 <= sample.concentration < math.inf:
            raise InputError("A concentration must be zero or more.")
        with _CHANGING:
            index = self._read()
            samples = {known.name: known for known in index.samples} | {sample.name: sample}
            self._write(dataclasses.replace(index, samples=tuple(samples.values())))

    def next_bead(self, sample: str) -> int:
        return 1 + max((entry.bead for entry in self._read().runs if entry.sample == sample), default=0)

    def next_path(self, sample: str, bead: int) -> Path:
        """A name for a recording that no file and no earlier run of the series has."""
        self.folder.mkdir(parents=True, exist_ok=True)
        taken = {entry.file for entry in self._read().runs}
        names = (f"{safe_stem(sample)}_bead{bead:02d}_run{run:02d}.h5" for run in itertools.count(1))
        return self.folder / next(name for name in names if name not in taken and not (self.folder / name).exists())

    def add_run(self, path: Path, sample: str, bead: int, result: Result | None) -> None:
        """Add a run, or replace the entry of that file. A new sample is added with it."""
        path = path.resolve()
        file = (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()
        with _CHANGING:
            index = self._read()
            runs = {entry.file: entry for entry in index.runs} | {file: _Entry(file, sample, bead, result)}
            new = () if any(known.name == sample for known in index.samples) else (Sample(sample),)
            self._write(dataclasses.replace(index, samples=index.samples + new, runs=tuple(runs.values())))

    def _read(self) -> _Index:
        path = self.folder / INDEX_NAME
        return _FORMAT.load(path) if path.exists() else _Index()

    def _write(self, index: _Index) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        _FORMAT.save(index, self.folder / INDEX_NAME)
