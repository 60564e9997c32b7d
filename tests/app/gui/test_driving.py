import wave

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import rheotrap as rt
from rheotrap.analysis import Fluid
from rheotrap.app.files.recording import read_header
from rheotrap.app.measurement.status import State

pytestmark = pytest.mark.own_process


def click_at(user, place):
    image = user.window.instrument.viewer.image
    QTest.mouseClick(image, Qt.MouseButton.LeftButton, pos=image.on_screen(*place).toPoint())


def test_a_drive_is_designed_from_an_estimate_and_rehearsed(open_window, tmp_path):
    user = open_window(fluid=Fluid.kelvin_voigt(0.005, 0.3), rate=500)
    user.step(4)
    user.click(user.steps.measure.design)
    assert "designed from an estimate" in user.banners
    user.choose(user.steps.measure.options.rule, "Duration")
    user.type(user.steps.measure.options.limits["duration"], "8s")
    user.click(user.window.toolbar.start)
    user.settle()
    assert not user.result.is_gel
    assert "activity" not in user.answer.remark.text()

    user.click(user.steps.measure.design)
    dialog = user.dialog()
    user.until(lambda: dialog.plan)
    assert "Full scale" in dialog.outcome.text()
    user.click(dialog.yes)
    (saving,) = (other for other in user.dialogs if other is not dialog)
    saving.selectFile(str(tmp_path / "drive.wav"))
    saving.accept()
    user.until(lambda: "Saved" in user.banners)
    with wave.open(str(tmp_path / "drive.wav")) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(dialog.plan.waveform.period)
    user.click(dialog.rehearse)
    user.settle()

    # As on a rig, where nobody marks the stuck bead for you.
    user.step(2)
    chooser, place = user.steps.trap.reference, user.state.camera.reference
    user.click(chooser.clear)
    user.click(chooser.choose)
    user.settle()
    user.until(lambda: user.state.status.state is State.PREVIEW)
    image = user.window.instrument.viewer.image
    user.until(lambda: image.preview and image.preview.roi.width == 320 and len(image.preview.beads) == 2)
    click_at(user, place)
    assert chooser.choose.text().startswith("At ")
    user.click(user.window.toolbar.start)
    user.settle()
    assert read_header(user.state.status.outcome.path).reference
    assert user.value("storage_modulus") == pytest.approx(0.3, rel=0.15)
    assert user.value("stiffness_x") == pytest.approx(4e-6, rel=0.15)
    assert "No activity" in user.answer.remark.text()
    assert user.plot("Activity").y.label == "Effective energy"
    with pytest.raises(AssertionError, match="when you review the run"):
        user.plot("Spectrum")


def test_a_reference_bead_is_clicked_in_a_video(open_window, tmp_path):
    video = rt.simulate(tmp_path / "v.npy", duration=0.6, reference_bead=True, camera_wander="50nm")
    rt.analyze(video, rate=1000, pixel_size="100nm", radius="1um", bead_at=(40, 104), keep=True)
    user = open_window(video)
    user.until(lambda: user.state.review.analysis and user.state.player.replay)
    user.click(user.steps.review.more)
    user.until(lambda: user.steps.review.reference_at.choose.height() > 10)
    user.click(user.steps.review.reference_at.choose)
    user.until(lambda: user.state.preview and user.state.preview.index == 0)
    click_at(user, (44, 165))
    user.until(lambda: user.state.review.analysis)
    assert user.state.review.dataset.trajectory.drive.mover == "reference"
    user.click(user.steps.review.keep)
    user.settle()
    with pytest.warns(UserWarning, match="reference at"):
        assert rt.analyze(video).parameters == user.result.parameters
