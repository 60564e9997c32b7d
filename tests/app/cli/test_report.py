import re

import rheotrap as rt
from rheotrap.analysis import Fluid
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.profiles import RigProfile
from rheotrap.app.files.series import Series
from rheotrap.app.measurement import offline
from rheotrap.app.measurement.series_editing import SeriesEditor
from rheotrap.app.results.series import Amount
from rheotrap.app.results.water_check import check_water
from tests.app.sample_files import BEAD, JEFFREYS, command, pdf_text, write_table


def test_a_run(capsys, tmp_path):
    table = write_table(tmp_path / "run.csv", fluid=JEFFREYS, seconds=30)
    arguments = ("report", table, *BEAD, "--height", "20um", "-o", tmp_path / "run.pdf")
    assert command(capsys, *arguments).code == 0
    assert command(capsys, *arguments).refused("already exists")
    text = pdf_text(tmp_path / "run.pdf")
    for words in ("Jeffreys fluid", "Relaxation time", "radius 1 µm", "Faxén", "Storage and loss", "Allan deviation"):
        assert words in text
    for words in ("doi:10.1038/s41598-021-81094-x", "includes any elastic plateau", "come from the posterior"):
        assert words in text
    assert "calibrated stiffness" not in text
    assert "simulated" not in text.lower()


def test_a_series_states_its_rig_its_calibration_and_that_it_is_simulated(capsys, tmp_path):
    water = rt.analyze(rt.simulate(duration=30))
    rig = RigProfile("bench", objective="60× water", bead="silica", laser_power=0.02, conditions=water.conditions)
    rig = rig.with_water(check_water(water))
    series = Series(tmp_path / "day")
    for bead in range(1, 5):
        path = series.next_path("gel", bead).with_suffix(".csv")
        series.add_run(rt.simulate(path, viscosity=5e-3, plateau_modulus=2, duration=4, seed=bead), "gel", bead, None)
    amend(path, notes="A very long note. " * 2000)
    offline.write_report([series.folder], tmp_path / "day.pdf", offline.Overrides(profile=rig), jobs=1)
    pages = re.split(r"· page \d+", pdf_text(tmp_path / "day.pdf"))[:-1]
    assert len(pages) <= 5
    for words in ("These data are simulated", "Figure 1", "gel (n = 4)", "Plateau modulus"):
        assert words in pages[0]
    for words in ("objective was 60× water", "(silica)", "20 mW", "Pass: the viscosity is", "gave a Kelvin-Voigt gel"):
        assert words in " ".join(pages)
    assert all("Power spectrum" in page for page in pages if "gel, bead" in page)


def test_a_series_with_odd_names_a_rejected_run_and_a_lost_file(capsys, tmp_path):
    series = Series(tmp_path / "day")
    for number, name in enumerate(["=1+1", "<b>$x_$"]):
        SeriesEditor(series).describe(name, variables={"Concentration": Amount(number, "%")})
        path = series.next_path(name, 1).with_suffix(".csv")
        series.add_run(write_table(path, fluid=Fluid(1e-3 * (number + 1)), seconds=3), name, 1, None)
    amend(path, rejected="a $bubble$")
    series.add_run(series.folder / "gone.h5", "=1+1", 2, None)
    ran = command(capsys, "report", series.folder, *BEAD, "-o", tmp_path / "day.pdf")
    assert ran.refused("gone.h5")
    text = pdf_text(tmp_path / "day.pdf")
    for words in ("=1+1, bead 1", "<b>$x_$, bead 1 (rejected)", "a $bubble$", "Not analysed: gone.h5", "Concentration"):
        assert words in text


def test_no_report_of_nothing(capsys, tmp_path):
    assert command(capsys, "report", tmp_path / "gone.h5", "-o", tmp_path / "out.pdf").refused("gone.h5")
    assert list(tmp_path.iterdir()) == []


def test_figures_as_files(capsys, tmp_path):
    table = write_table(tmp_path / "run.csv", seconds=3)
    assert command(capsys, "analyze", table, "--changes", "--figures", tmp_path / "figures").code == 0
    names = {path.name for path in (tmp_path / "figures").iterdir()}
    assert names >= {
        f"run_{name}.svg" for name in ("trace", "histogram", "msd", "acf", "spectrum", "allan", "timeline")
    }
