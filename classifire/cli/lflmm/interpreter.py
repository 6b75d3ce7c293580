"""Running the commands. Whatever changes a model is a stage of the library's trainer."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from classifire.cli.console import say
from classifire.cli.lflmm.commands import Command
from classifire.cli.lflmm.files import gmd_file, memberships_file, split_file, step_file
from classifire.cli.lflmm.loading import must_agree, read_model
from classifire.cli.lflmm.options import settings_for
from classifire.cli.progress import run
from llmm_core.errors import InputError
from llmm_core.fire.corpus import FeatureList
from llmm_core.fire.gmd import GmdFile, read_gmd, write_gmd
from llmm_core.fire.monitoring import write_derivatives, write_memberships
from llmm_core.fire.parameters import Parameters, write_parameters
from llmm_core.fire.probs import write_probs
from llmm_core.measures.summary import measure
from llmm_core.models.corpus import Corpus
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.model import Model
from llmm_core.progress import Progress
from llmm_core.training.discriminative import Initialise, Optimise, RaiseOrder, Rescale, Split
from llmm_core.training.generative import Convert, FitGmd, gaussian_model
from llmm_core.training.objective import Objective
from llmm_core.training.optimisers import GradientAscent, Lbfgs
from llmm_core.training.stage import Learner, Stage
from llmm_core.training.trainer import Step, Trainer


class Interpreter:
    """The lists, and the models that commands have made so far. Features are read when needed."""

    def __init__(self, options: Namespace, commands: Sequence[Command]) -> None:
        self._options, self._settings = options, settings_for(options)
        named = {"train": options.trainfile, "test": options.testfile}
        self._lists = {role: FeatureList(path) for role, path in named.items() if path}
        first, *others = self._lists.values()
        self.suffixes, self._classes = first.listing.suffixes, first.classes
        loaded = next((command.value for command in commands if command.name == "load"), None)
        if not options.trainfile and loaded and loaded.is_file():
            self._classes = read_model(loaded).classes
        if len(self._classes) < 2:
            raise InputError(f"{first.path}: has only class {first.classes[0]}; two are needed")
        for other in others:
            other.truth(self._classes)
            self._check_suffixes(other.path, other.listing.suffixes, self.suffixes)
        self._corpora: dict[str, Corpus] = {}
        self._released: set[str] = set()
        self._gmds: dict[int, list[Gaussians]] = {}
        self._model = Model(np.zeros(len(self._classes)), ())
        self._random = np.random.default_rng([options.seed, 2])
        self._iteration = options.iterOffset

    def obey(self, command: Command) -> None:
        value, features = command.value, command.features(len(self.suffixes))
        match command.name:
            case "evaltrain" | "evaltest":
                self._evaluate(command.name.removeprefix("eval"))
            case "savegmd" | "saveallgmds":
                for feature in features:
                    self._save_gmd(gmd_file(command, self.suffixes[feature]), feature)
            case "loadgmd" | "loadallgmds":
                for feature in features:
                    self._load_gmd(gmd_file(command, self.suffixes[feature]), feature)
                self._model = gaussian_model(self._learner())
                self._write_memberships()
            case "save":
                self._save(value)
            case "load":
                self._load(value)
            case "writeprobs":
                self._write_probs(value)
            case "cleanLLMdata" | "cleanGMDdata":
                self._released.add(command.name)
                if len(self._released) == 2:
                    self._corpora, self._released = {}, set()
            case _:
                self._run(self._stage(command), command.name)

    def _stage(self, command: Command) -> Stage:
        settings, value = self._settings, command.value
        model, training = settings.model, settings.training
        match command.name:
            case "gmdinit" | "allgmdinit":
                features = tuple(command.features(len(self.suffixes)))
                return FitGmd(settings.gmd, model.densities, features)
            case "makeLLMM":
                return Convert(model.order, scale=training.start_scale or 1)
            case "zeroinit" | "randominit":
                return Initialise(value, command.name == "randominit", model.order)
            case "split":
                return Split(training.split_epsilon)
            case "norm":
                return Rescale(length=value)
            case "divide":
                return Rescale(factor=1 / value)
            case "makeSecond":
                return RaiseOrder()
        optimisers = {"graddesc": GradientAscent(), "lbfgs": Lbfgs(), "rprop": training.optimiser}
        changes = {"optimiser": optimisers[command.name], "steps": value}
        return Optimise(training.model_copy(update=changes))

    def _run(self, stage: Stage, name: str) -> None:
        learner = self._learner()
        test = self._data().get("test")

        def watch(step: Progress) -> None:
            if isinstance(step, Step):
                self._model = step.model
                self._report(step, name + self._record(stage, step))

        trainer = Trainer(learner, test=test, resuming=False)
        # The lines of a training run show its progress, and a bar would tear them.
        run(trainer.run_stage(stage), watch, quiet=True)
        if isinstance(stage, FitGmd):
            self._write_memberships()

    def _record(self, stage: Stage, step: Step) -> str:
        """Write the files that options ask for at this step, and say how far the stage is."""
        options = self._options
        if isinstance(stage, FitGmd):
            rounds, name = step.done - 1, options.writeGMDEverySplit
            for feature in (stage.features or ()) if name else ():
                self._save_gmd(split_file(name, self.suffixes, feature, rounds), feature)
            return f" {rounds}"
        if not isinstance(stage, Optimise):
            return ""
        self._iteration += 1
        if options.writeModelEveryStep:
            self._save(step_file(options.writeModelEveryStep, self._iteration))
        if options.writeProbsEveryStep:
            self._write_probs(step_file(options.writeProbsEveryStep, self._iteration))
        if options.saveDerivatives:
            objective = Objective(step.model, self._data()["train"], stage.settings)
            gradient = objective.gradient(objective.at(step.model.parameters()))
            write_derivatives(step_file(options.saveDerivatives, self._iteration), gradient)
        return f" {self._iteration}"

    def _report(self, step: Step, title: str) -> None:
        figures = [f"criterion {step.criterion:.6g}"] if "train" in self._lists else []
        figures += [f"{role} {step.errors[role]:.4f}" for role in self._lists]
        say(" ".join([title, *figures]))

    def _evaluate(self, role: str) -> None:
        corpus, names = self._data()[role], list(map(str, self._classes))
        found = measure(self._model.scores(corpus), corpus.truth, names)
        figures = {"error": found.error_rate, "eer": found.eer, "auc": found.auc}
        text = " ".join(f"{name} {x:.4f}" for name, x in figures.items() if x is not None)
        say(f"eval{role} images {found.images} {text}")

    def _data(self) -> dict[str, Corpus]:
        for role, listed in self._lists.items():
            if role not in self._corpora:
                like, most = self._corpora.get("train"), self._options.numlocalfeatures
                self._corpora[role] = run(listed.corpus(self._classes, most, like))
        return self._corpora

    def _learner(self) -> Learner:
        """Without training data it gets the test data, and only commands that learn nothing."""
        return Learner(next(iter(self._data().values())), self._random, self._gmds, self._model)

    def _dimensions(self) -> tuple[int, ...]:
        return tuple(bags.dimensions for bags in self._learner().corpus.bags)

    def _check_suffixes(self, path: Path, own: Sequence[str], wanted: Sequence[str]) -> None:
        if own and not self._options.noSuffixCheck:
            must_agree(path, "suffixes", own, wanted)
        if own and len(own) != len(wanted):
            raise InputError(f"{path}: has {len(own)} suffixes, but the data has {len(wanted)}")

    def _save_gmd(self, path: Path, feature: int) -> None:
        write_gmd(path, GmdFile(self._gmds[feature], self.suffixes[feature]), self._settings.gmd)

    def _load_gmd(self, path: Path, feature: int) -> None:
        gmd = read_gmd(path)
        self._check_suffixes(path, [gmd.suffix] if gmd.suffix else [], [self.suffixes[feature]])
        if (count := len(gmd.classes)) != len(self._classes):
            raise InputError(f"{path}: has {count} classes, but the data has {len(self._classes)}")
        must_agree(
            path, "dimensions", gmd.classes[0].means.shape[1:], [self._dimensions()[feature]]
        )
        self._gmds[feature] = list(gmd.classes)

    def _save(self, path: Path) -> None:
        saved = Parameters(self._model, self._classes, self._dimensions(), self.suffixes)
        write_parameters(path, saved)

    def _load(self, path: Path) -> None:
        saved = read_model(path)
        self._check_suffixes(path, saved.suffixes, self.suffixes)
        must_agree(path, "classes", saved.classes, self._classes)
        must_agree(path, "dimensions", saved.dimensions, self._dimensions())
        self._model = saved.model
        if self._options.secondOrder:
            self._run(RaiseOrder(), "load")

    def _write_probs(self, path: Path) -> None:
        write_probs(path, self._model.scores(self._data()["test"]), self._lists["test"].numbers)

    def _write_memberships(self) -> None:
        if self._options.writeGMDMemberships:
            path, listing = memberships_file(self._options), self._lists["train"].listing
            write_memberships(path, listing, self._data()["train"], self._gmds)
