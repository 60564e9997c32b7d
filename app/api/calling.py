"""A command's function called with Python's values in place of a command line."""

import contextlib
import difflib
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import typer

from ...errors import RheotrapError
from ..cli.options import including
from ..cli.terminal import silenced
from ..errors import InputError, describe


@functools.cache
def _command(function: Callable[..., Any]) -> Any:
    app = typer.Typer(add_completion=False)
    app.command()(including()(function))  # which also hides the return type, whose import may be lazy
    return typer.main.get_command(app)


def options_of(function: Callable[..., Any]) -> dict[str, Any]:
    return {option.name: option for option in _command(function).params if option.name != "as_json"}


def call(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """The options are read and checked as on the command line, but a number is taken to be in SI units."""
    known, values = options_of(function), {}
    for name, value in options.items():
        if name not in known:
            similar = "".join(f" Did you mean {other}?" for other in difflib.get_close_matches(name, known, 1))
            raise InputError(f"There is no option named {name} here.{similar}")
        if value is not None:
            values[name] = [value] if known[name].multiple and isinstance(value, str | os.PathLike) else value
    with as_library(), _command(function).make_context("rheotrap", [], default_map=values) as context:
        return context.command.invoke(context)


@contextlib.contextmanager
def as_library() -> Iterator[None]:
    """Nothing is printed, and each failure is an error of ours that is worded for Python."""
    try:
        with silenced():
            yield
    except typer.BadParameter as error:
        raise InputError(f"{error.param.name}: {error.message}" if error.param else error.message) from None
    except typer.Exit:  # in silence, only Ctrl-C leads here
        raise KeyboardInterrupt from None
    except OSError as error:
        raise InputError(describe(error)) from error
    except RheotrapError as error:
        if error.option and (hint := f" See the option {error.option}.") not in str(error):
            error.args = (f"{error}{hint}" + (f" It may be {error.suggestion!r}." if error.suggestion else ""),)
        raise
