"""tsdesk's engine beside fable, forecast and statsforecast, one thread each. docs/speed.md says how to install them.

Prints Markdown tables. Times are CPU time unless a row says otherwise.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import (
    PEERS,
    PeerResult,
    build_problem,
    compute_speedup,
    format_duration,
    format_ratio,
    measure_cpu_seconds,
    print_heading,
    print_row,
    run_peers,
    sum_seconds,
)

import tsdesk
from tsdesk.data.adjustments import Adjustments
from tsdesk.data.import_options import ImportOptions
from tsdesk.evaluation.rolling_origin import forecast_from_origins
from tsdesk.formula.parser import parse
from tsdesk.importers.reader import load_panel
from tsdesk.jobs.executor import ProcessExecutor
from tsdesk.jobs.workers import WorkerPool
from tsdesk.models import registry
from tsdesk.models.error_process import apply_ar_filter
from tsdesk.pipeline.batch import request_batch
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.project.document import ModelEntry, Project
from tsdesk.report.export import export_report
from tsdesk.resources import get_resource_path

DATA = Path(__file__).parents[1] / "data"
RETAIL = "ARIMA(log(Turnover))"
HALF_HOURLY = (
    "ARIMA(Demand ~ PDQ(0,0,0) + pdq(d = 0) + Temperature + I(pmax(Temperature, 18)) + WorkingDay"
    ' + fourier(period = "day", K = 10) + fourier(period = "week", K = 5) + fourier(period = "year", K = 3))'
)
PEER_TIMEOUT_SECONDS = 90  # seconds for each peer in each of the first two tables


def get_data_path(name):
    return DATA / name if (DATA / name).exists() else get_resource_path(f"examples/{name}")


def read_dataset(name):
    return tsdesk.read(get_data_path(name))


def fit_and_summarize(data, spec):
    return tsdesk.fit(data, spec).summary()


def simulate_dataset(rows, step, period, missing_fraction=0.0, predictors=0):
    """Return data with drifting seasonality, ARMA(1,1) noise and unit-coefficient predictors, and its ARIMA spec."""
    random = np.random.default_rng(0)
    noise = apply_ar_filter(np.array([0.7]), np.convolve(random.normal(size=rows), [1, 0.3]), rows)
    season = 0.3 * random.normal(size=(rows // period + 1, period)).cumsum(axis=0).ravel()[:rows]
    x = {f"x{column}": random.normal(size=rows) for column in range(predictors)}
    y = noise + season + 5 * np.sin(2 * np.pi * np.arange(rows) / period) + sum(x.values())
    y[1:-1][random.random(rows - 2) < missing_fraction] = np.nan
    data = tsdesk.read(pd.DataFrame({"date": pd.date_range("2000", periods=rows, freq=step), "y": y, **x}))
    return data, f"ARIMA(y ~ {' + '.join([*x, f'PDQ(period = {period})'])})"


def benchmark_auto_arima(options):
    cases = json.loads((DATA / "models.json").read_text(encoding="utf-8"))
    cases = [
        (c["id"], read_dataset(c["data"]), c["spec"]) for c in cases if c.get("pinned_spec", c["spec"]) != c["spec"]
    ]
    results = run_peers(options.peers, [build_problem(data, spec) for _, data, spec in cases], PEER_TIMEOUT_SECONDS)
    print_heading("Automatic ARIMA", "Case", "tsdesk", *PEERS, "Lead", "AICc less fable's", "`stepwise = FALSE`")
    speedups = []
    for (name, data, spec), peer_results in zip(cases, results, strict=True):
        tsdesk_seconds, fit_summary = measure_cpu_seconds(partial(fit_and_summarize, data, spec))
        exhaustive_seconds, _ = measure_cpu_seconds(partial(fit_and_summarize, data, f"{spec[:-1]}, stepwise = FALSE)"))
        seconds, fable, aicc_difference = [sum_seconds([result]) for result in peer_results], peer_results[0], ""
        if isinstance(fable, PeerResult):
            has_same_differences = fable.differences == [fit_summary["order"][1], fit_summary["seasonal_order"][1]]
            aicc_difference = (
                f"{round(fit_summary['AICc'] - fable.aicc, 2) + 0:.2f}" if has_same_differences else "other differences"
            )
        speedups.append(compute_speedup(tsdesk_seconds, seconds))
        print_row(
            name,
            *map(format_duration, (tsdesk_seconds, *seconds)),
            format_ratio(speedups[-1]),
            aicc_difference,
            format_duration(exhaustive_seconds),
        )
    if all(speedups):
        mean = statistics.geometric_mean(speedups)
        print(
            f"\nThe lead over the fastest peer has a geometric mean of {format_ratio(mean)}; "
            f"the minimum is {format_ratio(min(speedups))}."
        )


def benchmark_repeated_fits(options):
    # Income counts as known, so that tsdesk does not also project it, which the peers do not.
    consumption, origins = (
        replace(read_dataset("us_change.csv"), known_predictors=frozenset({"Income"})),
        range(170, 190),
    )
    passengers, seasonal_origins = read_dataset("air_passengers.csv"), range(120, 132, 3)
    source = load_panel(get_data_path("aus_retail.csv"), ImportOptions())
    sampled_series = [source.build_dataset(Adjustments(key=key)) for key in source.keys[5::30]]
    work = {}
    for name, data, spec, ends in (
        ("us_change", consumption, "ARIMA(Consumption ~ Income)", origins),
        (
            "aus_cafe",
            read_dataset("aus_cafe.csv"),
            "ARIMA(log(Turnover) ~ fourier(K = 4) + PDQ(0, 0, 0))",
            range(156, 168),
        ),
        ("air_passengers", passengers, "ARIMA(log(Passengers))", seasonal_origins),
    ):
        problems = [build_problem(data.take_first_rows(end), spec) | {"repeats": 1} for end in ends]
        work[f"Backtest of {name}, {len(ends)} origins"] = (
            partial(forecast_from_origins, data, parse(spec), ends, 8),
            problems,
        )
    problems = [build_problem(data, RETAIL) | {"repeats": 1} for data in sampled_series]
    work[f"aus_retail, {len(sampled_series)} series"] = (
        lambda: [tsdesk.fit(data, RETAIL).forecast(12) for data in sampled_series],
        problems,
    )

    results = iter(
        run_peers(options.peers, [item for _, problems in work.values() for item in problems], PEER_TIMEOUT_SECONDS)
    )
    print_heading("Backtests and many series", "Work", "tsdesk", *PEERS, "Lead")
    for name, (function, problems) in work.items():
        seconds = [sum_seconds(item) for item in zip(*(next(results) for _ in problems), strict=True)]
        tsdesk_seconds, _ = measure_cpu_seconds(function)
        print_row(
            name,
            *map(format_duration, (tsdesk_seconds, *seconds)),
            format_ratio(compute_speedup(tsdesk_seconds, seconds)),
        )

    print_heading(f"All {len(source.keys)} series of aus_retail, by the clock", "Workers", "Time", "Against one")
    elapsed = [_time_batch(source, count) for count in (1, 2)]
    for count, seconds in enumerate(elapsed, 1):
        print_row(str(count), format_duration(seconds), format_ratio(elapsed[0] / seconds))


def _time_batch(source, count):
    workers, elapsed = WorkerPool(count), []
    for _ in range(3):  # the first run starts the workers
        start = time.perf_counter()
        results = ProjectResults(Project(source, batch=BatchSettings(RETAIL)), ProcessExecutor(workers))
        while request_batch(results, has_holdout=False).is_pending:
            workers.wait_until_idle()
        elapsed.append(time.perf_counter() - start)
    workers.close()
    return min(elapsed)


def _load_half_hourly():
    return read_dataset("vic_elec_half_hourly.csv"), HALF_HOURLY


def _load_gasoline():
    return read_dataset("us_gasoline.csv"), "ARIMA(Barrels)"


LARGE = {
    "vic_elec_half_hourly: 52,608 rows, 39 predictors": _load_half_hourly,
    "us_gasoline: 1,355 weeks, period 52": _load_gasoline,
    "A year of hours, period 24": partial(simulate_dataset, 8760, "h", 24),
    "A year of hours, period 168": partial(simulate_dataset, 8760, "h", 168),
    "A year of hours, period 24, 2% blank": partial(simulate_dataset, 8760, "h", 24, 0.02),
    "Ten years of days, 20% blank": partial(simulate_dataset, 3650, "D", 7, 0.2),
    "Ten years of weeks, 2% blank": partial(simulate_dataset, 520, "W", 52, 0.02),
    "2,000 days, 200 predictors": partial(simulate_dataset, 2000, "D", 7, predictors=200),
}


def _measure_isolated_fit(name):
    """Return the time of one fit and the peak memory of its process."""
    fit_and_summarize(read_dataset("aus_beer.csv"), "ARIMA(Beer)")
    seconds, _ = measure_cpu_seconds(partial(fit_and_summarize, *LARGE[name]()))
    status = Path("/proc/self/status")
    peak = int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else None
    return seconds, f"{peak / 1024:,.0f} MB" if peak else ""


def benchmark_large_problems(options):
    print_heading("Large problems", "Automatic ARIMA on", "tsdesk", "Peak memory", *PEERS * bool(options.slow))
    for name, build_case in LARGE.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, memory = pool.apply(_measure_isolated_fit, (name,))
        peer_results = run_peers(options.peers, [build_problem(*build_case())], options.slow)[0] if options.slow else ()
        print_row(
            name, format_duration(seconds), memory, *(format_duration(sum_seconds([result])) for result in peer_results)
        )


def benchmark_other_operations(_):
    print_heading("Other work", "Work", "Time")
    passengers, airline = read_dataset("air_passengers.csv"), "ARIMA(log(Passengers) ~ pdq(0, 1, 1) + PDQ(0, 1, 1))"
    orders = list(np.ndindex(5, 5, 2, 2, 2))
    specs = [f"ARIMA(Passengers ~ {c} + pdq({p}, 0, {q}) + PDQ({sp}, 1, {sq}))" for p, q, sp, sq, c in orders]
    for name, function in {
        "Fit with stated orders": partial(fit_and_summarize, passengers, airline),
        "The same, and a horizon of 5,000": lambda: tsdesk.fit(passengers, airline.replace("log", "sqrt")).forecast(
            5000
        ),
        f"Fit and rank {len(specs)} models": lambda: tsdesk.rank(
            {spec: tsdesk.fit(passengers, spec) for spec in specs}
        ),
    }.items():
        print_row(name, format_duration(measure_cpu_seconds(function)[0]))
    with tempfile.TemporaryDirectory() as cache:
        for name, spec, runs in (
            ("TSLM, before the kernel is compiled", "TSLM(Beer ~ trend() + season())", 3),
            ("ARIMA, compiling the kernel", "ARIMA(Beer ~ PDQ(D = 1))", 1),
            ("ARIMA with D stated", "ARIMA(Beer ~ PDQ(D = 1))", 3),
            ("ARIMA", "ARIMA(Beer)", 3),
        ):
            print_row(
                f"`tsdesk forecast` by the clock: {name}",
                format_duration(min(_time_command(spec, cache) for _ in range(runs))),
            )


def benchmark_scaling(_):
    print_heading("Ten times the size", "Work", "Usual", "Ten times", "Growth")

    def simulate_days(count, predictors=5):
        return simulate_dataset(count, "D", 7, predictors=predictors)

    def bind_fitted_model(work, data, spec):
        return partial(work, tsdesk.fit(data, spec))

    def simulate_stores(count):
        dates, random = pd.date_range("2015", periods=96, freq="MS"), np.random.default_rng(0)
        y = random.normal(size=(count, 96)).cumsum(axis=1) + 5 * np.sin(np.arange(96) * np.pi / 6)
        return pd.DataFrame({"date": np.tile(dates, count), "store": np.repeat(np.arange(count), 96), "y": y.ravel()})

    def prepare_report_export(data, spec):
        project = Project(load_panel(data.frame), models=(ModelEntry(1, "Model", spec),))
        return partial(export_report, project, {1: registry.fit(data, spec)}, Path(directory, "report.pdf"))

    work = {
        "Automatic ARIMA, 200 series": lambda n: partial(
            tsdesk.forecast_all, simulate_stores(200 * n), "ARIMA(y)", tested=False
        ),
        "Suggest models, 730 days": lambda n: partial(tsdesk.auto, simulate_days(730 * n)[0], "y", 14),
        "Suggest models, 5 predictors": lambda n: partial(tsdesk.auto, simulate_days(730, 5 * n)[0], "y", 14),
        "Ex ante backtest, 730 days": lambda n: partial(tsdesk.backtest, *simulate_days(730 * n), 14),
        "Search of predictors, 730 days": lambda n: partial(tsdesk.search, simulate_days(730 * n)[0], "y ~ season()"),
        "Explore, 730 days": lambda n: partial(tsdesk.explore, simulate_days(730 * n)[0], "y", "x0"),
        "Diagnose, 730 days": lambda n: bind_fitted_model(tsdesk.diagnose, *simulate_days(730 * n)),
        "Components, 730 days": lambda n: bind_fitted_model(tsdesk.components, *simulate_days(730 * n)),
        "PDF report with its backtest, 730 days": lambda n: prepare_report_export(*simulate_days(730 * n)),
    }
    with tempfile.TemporaryDirectory() as directory:
        for name, build_case in work.items():
            build_case(1)()  # loads its libraries
            base_seconds, scaled_seconds = (measure_cpu_seconds(build_case(scale))[0] for scale in (1, 10))
            print_row(
                name,
                format_duration(base_seconds),
                format_duration(scaled_seconds),
                format_ratio(scaled_seconds / base_seconds),
            )


def _time_command(spec, cache):
    program = [sys.executable, "-c", "import sys; from tsdesk.cli.main import main; sys.exit(main())"]
    arguments = ["forecast", get_data_path("aus_beer.csv"), "--model", spec, "--horizon", "8"]
    start = time.perf_counter()
    subprocess.run(program + arguments, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True)
    return time.perf_counter() - start


def main():
    tables = {
        "automatic": benchmark_auto_arima,
        "repeated": benchmark_repeated_fits,
        "large": benchmark_large_problems,
        "other": benchmark_other_operations,
        "growth": benchmark_scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, metavar="DIRECTORY", help="holds the environments r and statsforecast")
    parser.add_argument("--slow", type=float, metavar="SECONDS", help="give each peer this long on each large problem")
    parser.add_argument("--only", choices=tables, action="append", help="print just this table")
    options = parser.parse_args()
    fit_and_summarize(read_dataset("aus_beer.csv"), "ARIMA(Beer)")  # loads the engine
    for name in options.only or tables:
        tables[name](options)


if __name__ == "__main__":
    main()
