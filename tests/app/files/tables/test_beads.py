import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from rheotrap.app.errors import InputError, MissingInput
from rheotrap.app.files.tables import TableOptions, preview, read_beads
from tests.app.files.tables.samples import COUNT, METRES, NANOMETRES, TIMES, check, clean, lines, read, saved, without

FRAMES = np.arange(COUNT)


def test_rounded_times_after_the_position(tmp_path):
    x = np.random.default_rng(0).normal(0, 5e-8, 30_000)
    rows = [f"{value:.5g} {frame / 145:.5g}" for frame, value in enumerate(x)]
    bead = read(saved(tmp_path, ["", *rows]), columns="x,t", unit="m")
    check(bead, np.array([[float(f"{value:.5g}")] for value in x]), 145)


@pytest.mark.parametrize("clock", ["t_s", "frame", "both", "counter"])
def test_missing_rows_stay_gaps(tmp_path, clock):
    kept = np.delete(FRAMES, [7, 30, 31])
    columns = {"t_s": TIMES[kept], "frame": kept + 100 if clock != "counter" else np.arange(len(kept))}
    columns = {clock: columns[clock]} if clock in columns else columns
    path = saved(tmp_path, [",".join([*columns, "x_nm,y_nm"]), *lines(*columns.values(), *NANOMETRES[kept].T)])
    check(read(path, rate=250 if clock == "frame" else None), without([7, 30, 31]))


@pytest.mark.parametrize(
    ("heading", "cell", "rate"),
    [
        ("Elapsed (s)", lambda n: n / 250, None),
        ("since start [ms]", lambda n: 4 * n + 900, None),
        ("BlockID", lambda n: n + 70_000, 250),
        ("Timestamp", lambda n: f"2031-05-06T09:{(59_900 + 4 * n) // 60_000:02}:{(59.9 + n / 250) % 60:06.3f}Z", None),
        ("Uhrzeit", lambda n: f"12:30:{5 + n / 250:06.3f}", None),
    ],
)
def test_a_clock_under_any_heading_keeps_the_gaps(tmp_path, heading, cell, rate):
    kept = np.delete(FRAMES, [7, 30, 31])
    path = saved(tmp_path, [f"{heading},x_nm,y_nm", *lines(map(cell, kept.tolist()), *NANOMETRES[kept].T)])
    check(read(path, rate=rate), without([7, 30, 31]))


@pytest.mark.parametrize("numbers", [np.maximum(10 * FRAMES, 1), (FRAMES * 10 / 3).round().astype(int)])
def test_frames_that_advance_in_uneven_steps_are_no_lost_frames(tmp_path, numbers):
    path = saved(tmp_path, ["frame,x_nm,y_nm", *lines(numbers, *NANOMETRES.T)])
    with pytest.raises(MissingInput, match="steps of"):
        read(path, rate=2500)
    check(read(path, rate=250, rate_of_images=True))


@pytest.mark.parametrize("beads", [2, 3])
def test_beads_that_take_turns_without_times_are_not_read_as_one(tmp_path, beads):
    places = np.tile(np.arange(beads), 200)
    x = 4000 * places + np.random.default_rng(0).normal(0, 50, len(places))
    path = saved(tmp_path, ["label,x_nm", *lines(places, x)])
    with pytest.raises(MissingInput, match=f"take turns among {beads}"):
        read(path, rate=250)
    assert len(read_beads(path, TableOptions(columns="bead,x", rate=250))) == beads


def test_a_strong_vibration_is_no_second_bead(tmp_path):
    x = 100 * np.sin(np.pi / 2 * np.arange(400) + 1) + np.random.default_rng(0).normal(0, 5, 400)
    assert read(saved(tmp_path, ["x_nm", *lines(x)]), rate=200).trajectory.samples == 400


@pytest.mark.parametrize("step", [4, 10])
def test_frames_that_advance_in_steps_leave_a_rate_in_doubt(tmp_path, step):
    path = saved(tmp_path, ["frame,x_nm,y_nm", *lines(step * FRAMES + 3, *NANOMETRES.T)])
    with pytest.raises(MissingInput, match=f"steps of {step}.* 250 Hz") as asked:
        read(path, rate=250 * step)
    assert asked.value.option == "rate_of_images"
    check(read(path, rate=250, rate_of_images=True))


@pytest.mark.parametrize("rate", [None, 250, 1000])
def test_times_tell_what_the_rate_of_thinned_frames_counts(tmp_path, rate):
    check(read(saved(tmp_path, ["frame,t_s,x_nm,y_nm", *lines(4 * FRAMES, TIMES, *NANOMETRES.T)]), rate=rate))


@pytest.mark.parametrize(("heading", "scale"), [("t_s", 1), ("t_ms", 1000), ("t", 1000)])
def test_coarse_times_with_many_lost_frames_need_the_rate_and_then_keep_the_gaps(tmp_path, heading, scale):
    random = np.random.default_rng(0)
    frames = np.flatnonzero(random.random(4000) > 0.25)
    rows = lines(np.floor(frames / 13.3) / 100 * scale, random.normal(0, 50, len(frames)))
    path = saved(tmp_path, [f"{heading},x_nm", *rows])
    with pytest.raises(MissingInput, match=r"too coarse|no unit"):
        read(path)
    trajectory = read(path, rate=1330).trajectory
    assert (trajectory.rate, len(trajectory)) == (1330, pytest.approx(4000, abs=15))


def trapped(seed, rows, memory):
    return lfilter([45 * (1 - memory**2) ** 0.5], [1, -memory], np.random.default_rng(seed).normal(size=(rows, 2)), 0)


@pytest.mark.parametrize(("memory", "apart"), [(0.8, 3000), (0.99, 250), (0.3, 800)])
@pytest.mark.parametrize("beads", [2, 5])
def test_beads_written_one_below_the_other_are_not_read_as_one(tmp_path, memory, apart, beads):
    rows = np.vstack([trapped(bead, 700 + 300 * bead, memory) + np.array([0, bead * apart]) for bead in range(beads)])
    with pytest.raises(InputError, match=r"After 700 rows.*another bead"):
        read(saved(tmp_path, ["x_nm,y_nm", *lines(*rows.T)]), rate=500)


@pytest.mark.parametrize("length", [1, 60, 400])
def test_glitches_and_a_square_drive_are_no_second_bead(tmp_path, length):
    rows = trapped(0, 4000, 0.9) + 2000 * ((np.arange(4000) + 300) % 800 < length)[:, None]
    assert len(read(saved(tmp_path, ["x_nm,y_nm", *lines(*rows.T)]), rate=500).trajectory) == 4000


@pytest.mark.parametrize("clock", ["t_s", "frame"])
@pytest.mark.parametrize("order", ["repeated", "doubled", "reversed", "shuffled"])
def test_repeated_and_unsorted_rows(tmp_path, clock, order):
    rows = {
        "repeated": np.sort([*FRAMES, 0, 9, 9]),
        "doubled": FRAMES.repeat(2),
        "reversed": FRAMES[::-1],
        "shuffled": np.random.default_rng(0).permutation(COUNT),
    }[order]
    path = saved(tmp_path, [f"{clock},x_nm,y_nm", *lines(TIMES[rows] if clock == "t_s" else rows, *NANOMETRES[rows].T)])
    check(read(path, rate=250), codes=["repeated_rows"] * (len(rows) > COUNT))


def test_a_repeated_frame_becomes_a_gap(tmp_path):
    positions = NANOMETRES.copy()
    positions[[1, 40]] = positions[[0, 39]]
    bead = read(saved(tmp_path, lines(FRAMES, *positions.T)), columns="frame,x,y", unit="px", pixel_size=1e-9, rate=250)
    check(bead, without([1, 40]), codes=["repeated_frames"])
    assert bead.pixel_size == 1e-9


def test_coarse_positions_may_repeat(tmp_path):
    positions = np.random.default_rng(0).normal(0, 0.3, (2000, 2)).cumsum(axis=0).round()
    check(read(saved(tmp_path, ["x_nm,y_nm", *lines(*positions.T)]), rate=250), 1e-9 * positions)


@pytest.mark.parametrize("times", [TIMES, [""] * COUNT])
def test_our_own_track_table(tmp_path, times):
    rows = lines(FRAMES, times, *NANOMETRES.T, [0.9] * COUNT, [""] * COUNT)
    rows[:40] = lines(FRAMES[:40], times[:40], [""] * 40, [""] * 40, [0] * 40, ["lost"] * 40)
    path = saved(tmp_path, ["frame,t_s,x_px,y_px,quality,flags", *rows])
    check(read(path, pixel_size=1e-9, rate=None if times[1] else 250), without(slice(40)))


def test_tracker_export(tmp_path):
    rows = [row.replace(".", ",") for row in lines(TIMES, *NANOMETRES.T, *(2 * NANOMETRES.T), separator=";")]
    rows[0] = rows[0].rsplit(";", 2)[0]
    path = saved(tmp_path, "\r\n".join(["#multi:", ";mass A;;mass B;;", "t;x;y;x;y;", *rows]))
    first, second = read_beads(path, TableOptions(unit="nm"))
    assert (first.name, second.name) == preview(path).beads == ("mass A", "mass B")
    check(first)
    check(read(path, unit="nm", bead="MASS b", columns=",".join(preview(path).roles)), 2 * without(0))
    with pytest.raises(MissingInput, match="'mass A', 'mass B'"):
        read(path, unit="nm", bead="C")


def test_trackpy_export(tmp_path):
    long = pd.DataFrame({"y": NANOMETRES[:, 1], "x": NANOMETRES[:, 0], "mass": 9.0, "size": 2.0, "ecc": 0.1})
    long = long.assign(frame=FRAMES, particle=7)
    both = pd.concat([long[10:30].assign(particle=2), long]).sort_values("frame").set_index("frame", drop=False)
    both.to_csv(tmp_path / "a.csv")
    first, second = read_beads(tmp_path / "a.csv", TableOptions(rate=250, pixel_size=1e-9))
    assert [(bead.name, bead.first_frame) for bead in (first, second)] == [("7", 0), ("2", 10)]
    check(first)
    check(second, METRES[10:30])


def test_trackmate_export(tmp_path):
    header = [
        "LABEL,ID,TRACK_ID,QUALITY,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME,ELLIPSE_X0",
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame,Ellipse center x0",
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame,El. x0",
        ",,,(quality),(micron),(micron),(micron),(sec),,(micron)",
    ]
    rows = [f"ID{i},{i},0,5.5,{x},{y},0.0,{TIMES[i]},{i},0.1" for i, (x, y) in enumerate(NANOMETRES)]
    check(read(saved(tmp_path, [*header, *rows[::-1], "ID99,99,,1.0,3.0,4.0,0.0,0.0,0,0.1"])), 1e3 * METRES)


def test_beads_by_number_and_by_name(tmp_path):
    path = saved(tmp_path, ["t_s,x1_nm,x2_nm,y1_nm,y2_nm", *lines(TIMES, *(NANOMETRES.repeat(2, 1) * [1, 3, 1, 3]).T)])
    check(read(path, bead="2"), 3 * METRES)
    rows = [f"{row},{name}" for name in ("left #1", "right") for row in clean("").split()]
    check(read(saved(tmp_path, ["t_s,x_nm,y_nm,bead", *rows]), bead="left #1"))


@pytest.mark.parametrize("clock", ["t_s", "frame"])
def test_beads_that_are_not_told_apart_are_refused(tmp_path, clock):
    positions = np.stack([NANOMETRES, NANOMETRES + 5000], axis=1).reshape(-1, 2)
    rows = lines((TIMES if clock == "t_s" else FRAMES).repeat(2), *positions.T)
    with pytest.raises(MissingInput, match="several beads"):
        read(saved(tmp_path, [f"{clock},x_nm,y_nm", *rows]), rate=250)


def test_a_length_is_preferred_to_pixels(tmp_path):
    check(read(saved(tmp_path, ["t_s,x_px,y_px,x_nm,y_nm", *lines(TIMES, *NANOMETRES.T / 7, *NANOMETRES.T)])))


def test_a_wild_frame_number_takes_no_memory(tmp_path):
    with pytest.raises(InputError, match="spread over"):
        read(saved(tmp_path, ["frame,x_nm,y_nm", *lines([*FRAMES[:-1], 10**12], *NANOMETRES.T)]), rate=250)
