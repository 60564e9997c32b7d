import h5py
import numpy as np
import openpyxl
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from rheotrap.app.errors import InputError, MissingInput
from rheotrap.app.files.tables import preview
from tests.app.files.tables.samples import METRES, NANOMETRES, TIMES, check, clean, read, saved, without

MATRIX = np.column_stack([TIMES, NANOMETRES])
NAMED = dict(zip(("t_s", "x_nm", "y_nm"), MATRIX.T, strict=True))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def tdms(path):
    with TdmsWriter(path) as writer:
        for part in np.split(NANOMETRES, 2):
            properties = {"wf_increment": 0.004, "unit_string": "nm"}
            writer.write_segment(
                [ChannelObject("Trap", n, v.copy(), properties) for n, v in zip("XY", part.T, strict=True)]
            )
    return path


def test_a_workbook_with_a_title_notes_and_empty_sheets(tmp_path):
    rows = [[None, *row] for row in [["Run 7"], [], list(NAMED), *MATRIX.tolist()]]
    rows[10][2], rows[11][2] = None, str(rows[11][2]).replace(".", ",")
    check(read(workbook(tmp_path / "a.xlsx", notes=[["rate", 250]], data=rows, empty=[])), without(7))


def test_two_sheets_of_data_are_asked_about(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", One=[["Data1(mu)"], *MATRIX[:, 1:2].tolist()], Two=[list(NAMED), *MATRIX.tolist()]
    )
    with pytest.raises(MissingInput, match="'One', 'Two'"):
        read(path)
    check(read(path, sheet="one", rate=250), 1e3 * METRES[:, :1])
    assert (preview(path).sheets, preview(path).sheet) == (("One", "Two"), "One")


def test_text_named_as_a_workbook(tmp_path):
    check(read(saved(tmp_path, clean().replace(",", "\t"), "Results.xls")))


@pytest.mark.parametrize("variables", [NAMED | {"rate": 250, "note": "water"}, {"run": NAMED}])
def test_matlab_vectors(tmp_path, variables):
    savemat(tmp_path / "a.mat", variables)
    check(read(tmp_path / "a.mat"))


def test_matlab_matrices(tmp_path):
    savemat(tmp_path / "a.mat", {"tall": MATRIX, "wide": MATRIX.T, "row": MATRIX[None, :, 1]})
    with pytest.raises(MissingInput, match="choice of"):
        read(tmp_path / "a.mat")
    for name in ("tall", "wide"):
        check(read(tmp_path / "a.mat", sheet=name, columns="t,x,y", unit="nm"))
    check(read(tmp_path / "a.mat", sheet="row", unit="nm", rate=250), METRES[:, :1])


def test_matlab_7_3(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.update({name: values[None] for name, values in NAMED.items()})
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    check(read(tmp_path / "a.mat"))


def test_numpy(tmp_path):
    np.save(tmp_path / "matrix.npy", MATRIX)
    check(read(tmp_path / "matrix.npy", columns="t,x,y", unit="nm"))
    np.save(tmp_path / "records.npy", np.rec.fromarrays(MATRIX.T, names=list(NAMED)))
    check(read(tmp_path / "records.npy"))
    np.savez(tmp_path / "named.npz", **NAMED)
    check(read(tmp_path / "named.npz"))


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], object))
    with pytest.raises(InputError, match="NumPy array of numbers"):
        read(tmp_path / "a.npy")


def test_tdms_gives_its_rate_and_unit(tmp_path):
    check(read(tdms(tmp_path / "a.tdms")))


def test_tdms_cut_short(tmp_path):
    path = tdms(tmp_path / "a.tdms")
    path.write_bytes(path.read_bytes()[:-20])
    check(read(path), without([57, 58, 59]), codes=["cut_short"])


@pytest.mark.parametrize("suffix", ["xlsx", "mat", "npy", "npz", "h5", "tdms"])
def test_other_bytes_get_one_line(tmp_path, suffix):
    with pytest.raises(InputError, match=rf"^a\.{suffix}: It cannot be read as [^\n]*$"):
        read(saved(tmp_path, clean(), f"a.{suffix}"))
