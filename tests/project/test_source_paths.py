import shutil
import zipfile
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from tsdesk.data.import_options import ImportOptions
from tsdesk.data.panel_data import Join
from tsdesk.importers.reader import load_panel
from tsdesk.project import store
from tsdesk.project.document import Project

# The project file and its source, relative to the directory that is moved.
LAYOUTS = [("plan.tsdesk", "sales.csv"), ("plan.tsdesk", "data/sales.csv"), ("plans/plan.tsdesk", "data/sales.csv")]


def create_project(source_path):
    source_path.parent.mkdir(parents=True, exist_ok=True)
    sources = []
    for path, column in ((source_path, "Sales"), (source_path.with_name("prices.csv"), "Price")):
        path.write_text(f"Month,{column}\n" + "".join(f"2024-{month:02},{month * 3}\n" for month in range(1, 13)))
        sources.append(load_panel(path, ImportOptions()))
    return Project(replace(sources[0], joins=(Join(sources[1], (("Price", "mean"),)),)))


def save_project(project, path, format_version):
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_version > 1:
        store.save_project(project, path)
        return
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("format", "1")
        archive.writestr("project.msgpack", msgspec.msgpack.encode({"source": project.source}))


@pytest.mark.parametrize("format_version", [1, 2])
@pytest.mark.parametrize("operation", [shutil.move, shutil.copytree])
@pytest.mark.parametrize(("project_name", "source_name"), LAYOUTS)
def test_source_paths_resolve_after_the_directory_is_moved_or_copied(
    tmp_path, format_version, operation, project_name, source_name
):
    old_directory, new_directory = tmp_path / "before", tmp_path / "archive" / "after"
    save_project(create_project(old_directory / source_name), old_directory / project_name, format_version)
    new_directory.parent.mkdir()
    operation(old_directory, new_directory)
    project = store.load_project(new_directory / project_name)
    assert Path(project.source.path) == new_directory / source_name
    assert Path(project.source.joins[0].source.path) == (new_directory / source_name).with_name("prices.csv")
    assert (old_directory / source_name in project.input_paths) == (operation is shutil.copytree)


@pytest.mark.parametrize("format_version", [1, 2])
def test_project_moved_alone_keeps_its_source(tmp_path, format_version):
    save_project(create_project(tmp_path / "a" / "sales.csv"), tmp_path / "a" / "plan.tsdesk", format_version)
    path = (tmp_path / "a" / "plan.tsdesk").rename(tmp_path / "plan.tsdesk")
    assert Path(store.load_project(path).source.path) == tmp_path / "a" / "sales.csv"


@pytest.mark.parametrize("format_version", [1, 2])
def test_unrelated_file_of_the_same_name_does_not_become_the_source(tmp_path, format_version):
    create_project(tmp_path / "plans" / "sales.csv")
    save_project(create_project(tmp_path / "share" / "sales.csv"), tmp_path / "plans" / "a.tsdesk", format_version)
    assert Path(store.load_project(tmp_path / "plans" / "a.tsdesk").source.path) == tmp_path / "share" / "sales.csv"


@pytest.mark.parametrize("stored_path", [r"C:\Users\Ana\Plans\sales.csv", "/Users/ana/Plans/sales.csv"])
def test_format_1_project_from_another_system_finds_the_source_beside_it(tmp_path, stored_path):
    source = create_project(tmp_path / "sales.csv").source
    save_project(Project(replace(source, path=stored_path)), tmp_path / "plan.tsdesk", 1)
    assert Path(store.load_project(tmp_path / "plan.tsdesk").source.path) == tmp_path / "sales.csv"


def test_missing_source_is_expected_in_the_moved_directory(tmp_path):
    save_project(create_project(tmp_path / "before" / "sales.csv"), tmp_path / "before" / "plan.tsdesk", 2)
    new_directory = (tmp_path / "before").rename(tmp_path / "after")
    (new_directory / "sales.csv").unlink()
    assert Path(store.load_project(new_directory / "plan.tsdesk").source.path) == new_directory / "sales.csv"
