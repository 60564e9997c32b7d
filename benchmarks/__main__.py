"""Run studies and put their results on the benchmark page, each as soon as it ends."""

import argparse
import compileall
import datetime
import importlib
import importlib.metadata
import inspect
import os
import platform
import re
import subprocess
import sys
import time
import traceback
from pathlib import Path

from benchmarks.page import Section, publish, row_line

FOLDER = Path(__file__).parent
STUDIES = sorted(path.stem.removeprefix("study_") for path in FOLDER.glob("study_*.py"))


def git(*words):
    return subprocess.run(["git", *words], cwd=FOLDER.parent, capture_output=True, text=True, check=True).stdout.strip()


def code_measured():
    try:
        edited = git("status", "--porcelain", "--", "*.py")
        return f"commit {git('rev-parse', '--short', 'HEAD')}" + " with edits" * bool(edited)
    except (OSError, subprocess.CalledProcessError):
        return f"version {importlib.metadata.version('rheotrap')}"


def measure(name):
    measured = f"{datetime.date.today()} at {code_measured()}"
    study = importlib.import_module(f"benchmarks.study_{name}")
    title, _, method = inspect.cleandoc(study.__doc__).format_map(vars(study)).partition("\n\n")
    rows = []
    for row in study.run():
        rows.append(row)
        print(row_line(row), flush=True)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    return Section(name, title.rstrip("."), " ".join(method.split()), measured, machine, tuple(rows))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"default: all of {', '.join(STUDIES)}")
    parser.add_argument("--dry", action="store_true", help="print the results and leave the page alone")
    arguments, failed = parser.parse_args(), []
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"there is no study called {', '.join(sorted(unknown))}")
    # pip does this for a wheel and for every peer, but not for a clone.
    compileall.compile_dir(FOLDER.parent, rx=re.compile(r"[/\\](\.venv[^/\\]*|tests)[/\\]"), quiet=2)
    for name in arguments.studies or STUDIES:
        start, used = time.monotonic(), sum(os.times()[:4])
        try:
            section = measure(name)
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        if not arguments.dry:
            publish(section)
        print(f"{name}: {time.monotonic() - start:.0f} s, {sum(os.times()[:4]) - used:.0f} s of CPU", flush=True)
    return f"These studies failed, and their sections are unchanged: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
