"""Write api-reference.md from the docstrings: `python docs/make_reference.py`. A test checks that it is current."""

import ast
import inspect
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rheotrap as rt

PAGE = Path(__file__).parent / "api-reference.md"
INTRODUCTION = """# Python reference

This page is made from the docstrings by `docs/make_reference.py`, so `help(rt.analyze)` says the same.
[Python](python-api.md) has the conventions and examples. Numbers are in SI units.
"""
UNDERNEATH = (
    rt.analysis.Trajectory,
    rt.analysis.Conditions,
    rt.analysis.fit,
    rt.analysis.LiveEstimator,
    rt.analysis.StoppingRule,
    rt.analysis.Fluid,
    rt.analysis.cramer_rao,
    rt.analysis.tracking_noise,
    rt.analysis.water_viscosity,
)
FOR_USERS = re.compile(
    "precision|covers|moduli|stiffness_includes_plateau|zero_shear|warning|duration|samples|between|"
    "extend|update|check|jeffreys|kelvin_voigt|power_law|viscosity|modulus"
)
"""The methods of the estimator's own classes that are shown. Whatever the manual shows has to keep working."""
SHOWN_BASES = ("Result", "Plan")
"""Bases whose members belong to the public class that derives from them."""


def prose(subject: Any) -> str:
    return inspect.cleandoc(subject.__doc__ or "")


def call_of(function: Any) -> str:
    """The parameters with their defaults. Types would double its length."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def members(cls: type) -> Iterator[tuple[str, str]]:
    """The public fields, properties and methods that have a docstring."""
    for base in reversed([base for base in cls.__mro__ if base is cls or base.__name__ in SHOWN_BASES]):
        definition = ast.parse(inspect.getsource(base)).body[0]
        assert isinstance(definition, ast.ClassDef)
        for node, following in itertools.zip_longest(definition.body, definition.body[1:]):
            match node, following:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    yield name, text
                case ast.FunctionDef(name=name), _ if text := ast.get_docstring(node):
                    if base.__module__.startswith("rheotrap.app.api") or FOR_USERS.fullmatch(name):
                        member = getattr(base, name)
                        yield name + (call_of(member) if callable(member) else ""), text


def entry(prefix: str, name: str, subject: Any) -> str:
    is_made_by_users = subject in UNDERNEATH or not isinstance(subject, type)
    call = f"`{name}{call_of(subject)}`\n\n" if is_made_by_users else ""
    head = f"### {prefix}.{name}\n\n{call}{prose(subject)}\n"
    if not isinstance(subject, type):
        return head
    cells = {member: " ".join(text.split()).replace("|", r"\|") for member, text in members(subject)}
    rows = [f"| `{member}` | {text} |\n" for member, text in cells.items() if not member.startswith("_")]
    table = "\n| member | meaning |\n| --- | --- |\n" + "".join(rows) if rows else ""
    return head + table


def reference() -> str:
    public = {name: getattr(rt, name) for name in rt.__all__}  # type: ignore[attr-defined]
    return "\n".join(
        [
            INTRODUCTION,
            "## Functions\n",
            *(entry("rt", name, subject) for name, subject in public.items() if inspect.isfunction(subject)),
            "## What they return\n",
            *(entry("rt", name, subject) for name, subject in public.items() if isinstance(subject, type)),
            "## The estimator underneath\n",
            *(entry("rt.analysis", subject.__name__, subject) for subject in UNDERNEATH),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
