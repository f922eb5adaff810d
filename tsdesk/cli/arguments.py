"""The commands and their options."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

_USAGE = """\
tsdesk [FILE]
       tsdesk forecast FILE (--model SPEC ... | --response COLUMN) --horizon N [options]
       tsdesk report PROJECT OUT [--data NEW_FILE]
       tsdesk explore FILE [--column COLUMN] [--predictor COLUMN]"""

SHOW_CHOICES = ("details", "orders", "diagnostics", "components")


def _parse_key(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f'write it as COLUMN=VALUE, such as Store=102, not "{text}"')
    return column.strip(), value.strip()


# The fields of ImportChoices, which checks their values.
IMPORT_OPTIONS: dict[str, dict[str, Any]] = {
    "sheet": {"help": "the workbook's sheet"},
    "key": {"action": "append", "type": _parse_key, "metavar": "COLUMN=VALUE", "help": "one series of a long file"},
    "frequency": {"help": "yearly, quarterly, monthly, weekly, daily, business-daily, hourly, ..."},
    "aggregate": {"metavar": "HOW", "help": "combine the rows of a period: sum, mean, first, last or max"},
    "absent_rows": {"metavar": "HOW", "help": "a period with no row is a gap, or zero"},
    "start": {"metavar": "PERIOD", "help": "the first period of a file with no dates"},
    "fiscal_year_end": {"metavar": "MONTH", "help": "such as June, 'last Saturday of January' or none"},
    "fiscal_periods": {"metavar": "WEEKS", "help": "4-4-5, 4-5-4, 5-4-4 or 13"},
    "fiscal_year_name": {"metavar": "SIDE", "help": "end if FY19 ends in 2019 (the default), start if it starts then"},
    "date_order": {"metavar": "ORDER", "help": "dmy, mdy or ymd"},
    "decimal": {"metavar": "MARK", "help": "the decimal mark: . or ,"},
    "time": {"action": "append", "metavar": "COLUMN", "help": "a column that holds the time"},
    "keys": {"action": "append", "metavar": "COLUMN", "help": "a column that tells series apart"},
    "spread": {"action": "store_true", "default": None, "help": "make each series of a long file a column"},
    "cells": {"metavar": "RANGE", "help": "where the table is, such as B5:E60"},
    "header_rows": {"type": int, "metavar": "N", "help": "how many rows hold the names"},
    "orientation": {"metavar": "WAY", "help": "how time runs: down, across or grid"},
    "encoding": {"help": "such as utf-8 or cp1250"},
    "separator": {"help": "the character between cells"},
    "unreadable": {"metavar": "HOW", "help": "text among numbers is a gap, or makes the column text"},
    "stand_ins": {"metavar": "HOW", "help": "a value such as -999 is a gap, or keep it"},
    "subtotals": {"metavar": "HOW", "help": "drop or keep the rows that add up a group of series"},
    "percentages": {"metavar": "HOW", "help": "a workbook's 10%% is 10 (percent) or 0.1 (fraction)"},
    "far_dates": {"metavar": "HOW", "help": "drop or keep a date far from all others"},
}


def parse_arguments(argv: Sequence[str]) -> Namespace:
    """`command` is None for the window."""
    commands = {"forecast": _add_forecast_arguments, "report": _add_report_arguments, "explore": _add_explore_arguments}
    if argv and argv[0] in commands:
        parser = ArgumentParser(f"tsdesk {argv[0]}", description=commands[argv[0]].__doc__, allow_abbrev=False)
        commands[argv[0]](parser)
        return parser.parse_args(argv[1:], Namespace(command=argv[0]))
    parser = ArgumentParser(
        "tsdesk",
        _USAGE,
        "Forecasting with time series regression. With no command, tsdesk opens its window.",
        "For a command's options: tsdesk forecast --help",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a spreadsheet or a .tsdesk project")
    parser.add_argument("--version", action="version", version=f"tsdesk {version('tsdesk')}")
    return parser.parse_args(argv, Namespace(command=None))


def _add_forecast_arguments(parser: ArgumentParser) -> None:
    """Fit and rank models, and print the best one's forecast as CSV. All else goes to standard error."""
    _add_file_argument(parser)
    model_group = parser.add_mutually_exclusive_group(required=True)
    model_group.add_argument("--model", action="append", metavar="SPEC", help="a model; repeat to compare several")
    model_group.add_argument("--response", metavar="COLUMN", help="let tsdesk suggest models of this column")
    parser.add_argument("--horizon", type=int, required=True, metavar="N", help="the periods to forecast")
    parser.add_argument("--level", type=float, action="append", metavar="PERCENT", help="default: 80 and 95")
    future_group = parser.add_mutually_exclusive_group()
    future_group.add_argument(
        "--future", type=Path, action="append", metavar="FILE", help="the predictors' values; repeat for scenarios"
    )
    future_group.add_argument(
        "--baseline", action="store_true", help="fill the predictors' values by the window's rules"
    )
    parser.add_argument(
        "--known", action="append", default=[], metavar="COLUMN", help="a predictor that is planned or known in advance"
    )
    _add_choose_argument(parser)
    parser.add_argument("--report", type=Path, metavar="OUT", help="write a .pdf, .html, .xlsx or .docx report")
    parser.add_argument("--save", type=Path, metavar="P.tsdesk", help="save a project")
    parser.add_argument("--overwrite", action="store_true", help="let --save replace a project that holds other work")
    parser.add_argument("--all-series", action="store_true", help="forecast every series of a long file")
    check_group = parser.add_argument_group("checking models")
    check_group.add_argument(
        "--show", action="append", choices=SHOW_CHOICES, default=[], help="print this for each model"
    )
    check_group.add_argument(
        "--errors", default="classical", type=str.lower, choices=("classical", "hc3", "newey-west"), help="for TSLM"
    )
    check_group.add_argument(
        "--search", choices=("predictors", "lags", "fourier", "transform"), help="add each model's best variation"
    )
    check_group.add_argument(
        "--backtest", nargs="?", const="rolling", choices=("rolling", "holdout"), help="test on the past"
    )
    check_group.add_argument("--origins", type=int, metavar="N", help="the number of rolling origins")
    check_group.add_argument("--ex-post", action="store_true", help="backtest with the predictors' actual values")
    _add_import_options(parser)


def _add_report_arguments(parser: ArgumentParser) -> None:
    """Write a saved project's report."""
    parser.add_argument("project", type=Path, metavar="PROJECT", help="a .tsdesk file")
    parser.add_argument("out", type=Path, metavar="OUT", help="ends in .pdf, .html, .xlsx, .docx or .csv")
    _add_choose_argument(parser)
    parser.add_argument("--data", type=Path, metavar="NEW_FILE", help="read this in place of the project's data")
    reload_group = parser.add_argument_group(
        "with --data", "A choice that is needed and not given exits with status 2."
    )
    reload_group.add_argument(
        "--series", metavar="NAME", help="the series to report on, if NEW_FILE lacks the project's"
    )
    reload_group.add_argument(
        "--end-date", choices=("remove", "keep"), help="if there are actuals after the saved end date"
    )
    reload_group.add_argument(
        "--corrections", choices=("discard", "keep"), help="if NEW_FILE revises a corrected value"
    )
    reload_group.add_argument(
        "--missing-columns", choices=("accept",), help="if NEW_FILE lacks a column that a model uses"
    )
    reload_group.add_argument("--sheets", choices=("detect", "keep"), help="if another sheet has later periods")
    reload_group.add_argument(
        "--range", choices=("grow", "keep"), default="grow", help="whether a saved range of cells follows its table"
    )


def _add_explore_arguments(parser: ArgumentParser) -> None:
    """Describe the data before any model: stationarity, autocorrelation, seasons and cycles."""
    _add_file_argument(parser)
    parser.add_argument("--column", help="the column to describe")
    parser.add_argument("--predictor", metavar="COLUMN", help="a column to correlate it with, lag by lag")
    parser.add_argument("--log", action="store_true", help="describe its log")
    parser.add_argument("--differences", type=int, choices=(0, 1, 2), default=0, help="after this many differences")
    parser.add_argument("--seasonal", action="store_true", help="after a seasonal difference")
    _add_import_options(parser)


def _add_choose_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--choose-by",
        type=str.lower,
        choices=("backtest", "aicc"),
        help="how to choose among several models; by default a clearly better backtest overrides AICc",
    )


def _add_file_argument(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, TSV, TXT, xlsx, xlsm, xls or ods file")


def _add_import_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file", "Each is worked out from the file unless you give it.")
    for name, settings in IMPORT_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
