import shutil
from dataclasses import replace

from rheotrap.app.files.series import Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.opening import Overrides

KNOWN = Overrides(radius=1e-6, temperature=295.15, model="newtonian")


def test_missing_curves_are_computed_when_they_are_first_shown(open_window, write_table, tmp_path):
    series = Series(tmp_path / "day")
    for name, seconds in (("a.csv", 3), ("gone.csv", 2)):
        path = offline.add_to_series(offline.analyse_file(write_table(name, (2e-3, seconds)), KNOWN), series, "water")
    path.unlink()
    user = open_window(series.folder)
    view = user.window.series
    user.until(lambda: view.moduli.plot and view.msd.plot)
    user.settle()
    assert "gone.csv is not drawn" in user.banners
    assert "curves are missing: gone.csv" in view.caption.text()


def test_a_rheometers_data_stay_with_their_file_and_go_with_it_into_the_series(open_window, write_table, tmp_path):
    first = write_table("first.csv", (2e-3, 2))
    offline.keep(offline.analyse_file(first, KNOWN))
    (tmp_path / "sweep.csv").write_text("omega_rad_s,loss_pa\n" + "".join(f"{w},{w * 2e-3}\n" for w in range(1, 9)))
    user = open_window(first)
    user.until(lambda: user.state.review.analysis)
    user.press("Ctrl+R")
    user.give_path(tmp_path / "sweep.csv")
    user.until(lambda: user.state.readings.rheometer)
    user.add_to_series()
    user.until(lambda: user.state.series.sample.rheometer)
    user.drop(other := shutil.copy(first, tmp_path / "other.csv"))
    user.until(lambda: user.state.readings.title == other.name)
    assert user.state.readings.rheometer is None


def test_real_files_are_asked_for_their_sample_and_stay_apart_from_simulated_runs(open_window, write_table):
    user = open_window()
    for name, viscosity, sample in (("water.csv", 1e-3, None), ("thick.csv", 5e-3, "glycerol")):
        user.drop(write_table(name, (viscosity, 2)))
        user.until(lambda name=name: user.state.review.analysis and user.state.readings.title == name)
        user.settle()
        user.add_to_series(sample)
    user.window.close()

    user = open_window()
    user.settle()
    measured = Series(user.state.series.folder)
    assert measured.name.startswith("measured")
    user.state.runs.options = replace(user.state.runs.options, duration=1.0)
    user.press("F5")
    user.settle()
    assert [run.sample for run in measured.runs] == ["water", "glycerol"]
    assert [run.sample for run in user.state.series.contents.runs] == ["Sample 1"]
