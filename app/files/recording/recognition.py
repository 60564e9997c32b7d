"""A recording's names on disk, and telling it from other files without loading HDF5 for those that plainly are not."""

from pathlib import Path
from typing import Any

from ...errors import InputError
from ..output import check_new

FORMAT = "rheotrap recording"
KEPT_MARK = "kept-because-damaged"
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def journal_folder(path: Path) -> Path:
    return path.with_name(path.name + ".journal")


def awaits_finishing(path: Path) -> bool:
    """A damaged journal stays beside its finished recording, with a mark."""
    return journal_folder(path).exists() and not (journal_folder(path) / KEPT_MARK).exists()


def check_free(path: Path) -> None:
    """Refuse a name for a new recording that would overwrite something, or that cannot be written."""
    if not path.is_dir() and (taken := next((p for p in (path, journal_folder(path)) if p.exists()), None)):
        raise InputError(f"{taken} already exists, and a recording never overwrites. Choose another name.")
    check_new(path)


def root_attributes(path: Path) -> dict[str, Any]:
    """Empty for what is not a readable HDF5 file."""
    try:
        with path.open("rb") as raw:
            if raw.read(len(HDF5_SIGNATURE)) != HDF5_SIGNATURE:
                return {}
        import h5py

        with h5py.File(path, "r") as file:
            return {name: str(file.attrs[name]) for name in ("format", "finish") if name in file.attrs}
    except OSError:
        return {}


def is_recording(path: Path) -> bool:
    path = Path(path)
    return not path.is_dir() and (journal_folder(path).is_dir() or root_attributes(path).get("format") == FORMAT)
