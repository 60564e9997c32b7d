import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rheotrap.analysis import Estimate
from rheotrap.app import units
from rheotrap.app.errors import InputError


@pytest.mark.parametrize(
    ("texts", "kind", "value"),
    [
        (["22C", "22 °C", "295.15K", "22degC", "22℃"], units.TEMPERATURE, 295.15),
        (["0.5K", "0.5C", "0.5"], units.TEMPERATURE_STEP, 0.5),
        (["1.4uN/m", "1.4 µN/m", "1.4μN/m", "1.4pN/um", "0.0014 pN/nm", "1.4e-6N/m"], units.STIFFNESS, 1.4e-6),
        (["1.5um", "1,5 um", "1500nm", "1.5 microns"], units.LENGTH, 1.5e-6),
        (["2mPa.s", "2 mPa s", "2mPa·s", "2mPas", "2cP", "0.002Pa*s"], units.VISCOSITY, 2e-3),
        (["1kHz", "1000", "1000 fps"], units.RATE, 1000),
        (["2min", "120", "120s"], units.DURATION, 120),
        (["5%", "5 %"], units.FRACTION, 0.05),
        (["0", "0ms"], units.TIME, 0),
    ],
)
def test_spellings(texts, kind, value):
    assert [units.parse(text, kind) for text in texts] == [value] * len(texts)


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        ("1.5", units.LENGTH, "needs a unit"),
        ("22", units.TEMPERATURE, "needs a unit"),
        ("0", units.TEMPERATURE, "needs a unit"),
        ("0.5", units.FRACTION, "needs a unit"),
        ("1ms", units.LENGTH, "not a unit of length"),
        ("1,000Hz", units.RATE, "comma"),
        ("nan", units.RATE, "number"),
        ("1e999Hz", units.RATE, "too large"),
        ("9**9**9m", units.LENGTH, "not a unit"),
    ],
)
def test_refusals_name_the_cause(text, kind, cause):
    with pytest.raises(InputError, match=cause):
        units.parse(text, kind)


@given(st.text("umnsKCPaN/*.% °", max_size=7), st.sampled_from([units.LENGTH, units.TEMPERATURE_STEP, units.RATE]))
def test_any_unit_gives_a_number_or_an_input_error(unit, kind):
    with contextlib.suppress(InputError):
        assert isinstance(units.parse(f"2{unit}", kind), float)


@given(
    st.floats(1e-10, 1e3),
    st.sampled_from([("m", units.LENGTH), ("s", units.TIME), ("N/m", units.STIFFNESS), ("Pa s", units.VISCOSITY)]),
)
def test_what_is_shown_can_be_typed_back(value, quantity):
    unit, kind = quantity
    assert units.parse(units.format_value(value, unit, 6), kind) == pytest.approx(value, rel=1e-5, abs=0)


def test_one_stiffness_or_two():
    assert units.parse_stiffness("1,4uN/m") == 1.4e-6
    assert units.parse_stiffness("1.4uN/m, 1.2uN/m") == (1.4e-6, 1.2e-6)


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.0213, 0.0185, 0.0241, "Pa s"), "21.3 mPa·s (18.5 to 24.1)"),
        (Estimate(1.23456, 1.2301, 1.2391, "Pa s"), "1.2346 Pa·s (1.2301 to 1.2391)"),
        (Estimate(1.2, 0.01, 912.0, "Pa s"), "1.2 Pa·s (0.01 to 910)"),
        (Estimate(0.5, 0.3, None, "s"), "500 ms (above 300)"),
        (Estimate(None, 40.2, None, "s"), "> 40 s"),
        (Estimate(None, None, 2e-7, "N/m"), "< 0.2 µN/m"),
        (Estimate(None, None, None, "s"), "not determined"),
    ],
)
def test_estimates(estimate, text):
    assert units.format_estimate(estimate) == text
