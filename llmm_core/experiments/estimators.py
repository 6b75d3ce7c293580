"""ClassiFIRE as scikit-learn estimators. Nothing else in the library imports this module."""

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from llmm_core.classifier.overrides import changed
from llmm_core.classifier.schedule import schedule_for
from llmm_core.classifier.verdict import probabilities
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.unfiled import as_source
from llmm_core.errors import InputError
from llmm_core.experiments.fitting import fit
from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.progress import finish
from llmm_core.registry import DEFAULT_PRESET, preset
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas, stream_threads
from llmm_core.training.stage import Learner
from llmm_core.training.trainer import Trainer

#: The settings that are parameters of their own. All others go in `changes`.
_KEYS = {
    "densities": "model.densities",
    "steps": "training.steps",
    "regularisation": "training.regularisation",
}


class _Estimator(ClassifierMixin, BaseEstimator):
    """`fit` sets its attributes last, so that one which fails leaves the earlier model whole."""

    classes_: np.ndarray

    def __init__(
        self,
        settings: Settings | str | None = None,
        *,
        densities: int | None = None,
        steps: int | None = None,
        regularisation: float | None = None,
        changes: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = None,
    ) -> None:
        self.settings, self.changes, self.random_state = settings, changes, random_state
        self.densities, self.steps, self.regularisation = densities, steps, regularisation

    def predict(self, X: Any) -> np.ndarray:  # noqa: N803
        best = self._fitted_scores(X).argmax(1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:  # noqa: N803
        return probabilities(self._fitted_scores(X), "classes")

    def decision_function(self, X: Any) -> np.ndarray:  # noqa: N803
        """The classes' scores or, for two, the log odds of the second."""
        scores = self._fitted_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _fitted_scores(self, items: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._scores(items)

    def _scores(self, items: Any) -> np.ndarray:
        raise NotImplementedError

    def _resolved(self, default: str) -> Settings:
        base = self.settings or default
        named = {k: value for n, k in _KEYS.items() if (value := getattr(self, n)) is not None}
        if self.random_state is not None:
            named["seed"] = _seed(self.random_state)
        base = preset(base) if isinstance(base, str) else base
        return changed(base, {**(self.changes or {}), **named})


def _seed(random_state: Any) -> int:
    """A number is the seed itself. A source of numbers gives each fit another."""
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    return int(check_random_state(random_state).randint(2**32, dtype=np.int64))


def _encoded(items: list[Any], y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and the index of each label among them."""
    y = column_or_1d(y, warn=True)
    check_consistent_length(items, y)
    check_classification_targets(y)
    classes, indices = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("y: training needs two or more classes")
    return classes, indices


class ImageClassifier(_Estimator):
    """X holds paths, or arrays of grey or RGB pixels, in any sizes. Probabilities are calibrated.

    After `fit`, `classifier_` can explain and be saved. An unreadable image is an error.

    Parameters:
        settings: A preset's name or `Settings`. By default, "accurate".
        densities, steps, regularisation: These settings, where they are given.
        changes: Any other settings, by the keys of the settings reference.
        random_state: A seed, or a source of random numbers.

    >>> data = open_data("photos").train
    >>> labels = [sample.label for sample in data.samples]
    >>> ImageClassifier(densities=2).fit(data.files, labels).predict(["new.jpg"]).tolist()
    ['rings']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # noqa: N803
        """Images of one of the `groups` stay together when some are held out for calibration."""
        images, settings = _images(X), self._resolved(DEFAULT_PRESET)
        classes, indices = _encoded(images, y)
        names = tuple(map(str, classes))
        groups = [None] * len(images) if groups is None else list(map(str, groups))
        samples = tuple(
            Sample(as_source(image, f"image {at}"), (names[index],), group=group)
            for at, (image, index, group) in enumerate(zip(images, indices, groups, strict=True))
        )
        fitted = finish(fit(Dataset(samples, names), settings))
        if rejected := fitted.data.rejected:
            raise InputError(str(rejected[0]))
        self.classes_, self.classifier_ = classes, fitted.predictor
        return self

    def _scores(self, items: Any) -> np.ndarray:
        verdicts = stream_threads(self.classifier_.predict, _images(items))
        scores = [list(verdict.scores.values()) for verdict in verdicts]
        return np.reshape(scores, (-1, len(self.classes_)))


class BagClassifier(_Estimator):
    """X holds one (vectors, dimensions) array for each bag. A bag may be empty.

    Only the `model`, `gmd` and `training` settings apply, by default the thesis's. The vectors
    are used as they are, and the probabilities are not calibrated. After `fit`, see `model_`.

    Parameters:
        settings, densities, steps, regularisation, changes, random_state: As in `ImageClassifier`.

    >>> bags = [np.random.default_rng(n).normal(4 * (n % 2), 1, (9, 3)) for n in range(10)]
    >>> BagClassifier(densities=2, steps=20).fit(bags, [0, 1] * 5).predict(bags[:2]).tolist()
    [0, 1]
    """

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        settings, bags = self._resolved("thesis-baseline"), list(X)
        if settings.model.kind in ("words", "tied"):
            raise InputError(f"model.kind: {settings.model.kind!r} needs images, not bags")
        classes, indices = _encoded(bags, y)
        dimensions = next((np.shape(bag)[-1] for bag in bags if len(bag)), 0)
        corpus = _corpus(bags, dimensions, indices[:, None], len(classes))
        learner = Learner(corpus, np.random.default_rng([settings.seed, 2]))
        trainer = Trainer(learner, patch_share=settings.training.patch_share)
        self.model_ = finish(trainer.run(schedule_for(settings, {}))).model
        self.classes_, self.n_features_in_ = classes, dimensions
        return self

    @single_blas
    def _scores(self, items: Any) -> np.ndarray:
        bags = list(items)
        truth = np.full((len(bags), 1), -1)
        return self.model_.scores(_corpus(bags, self.n_features_in_, truth, len(self.classes_)))


def _corpus(bags: list[Any], dimensions: int, truth: np.ndarray, classes: int) -> Corpus:
    if not dimensions:
        raise InputError("X: all bags are empty")
    matrices = [np.asarray(bag, np.float32) for bag in bags]
    for at, matrix in enumerate(matrices):
        if len(matrix) and matrix.shape[1:] != (dimensions,):
            raise InputError(f"bag {at}: has the shape {matrix.shape}, not (n, {dimensions})")
        if not np.isfinite(matrix).all():
            raise InputError(f"bag {at}: holds NaN or infinity")
    return Corpus((Bags.of(matrices, dimensions),), truth, classes)


def _images(items: Any) -> list[Any]:
    """A table with one column, as scikit-learn's transformers pass on, is that column."""
    if getattr(items, "ndim", 1) == 2:
        if items.shape[1] != 1:
            raise InputError("X: its rows are flat; give paths, or (height, width[, 3]) arrays")
        items = np.asarray(items)[:, 0]
    return [Path(item) if isinstance(item, str | os.PathLike) else item for item in items]
