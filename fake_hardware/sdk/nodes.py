"""A fake camera's features as GenApi nodes, in the spellings of both SDKs."""

import contextlib
from collections.abc import Iterator
from typing import Any

from .firmware import Feature, Refusal


@contextlib.contextmanager
def refusals_as(error: type[Exception]) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise error(str(refusal)) from None


class Node:
    """Without a feature, pypylon's placeholder: truthy, and with every attribute."""

    def __init__(self, feature: Feature | None, error: type[Exception]) -> None:
        self._known, self._error = feature, error

    def get_access_mode(self) -> int:
        return 0 if self._known is None else 4 if self._known.writable else 3

    def from_string(self, text: str) -> None:
        try:
            self._write(type(self._feature.read())(text))
        except ValueError as error:
            raise self._error(str(error)) from None

    @property
    def _feature(self) -> Feature:
        return self._present(self._known)

    def _present(self, thing: Any) -> Any:
        if thing is None:
            raise self._error("Not available")
        return thing

    def _write(self, value: Any) -> None:
        with refusals_as(self._error):
            self._feature.write(value)

    value = Value = property(lambda self: self._feature.read(), _write)
    min = Min = property(lambda self: self._present(self._feature.low))
    max = Max = property(lambda self: self._present(self._feature.high)())
    inc = Inc = property(lambda self: self._present(self._feature.step))
    symbolics = Symbolics = property(lambda self: self._feature.choices)
    unit = Unit = property(lambda self: self._feature.unit)
    GetAccessMode, FromString = get_access_mode, from_string


INTERFACES = {bool: "IBoolean", int: "IInteger", float: "IFloat", str: "IEnumeration", type(None): "ICategory"}
NODE_TYPES = {kind: type(name, (Node,), {}) for kind, name in INTERFACES.items()}


def node_of(feature: Feature | None, error: type[Exception]) -> Node:
    """As in both SDKs, a node's class tells its type."""
    return (NODE_TYPES[type(feature.read())] if feature else Node)(feature, error)
