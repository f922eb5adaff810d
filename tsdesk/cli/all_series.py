"""tsdesk forecast --all-series"""

import sys
from argparse import Namespace
from contextlib import closing

from msgspec.structs import replace

from tsdesk.cli.console import format_table, print_message
from tsdesk.cli.outputs import get_input_paths
from tsdesk.data.frequency import Frequency
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.jobs.executor import ProcessExecutor
from tsdesk.jobs.workers import WorkerPool
from tsdesk.pipeline.batch import request_batch
from tsdesk.pipeline.project_results import ProjectResults
from tsdesk.presentation.views.batch import build_batch_overview_table
from tsdesk.project.batch_settings import BatchSettings
from tsdesk.project.document import Project
from tsdesk.report.batch_export import validate_batch_format, write_forecasts
from tsdesk.report.csv_text import format_csv

_SINGLE_SERIES_OPTIONS = ("future", "save", "search", "show", "origins", "ex_post", "choose_by")


def forecast_all_series(source: PanelData, project: Project, arguments: Namespace) -> None:
    if unsupported_options := [
        f"--{name.replace('_', '-')}" for name in _SINGLE_SERIES_OPTIONS if getattr(arguments, name)
    ]:
        raise Error(
            f"--all-series does not go with {format_list(unsupported_options)}. Choose one series with --key instead."
        )
    spec, *extra_specs = arguments.model or [""]
    if extra_specs:
        raise Error("--all-series applies one model to every series. Give a single --model, or --response.")
    if arguments.report:
        validate_batch_format(arguments.report)
    frequency = Frequency.from_name(source.frequency)
    print_message(f"Forecasting {len(source.keys):,} series")
    project = replace(project, source=source, batch=BatchSettings(spec, arguments.response or ""))
    with closing(WorkerPool()) as pool:
        results = ProjectResults(project, ProcessExecutor(pool))
        while (batch := request_batch(results, project.backtest.enabled)).is_pending:
            pool.wait_until_idle()
    print_message(format_table(build_batch_overview_table(batch)))
    if arguments.report:
        write_forecasts(batch, frequency, arguments.report, get_input_paths(arguments))
        print_message(f"Wrote {arguments.report}.")
    sys.stdout.write(format_csv(batch.frame, frequency))
