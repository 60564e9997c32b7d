from rheotrap.fake_hardware import Fault


def test_the_check_names_a_fault_and_saves_a_bug_report_and_a_run_can_follow(open_window, tmp_path):
    user = open_window(faults=(Fault("flicker", 0.0),))
    user.state.checks.duration = 1.0
    user.step(1)
    user.click(user.steps.set_up.check)
    dialog = user.dialog()
    assert "flicker" in dialog.headline.text()
    user.click(dialog.yes)
    user.window.commands.bug_report.trigger()
    user.give_path(tmp_path / "bug.txt")
    assert "fault: Flicker" in (tmp_path / "bug.txt").read_text(encoding="utf-8")

    user.state.checks.duration = 600.0
    user.click(user.steps.set_up.check)
    user.until(lambda: user.state.tasks.shown and user.state.tasks.shown[0].fraction)
    user.click(user.window.status.cancel)
    user.until(lambda: not user.state.tasks.running)
    assert not user.dialogs
    user.press("F5")
    user.settle()
    assert user.value()


def test_a_rate_that_cannot_be_met_is_said_before_a_run_and_a_pixel_size_knows_its_binning(open_window):
    user = open_window()
    user.step(1)
    user.until(lambda: user.state.camera.binning)
    user.type(user.steps.set_up.fields["pixel_size"], "100")
    assert user.state.rig.profile.pixel_binning == 1
    user.state.rig.change(rate=1000.0, exposure=3e-3)
    user.state.camera.apply_settings()
    user.until(lambda: "The exposure is too long" in user.banners)


def test_the_simulator_is_not_taken_for_a_real_camera_when_its_address_has_capitals(open_window):
    state = open_window().state
    state.rig.choose_camera("Sim", "Sim")
    assert state.rig.is_simulated
    assert state.series.folder.name.startswith("simulated")
