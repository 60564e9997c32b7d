"""One file that tells a maintainer about a rig. It is plain text, so that its sender can read what it gives away."""

import dataclasses
import os
import platform
import re
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from ....drivers.cameras.producers import installed_producers
from ....drivers.cameras.usb import usb_hints
from ...files.output import new_file
from ...log import recent_log
from .findings import CheckReport


def save_bug_report(path: Path, report: CheckReport | None, overwrite: bool = False) -> None:
    sections = {"Computer": _lines(_computer()), "Versions": _lines(_versions())}
    if report:
        findings = (f"{each.grade}: {each.title}. {each.text}" for each in report.findings)
        sections["Check"] = "\n".join([report.headline, *findings])
        sections["Camera"] = _lines(dataclasses.asdict(report.source) if report.source else {})
        sections["The camera's features"] = _lines(report.features)
    sections["Log"] = recent_log()
    with new_file(path, overwrite) as temporary:
        text = "\n\n".join(f"== {title} ==\n{body}" for title, body in sections.items())
        temporary.write_text(text.replace("\r\n", "\n"), "utf-8", errors="replace")


def _computer() -> dict[str, object]:
    import psutil

    return {
        "system": platform.platform(),
        "processor": f"{platform.machine()}, {os.cpu_count()} cores",
        "memory": f"{psutil.virtual_memory().total / 1e9:.0f} GB",
        "Python": f"{sys.version}, at {sys.executable}",
        "GenTL producers": ", ".join(map(str, installed_producers())) or "none",
        "USB": " ".join(usb_hints()) or "no known problem",
    }


def _versions() -> dict[str, object]:
    needed = (re.split(r"[^\w-]", text)[0] for text in metadata.requires("rheotrap") or () if "extra ==" not in text)
    versions: dict[str, object] = {}
    for name in ("rheotrap", "genicam", *needed):
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "not installed"
    return versions


def _lines(facts: Mapping[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in facts.items())
