"""Write api-reference.md from the docstrings: `python docs/make_reference.py`. A test checks that it is current."""

import ast
import inspect
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import rheotrap as rt

PAGE = Path(__file__).parent / "api-reference.md"
INTRODUCTION = """# Python reference

This page is made from the docstrings by `docs/make_reference.py`, so `help(rt.analyze)` says the same. [Python](python-api.md)
has the conventions and examples. Numbers are in SI units.
"""
UNDERNEATH = (
    "Trajectory Conditions fit LiveEstimator StoppingRule Fluid cramer_rao tracking_noise water_viscosity".split()
)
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
                    member = getattr(base, name)
                    yield name + (call_of(member) if callable(member) else ""), text


def entry(prefix: str, name: str, subject: Any) -> str:
    if not isinstance(subject, type):
        return f"### {prefix}.{name}\n\n`{name}{call_of(subject)}`\n\n{prose(subject)}\n"
    cells = {member: " ".join(text.split()).replace("|", r"\|") for member, text in members(subject)}
    rows = [f"| `{member}` | {text} |\n" for member, text in cells.items() if not member.startswith("_")]
    table = "\n| member | meaning |\n| --- | --- |\n" + "".join(rows) if rows else ""
    return f"### {prefix}.{name}\n\n{prose(subject)}\n{table}"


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
            *(entry("rt.analysis", name, getattr(rt.analysis, name)) for name in UNDERNEATH),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
