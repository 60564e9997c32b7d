import numpy as np
import pandas as pd
import pytest

import rheotrap as rt
from rheotrap.analysis import Drive, Mover, Trajectory
from rheotrap.app.errors import InputError
from rheotrap.app.files.tables import TableOptions, preview, read_beads

COUNT = 400
TIMES = np.arange(COUNT) / 500
X, Y, OTHER = np.random.default_rng(0).normal(0, 30, (3, COUNT))
WAVE = 900 * np.sin(40 * TIMES) + 5000
BEAD = {"t_s": TIMES, "x_nm": X, "y_nm": Y}


@pytest.fixture
def read(tmp_path):
    def reading(table, **options):
        pd.DataFrame(table).to_csv(tmp_path / "t.csv", index=False)
        (bead,) = read_beads(tmp_path / "t.csv", TableOptions(**options))
        return bead

    return reading


def assert_drive(trajectory, mover, x=WAVE, y=0 * WAVE):
    assert trajectory.drive.mover == mover
    np.testing.assert_allclose(trajectory.drive.positions * 1e9, np.column_stack([x, y]), atol=1e-6)


@pytest.mark.parametrize(
    ("heading", "size", "mover"),
    [
        ("stage_x_nm", 1, "stage"),
        ("Stage X (µm)", 1e3, "stage"),
        ("X piezo [mm]", 1e6, "stage"),
        ("StagePosition/m", 1e9, "stage"),
        ("TRAP_X_NM", 1, "trap"),
        ("Trap position x in um", 1e3, "trap"),
        ("reference_x_px", 80, "reference"),
        ("ref bead x (nm)", 1, "reference"),
    ],
)
def test_a_drive_is_known_by_its_heading_and_is_no_bead(read, heading, size, mover):
    trajectory = read({heading: WAVE / size} | BEAD, pixel_size=80e-9).trajectory
    np.testing.assert_allclose(trajectory.positions * 1e9, np.column_stack([X, Y]))
    assert_drive(trajectory, mover)


@pytest.mark.parametrize("more", [{"stage_x_um": 12.5}, {"stage": TIMES // 0.1}, {"Trap X (pN)": OTHER}])
def test_other_columns_of_such_names_are_no_drive(read, more):
    assert read(BEAD | more).trajectory.drive is None


def test_a_drive_is_not_overlooked_unless_it_is_skipped(read, tmp_path):
    table = BEAD | {"stage_y_nm": WAVE}
    for columns in ("t,x,y", "x=x_nm,y=3,t=1"):
        assert_drive(read(table, columns=columns).trajectory, "stage", 0 * WAVE, WAVE)
    assert preview(tmp_path / "t.csv").roles == ("t", "x", "y", "stage_y")
    for columns in ("t,x,y,_", "x=x_nm,y=3,t=1,_=stage_y_nm", "t,x"):
        assert read(table, columns=columns).trajectory.drive is None
    assert_drive(read(BEAD | {"AI0": WAVE}, columns="t,x,y,trap_x_nm").trajectory, "trap")
    unnamed = {"t_s": TIMES, "x": X / 50, "y": Y / 50, "stage_x_um": WAVE / 1e3}
    assert_drive(read(unnamed, unit="px", pixel_size=50e-9).trajectory, "stage")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (BEAD | {"stage_x_nm": WAVE, "trap_y_nm": WAVE}, "Both its stage and its trap move"),
        (BEAD | {"stage_x_V": WAVE}, "has no unit"),
        (BEAD | {"Stage X (V)": WAVE}, "no unit of length"),
        (BEAD | {"stage_x_nm": WAVE, "piezo_x_nm": WAVE}, "More than one column"),
        ({"t_s": TIMES, "stage_x_nm": WAVE}, "names an axis"),
    ],
)
def test_a_drive_that_cannot_be_used_is_refused(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


def test_of_several_movers_the_telling_one_is_used(read):
    stage = BEAD | {"stage_x_nm": WAVE}
    assert_drive(read(stage | {"trap_x_nm": OTHER / 100}).trajectory, "stage")
    assert_drive(read(stage | {"reference_x_nm": WAVE + OTHER}).trajectory, "reference", WAVE + OTHER)
    often_lost = read(stage | {"reference_x_nm": np.where(TIMES < 0.3, WAVE, np.nan)})
    assert_drive(often_lost.trajectory, "stage")
    assert [warning.code for warning in often_lost.warnings] == ["reference_unused"]


def test_a_drive_stays_in_step_through_gaps_repeats_and_padding(read):
    table = pd.DataFrame(BEAD | {"stage_x_nm": WAVE})
    table.iloc[200, 1:] = table.iloc[199, 1:]
    spoiled = pd.concat([table[:50], table[60:300], table[299:]])
    expected = np.column_stack([WAVE, 0 * WAVE])
    expected[[*range(50, 60), 200]] = np.nan
    assert_drive(read(spoiled, rate=500).trajectory, "stage", *expected.T)
    padded = pd.DataFrame(BEAD | {"stage_x_nm": WAVE}).loc[np.arange(2 * COUNT) // 2].assign(t_s=np.arange(800) / 1e3)
    assert_drive(read(padded).trajectory, "stage")


def test_python_takes_a_drive_in_every_form(tmp_path):
    drive = Drive(Mover.TRAP, np.column_stack([WAVE, 0 * WAVE]) / 1e9)
    data = rt.load(Trajectory(np.column_stack([X, Y]) / 1e9, 500, drive))
    array = rt.load(np.column_stack([X, Y, WAVE]), rate=500, columns="x_nm,y_nm,trap_x_nm")
    np.savez(tmp_path / "t.npz", **BEAD, trap_x_nm=WAVE)
    for loaded in (data, array, rt.load(data.to_frame()), rt.load(tmp_path / "t.npz")):
        assert_drive(loaded.trajectory, "trap")
