"""holidays() against the published dates."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

import tsdesk
from tsdesk.errors import Error
from tsdesk.formula.design import fit_design
from tsdesk.formula.parser import parse, parse_term
from tsdesk.ui.panels.spec.forms import CallForm


@pytest.fixture(scope="module")
def daily(series):
    return lambda start, row_count: series("D", start, y=np.random.default_rng(0).normal(size=row_count))


def list_marked_dates(column):
    return list(column.index[column != 0].strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("arguments", "day", "expected"),
    [
        ('"United Kingdom"', "2023-04-10", 1),  # Easter Monday: all but Scotland
        ('"United Kingdom"', "2023-08-28", 1),
        ('"United Kingdom"', "2023-08-07", 0),  # Scotland only
        ('"GB", "SCT"', "2023-04-10", 0),
        ('"Canada"', "2023-10-09", 1),  # Thanksgiving
        ('"Canada"', "2023-06-24", 0),  # Quebec only
    ],
)
def test_country_includes_days_that_most_regions_observe(daily, columns, arguments, day, expected):
    assert columns(f"y ~ holidays({arguments})", daily("2023", 365)).loc[day].item() == expected


@pytest.mark.parametrize(
    ("arguments", "start", "name", "expected"),
    [
        ('"AU", "VIC"', "2021", "Queen's Birthday", ["2021-06-14", "2022-06-13", "2023-06-12"]),
        ('"AU", "VIC"', "2022", "King's Birthday", ["2022-06-13", "2023-06-12", "2024-06-10"]),
        ('"NL"', "2012", "Queen's Day", ["2012-04-30", "2013-04-30", "2014-04-26"]),
    ],
)
def test_renamed_holiday_keeps_its_column(daily, columns, arguments, start, name, expected):
    frame = columns(f"y ~ holidays({arguments}, each = TRUE)", daily(start, 730), 1095)
    assert list_marked_dates(frame[f"holidays[{name}]"]) == expected


def test_rename_after_the_cached_years_keeps_its_column(daily, columns):
    frame = columns('y ~ holidays("AU", "VIC", each = TRUE)', daily("2005", 365), 365 * 20)
    assert list_marked_dates(frame["holidays[Queen's Birthday]"])[-2:] == ["2023-06-12", "2024-06-10"]


@pytest.mark.parametrize("start", ["2010", "2011"])
def test_date_with_two_holidays_counts_once(daily, columns, start):
    frame = columns('y ~ holidays("AU", "VIC", each = TRUE)', daily(start, 365), 730)
    assert frame.loc["2011-04-25"].sum() == frame.sum(axis=1).max() == 1  # Easter Monday and ANZAC Day


@pytest.mark.parametrize(("country", "last_year"), [("IN", 2035), ("GY", 2035), ("NZ", 2052), ("US", 2100)])
def test_forecast_past_the_calendar_is_refused(daily, country, last_year):
    model = tsdesk.fit(daily(str(last_year), 360), f'y ~ holidays("{country}")')
    assert len(model.forecast(5)) == 5
    with pytest.raises(Error) as caught:
        model.forecast(7)
    assert caught.value.code == "unsupported_year"


def test_history_before_the_calendar_is_refused(daily):
    with pytest.raises(Error, match="2001 to 2035"):
        fit_design(parse('y ~ holidays("India")'), daily("2000", 730), 730)
    assert fit_design(parse('y ~ holidays("NZ")'), daily("1990", 730), 730).columns


def test_working_weekends_have_their_own_column(daily, series, columns):
    days = ["2023-01-28", "2023-01-29", "2023-04-23", "2023-05-06", "2023-06-25", "2023-10-07", "2023-10-08"]
    assert list_marked_dates(columns('y ~ holidays("CN")', daily("2023", 365)).iloc[:, 1]) == days
    assert columns('y ~ I(2 * holidays("CN"))', daily("2023", 365)).shape[1] == 1
    assert columns('y ~ holidays("CN")', series("B", "2023", y=np.arange(200.0))).shape[1] == 1


def test_builder_asks_for_a_region_until_one_is_chosen(daily, qtbot):
    qtbot.addWidget(form := CallForm(parse_term('holidays("GB")'), parse("y ~ 1"), daily("2023", 10), None))
    form.show()
    assert form.call.prompts["region"].isVisible()
    qtbot.keyClick(form.call.fields["region"], Qt.Key.Key_Down)
    assert str(form.build_term()) == 'holidays("GB", "ENG")' and not form.call.prompts["region"].isVisible()
    qtbot.keyClicks(form.call.fields["country"], "China")
    assert str(form.build_term()) == 'holidays("CN")' and not form.call.prompts["region"].isVisible()
