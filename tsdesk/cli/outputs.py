"""The files that a command writes. Their libraries load only when one is asked for."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tsdesk.cli.console import print_message
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.project import store
from tsdesk.project.document import Project
from tsdesk.project.lost_work import list_lost_work
from tsdesk.project.output_file import validate_output_path

if TYPE_CHECKING:
    from tsdesk.pipeline.project_results import ProjectResults

# The arguments that name a file to write. Every other path argument is an input, so a new option is protected.
_OUTPUT_ARGUMENTS = ("report", "out", "save")


def get_input_paths(arguments: Namespace) -> list[Path]:
    values = [value for name, value in vars(arguments).items() if name not in _OUTPUT_ARGUMENTS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item.expanduser() for item in items if isinstance(item, Path)]


def validate_outputs(arguments: Namespace) -> None:
    """Before any command runs, raise Error for an output that is one of the command's inputs."""
    for name in _OUTPUT_ARGUMENTS:
        if path := getattr(arguments, name, None):
            validate_output_path(path, get_input_paths(arguments))


def validate_report_path(path: Path, project: Project | None = None) -> None:
    """Before any work, raise Error for an unknown report format, or if `path` is a source of `project`."""
    from tsdesk.report.export import validate_report_format

    validate_report_format(path)
    validate_output_path(path, project.input_paths if project else ())


def write_report(results: ProjectResults, path: Path) -> None:
    from tsdesk.evaluation.backtest import Backtest
    from tsdesk.report.compose import SectionCache
    from tsdesk.report.export import export_report
    from tsdesk.report.study import request_report_backtest

    # The executor of `results` has cached any backtest that the command has run. A CSV file has no sections.
    backtest = None if path.suffix.lower() == ".csv" else request_report_backtest(results)
    section_cache = SectionCache(backtest if isinstance(backtest, Backtest) else None, results.choice)
    omitted_items = export_report(results.project, results.fits, path, section_cache)
    print_message(
        *(f"{name} is left out of the report. {failure.message}" for name, failure in omitted_items.items()),
        f"Wrote {path}.",
    )


def validate_project_path(path: Path) -> None:
    if not store.is_project_path(path):
        raise Error(f"A project's name ends in {store.PROJECT_SUFFIX}. Save it as {path.stem}{store.PROJECT_SUFFIX}.")


def write_project(project: Project, arguments: Namespace) -> None:
    """Write `arguments.save`. Without --overwrite, raise Error if that would lose what a person entered."""
    project = replace(project, future_paths=tuple(str(path.expanduser().absolute()) for path in arguments.future or ()))
    file = store.ProjectFile(arguments.save)
    if file.path.is_file() and file.path.stat().st_size == 0:
        overwrite = True  # a placeholder, as mktemp creates
    elif not (overwrite := arguments.overwrite) and file.path.is_file():
        _validate_no_work_is_lost(file, project)
    file.save(project, overwrite, command_specs=tuple(arguments.model or ()), input_paths=get_input_paths(arguments))
    print_message(f"Wrote {file.path}.")


def _validate_no_work_is_lost(file: store.ProjectFile, project: Project) -> None:
    advice = "Give --save another name, or add --overwrite to replace it."
    try:
        saved_project, metadata = file.load()
    except Error as error:
        raise Error(
            f"{file.path.name} was not written: it exists, and this version cannot read it. {advice}"
        ) from error
    if lost_work := list_lost_work(saved_project, project, metadata.command_specs):
        raise Error(
            f"{file.path.name} was not written: that would lose {format_list(lost_work)}. {advice} "
            f"To run it on newer data, use: tsdesk report {file.path.name} OUT --data FILE"
        )
