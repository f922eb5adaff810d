"""Reading large files, beside pandas in the same run. Usage: python tests/benchmarks/reading.py [--all]"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tsdesk.importers.reader import load_panel


def measure_cpu_seconds(function, repeats=3):
    def time_call():
        start = time.process_time()
        function()
        return time.process_time() - start

    return min(time_call() for _ in range(repeats))


def simulate_meter_readings(row_count):
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "Time": pd.date_range("1995-01-01", periods=row_count, freq="15min"),
            "Demand": random.normal(4000, 500, row_count).round(2),
            "Temperature": random.normal(15, 6, row_count).round(1),
            "Customers": random.integers(0, 9000, row_count),
        }
    )


def generate_cases(directory, include_all):
    """Yield (name, path, peer reader, maximum ratio to the peer's time)."""
    million = simulate_meter_readings(1_000_000)
    with_dates = partial(pd.read_csv, parse_dates=["Time"])
    million.to_csv(directory / "clean.csv", index=False)
    yield "CSV, 1,000,000 rows", directory / "clean.csv", with_dates, 3
    million[:100_000].to_excel(directory / "clean.xlsx", index=False)
    yield "xlsx, 100,000 rows", directory / "clean.xlsx", partial(pd.read_excel, engine="openpyxl"), 0.5
    million[:200].to_csv(directory / "small.csv", index=False)
    yield "CSV, 200 rows", directory / "small.csv", with_dates, None
    if not include_all:
        return
    million.assign(Day=million["Time"].dt.day_name()).to_csv(directory / "text.csv", index=False)
    yield "CSV, 1,000,000 rows with a text column", directory / "text.csv", with_dates, 3
    german = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"}
    million.to_csv(directory / "german.csv", index=False, **german)
    yield "CSV, 1,000,000 rows, German style", directory / "german.csv", partial(with_dates, **german), 3
    days = pd.date_range("2020-01-01", periods=1000).repeat(1000)
    million.assign(Time=days, Shop=[f"Shop {row % 1000}" for row in million.index]).to_csv(
        directory / "long.csv", index=False
    )
    yield "CSV, 1,000 series of 1,000 days", directory / "long.csv", with_dates, None
    wide = pd.DataFrame(np.random.default_rng(2).normal(100, 9, (500, 2000)).round(2)).add_prefix("Item ")
    pd.concat([million["Time"][:500], wide], axis=1).to_csv(directory / "wide.csv", index=False)
    yield "CSV, 2,000 columns of 500 rows", directory / "wide.csv", with_dates, None


def main():
    exceeds_target = False
    print("| File | tsdesk | pandas | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        for name, path, peer, target in generate_cases(Path(directory), "--all" in sys.argv):
            tsdesk_seconds, peer_seconds = (
                measure_cpu_seconds(lambda path=path: load_panel(path).build_dataset()),
                measure_cpu_seconds(partial(peer, path)),
            )
            print(
                f"| {name} | {tsdesk_seconds:.3f} s | {peer_seconds:.3f} s | "
                f"{tsdesk_seconds / peer_seconds:.2f} | {target or ''} |",
                flush=True,
            )
            exceeds_target |= bool(target) and tsdesk_seconds > target * peer_seconds
    return int(exceeds_target)


if __name__ == "__main__":
    sys.exit(main())
