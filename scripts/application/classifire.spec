"""PyInstaller's recipe. scripts/build_application.py runs it."""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

ROOT = Path(SPECPATH).parent.parent
sys.path.insert(0, str(ROOT))

from classifire.desktop.file_types import FILE_TYPES

PACKAGES = ("classifire", "llmm_core")
# Libraries use these if they are installed, as they are beside the tests and benchmarks.
UNWANTED = [
    *("dask", "distributed", "hypothesis", "IPython", "matplotlib", "mypy", "openpyxl", "pandas"),
    *("pytest", "pywt", "setuptools", "skimage", "tkinter", "torch", "transformers"),
    *("pillow_heif", "readline"),  # These hold GPL code. pi_heif reads the same files.
]
# Every Linux has these, and its graphics drivers fail with older copies.
SYSTEMS_OWN = {"libgbm.so.1", "libgcc_s.so.1", "libstdc++.so.6"}


def own_files(pattern):
    return sorted(file for package in PACKAGES for file in (ROOT / package).rglob(pattern))


def module_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def drawn_icon():
    """PyInstaller converts a PNG to the system's own format."""
    reader = QImageReader(str(ROOT / "resources" / "icons" / "classifire.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    file = str(Path(workpath, "classifire.png"))
    reader.read().save(file)
    return file


analysis = Analysis(
    [str(Path(SPECPATH, "start.py"))],
    pathex=[str(ROOT)],
    # Commands, public names, codecs and loky's workers are imported by name.
    hiddenimports=[
        *map(module_of, own_files("*.py")),
        *collect_submodules("imagecodecs"),
        *collect_submodules("joblib.externals.loky"),
    ],
    datas=[
        (str(ROOT / "resources"), "classifire/resources"),
        (str(ROOT / "docs"), "classifire/manual"),
        *((str(file), str(file.parent.relative_to(ROOT))) for file in own_files("*.css")),
        # The versions that a run records, and the licences.
        *copy_metadata("classifire", recursive=True),
    ],
    excludes=UNWANTED,
    # A compiled kernel is cached under the hash of these source files.
    module_collection_mode=dict.fromkeys(
        ["llmm_core.compiled", *map(module_of, own_files("*kernels.py"))], "py"
    ),
)
modules, icon = PYZ(analysis.pure), drawn_icon()
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in (("classifire", True), ("classifire-window", False))
]
libraries = [entry for entry in analysis.binaries if entry[0] not in SYSTEMS_OWN]
folder = COLLECT(*programs, libraries, analysis.datas, name="ClassiFIRE")
# This does nothing except on macOS.
BUNDLE(
    folder,
    name="ClassiFIRE.app",
    icon=icon,
    version=version("classifire"),
    info_plist={
        "CFBundleExecutable": "classifire-window",
        "NSCameraUsageDescription": "The live camera classifies what the camera sees.",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": kind.title,
                "CFBundleTypeExtensions": [kind.suffix.lstrip(".")],
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
            }
            for kind in FILE_TYPES
        ],
    },
)
