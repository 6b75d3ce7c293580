"""The list of commands. Each is the function of its name in the module of its name.

Only the module that is asked for is imported, and it imports the library once it runs, so that
help and mistakes in usage are answered at once.
"""

from collections.abc import Sequence
from contextlib import nullcontext

from cyclopts import App, CycloptsError, Parameter

from classifire.cli.errors import UsageError
from classifire.cli.startup import lean_process

COMMANDS = {
    "train": "Learn from labelled images and save a model.",
    "evaluate": "Measure a model on labelled images.",
    "predict": "Classify image files into a table, or sort copies into folders.",
    "explain": "Show which patches of an image decided.",
    "detect": "Find objects in images and box them.",
    "export": "Write a model as one ONNX file, for other programs.",
    "check": "Look for unreadable files, duplicates and shortcuts in data.",
    "suggest": "Suggest labels for unsorted images, and say which to label next.",
    "suspects": "Rank labelled images by how likely their label is wrong.",
    "crossval": "Measure settings by cross-validation.",
    "sweep": "Train with every combination of some settings and compare.",
    "tune": "Search for better settings within a time budget.",
    "settings": "Print settings as TOML, or list the presets.",
    "extract": "Write FIRE feature files.",
    "desktop": "Add ClassiFIRE to your menu of applications, with its file types.",
}


def run_command(words: Sequence[str], *, own_process: bool = False) -> int | None:
    """Raises `UsageError` if `words` are no command. An `own_process` ends with it."""
    if words[0] not in COMMANDS and words[0] not in ("--help", "-h", "--version"):
        from difflib import get_close_matches

        guess = "".join(f" Did you mean {n!r}?" for n in get_close_matches(words[0], COMMANDS, 1))
        raise UsageError(f"{words[0]!r} is not a command.{guess} See 'classifire --help'.")
    app = App(
        "classifire",
        help="Learns to recognise images from their patches, and shows which patches decided.\n\n"
        "Without a command it opens the window: classifire [PROJECT | FOLDER | MODEL]",
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative=(), show_default=False, json_list=False),
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        asked = name == words[0]
        app.command(
            f"classifire.cli.{name}:{name}", name, help=None if asked else summary, sort_key=order
        )
    try:
        command, bound, _ = app.parse_args(words, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        error.verbose = False
        cause = " ".join(str(error).split())
        raise UsageError(f"{cause} See 'classifire {words[0]} --help'.") from None
    works = words[0] in COMMANDS and command.__name__ == words[0]  # and is not its help
    with lean_process() if own_process and works else nullcontext():
        return command(*bound.args, **bound.kwargs)


def _version() -> str:
    from importlib.metadata import version

    return version("classifire")
