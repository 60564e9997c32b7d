"""The benchmark page. Each study owns a section, and the summary at the top is made from the sections' rows."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from benchmarks.harness import Row
from benchmarks.sampling import cases_in

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
SUMMARY = "## At a glance"
OUTCOMES = {
    (None, False): "",
    (True, False): "met",
    (False, False): "**missed**",
    (False, True): "missed, within sampling error",
}
NAMED_MISSES = 2


def line_of(*cells):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def row_line(row):
    case = f"**{row.case}**" if row.headline else row.case
    return line_of(case, row.measured, row.target, OUTCOMES[row.met, row.near])


def row_from(line):
    case, measured, target, outcome = (cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1])
    met, near = next(key for key, words in OUTCOMES.items() if words == outcome)
    headline = case.startswith("**")
    return Row(case[2:-2] if headline else case, measured, target, met, near, headline)


def table(heading, lines):
    return "\n".join([line_of(*heading), line_of(*["---"] * len(heading)), *lines])


@dataclass(frozen=True)
class Section:
    study: str
    title: str
    method: str
    measured: str
    """When, and on which code."""
    machine: str
    rows: tuple[Row, ...]

    @classmethod
    def read(cls, text):
        """None for a section that no study wrote."""
        stamp = r"`python -m benchmarks (\w+)`, measured on ([^\n]+?) \(([^\n]+)\)\."
        if not (found := re.fullmatch(rf"## ([^\n]+)\n\n(.*?)\n\n{stamp}\n\n(.*)", text, re.DOTALL)):
            return None
        title, method, study, measured, machine, rows = found.groups()
        return cls(study, title, method, measured, machine, tuple(map(row_from, rows.splitlines()[2:])))

    def __str__(self):
        stamp = f"`python -m benchmarks {self.study}`, measured on {self.measured} ({self.machine})."
        rows = table(("case", "measured", "target", "outcome"), map(row_line, self.rows))
        return f"## {self.title}\n\n{self.method}\n\n{stamp}\n\n{rows}\n"

    @property
    def link(self):
        anchor = re.sub(r"[^\w\- ]", "", self.title.lower()).replace(" ", "-")
        return f"[{self.study.replace('_', ' ')}](#{anchor})"


def count(rows):
    return sum(map(cases_in, rows))


def miss_line(section):
    judged = [row for row in section.rows if row.met is not None]
    clear = [row.case for row in judged if not row.met and not row.near]
    named = "; ".join(clear[:NAMED_MISSES]) + (f"; and {more} more" if (more := len(clear[NAMED_MISSES:])) else "")
    missed, near = count(row for row in judged if not row.met), count(row for row in judged if row.near)
    return line_of(section.link, f"{missed} of {count(judged)}", str(near), named)


def summary(sections):
    headlines = [
        line_of(row.case, row.measured, row.target, OUTCOMES[row.met, row.near], f"{section.link}, {section.measured}")
        for section in sections
        for row in section.rows
        if row.headline
    ]
    judged = [row for section in sections for row in section.rows if row.met is not None]
    misses = [miss_line(section) for section in sections if any(row.met is False for row in section.rows)]
    parts = (
        SUMMARY,
        table(("headline", "measured", "target", "outcome", "study"), headlines),
        f"Of all {count(judged)} cases with a target, {count(row for row in judged if not row.met)} miss it:",
        table(("study", "missed", "of those, within sampling error", "clearly missed"), misses),
    )
    return "\n\n".join(parts) + "\n"


def publish(new, page=PAGE):
    """Put one section on the page. Other processes wait, and an interruption leaves the page as it was."""
    with FileLock(Path(tempfile.gettempdir()) / "rheotrap-benchmarks.lock", timeout=60):
        head, *texts = re.split(r"\n(?=## )", page.read_text(encoding="utf-8"))
        parts = [Section.read(text) or text for text in texts if not text.startswith(SUMMARY)]
        studies = [part.study if isinstance(part, Section) else None for part in parts]
        index = studies.index(new.study) if new.study in studies else len(parts)
        parts[index : index + 1] = [new]
        glance = summary([part for part in parts if isinstance(part, Section)])
        draft = page.with_suffix(".draft")
        draft.write_text("\n".join([head, glance, *map(str, parts)]), encoding="utf-8", newline="\n")
        draft.replace(page)
