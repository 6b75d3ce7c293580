"""ClassiFIRE as scikit-learn estimators. Nothing else in the library imports this module."""

import numbers
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from llmm_core.classifier.overrides import changed
from llmm_core.classifier.presets import DEFAULT_PRESET, preset
from llmm_core.classifier.schedule import schedule_for
from llmm_core.classifier.training import fit
from llmm_core.classifier.verdict import probabilities
from llmm_core.data.dataset import Dataset, Sample
from llmm_core.data.images.decoding import UnreadableImageError, read_image
from llmm_core.errors import InputError
from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.progress import finish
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

    `settings` is a preset's name or `Settings`, and `changes` sets any of them by key. After
    `fit`, `classifier_` can explain and be saved. An unreadable image is an error.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # noqa: N803
        """Images of one of the `groups` stay together when some are held out for calibration."""
        images, settings = _images(X), self._resolved(DEFAULT_PRESET)
        classes, indices = _encoded(images, y)
        names = tuple(map(str, classes))
        groups = [None] * len(images) if groups is None else list(map(str, groups))
        with tempfile.TemporaryDirectory() as folder:
            files = stream_threads(
                lambda item: _as_file(item[1], Path(folder, f"{item[0]}.tif")), enumerate(images)
            )
            samples = tuple(
                Sample(file, (names[index],), group=group)
                for file, index, group in zip(files, indices, groups, strict=True)
            )
            prepared, outcome = finish(fit(Dataset(samples, names), settings))
        if rejected := prepared.data.train.rejected:
            position = [sample.source for sample in samples].index(rejected[0].source)
            given = images[position]
            name = given if isinstance(given, Path) else f"image {position}"
            raise InputError(f"{name}: {rejected[0].reason}")
        self.classes_, self.classifier_ = classes, outcome.classifier
        return self

    def _scores(self, items: Any) -> np.ndarray:
        verdicts = stream_threads(self.classifier_.predict, _images(items))
        scores = [list(verdict.scores.values()) for verdict in verdicts]
        return np.reshape(scores, (-1, len(self.classes_)))


class BagClassifier(_Estimator):
    """X holds one (vectors, dimensions) array for each bag. A bag may be empty.

    Only the `model`, `gmd` and `training` settings apply, by default the thesis's. The vectors
    are used as they are, and the probabilities are not calibrated. After `fit`, see `model_`.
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


def _as_file(image: Any, spare: Path) -> Path:
    """Training reads files. Pixels keep all their bits, so that they can share a white level."""
    if isinstance(image, Path):
        return image
    if isinstance(image, bytes):
        spare.write_bytes(image)
        return spare
    try:
        decoded = read_image(image)
    except UnreadableImageError as error:
        raise InputError(f"image {spare.stem}: {error}") from error
    pixels = decoded.pixels
    if decoded.peak is not None:
        pixels = np.atleast_3d(image)
        narrow = isinstance(decoded.peak, int) and decoded.peak < 2**16
        pixels = pixels.clip(0).astype(np.uint16 if narrow else np.float32)
    if pixels.ndim == 3:
        channels = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
        pixels = pixels[..., channels]
    uncompressed = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_NONE]
    spare.write_bytes(cv2.imencode(".tif", pixels, uncompressed)[1].tobytes())
    return spare
