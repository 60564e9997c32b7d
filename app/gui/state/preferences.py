"""Where the window keeps things, and what it remembers from one day to the next."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import platformdirs
from PyQt6.QtCore import QSettings

from ...folders import data_folder

T = TypeVar("T")
MOST_RECENT = 10


@dataclass(frozen=True)
class Folders:
    config: Path
    data: Path

    @classmethod
    def of_user(cls) -> "Folders":
        return cls(platformdirs.user_config_path("rheotrap", appauthor=False), data_folder())


class Preferences:
    def __init__(self, folders: Folders) -> None:
        self._file = QSettings(str(folders.config / "window.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: T) -> T:
        try:
            return self._file.value(key, default, type(default))
        except TypeError:  # The file was edited by hand.
            return default

    def set(self, key: str, value: object) -> None:
        self._file.setValue(key, value)

    def get_json(self, key: str, default: T) -> T:
        """For lists and dictionaries, which the file would not give back as they were."""
        try:
            value = json.loads(self.get(key, ""))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def set_json(self, key: str, value: object) -> None:
        self.set(key, json.dumps(value))

    @property
    def recent(self) -> list[Path]:
        """The files and series that were opened, the last one first."""
        return [Path(str(name)) for name in self.get_json("recent", [])]

    def note_recent(self, path: Path) -> None:
        self.set_json("recent", list(map(str, dict.fromkeys([path.resolve(), *self.recent])))[:MOST_RECENT])

    def save(self) -> None:
        self._file.sync()
