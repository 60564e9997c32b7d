"""Files as each released format version wrote them. They are never written again: every release has to open them."""

import shutil
from pathlib import Path

import pytest

from rheotrap.app.files.amendments import read_amendments
from rheotrap.app.files.profiles import ProfileStore
from rheotrap.app.files.recording import read_recording
from rheotrap.app.files.series import Series


def test_version_1_opens_whole(tmp_path):
    folder = Path(shutil.copytree(Path(__file__).parent / "stored" / "version-1", tmp_path / "series"))
    recording = read_recording(folder / "run.h5")
    assert recording.track.rows["x"][:2] == pytest.approx([31.47051991, 31.42375932])
    assert (len(recording.trajectory()), recording.finish) == (300, "duration")
    assert recording.header.labels["notes"] == "first bead"
    assert recording.result.parameters["viscosity"].value == pytest.approx(9.116960e-4)

    amendments = read_amendments(folder / "run.h5")
    assert (amendments.notes, amendments.overrides.radius) == ("checked", 1.1e-6)

    series = Series(folder)
    assert [(sample.name, sample.concentration) for sample in series.samples] == [("water", 0.5)]
    assert [(run.path, run.bead, run.result) for run in series.runs] == [(folder / "run.h5", 1, recording.result)]

    profile = ProfileStore(folder / "profiles").load("bench")
    assert (profile.objective, profile.pixel_size, profile.calibrated()[0].noise) == ("100x", 1e-7, 1e-9)
