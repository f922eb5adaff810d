"""How often the suggestion finds the true predictors and lags in simulated monthly data.

Two of six columns drive the response, each at one lag from 0 to 3. The other four are noise of the same kind.

Usage: python tests/benchmarks/accuracy_recovery.py [--runs N]
"""

import argparse

import numpy as np
import pandas as pd

import tsdesk
from tsdesk.formula.design import fit_design
from tsdesk.selection.auto.recommend import recommend_model

ROW_COUNT, HORIZON, BURN_IN_COUNT = 120, 12, 50
# The columns' own autocorrelation, the errors', and the size of each effect beside the errors' shocks.
CASES = {
    "independent columns": (0.0, 0.5, 1.0),
    "persistent columns": (0.8, 0.5, 1.0),
    "wandering columns and errors": (1.0, 1.0, 1.0),
    "weak effects": (0.5, 0.5, 0.5),
    "no effect": (0.9, 0.9, 0.0),
}


def simulate_autoregression(rng, coefficient):
    values = rng.normal(size=ROW_COUNT + BURN_IN_COUNT)
    for row in range(1, len(values)):
        values[row] += coefficient * values[row - 1]
    return values


def simulate_dataset(seed, autocorrelation, error_autocorrelation, effect):
    """Return the dataset and its true (column, lag) pairs."""
    rng = np.random.default_rng(seed)
    columns = {f"x{index}": simulate_autoregression(rng, autocorrelation) for index in range(1, 7)}
    truth = {(str(name), int(rng.integers(4))) for name in rng.choice(list(columns), 2, replace=False)}
    time = np.arange(ROW_COUNT + BURN_IN_COUNT)
    y = 100 + 0.05 * time + 3 * np.sin(time * np.pi / 6) + simulate_autoregression(rng, error_autocorrelation)
    y += sum(effect * np.roll(columns[name], lag) for name, lag in sorted(truth))
    frame = pd.DataFrame({"date": pd.date_range("2000", periods=len(y), freq="MS"), "y": y, **columns})
    return tsdesk.read(frame.iloc[BURN_IN_COUNT:]), truth if effect else set()


def list_lagged_predictors(data, spec):
    columns = fit_design(spec, data, ROW_COUNT).columns if spec.columns else ()
    return {(column.sources[0], column.lag) for column in columns if column.sources}


def score_recovery(data, truth):
    recommendation = recommend_model(data, "y", HORIZON)
    listed = next(
        (
            list_lagged_predictors(data, candidate.spec)
            for candidate in recommendation.candidates
            if candidate.name == "Dynamic regression"
        ),
        set(),
    )
    return {
        "all true terms listed": truth <= listed,
        "exactly those listed": truth == listed,
        "exactly those recommended": truth == list_lagged_predictors(data, recommendation.chosen.spec),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    runs = parser.parse_args().runs
    for name, case in CASES.items():
        shares = pd.DataFrame(score_recovery(*simulate_dataset(seed, *case)) for seed in range(runs)).mean()
        print(f"{name}: {', '.join(f'{measure} {share:.0%}' for measure, share in shares.items())}", flush=True)
