import pytest

from tsdesk.data.import_options import ImportOptions
from tsdesk.importers.reader import load_panel


@pytest.mark.parametrize("header", ["Item,Month,Sales", "Month,Item,Sales"])
@pytest.mark.parametrize(
    ("prefix", "start", "stop"),
    [
        ("i", 0, 3000),
        ("II", 1001, 1100),
        ("x", 900, 1200),
        ("F", 2500, 2700),
        ("P", 1000, 1300),
        ("P", 1, 300),
        ("A", 1990, 2030),
    ],
)
def test_codes_that_resemble_periods_are_series_keys(write_lines, header, prefix, start, stop):
    codes = [f"{prefix}{number}" for number in range(start, stop)]
    template = header.replace("Item", "{0}").replace("Month", "2024-{1:02}").replace("Sales", "{2}")
    rows = [template.format(code, month, index + month) for index, code in enumerate(codes) for month in range(1, 7)]
    source = load_panel(write_lines(header, *rows), ImportOptions())
    assert (source.key_names, set(source.keys)) == (("Item",), {(code,) for code in codes})
    data = source.build_series((codes[10],))
    assert (data.span, data.frame["Sales"].tolist()) == ("2024-01 to 2024-06", [11, 12, 13, 14, 15, 16])


@pytest.mark.parametrize(
    ("labels", "expected_span"),
    [
        ([f"{quarter}/{year}" for year in (2019, 2020) for quarter in ("I", "II", "III", "IV")], "2019 Q1 to 2020 Q4"),
        ([f"{quarter}{year}" for year in (2019, 2020) for quarter in ("I", "II", "III", "IV")], "2019 Q1 to 2020 Q4"),
        ([f"Y{year}" for year in range(1990, 2000)], "1990 to 1999"),
    ],
)
def test_prefixed_period_labels_are_still_periods(read_lines, labels, expected_span):
    assert (
        read_lines("Period,Sales", *(f"{label},{10 + index}" for index, label in enumerate(labels))).span
        == expected_span
    )
