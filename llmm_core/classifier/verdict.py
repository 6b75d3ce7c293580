"""What a classifier says of one image."""

from collections.abc import Sequence

import numpy as np

from llmm_core.data.dataset import Labelling
from llmm_core.task.prediction import Prediction


def probabilities(scores: np.ndarray, labelling: Labelling) -> np.ndarray:
    """From (…, classes) calibrated scores: their softmax or, for tags, each one's sigmoid."""
    rivals = (
        np.logaddexp(0, scores)
        if labelling == "tags"
        else np.logaddexp.reduce(scores, -1, keepdims=True)
    )
    return np.exp(scores - rivals)


def confidence(scores: np.ndarray, labelling: Labelling) -> np.ndarray:
    """(…,): the best class's probability.

    Among many tags one is always in doubt, so theirs is the expected F1 score of those that are
    given or, if none is, the probability that there is none.
    """
    p = probabilities(scores, labelling)
    if labelling == "classes":
        return p.max(-1)
    given = scores > 0
    f1 = 2 * p.sum(-1, where=given) / np.maximum(given.sum(-1) + p.sum(-1), 1)
    return np.where(given.any(-1), f1, (1 - p).prod(-1))


class Verdict(Prediction):
    """A prediction from one score a class."""

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        classes: Sequence[str],
        labelling: Labelling,
        unsure_below: float,
        novelty: float = 0.0,
    ) -> "Verdict":
        chosen = (
            np.flatnonzero(scores > 0).tolist() if labelling == "tags" else [int(scores.argmax())]
        )
        sure = float(confidence(scores, labelling))
        return cls(
            tuple(classes[index] for index in chosen),
            "unfamiliar" if novelty > 1 else "unsure" if sure < unsure_below else "ok",
            dict(zip(classes, probabilities(scores, labelling).tolist(), strict=True)),
            dict(zip(classes, scores.tolist(), strict=True)),
            sure,
            novelty,
        )
