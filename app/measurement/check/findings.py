"""What a check is asked, and what it answers."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from ....drivers import SourceInfo
from ...units import format_value
from ..settings import Point

FILMING_SECONDS, LONGEST_FILMING = 15.0, 600.0


@dataclass(frozen=True)
class CheckSettings:
    folder: Path
    """Where runs will be saved."""
    duration: float = FILMING_SECONDS
    bead: Point | None = None
    roi_size: tuple[int, int] | None = (64, 64)


class Grade(StrEnum):
    GOOD = "good"
    FAULT = "fault"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Finding:
    topic: str
    grade: Grade
    measured: str
    cure: str = ""

    @classmethod
    def of(cls, topic: str, faulty: bool, measured: str, cure: str) -> "Finding":
        return cls(topic, Grade.FAULT, measured, cure) if faulty else cls(topic, Grade.GOOD, measured)

    @property
    def text(self) -> str:
        return f"{self.measured} {self.cure}".strip()

    @property
    def title(self) -> str:
        return self.topic.replace("_", " ").capitalize()


@dataclass(frozen=True)
class CheckReport:
    findings: tuple[Finding, ...]
    source: SourceInfo | None = None
    features: dict[str, bool | int | float | str] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self._topics(Grade.FAULT)

    @property
    def subject(self) -> str:
        if (source := self.source) is None:
            return "The camera could not be opened."
        facts = [source.name, f"{source.roi.width}×{source.roi.height} pixels of {source.bit_depth} bits"]
        facts += [f"binned {source.binning}×{source.binning}"] * (source.binning > 1)
        facts += [f"exposed for {format_value(source.exposure, 's')}"] if source.exposure else []
        return ", ".join(facts + [f"{source.shutter} shutter"] * bool(source.shutter))

    @property
    def headline(self) -> str:
        untested = f" Not tested: {self._topics(Grade.UNTESTED)}." if self._topics(Grade.UNTESTED) else ""
        return ("No fault was found." if self.passed else f"Needs attention: {self._topics(Grade.FAULT)}.") + untested

    def _topics(self, grade: Grade) -> str:
        return ", ".join(dict.fromkeys(each.title.lower() for each in self.findings if each.grade is grade))
