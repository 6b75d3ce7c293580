"""The entry point: a command, or else the window."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from llmm_core.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return the exit code."""
    from classifire.cli.commands import COMMANDS, run_command
    from classifire.cli.errors import guarded

    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (len(words) == 1 and words[0] not in COMMANDS and _names_a_path(words[0])):
        return guarded(lambda: _window_on_existing(words))
    _set_up_libraries()
    return guarded(lambda: run_command(words, own_process=arguments is None))


def window(arguments: Sequence[str] | None = None) -> int:
    """Open the window on a project, a folder of images or a model, or else on the example."""
    words = sys.argv[1:] if arguments is None else arguments
    _set_up_libraries()
    from classifire.views.app import run

    return run(Path(words[0]) if words else None) or 0


def _window_on_existing(words: Sequence[str]) -> int:
    if words and not os.path.lexists(words[0]):
        raise InputError(f"{words[0]}: no such file or folder")
    return window(words)


def _names_a_path(word: str) -> bool:
    """Any other word is a mistyped command."""
    return os.path.lexists(word) or (
        not word.startswith("-") and any(sign in word for sign in "./\\")
    )


def _set_up_libraries() -> None:
    """Our own threads share the work, so theirs would only spin. Variables spare importing them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    # FFmpeg would print about every damaged frame.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


if __name__ == "__main__":
    sys.exit(main())
