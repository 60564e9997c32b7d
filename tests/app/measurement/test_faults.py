import numpy as np
import pytest

from rheotrap.app.files.recording import read_recording
from rheotrap.app.measurement.status import Finish
from rheotrap.fake_hardware import Fault
from tests.app.measurement.runs import assert_true_to_the_simulator, run


def test_faults_that_pass_leave_a_true_result(tmp_path):
    faults = (
        Fault("drop", 1, 1, size=0.3),
        Fault("stall", 2.5, 0.2),
        Fault("lose_bead", 3, 1),
        Fault("second_bead", 5, 1),
        Fault("defocus", 7, 1),
        Fault("stick", 9, 2),
        Fault("vibrate", 0),
        Fault("drift", 0),
    )
    outcome = run(tmp_path / "run.h5", *faults, duration=16)
    assert outcome.reason is Finish.DURATION
    assert outcome.result.model == "newtonian"
    assert_true_to_the_simulator(outcome.result)
    assert {"gaps", "line", "drift", "stuck"} <= {correction.code for correction in outcome.result.corrections}
    stored = read_recording(outcome.path)
    missing = np.isnan(stored.trajectory().positions[:, 0]).reshape(16, 1000).mean(axis=1)
    assert missing[1] == pytest.approx(0.3, abs=0.06)
    assert missing[[3, 5]].min() > 0.8
    assert missing[12:].max() == 0
    assert "drift" in {event.code for event in stored.events}


@pytest.mark.parametrize(
    ("kind", "reason", "words"),
    [
        ("stall", Finish.CAMERA, "no frame"),
        ("disconnect", Finish.CAMERA, "camera"),
        ("lose_bead", Finish.BEAD_LOST, "not in view"),
        ("second_bead", Finish.BEAD_LOST, "second bead"),
        ("stick", Finish.BEAD_STUCK, "stuck"),
    ],
)
def test_a_fault_for_good_ends_the_run_and_keeps_what_came_before(tmp_path, kind, reason, words):
    outcome = run(tmp_path / "run.h5", Fault(kind, 4), patience=1.0 if kind == "stall" else 5.0)
    assert (outcome.reason, outcome.success) == (reason, False)
    assert words in outcome.message
    assert_true_to_the_simulator(outcome.result)
    stored = read_recording(outcome.path)
    assert stored.finish == reason
    assert reason in {warning.code for warning in stored.warnings}
    assert len(stored.track) >= 3999


@pytest.mark.parametrize(("scene", "reason"), [("stuck", Finish.BEAD_STUCK), ("empty", Finish.BEAD_LOST)])
def test_a_duration_is_kept_but_is_no_success_without_a_trapped_bead(tmp_path, scene, reason):
    outcome = run(tmp_path / "run.h5", scene=scene, duration=2)
    assert outcome.reason is reason
    assert len(read_recording(outcome.path).track) == 2000


def test_a_run_that_the_disk_cannot_hold_is_refused(tmp_path):
    outcome = run(tmp_path / "run.h5", duration=1e12, save_video=True)
    assert (outcome.success, outcome.path) == (False, None)
    assert "room for" in outcome.message
    assert not list(tmp_path.iterdir())
