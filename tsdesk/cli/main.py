"""The `tsdesk` command. Results go to standard output, all else to standard error, and a user error exits with 2."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tsdesk.cli.arguments import parse_arguments
from tsdesk.errors import Failure, call_capturing_errors


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    if arguments.command is None:
        return _run_window(arguments.file)
    # A pipe on Windows would otherwise be in a code page that cannot hold every column name.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        failure = call_capturing_errors(_dispatch_command, arguments)
    except KeyboardInterrupt:
        return 130
    if isinstance(failure, Failure):
        print(f"tsdesk: {failure.message}", file=sys.stderr)
        return 2 if failure.error else 1
    return 0


def _run_window(file: Path | None) -> int:
    # Qt would abort the process.
    if sys.platform == "linux" and not any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        print("tsdesk: There is no screen for the window. For commands that need none, see --help.", file=sys.stderr)
        return 2
    from tsdesk.ui.application import run_application

    return run_application(file)


def _dispatch_command(arguments: Namespace) -> None:
    from tsdesk.cli.outputs import validate_outputs

    validate_outputs(arguments)
    try:
        import_module(f"tsdesk.cli.{arguments.command}").run_command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, closed the pipe. Without this, the flush at exit would raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
