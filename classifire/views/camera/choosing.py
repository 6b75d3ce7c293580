"""Asking for a video, and for how many of its frames."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from classifire.views.kit import dialogs
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from llmm_core.data.frames import USUAL_INTERVAL
from llmm_core.data.images.finding import VIDEO_SUFFIXES


def ask_video(parent: QWidget | None) -> Path | None:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(VIDEO_SUFFIXES))
    return dialogs.ask_file(parent, "Choose a video", f"Videos ({patterns})")


def classify_video(session: Session, parent: QWidget) -> None:
    if (video := ask_video(parent)) is None:
        return
    question = "Seconds between two frames, or 0 for every frame:"
    if (text := dialogs.ask_text(parent, video.name, question, f"{USUAL_INTERVAL:g}")) is None:
        return
    try:
        every = float(text.replace(",", ".").strip().removesuffix("s"))
    except ValueError:
        session.workspace.complain(f"{text!r} is not a number of seconds.")
        return
    session.navigation.show(Tab.CLASSIFY)
    session.predictions.add([video], every)
