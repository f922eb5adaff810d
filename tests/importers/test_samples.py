"""Synthetic files in the layouts of statistics offices, banks and companies."""

import json
from pathlib import Path

import msgspec
import pytest

import tsdesk
from tsdesk.data.panel_data import PanelData
from tsdesk.importers.reader import load_panel_from_mapping
from tsdesk.importers.reloading import reload_source

SAMPLE_DIRECTORY = Path(__file__).parents[1] / "data" / "import"
EXPECTED = json.loads((SAMPLE_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
READABLE_NAMES = [name for name, expected in EXPECTED.items() if "ask" not in expected]


def get_sample_options(name):
    return {option: value for option, value in EXPECTED[name].get("choices", {}).items() if option != "less_than_one"}


@pytest.mark.parametrize("name", READABLE_NAMES)
def test_sample_matches_expected_series(name):
    expected, data = EXPECTED[name], tsdesk.read(SAMPLE_DIRECTORY / name, **get_sample_options(name))
    assert (str(data.frequency), len(data.frame)) == (expected["frequency"], expected["rows"])
    assert data.frame.index[0].isoformat().startswith(expected["start"][:19])
    assert data.frame.index[-1].isoformat().startswith(expected["end"][:19])
    column = data.frame["Value" if "Value" in data.frame else " ".join(expected["column"].split())]
    values = column.dropna()
    assert column.isna().sum() == expected["missing"]
    assert (values.iloc[0], values.iloc[-1], values.sum()) == pytest.approx(
        (expected["first"], expected["last"], expected["sum"])
    )


@pytest.mark.parametrize("name", READABLE_NAMES)
def test_saved_options_reproduce_the_import(name):
    source = msgspec.msgpack.decode(
        msgspec.msgpack.encode(load_panel_from_mapping(SAMPLE_DIRECTORY / name, get_sample_options(name))),
        type=PanelData,
    )
    result = reload_source(
        source, load_panel_from_mapping(SAMPLE_DIRECTORY / name, msgspec.structs.asdict(source.choices))
    )
    assert (result.source.build_dataset(), result.main.changes.values) == (source.build_dataset(), {})
    assert result.main.changes.notes == ()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ask_day_first_or_month_first.csv", "day or the month.*date_order.*1 December 2023.*12 January 2023"),
        ("ask_duplicate_timestamps.csv", "2022-03 and 2023-04 each appear more than once.*aggregate"),
        ("ask_no_time_column.csv", "No column of dates.*start and frequency"),
        ("ask_thousands_or_decimal_comma.tsv", "comma in 4,797.*option decimal"),
        ("refuse_empty_file.csv", "is empty"),
        ("refuse_formulas_without_saved_values.xlsx", r"Revenue \(B2:B37\) holds formulas"),
        ("company_transactions_to_add_up.csv", "transactions.*option frequency"),
        ("company_long_format_store_and_product.csv", "6 series, told apart by Store and Product.*option key"),
    ],
)
def test_error_names_its_cause_and_option(name, message):
    with pytest.raises(tsdesk.Error, match=message):
        tsdesk.read(SAMPLE_DIRECTORY / name)


@pytest.mark.parametrize(
    ("name", "import_options", "span", "first"),
    [
        ("ask_day_first_or_month_first.csv", {"date_order": "dmy"}, "2023-01 to 2023-12", 184),
        ("ask_day_first_or_month_first.csv", {"date_order": "mdy"}, "2023-01-01 to 2023-01-12", 184),
        ("ask_duplicate_timestamps.csv", {"aggregate": "last"}, "2021-01 to 2023-12", 6637),
        ("ask_no_time_column.csv", {"start": "2010 Q2", "frequency": "quarterly"}, "2010 Q2 to 2022 Q1", 1969),
        ("ask_thousands_or_decimal_comma.tsv", {"decimal": "."}, "2021-01 to 2023-12", 4797),
        ("ask_thousands_or_decimal_comma.tsv", {"decimal": ","}, "2021-01 to 2023-12", 4.797),
        ("ons_years_quarters_months_stacked.csv", {"frequency": "yearly"}, "2012 to 2023", 88.8),
    ],
)
def test_option_resolves_the_ambiguity(name, import_options, span, first):
    data = tsdesk.read(SAMPLE_DIRECTORY / name, **import_options)
    assert (data.span, data.frame.iloc[0, 0]) == (span, first)
