"""What is drawn for one image: its patches and, with a model, their alignment and evidence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from llmm_core.classifier.overrides import changed
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import resized
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.images.white import WhiteLevels
from llmm_core.errors import InputError
from llmm_core.features.extraction import Described, describe
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings, Picture
from llmm_core.inspection.layers import Layer, split_layers
from llmm_core.task.settings import Settings

if TYPE_CHECKING:
    from classifire.workspace.marks import FoldVerdict
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.explanation import Explanation, Observation
    from llmm_core.detection.findings import BoxExplanation, Detection

_PHOTO_SIDE, _WINDOW_SIDE = 1600, 480


class Mode(StrEnum):
    """What is drawn over the image."""

    POINTS = "points"
    ALIGNMENT = "alignment"
    EVIDENCE = "evidence"
    BOXES = "boxes"

    @property
    def needs_model(self) -> bool:
        return self in (Mode.ALIGNMENT, Mode.EVIDENCE)


@dataclass(frozen=True)
class Request:
    file: Path
    mode: Mode
    settings: Settings
    #: The models to show side by side, by title. With none, the settings' points are shown.
    models: tuple[tuple[str, Callable[[], Classifier]], ...] = ()
    #: Or the kinds of detector to show side by side.
    detectors: tuple[str, ...] = ()
    #: The class to explain. With none, the winner.
    label: str | None = None
    erased: frozenset[int] = frozenset()
    #: A box that the model found. Its window is explained, and not the whole image.
    why: BoxExplanation | None = None
    #: A mistake or doubt of the image's fold model, which the view must announce.
    fold: FoldVerdict | None = None


@dataclass(frozen=True, eq=False)
class Reading:
    """What a model makes of the patches. Arrays have a row for each patch, erased or not."""

    classifier: Classifier
    explanation: Explanation
    label: str
    rival: str | None
    #: −1 where erased.
    densities: np.ndarray
    #: For each feature type, the tone of each density.
    tones: list[np.ndarray]
    #: (patches, classes)
    scores: np.ndarray
    #: With the bias they sum to the log odds of `label` against `rival`.
    evidence: np.ndarray
    bias: float
    #: (height, width, RGBA), in Mode.EVIDENCE.
    heat: np.ndarray | None

    @property
    def log_odds(self) -> float:
        return float(self.evidence.sum() + self.bias)

    @property
    def erased(self) -> np.ndarray:
        return self.densities < 0

    def shares(self, row: int) -> np.ndarray:
        """(classes,): a patch's scores. Among classes only differences count, so the mean is 0."""
        scores = self.scores[row]
        return scores if self.classifier.labelling == "tags" else scores - scores.mean()


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    picture: Picture
    features: tuple[FeatureType, ...] = ()
    places: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    #: The index of each patch's feature type.
    owners: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))
    reading: Reading | None = None
    #: The box whose window the picture is, if it is one.
    detection: Detection | None = None

    @cached_property
    def layers(self) -> list[Layer]:
        return split_layers(self.features, self.owners, self.places)

    def row(self, feature: int, within: int) -> int | None:
        rows = np.flatnonzero(self.owners == feature)
        return int(rows[within]) if within < len(rows) else None

    def address(self, row: int) -> tuple[int, int]:
        """A patch's feature type, and which of that type's patches it is."""
        return int(self.owners[row]), row - int(np.searchsorted(self.owners, self.owners[row]))

    def described(self, feature: int) -> Described:
        own = self.features[feature]
        return self.picture.derived(own, lambda: describe(self.picture, own))


@dataclass(frozen=True, eq=False)
class ImageScene:
    file: Path
    mode: Mode
    #: The image at about the screen's resolution, grey or RGB.
    photo: np.ndarray
    panels: tuple[Panel, ...]
    #: In Mode.BOXES: the chosen box with its evidence.
    close_up: ImageScene | None = None
    fold: FoldVerdict | None = None

    @property
    def shows_fold_model(self) -> bool:
        reading, judge = self.panels[-1].reading, self.fold and self.fold.classifier
        return bool(reading and judge and reading.classifier.model is judge.model)


class Studio:
    """Makes scenes, on one thread. It remembers the last image, so that a replay only scores."""

    def __init__(self) -> None:
        self._photo: tuple[object, np.ndarray] | None = None
        self._picture: tuple[object, Picture] | None = None
        self._observation: Observation | None = None

    def bare(self, request: Request) -> ImageScene:
        """The image alone, which needs no compiled code."""
        photo, picture = self._open(request.file, request.settings.image)
        return ImageScene(request.file, Mode.POINTS, photo, (Panel("", picture),))

    def scene(self, request: Request) -> ImageScene:
        models = [(title, make()) for title, make in request.models]
        if request.mode is Mode.BOXES or request.why:
            return self._boxes(request, models[0][1] if models else None)
        image = models[0][1].pipeline.image if models else request.settings.image
        photo, picture = self._open(request.file, image)
        if models:
            panels, label = list[Panel](), request.label
            for title, classifier in reversed(models):
                panels.insert(
                    0, self._read(title, classifier, picture, replace(request, label=label))
                )
                label = panels[0].reading.label if panels[0].reading else None
            return ImageScene(request.file, request.mode, photo, tuple(panels), fold=request.fold)
        panels = [
            _points(kind, picture, (_with_detector(request.settings, kind),))
            for kind in request.detectors
        ] or [_points("", picture, request.settings.features)]
        return ImageScene(request.file, Mode.POINTS, photo, tuple(panels))

    def _boxes(self, request: Request, detector: Classifier | None) -> ImageScene:
        image = detector.pipeline.image if detector else request.settings.image
        (photo, picture), why, close_up = self._open(request.file, image), request.why, None
        if why and detector:
            whole, label = why.explanation.observation, request.label or why.detection.label
            mode = Mode.EVIDENCE if request.mode is Mode.BOXES else request.mode
            reading = _reading(detector, whole, replace(request, mode=mode, label=label))
            features = detector.pipeline.features
            panel = Panel(
                "", whole.picture, features, whole.places, whole.features, reading, why.detection
            )
            cut = _cut(photo, np.multiply(why.window, photo.shape[1] / picture.original_size[0]))
            close_up = ImageScene(request.file, mode, cut, (panel,))
            if request.mode is not Mode.BOXES:
                return close_up
        return ImageScene(request.file, Mode.BOXES, photo, (Panel("", picture),), close_up)

    def _open(self, file: Path, image: ImageSettings) -> tuple[np.ndarray, Picture]:
        try:
            if self._photo is None or self._photo[0] != (file, image.white):
                self._photo = (file, image.white), read_photo(file, _PHOTO_SIDE, image.white)
            if self._picture is None or self._picture[0] != (file, image):
                self._picture = (file, image), image.open(file)
        except UnreadableImageError as error:
            raise InputError(f"{file.name}: {error}") from error
        return self._photo[1], self._picture[1]

    def _read(
        self, title: str, classifier: Classifier, picture: Picture, request: Request
    ) -> Panel:
        from llmm_core.classifier.explanation import Observation

        whole, pipeline = self._observation, classifier.pipeline
        if whole is None or whole.picture is not picture or whole.pipeline is not pipeline:
            whole = self._observation = Observation.of(pipeline, picture)
        classifier = classifier.with_unsure_below(request.settings.validation.unsure_below)
        features = pipeline.features
        reading = _reading(classifier, whole, request)
        return Panel(title, picture, features, whole.places, whole.features, reading)


def read_photo(file: Path, longest: int, white: WhiteLevels) -> np.ndarray:
    """Contiguous pixels for the screen, at most `longest` a side."""

    def fitted(width: int, height: int) -> tuple[int, int]:
        zoom = min(1, longest / max(width, height))
        return max(1, round(width * zoom)), max(1, round(height * zoom))

    image = read_image(file, white=white, at_least=fitted)
    return np.ascontiguousarray(resized(image.pixels, *fitted(image.width, image.height)))


def _cut(photo: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The part at x, y, width and height, enlarged. It may overhang the edge."""
    zoom = _WINDOW_SIDE / window[2:].max()
    shift = (0.5 - window[:2]) * zoom - 0.5
    warp = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
    size = (window[2:] * zoom).round().astype(int).tolist()
    return cv2.warpAffine(photo, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _with_detector(settings: Settings, kind: str) -> FeatureType:
    """The first feature type with another detector, which finds as many points if it can."""
    first = settings.features[0]
    if first.points[0].kind == kind:
        return first.model_copy(update={"points": first.points[:1]})
    detector = changed(settings, {"features.0.points": [kind]}).features[0].points[0]
    if hasattr(detector, "count") and hasattr(first.points[0], "count"):
        detector = detector.model_copy(update={"count": first.points[0].count})
    return first.model_copy(update={"points": (detector,), "sizes": (first.side,)})


def _points(title: str, picture: Picture, features: tuple[FeatureType, ...]) -> Panel:
    found = [feature.locate(picture) for feature in features]
    owners = np.repeat(np.arange(len(found)), [len(places) for places in found])
    return Panel(title, picture, features, np.concatenate(found), owners)


def _reading(classifier: Classifier, whole: Observation, request: Request) -> Reading:
    from llmm_core.classifier.explanation import evidence_map
    from llmm_core.inspection.densities import density_tones
    from llmm_core.task.layers import heat_colours, heat_scale

    kept = np.ones(len(whole.places), bool)
    kept[[row for row in request.erased if row < len(kept)]] = False
    explanation = classifier.explain(whole if kept.all() else whole.without(~kept))
    winner = classifier.classes[int(explanation.scores.argmax())]
    label = request.label if request.label in classifier.classes else winner
    assert label is not None
    densities, evidence = np.full(len(kept), -1), np.zeros(len(kept))
    scores = np.zeros((len(kept), len(classifier.classes)))
    densities[kept] = explanation.alignment[:, classifier.classes.index(label)]
    scores[kept] = explanation.patch_scores
    evidence[kept], bias = explanation.evidence(label)
    heat, size = None, (whole.picture.width, whole.picture.height)
    if request.mode is Mode.EVIDENCE:
        spread = unerased = evidence_map(whole.places, evidence, *size)
        if not kept.all():
            # What is left must not grow brighter as the strongest patches go.
            shares = classifier.explain(whole).evidence(label)[0]
            unerased = evidence_map(whole.places, shares, *size)
        heat = heat_colours(spread, heat_scale(unerased))
    tones = [density_tones(classifier, at, label) for at in range(len(whole.described))]
    rival = explanation.rival(label)
    return Reading(
        classifier, explanation, label, rival, densities, tones, scores, evidence, bias, heat
    )
