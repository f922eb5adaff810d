import inspect
import re
import shutil
from annotationlib import Format
from pathlib import Path

import pytest

import tsdesk
from tsdesk import api
from tsdesk.cli.arguments import parse_arguments
from tsdesk.resources import get_manual_directory

PAGES = sorted(get_manual_directory().glob("*.md"))
README = Path(__file__).parents[1] / "README.md"


def read_page(page):
    return page.read_text(encoding="utf-8")


def get_anchors(page):
    headings = re.findall(r"^#+ (.+)$", read_page(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", read_page(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in get_anchors(target), f"{name}#{anchor}"


def test_readme_lists_every_page():
    assert [page.name for page in PAGES if f"(docs/{page.name})" not in read_page(README)] == []


def test_python_example_runs(data_file, tmp_path, monkeypatch):
    shutil.copy(data_file("insurance.csv"), tmp_path)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(read_page(get_manual_directory() / "python.md").split("```python")[1].split("```")[0], namespace)
    assert (namespace["ranking"].index[0], len(namespace["forecast"])) == ("and last", 6)


def format_signature(name, function):
    """Return the call as python.md writes it: no annotations, double quotes and no catch-all for invalid keywords."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function, annotation_format=Format.STRING).parameters.values()
        if parameter.name not in ("self", "unknown_options")
    ]
    return f"`{name}{inspect.Signature(parameters)}`".replace("'", '"')


@pytest.mark.parametrize("name", [*(name for name in tsdesk.__all__ if name != "Error"), "model.forecast"])
def test_python_page_documents_every_parameter_and_default(name):
    function = api.Model.forecast if name == "model.forecast" else getattr(tsdesk, name)
    content, signature = read_page(get_manual_directory() / "python.md"), format_signature(name, function)
    assert signature in content
    first_cells = " ".join(re.findall(r"^\|(.*?)\|", content.split("## Parameters")[1], re.MULTILINE))
    parameter_names = re.findall(r"(?:\(|, )\**([a-z_]+)", signature)
    assert [parameter for parameter in parameter_names if f"`{parameter}`" not in first_cells] == []


@pytest.mark.parametrize("command", ["", "forecast", "report", "explore"])
def test_command_line_page_lists_exactly_the_options_of_each_command(command, capsys):
    with pytest.raises(SystemExit):
        parse_arguments([*command.split(), "--help"])
    options = set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    introduction, *sections = read_page(get_manual_directory() / "command-line.md").split("\n## ")
    if not command:
        assert options and all(option in introduction for option in options)
        return
    headings = (command,) if command == "report" else (command, "Import options")
    tables = "".join(section for section in sections if section.startswith(headings))
    first_cells = " ".join(re.findall(r"^\| (`--.*?) \|", tables, re.MULTILINE))
    assert set(re.findall(r"--[\w-]+", first_cells)) == options - {"--help"}
