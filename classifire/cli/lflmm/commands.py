"""The commands of appendix A: how they are written, and what each needs to have come before."""

import re
from argparse import ArgumentTypeError, Namespace
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

from classifire.cli.console import warn
from classifire.cli.errors import UsageError
from classifire.cli.lflmm.values import MOST_DENSITIES, MOST_STEPS, file_name, positive, whole

MOST_COMMANDS = 100_000
_MOST_NESTED = 20


class _Form(NamedTuple):
    syntax: str
    meaning: str
    #: Of "train", "test", "model" (a GMD or an LLMM) and "llmm".
    needs: str = ""
    #: The model that it starts: "gmd" or "llmm".
    starts: str = ""


_FORMS = {
    re.split("[:=]", form.syntax)[0]: form
    for form in (
        _Form("gmdinit:NO=i", "train the GMD of suffix i", "train", "gmd"),
        _Form("allgmdinit", "train the GMDs of all suffixes", "train", "gmd"),
        _Form("makeLLMM", "convert the GMDs to an LLMM", "train", "llmm"),
        _Form("graddesc:ITER=n", "n iterations of gradient ascent", "train llmm"),
        _Form("lbfgs:MAXITER=n", "up to n iterations of L-BFGS", "train llmm"),
        _Form("rprop:MAXITER=n", "n iterations of RProp", "train llmm"),
        _Form("split", "split every density of the LLMM in two", "train llmm"),
        _Form("zeroinit=d", "start an LLMM of d densities at 0", "", "llmm"),
        _Form("randominit=d", "start an LLMM of d densities at random", "", "llmm"),
        _Form("norm=x", "bring the parameters to length x", "llmm"),
        _Form("divide=x", "divide the parameters by x", "llmm"),
        _Form("makeSecond", "add second-order features", "llmm"),
        _Form("evaltrain", "measure the model on the training data", "train model"),
        _Form("evaltest", "measure the model on the test data", "test model"),
        _Form("saveallgmds=name", "save all GMDs to <name>.<suffix>.gmd"),
        _Form("loadallgmds=name", "load all GMDs from <name>.<suffix>.gmd", "train", "gmd"),
        _Form("savegmd:FILE=file:NO=i", "save the GMD of suffix i"),
        _Form("loadgmd:FILE=file:NO=i", "load the GMD of suffix i", "train", "gmd"),
        _Form("save=file", "save the LLMM", "llmm"),
        _Form("load=file", "load an LLMM, or the mixtures of a ClassiFIRE model", "", "llmm"),
        _Form("cleanLLMdata", "say that the LLMM no longer needs the features in memory"),
        _Form("cleanGMDdata", "the same for the GMD; after both, the memory is freed"),
        _Form("writeprobs=file", "write the decisions on the test data", "test model"),
        _Form("repeat:next=k:times=t", "run the next k commands t times"),
    )
}
#: By the placeholder in a command's syntax.
_READERS: dict[str, Callable[[str], Any]] = {
    "i": whole(0, 10**6),
    "n": whole(0, MOST_STEPS),
    "d": whole(1, MOST_DENSITIES),
    "k": whole(1, MOST_COMMANDS),
    "t": whole(0, MOST_COMMANDS),
    "x": positive,
    "file": file_name,
    "name": file_name,
}
#: A colon that begins no argument belongs to a file's name, as in C:\models.
_ARGUMENT = re.compile(r":(?=[A-Za-z]+=)")


@dataclass(frozen=True)
class Command:
    name: str
    #: Its number or its file.
    value: Any = None
    #: The index of the one suffix that it is about. With none, it is about all.
    suffix: int | None = None

    def features(self, suffixes: int) -> Sequence[int]:
        return range(suffixes) if self.suffix is None else [self.suffix]


def commands_help() -> str:
    return "\n".join(["commands:", *(f"  {f.syntax:24}{f.meaning}" for f in _FORMS.values())])


def parse_commands(words: Sequence[str], options: Namespace) -> list[Command]:
    """With repeats written out, and without those that `--noLLMM` skips."""
    waiting = deque(words)

    def take(depth: int) -> list[Command]:
        name, values = _parse(word := waiting.popleft())
        if name != "repeat":
            index = values.pop("i", options.initSuffixIdx) if "NO=" in _FORMS[name].syntax else None
            return [Command(name, next(iter(values.values()), None), index)]
        body: list[Command] = []
        for _ in range(values["k"]):
            if not waiting:
                raise UsageError(f"{word}: fewer than {values['k']} commands follow")
            if depth == _MOST_NESTED:
                raise UsageError(f"{word}: more than {_MOST_NESTED} repeats lie within each other")
            body += take(depth + 1)
            _refuse_too_many(len(body) * max(1, values["t"]))
        return body * values["t"]

    commands: list[Command] = []
    while waiting:
        commands += take(0)
        _refuse_too_many(len(commands))
    if options.noLLMM and (skipped := dict.fromkeys(c.name for c in commands if _is_for_llmm(c))):
        warn(f"Skipped because of --noLLMM: {', '.join(skipped)}")
        return [command for command in commands if command.name not in skipped]
    return commands


def _is_for_llmm(command: Command) -> bool:
    return "llmm" in _FORMS[command.name].needs + _FORMS[command.name].starts


def _refuse_too_many(count: int) -> None:
    if count > MOST_COMMANDS:
        raise UsageError(f"repeat: this makes over {MOST_COMMANDS:,} commands")


def _pairs(text: str, name: str) -> list[list[str]]:
    """`a:B=c` as [[B, c]], and `a=b` as [["", b]]."""
    rest = text.removeprefix(name)
    pieces = [rest] if rest.startswith("=") else filter(None, _ARGUMENT.split(rest))
    return [piece.split("=", 1) for piece in pieces]


def _parse(word: str) -> tuple[str, dict[str, Any]]:
    """A command's name, and its values by placeholder."""
    name = re.split("[:=]", word)[0]
    if name not in _FORMS:
        spellings = {known.lower(): known for known in _FORMS}
        close = get_close_matches(name.lower(), spellings, 1)
        guess = "".join(f" Did you mean {spellings[each]}?" for each in close)
        raise UsageError(f"{word!r} is not a command.{guess} See 'lflmm --help'.")
    syntax, given, values = _FORMS[name].syntax, _pairs(word, name), {}
    placeholders, keys = dict(_pairs(syntax, name)), [pair[0] for pair in given]
    if sorted(keys) not in (sorted(placeholders), sorted(placeholders.keys() - {"NO"})):
        raise UsageError(f"{word}: write it as {syntax}")
    for key, text in given:
        try:
            values[placeholders[key]] = _READERS[placeholders[key]](text)
        except ArgumentTypeError as error:
            raise UsageError(f"{word}: {key or name} {error}") from None
    return name, values


def check_order(commands: Sequence[Command], options: Namespace, suffixes: int) -> None:
    """Refuse a command that would lack its data or its model when its turn comes."""
    lacking = {
        "train": None if options.trainfile else "training data (-t)",
        "test": None if options.testfile else "test data (-T)",
    }
    #: For each suffix that has a GMD, whether it was trained here.
    gmds: dict[int, bool] = {}
    model = ""
    for command in commands:
        name, form, features = command.name, _FORMS[command.name], command.features(suffixes)
        lacking["model"] = None if model else "a model: train or load one before it"
        starters = "makeLLMM, zeroinit, randominit or load"
        lacking["llmm"] = None if model == "llmm" else f"an LLMM: put {starters} before it"
        for need in form.needs.split():
            if lacking[need]:
                raise UsageError(f"{name} needs {lacking[need]}")
        if features[-1] >= suffixes:
            raise UsageError(
                f"{name}: there is no suffix {features[-1]}; the list has {suffixes}, from 0"
            )
        if name in ("makeLLMM", "savegmd", "saveallgmds"):
            for feature in sorted({*features} - gmds.keys()):
                raise UsageError(
                    f"{name} needs the GMD of suffix {feature}: train or load it first"
                )
        unpooled = options.initPoolMode != "class" and any(gmds.values())
        if name == "makeLLMM" and unpooled and not options.secondOrder:
            raise UsageError("makeLLMM: a first-order LLMM needs --initPoolMode=class; or add -2")
        if form.starts == "gmd":
            gmds |= dict.fromkeys(features, name.endswith("init"))
        model = form.starts or model
