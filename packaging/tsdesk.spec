# The self-contained application, for Linux, Windows and macOS: python packaging/start.py --bundle
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from notices import build_notices

HERE = Path(SPECPATH)
ROOT = HERE.parent
ICON = str(ROOT / "resources/icons/tsdesk.png")

# Qt's plugins pull these in, and tsdesk uses none of them.
UNUSED_QT = ("Qml", "Quick", "Pdf", "VirtualKeyboard", "Network", "EglFS", "EglFs", "Test", "Designer")
UNUSED_PLUGINS = (
    "/translations/",
    "/egldeviceintegrations/",
    "/generic/",
    "/networkinformation/",
    "/tls/",
    "eglfs",
    "qgtk3",
    "qlinuxfb",
    "qminimal",
    "qpdf",
    "qtvirtualkeyboard",
    "qvkkhrdisplay",
    "qvnc",
)


def is_used(entry):
    name = entry[0].replace("\\", "/")
    unused_library = any(f"Qt6{part}" in name or f"/Qt{part}" in name for part in UNUSED_QT)
    return not (unused_library or ("PySide6/" in name and any(part in name for part in UNUSED_PLUGINS)))


def is_system_library(entry):
    return entry[1].startswith(("/lib", "/usr/lib")) and "python" not in entry[1]


def remove_orphaned_libraries(binaries):
    """Remove the Linux libraries, such as GTK, that only the unused plugins need."""
    if sys.platform != "linux":
        return binaries
    bundled_paths = (entry[1] for entry in binaries if entry[2] != "SYMLINK" and not is_system_library(entry))
    needed = {name for path in bundled_paths for name, _ in get_imports(path)}
    return [entry for entry in binaries if not is_system_library(entry) or entry[0] in needed]


analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "tsdesk/_bundled/resources"),
        (str(ROOT / "docs"), "tsdesk/_bundled/docs"),
        (str(HERE / "linux/tsdesk*"), "desktop"),
        *copy_metadata("tsdesk"),
        *collect_data_files("holidays"),
    ],
    # Families, panels, commands and countries all load by name.
    hiddenimports=[*collect_submodules("tsdesk"), *collect_submodules("holidays")],
    excludes=[
        *(f"PySide6.Qt{part}" for part in UNUSED_QT),
        *("tkinter", "readline", "pytest", "hypothesis", "mypy", "IPython", "pyqtgraph.examples", "pyqtgraph.opengl"),
    ],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    # numba keys its cache to source files, and would compile again in every process without them.
    # python-docx reaches its templates by way of its own source directories.
    module_collection_mode={f"tsdesk.models.{name}": "py" for name in ("arima", "bsm", "ets")} | {"docx": "pyz+py"},
)
binaries = remove_orphaned_libraries(list(filter(is_used, analysis.binaries)))
datas = list(filter(is_used, analysis.datas))

archive = PYZ(analysis.pure)


def build_executable(name, console):
    icon = None if sys.platform == "linux" else ICON
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


# A Windows program has either a window or a console, so there the commands get a program of their own.
executables = [build_executable("tsdesk", console=sys.platform == "linux")]
if sys.platform == "win32":
    executables.append(build_executable("tsdesk-cli", console=True))
output_directory = Path(COLLECT(*executables, binaries, datas, name="tsdesk").name)

system = [Path(entry[1]) for entry in binaries if is_system_library(entry)]
modules = [entry[0].replace("\\", "/").partition("/")[0] for entry in (*analysis.pure, *binaries)]
texts = {"THIRD-PARTY-NOTICES.txt": build_notices(modules, system), "VERSION.txt": version("tsdesk")}
if sys.platform == "linux":
    shutil.copy(HERE / "linux/install.sh", output_directory)
if sys.platform == "darwin":
    project = {"UTTypeIdentifier": "org.tsdesk.project", "UTTypeConformsTo": ["public.data"]}
    application = BUNDLE(
        *executables,
        binaries,
        datas,
        name="tsdesk.app",
        icon=ICON,
        bundle_identifier="org.tsdesk.tsdesk",
        version=version("tsdesk"),
        info_plist={
            "NSHighResolutionCapable": True,
            "UTExportedTypeDeclarations": [
                project | {"UTTypeTagSpecification": {"public.filename-extension": ["tsdesk"]}}
            ],
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "tsdesk project",
                    "CFBundleTypeRole": "Editor",
                    "LSItemContentTypes": [project["UTTypeIdentifier"]],
                }
            ],
        },
    )
    output_directory = Path(application.name).parent
for name, text in texts.items():
    (output_directory / name).write_text(text, encoding="utf-8")
