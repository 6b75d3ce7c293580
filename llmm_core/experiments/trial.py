"""One training, with the test images looked at only when it is over."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.learning import Outcome, classifier_at, evaluate_split, learn
from llmm_core.classifier.preparation import Prepared, prepare
from llmm_core.classifier.training import fit
from llmm_core.data import splits
from llmm_core.data.audit.duplicates import copies_in
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Splits
from llmm_core.progress import Work
from llmm_core.task.settings import Settings
from llmm_core.training.generative import Fitted


@dataclass(frozen=True, eq=False)
class Trial:
    data: Splits
    classifier: Classifier
    #: Under "test" and "validation", where there are such images.
    evaluations: dict[str, Evaluation]
    #: The Gaussian start on the test images.
    gmd: Evaluation | None
    warnings: tuple[str, ...]


def train_and_test(
    data: Splits,
    settings: Settings,
    *,
    hold_out: bool = False,
    start: Classifier | None = None,
    cache: Cache | None = None,
) -> Work[Trial]:
    """With `hold_out`, data that has no test images gives up a seeded fifth."""
    cache, warnings = cache or Cache(), []
    if hold_out and not data.test:
        data = yield from with_test_held_out(data, settings.seed, cache)
        if not data.test:
            warnings.append("No class can spare an image, so none was held out.")
        elif start:
            warnings.append("The starting model may have learned from the held-out images.")
    if start:
        prepared, outcome = yield from fit(data, settings, start=start, cache=cache)
    else:
        prepared = yield from prepare(data, settings, cache=cache)
        outcome = yield from learn_then_test(prepared, settings)
    gmd = None
    if outcome.gmd and prepared.data.test:
        gmd = yield from evaluate_split(
            prepared, classifier_at(prepared, settings, outcome.gmd), "test"
        )
    warnings += leak_warnings(prepared.data)
    return Trial(prepared.data, outcome.classifier, outcome.evaluations, gmd, tuple(warnings))


def with_test_held_out(data: Splits, seed: int, cache: Cache) -> Work[Splits]:
    """With a seeded fifth of the training images as the test images, if any can be spared."""
    train, test = (yield from scan(data.train, cache)), None
    if train:
        train, test = splits.hold_out(train, seed)
    return replace(data, train=train, test=test or None)


def learn_then_test(
    prepared: Prepared, settings: Settings, fitted: Fitted | None = None
) -> Work[Outcome]:
    """`learn`, without the cost of scoring the test images at every step."""
    outcome = yield from learn(prepared.without_test(), settings, fitted=fitted)
    if not prepared.data.test:
        return outcome
    test = yield from evaluate_split(prepared, outcome.classifier, "test")
    return replace(outcome, evaluations={"test": test, **outcome.evaluations})


def leak_warnings(data: Splits) -> list[str]:
    """What each split of scanned data shares with those that the model or its choice rests on."""
    warnings = []
    parts = {"training" if role == "train" else role: part for role, part in data.parts.items()}
    for (earlier, seen), (name, part) in combinations(parts.items(), 2):
        first = copies_in(seen, part).first[len(seen) :]
        if len(copies := np.flatnonzero(first < len(seen))):
            warnings.append(
                f"{len(copies):,} of the {len(part):,} {name} images duplicate {earlier} images, "
                f"which flatters the result: {part.samples[copies[0]].file} shows the same "
                f"picture as {seen.samples[first[copies[0]]].file}."
            )
        groups = {sample.group for sample in seen.samples} - {None}
        if shared := sum(sample.group in groups for sample in part.samples):
            warnings.append(
                f"{shared:,} of the {len(part):,} {name} images share a group with {earlier} "
                "images, which flatters the result."
            )
    return warnings
