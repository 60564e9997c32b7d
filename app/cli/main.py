"""The `rheotrap` command. Each subcommand is the function of its name in the module of its name."""

import codecs
import ctypes
import difflib
import functools
import importlib
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import lazy_loader
import typer

from ..errors import USER_ERRORS, InputError, describe
from ..garbage import exit_untidily_after, search_regularly, spare_the_imports
from ..log import start_log
from ..version import software
from .terminal import FAILED, INTERRUPTED, MISUSED, note, note_error

log = logging.getLogger(__name__)

COMMANDS = (
    "record",
    "track",
    "analyze",
    "report",
    "series",
    "plan",
    "simulate",
    "export",
    "cameras",
    "check",
    "shortcut",
    "train",
)
_SETTINGS: dict[str, Any] = {"help_option_names": ["-h", "--help"]}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(software())
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Microrheology with optical tweezers.

    Without a command, rheotrap opens its window, and rheotrap FILE opens a recording, video or table in it.
    """


def _put_off_numpys_tools() -> None:
    """SciPy copies every name of NumPy's, which would load its Fortran builder and its testing tools."""
    import numpy

    for name in ("f2py", "testing"):
        setattr(numpy, name, lazy_loader.load(f"numpy.{name}", suppress_warning=True))


def _announcing_compilation(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def announcing(**options: Any) -> None:
        from .compiling import watching_compilation

        _put_off_numpys_tools()
        with watching_compilation():
            command(**options)

    return announcing


def _run_command(arguments: Sequence[str]) -> int:
    app = typer.Typer(add_completion=False, context_settings=_SETTINGS)
    app.callback()(_overview)
    wanted = [name for name in COMMANDS if name == arguments[0]] or COMMANDS * (arguments[0] != "--version")
    for name in wanted:
        app.command(name)(_announcing_compilation(getattr(importlib.import_module(f".{name}", __package__), name)))
    group: Any = typer.main.get_command(app)
    for command in (group, *group.commands.values()):
        for option in (*command.params, command.get_help_option(typer.Context(command, **_SETTINGS))):
            # Typer would show <bool> beside a flag, as if it took a value.
            if getattr(option, "is_flag", False):
                option.metavar = ""
    return group.main(arguments, "rheotrap", standalone_mode=False) or 0


def _open_window(arguments: Sequence[str]) -> int:
    path = Path(arguments[0]) if arguments else None
    if path and not path.exists():
        similar = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(arguments[0], COMMANDS, 1))
        raise InputError(f"There is no command or file named {arguments[0]}.{similar}")
    if len(arguments) > 1:
        raise InputError("The window opens one file and takes no options. For those, use rheotrap analyze.")
    search_regularly()  # one long search would make the window stutter
    from ..gui.launch import launch

    return launch(path) or 0


def run(arguments: Sequence[str]) -> int:
    """Do what the command line says and return the exit code."""
    try:
        if arguments and (arguments[0] in COMMANDS or arguments[0].startswith("-")):
            return _run_command(arguments)
        return _open_window(arguments)
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except typer.TyperException as error:
        note(f"Error: {error.format_message()}", "red")
        return MISUSED
    except Exception as error:
        log.error("%s failed: %s", list(arguments), describe(error), exc_info=not isinstance(error, USER_ERRORS))
        if os.environ.get("RHEOTRAP_DEBUG"):
            raise
        if sys.stderr is None and sys.platform == "win32":  # started without a console
            ctypes.windll.user32.MessageBoxW(None, describe(error), "rheotrap", 0x10)
        note_error(error)
        return FAILED


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """A Windows code page has no primes and no Greek, and G? would not tell G′ from G″."""
    assert isinstance(error, UnicodeEncodeError)
    spelled = {"′": "'", "″": "''", "η": "eta", "τ": "tau", "ω": "omega", "µ": "u", "≤": "<=", "≥": ">=", "−": "-"}
    return spelled.get(error.object[error.start], "?"), error.start + 1


def main() -> None:
    codecs.register_error("spell_out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write to a file or a pipe in its code page.
            redirected = not stream.isatty() and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if redirected else None, errors="spell_out")
    start_log()
    # The matrices are small. BLAS's threads would only take long to start, and then spin on cores that others need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # While it compiles, Numba would colour thousands of messages that nobody sees.
    os.environ.setdefault("NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING", "1")
    spare_the_imports()
    arguments = sys.argv[1:]
    if arguments[:1] == ["analyze"]:  # the others are run too seldom for that to matter, or hold a camera or a window
        exit_untidily_after(lambda: run(arguments))
    sys.exit(run(arguments))
