"""The names of the files that commands read and write, and checking them before work starts."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from classifire.cli.errors import UsageError
from classifire.cli.lflmm.commands import Command
from classifire.cli.outputs import check_outputs
from llmm_core.errors import InputError

OPTIMISERS = ("graddesc", "lbfgs", "rprop")
_EVERY_STEP = ("writeProbsEveryStep", "writeModelEveryStep", "saveDerivatives")


def step_file(name: Path, iteration: int) -> Path:
    return Path(f"{name}_{iteration}")


def split_file(name: Path, suffixes: Sequence[str], feature: int, rounds: int) -> Path:
    """The appendix's reference has the suffix in the name. Its example, with one, has not."""
    suffix = f".{suffixes[feature]}" if len(suffixes) > 1 else ""
    return Path(f"{name}{suffix}_{rounds}split.gmd")


def gmd_file(command: Command, suffix: str) -> Path:
    return Path(f"{command.value}.{suffix}.gmd") if command.suffix is None else command.value


def memberships_file(options: Namespace) -> Path:
    path = options.writeGMDMemberships
    return path / "memberships.txt" if path.is_dir() else path


def check_files(commands: Sequence[Command], options: Namespace, suffixes: Sequence[str]) -> None:
    """What is loaded exists by then, and nothing is replaced unasked. Makes missing folders."""
    written: dict[Path, str] = {}
    uses = [use for command in dict.fromkeys(commands) for use in _uses(command, options, suffixes)]
    for path, contents in [*uses, *_step_files(commands, options)]:
        if contents is None:
            if path not in written and not path.is_file():
                raise InputError(f"{path}: no such file")
        elif written.setdefault(path, contents) != contents:
            raise UsageError(f"{path}: is named for both {written[path]} and {contents}")
    check_outputs(*written, force=options.force, inputs=(options.trainfile, options.testfile))


def _uses(
    command: Command, options: Namespace, suffixes: Sequence[str]
) -> Iterator[tuple[Path, str | None]]:
    """Each file with what is written to it, or with nothing if it is read."""
    name = command.name
    if name in ("load", "save", "writeprobs"):
        yield command.value, {"save": "the LLMM", "writeprobs": "decisions"}.get(name)
    for feature in command.features(len(suffixes)):
        contents = f"the GMD of suffix {feature}"
        if name.endswith(("gmd", "gmds")):
            yield gmd_file(command, suffixes[feature]), contents if "save" in name else None
        if name.endswith("gmdinit") and options.writeGMDEverySplit:
            for rounds in range(options.initMaxSplits + 1):
                yield split_file(options.writeGMDEverySplit, suffixes, feature, rounds), contents
    if options.writeGMDMemberships and name in ("gmdinit", "allgmdinit", "loadgmd", "loadallgmds"):
        yield memberships_file(options), "memberships"


def _step_files(commands: Sequence[Command], options: Namespace) -> Iterator[tuple[Path, str]]:
    """Of each series the first file, and the first that is in the way."""
    steps = sum(command.value for command in commands if command.name in OPTIMISERS)
    numbers = range(options.iterOffset + 1, options.iterOffset + 1 + steps)
    for option in _EVERY_STEP if steps else ():
        if name := getattr(options, option):
            yield step_file(name, numbers[0]), f"--{option}"
            beside = name.parent.iterdir() if name.parent.is_dir() else ()
            for path in beside:
                stem, _, number = path.name.rpartition("_")
                if stem == name.name and number.isdecimal() and int(number) in numbers:
                    yield path, f"--{option}"
                    break
