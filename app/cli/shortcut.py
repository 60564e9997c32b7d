"""`rheotrap shortcut`."""

from pathlib import Path
from typing import Annotated

import typer

from .terminal import say


def shortcut(
    folder: Annotated[Path | None, typer.Argument(help="Where to put it. Default: the desktop.")] = None,
) -> None:
    """Make a shortcut that opens the window without a console."""
    from ..shortcut import make_shortcut

    say(f"Saved {make_shortcut(folder)}.")
