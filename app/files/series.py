"""A series: samples, their beads and their runs, in one folder that can be moved."""

import filecmp
import functools
import itertools
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...analysis import Result
from ..errors import InputError, describe
from ..results.series import CONCENTRATION, USUAL_UNIT, Sample, SeriesContents, SeriesRun, TrendAxes, spelled_alike
from ..results.stored import restore_result, store_result
from .amendments import Amendments, find_amendments, fingerprint, read_amendments
from .documents import DocumentFormat
from .names import safe_stem
from .output import new_file
from .series_folder import CALIBRATIONS, CURVES, INDEX_NAME, is_series

if TYPE_CHECKING:
    from ..results.series_curves import RunCurves
    from .profiles import RigProfile

OTHER_DATA = "Its file now holds other data. Put the old file back, or correct the run to analyse this one."


@dataclass(frozen=True)
class Entry:
    file: str
    """Relative to the folder if inside it."""
    sample: str
    bead: int
    result: Any
    """As stored, so that writing the index loses nothing of what another release put there."""
    rig: str = ""
    """The copy of the profile that it was measured with."""
    source: str = ""
    """The file elsewhere of which it is a copy."""
    rejected: str | None = None
    """As beside the file, for when that has been renamed or archived."""
    content: str | None = None
    """The fingerprint of the data that gave the result."""
    written: str = ""
    """The file's size and time then. While they stay the same, it need not be read."""

    @property
    def place(self) -> tuple[str, int]:
        return self.sample, self.bead


@dataclass(frozen=True)
class Index:
    samples: tuple[Sample, ...] = ()
    runs: tuple[Entry, ...] = ()
    promised: tuple[str, ...] = ()
    """Names given out for recordings that are not filed yet."""
    axes: TrendAxes = field(default_factory=TrendAxes)

    def sample(self, name: str) -> Sample | None:
        return next((sample for sample in self.samples if sample.name == name), None)

    def with_sample(self, sample: Sample) -> "Index":
        return replace(self, samples=tuple(({s.name: s for s in self.samples} | {sample.name: sample}).values()))

    def with_runs(self, *entries: Entry) -> "Index":
        """Each in place of the entry of its file, or at the end. A new sample is added with it."""
        known = {sample.name for sample in self.samples}
        new = tuple(Sample(name) for name in dict.fromkeys(entry.sample for entry in entries) if name not in known)
        runs = {entry.file: entry for entry in (*self.runs, *entries)}
        promised = tuple(name for name in self.promised if name not in runs)
        return replace(self, samples=self.samples + new, runs=tuple(runs.values()), promised=promised)

    def last_bead(self, sample: str) -> int:
        return max((entry.bead for entry in self.runs if entry.sample == sample), default=0)


def _with_units_of_their_own(document: Any) -> Any:
    """Format 1 had one unit for the concentrations of all samples."""
    unit = document.get("concentration_unit", USUAL_UNIT)
    for sample in document.get("samples", ()):
        if (value := sample.get("concentration")) is not None:
            sample["variables"] = {CONCENTRATION: {"value": value, "unit": unit}}
    return document


_FORMAT = DocumentFormat("rheotrap series", 2, Index, migrations={1: _with_units_of_their_own})


def require_series(path: Path) -> "Series":
    if not is_series(path):
        raise InputError(f"{path} is not a series: it holds no {INDEX_NAME}.")
    return Series(path)


class Series:
    """Holds nothing but the folder: every question reads the index and every change writes it."""

    def __init__(self, folder: Path) -> None:
        self.folder = (folder.parent if folder.name == INDEX_NAME else folder).resolve()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.index().samples

    @property
    def runs(self) -> tuple[SeriesRun, ...]:
        """Without their curves."""
        return tuple(map(self._run, self.index().runs))

    def sample(self, name: str) -> Sample:
        """A blank one if the name is new."""
        return self.index().sample(name) or Sample(name)

    def index(self) -> Index:
        path = self.folder / INDEX_NAME
        return _FORMAT.load(path) if path.exists() else Index()

    def change(self, change: Callable[[Index], Index]) -> Index:
        """While other processes wait."""

        def changed(index: Index | None) -> Index:
            index = change(index or Index())
            return replace(index, samples=spelled_alike(index.samples))

        return _FORMAT.update(self.folder / INDEX_NAME, changed)

    def contents(self) -> SeriesContents:
        from .series_curves import load_curves

        index = self.index()
        runs = (replace(self._run(e), curves=load_curves(self.folder / CURVES, e.file, e.result)) for e in index.runs)
        return SeriesContents(self.name, index.samples, tuple(runs), index.axes)

    def _run(self, entry: Entry) -> SeriesRun:
        path = self.folder / entry.file
        try:
            kept = _kept_for(entry, path)
        except (InputError, OSError) as error:  # it may have held a rejection, so the run cannot count
            kept = Amendments(rejected=f"What was kept beside this run cannot be read. {describe(error)}")
        rejected = entry.rejected if kept == Amendments() else kept.rejected
        return SeriesRun(path, entry.sample, entry.bead, restore_result(entry.result), kept.notes, rejected)

    def file_of(self, path: Path) -> str:
        path = path.resolve()
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def next_bead(self, sample: str, index: Index | None = None) -> int:
        """Counts the recordings that another process has begun, too."""
        index = index or self.index()
        pattern = re.compile(re.escape(safe_stem(sample)) + r"_bead(\d+)_run\d+\.h5")
        unfiled = {path.stem for path in self.folder.glob("*.journal")} - {entry.file for entry in index.runs}
        return 1 + max([index.last_bead(sample), *(int(m[1]) for name in unfiled if (m := pattern.fullmatch(name)))])

    def next_path(self, sample: str, bead: int) -> Path:
        """A name for a recording that no file has, and that is given to nobody else."""

        def change(index: Index) -> Index:
            taken = {*index.promised, *(entry.file for entry in index.runs)}
            names = (f"{safe_stem(sample)}_bead{bead:02d}_run{run:02d}.h5" for run in itertools.count(1))
            name = next(name for name in names if name not in taken and not (self.folder / name).exists())
            return replace(index, promised=(*index.promised, name))

        return self.folder / self.change(change).promised[-1]

    def add_run(
        self,
        path: Path,
        sample: str,
        bead: int | None,
        result: Result | None,
        curves: "RunCurves | None" = None,
        **more: str | None,
    ) -> Entry:
        """No `bead` means a new one. A run that is filed already keeps its place, and gets the rest."""
        Sample(sample).check()
        file, stored = self.file_of(path), result and store_result(result)
        more = (identity_of_data(path) if result else {}) | more
        if curves:
            self.save_curves(file, stored, curves)

        def change(index: Index) -> Index:
            filed = next((entry for entry in index.runs if entry.file == file), None)
            entry = filed or Entry(file, sample, bead or self.next_bead(sample, index), None)
            return index.with_runs(replace(entry, result=stored, **more))

        return next(entry for entry in self.change(change).runs if entry.file == file)

    def save_curves(self, file: str, stored_result: Any, curves: "RunCurves") -> None:
        from .series_curves import save_curves

        save_curves(self.folder / CURVES, file, stored_result, curves)

    def copy_in(self, source: Path, subfolder: str, share: bool = True) -> Path:
        """A copy under a name that is free. With `share`, an earlier copy of the same bytes will do."""
        folder = self.folder / subfolder
        folder.mkdir(parents=True, exist_ok=True)
        copy = next(
            path
            for path in _numbered(folder / source.name)
            if not path.exists() or (share and filecmp.cmp(source, path, shallow=False))
        )
        if not copy.exists():
            with new_file(copy) as temporary:
                shutil.copyfile(source, temporary)
        return copy

    def keep_calibrations(self, profile: "RigProfile") -> str:
        """Copy a profile in, with the recordings of its calibrations. Returns what an entry calls its `rig`."""
        from .profiles import save_profile

        path = self.folder / CALIBRATIONS / f"{safe_stem(profile.name)}-{zlib.crc32(repr(profile).encode()):08x}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            for calibration in filter(None, (profile.noise_floor, profile.water)):
                if Path(calibration.recording).is_file():
                    self.copy_in(Path(calibration.recording), CALIBRATIONS)
            save_profile(profile, path)
        return self.file_of(path)

    def profiles(self) -> "list[RigProfile]":
        """Each state of the rig in which runs were measured, with its calibrations."""
        from .profiles import read_profile

        paths = (self.folder / name for name in dict.fromkeys(entry.rig for entry in self.index().runs) if name)
        return [read_profile(path) for path in paths if path.is_file()]


def identity_of_data(path: Path) -> dict[str, str | None]:
    """The fields by which an entry knows the data of its result."""
    written = _written(path)
    return {"content": _content(path, written), "written": written}


def _written(path: Path) -> str:
    return f"{(status := path.stat()).st_size} {status.st_mtime_ns}" if path.exists() else ""


@functools.lru_cache(5000)
def _content(path: Path, _written: str) -> str | None:
    """Cached, since a series that was copied has new times, and is read again after every edit."""
    return fingerprint(path)


def _kept_for(entry: Entry, path: Path) -> Amendments:
    """As for an analysis, a rejection goes with the data. A result whose file has other data now cannot count."""
    kept, written = read_amendments(path), _written(path)
    now = entry.content if entry.content and written == entry.written else None
    if (analysed := entry.content or kept.content) and (now := now or _content(path, written)) not in (None, analysed):
        return Amendments(rejected=OTHER_DATA) if entry.result else find_amendments(path)[0]
    return kept if now is None or kept.content in (None, now) else find_amendments(path)[0]


def _numbered(path: Path) -> Iterator[Path]:
    stem, dot, suffixes = path.name.partition(".")
    return itertools.chain([path], (path.with_name(f"{stem}-{n}{dot}{suffixes}") for n in itertools.count(2)))
