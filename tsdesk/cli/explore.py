"""tsdesk explore"""

from argparse import Namespace

from tsdesk.cli.console import format_frame
from tsdesk.cli.inputs import load_source
from tsdesk.presentation.summaries import build_exploration_tables
from tsdesk.presentation.text.exploration import format_kpss_p_value


def run_command(arguments: Namespace) -> None:
    data = load_source(arguments).build_dataset()
    print(f"{arguments.file.name}: {data.frequency}, {data.span}")
    tables = build_exploration_tables(
        data, arguments.column, arguments.predictor, arguments.differences, arguments.seasonal, arguments.log
    )
    tables["stationarity"]["kpss_p"] = tables["stationarity"]["kpss_p"].map(format_kpss_p_value)
    for name, frame in tables.items():
        print(format_frame(frame, name.replace("_", " ").capitalize()))
