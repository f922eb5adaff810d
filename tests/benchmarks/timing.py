"""Timing tsdesk and its peers on the same problems, and printing the figures as Markdown."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tsdesk.formula.binding import bind_columns
from tsdesk.formula.parser import parse
from tsdesk.models.arima.options import ArimaOptions
from tsdesk.models.training_data import build_training_data
from tsdesk.stats.information_criteria import compute_aicc_penalty

PEERS = ("fable", "forecast", "statsforecast")
SCRIPTS = Path(__file__).parent / "peers"
# Each time is the minimum of up to REPEATS runs, which stop after TIME_BUDGET_SECONDS seconds.
REPEATS, TIME_BUDGET_SECONDS = 5, 0.5


def measure_cpu_seconds(function):
    """Return the minimum CPU time and the function's result."""
    times = []
    while len(times) < REPEATS and sum(times) < TIME_BUDGET_SECONDS:
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def build_problem(data, text):
    """Return an automatic ARIMA problem as arrays: the transformed response and the design matrix columns."""
    spec = bind_columns(parse(text), data)
    training_data, orders = build_training_data(data, spec), spec.get_options(ArimaOptions)
    start = int(np.argmax(training_data.observed_mask))
    y, *x = (
        [None if np.isnan(value) else value for value in column[start:].tolist()]
        for column in (training_data.z, *training_data.x.T)
    )
    period = 1 if orders.P == (0,) else round(orders.period or data.frequency.seasonal_period)
    fields = {"y": y, "x": x, "d": orders.d and orders.d[0], "period": period, "constant": spec.constant}
    return fields | {"repeats": REPEATS, "time_budget": TIME_BUDGET_SECONDS}


@dataclass(frozen=True)
class PeerResult:
    """A peer's search: its time, and the chosen model's AIC, parameters, scored rows and (d, D)."""

    seconds: float
    aic: float
    k: int
    n: int
    differences: list

    @property
    def aicc(self):
        return self.aic - 2 * self.k + compute_aicc_penalty(self.k, self.n)


def run_peer(directory, peer, problems, timeout):
    """Return a PeerResult or a failure description per problem. `timeout` is in seconds, for all problems."""
    program = None
    if directory is not None:
        python = "Scripts/python.exe" if os.name == "nt" else "bin/python"
        program = directory / "statsforecast" / python if peer == "statsforecast" else directory / "r/bin/Rscript"
    if program is None or not program.exists() or not timeout:
        return ["not run"] * len(problems)
    script = [SCRIPTS / "arima.py"] if peer == "statsforecast" else [SCRIPTS / "arima.R", peer]
    with tempfile.TemporaryDirectory() as temporary:
        path = Path(temporary) / "problems.json"
        path.write_text(json.dumps(problems), encoding="utf-8")
        try:
            output = subprocess.run(
                [program, *script, path], stdout=subprocess.PIPE, timeout=timeout, check=True
            ).stdout
        except subprocess.TimeoutExpired as timeout_error:
            output = timeout_error.stdout or b""
    results = [PeerResult(**fields) if (fields := json.loads(line)) else "fails" for line in output.splitlines()]
    return results + [f"over {timeout:g} s"] * (len(problems) - len(results))


def run_peers(directory, problems, timeout):
    """Return, for each problem, the results of all PEERS."""
    return list(zip(*(run_peer(directory, peer, problems, timeout) for peer in PEERS), strict=True))


def sum_seconds(results):
    """Return the total time of one peer's results, or the first failure description."""
    return next((result for result in results if isinstance(result, str)), None) or sum(r.seconds for r in results)


def compute_speedup(tsdesk_seconds, peer_seconds):
    """Return the speedup over the fastest peer that finished, or None."""
    return min((seconds / tsdesk_seconds for seconds in peer_seconds if not isinstance(seconds, str)), default=None)


def format_duration(seconds):
    if isinstance(seconds, str):
        return seconds
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{0 if seconds >= 0.01 else 1}f} ms"


def format_ratio(ratio):
    return "" if ratio is None else f"{ratio:,.{0 if ratio >= 10 else 1}f}×"


def print_heading(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)
