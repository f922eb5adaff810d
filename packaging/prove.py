"""Smoke-test an installed tsdesk on Linux: open its window, fit an ARIMA model in a worker and write a PDF.

Usage: xvfb-run --auto-servernum python packaging/prove.py dist/tsdesk/tsdesk

Sends keys to the real window, with an empty working and home directory, and then writes the other formats from the
command line. Requires xdotool and poppler-utils.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

DATA_PATH = Path(__file__).resolve().parents[1] / "resources/examples/air_passengers.csv"
SPEC = "ARIMA(log(Passengers) ~ pdq(d = 1) + PDQ(D = 1))"
AIRLINE_MODEL = "ARIMA(0,1,1)(0,1,1)[12]"
TIMEOUT_SECONDS = 300


def capture_output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def wait_until[T](description: str, condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: {description}")
        time.sleep(0.5)
    print(f"ok: {description}", flush=True)
    return result


def find_window(title: str) -> str:
    return "".join(capture_output("xdotool", "search", "--onlyvisible", "--name", title).split()[-1:])


def send_keys(title: str, *keys: str, text: str = "") -> None:
    """Type `text` into the newest window with this title, and then press `keys`."""
    capture_output("xdotool", "windowfocus", "--sync", find_window(title), "sleep", "1", "type", text)
    capture_output("xdotool", "key", "--delay", "300", *keys)


def has_loaded_llvmlite(process_id: int | str) -> bool:
    return "llvmlite" in Path(f"/proc/{process_id}/maps").read_text()


def list_child_processes(parent_id: int) -> list[str]:
    return [
        child for tasks in Path(f"/proc/{parent_id}/task").glob("*/children") for child in tasks.read_text().split()
    ]


def try_open_file_dialog() -> bool:
    """Press Enter, which works once the models are fitted. The file dialog has the export dialog's title."""
    send_keys("Export report", "Return")
    time.sleep(1)
    return len(capture_output("xdotool", "search", "--onlyvisible", "--name", "Export report").split()) > 1


def export_pdf_from_window(process_id: int, report_path: Path) -> None:
    wait_until("the window opens the spreadsheet", lambda: find_window(DATA_PATH.stem))
    send_keys(DATA_PATH.stem, "ctrl+n")
    send_keys(DATA_PATH.stem, "ctrl+a")
    send_keys(DATA_PATH.stem, "Return", text=SPEC)
    wait_until(
        "a worker loads the ARIMA kernel", lambda: any(map(has_loaded_llvmlite, list_child_processes(process_id)))
    )
    send_keys(DATA_PATH.stem, "ctrl+e")
    wait_until("the export dialog opens", lambda: find_window("Export report"))
    wait_until("it asks where to write", try_open_file_dialog)
    send_keys("Export report", "ctrl+a")
    send_keys("Export report", "Return", text=str(report_path))
    wait_until("the PDF is written", report_path.exists)
    wait_until(f"it reports {AIRLINE_MODEL}", lambda: AIRLINE_MODEL in capture_output("pdftotext", report_path, "-"))
    wait_until("the window's own process never loaded the kernel", lambda: not has_loaded_llvmlite(process_id))


def main(executable: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        environment = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
        environment |= {"HOME": directory, "PATH": os.defpath, "LANG": "C.UTF-8"}
        with subprocess.Popen(
            [executable, shutil.copy(DATA_PATH, directory)], cwd=directory, env=environment
        ) as process:
            try:
                export_pdf_from_window(process.pid, Path(directory, "report.pdf"))
            finally:
                process.kill()
        # Each writer and family has libraries and data files of its own that a build can miss.
        for suffix in ("docx", "xlsx", "html"):
            models = ["--model", "ETS(Passengers)", "--model", 'Passengers ~ trend() + holidays("US")']
            command = ["forecast", str(DATA_PATH), *models, "--horizon", "3", "--report", f"report.{suffix}"]
            completed_process = subprocess.run(
                [executable, *command], cwd=directory, env=environment, capture_output=True, text=True
            )
            if completed_process.returncode or "went wrong" in completed_process.stderr:
                sys.exit(f"FAILED: {completed_process.stderr}")
            print(f"ok: the command writes a .{suffix} report")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
