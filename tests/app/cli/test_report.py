from rheotrap.analysis import Fluid
from rheotrap.app.files.amendments import amend
from rheotrap.app.files.series import Series
from rheotrap.app.results.series import Amount, Sample
from tests.app.sample_files import BEAD, JEFFREYS, command, pdf_text, write_table


def test_a_run(capsys, tmp_path):
    table = write_table(tmp_path / "run.csv", fluid=JEFFREYS, seconds=30)
    arguments = ("report", table, *BEAD, "--height", "20um", "-o", tmp_path / "run.pdf")
    assert command(capsys, *arguments).code == 0
    assert command(capsys, *arguments).refused("already exists")
    text = pdf_text(tmp_path / "run.pdf")
    for words in ("Jeffreys fluid", "Relaxation time", "radius 1 µm", "Faxén", "Storage and loss", "Allan deviation"):
        assert words in text
    assert "calibrated stiffness" not in text


def test_a_series_with_odd_names_a_rejected_run_and_a_lost_file(capsys, tmp_path):
    series = Series(tmp_path / "day")
    for number, name in enumerate(["=1+1", "<b>$x_$"]):
        series.set_sample(Sample(name, {"Concentration": Amount(number, "%")}))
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
