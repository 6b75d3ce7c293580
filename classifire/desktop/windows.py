"""The shortcut in the Start menu and the file types, for the current user of Windows."""

# On other systems, mypy knows neither winreg's names nor windll.
# mypy: disable-error-code="attr-defined"

import ctypes
import os
from contextlib import suppress
from pathlib import Path

from classifire.desktop.file_types import FILE_TYPES, FileType
from llmm_core.errors import InputError

_CLASSES = r"Software\Classes"
_ASSOCIATIONS_CHANGED = 0x08000000


def register(program: Path) -> None:
    import winreg

    from PySide6.QtCore import QFile

    _shortcut().unlink(missing_ok=True)
    if not QFile.link(str(program), str(_shortcut())):
        raise InputError(f"{_shortcut()}: cannot be written")
    for kind in FILE_TYPES:
        name = _class_name(kind)
        for key, value in {
            kind.suffix: name,
            name: kind.title,
            rf"{name}\DefaultIcon": f"{program},0",
            rf"{name}\shell\open\command": f'"{program}" "%1"',
        }.items():
            winreg.SetValue(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{key}", winreg.REG_SZ, value)
    _tell_explorer()


def unregister() -> None:
    """The suffix's own key may hold other programs too, so it stays, and leads nowhere."""
    import winreg

    _shortcut().unlink(missing_ok=True)
    for kind in FILE_TYPES:
        for part in (r"\shell\open\command", r"\shell\open", r"\shell", r"\DefaultIcon", ""):
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, rf"{_CLASSES}\{_class_name(kind)}{part}")
    _tell_explorer()


def _class_name(kind: FileType) -> str:
    return f"ClassiFIRE{kind.suffix}"


def _shortcut() -> Path:
    return Path(os.environ["APPDATA"], r"Microsoft\Windows\Start Menu\Programs\ClassiFIRE.lnk")


def _tell_explorer() -> None:
    ctypes.windll.shell32.SHChangeNotify(_ASSOCIATIONS_CHANGED, 0, None, None)
