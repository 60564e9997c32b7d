import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rheotrap.app.errors import InputError, MissingInput
from rheotrap.app.files.tables import TableOptions, preview, read_beads, read_sections
from tests.app.files.tables.samples import METRES, NANOMETRES, TIMES, check, clean, lines, read, saved, without

TITLES = [
    "",
    "Run 7, water",
    "# 2024-01-02 10:00\n# x and y, in a trap",
    "Rate,1000\nTemperature,22.5\n",
    '"a ""b',
    "2024",
]


@settings(max_examples=150)
@given(
    separator=st.sampled_from([",", ";", "\t", " ", "   ", ", ", " ; ", "|"]),
    comma=st.booleans(),
    quotes=st.booleans(),
    title=st.sampled_from(TITLES),
    case=st.sampled_from([str, str.upper, str.title]),
    heading=st.sampled_from(["{}_{}", "{} ({})", "{} [{}]", "{}/{}", "{}({})"]),
    empty=st.sampled_from([None, "", "  ", "cells"]),
    trailing=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
    order=st.permutations(range(3)),
)
def test_resavings_give_the_same_positions(
    tmp_path_factory, separator, comma, quotes, title, case, heading, empty, trailing, newline, mark, order
):
    rows = [[case(heading.format(*pair)) for pair in (("t", "s"), ("x", "nm"), ("y", "nm"))]]
    rows += [
        [str(v).replace(".", "," if comma else ".") for v in row] for row in zip(TIMES, *NANOMETRES.T, strict=True)
    ]
    quote = '"' * (quotes or (comma and "," in separator))
    if quote and separator == " ; ":
        separator = ";"
    text = [separator.join(quote + row[i] + quote for i in order) + separator * trailing for row in rows]
    if empty is not None:
        for at in (len(text), 30, 1):
            text.insert(at, separator * 2 if empty == "cells" else empty)
    check(read(saved(tmp_path_factory.getbasetemp(), mark + "\n".join([title, *text]).replace("\n", newline))))


@pytest.mark.parametrize(
    ("header", "metres", "rate"),
    [
        ("Time (ms),X (µm),Y (μm)", 1e-6, 250e3),
        ("time in seconds,x in microns,y in micrometres", 1e-6, 250),
        ("TIME [SEC],POSITION X [MM],POSITION Y [MM]", 1e-3, 250),
        (r"t / s,x ($\mu$m),y (mu m)", 1e-6, 250),
        ("t.s,xPos_m,yPos_m", 1, 250),
        ("# t_s x_nm y_nm", 1e-9, 250),
        ("t,x,y\ns,nm,nm", 1e-9, 250),
        ("t,x,y\n[s],[nm],[nm]\nclock,left,up", 1e-9, 250),
    ],
)
def test_units_in_any_spelling(tmp_path, header, metres, rate):
    check(read(saved(tmp_path, clean(header))), NANOMETRES * metres, rate)


@pytest.mark.parametrize(
    ("header", "options", "option"),
    [
        ("", {}, "columns"),
        ("a,b,c", {}, "columns"),
        ("t_s,x,y", {}, "unit"),
        ("t_s,x (V),y (V)", {}, "unit"),
        ("t_s,x_px,y_px", {}, "pixel_size"),
        ("t (ticks),x_nm,y_nm", {}, "rate"),
        ("", {"columns": "_,x,y", "unit": "nm"}, "rate"),
        ("", {"columns": "x,t", "unit": "nm"}, "columns"),
        ("", {"columns": "t,x,y,_,bead", "unit": "nm"}, "columns"),
        ("", {"columns": "frame,x,y", "unit": "nm", "rate": 5}, "columns"),
        ("x_nm,y_nm", {"rate": 5}, "columns"),
    ],
)
def test_what_cannot_be_known_is_asked_for(tmp_path, header, options, option):
    with pytest.raises(MissingInput) as asked:
        read(saved(tmp_path, clean(header)), **options)
    assert asked.value.option == option


@pytest.mark.parametrize("columns", ["t,x,y", "t_s, X, Y", "x=2,y=Up,t=clock"])
def test_chosen_columns(tmp_path, columns):
    check(read(saved(tmp_path, clean("clock,left,up")), columns=columns, unit="nm"))


def test_options_overrule_the_file_with_a_warning(tmp_path):
    bead = read(saved(tmp_path, clean()), unit="um", rate=100)
    check(bead, 1e3 * METRES, 100, ["unit_mismatch", "rate_mismatch"])


@pytest.mark.parametrize("header", ["time,x_nm", "t (sec),x_nm"])
def test_times_that_may_be_frames_or_milliseconds_are_not_taken_for_seconds(tmp_path, header):
    with pytest.raises(MissingInput) as asked:
        read(saved(tmp_path, [header, *lines(range(60), NANOMETRES[:, 0])]))
    assert asked.value.option == "rate"


@pytest.mark.parametrize("header", ["x (nm)", ""])
def test_one_column_with_decimal_commas(tmp_path, header):
    path = saved(tmp_path, [header, *(str(x).replace(".", ",") for x in NANOMETRES[:, 0])])
    check(read(path, rate=250, unit="nm"), METRES[:, :1])


def test_two_columns_of_whole_numbers_are_not_one(tmp_path):
    whole = np.abs(1e4 * NANOMETRES).astype(int)
    check(read(saved(tmp_path, ["x_nm,y_nm", *lines(*whole.T)]), rate=250), 1e-9 * whole)
    check(read(saved(tmp_path, lines(*whole.T)), rate=250, columns="x,y", unit="nm"), 1e-9 * whole)


def test_a_matrix_of_one_row(tmp_path):
    check(read(saved(tmp_path, ",".join(map(str, NANOMETRES[:, 0]))), rate=250, unit="nm"), METRES[:, :1])


@pytest.mark.parametrize("cell", ["", "NaN", "#N/A", " NA ", "-", "inf"])
@pytest.mark.parametrize("row", [0, 20, 59])
def test_an_empty_cell_is_a_gap(tmp_path, cell, row):
    check(read(saved(tmp_path, clean().replace(f",{NANOMETRES[row, 0]},", f",{cell},"))), without(row))


def test_without_times_an_empty_row_is_a_gap(tmp_path):
    rows = lines(*NANOMETRES.T)
    rows[20] = ","
    check(read(saved(tmp_path, ["x_nm,y_nm", *rows, ",", ""]), rate=250), without(20), codes=["empty_rows"])


@pytest.mark.parametrize("row", [0, 1, 20, 55])
@pytest.mark.parametrize("cell", ["oops", '"1,234.5"', '"1,234"', "12 nm", "1,5"])
def test_a_cell_that_is_no_number_is_named(tmp_path, cell, row):
    with pytest.raises(InputError, match=rf"(?i)row {row + 1}\b|line {row + 2}\b"):
        read(saved(tmp_path, clean().replace(f",{NANOMETRES[row, 0]},", f",{cell},")))


def test_a_last_row_that_is_cut_short_is_left_out(tmp_path):
    check(read(saved(tmp_path, clean()[: clean().rindex("0.236") + 3])), METRES[:-1], codes=["cut_short"])


def test_spaced_names_end_at_their_units(tmp_path):
    check(read(saved(tmp_path, clean("Time (s),Position X (nm),Position Y (nm)").replace(",", " "))))


def test_a_footer_is_left_out(tmp_path):
    check(read(saved(tmp_path, clean() + "\nMean,0.3,0.1\nEnd of data\n")), codes=["footer"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"t_s,x_nm\n", "no numbers"),
        (b"some,words\nand,more\n", "no numbers"),
        (b"t_s,x_nm\n0,\n1,\n", "no positions"),
        (clean().replace(".", ",").encode(), "decimal mark"),
        (clean().replace("\n0.0,", "\nabout 0,").encode(), "'about 0' in data row 1"),
        ("\n".join(["t_s\tx_nm", *(f"{t}\t1 500.5" for t in TIMES)]).encode(), "thousands"),
        ((clean() * 2).encode(), "'t_s' in data row 61"),
        ((clean() + clean("")).encode(), "run backwards"),
        (clean().replace(f",{NANOMETRES[9, 0]},", ",,").replace(",", " ").encode(), "Line 11 has 2 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_get_one_line_with_the_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError) as refusal:
        read(tmp_path / "a.csv")
    assert re.fullmatch(rf"a\.csv: .*{cause}.*", str(refusal.value))


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.write(b"x_nm\n" + b"1.5\n" * 5000)
        file.truncate(500_000_000)
    with pytest.raises(InputError, match="limit of 50,000,000"):
        read(tmp_path / "a.csv", rate=10)
    (tmp_path / "a.csv").unlink()


PIECES = st.sampled_from(
    ["1", "2.5", "-3,1", "1e400", "x", "y_nm", "t", "frame", "bead", "nan", "(s)", *',,;\t "#\n\n\n\r']
)


@settings(max_examples=150)
@given(st.lists(PIECES, max_size=30).map("".join), st.sampled_from([None, "x", "t,x", "frame,x,bead"]), st.booleans())
def test_any_text_gives_a_table_or_a_reason(tmp_path_factory, text, columns, amid):
    path = saved(tmp_path_factory.getbasetemp(), clean()[:90] + text + clean()[90:200] if amid else text)
    for work in (
        preview,
        lambda path: read_sections(path, bool),
        lambda path: read_beads(path, TableOptions(columns, "nm", 10.0)),
    ):
        try:
            assert work(path) is not None
        except InputError as error:
            assert "\n" not in str(error)


def test_preview_shows_what_is_known(tmp_path):
    shown = preview(saved(tmp_path, clean("Time (s),X [µm],quality")))
    assert (shown.roles, shown.unit, len(shown.rows)) == (("t", "x", "_"), "um", 20)
    assert shown.rows[0] == ("0.0", *map(str, NANOMETRES[0]))
    assert preview(saved(tmp_path, clean(""))).roles == ("_", "_", "_")


@pytest.mark.parametrize(
    "header",
    ["Angular Frequency [rad/s];G' (Pa);|η*| / Pa·s", "Sweep 1\n\nAngular Frequency;G';|η*|\n[rad/s];[Pa];[Pa·s]"],
)
def test_named_columns(tmp_path, header):
    (columns,) = read_sections(
        saved(tmp_path, [header, "0,1;2;3", ";;", "1;4,5;6", "10;7;8"]), lambda line: "G'" in line
    )
    assert [(c.name, c.unit) for c in columns] == [("Angular Frequency", "rad/s"), ("G'", "Pa"), ("|η*|", "Pa·s")]
    assert columns[1].values.tolist() == [2, 4.5, 7]
