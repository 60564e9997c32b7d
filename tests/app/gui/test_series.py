import shutil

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
    user.click(user.steps.review.add)
    user.until(lambda: user.state.series.sample.rheometer)
    user.drop(other := shutil.copy(first, tmp_path / "other.csv"))
    user.until(lambda: user.state.readings.title == other.name)
    assert user.state.readings.rheometer is None
