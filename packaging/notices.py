"""Collects the licence notices of everything in the self-contained application."""

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

_HEADING = """\
tsdesk is distributed with the software below, each under its own licence.

Qt and PySide6 are used under the GNU Lesser General Public License, version 3. They are separate shared libraries in
this folder, which you may replace. Their source is at https://code.qt.io and the licence is at
https://www.gnu.org/licenses/lgpl-3.0.html.
"""
_ICON_LICENCE = Path(__file__).parents[1] / "resources/icons/material/LICENSE.txt"
_NOTICE_NAMES = ("licen", "copying", "notice")


def build_notices(modules: Iterable[str], libraries: Iterable[Path]) -> str:
    """Return the notices for Python, the distributions that provide `modules`, and the system `libraries`."""
    distributions_by_module = metadata.packages_distributions()
    packages = {name for module in modules for name in distributions_by_module.get(module.partition(".")[0], ())} - {
        "tsdesk"
    }
    python_licence_paths = [
        Path(directory, "LICENSE.txt") for directory in (sysconfig.get_path("stdlib"), sys.base_prefix)
    ]
    sections = [
        _format_section(f"Python {sys.version.split()[0]}", "PSF-2.0", python_licence_paths),
        _format_section("Material Design Icons", "Apache-2.0", [_ICON_LICENCE]),
        *(_format_package_section(metadata.distribution(name)) for name in sorted(packages, key=str.lower)),
        *(
            _format_section(name, "", [Path("/usr/share/doc", name, "copyright")])
            for name in _find_debian_packages(libraries)
        ),
        # Debian's notices refer to these by name, and Qt's wheels carry no licence text.
        _format_section("Common licences", "", sorted(Path("/usr/share/common-licenses").glob("*[0-9]"))),
    ]
    return "\n".join([_HEADING, *sections])


def _format_package_section(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifier_licences = [
        line.split(" :: ")[-1] for line in fields.get_all("Classifier", []) if line.startswith("License")
    ]
    licence = fields.get_all("License-Expression") or classifier_licences or fields.get_all("License") or []
    files = [
        Path(file.locate())
        for file in package.files or ()
        if file.suffix not in (".py", ".pyc") and any(part.lower().startswith(_NOTICE_NAMES) for part in file.parts)
    ]
    return _format_section(f"{package.name} {package.version}", ", ".join(licence), files)


def _find_debian_packages(libraries: Iterable[Path]) -> list[str]:
    patterns = [f"*/{library.name}" for library in libraries]
    if not patterns or not shutil.which("dpkg-query"):
        return []
    owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True).stdout
    return sorted({line.partition(":")[0] for line in owners.splitlines() if not line.startswith("diversion")})


def _format_section(title: str, licence: str, files: Iterable[Path]) -> str:
    texts = [file.read_text(encoding="utf-8", errors="replace") for file in files if file.is_file()]
    return "\n".join(["=" * 100, title, licence, "", *texts])
