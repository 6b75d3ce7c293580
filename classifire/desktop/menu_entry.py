"""Putting ClassiFIRE into the user's menu of applications, with its file types. Only when asked."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from llmm_core.errors import InputError

if sys.platform == "win32":
    from classifire.desktop import windows as _system
else:
    from classifire.desktop import freedesktop as _system

#: macOS takes both from the built application itself.
IS_NEEDED = sys.platform != "darwin"


def add_menu_entry() -> str:
    """Returns what to tell the user. Doing it again mends the entry of a program that has moved."""
    _check_needed()
    _system.register(_window_program())
    return "ClassiFIRE is now in the menu of applications, and opens .classifire and .llmm files."


def remove_menu_entry() -> str:
    _check_needed()
    _system.unregister()
    return "ClassiFIRE is no longer in the menu of applications. Your projects and models stay."


def _check_needed() -> None:
    if not IS_NEEDED:
        raise InputError("on macOS, move ClassiFIRE.app into or out of the Applications folder")


def _window_program() -> Path:
    """Of this installation, and never another one on the path."""
    folders = Path(sys.executable).parent, sysconfig.get_path("scripts"), Path(sys.argv[0]).parent
    found = shutil.which("classifire-window", path=os.pathsep.join(map(str, folders)))
    if not found:
        raise InputError(f"{folders[0]}: classifire-window is missing: install ClassiFIRE again")
    return Path(found).absolute()
