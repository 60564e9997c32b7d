import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.app.errors import InputError
from rheotrap.app.files.names import safe_stem
from rheotrap.app.files.output import check_new, new_file
from rheotrap.app.files.spreadsheet import write_csv


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), new_file(path, overwrite=True) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "out.csv"
    with pytest.raises(FileExistsError), new_file(path) as temporary:
        temporary.write_text("ours")
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_an_input_is_never_an_output(tmp_path):
    (tmp_path / "in.csv").touch()
    with pytest.raises(InputError, match="is an input"):
        check_new(tmp_path / "in.csv", overwrite=True, inputs=[tmp_path / "." / "in.csv"])


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(["=h"], [["=1+1"], [" @x"], [-1.5], ["a,b"]], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines() == ["'=h", "'=1+1", "' @x", "-1.5", '"a,b"']


@given(st.text() | st.sampled_from(["CON", "nul", "..", "C:\\x", "a" * 500]))
def test_any_text_gives_a_harmless_name(text):
    assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,40}", safe_stem(text))
    assert safe_stem(text) not in ("con", "nul")
