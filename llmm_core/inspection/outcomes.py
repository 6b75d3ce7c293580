"""An evaluation from the side of its answers: how sure they were, and which were confused."""

from pathlib import Path

import numpy as np

from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.verdict import confidence, probabilities
from llmm_core.measures.roc import Roc, roc_curve
from llmm_core.measures.summary import odds_against_rest


def sureness(evaluation: Evaluation, *, each_tag: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's probability and whether it was right; or each tag's, and its presence."""
    scores, labelling = evaluation.scores, evaluation.data.labelling
    if each_tag and labelling == "tags":
        decided = evaluation.truth >= 0
        return probabilities(scores, labelling)[decided], evaluation.truth[decided] == 1
    return confidence(scores, labelling), ~evaluation.wrong


def at_threshold(sure: np.ndarray, right: np.ndarray, below: float) -> tuple[float, float | None]:
    """The share of answers that are not unsure, and their error if there are any."""
    given = sure >= below
    return float(given.mean()), float(1 - right[given].mean()) if given.any() else None


def unsure_files(evaluation: Evaluation, below: float) -> set[Path]:
    return set(evaluation.data.subset(np.flatnonzero(sureness(evaluation)[0] < below)).files)


def confused_files(evaluation: Evaluation, truth: int, answer: int) -> set[Path]:
    """The images of one cell of the confusion matrix."""
    inside = (evaluation.truth[:, 0] == truth) & (evaluation.scores.argmax(1) == answer)
    return set(evaluation.data.subset(np.flatnonzero(inside)).files)


def class_rocs(evaluation: Evaluation) -> dict[str, Roc]:
    """Each class against the rest, or each tag, by rising AUC. Of two classes, the positive one."""
    tags, truth = evaluation.data.labelling == "tags", evaluation.truth
    odds = evaluation.scores if tags else odds_against_rest(evaluation.scores)
    areas = [entry.auc or 0 for entry in evaluation.measures.per_class]
    order = np.argsort(areas, kind="stable").tolist()
    if positive := evaluation.measures.positive:
        order = [evaluation.classes.index(positive)]
    curves = {}
    for at in order:
        answers = truth[:, at] if tags else truth[:, 0] == at
        if curve := roc_curve(odds[answers >= 0, at], answers[answers >= 0] == 1):
            curves[evaluation.classes[at]] = curve
    return curves
