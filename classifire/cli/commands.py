"""The list of commands. Each is the function of its name in the module of its name.

Only the module that is asked for is imported, and it imports the library once it runs, so that
help and mistakes in usage are answered at once.
"""

from collections.abc import Sequence
from contextlib import nullcontext

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnusedCliTokensError

from classifire.cli.errors import UsageError
from classifire.cli.startup import lean_process
from llmm_core.wording import listed

COMMANDS = {
    "train": "Learn from labelled images and save a model.",
    "evaluate": "Measure a model on labelled images.",
    "predict": "Classify or inspect new images, into a table or into folders.",
    "explain": "Show which patches of an image decided.",
    "detect": "Find objects in images, and list their boxes.",
    "export": "Write a model as one ONNX file, for other programs.",
    "check": "Look for unreadable files, duplicates and shortcuts in data.",
    "suggest": "Suggest labels for unsorted images, and say which to label next.",
    "suspects": "Rank labelled images by how likely their label is wrong.",
    "crossval": "Measure settings by cross-validation.",
    "sweep": "Train with every combination of some settings and compare.",
    "tune": "Search for better settings within a time budget.",
    "settings": "Print settings as TOML, or list the presets.",
    "extract": "Write feature files for FIRE and lflmm, the programs of the thesis.",
    "desktop": "Add ClassiFIRE to your menu of applications, with its file types.",
}
#: The commands that do what the window calls by these names.
_IN_THE_WINDOW = {"classify": ["predict"], "sort": ["suggest", "predict"]}


def run_command(words: Sequence[str], *, own_process: bool = False) -> int | None:
    """Raises `UsageError` if `words` are no command. An `own_process` ends with it."""
    if words[0] == "help":
        words = [*words[1:2], "--help"]
    if words[0] not in COMMANDS and words[0] not in ("--help", "-h", "--version"):
        from difflib import get_close_matches

        close = _IN_THE_WINDOW.get(words[0]) or get_close_matches(words[0], COMMANDS, 1)
        guess = f" Did you mean {' or '.join(map(repr, close))}?" if close else ""
        raise UsageError(f"{words[0]!r} is not a command.{guess} See 'classifire --help'.")
    app = App(
        "classifire",
        help="Learns to recognise images from their patches, and shows which patches decided.\n\n"
        "Without a command it opens the window: classifire [PROJECT | FOLDER | MODEL]\n\n"
        "To begin, put your images into a folder for each class, and run:\n\n"
        "  classifire train photos --out photos.llmm\n\n"
        "  classifire predict photos.llmm new-photos --out labels.csv",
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
        raise UsageError(f"{_cause(error, words)} See 'classifire {words[0]} --help'.") from None
    works = words[0] in COMMANDS and command.__name__ == words[0]  # and is not its help
    with lean_process() if own_process and works else nullcontext():
        return command(*bound.args, **bound.kwargs)


def _cause(error: CycloptsError, words: Sequence[str]) -> str:
    if isinstance(error, UnusedCliTokensError):
        return (
            f"{words[0]} does not expect {listed(error.unused_tokens or ())}. "
            "Put quotes around a name that has spaces."
        )
    if isinstance(error, MissingArgumentError) and (missing := error.argument):
        meaning = (missing.parameter.help or "").partition(". ")[0].removesuffix(".")
        need = (
            f"{missing.name} needs a value"
            if missing.name in words
            else f"{words[0]} needs {missing.name}"
        )
        return f"{need}: {meaning[:1].lower()}{meaning[1:]}." if meaning else f"{need}."
    error.verbose = False
    return " ".join(str(error).split())


def _version() -> str:
    from importlib.metadata import version

    return version("classifire")
