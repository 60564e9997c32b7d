"""Where GenTL producers, the .cti files that camera makers supply, are installed."""

import os
from pathlib import Path

from ..errors import SourceError

SEARCH_PATH = "GENICAM_GENTL64_PATH"
NO_PRODUCER = (
    "No GenTL producer is installed, which cameras other than Basler's need. Install the maker's software, then "
    f"put the folder of its .cti file into {SEARCH_PATH}, or name the file in the camera's address: gentl:FILE.cti"
)


def installed_producers() -> list[Path]:
    entries = [Path(entry) for entry in os.environ.get(SEARCH_PATH, "").split(os.pathsep) if entry]
    files = [file for entry in entries for file in (entry, *sorted(entry.glob("*")))]
    return list(dict.fromkeys(file.absolute() for file in files if file.suffix.lower() == ".cti" and file.is_file()))


def producers_named(name: str) -> list[Path]:
    """A file, an installed producer by its name, or with no name all that are installed."""
    if name and (file := Path(name).expanduser()).is_file():
        return [file.absolute()]
    installed = installed_producers()
    if named := [file for file in installed if name.lower() in ("", file.name.lower(), file.stem.lower())]:
        return named
    if not name:
        raise SourceError(NO_PRODUCER)
    others = f" Installed are: {', '.join(file.name for file in installed)}." if installed else ""
    raise SourceError(f"There is no GenTL producer {name}, as a file or in {SEARCH_PATH}.{others}")
