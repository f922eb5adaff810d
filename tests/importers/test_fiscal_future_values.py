import pandas as pd
import pytest

import tsdesk
from tests.importers.test_future_dates import SOURCES, align_rows

RETAIL_OPTIONS = {"fiscal_year_end": "Saturday nearest 31 January", "fiscal_year_name": "start"}


def read_periods(label_format, part_count, options):
    labels = [label_format.format(year, part) for year in (2021, 2022) for part in range(1, part_count + 1)]
    x = [row % 11 + 5.5 for row in range(len(labels))]
    return tsdesk.read(pd.DataFrame({"Date": labels, "y": [2 * value for value in x], "x": x}), **options)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("label_format", "part_count", "options", "future_labels", "expected_steps"),
    [
        ("Q{1} FY{0}", 4, {"fiscal_year_end": "January"}, ["Q2 FY23", "Q3 FY23"], [1, 2]),
        ("Q{1} FY{0}", 4, {"fiscal_year_end": "June"}, ["2022/23 Q1", "2022/23 Q4"], [0, 3]),
        ("Q{1} FY{0}", 4, {"fiscal_year_end": "June"}, ["2022-12-31", "2023-03-31"], [1, 2]),
        ("Q{1} FY{0}", 4, {"fiscal_year_end": "none"}, ["Q2 FY23", "Q3 FY23"], [1, 2]),
        ("{0} Q{1}", 4, {"fiscal_year_end": "June"}, ["2023 Q2", "2023 Q3"], [1, 2]),
        ("{0} P{1}", 13, {}, ["2023 P2", "2023 P3"], [1, 2]),
        ("{0} P{1}", 13, {}, ["2023 P12", "2023 P13"], [11, 12]),
        ("FY{0} P{1}", 12, RETAIL_OPTIONS, ["FY2023 P1", "FY2023 P2", "FY2023 P3"], [0, 1, 2]),
        ("FY{0} P{1}", 12, RETAIL_OPTIONS, ["2023-01-29", "2023-02-26", "2023-03-26"], [0, 1, 2]),
        ("FY{0} P{1}", 12, RETAIL_OPTIONS, ["2023-04", "2023-05"], [2, 3]),
        ("FY{0} W{1}", 52, RETAIL_OPTIONS, ["FY2023 W52", "FY2023 W53"], [51, 52]),
    ],
)
def test_future_values_align_with_fiscal_periods(
    source, label_format, part_count, options, future_labels, expected_steps
):
    data = read_periods(label_format, part_count, options)
    values = [7.5, 8.5, 9.5][: len(future_labels)]
    cells = align_rows(source, data, list(zip(future_labels, values, strict=True)))
    assert dict(cells) == dict(zip(expected_steps, values, strict=True))
