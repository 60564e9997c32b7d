"""A series: samples, their beads and their runs, in one folder."""

import dataclasses
import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis import Result
from ..errors import InputError, describe
from ..results.series import Sample, SeriesRun
from ..results.stored import restore_result, store_result
from .amendments import Amendments, read_amendments
from .documents import DocumentFormat
from .names import safe_stem

INDEX_NAME = "series.json"


@dataclass(frozen=True)
class _Entry:
    file: str
    """Relative to the folder if inside it, so that the folder can be moved."""
    sample: str
    bead: int
    result: Any
    """As stored, so that writing the index loses nothing of what another release put there."""


@dataclass(frozen=True)
class _Index:
    concentration_unit: str = "% w/w"
    samples: tuple[Sample, ...] = ()
    runs: tuple[_Entry, ...] = ()
    promised: tuple[str, ...] = ()
    """Names given out for recordings that are not filed yet."""


_FORMAT = DocumentFormat("rheotrap series", 1, _Index)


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
            try:
                kept = read_amendments(path)
            except (InputError, OSError) as error:  # it may have held a rejection, so the run cannot count
                kept = Amendments(rejected=f"What was kept beside this run cannot be read. {describe(error)}")
            return SeriesRun(path, entry.sample, entry.bead, restore_result(entry.result), kept.notes, kept.rejected)

        return tuple(map(run, self._read().runs))

    def set_concentration_unit(self, unit: str) -> None:
        self._change(lambda index: dataclasses.replace(index, concentration_unit=unit))

    def set_sample(self, sample: Sample, *only: str) -> None:
        """Add a sample, or replace the one of that name: wholly, or `only` in the fields named."""
        if not sample.name.strip():
            raise InputError("A sample needs a name.")
        if sample.concentration is not None and not 0 <= sample.concentration < math.inf:
            raise InputError("A concentration must be zero or more.")

        def change(index: _Index) -> _Index:
            samples = {known.name: known for known in index.samples}
            base = samples.get(sample.name, sample) if only else sample
            samples[sample.name] = dataclasses.replace(base, **{name: getattr(sample, name) for name in only})
            return dataclasses.replace(index, samples=tuple(samples.values()))

        self._change(change)

    def next_bead(self, sample: str) -> int:
        """Counts the recordings that another process has begun, too."""
        pattern = re.compile(re.escape(safe_stem(sample)) + r"_bead(\d+)_run\d+\.h5\.journal")
        begun = [int(match[1]) for path in self.folder.glob("*.journal") if (match := pattern.fullmatch(path.name))]
        return 1 + max([0, *begun, *(entry.bead for entry in self._read().runs if entry.sample == sample)])

    def next_path(self, sample: str, bead: int) -> Path:
        """A name for a recording that no file has, and that is given to nobody else."""

        def change(index: _Index) -> _Index:
            taken = {*index.promised, *(entry.file for entry in index.runs)}
            names = (f"{safe_stem(sample)}_bead{bead:02d}_run{run:02d}.h5" for run in itertools.count(1))
            name = next(name for name in names if name not in taken and not (self.folder / name).exists())
            return dataclasses.replace(index, promised=(*index.promised, name))

        return self.folder / self._change(change).promised[-1]

    def add_run(self, path: Path, sample: str, bead: int | None, result: Result | None) -> None:
        """Add a run, or replace the entry of that file. A new sample is added with it. No `bead` means a new one."""
        path = path.resolve()
        file = (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

        def change(index: _Index) -> _Index:
            added = _Entry(file, sample, bead or self.next_bead(sample), result and store_result(result))
            runs = {entry.file: entry for entry in index.runs} | {file: added}
            new = () if any(known.name == sample for known in index.samples) else (Sample(sample),)
            promised = tuple(name for name in index.promised if name != file)
            return dataclasses.replace(index, samples=index.samples + new, runs=tuple(runs.values()), promised=promised)

        self._change(change)

    def _read(self) -> _Index:
        path = self.folder / INDEX_NAME
        return _FORMAT.load(path) if path.exists() else _Index()

    def _change(self, change: Callable[[_Index], _Index]) -> _Index:
        return _FORMAT.update(self.folder / INDEX_NAME, lambda index: change(index or _Index()))
