"""Times statsforecast's automatic ARIMA, in its own environment. Usage: python arima.py PROBLEMS.json

Prints one JSON line for each problem; see timing.py for the fields.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from statsforecast.models import AutoARIMA


def fit_auto_arima(problem):
    y = np.array(problem["y"], dtype=float)
    x = np.array(problem["x"], dtype=float).T if problem["x"] else None
    try:
        fit = AutoARIMA(d=problem["d"], season_length=problem["period"]).fit(y, x).model_
    except Exception:  # it has no error type of its own
        return None
    return {"aic": fit["aic"], "k": len(fit["coef"]) + 1, "n": int(fit["nobs"]), "differences": list(fit["arma"][5:])}


def main():
    warnings.simplefilter("ignore")
    fit_auto_arima({"y": np.random.default_rng(0).normal(size=24).tolist(), "x": [], "d": None, "period": 4})
    for problem in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")):
        times = []
        while len(times) < problem["repeats"] and sum(times) < problem["time_budget"]:
            start = time.process_time()
            result = fit_auto_arima(problem)
            times.append(time.process_time() - start)
        print(json.dumps(result and result | {"seconds": min(times)}, default=int), flush=True)


if __name__ == "__main__":
    main()
