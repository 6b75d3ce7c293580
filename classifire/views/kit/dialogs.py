"""Asking for files and names. These are the only boxes that block the window."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from llmm_core.data.images.finding import IMAGE_SUFFIXES

_BRIEF = QFileDialog.Option.HideNameFilterDetails


def file_filter(kinds: str) -> str:
    """Such as "Tables (*.csv)", for suffixes in either case, and with all files as a second choice.

    Some desktops' dialogs heed case, and cameras write "IMG_1.JPG". Those of Windows and macOS
    know no [jJ], so each spelling is listed.
    """
    spelled = re.sub(r"\*\.(\w+)", lambda m: f"{m[0]} {m[0].upper()} *.{m[1].capitalize()}", kinds)
    return f"{spelled};;All files (*)"


def ask_folder(parent: QWidget | None, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask_file(parent: QWidget | None, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=file_filter(kinds), options=_BRIEF)
    return Path(name) if name else None


def ask_images(parent: QWidget | None) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
    kinds = file_filter(f"Images ({patterns})")
    names, _ = QFileDialog.getOpenFileNames(parent, "Choose images", filter=kinds, options=_BRIEF)
    return list(map(Path, names))


def ask_target(parent: QWidget | None, title: str, name: str, kind: str) -> Path | None:
    """The box adds the suffix itself, so that it asks before the true file is replaced."""
    suffix = Path(name).suffix
    box = QFileDialog(parent, title, filter=file_filter(f"{kind} (*{suffix})"))
    box.setOptions(_BRIEF)
    box.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    box.setDefaultSuffix(suffix)
    box.selectFile(name)
    return Path(box.selectedFiles()[0]) if box.exec() else None


def ask_text(parent: QWidget | None, title: str, what: str, text: str = "") -> str | None:
    answer, accepted = QInputDialog.getText(parent, title, what, text=text)
    return answer if accepted else None


def confirm(parent: QWidget | None, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Warning, "ClassiFIRE", question, buttons.Yes | buttons.No, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    return box.exec() == buttons.Yes
