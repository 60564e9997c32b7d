"""On Windows, the SDKs reach their own files through the system's code page."""

import sys
from pathlib import Path

from ..errors import SourceError


def require_system_letters(path: Path, what: str, cure: str) -> None:
    if sys.platform == "win32":
        try:
            str(path).encode("mbcs")
        except UnicodeEncodeError as error:
            raise SourceError(
                f"{what} cannot be loaded from {path.parent}, because that path has letters outside Windows' code "
                f"page. {cure} in a folder whose whole path is in plain English letters."
            ) from error
