"""A camera's GenICam features, whichever SDK reaches them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import SourceError

WRITE_ONLY, READ_ONLY, READ_WRITE = 2, 3, 4  # GenApi's access modes


class Spelling(NamedTuple):
    """Both SDKs wrap the same GenApi nodes, and differ in how they spell its members."""

    value: str
    minimum: str
    maximum: str
    increment: str
    choices: str
    access_mode: str
    from_string: str


class Features:
    """Cameras lack features, and older ones name them differently. So every method takes what it can find."""

    def __init__(self, find: Callable[[str], Any], spelling: Spelling, errors: tuple[type[Exception], ...]) -> None:
        self._find, self._spelling, self._errors = find, spelling, errors

    def get(self, *names: str) -> Any:
        """The value of the first that can be read, or `None`."""
        for name in names:
            if (node := self._node(name, READ_ONLY)) is not None:
                return getattr(node, self._spelling.value)
        return None

    def choices(self, name: str) -> tuple[str, ...]:
        node = self._node(name, READ_ONLY)
        return () if node is None else tuple(getattr(node, self._spelling.choices))

    def choose(self, name: str, value: str | bool) -> None:
        """Set a switch or an enumeration, if the camera offers that value."""
        node = self._node(name, WRITE_ONLY)
        if node is not None and (isinstance(value, bool) or value in self.choices(name)):
            setattr(node, self._spelling.value, value)

    def approach(self, name: str, target: float) -> None:
        """Set a number, if the camera has it, to the allowed value that is nearest to the target."""
        if (node := self._node(name, WRITE_ONLY)) is None:
            return
        low, high = getattr(node, self._spelling.minimum), getattr(node, self._spelling.maximum)
        value = min(max(float(target), low), high)
        if step := self._increment(node):
            value = min(low + step * min(round((value - low) / step), math.floor((high - low) / step + 1e-9)), high)
        setattr(node, self._spelling.value, type(low)(value))

    def assign(self, name: str, text: str) -> None:
        """Set a feature that the user asked for by name."""
        if (node := self._node(name, WRITE_ONLY)) is None:
            raise SourceError(f"The camera has no feature {name} that can be set.")
        try:
            getattr(node, self._spelling.from_string)(text)
        except self._errors as error:
            raise SourceError(f"The camera does not accept {text!r} for {name}.") from error

    def _node(self, name: str, access: int) -> Any:
        try:
            node = self._find(name)
            return node if getattr(node, self._spelling.access_mode)() in (access, READ_WRITE) else None
        except self._errors:
            return None

    def _increment(self, node: Any) -> float | None:
        try:
            return getattr(node, self._spelling.increment)
        except self._errors:  # most floating-point features have none
            return None
