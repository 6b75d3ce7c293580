"""Letting validation choose between a mean over the patches and small signs.

A quick trial on the few classes that fare worst comes first, so that ordinary data pays little.
"""

from dataclasses import replace

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.optimising import Optimisation, Optimised, Start
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.verdict import probabilities
from llmm_core.measures.roc import auc
from llmm_core.models.corpus import Corpus
from llmm_core.models.model import Model
from llmm_core.progress import Progress, Work, relayed
from llmm_core.task.settings import Settings
from llmm_core.threads import map_threads
from llmm_core.training.criterion import image_weights, mmi
from llmm_core.training.signs import (
    SIGN_POWER,
    FindSigns,
    appearances,
    is_ordinary,
    rivals,
    signs_of,
)

_TRIED_CLASSES, _TRIAL_OWN, _TRIAL_OTHERS = 3, 16, 24
_FEW_CLASSES, _MIDDLING_TRIED, _MIDDLING_NEEDED = 12, 5, 2
#: Against fewer images, chance would make too many signs.
_LEAST_OTHERS = 15
#: A sign is small if the usual image of its class has no more of its patches on it.
_SMALL_SHARE = 0.15
#: A sign from a few images must reach this AUC, and come this near to that of the mean.
_LEAST_AUC, _AUC_SLACK = 0.65, 0.02
#: In the log likelihood of one validation answer. Two more units in all allow for chance.
_CLEAR_GAIN = 0.01


def optimise(
    optimisation: Optimisation, settings: Settings, start: Start | None
) -> Work[Optimised]:
    """`optimisation.run`, but with small signs where they are clearly better, or were before."""
    if start and decides_by_signs(start.model) and settings.model.power != SIGN_POWER:
        settings = _with_signs(settings)
    usual = yield from optimisation.run(settings, start)
    classifier, corpus = usual.classifier, optimisation.examples.corpora["train"]
    if start or optimisation.steering.stop.is_set() or not _may_try(classifier):
        return usual
    yield Progress("Looking for small signs", 0, 0)
    if not _trials_promise(corpus, _ranked_classes(classifier), settings.seed):
        return usual
    signs = yield from _unwatched(optimisation.run(_with_signs(classifier.settings)))
    (before, answers), (after, _) = _likelihood(classifier), _likelihood(signs.classifier)
    if after <= before + 2 + _CLEAR_GAIN * answers:
        return usual
    step = replace(signs.step, number=usual.step.number, note="Small signs decide")
    return Optimised(signs.classifier, step, usual.gmd)


def decides_by_signs(model: Model) -> bool:
    return any(each.silent and each.power >= SIGN_POWER for each in model.mixtures)


def _with_signs(settings: Settings) -> Settings:
    return changed(settings, {"training.start": "signs"})


def _may_try(classifier: Classifier) -> bool:
    settings = classifier.settings
    averages = settings.model.kind == "llmm" and settings.model.gain is not None
    asked = settings.validation.choose_signs and settings.training.start != "signs"
    return bool(asked and averages and classifier.held_out) and _likelihood(classifier)[0] < -2


def _likelihood(classifier: Classifier) -> tuple[float, int]:
    """Of the validation answers, and their number."""
    assert classifier.held_out
    scores, truth = classifier.held_out
    if classifier.labelling == "tags":
        scores = np.stack([np.zeros_like(scores), scores], -1).reshape(len(scores), -1)
    choices, balance = scores.shape[1] // truth.shape[1], classifier.settings.training.balance
    return mmi(scores, truth, image_weights(truth, choices, balance))[0], int((truth >= 0).sum())


def _trials_promise(corpus: Corpus, ranked: list[tuple[int, float]], seed: int) -> bool:
    """Signs must tell all classes. Of many, the worst pass by chance, so middling ones must too."""

    def passes(trials: list[tuple[int, float]]) -> int:
        return sum(map_threads(lambda each: _promises(corpus, *each, seed), trials))

    if not passes(ranked[:_TRIED_CLASSES]):
        return False
    middling = ranked[(len(ranked) - _MIDDLING_TRIED) // 2 :][:_MIDDLING_TRIED]
    return len(ranked) <= _FEW_CLASSES or passes(middling) >= _MIDDLING_NEEDED


def _ranked_classes(classifier: Classifier) -> list[tuple[int, float]]:
    """Each one's index in the model and its validation AUC, the worst first."""
    assert classifier.held_out
    (scores, truth), found = classifier.held_out, []
    chances = probabilities(scores, classifier.labelling)
    for at, c in enumerate(classifier.model_classes.tolist()):
        answers, wanted = (truth[:, at], 1) if classifier.labelling == "tags" else (truth[:, 0], at)
        figure = auc(chances[answers >= 0, at], answers[answers >= 0] == wanted)
        if figure is not None:
            found.append((c, figure))
    return sorted(found, key=lambda each: each[1])


def _promises(corpus: Corpus, c: int, to_reach: float, seed: int) -> bool:
    """Whether some images of the class have a small sign that tells its other images too."""
    random = np.random.default_rng([seed, 7, c])
    own, others = rivals(corpus, c, random)
    mine, theirs = min(_TRIAL_OWN, len(own) * 2 // 3), min(_TRIAL_OTHERS, len(others) * 2 // 3)
    if is_ordinary(own, others) or len(others) < _LEAST_OTHERS:
        return False
    if not (found := signs_of(corpus, own[:mine], others[:theirs], random, most=1)):
        return False
    feature, (sign,) = found
    shown = appearances(corpus, feature, own[mine : mine + 2 * _TRIAL_OWN])
    unshown = appearances(corpus, feature, others[theirs : theirs + 2 * _TRIAL_OTHERS])
    answers = sign.answers(shown + unshown)
    figure = auc(answers, np.arange(len(answers)) < len(shown)) or 0
    if figure < max(_LEAST_AUC, to_reach - _AUC_SLACK):
        return False
    shares = [(vectors @ sign.weights + sign.alpha > 1).mean() for vectors in shown]
    return bool(np.median(shares) <= _SMALL_SHARE)


def _unwatched(work: Work[Optimised]) -> Work[Optimised]:
    """Its steps are no part of the training's curve."""
    return relayed(work, lambda step: Progress(FindSigns.name, step.done, step.total))
