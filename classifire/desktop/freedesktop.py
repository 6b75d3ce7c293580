"""The menu entry, the icon and the file types, as Linux desktops read them."""

import re
import shutil
import subprocess
from pathlib import Path

import platformdirs

from classifire.desktop.file_types import FILE_TYPES
from classifire.resource_folder import RESOURCES
from llmm_core.atomic import replacing

_ENTRY = "applications/classifire.desktop"
_ICON = "icons/hicolor/scalable/apps/classifire.svg"
_TYPES = "mime/packages/classifire.xml"
_INDEXERS = {"update-mime-database": "mime", "update-desktop-database": "applications"}


def register(program: Path) -> None:
    icon = (RESOURCES / "icons" / "classifire.svg").read_text("utf-8")
    for name, text in {_ICON: icon, _TYPES: _types(), _ENTRY: _entry(program)}.items():
        path = platformdirs.user_data_path() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())
    _update_indexes()


def unregister() -> None:
    for name in (_ENTRY, _TYPES, _ICON):
        (platformdirs.user_data_path() / name).unlink(missing_ok=True)
    _update_indexes()


def _update_indexes() -> None:
    """A desktop that reads such an index has the program that writes it."""
    for program, name in _INDEXERS.items():
        folder = platformdirs.user_data_path() / name
        if shutil.which(program) and folder.is_dir():
            subprocess.run([program, folder], capture_output=True)


def _entry(program: Path) -> str:
    """With TryExec, the entry leaves the menu when the program is deleted."""
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", str(program)).replace("%", "%%")
    return f"""[Desktop Entry]
Type=Application
Name=ClassiFIRE
Comment=Learn to recognise images, and see which patches decided
TryExec={_escaped(str(program))}
Exec="{_escaped(quoted)}" %f
Icon=classifire
Terminal=false
Categories=Science;ImageProcessing;
MimeType={"".join(f"{kind.media_type};" for kind in FILE_TYPES)}
StartupWMClass=ClassiFIRE
"""


def _escaped(value: str) -> str:
    return value.replace("\\", "\\\\").replace("\n", "\\n")


def _types() -> str:
    types = "".join(
        f"""  <mime-type type="{kind.media_type}">
    <comment>{kind.title}</comment>
    <icon name="classifire"/>
    <glob pattern="*{kind.suffix}"/>
  </mime-type>
"""
        for kind in FILE_TYPES
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
{types}</mime-info>
"""
