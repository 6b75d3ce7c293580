"""The options of appendix A, and the library's settings that they stand for."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from classifire.cli.errors import UsageError
from classifire.cli.lflmm.commands import commands_help
from classifire.cli.lflmm.values import MOST_DENSITIES, MOST_STEPS, file_name, positive, real, whole

if TYPE_CHECKING:
    from llmm_core.task.settings import Settings

_POOLING = {"no": "none", "cluster": "cluster", "class": "class"}
_DISTURBING = {"var": "variance", "mean": "mean", "const": "constant"}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')}. See 'lflmm --help'.")


def _parser() -> _Parser:
    parser = _Parser(
        "lflmm",
        "lflmm OPTIONS COMMANDS",
        "Trains log-linear mixture models on FIRE feature files, which 'classifire extract'\n"
        "writes. The commands run from left to right.",
        commands_help(),
        formatter_class=RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )

    def add(names: str, value: str, kind: Any, meaning: str, default: object = None) -> None:
        how: dict[str, Any] = {"action": "store_true"}
        if kind is not None:
            how = {"metavar": value, "type": kind, "default": default}
        if isinstance(kind, tuple):
            how = {"choices": kind, "default": default}
        meaning += "" if default is None else f" (default: {default})"
        group.add_argument(*names.split(), help=meaning, **how)

    group = parser.add_argument_group("data")
    add("-t --trainfile", "LIST", file_name, "training data, as a FIRE list")
    add("-T --testfile", "LIST", file_name, "test data, as a FIRE list")
    add("-L --numlocalfeatures", "N", whole(1, 10**9), "read at most N features from each file")
    add("--noSuffixCheck", "", None, "accept models and test lists that name other suffixes")

    group = parser.add_argument_group("Gaussian mixtures")
    add("--noLLMM", "", None, "only train the GMD: skip the commands for an LLMM")
    add("--initPoolMode", "", tuple(_POOLING), "which densities share their variances", "class")
    add("--initDisturbMode", "", tuple(_DISTURBING), "what a split moves the means by")
    add("--initSplitMode", "", ("all", "largest", "variance"), "which densities a round splits")
    add("--initMaxSplits", "N", whole(0, MOST_DENSITIES - 1), "rounds of splitting", 2)
    add("--initMinObs", "N", whole(1, 10**6), "delete densities with fewer features")
    add("--initIterBetweenSplits", "N", whole(1, 1000), "re-estimations after each split")
    add("--initMinVar", "V", positive, "the floor under every variance")
    epsilon = real(lambda value: 0 < value <= 10, "above 0, up to 10")
    add("--initEpsilon", "E", epsilon, "how far a split moves the means")
    add("--initSuffixIdx", "I", whole(0, 10**6), "the suffix for commands without NO=", 0)

    group = parser.add_argument_group("training")
    add("-2 --secondOrder", "", None, "use full second-order features")
    add("-r --regularize", "", None, "penalise the squares of the parameters")
    weight = real(lambda value: 0 <= value < 1, "from 0 to below 1")
    add("-R --regWeight", "W", weight, "the penalty's weight; implies -r (default: 0.5)")
    add("--normParameters", "", None, "normalise the parameters after every iteration")
    add("--normParametersTo", "L", positive, "normalise them to this length (default: 1)")
    add("--falsifyingTraining", "N", whole(1, MOST_STEPS), "choose the worst images every N steps")
    percent = real(lambda value: 0 < value <= 100, "above 0, up to 100")
    add("--falsifyingTrainingNPercent", "P", percent, "the percentage to choose (default: 20)")
    add("--seed", "N", whole(0, 2**32 - 1), "the seed of randominit and split", 0)

    group = parser.add_argument_group("output")
    add("--writeProbsEveryStep", "FILE", file_name, "write the test decisions to FILE_<iteration>")
    add("--writeModelEveryStep", "FILE", file_name, "write the model to FILE_<iteration>")
    add("--saveDerivatives", "FILE", file_name, "write the gradient to FILE_<iteration>")
    add("--iterOffset", "N", whole(0, 10**12), "count the iterations from N + 1", 0)
    add("--writeGMDEverySplit", "NAME", file_name, "write NAME_<N>split.gmd after N rounds")
    add("--writeGMDMemberships", "FILE", file_name, "write each training feature's density")
    add("--force", "", None, "replace existing output files")
    add("-h --help", "", None, "show this help and exit")
    return parser


def parse_options(words: Sequence[str]) -> Namespace | None:
    """The other words are left in `commands`. Gives nothing if help was asked for."""
    parser = _parser()
    options, rest = parser.parse_known_args(words)
    if options.help:
        parser.print_help()
        return None
    for word in rest:
        if word.startswith("-"):
            parser.error(f"{word.partition('=')[0]} is not an option")
    if not rest:
        parser.error("there is no command to run")
    if not (options.trainfile or options.testfile):
        parser.error("there is no data: give -t, -T or both")
    if options.falsifyingTrainingNPercent and not options.falsifyingTraining:
        parser.error("--falsifyingTrainingNPercent needs --falsifyingTraining")
    if options.writeProbsEveryStep and not options.testfile:
        parser.error("--writeProbsEveryStep needs test data (-T)")
    rounds, doubles = options.initMaxSplits, options.initSplitMode in (None, "all")
    options.commands, options.densities = rest, 2**rounds if doubles else rounds + 1
    if options.densities > MOST_DENSITIES:
        parser.error(f"--initMaxSplits: {rounds} rounds give over {MOST_DENSITIES:,} densities")
    return options


def settings_for(options: Namespace) -> "Settings":
    """The thesis's baseline, as far as the options do not change it."""
    from llmm_core.classifier.overrides import changed
    from llmm_core.registry import preset

    weight = 0.5 if options.regularize and options.regWeight is None else options.regWeight
    pooling = _POOLING[options.initPoolMode]
    changes = {
        # Only a first-order LLMM restricts the pooling, and `check_order` sees to that.
        "model.kind": "gmd",
        "model.densities": options.densities,
        "model.order": "full" if options.secondOrder else "first",
        "gmd.pooling": pooling,
        "gmd.disturb": _DISTURBING.get(options.initDisturbMode),
        "gmd.split": options.initSplitMode or "all",
        "gmd.least_patches": options.initMinObs,
        "gmd.iterations": options.initIterBetweenSplits,
        "gmd.least_variance": options.initMinVar,
        "gmd.epsilon": options.initEpsilon,
        "training.regularisation": weight or 0,
        "training.norm": options.normParametersTo or (1 if options.normParameters else None),
        "training.falsify_every": options.falsifyingTraining,
        "training.falsify_share": (options.falsifyingTrainingNPercent or 20) / 100,
        "seed": options.seed,
    }
    given = {key: value for key, value in changes.items() if value is not None}
    return changed(preset("thesis-baseline"), given)
