import ast
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tsdesk
from tsdesk.project.output_file import write_output_file
from tsdesk.project.temporary_files import MAX_UNLOCKED_AGE_SECONDS

PACKAGE_DIRECTORY = Path(tsdesk.__file__).parent
WRITER_NAMES = {
    *("write_bytes", "write_text", "copyfile", "copy2", "copy_into", "QSaveFile", "QFile"),
    *("ZipFile", "Workbook", "save", "savefig", "to_csv", "to_excel", "to_html"),
}
# Every other call of these names has been checked to write to memory, or to tsdesk's own directory.
ALLOWED_CALLS = {
    "report/mpl/figure.py": {"savefig"},
    "importers/formats/archive.py": {"ZipFile"},
    "importers/formats/source_workbook.py": {"Workbook"},
    "project/output_file.py": {"open"},
    "project/recovery.py": {"write_text", "save"},
    "project/store.py": {"ZipFile", "save"},
    "cli/outputs.py": {"save"},
    "report/logo.py": {"save"},
    "report/batch_export.py": {"Workbook"},
    "report/docx.py": {"save"},
    "report/workbook/book.py": {"Workbook"},
    "ui/plots/view.py": {"save"},
    "ui/actions/project_files.py": {"save"},
    "ui/actions/file.py": {"save"},
}


def iterate_writer_names(path):
    for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(call, ast.Call):
            name = getattr(call.func, "attr", getattr(call.func, "id", ""))
            arguments = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
            modes = {str(node.value).strip("bt") for node in arguments if isinstance(node, ast.Constant)}
            is_opened_for_writing = name == "open" and modes & {"w", "a", "x", "r+", "w+", "a+", "rb+"}
            if is_opened_for_writing or (name in WRITER_NAMES and call.args):
                yield name


def test_no_module_writes_a_file_without_the_guard():
    unguarded_calls = {
        (module, name)
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        for name in iterate_writer_names(path)
        if name not in ALLOWED_CALLS.get(module := path.relative_to(PACKAGE_DIRECTORY).as_posix(), ())
    }
    assert not unguarded_calls, "Build the content in memory, and call write_output_file."


@pytest.mark.parametrize("alias", ["same", "parent", "symlink", "hard link", "directory link"])
def test_input_is_protected_under_every_name(tmp_path, alias):
    (directory := tmp_path / "data").mkdir()
    (source := directory / "sales.csv").write_text("data")
    path = {"same": source, "parent": directory / ".." / "data" / "sales.csv"}.get(alias, tmp_path / "link")
    if alias == "symlink":
        path.symlink_to(source)
    elif alias == "hard link":
        path.hardlink_to(source)
    elif alias == "directory link":
        path.symlink_to(directory, target_is_directory=True)
        path /= "sales.csv"
    with pytest.raises(tsdesk.Error, match="holds the data"):
        write_output_file(path, b"report", input_paths=[tmp_path / "missing.csv", source])
    assert source.read_text() == path.read_text() == "data"


def test_file_system_decides_whether_names_that_differ_in_case_are_one_file(tmp_path):
    (source := tmp_path / "sales.csv").write_text("data")
    path = tmp_path / "SALES.csv"
    if path.exists():
        with pytest.raises(tsdesk.Error, match="holds the data"):
            write_output_file(path, b"report", input_paths=[source])
    else:
        write_output_file(path, b"report", input_paths=[source])
    assert source.read_text() == "data"


BLOCKED_WRITER = """
import sys
from pathlib import Path
from tsdesk.project.output_file import write_output_file

def wait_for_input():
    print("written", flush=True)
    sys.stdin.readline()

write_output_file(Path(sys.argv[1]), b"slow", input_paths=(), precondition=wait_for_input)
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_next_write_removes_temporary_files_of_killed_writers_only(tmp_path, is_killed):
    command = [sys.executable, "-c", BLOCKED_WRITER, tmp_path / "slow.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "written\n"
        assert len(list(tmp_path.glob(".tsdesk-*.tmp"))) == 1
        if is_killed:
            process.kill()
            process.wait()
        else:
            for path in tmp_path.iterdir():
                os.utime(path, (0, 0))
        write_output_file(tmp_path / "fast.csv", b"fast", input_paths=())
        process.communicate(None if is_killed else "\n")
    expected = {"fast.csv": "fast"} if is_killed else {"fast.csv": "fast", "slow.csv": "slow"}
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == expected


def test_temporary_file_without_a_lock_is_removed_only_when_old(tmp_path):
    old_time = time.time() - 2 * MAX_UNLOCKED_AGE_SECONDS
    for name in (".tsdesk-0123456789ab.tsdesk", ".tsdesk-aaaaaaaaaaaa.lock", ".tsdesk-notes.txt"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (old_time, old_time))
    (tmp_path / ".tsdesk-ba9876543210.pdf").touch()
    write_output_file(tmp_path / "a.csv", b"", input_paths=())
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", ".tsdesk-notes.txt", ".tsdesk-ba9876543210.pdf"}
