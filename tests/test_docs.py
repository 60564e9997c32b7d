"""Runs the examples of each page of the manual, in order, in an empty folder.

Those of release 0.1.0 are promised to keep working, so the folder manual-0.1.0 holds them. Never edit them.
"""

import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

from rheotrap.app.cli.main import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "manual-0.1.0").iterdir())
RHEOTRAP = Path(sysconfig.get_path("scripts")) / "rheotrap"


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def run_examples(page, command):
    names = {"__name__": "example"}
    for kind, text in examples(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), names)
            continue
        for line in text.replace("\\\n", " ").splitlines():
            if line.startswith("rheotrap "):
                assert command(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A process for each command is slow, so only the README tries the installed script.
    run_examples(page, (lambda arguments: subprocess.call([RHEOTRAP, *arguments])) if page == PAGES[0] else run)


@pytest.mark.parametrize("page", RELEASED, ids=lambda page: page.stem)
def test_the_examples_of_the_first_release_still_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert examples(page)
    run_examples(page, run)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
