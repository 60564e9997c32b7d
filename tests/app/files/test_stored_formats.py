"""Files as each released format version wrote them. They are never written again: every release has to open them."""

import dataclasses
import json
import shutil
from pathlib import Path

import h5py
import pytest

from rheotrap.analysis import Conditions, Correction, Estimate, Notice, Result
from rheotrap.app.files.amendments import read_amendments
from rheotrap.app.files.profiles import ProfileStore
from rheotrap.app.files.recording import read_recording
from rheotrap.app.files.series import Series
from rheotrap.app.results import stored

VERSION_1 = Path(__file__).parent / "stored" / "version-1"
RESULT_1 = json.loads((VERSION_1 / "series.json").read_text())["runs"][0]["result"]
FOR_DRAWING = {"fluid", "axes", "posterior"}


def test_version_1_opens_whole(tmp_path):
    folder = Path(shutil.copytree(VERSION_1, tmp_path / "series"))
    recording = read_recording(folder / "run.h5")
    assert recording.track.rows["x"][:2] == pytest.approx([31.47051991, 31.42375932])
    assert (len(recording.trajectory()), recording.finish) == (300, "duration")
    assert recording.header.labels["notes"] == "first bead"
    assert recording.result.parameters["viscosity"].value == pytest.approx(9.116960e-4)

    amendments = read_amendments(folder / "run.h5")
    assert (amendments.notes, amendments.overrides.radius) == ("checked", 1.1e-6)

    series = Series(folder)
    assert [(sample.name, str(sample.concentration)) for sample in series.samples] == [("water", "0.5 % w/w")]
    assert [(run.path, run.bead, run.result) for run in series.runs] == [(folder / "run.h5", 1, recording.result)]

    profile = ProfileStore(folder / "profiles").load("bench")
    assert (profile.objective, profile.pixel_size, profile.calibrated()[0].noise) == ("100x", 1e-7, 1e-9)


def test_a_result_of_version_1_keeps_every_number():
    again = json.loads(json.dumps(stored.store_result(stored.restore_result(RESULT_1))))
    assert again["conditions"].items() >= RESULT_1["conditions"].items()
    assert all(again[name] == RESULT_1[name] for name in RESULT_1.keys() - FOR_DRAWING - {"conditions"})


def test_no_field_is_left_out_of_the_stored_form_by_oversight():
    plain = stored.store_result(stored.restore_result(RESULT_1))
    parts = {Result: plain, Conditions: plain["conditions"], Estimate: plain["parameters"]["viscosity"]}
    for kind, part in parts.items():
        assert {field.name for field in dataclasses.fields(kind)} - FOR_DRAWING <= part.keys()


def test_what_this_release_does_not_know_passes_through():
    result = stored.restore_result(
        RESULT_1
        | {"model": "glass", "another_field": 1, "warnings": [{"code": "new", "message": "New.", "more": 2}]}
        | {"corrections": [{"code": "newer", "size": "Infinity", "unit": "", "message": ""}]}
        | {"parameters": {"yield_stress": {"value": 2, "low": 1, "high": None, "unit": "Pa", "systematic": None}}}
    )
    assert (result.model, result.parameters) == ("glass", {"yield_stress": Estimate(2, 1, None, "Pa")})
    assert (result.warnings, result.corrections) == ((Notice("new", "New."),), (Correction("newer", 1e999, "", ""),))


def test_migrations_run_in_order_and_once(monkeypatch):
    steps = [lambda old: old | {"rate": old["rate"] + 1}, lambda old: old | {"rate": old["rate"] * 2}]
    monkeypatch.setattr(stored, "MIGRATIONS", steps)
    assert stored.restore_result(stored.store_result(stored.restore_result(RESULT_1))).rate == 2002
    assert stored.restore_result(RESULT_1 | {"version": 2}).rate == 2000
    assert stored.restore_result(RESULT_1 | {"version": 4}) is None


@pytest.mark.parametrize("result", [{"parameters": 3}, "text", RESULT_1 | {"rate": "fast"}])
def test_an_unreadable_result_does_not_hide_the_warnings(tmp_path, result):
    path = shutil.copy(VERSION_1 / "run.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        ending = json.loads(file.pop("ending")[()])
        file["ending"] = json.dumps(ending | {"result": result, "warnings": [{"code": "gain", "message": "Low."}]})
    recording = read_recording(path)
    assert (recording.result, recording.warnings) == (None, (Notice("gain", "Low."),))
