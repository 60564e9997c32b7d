"""What a user says about a data file after the fact. It is kept beside the file, which stays as it is."""

import collections
import dataclasses
import functools
import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...analysis import Notice
from ..errors import InputError
from ..results.recipe import CONDITIONS, Settings
from .documents import DocumentFormat
from .output import patiently
from .recording.recognition import awaits_finishing

SUFFIX = ".rheotrap.json"
_SAMPLES, _SAMPLE_BYTES = 16, 2**16
_UNCERTAINTIES_OF_FORMAT_1 = 6


@dataclass(frozen=True)
class Amendments:
    overrides: Settings = field(default_factory=Settings)
    notes: str = ""
    rejected: str | None = None
    """The reason, if the run is left out of statistics."""
    profile: Settings = field(default_factory=Settings)
    """What a rig profile gave when the settings were kept."""
    source: Settings = field(default_factory=Settings)
    """Of an export: what the file that it came from stated itself."""
    series: tuple[str, ...] = ()
    """Other folders than the file's own whose series hold its result."""
    withdrawn: tuple[str, ...] = ()
    """Settings that a recording states and that no longer hold, since they were those of another sample."""
    simulated: bool = False
    content: str | None = None
    """The data's fingerprint. Format 1 and a run that is going on have none, and belong to the file's name."""


_FORMAT = DocumentFormat("rheotrap amendments", 2, Amendments)


def read_amendments(path: Path) -> Amendments:
    """Those that are stored under the file's name, whatever it holds by now."""
    return _upgraded(_FORMAT.load(_side_file(path))) if _side_file(path).exists() else Amendments()


def find_amendments(path: Path) -> tuple[Amendments, tuple[Notice, ...]]:
    """Those that belong to the file's content, and what there is to say if they are not the ones of its name."""
    own = _side_file(path)
    if (found := _find(path)) == own:
        return _upgraded(_FORMAT.load(own)), ()
    if found:
        message = f"This file was renamed or moved. What was kept for it in {found.name} applies."
        return _FORMAT.load(found), (Notice("renamed", message),)
    message = f"{own.name} was kept for a file with other data. Its settings, notes and rejection are not used."
    return Amendments(), (Notice("kept_for_other_data", message),) * _holds_choices(own)


def amend(path: Path, **changes: Any) -> Amendments:
    """Replace some fields of the amendments to the file at `path`."""
    if (reason := changes.get("rejected")) is not None and not reason.strip():
        raise InputError("Give a reason for rejecting the run.")
    own, found = _side_file(path), _find(path)
    if own.exists() and found != own and not _holds_choices(own):
        patiently(own.unlink)
    elif own.exists() and found != own:
        # The file that these belong to may have been renamed, and will find them by its content.
        patiently(lambda: own.replace(own.with_name(f"{path.absolute().name}.{_content_of(own)}{SUFFIX}")))
    if found and found != own:
        patiently(lambda: found.replace(own))
    changes["content"] = fingerprint(path)
    return _FORMAT.update(own, lambda old: dataclasses.replace(_upgraded(old or Amendments()), **changes))


def _holds_choices(side_file: Path) -> bool:
    """The mere mark of a simulation is worth nothing once its data are gone."""
    return side_file.exists() and dataclasses.replace(_FORMAT.load(side_file), content=None) != Amendments(
        simulated=True
    )


def _upgraded(kept: Amendments) -> Amendments:
    """Format 1 kept a profile's values as the user's own, so no other profile could replace them.

    They are known by the uncertainties, which a profile always gave in full.
    """
    said = kept.overrides.said()
    if kept.content or sum(name.endswith("_uncertainty") for name in said) < _UNCERTAINTIES_OF_FORMAT_1:
        return kept
    rig = {name: said.pop(name) for name in (*CONDITIONS, "pixel_size") if name in said}
    return dataclasses.replace(kept, overrides=Settings(**said), profile=Settings(**rig))


def _side_file(path: Path) -> Path:
    path = path.absolute()
    return path.with_name(path.name + SUFFIX)


def _find(path: Path) -> Path | None:
    own = _side_file(path)
    content = functools.cache(lambda: fingerprint(path))  # most files have no side file near them, and need none
    if own.exists() and (content() is None or _FORMAT.load(own).content in (None, content())):
        return own
    # The folder above too, since runs are often sorted into subfolders.
    near = (side for folder in own.parents[:2] for side in sorted(folder.glob(f"*{SUFFIX}")))
    alike = (side for side in near if content() and _content_of(side) == content())
    # A copy takes nothing from an original that is still there.
    return next((side for side in alike if fingerprint(Path(str(side).removesuffix(SUFFIX))) != content()), None)


def _content_of(side_file: Path) -> str | None:
    try:
        return _stored_content(side_file, side_file.stat().st_mtime_ns)
    except (InputError, OSError):  # the damage is reported to whoever opens that file
        return None


@functools.lru_cache(10_000)
def _stored_content(side_file: Path, _written: int) -> str | None:
    """Cached, since each file of a batch looks through all the side files of its folder."""
    return _FORMAT.load(side_file).content


def fingerprint(path: Path) -> str | None:
    """Of the size and of evenly spread samples, so that a long video costs no more than a short one."""
    if not path.exists() or awaits_finishing(path.absolute()):
        return None
    files = [path]
    if path.is_dir():  # of images, among which a file manager leaves files of its own
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file())
        commonest = collections.Counter(file.suffix for file in files).most_common(1)
        files = [file for file in files if file.suffix == commonest[0][0]]
    digest = hashlib.blake2b(str(len(files)).encode(), digest_size=12)
    for file in files[:1] + files[1:][-1:]:
        digest.update(str(size := file.stat().st_size).encode())
        with file.open("rb") as data:
            for sample in range(_SAMPLES):
                data.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
                digest.update(data.read(_SAMPLE_BYTES))
    return digest.hexdigest()
