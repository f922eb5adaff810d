"""Text about a backtest, and the result of `tsdesk.backtest`."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tsdesk.evaluation.backtest import Backtest
from tsdesk.formatting import format_count, format_list

MEASURE_DESCRIPTIONS = {
    "ME": "Mean error: above zero where the forecasts were too low.",
    "RMSE": "Root mean squared error, in the response's units. Large misses count most.",
    "MAE": "Mean absolute error, in the response's units.",
    "MAPE": "Mean absolute error as a percentage of the actual value. It is withheld where a value is zero.",
    "MASE": "Mean absolute error, over that of repeating the last season in the fitted history.",
    "RMSSE": "Root mean squared error, over that of repeating the last season in the fitted history.",
}
COVERAGE_DESCRIPTION = "The share of actual values inside this interval. It should be near the interval's level."


@dataclass(frozen=True, repr=False)
class BacktestSummary:
    backtest: Backtest

    def __repr__(self) -> str:
        return f"{describe_backtest(self.backtest)}\n{self.frame}"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Each model's accuracy, lowest RMSE first. `note` gives the reason where a model is not scored."""
        backtest = self.backtest
        rows = {
            name: backtest.get_accuracy(name) | {"note": describe_unscored(backtest, name)}
            for name in backtest.ranked_names
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")

    @property
    def by_horizon(self) -> pd.DataFrame:
        """Each model's accuracy at each step."""
        backtest, steps = self.backtest, pd.RangeIndex(1, self.backtest.split.horizon + 1)
        frames = {name: pd.DataFrame(backtest.compute_measures(name, "step"), steps) for name in backtest.ranked_names}
        return pd.concat(frames, names=["name", "h"])


def describe_backtest(backtest: Backtest) -> str:
    data, origins, predictors = backtest.data, backtest.split.origins, format_list(backtest.projected_predictors)
    first, last = (data.frequency.format_label(data.frame.index[origins[index] - 1]) for index in (0, -1))
    periods = format_count(backtest.split.horizon, data.frequency.noun)
    if len(origins) == 1:
        sentences = [f"Tested on the {periods} after {last}, held out."]
    else:
        sentences = [f"Tested on {len(origins):,} origins from {first} to {last}, each forecasting {periods}."]
    if predictors and backtest.settings.ex_ante:
        sentences.append(f"Ex ante: {predictors} had to be projected from each origin.")
    elif predictors:
        sentences.append(f"Ex post: the actual values of {predictors} were used, as if known.")
    if backtest.known_predictors:
        sentences.append(f"Known in advance: {format_list(backtest.known_predictors)}.")
    if backtest.settings.keep_choices:
        sentences.append("Orders, K and lambda were chosen on the whole history, which flatters the result.")
    if count := backtest.excluded_count:
        sentences.append(f"{format_count(count, 'forecast')} that some model could not make count for none.")
    return " ".join(sentences)


def describe_mode(backtest: Backtest) -> str:
    return "ex ante" if backtest.settings.ex_ante else "ex post"


def describe_unscored(backtest: Backtest, name: str) -> str:
    """Return the reason that a model is not scored, or "" if it is."""
    if backtest.is_scored(name):
        return ""
    failure = backtest.get_failure(name)
    return f"Not available. {failure.message if failure else 'Too few of its forecasts have a value to compare with.'}"
