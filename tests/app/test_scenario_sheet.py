import pytest
from hypothesis import given
from hypothesis import strategies as st

import tsdesk
from tsdesk.app.scenario_paste import build_dated_table, paste_rows, split_clipboard_text
from tsdesk.app.scenario_sheet import CellBlock, extend_block
from tsdesk.forecasting.scenario_forecast import build_scenario_inputs
from tsdesk.importers.future.cells import parse_numbers
from tsdesk.models import registry

FIRST = CellBlock(("Income",), range(1))


@pytest.fixture(scope="module")
def future(dataset):
    return build_scenario_inputs(registry.fit(dataset("us_change"), "Consumption ~ Income + lag(Savings)"), 4)


@pytest.mark.parametrize(
    ("texts", "mark", "expected"),
    [
        (["1,234", "(5)", "−2", " 3 ", "1e3", "2k", "£1,000.50"], ".", [1234, -5, -2, 3, 1000, 2000, 1000.5]),
        (["1,234", "1.234", "1 234,5"], ",", [1.234, 1234, 1234.5]),
        (["1.234", "0.5"], ",", [1.234, 0.5]),
        (["0,125"], ".", [0.125]),
    ],
)
def test_formatted_numbers_are_parsed(texts, mark, expected):
    values, invalid_indices = parse_numbers(texts, mark)
    assert (values.tolist(), invalid_indices) == (expected, [])


@pytest.mark.parametrize("text", ["abc", "1o", "=A1*2", "1.2.3", "1e999", "2+2", "2020-01-05", "<5", "inf"])
def test_non_numeric_text_is_invalid(text):
    assert parse_numbers(["1", text], ".")[1] == [1]


@given(st.floats(-1e18, 1e18, allow_subnormal=False), st.sampled_from(".,"))
def test_a_copied_number_pastes_back(value, mark):
    assert parse_numbers([f"{value:.15g}".replace(".", mark)], mark)[0][0] == pytest.approx(value, rel=1e-14, abs=0)


@given(st.text('01,.-e\t\n\r" %\0Income', max_size=25))
def test_any_clipboard_text_is_pasted_or_raises_a_user_error(future, text):
    try:
        rows = split_clipboard_text(text)
        cells = {} if build_dated_table(future, rows, FIRST) else paste_rows(future, rows, FIRST, ".")
    except tsdesk.Error:
        return
    assert all(value is None or isinstance(value, float) for column in cells.values() for value in column.values())


def test_a_paste_repeats_to_fill_the_selection(future):
    block = CellBlock(("Income", "Savings"), range(4))
    assert paste_rows(future, [["1"], ["2"]], block, ".") == {name: {0: 1, 1: 2, 2: 1, 3: 2} for name in block.columns}
    assert paste_rows(future, split_clipboard_text("1\n\n3\n"), block, ".")["Income"] == {0: 1, 1: None, 2: 3}


def test_a_year_is_a_value_unless_there_is_no_column_for_it(future):
    assert build_dated_table(future, [["2020", "1"]], FIRST) is None
    assert build_dated_table(future, [["2020", "1", "2"]], FIRST).split() == [
        "Date",
        "Income",
        "Savings",
        "2020",
        "1",
        "2",
    ]


def test_filling_can_start_from_the_actual_rows_and_stops_at_the_needed_cells(future):
    cells = extend_block(future, CellBlock(("Savings",), range(-2, 0)), 4)
    assert cells == {"Savings": {0: 9.760286569, 1: -4.264616314, 2: 9.760286569}}


def test_paste_above_the_row_limit_raises_an_error():
    with pytest.raises(tsdesk.Error, match="at most 20,000 rows"):
        split_clipboard_text("1\n" * 30_000)
