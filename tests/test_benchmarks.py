"""The rule that judges a figure, and the page that the studies write."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.harness import Row, together
from benchmarks.page import PAGE, Section, publish
from benchmarks.sampling import NOTHING, Figure, folded, judged, resampled, rms, share


def of_200(held):
    return share(np.arange(200) < held)


def section(study, *rows):
    return Section(study, study.title(), "How it was done.", "2027-01-04 at commit abc", "2 cores", rows)


@pytest.mark.parametrize(
    ("held", "met", "near"),
    [(184, True, False), (196, True, False), (183, False, True), (197, False, True), (160, False, False)],
)
def test_a_target_is_met_only_by_the_figure_itself(held, met, near):
    row = judged("", "", "", of_200(held).between(0.92, 0.98))
    assert (row.met, row.near) == (met, near)


def test_neither_a_missing_figure_nor_one_on_a_strict_limit_is_met():
    assert not judged("", "", "", NOTHING.at_least(0.9)).met
    assert not judged("", "", "", of_200(4).below(0.02)).met
    assert not judged("", "", "", of_200(179).at_least(0.9), Figure(2.0).at_most(1)).near
    assert not together("", [Row("", "", "", True), Row("", "", "", False)]).met


def test_sampling_errors_agree_with_theory():
    assert of_200(190).error == pytest.approx(math.sqrt(0.95 * 0.05 / 200), rel=0.02)
    assert of_200(200).error > 0
    errors = np.random.default_rng(0).standard_normal(400)
    assert resampled(rms, errors).error == pytest.approx(1 / math.sqrt(800), rel=0.2)


def test_folding_shows_the_worst_and_hides_no_miss_or_refusal(tmp_path):
    cases = {"a": 195, "b": 182, "c": 179, "d": 177, "e": 100}
    rows = [judged(name, str(held), "≥ 90%", of_200(held).at_least(0.9)) for name, held in cases.items()]
    rows.append(judged("f", "200", "≥ 90%", of_200(200).at_least(0.9), valued=0.5))
    rows = list(folded("kind", rows))
    assert [row.measured for row in rows] == ["the worst is *b*: 182", "the worst is *d*: 177", "100", "200"]
    (page := tmp_path / "page.md").write_text("# Page\n")
    publish(section("one", *rows), page)
    assert "| [one](#one) | 3 of 6 | 2 | kind: e |" in page.read_text(encoding="utf-8")


def test_studies_that_end_together_keep_all_sections_and_the_summary_follows(tmp_path):
    (page := tmp_path / "page.md").write_text("# Page\n\n## By hand\n\nKept.\n")
    row = Row("|G*|", "old figure", "≥ 2×", False, headline=True)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: publish(section(f"study{n}", row), page), range(8)))
    publish(section("study3", replace(row, measured="new figure", met=True)), page)
    glance, rest = page.read_text(encoding="utf-8").split("## By hand\n\nKept.\n")
    for part in (glance, rest):
        assert (part.count("old figure"), part.count("new figure"), part.count(r"\|G*\|") >= 8) == (7, 1, True)
    assert "Of all 8 cases with a target, 7 miss it" in glance


def test_the_real_page_has_the_summary_of_its_own_rows(tmp_path):
    text = PAGE.read_text(encoding="utf-8")
    (page := tmp_path / "page.md").write_text(text, encoding="utf-8")
    publish(next(filter(None, (Section.read("## " + part) for part in text.split("\n## ")))), page)
    assert page.read_text(encoding="utf-8") == text
