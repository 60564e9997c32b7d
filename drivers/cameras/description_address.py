"""A mend for harvesters 1.4.3, which gives up on the way some producers tell where a GenICam description lies."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from genicam import gentl
from harvesters.core import Module

IN_REGISTERS = re.compile(r"\s*local:([^;]+);\s*([0-9a-fx]+)\s*;\s*([0-9a-fx]+)", re.IGNORECASE)


@contextlib.contextmanager
def forgiving_addresses() -> Iterator[None]:
    """Text that cannot be decoded means no description, and whatever follows the three fields of an address is cut.

    Hikrobot's producer gives such text for its own module, whose features are not needed.
    """
    original: Any = Module._retrieve_file_path

    def retrieve(*, port: Any = None, url: str | None = None, **others: Any) -> tuple[bool, str | None]:
        try:
            with contextlib.suppress(gentl.GenericException, IndexError):  # harvesters deals with these itself
                url = url or port.url_info_list[0].url
            if fields := IN_REGISTERS.match(url or ""):
                url = "local:" + ";".join(fields.groups())
            return original(port=port, url=url, **others)
        except UnicodeDecodeError:
            return False, None

    Module._retrieve_file_path = staticmethod(retrieve)  # pyright: ignore[reportAttributeAccessIssue]
    try:
        yield
    finally:
        Module._retrieve_file_path = staticmethod(original)
