"""The rig, the settings and the calibrations of the runs, with each fact stated once."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ....analysis import Calibration
from ...results.analysed import Analysis
from ...results.codes import Label
from ...results.recipe import Origin
from ...results.wording import condition_facts, shortened

MOST_VALUES = 4
_OF_ONE_RUN = ("Recorded", "Sample", "Bead", "Tracks")
_ORIGINS = {Origin.FRAMES: "from the frames", Origin.PROFILE: "from the rig profile", Origin.FILE: "from the file"}
_ORIGINS |= dict.fromkeys((Origin.GIVEN, Origin.KEPT), "given by the user")


def _calibration(analysis: Analysis, which: Calibration, label: str) -> str:
    """Where the value comes from, and whether the result rests on it."""
    origin, story = analysis.recipe.origin(which), analysis.provenance.get(label)
    if getattr(analysis.result.conditions, which) is None or not analysis.result.conditions.has_trap:
        return "none"
    source = story if story and origin in (Origin.FILE, Origin.PROFILE) else _ORIGINS.get(origin, "of unknown origin")
    return source.rstrip(".") + ", but not used by the fit" * (which not in analysis.result.calibrations)


def _facts(analysis: Analysis) -> dict[str, str]:
    calibrations = {Label.STIFFNESS: Calibration.STIFFNESS, Label.NOISE: Calibration.NOISE}
    facts = {label: text for label, text in analysis.provenance.items() if text and label not in calibrations}
    facts |= dict(condition_facts(analysis.result.conditions, analysis.pixel_size))
    return facts | {label: _calibration(analysis, which, label) for label, which in calibrations.items()}


def set_up_facts(analyses: Sequence[Analysis]) -> list[tuple[str, str]]:
    """Where runs differ, each value comes with its number of runs."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for analysis in analyses:
        for label, text in _facts(analysis).items():
            if len(analyses) == 1 or label not in (*_OF_ONE_RUN, Label.SIMULATED, "Notes"):
                found[label][shortened(text, 400)] += 1
    rows, conditions = [], dict(condition_facts(analyses[0].result.conditions, analyses[0].pixel_size))
    for label, counts in found.items():
        texts = [
            text + f" ({count} run{'s' * (count > 1)})" * (count < len(analyses))
            for text, count in counts.most_common(MOST_VALUES)
        ]
        varies = len(counts) > MOST_VALUES and label in conditions
        rows.append(
            (label, "given with each run" if varies else "; ".join(texts + ["others"] * (len(counts) > MOST_VALUES)))
        )
    return rows


def own_facts(analyses: Sequence[Analysis]) -> list[list[str]]:
    """For each run, the settings in which it differs from some other."""
    facts = [dict(condition_facts(analysis.result.conditions, analysis.pixel_size)) for analysis in analyses]
    varying = {label for one in facts for label in one if one[label] != facts[0].get(label)}
    return [[f"{label.lower()} {text}" for label, text in one.items() if label in varying] for one in facts]
