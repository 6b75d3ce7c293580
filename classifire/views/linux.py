"""Finding out why Qt cannot start on Linux. Its own message blames one library for all."""

import ctypes
import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

#: Debian's and Ubuntu's names that do not follow from the library's.
_PACKAGES = {"libglib-2.0.so.0": "libglib2.0-0", "libgthread-2.0.so.0": "libglib2.0-0"}
_SCREENLESS = ("offscreen", "minimal", "vnc", "linuxfb", "eglfs")


def obstacle() -> str:
    """What keeps a window from opening, in one line, if anything does."""
    asked = os.environ.get("QT_QPA_PLATFORM", "").partition(";")[0].partition(":")[0]
    wayland, x11 = (os.environ.get(name) for name in ("WAYLAND_DISPLAY", "DISPLAY"))
    if not (asked in _SCREENLESS or wayland or x11):
        return (
            "there is no screen to open the window on (DISPLAY is not set); "
            "see 'classifire --help' for the commands that need none"
        )
    spec = find_spec("PySide6")
    qt = Path(spec.origin if spec and spec.origin else "").parent / "Qt"
    parts = [qt / "lib" / "libQt6Widgets.so.6"]
    if asked == "xcb" or not (asked or wayland):
        parts.append(qt / "plugins" / "platforms" / "libqxcb.so")
    missing = [name for part in parts if part.exists() for name in missing_libraries(part)]
    if not missing:
        return ""
    packages = " ".join(dict.fromkeys(map(package_of, missing)))
    return (
        f"the window needs {', '.join(dict.fromkeys(missing))}; "
        f"on Debian or Ubuntu: sudo apt install {packages}"
    )


def missing_libraries(library: Path) -> list[str]:
    """The loader names only the first, so `ldd` is asked for the rest."""
    try:
        ctypes.CDLL(str(library), os.RTLD_LAZY)
    except OSError as error:
        first = re.findall(r"^(\S+): cannot open shared object", str(error))
        try:
            listing = subprocess.run(["ldd", library], capture_output=True, text=True).stdout
        except OSError:
            return first
        return re.findall(r"(\S+) => not found", listing) or first
    return []


def package_of(library: str) -> str:
    """libxcb-cursor.so.0 is in libxcb-cursor0, and libdbus-1.so.3 in libdbus-1-3."""
    stem, _, number = library.lower().partition(".so.")
    return _PACKAGES.get(library, stem + "-" * stem[-1].isdigit() + number)
