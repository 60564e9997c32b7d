"""Tables as other programs write them."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from rheotrap.app.errors import InputError, MissingInput
from rheotrap.app.files.tables import TableOptions, read_beads
from tests.app.files.tables.samples import COUNT, METRES, NANOMETRES, TIMES, check, clean, lines, read, saved, without

NUMBERS, ONES = np.arange(1, COUNT + 1), [1] * COUNT
X, Y = NANOMETRES.T


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_encodings(tmp_path, encoding, separator):
    text = "Probe 3 – 22 °C\n" + clean("t (s),x (µm),y (µm)").replace(",", separator)
    (tmp_path / "a.txt").write_text(text, encoding=encoding, newline="\r\n")
    check(read(tmp_path / "a.txt"), 1e3 * METRES)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        (" ,X,Y,Ch,Slice,Frame", (X, Y, ONES, ONES, NUMBERS)),
        (" ,X,Y,Slice,Frame", (X, Y, NUMBERS, ONES)),
        (" ,Label,XM,YM,BX,BY,Slice", ([f"a.tif:{n}" for n in NUMBERS], X, Y, ONES, ONES, NUMBERS)),
        (" ,X,Y,XM,YM,Slice", (ONES, ONES, X, Y, NUMBERS)),
        (" ,X,Y,XM,YM,Slice", (X.round(), Y.round(), X, Y, NUMBERS)),
        ("Nr,TID,PID,x,y", (ONES, NUMBERS, X, Y)),
        ("id,x,y", (X, Y)),
    ],
)
def test_imagej_results(tmp_path, header, columns):
    check(read(saved(tmp_path, [header, *lines(NUMBERS, *columns)]), unit="px", pixel_size=1e-9, rate=250))


def test_slices_and_frames_that_both_advance_are_asked_about(tmp_path):
    path = saved(tmp_path, ["x_nm,y_nm,Slice,Frame", *lines(X, Y, NUMBERS % 3, NUMBERS // 3)])
    with pytest.raises(MissingInput, match="More than one column is 'frame'"):
        read(path, rate=250)


def check_two_beads(path, **options):
    first, second = read_beads(path, TableOptions(**options))
    assert (first.name, second.name) == ("1", "2")
    check(first)
    check(second, 2 * METRES[:40])


def test_a_bead_column_named_id(tmp_path):
    rows = lines(TIMES, X, Y, ONES) + lines(TIMES, 2 * X, 2 * Y, [2] * COUNT)[:40]
    check_two_beads(saved(tmp_path, ["t_s,x_nm,y_nm,ID", *sorted(rows)]))


@pytest.mark.parametrize("title", ["mass A\n", "mass_A\n", ",masa B,\n"])
def test_tracker_counts_seconds(tmp_path, title):
    check(read(saved(tmp_path, title + clean("t,x,y")), unit="nm"))


@pytest.mark.parametrize("step", [0.004, 0.1, 4])
def test_times_without_a_unit_are_asked_about(tmp_path, step):
    path = saved(tmp_path, ["Run 7", "time,x_nm,y_nm", *lines(step * NUMBERS, X, Y)])
    with pytest.raises(MissingInput, match=f"{1 / step:g} Hz as seconds, and {1000 / step:,.7g} Hz as milliseconds"):
        read(path)
    check(read(path, rate=250))
    check(read(path, columns="t_ms,x,y"), rate=1000 / step)


@pytest.mark.parametrize("heading", ["r (nm)", "Radial position (nm)", "z_nm", "displacement (nm)", "data (nm)"])
def test_a_distance_is_no_axis(tmp_path, heading):
    path = saved(tmp_path, [f"t_s,{heading}", *lines(TIMES, np.hypot(X, Y))])
    with pytest.raises(MissingInput, match="names an axis"):
        read(path)


@pytest.mark.parametrize("heading", ["displacement (nm)", "data (nm)", "nm"])
@pytest.mark.parametrize("centre", [0, 3000])
def test_a_lone_position_is_x(tmp_path, heading, centre):
    check(read(saved(tmp_path, [f"t_s,{heading}", *lines(TIMES, X + centre)])), METRES[:, :1] + 1e-9 * centre)


def labview(x_columns, parts, restart=False, headers=True, mark=".", separator="\t"):
    spacer = [""] * (x_columns == "Multi")
    rows = [["LabVIEW Measurement", ""], ["Writer_Version", 2], ["X_Columns", x_columns], ["***End_of_Header***"], [""]]
    for part in parts:
        start = TIMES[part][0]
        segment = {"Samples": len(TIMES[part]), "Date": "2024/03/05", "Time": f"10:15:{7.25 + start:010.7f}"}
        segment |= {"Y_Unit_Label": "nm", "X_Dimension": "Time", "X0": 0.0 if restart else start, "Delta_X": "0.004000"}
        if headers or not start:
            rows += [[""], ["Channels", 2], *([key, cell, *spacer, cell, ""] for key, cell in segment.items())]
            rows += [["***End_of_Header***", ""], ["X_Value", "x", *["X_Value"] * len(spacer), "y", "Comment"]]
        for t, x, y in zip(TIMES[part] - start * restart, X[part], Y[part], strict=True):
            stamp = "" if x_columns == "No" else f"{t:.6f}"
            rows.append([stamp, x, *[stamp] * len(spacer), y, *['a "note'] * int(t == 0)])
    return [separator.join(map(str, row)).replace(".", mark) for row in rows]


@pytest.mark.parametrize("x_columns", ["No", "One", "Multi"])
@pytest.mark.parametrize("how", [{}, {"restart": True}, {"mark": ","}, {"separator": ","}])
def test_labview_segments_keep_their_gap(tmp_path, x_columns, how):
    text = labview(x_columns, [slice(20), slice(20, 35), slice(42, None)], **how)
    check(read(saved(tmp_path, text, "a.lvm")), without(slice(35, 42)))


@pytest.mark.parametrize("x_columns", ["No", "One"])
def test_labview_with_one_header(tmp_path, x_columns):
    check(read(saved(tmp_path, labview(x_columns, [slice(20), slice(20, None)], headers=False), "a.txt")))


@pytest.mark.parametrize("name", ["a.h5", "a.hdf", "a.nxs", "a.dat", "a"])
def test_hdf5_records_under_any_name(tmp_path, name):
    with h5py.File(tmp_path / name, "w") as file:
        file["run/bead"] = np.rec.fromarrays([TIMES, [b"ok"] * COUNT, X, Y], names=["t / s", "state", "x_nm", "y_nm"])
        file["settings"] = np.rec.fromarrays([[1.0, 2.0]], names=["gain"])
    check(read(tmp_path / name))


def test_hdf5_units_in_attributes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, values, unit in (("time", 1e3 * TIMES, "ms"), ("x", X, np.bytes_("nm")), ("y", Y, "nm")):
            file.create_dataset(name, data=values).attrs["units"] = unit
    check(read(tmp_path / "a.h5"))


def test_a_data_frame_in_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        group = file.create_group("tracks")
        group.attrs.update(pandas_type=b"frame", nblocks=2)
        group.update(axis0=[b"x_nm", b"y_nm", b"frame"], axis1=NUMBERS, block1_values=NUMBERS[:, None])
        group.update(block0_items=np.array([b"x_nm", b"y_nm"]), block0_values=NANOMETRES, block1_items=[b"frame"])
    check(read(tmp_path / "a.h5", rate=250))


def save_structs(path, elements, version):
    if version == 7:
        cells = np.array([tuple(e.values()) for e in elements], [(key, object) for key in elements[0]])
        return savemat(path, {"tracks": cells, "rate": 250})
    with h5py.File(path, "w", userblock_size=512) as file:
        group, store = file.create_group("tracks"), file.create_group("#refs#")
        group.attrs["MATLAB_class"] = np.bytes_("struct")
        for key in elements[0]:
            references = group.create_dataset(key, (len(elements), 1), h5py.ref_dtype)
            for index, element in enumerate(elements):
                value = element[key]
                text, empty = isinstance(value, str), not np.size(value)
                item = store.create_dataset(f"{key}{index}", data=[0, 0] if text or empty else np.atleast_2d(value).T)
                item.attrs.update({"MATLAB_class": np.bytes_("char" if text else "double")})
                item.attrs.update({"MATLAB_empty": 1} if empty else {})
                references[index, 0] = item.ref


@pytest.mark.parametrize("version", [7, 7.3])
def test_a_struct_for_each_bead(tmp_path, version):
    first = {"name": "left", "t_s": TIMES, "x": X, "y": Y, "radius": 1.0}
    second = {"name": "right", "t_s": TIMES[:40], "x": 2 * X[:40], "y": 2 * Y[:40], "radius": 1.0}
    save_structs(tmp_path / "a.mat", [first, second], version)
    check_two_beads(tmp_path / "a.mat", unit="nm")


@pytest.mark.parametrize("version", [7, 7.3])
def test_a_struct_for_each_frame(tmp_path, version):
    elements = [
        {"t_s": t, "x_nm": x, "y_nm": y, "Centroid": np.array([x, y])} for t, x, y in zip(TIMES, X, Y, strict=True)
    ]
    elements[9] |= dict.fromkeys(("x_nm", "y_nm", "Centroid"), np.empty(0))
    save_structs(tmp_path / "a.mat", elements, version)
    check(read(tmp_path / "a.mat"), without(9))
    check(read(tmp_path / "a.mat", columns="t=t_s,x=Centroid column 1,y=Centroid column 2", unit="nm"), without(9))


def test_a_cell_array_of_tracks(tmp_path):
    cells = np.empty(2, object)
    cells[:] = np.column_stack([TIMES, X, Y]), np.ones((40, 3))
    savemat(tmp_path / "a.mat", {"tracks": cells})
    check(read(tmp_path / "a.mat", sheet="tracks{1}", columns="t,x,y", unit="nm"))


@pytest.mark.parametrize(
    ("name", "named"), [("a.nd2", "Nikon ND2.*TIFF"), ("a.parquet", "Parquet.*text table"), ("a.xyz", "binary file")]
)
def test_a_binary_format_is_named(tmp_path, name, named):
    (tmp_path / name).write_bytes(b"\xda\xce\xbe\x0a\x20\0\0\0" + np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match=named):
        read(tmp_path / name)
