"""A camera's GenICam features, whichever SDK reaches them, and the way back to how they were found."""

import contextlib
import logging
import math
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from ..errors import SourceError

log = logging.getLogger(__name__)

WRITE_ONLY, READ_ONLY, READ_WRITE = 2, 3, 4  # GenApi's access modes
KINDS = {"IBoolean", "IInteger", "IFloat", "IEnumeration", "IString"}
"""GenApi's interfaces that hold a value. A name may also belong to a category or a command."""
Value = bool | int | float | str
Selection = tuple[str, str] | None


class Spelling(NamedTuple):
    """Both SDKs wrap the same GenApi nodes, and differ in how they spell its members."""

    value: str
    minimum: str
    maximum: str
    increment: str
    choices: str
    access_mode: str
    from_string: str
    unit: str
    description: str
    name: str
    members: str


class Features:
    """Cameras lack features, lock them, and give one name to different types. So every method does what it can."""

    def __init__(self, find: Callable[[str], Any], spelling: Spelling, errors: tuple[type[Exception], ...]) -> None:
        self._find, self._spelling, self._errors = find, spelling, errors
        self._selection: Selection = None
        self._found: dict[tuple[Selection, str], Value] = {}
        self._changed: set[tuple[Selection, str]] = set()
        self.assigned: set[str] = set()
        """The features that the user has set by name."""

    def first(self, *names: str) -> str | None:
        """The first that can be read."""
        return next((name for name in names if self._read(name, "value") is not None), None)

    def get(self, *names: str) -> Any:
        """The value of the first that can be read, or `None`."""
        return next((value for name in names if (value := self._read(name, "value")) is not None), None)

    def writable(self, name: str) -> bool:
        return self._node(name, WRITE_ONLY) is not None

    def choices(self, name: str) -> tuple[str, ...]:
        return tuple(self._read(name, "choices") or ())

    def limits(self, name: str) -> tuple[float, float]:
        low, high = self._read(name, "minimum"), self._read(name, "maximum")
        return -math.inf if low is None else low, math.inf if high is None else high

    def unit(self, name: str) -> str:
        return self._read(name, "unit") or ""

    def description(self, name: str) -> str:
        return self._read(name, "description") or ""

    def offered(self, name: str, *values: Value) -> Value | None:
        """The first of the values that suits the feature's type. A switch takes only a `bool`."""
        present = self.get(name)
        if isinstance(present, str):
            return next((value for value in values if value in self.choices(name)), None)
        kinds = () if present is None else (bool,) if isinstance(present, bool) else (int, float)
        return next((value for value in values if type(value) in kinds), None)

    def set(self, name: str, *values: Value) -> bool:
        """Set the first value that suits the feature, or the nearest allowed number. Returns whether it changed."""
        if (value := self.offered(name, *values)) is None:
            return False
        before = self.get(name)
        if not isinstance(value, bool | str):
            value = type(before)(self._nearest(name, value, whole=isinstance(before, int)))
        if value == before or not self.writable(name):
            return False
        self._note_change(name)
        return self._write(name, value) and self.get(name) != before

    def assign(self, name: str, text: str) -> None:
        """Set a feature that the user asked for by name."""
        if (node := self._node(name, WRITE_ONLY)) is None:
            if self.get(name) is None:
                raise SourceError(f"The camera has no feature {name} that can be set.")
            if str(self.get(name)) != text:
                raise SourceError(f"The camera's {name} is read-only, or locked by a feature that must be set first.")
        else:
            self._note_change(name)
            try:
                getattr(node, self._spelling.from_string)(text)
            except self._errors as error:
                raise SourceError(f"The camera does not accept {text!r} for {name}.") from error
        self.assigned.add(name)

    def under_each(self, selector: str) -> Iterator[str | None]:
        """Select each of the selector's entries in turn. Without such a selector there is one turn."""
        entries = self.choices(selector)
        if len(entries) < 2:
            yield None
            return
        for entry in entries:
            with self._selected((selector, entry)):
                if self.get(selector) == entry:
                    yield entry

    def remember(self, *names: str) -> None:
        """Have `restore` bring these back. Needed only for what the camera itself changes along with another."""
        for name in names:
            if (value := self.get(name)) is not None:
                self._found.setdefault((self._selection, name), value)

    def put_back(self, name: str) -> None:
        self._put_back(None, name)

    def restore(self) -> list[str]:
        """Undo every change, the last first. Returns the features that would not go back."""
        undone: list[tuple[Selection, str]] = []
        for key in reversed(self._found):
            undone.append(key)
            # Features limit and move each other, as binning does the width. So each change gives the rest another go.
            if self._put_back(*key):
                for _ in undone:
                    if not [other for other in undone if self._put_back(*other)]:
                        break
        return [key[1] for key in undone if self._differs(*key)]

    def listing(self, category: str = "Root") -> dict[str, Value]:
        """Every feature that can be read, for a bug report."""
        try:
            members = getattr(self._find(category), self._spelling.members)
            names = [attrgetter(self._spelling.name)(member) for member in members]
        except (AttributeError, *self._errors):
            return {} if (value := self.get(category)) is None else {category: value}
        return {name: value for member in names for name, value in self.listing(member).items()}

    def _note_change(self, name: str) -> None:
        """Changes are undone in reverse, so that what had to be unlocked goes back before it is locked again."""
        self.remember(name)
        if (key := (self._selection, name)) in self._found and key not in self._changed:
            self._changed.add(key)
            self._found[key] = self._found.pop(key)

    @contextlib.contextmanager
    def _selected(self, selection: Selection) -> Iterator[None]:
        if selection is None:
            yield
            return
        before = self.get(selection[0])
        self._write(*selection)
        self._selection = selection
        try:
            yield
        finally:
            self._selection = None
            self._write(selection[0], before)

    def _differs(self, selection: Selection, name: str) -> bool:
        with self._selected(selection):
            return self.get(name) not in (None, self._found.get((selection, name), self.get(name)))

    def _put_back(self, selection: Selection, name: str) -> bool:
        if not self._differs(selection, name):
            return False
        with self._selected(selection):
            before = self.get(name)
            return self._write(name, self._found[selection, name]) and self.get(name) != before

    def _nearest(self, name: str, target: float, whole: bool) -> float:
        low, high = self.limits(name)
        value = min(max(target, low), high)
        if (step := self._read(name, "increment") or int(whole)) and math.isfinite(low):
            steps = round((value - low) / step)
            value = low + step * (steps if low + step * steps <= high + 1e-9 * step else steps - 1)
        return min(value, high)

    def _node(self, name: str, access: int) -> Any:
        try:
            node = self._find(name)
            holds_value = any(kind.__name__ in KINDS for kind in type(node).__mro__)
            allowed = holds_value and getattr(node, self._spelling.access_mode)() in (access, READ_WRITE)
            return node if allowed else None
        except self._errors:
            return None

    def _read(self, name: str, member: str) -> Any:
        try:
            return attrgetter(getattr(self._spelling, member))(self._node(name, READ_ONLY))
        except (AttributeError, *self._errors):  # no such feature, or its type has no such member
            return None

    def _write(self, name: str, value: Value) -> bool:
        """A refusal is no error here: callers read back what matters."""
        if (node := self._node(name, WRITE_ONLY)) is None:
            return False
        try:
            setattr(node, self._spelling.value, value)
        except self._errors as error:
            log.debug("The camera refused %s = %s: %s", name, value, error)
            return False
        return True
