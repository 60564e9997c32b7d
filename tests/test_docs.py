"""Runs the examples of each page of the manual, in order, in an empty folder."""

import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RHEOTRAP = Path(sysconfig.get_path("scripts")) / "rheotrap"


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    """A page's Python blocks form one script, which runs after its commands."""
    blocks = examples(page)
    lines = [line for kind, text in blocks if kind == "console" for line in text.replace("\\\n", " ").splitlines()]
    for line in lines:
        if line.startswith("rheotrap "):
            run([RHEOTRAP, *shlex.split(line, comments=True)[1:]], tmp_path)
    if script := "\n".join(text for kind, text in blocks if kind == "python"):
        (tmp_path / "example.py").write_text(script, encoding="utf-8")
        run([sys.executable, "-X", "utf8", "example.py"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
