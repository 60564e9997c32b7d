"""An edit as the difference that it made, so that undoing it leaves alone the runs that have been filed since."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...files.series import Entry, Index

Kept = dict[Path, dict[str, Any]]
"""Fields of the amendments to some runs."""


@dataclass(frozen=True)
class Edit:
    title: str
    before: Index
    after: Index
    kept_before: Kept = field(default_factory=dict)

    @classmethod
    def between(cls, title: str, before: Index, after: Index, kept_before: Kept) -> "Edit":
        """Without the results that are the same in both, which would be most of a long history's memory."""
        results = {entry.file: entry.result for entry in before.runs}
        same = {entry.file for entry in after.runs if entry.file in results and results[entry.file] is entry.result}

        def light(index: Index) -> Index:
            return replace(index, runs=tuple(replace(e, result=None) if e.file in same else e for e in index.runs))

        return cls(title, light(before), light(after), kept_before)

    def reverted(self, now: Index) -> Index:
        old, new = ({sample.name: sample for sample in index.samples} for index in (self.before, self.after))
        vanished, returned = new.keys() - old.keys(), old.keys() - new.keys()
        renamed = dict(zip(vanished, returned, strict=True)) if len(vanished) == len(returned) == 1 else {}
        samples = {sample.name: sample for sample in now.samples if sample.name not in vanished}
        samples |= {name: sample for name, sample in old.items() if sample != new.get(name)}
        ordered = tuple(samples[name] for name in dict.fromkeys((*old, *samples)) if name in samples)
        return replace(now, samples=ordered, runs=()).with_runs(*self._reverted_runs(now, renamed))

    def _reverted_runs(self, now: Index, renamed: dict[str, str]) -> list[Entry]:
        old, new, current = ({entry.file: entry for entry in index.runs} for index in (self.before, self.after, now))
        runs = []
        for file, was in old.items():
            if file not in new:
                runs += [was] * (file not in current)
            elif entry := current.get(file):
                changes = {name: value for name, value in vars(was).items() if value != getattr(new[file], name)}
                runs.append(replace(entry, **changes))
        # A later run goes where its bead's other runs go. One of a later bead must not fall on a bead that is back.
        moves = {new[file].place: old[file].place for file in old.keys() & new.keys()}
        later = [entry for file, entry in current.items() if file not in new]
        for entry in later:
            if entry.place not in moves:
                sample = renamed.get(entry.sample, entry.sample)
                taken = {run.bead for run in runs if run.sample == sample}
                moves[entry.place] = sample, max(taken) + 1 if entry.bead in taken else entry.bead
            runs.append(replace(entry, sample=moves[entry.place][0], bead=moves[entry.place][1]))
        return runs
