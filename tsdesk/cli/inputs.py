"""The file named on the command line, read with the options given there."""

from argparse import Namespace

from tsdesk.cli.arguments import IMPORT_OPTIONS
from tsdesk.cli.console import print_message
from tsdesk.data.import_options import parse_import_options
from tsdesk.data.panel_data import PanelData
from tsdesk.errors import AmbiguousOptionError, Error
from tsdesk.importers.reader import build_series_selection_error, load_panel
from tsdesk.project import store


def load_source(arguments: Namespace, allow_multiple_series: bool = False) -> PanelData:
    """Load the file. More than one series is an Error unless `allow_multiple_series`."""
    if store.is_project_path(arguments.file):
        raise Error(f"{arguments.file.name} is a project. Give a spreadsheet here, or use: tsdesk report PROJECT OUT")
    try:
        source = load_panel(
            arguments.file, parse_import_options({name: getattr(arguments, name) for name in IMPORT_OPTIONS})
        )
        if len(source.keys) > 1 and not allow_multiple_series:
            raise build_series_selection_error(source)
    except AmbiguousOptionError as error:
        raise Error(f"{error} {_format_option_values(error)}") from None
    print_message(*source.notes)
    return source


def _format_option_values(error: AmbiguousOptionError) -> str:
    option = f"--{error.option.replace('_', '-')}"
    if error.option == "start":
        return "Give them as in: --start 2020-01 --frequency monthly"
    if error.option == "key":
        pairs = " ".join(f'--key "{column}={value}"' for column, value in error.choices[0].value.items())
        return f"Choose it as in: {pairs}"
    return "Add one of:" + "".join(f'\n  {option} "{choice.value}"  {choice.label}' for choice in error.choices[:12])
