"""Benchmark UI latency. Run `python tests/benchmarks/window.py` on a display, or under Xvfb.

Times are CPU time of the UI thread, or of the process for the launch, to reduce the effect of other load. Rows marked
"by the clock" are wall-clock waits for the workers, and require an idle machine.
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"
BASELINE_SCRIPT = "import PySide6.QtWidgets, pyqtgraph, pandas"
LAUNCH_SCRIPT = """
from tsdesk.ui.application import Controller, QApplication, WorkerPool, open_window
application = QApplication([])
window = open_window(Controller(WorkerPool()))
while not window.windowHandle().isExposed():
    application.processEvents()
window.repaint()
"""
HALF_HOURLY = 'TSLM(Demand ~ Temperature + fourier(period = "day", K = 10) + fourier(period = "week", K = 5))'


def print_timing(label, milliseconds, goal):
    print(f"{label:<62}{milliseconds:>7.0f} ms   (goal {goal:.0f})", flush=True)


def benchmark_launch():
    def time_script(script):
        timed = f"{script}\nimport time; print(time.process_time())"
        return 1000 * float(subprocess.check_output([sys.executable, "-c", timed]))

    # The first pair fills the bytecode cache.
    pairs = [(time_script(BASELINE_SCRIPT), time_script(LAUNCH_SCRIPT)) for _ in range(8)][1:]
    baseline_ms, launch_ms = map(statistics.median, zip(*pairs, strict=True))
    print_timing(
        f"Launch, {launch_ms / baseline_ms:.2f} times a bare import of {baseline_ms:.0f} ms",
        launch_ms,
        1.5 * baseline_ms,
    )


class BenchmarkSession:
    def __init__(self):
        from tsdesk.ui.application import Controller, QApplication, WorkerPool, finish_startup, open_window

        self.application = QApplication([])
        self.controller = Controller(WorkerPool())
        self.window = open_window(self.controller)
        self.window.showNormal()
        self.window.resize(1920, 1050)
        self.application.processEvents()
        self.measure_longest_stall("Preparing the panels after the launch", lambda: finish_startup(self.window))

    def time_event_loop(self, step):
        """Return the milliseconds of `step` and of each event loop iteration until the window is idle."""
        times, idle_count = [], 0
        while idle_count < 3:
            started = time.thread_time()
            step()
            times.append(1000 * (time.thread_time() - started))
            step, idle_count = self.application.processEvents, idle_count + 1 if self.window.context.is_idle else 0
            time.sleep(0.002)
        assert self.application.activeModalWidget() is None, "a question is waiting, so the work was not done"
        assert self.window.context.banner.colour_role != "error", self.window.context.banner.text()
        return times

    def measure_longest_stall(self, label, step):
        print_timing(f"Longest stall: {label}", max(self.time_event_loop(step)), 100)

    def measure_median_time(self, label, steps, goal):
        print_timing(label, statistics.median(sum(self.time_event_loop(step)) for step in steps), goal)

    def time_until(self, step, *conditions):
        """Return the wall-clock milliseconds from `step` until each condition holds, then until the window is idle."""
        started, times = time.perf_counter(), []
        step()
        for condition in (*conditions, lambda: self.window.context.is_idle):
            self.application.processEvents()
            while not condition():
                time.sleep(0.001)
                self.application.processEvents()
            times.append(1000 * (time.perf_counter() - started))
        return times

    def open_source(self, source):
        from tsdesk.importers.reader import load_panel
        from tsdesk.project.document import Project

        self.time_event_loop(lambda: self.controller.set_project(Project(load_panel(source))))

    def measure_export(self, path):
        from tsdesk.app.report_tasks import submit_export

        self.measure_longest_stall(
            f"exporting {path.name}", lambda: submit_export(self.controller, path, lambda _: None)
        )
        assert path.exists()

    def save_project(self, path):
        self.controller.save_project(path, lambda failure: failure and self.window.context.report_failure(failure))

    def measure_model_switching(self, label):
        ids = [model.id for model in self.controller.project.models[:3]] * 3
        self.measure_median_time(
            f"Switching models, {label}", [lambda id=id: self.controller.select_models([id]) for id in ids], 100
        )


def benchmark_first_launch(session):
    """The kernel's cache starts empty."""
    controller, workers = session.controller, session.controller.workers
    session.open_source(DATA / "aus_beer.csv")
    models = [("", "Beer ~ trend() + season()"), ("", "ARIMA(Beer)")]
    tslm, arima, _ = session.time_until(
        lambda: controller.add_models(models), lambda: 1 in controller.results.fits, lambda: workers.is_jit_ready
    )
    print(f"First launch, by the clock: TSLM in {tslm / 1000:.1f} s, the kernel compiled in {arima / 1000:.1f} s")
    session.open_source(DATA / "aus_beer.csv")  # leaves nothing to ask about saving


def benchmark_worker_latency(session):
    import numpy as np
    import pandas as pd

    from tsdesk.resources import get_resource_path

    controller, context = session.controller, session.window.context
    session.open_source(get_resource_path("examples/aus_cafe.csv"))
    cafes = [("", f"ARIMA(log(Turnover) ~ fourier(K = {k}) + PDQ(0,0,0))") for k in range(1, 7)]
    elapsed_ms, _ = session.time_until(lambda: controller.add_models(cafes), lambda: len(controller.results.fits) == 6)
    print_timing("Six automatic ARIMA models in the table, by the clock", elapsed_ms, 500)

    times = []
    for seed in range(3):
        x = np.random.default_rng(seed).normal(size=(6, 144))
        y = 100 + 0.3 * x[0].cumsum() + 5 * np.sin(np.arange(144) * np.pi / 6) + 2 * x[1] + np.roll(x[2], 1)
        dates = pd.date_range("2010", periods=144, freq="MS")
        session.open_source(pd.DataFrame({"date": dates, "y": y, **{f"x{index}": x[index] for index in range(1, 6)}}))
        times.append(session.time_until(lambda: context.trigger_action("suggest"), lambda: controller.results.fits))
    first_rows_ms, total_ms = map(statistics.median, zip(*times, strict=True))
    print_timing("Suggest models with five predictors: first rows, by the clock", first_rows_ms, 300)
    print_timing("Suggest models with five predictors: all, by the clock", total_ms, 3000)

    session.open_source(DATA / "us_gasoline.csv")
    deadline = time.perf_counter() + 0.3
    controller.add_models([("", f"ARIMA(Barrels ~ fourier(K = {k}), stepwise = FALSE)") for k in (1, 2, 3, 4)])
    while time.perf_counter() < deadline:
        session.application.processEvents()
    assert controller.progress is not None
    print_timing(
        "Cancel, until the window has settled, by the clock", *session.time_until(controller.cancel_tasks), 500
    )


def benchmark_memory(session):
    """One edit and refit every three seconds for an hour, without the pauses. Needs Linux."""
    from tsdesk.app.edits import change_spec

    session.open_source(DATA / "aus_beer.csv")
    session.time_event_loop(lambda: session.controller.add_models([("", "Beer ~ trend()")]))
    sizes = []
    for edit in range(1201):
        spec = f"ARIMA(Beer ~ fourier(period = {5 + edit / 100}, K = 1))"
        session.time_event_loop(lambda spec=spec: session.controller.apply_edit(change_spec(1, spec)))
        if edit % 300 == 0:
            processes = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
            pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in processes)
            sizes.append(f"{pages * os.sysconf('SC_PAGE_SIZE') / 2**20:.0f}")
    print(f"Window and workers after each 300 refits: {', '.join(sizes)} MB")


def benchmark_small_dataset(session, directory):
    from tsdesk.app.edits import set_fields
    from tsdesk.forecasting.scenario import FillRule

    controller, context = session.controller, session.window.context
    session.measure_longest_stall(
        "opening the electricity example", lambda: context.trigger_action("example_electricity")
    )
    session.measure_model_switching("365 rows")

    session.time_event_loop(lambda: controller.select_models([1]))

    def build_edit(degrees):
        first_rows_ms, *others = controller.project.scenarios
        scenarios = (first_rows_ms.replace_rule("Temperature", FillRule("constant", degrees)), *others)
        return lambda: controller.apply_edit(set_fields("Edit", scenarios=scenarios))

    session.measure_median_time("Scenario edit to redrawn window", [build_edit(20.0 + step) for step in range(9)], 50)
    for key in ("explore", "components", "backtest", "table", "forecast"):
        session.measure_longest_stall(f"first look at the {key} tab", lambda key=key: context.show_panel(key))
    session.measure_longest_stall("a backtest", lambda: context.trigger_action("backtest"))
    session.time_event_loop(lambda: context.show_panel("forecast"))
    for suffix in ("pdf", "xlsx"):
        session.measure_export(directory / f"report.{suffix}")
    session.time_event_loop(controller.undo_edit)
    specs = [("", f"TSLM(Demand ~ I(pmax(Temperature, {10 + step / 10})) + season())") for step in range(200)]
    session.measure_longest_stall("fitting 200 models", lambda: controller.add_models(specs))
    session.measure_model_switching("of 200")
    session.measure_longest_stall("saving", lambda: session.save_project(directory / "many.tsdesk"))


def benchmark_large_dataset(session, directory):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest

    from tsdesk.ui.plots.view import ChartView

    controller, window = session.controller, session.window
    session.measure_longest_stall("reading 52,608 rows", lambda: window.open_path(DATA / "vic_elec_half_hourly.csv"))
    specs = [("", spec) for spec in (HALF_HOURLY, "SNAIVE(Demand)", "TSLM(Demand ~ season())")]
    session.measure_longest_stall("fitting three models to them", lambda: controller.add_models(specs))
    session.measure_model_switching("52,608 rows")
    canvas = window.get_panel("forecast").findChild(ChartView).canvas
    canvas.set_zoom(canvas.plot.full_x_range)
    canvas.scale_view(0.96)
    QTest.mousePress(canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(300, 100))
    moves = [lambda x=x: QTest.mouseMove(canvas.viewport(), QPoint(x, 100)) for x in range(305, 320)]
    session.measure_median_time("Panning 50,000 points, a frame", moves, 33)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton)
    session.measure_longest_stall("a backtest of them", lambda: window.context.trigger_action("backtest"))
    session.measure_export(directory / "large.pdf")
    session.measure_longest_stall("saving them", lambda: session.save_project(directory / "large.tsdesk"))
    session.measure_longest_stall("opening that project", lambda: window.open_path(directory / "large.tsdesk"))
    session.measure_longest_stall("changing the theme", lambda: window.context.trigger_action("theme_dark"))


def main():
    with tempfile.TemporaryDirectory() as directory:
        os.environ["TSDESK_HOME"] = os.environ["NUMBA_CACHE_DIR"] = directory
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        sys.dont_write_bytecode = False
        benchmark_launch()
        session = BenchmarkSession()
        try:
            benchmark_first_launch(session)
            benchmark_small_dataset(session, Path(directory))
            benchmark_large_dataset(session, Path(directory))
            benchmark_worker_latency(session)
            if "--memory" in sys.argv:
                benchmark_memory(session)
        finally:
            session.controller.workers.close()


if __name__ == "__main__":
    main()
