"""tsdesk report"""

from argparse import Namespace

from msgspec.structs import replace

from tsdesk.app.commands.importing import build_reload_edit
from tsdesk.cli.console import print_message
from tsdesk.cli.models import fit_models, print_choice, print_ranking
from tsdesk.cli.outputs import validate_report_path, write_report
from tsdesk.errors import Error
from tsdesk.formatting import format_list
from tsdesk.importers.reader import load_panel
from tsdesk.pipeline.reload import plan_reload
from tsdesk.presentation.text.reload import (
    ReloadQuestion,
    build_questions,
    format_file_changes,
    format_reload,
    parse_answers,
)
from tsdesk.project import store
from tsdesk.project.document import Project
from tsdesk.tasks import InlineExecutor

MAX_LISTED_VALUE_COUNT = 8


def run_command(arguments: Namespace) -> None:
    project = store.load_project(arguments.project)
    if project.source is None:
        raise Error(f"{arguments.project.name} holds no data. Open a spreadsheet in it, and save it again.")
    validate_report_path(arguments.out, project)
    if arguments.data:
        project = _reload_project(project, arguments)
    if arguments.choose_by:
        project = replace(project, backtest=replace(project.backtest, selects_model=arguments.choose_by == "backtest"))
    results = fit_models(project, InlineExecutor())
    print_ranking(results)
    print_choice(results)
    write_report(results, arguments.out)


def _reload_project(project: Project, arguments: Namespace) -> Project:
    """The project with the data of `--data`. Raises an Error that lists every question that no option answers."""
    assert project.source is not None
    source = load_panel(arguments.data, project.source.choices)
    plan = plan_reload(project, source, arguments.range == "grow", arguments.sheets)
    answers = [(question, getattr(arguments, question.option)) for question in build_questions(plan)]
    if unanswered := [_format_question(*answer) for answer in answers if answer[1] not in answer[0].labels]:
        print_message(*format_file_changes(plan))
        raise Error("\n".join(unanswered))
    reloaded_project = build_reload_edit(plan, parse_answers(plan, answers)).apply_to(project)
    print_message(*format_reload(plan, project, reloaded_project))
    return reloaded_project


def _format_question(question: ReloadQuestion, invalid_value: str | None) -> str:
    option = f"--{question.option.replace('_', '-')}"
    if question.option == "series":
        problem = f' {option} "{invalid_value}" is not in the file.' if invalid_value else ""
        values = format_list((f'"{value}"' for value in question.labels), MAX_LISTED_VALUE_COUNT, "or")
        return f"{question.text}{problem} Add {option} with {values}."
    lines = (f"\n  {option} {value}  {label}" for value, label in question.labels.items())
    return f"{question.text} Add one of:{''.join(lines)}"
