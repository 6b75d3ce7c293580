"""The MMI criterion (3.3) as a function of the class scores."""

import numpy as np

from llmm_core.models.model import log_softmax
from llmm_core.training.kernels import mmi_terms


def log_posteriors(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(images, questions · choices) scores to (images, questions, choices) log p(c | X)."""
    return log_softmax(scores.reshape(*truth.shape, scores.shape[1] // truth.shape[1]))


def mmi(
    scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, smoothing: float = 0
) -> tuple[float, np.ndarray]:
    """F = Σ_n w_n Σ_c t_nc log p(c | X_n), and the score_gradient ∂F/∂scores = w_n (t_nc − p_nc).

    t is 1 at the true class, less `smoothing`, which is spread over all classes. The true class's
    1 − p is taken as the sum of the others, since it rounds to 0 long before they do.
    """
    cases = np.ascontiguousarray(scores, float).reshape(
        truth.size, scores.shape[1] // truth.shape[1]
    )
    score_gradient = np.empty_like(cases)
    value = mmi_terms(cases, truth.ravel(), weights.ravel(), float(smoothing), score_gradient)
    return value, score_gradient.reshape(scores.shape)


def thinned(score_gradient: np.ndarray, kept: int, random: np.random.Generator) -> np.ndarray:
    """The same (images, classes) on average, but with about `kept` entries a row that are not 0.

    An entry g stays with the chance q = min(1, kept · |g| / Σ |g|), and then counts as g / q. So an
    image's own class and its close rivals always stay, as they are.
    """
    sizes = np.abs(score_gradient)
    least = sizes.sum(1, keepdims=True) / kept
    stays = sizes > least * random.random(sizes.shape)
    return np.copysign(np.maximum(sizes, least), score_gradient) * stays


def true_log_odds(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(images, questions): log p / (1 − p) of the true class, which does not tie at p = 1."""
    scores = scores.reshape(*truth.shape, -1)
    true = truth[..., None] == np.arange(scores.shape[-1])
    odds = scores.sum(-1, where=true) - np.logaddexp.reduce(np.where(true, -np.inf, scores), -1)
    return np.where(truth < 0, np.inf, odds)


def error_rate(scores: np.ndarray, truth: np.ndarray) -> float:
    wrong = scores.reshape(*truth.shape, -1).argmax(-1) != truth
    return float(wrong.sum(where=truth >= 0) / max(1, (truth >= 0).sum()))


def image_weights(truth: np.ndarray, choices: int, balance: bool) -> np.ndarray:
    """(images, questions) w_n: 0 where undecided, else 1, or so that all classes weigh alike."""
    members = truth[..., None] == np.arange(choices)
    if not balance:
        return members.sum(-1, dtype=np.float64)
    counts = members.sum(0)
    each = counts.sum(-1, keepdims=True) / np.maximum((counts > 0).sum(-1, keepdims=True), 1)
    return (members * (each / np.maximum(counts, 1))).sum(-1)
