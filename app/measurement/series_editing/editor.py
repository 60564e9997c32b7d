"""The edits of a series."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.amendments import amend, read_amendments
from ...files.series import Entry, Index, Series, identity_of_data
from ...files.series_folder import RHEOMETER
from ...progress import OnProgress, quiet
from ...results.analysed import Analysis, Failure
from ...results.series import Sample, Sweep
from ...results.stored import store_result
from ..offline.batch import analyse_files
from ..offline.importing import copy_into
from ..offline.keeping import kept_fields
from ..offline.series_runs import WITH_CURVES, curves_of
from ..opening import Overrides
from .history import Edit, Kept
from .leaving import without_settings_of

Change = Callable[[Index], Index]
LONGEST_HISTORY = 100


@dataclass
class _Analysed:
    """What analysing runs again adds to an edit."""

    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The fields of each run's entry."""
    kept: Kept = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def after(self, change: Change) -> Change:
        def whole(index: Index) -> Index:
            index = change(index)
            return index.with_runs(*(replace(e, **self.results[e.file]) for e in index.runs if e.file in self.results))

        return whole


class SeriesEditor:
    """An edit that is cancelled or refused changes nothing. `progress` is told of the analyses that one needs."""

    def __init__(self, series: Series, jobs: int | None = None) -> None:
        self.series, self._jobs = series, jobs
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    def describe(self, name: str, progress: OnProgress = quiet, /, **fields: Any) -> None:
        """Set fields of a sample, which may be new. A new `name` renames it; new settings apply to its runs."""
        index = self.series.index()
        was = index.sample(name) or Sample(name)
        wanted = replace(was, **fields)
        wanted.check()
        runs = [entry for entry in index.runs if entry.sample == name]

        def change(index: Index) -> Index:
            if wanted.name != name and index.sample(wanted.name):
                raise InputError(f"There is a sample named {wanted.name} already. Merge the two if they are one.")
            index = index if index.sample(name) else index.with_sample(was)
            samples = tuple(replace(s, **fields) if s.name == name else s for s in index.samples)
            renamed = tuple(replace(e, sample=wanted.name) if e.sample == name else e for e in index.runs)
            return replace(index, samples=samples, runs=renamed)

        change(index)
        title = f"Rename {name}" if wanted.name != name else f"Describe {name}"
        self._apply(title, change, self._resettled([(entry, was) for entry in runs], wanted, progress))

    def rename(self, name: str, new_name: str) -> None:
        self.describe(_known_sample(self.series.index(), name).name, name=new_name)

    def sweep(self, path: Path) -> Sweep:
        """A rheometer's table for `describe`. It is copied into the folder."""
        from ...files.rheometer import read_rheometer

        read = read_rheometer(path)
        columns = (
            () if c is None else tuple(c.tolist()) for c in (read.omega, read.storage, read.loss, read.viscosity)
        )
        return Sweep(self.series.file_of(self.series.copy_in(path, RHEOMETER)), *columns)

    def merge(self, name: str, into: str, progress: OnProgress = quiet) -> None:
        """The beads of `name` become further beads of `into`, which also takes what only `name` has."""
        index = self.series.index()
        source, target = _known_sample(index, name), _known_sample(index, into)
        if name == into:
            raise InputError("Choose another sample to merge it into.")
        merged = replace(
            target,
            variables=source.variables | target.variables,
            notes="; ".join(dict.fromkeys(filter(None, (target.notes, source.notes)))),
            group=target.group or source.group,
            rheometer=target.rheometer or source.rheometer,
        )

        def change(index: Index) -> Index:
            index = _moved(index, {entry.file for entry in index.runs if entry.sample == name}, into, None)
            return replace(
                index, samples=tuple(merged if s.name == into else s for s in index.samples if s.name != name)
            )

        runs = [(entry, source) for entry in index.runs if entry.sample == name]
        self._apply(f"Merge {name} into {into}", change, self._resettled(runs, merged, progress))

    def move(self, runs: Iterable[Path], sample: str, bead: int | None = None, progress: OnProgress = quiet) -> None:
        """To that bead of a sample, which may be new. Without a `bead`, each of theirs becomes a new one."""
        Sample(sample).check()
        if bead is not None and bead < 1:
            raise InputError("Beads are numbered from 1.")
        index = self.series.index()
        entries = self._entries(index, runs)
        origins = [(entry, _known_sample(index, entry.sample)) for entry in entries]
        analysed = self._resettled(origins, index.sample(sample) or Sample(sample), progress)
        files = {entry.file for entry in entries}
        self._apply(f"Move {_counted(files)}", lambda index: _moved(index, files, sample, bead), analysed)

    def remove(self, runs: Iterable[Path]) -> None:
        """Take runs out of the series. Their files stay."""
        files = {entry.file for entry in self._entries(self.series.index(), runs)}
        self._apply(f"Take out {_counted(files)}", lambda i: _without(i, lambda entry: entry.file in files))

    def remove_samples(self, names: Collection[str]) -> None:
        """With their runs."""

        def change(index: Index) -> Index:
            others = tuple(sample for sample in index.samples if sample.name not in names)
            return replace(_without(index, lambda entry: entry.sample in names), samples=others)

        self._apply(f"Take out {', '.join(names)}", change)

    def annotate(self, runs: Iterable[Path], **fields: str | None) -> None:
        """Set the `notes` of runs, or the reason for which they are `rejected`."""
        kept: Kept = dict.fromkeys(runs, fields)
        if "rejected" in fields:  # A note may be written before its run is filed.
            self._entries(self.series.index(), kept)
        verb = "Notes of" if "rejected" not in fields else "Restore" if fields["rejected"] is None else "Reject"
        files = set(map(self.series.file_of, kept))
        mirrored = {name: text for name, text in fields.items() if name == "rejected"}

        def change(index: Index) -> Index:
            return index.with_runs(*(replace(entry, **mirrored) for entry in index.runs if entry.file in files))

        self._apply(f"{verb} {_counted(kept)}", change, _Analysed(kept=kept))

    def correct(self, runs: Iterable[Path], given: Overrides, progress: OnProgress = quiet) -> list[Failure]:
        """Analyse runs again with these settings, and keep them. Returns the runs that had to stay as they were."""
        analysed = self._analysed(self._entries(self.series.index(), runs), given, progress)
        if not analysed.results:
            raise _refusal_for(analysed.failures[0])
        self._apply(f"Correct {_counted(analysed.results)}", lambda index: index, analysed)
        return analysed.failures

    def gather(self, progress: OnProgress = quiet) -> None:
        """Copy in the files that lie elsewhere, so that the folder can be moved."""
        series, copies = self.series, {}
        for run, entry in zip(series.contents().runs, series.index().runs, strict=True):
            if not run.path.is_relative_to(series.folder) and run.path.exists():
                kept = read_amendments(run.path)
                copy = copy_into(series, run.path, kept.overrides, progress)
                amend(copy, **vars(replace(kept, series=())))
                copies[entry.file] = {"file": series.file_of(copy), "source": str(run.path)}
                if run.curves:
                    series.save_curves(series.file_of(copy), entry.result, run.curves)
        series.change(lambda i: replace(i, runs=tuple(replace(e, **copies.get(e.file, {})) for e in i.runs)))
        self.done.clear()  # They know the runs by their old names.
        self.undone.clear()

    def undo(self) -> str:
        """Returns the title of the edit."""
        return self._revert(self.done, self.undone, "undo")

    def redo(self) -> str:
        return self._revert(self.undone, self.done, "redo")

    def _revert(self, source: list[Edit], target: list[Edit], verb: str) -> str:
        if not source:
            raise InputError(f"There is nothing to {verb}.")
        edit = source[-1]
        later = self._later_resettled(edit)
        target.append(self._commit(edit.title, later.after(edit.reverted), later.kept | edit.kept_before))
        source.remove(edit)
        return edit.title

    def _later_resettled(self, edit: Edit) -> _Analysed:
        """Runs that were filed after an edit must not keep a stiffness or density that goes with it."""
        now, known, later = self.series.index(), {entry.file for entry in edit.after.runs}, _Analysed()
        then = edit.reverted(now)
        origins = {e.file: _known_sample(now, e.sample) for e in now.runs if e.file not in known}
        for sample in then.samples:
            if runs := [(e, origins[e.file]) for e in then.runs if e.sample == sample.name and e.file in origins]:
                analysed = self._resettled(runs, sample, quiet)
                later.results |= analysed.results
                later.kept |= analysed.kept
        return later

    def _apply(self, title: str, change: Change, analysed: _Analysed | None = None) -> None:
        analysed = analysed or _Analysed()
        edit = self._commit(title, analysed.after(change), analysed.kept)
        if edit.before != edit.after or edit.kept_before != analysed.kept:
            self.done[:] = [*self.done[1 - LONGEST_HISTORY :], edit]
            self.undone.clear()

    def _commit(self, title: str, change: Change, kept: Kept) -> Edit:
        states = [Index(), Index()]

        def recorded(index: Index) -> Index:
            states[:] = index, change(index)
            return states[1]

        with _amended(kept) as kept_before:
            self.series.change(recorded)
        return Edit.between(title, states[0], states[1], kept_before)

    def _entries(self, index: Index, runs: Iterable[Path]) -> list[Entry]:
        known = {entry.file: entry for entry in index.runs}
        if not (files := list(dict.fromkeys(self.series.file_of(self.series.folder / path) for path in runs))):
            raise InputError("Choose at least one run.")
        if unknown := [file for file in files if file not in known]:
            raise InputError(f"{unknown[0]} is not a run of this series.")
        return [known[file] for file in files]

    def _analysed(self, entries: list[Entry], given: Overrides, progress: OnProgress) -> _Analysed:
        paths, analysed = [self.series.folder / entry.file for entry in entries], _Analysed()
        with contextlib.closing(analyse_files(paths, given, WITH_CURVES, progress, jobs=self._jobs)) as batch:
            for entry, outcome in zip(entries, batch, strict=True):
                if isinstance(outcome, Analysis):
                    stored = store_result(outcome.result)
                    analysed.results[entry.file] = {"result": stored, **identity_of_data(outcome.path)}
                    analysed.kept[outcome.path] = kept = kept_fields(outcome)
                    if given.profile is None:  # A calibration that is overruled today is needed if that is taken back.
                        del kept["profile"]
                    self.series.save_curves(entry.file, stored, curves_of(outcome))
                else:
                    analysed.failures.append(outcome)
        return analysed

    def _resettled(self, runs: list[tuple[Entry, Sample]], sample: Sample, progress: OnProgress) -> _Analysed:
        """The runs that leave a sample for one with another stiffness or density of its own."""
        entries, cleared = [], {}
        for entry, was in runs:
            if was.settings != sample.settings and entry.result:
                entries.append(entry)
                cleared[self.series.folder / entry.file] = without_settings_of(was, self.series, entry)
        # No setting can say that a kept one is unknown, so those are out of the way during the analyses.
        with _amended(cleared, for_good=False):
            analysed = self._analysed(entries, Overrides(**sample.settings), progress)
        if analysed.failures:
            raise _refusal_for(analysed.failures[0])
        return replace(analysed, kept={path: cleared[path] | fields for path, fields in analysed.kept.items()})


@contextlib.contextmanager
def _amended(kept: Kept, for_good: bool = True) -> Iterator[Kept]:
    """Write these amendments, and give the ones that they replace. Those come back if the block fails."""
    before: Kept = {}
    with contextlib.ExitStack() as back:
        for path, fields in kept.items():
            stored = read_amendments(path)
            before[path] = {name: getattr(stored, name) for name in fields}
            amend(path, **fields)
            back.callback(amend, path, **before[path])
        yield before
        if for_good:
            back.pop_all()


def _refusal_for(failure: Failure) -> InputError:
    return InputError(f"Nothing was changed, since {failure.path.name} cannot be analysed. {failure.error}")


def _counted(runs: Collection[Any]) -> str:
    return f"{len(runs)} runs" if len(runs) != 1 else Path(next(iter(runs))).name


def _known_sample(index: Index, name: str) -> Sample:
    if sample := index.sample(name):
        return sample
    raise InputError(f"The series has no sample named {name}.")


def _without(index: Index, goes: Callable[[Entry], bool]) -> Index:
    return replace(index, runs=tuple(entry for entry in index.runs if not goes(entry)))


def _moved(index: Index, files: Collection[str], sample: str, bead: int | None) -> Index:
    last = _without(index, lambda entry: entry.file in files).last_bead(sample)
    numbers: dict[tuple[str, int], int] = defaultdict(lambda: last + len(numbers) + 1)
    moved = (replace(e, sample=sample, bead=bead or numbers[e.place]) for e in index.runs if e.file in files)
    return index.with_runs(*moved)
