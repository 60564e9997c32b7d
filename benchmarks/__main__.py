"""Run studies and put their results on the benchmark page."""

import argparse
import importlib
import inspect
import os
import platform
import re
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
STUDIES = sorted(path.stem.removeprefix("study_") for path in Path(__file__).parent.glob("study_*.py"))


def section(name):
    study = importlib.import_module(f"benchmarks.study_{name}")
    title, _, method = inspect.cleandoc(study.__doc__).partition("\n\n")
    lines = []
    for row in study.run():
        outcome = "" if row.met is None else "met" if row.met else "**missed**"
        lines.append(f"| {row.case} | {row.measured} | {row.target} | {outcome} |")
        print(lines[-1], flush=True)
    machine = f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
    table = "\n".join(["| case | measured | target | |", "| --- | --- | --- | --- |", *lines])
    return f"## {title.rstrip('.')}\n\n{method}\n\n`python -m benchmarks {name}` ({machine})\n\n{table}\n"


def publish(name, text):
    head, *sections = re.split(r"\n(?=## )", PAGE.read_text(encoding="utf-8"))
    index = next((i for i, old in enumerate(sections) if f"`python -m benchmarks {name}`" in old), len(sections))
    sections[index : index + 1] = [text]
    PAGE.write_text("\n".join([head, *sections]), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"default: all of {', '.join(STUDIES)}")
    parser.add_argument("--dry", action="store_true", help="print the results and leave the page alone")
    arguments = parser.parse_args()
    for study in arguments.studies or STUDIES:
        text = section(study)
        if not arguments.dry:
            publish(study, text)
