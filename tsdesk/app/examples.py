"""The worked examples of the welcome page, each built as a project from a bundled file."""

import csv
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tsdesk.data.adjustments import Adjustments
from tsdesk.data.import_options import ImportOptions
from tsdesk.forecasting.scenario import FillRule, Scenario, get_period_keys
from tsdesk.project.document import ModelEntry, Project
from tsdesk.resources import get_resource_path


@dataclass(frozen=True)
class Example:
    """`guide` says what to look at. `manual_values` holds (scenario, column, values from the first future period)."""

    key: str
    title: str
    summary: str
    guide: str
    file_name: str
    horizon: int
    models: tuple[tuple[str, str], ...]
    scenarios: tuple[Scenario, ...] = (Scenario("Baseline"),)
    manual_values: tuple[tuple[str, str, tuple[float, ...]], ...] = ()
    known_future_predictors: tuple[str, ...] = ()

    @property
    def path(self) -> Path:
        return get_resource_path(f"examples/{self.file_name}")

    def read_preview_values(self) -> list[float]:
        """Return the response, which is each file's second column."""
        with self.path.open(encoding="utf-8", newline="") as file:
            return [float(row[1]) for row in list(csv.reader(file))[1:]]

    def build_project(self) -> Project:
        from tsdesk.importers.reader import load_panel

        # Without a path it stays out of the recent files, and no saved project points into the installation.
        source = replace(load_panel(self.path, ImportOptions()), path=None)
        adjustments = Adjustments(known=self.known_future_predictors)
        data = source.build_dataset(adjustments)
        future_keys = get_period_keys(data.get_periods(len(data.frame), len(data.frame) + self.horizon)).tolist()
        scenarios = {scenario.name: scenario for scenario in self.scenarios}
        for name, column, values in self.manual_values:
            scenarios[name] = scenarios[name].replace_cells(
                column, data.frequency, dict(zip(future_keys, values, strict=False))
            )
        models = tuple(ModelEntry(model_id, name, spec) for model_id, (name, spec) in enumerate(self.models, 1))
        return Project(source, adjustments, models, scenarios=tuple(scenarios.values()), horizon=self.horizon)


def _build_constant_scenario(name: str, **values: float) -> Scenario:
    return Scenario(name, tuple((column, FillRule("constant", value)) for column, value in values.items()))


_ECONOMY_TERMS = "Income + Production + Savings + Unemployment"
_WEATHER_TERMS = 'Temperature + I(Temperature^2) + (Day_Type == "Weekday")'

EXAMPLES = (
    Example(
        "consumption",
        "US consumption",
        "Regression on four predictors, with scenarios for growth and a downturn.",
        "Quarterly changes in US spending, in per cent. Type over a value under Scenarios: the forecast follows.",
        "us_change.csv",
        8,
        (
            ("Four predictors", f"TSLM(Consumption ~ {_ECONOMY_TERMS})"),
            ("Dynamic regression", f"ARIMA(Consumption ~ {_ECONOMY_TERMS} + PDQ(0, 0, 0))"),
            ("Income only", "ARIMA(Consumption ~ Income)"),
            ("Mean", "MEAN(Consumption)"),
        ),
        (
            _build_constant_scenario("Growth", Income=1.0, Production=0.8, Savings=0.5, Unemployment=-0.1),
            _build_constant_scenario("Downturn", Income=-1.0, Production=-1.5, Savings=-0.5, Unemployment=0.4),
        ),
    ),
    Example(
        "electricity",
        "Electricity demand",
        "Temperature and working days: what would a heat wave do?",
        "Daily demand in Victoria. Explore shows why temperature is squared: both heat and cold raise demand.",
        "vic_elec_daily.csv",
        14,
        (
            ("Dynamic regression", f"ARIMA(Demand ~ {_WEATHER_TERMS})"),
            ("Plain regression", f"TSLM(Demand ~ {_WEATHER_TERMS})"),
            ("Same day last week", "SNAIVE(Demand)"),
        ),
        (
            _build_constant_scenario("26 degrees", Temperature=26.0),
            _build_constant_scenario("Heat wave", Temperature=26.0),
        ),
        (("Heat wave", "Temperature", (26.0, 27.0, 29.0, 32.0, 37.0, 41.0, 43.0, 42.0, 36.0, 29.0)),),
        known_future_predictors=("Day_Type", "Holiday"),
    ),
    Example(
        "advertising",
        "TV advertising",
        "How long do adverts keep bringing in insurance quotes? Compare lags.",
        "Monthly insurance quotes and TV advertising. Ranked on the same rows, a lag of one month wins.",
        "insurance.csv",
        20,
        (
            ("No lag", "ARIMA(Quotes ~ TVadverts + pdq(d = 0))"),
            ("One lag", "ARIMA(Quotes ~ lag(TVadverts, 0:1) + pdq(d = 0))"),
            ("Two lags", "ARIMA(Quotes ~ lag(TVadverts, 0:2) + pdq(d = 0))"),
            ("Three lags", "ARIMA(Quotes ~ lag(TVadverts, 0:3) + pdq(d = 0))"),
        ),
        (
            _build_constant_scenario("Hold at 8", TVadverts=8.0),
            Scenario("Rise to 10", (("TVadverts", FillRule("ramp", 10.0, periods=6)),)),
        ),
        known_future_predictors=("TVadverts",),
    ),
    Example(
        "cafes",
        "Cafés and restaurants",
        "A seasonal pattern from Fourier terms, from a plain wave to every month.",
        "Monthly turnover in Australia. Step down the model table to see the seasonal pattern change with K.",
        "aus_cafe.csv",
        24,
        tuple((f"K = {k}", f"ARIMA(log(Turnover) ~ fourier(K = {k}) + PDQ(0, 0, 0))") for k in range(1, 7)),
    ),
    Example(
        "passengers",
        "Air passengers",
        "Trend and growing seasons: see what a log and ARIMA errors each add.",
        "Monthly airline passengers, in thousands. Select Straight trend, and Diagnostics says what it misses.",
        "air_passengers.csv",
        24,
        (
            ("Seasonal ARIMA", "ARIMA(log(Passengers))"),
            ("Curved log trend", "TSLM(log(Passengers) ~ trend(degree = 2) + season())"),
            ("Straight trend", "TSLM(Passengers ~ trend() + season())"),
            ("Same month last year", "SNAIVE(Passengers)"),
        ),
    ),
    Example(
        "share",
        "A share price",
        "Trading days with gaps, where the simplest forecast is hard to beat.",
        "Google's closing price in 2015. The straight trend looks sure of itself: check it under Backtest.",
        "google_2015.csv",
        20,
        (
            ("Last price", "NAIVE(Close)"),
            ("With drift", "RW(Close ~ drift())"),
            ("Automatic ARIMA", "ARIMA(Close)"),
            ("Straight trend", "TSLM(Close ~ trend())"),
        ),
    ),
)
