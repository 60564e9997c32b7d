"""Dataclasses stored as versioned JSON files: profiles, series and amendments."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..errors import InputError
from .output import read_state, save_state

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


@dataclass(frozen=True)
class DocumentFormat(Generic[T]):
    name: str
    version: int
    content: type[T]
    migrations: dict[int, Callable[[Any], Any]] = field(default_factory=dict)
    """By the version whose document each turns into the next. A version that only adds fields needs none."""

    @functools.cached_property
    def _adapter(self) -> "TypeAdapter[T]":
        from pydantic import TypeAdapter

        return TypeAdapter(self.content)

    def save(self, value: T, path: Path) -> None:
        fields = self._adapter.dump_python(value, warnings=False)
        document = {"format": self.name, "format_version": self.version, **fields}
        text = json.dumps(document, indent=1, default=lambda number: number.item())
        save_state(path, text.encode())

    def update(self, path: Path, change: Callable[[T | None], T]) -> T:
        """Read, change and save while other processes wait. A file that cannot be read is never replaced."""
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(".rheotrap.lock"), timeout=60):
            value = change(self.load(path) if path.exists() else None)
            self.save(value, path)
        return value

    def load(self, path: Path) -> T:
        from pydantic import ValidationError

        try:
            document: Any = json.loads(read_state(path))
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}.") from None
        version = document.get("format_version") if isinstance(document, dict) else None
        if not isinstance(version, int) or document.get("format") != self.name:
            raise InputError(f"{path} is not a {self.name} file.")
        if version > self.version:
            raise InputError(f"{path} was written by a newer rheotrap (format {version}). Update rheotrap to open it.")
        try:
            for step in sorted(step for step in self.migrations if step >= version):
                document = self.migrations[step](document)
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}.") from None
        try:
            return self._adapter.validate_python(document)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{path} is damaged at {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
