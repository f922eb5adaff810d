"""Install tsdesk into .venv with pinned versions, then run it. Needs no compiler.

python packaging/start.py [ARGUMENTS]   the window, or whatever `tsdesk ARGUMENTS` does
python packaging/start.py --test [...]  the tests; further arguments go to pytest
python packaging/start.py --lint        ruff, mypy and import-linter
python packaging/start.py --bundle      the self-contained application, in dist/

tsdesk runs on the Python that .python-version names, whichever Python runs this script. uv finds or downloads it.
"""

import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "packaging" / "pins.txt"
PYTHON_VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
ENVIRONMENT = ROOT / ".venv"
BOOTSTRAP_ENVIRONMENT = ROOT / ".bootstrap"  # pip and uv, on the Python that runs this script

# The system libraries that Qt's wheels link to, and the Debian package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
SCREEN_LIBRARIES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def print_message(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def get_executable(name: str, environment: Path = ENVIRONMENT) -> Path:
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def run_step(command: list[object], error_message: str) -> None:
    """Run `command`, or exit with `error_message`. Its output goes to stderr, because stdout is for forecasts."""
    if subprocess.run([str(argument) for argument in command], stdout=sys.stderr, cwd=ROOT).returncode:
        sys.exit(error_message)


def can_load_library(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def install_system_packages(libraries: dict[str, str]) -> None:
    if sys.platform != "linux":
        return
    missing = {library: package for library, package in libraries.items() if not can_load_library(library)}
    if not ENVIRONMENT.exists() and importlib.util.find_spec("ensurepip") is None:
        missing["Python's venv module"] = f"python3.{sys.version_info.minor}-venv"
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install these with your system's package manager, then try again: {', '.join(missing)}")
    manual_command = f"sudo apt-get update && sudo apt-get install {' '.join(missing.values())}"
    error_message = f"Some system libraries are missing. Run this line, then try again:\n{manual_command}"
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if prefix and (not shutil.which("sudo") or subprocess.run([*prefix, "true"], capture_output=True).returncode):
        sys.exit(error_message)
    print_message(f"Installing {', '.join(missing.values())}")
    # One unreachable source fails the update, although the packages may be on another.
    subprocess.run([*prefix, "apt-get", "update", "-qq"], stdout=sys.stderr)
    apt_install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "-qq"]
    run_step([*prefix, *apt_install, *missing.values()], error_message)


def install_wheels(environment: Path, *requirements: str) -> None:
    """Install with pip rather than uv, because pip honours a company's configured mirror and certificates."""
    pip = [get_executable("python", BOOTSTRAP_ENVIRONMENT), "-m", "pip", "--disable-pip-version-check"]
    target = ["--python", get_executable("python", environment)]
    run_step(
        [*pip, *target, "install", "--only-binary", ":all:", "--constraint", PINS, *requirements],
        "The libraries were not installed: check the reason above and your connection, then run this command again.",
    )


def create_environment() -> None:
    """Replace .venv with an empty environment on PYTHON_VERSION."""
    print_message("Step 1 of 3: installing uv.")
    run_step(
        [sys.executable, "-m", "venv", "--clear", BOOTSTRAP_ENVIRONMENT],
        f"{BOOTSTRAP_ENVIRONMENT} was not created: move tsdesk to a directory that you may write in, and try again.",
    )
    install_wheels(BOOTSTRAP_ENVIRONMENT, "uv")
    print_message(f"Step 2 of 3: finding or downloading Python {PYTHON_VERSION}.")
    uv = get_executable("uv", BOOTSTRAP_ENVIRONMENT)
    run_step(
        [uv, "venv", "--system-certs", "--no-project", "--clear", "--python", PYTHON_VERSION, ENVIRONMENT],
        f"Python {PYTHON_VERSION} was not found or downloaded: install it from https://www.python.org/downloads/ "
        "beside your other versions, then run this command again.",
    )


def install_project(extra: str) -> None:
    """Install tsdesk with the optional dependencies `extra`, unless a marker file shows that this is done."""
    # An environment holds absolute paths, so one that was moved is created again, like one on another Python.
    environment_id = hashlib.sha256(PYTHON_VERSION.encode() + os.fsencode(ROOT)).hexdigest()[:16]
    environment_marker = ENVIRONMENT / f"created-{environment_id}"
    requirements_id = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()[:16]
    requirements_marker = ENVIRONMENT / f"installed-{extra or 'tsdesk'}-{requirements_id}"
    is_usable = environment_marker.exists() and get_executable("python").exists()
    if is_usable and requirements_marker.exists():
        return
    if not is_usable or not get_executable("python", BOOTSTRAP_ENVIRONMENT).exists():
        create_environment()
        environment_marker.touch()
    print_message("Step 3 of 3: installing tsdesk and its libraries into .venv. This takes a minute or two, once.")
    install_wheels(ENVIRONMENT, "--editable", f".[{extra}]" if extra else ".")
    requirements_marker.touch()


def run_program(name: str, *arguments: str, working_directory: Path = ROOT) -> int:
    return subprocess.run([get_executable(name), *arguments], cwd=working_directory).returncode


def main(arguments: list[str]) -> int:
    task, task_arguments = "".join(arguments[:1]), arguments[1:]
    needs_screen = task not in ("--test", "--lint", "forecast", "report", "explore")
    install_system_packages(QT_LIBRARIES | SCREEN_LIBRARIES if needs_screen else QT_LIBRARIES)
    install_project({"--test": "test", "--lint": "lint", "--bundle": "bundle"}.get(task, ""))
    if task == "--test":
        return run_program("python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *task_arguments)
    if task == "--lint":
        linters = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])
        return max(run_program(*command) for command in linters)
    if task == "--bundle":
        return run_program("pyinstaller", "--noconfirm", "packaging/tsdesk.spec")
    return run_program("tsdesk", *arguments, working_directory=Path.cwd())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
