"""Runs the examples of each page of the manual, in order, in an empty folder.

Those of release 0.1.0 are promised to keep working, so the folder manual-0.1.0 holds them. Never edit them.
"""

import re
import runpy
import shlex
import subprocess
import sysconfig
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from rheotrap.analysis import Caveat, Effect
from rheotrap.app.cli.main import run
from rheotrap.app.measurement.status import Finish, Outcome
from rheotrap.app.results.codes import InputCaveat
from rheotrap.drivers.source import Shortfall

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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_python_reference_is_that_of_the_docstrings():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "Run python docs/make_reference.py"


def codes_in_the_source():
    """Those in an enumeration, and those that are written out where their message is."""
    codes = {*Caveat, *InputCaveat, *Effect, *(reason for reason in Finish if not Outcome(reason, "").success)}
    codes |= {Shortfall(setting, "").code for setting in get_args(get_type_hints(Shortfall)["setting"])}
    beside_a_message = {
        "app": [r'(?:Notice|Alarm)\(\s*"(\w+)"(?: if .* else "(\w+)")?', r'RegularClock\.of\(.*"(\w+)"\)'],
        "analysis": [r'Notice\(\s*"(\w+)"', r'RegularClock\.of\(.*"(\w+)"\)'],
        "drivers": [r'_notes\["(\w+)"\]'],
        "tracking": [r'(?:yield \(?\s*|warnings\.append\(\()"(\w+)",'],
    }
    for folder, patterns in beside_a_message.items():
        source = "\n".join(file.read_text(encoding="utf-8") for file in (ROOT / folder).rglob("*.py"))
        codes |= {code for each in patterns for found in re.finditer(each, source) for code in found.groups() if code}
    return set(map(str, codes))


def test_the_manual_explains_every_code_and_no_other():
    page = (ROOT / "docs" / "trust.md").read_text(encoding="utf-8").partition("## Warnings")[2]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", page, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == codes_in_the_source()
