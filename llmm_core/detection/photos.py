"""A detector's verdict on a whole image: the labels of what it finds, unless it is a crop."""

import math
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.classifier.verdict import confidence, probabilities
from llmm_core.data.images.source import Contents
from llmm_core.detection.annotated import A_LITTLE_UNDER
from llmm_core.detection.boxes import as_array, is_background, object_classes
from llmm_core.detection.findings import (
    WEAKEST,
    BoxExplanation,
    Detection,
    Findings,
    open_pyramid,
    searching_pyramid,
    threshold_of,
)
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.search import Search
from llmm_core.detection.sliding.view import View
from llmm_core.detection.task import detection_of
from llmm_core.features.extraction import Described
from llmm_core.features.picture import Picture
from llmm_core.models.part import PatchScores
from llmm_core.progress import Work
from llmm_core.task.layers import Outline
from llmm_core.task.prediction import Prediction

#: An image up to this many times the size of the training objects has room for only one.
_CROP_SIZE = 1.25
#: A larger crop has a window's shape within this factor, and its object covers this share of it.
_CROP_SHAPE, _CROP_COVER = 1.5, 0.4
_SHOWN_SIDE = 640


@dataclass(frozen=True)
class Found(Prediction):
    """The objects in a photograph."""

    #: Strongest first, with the weak ones.
    boxes: tuple[Detection, ...] = field(default=(), repr=False)


def predicting_image(windows: Classifier, contents: Contents) -> Work[Prediction]:
    crop, findings = yield from _look(windows, contents)
    return windows.predict(crop) if findings is None else found_in(windows, findings)


def found_in(windows: Classifier, findings: Findings, threshold: float | None = None) -> Found:
    """Each class scores by how far its strongest box passes the threshold, as a tag would.

    The background scores 0, so it is the best class exactly where nothing is found.
    """
    threshold = threshold_of(windows) if threshold is None else threshold
    strongest = {box.label: box.score for box in reversed(findings.boxes)}
    objects = object_classes(windows.classes)
    margins = np.array([strongest.get(n, _unseen(threshold)) - threshold for n in objects])
    found = [name for name, margin in zip(objects, margins, strict=True) if margin >= 0]
    chances = probabilities(np.append(margins, -margins.max()), "tags").tolist()
    sure = float(confidence(margins, "tags"))
    return Found(
        tuple(found) or windows.classes[-1:],
        "unsure" if sure < windows.settings.validation.unsure_below else "ok",
        dict(zip(windows.classes, chances, strict=True)),
        dict(zip(windows.classes, [*margins.tolist(), 0.0], strict=True)),
        sure,
        # Only windows can be compared with what the model has seen.
        novelty=math.nan,
        layers=[Outline.of(box, findings.size) for box in as_array(findings.above(threshold))],
        boxes=findings.boxes,
    )


def explaining_image(windows: Classifier, contents: Contents) -> Work[Explanation]:
    """Of a photograph: each class's score, divided among the patches of its strongest box."""
    crop, findings = yield from _look(windows, contents)
    if findings is None:
        return windows.explain(crop)
    verdict, classes = found_in(windows, findings), windows.classes
    strongest = {box.label: box for box in reversed(findings.boxes)}
    boxes = [findings.explain(box) for box in strongest.values()]
    picture = findings.picture(_SHOWN_SIDE)
    described, by_feature = [], []
    for feature, blank in enumerate(crop.described):
        parts = [_placed(box, feature, picture) for box in boxes]
        values = np.concatenate([blank.values[:0], *(part.values for part in parts)])
        places = np.concatenate([blank.places[:0], *(part.places for part in parts)])
        described.append(Described(values, places, picture.width, picture.height))
        shares, alignment = [np.zeros((0, len(classes)))], [np.zeros((0, len(classes)), np.int32)]
        for box in boxes:
            own = box.explanation.observation.features == feature
            shares.append(np.outer(box.evidence[0][own], np.equal(classes, box.detection.label)))
            alignment.append(box.explanation.alignment[own])
        by_feature.append(PatchScores(np.concatenate(shares), np.concatenate(alignment)))
    scores = np.array([*verdict.scores.values()])
    return Explanation(
        verdict,
        classes,
        # Objects do not compete: each stands against its own absence.
        "classes" if is_background(verdict.label) else "tags",
        Observation(windows.pipeline, picture, tuple(described)),
        scores,
        scores - sum(own.scores.sum(0) for own in by_feature),
        windows,
        # A detector has one part for each feature type.
        tuple(by_feature),
    )


def _placed(box: BoxExplanation, feature: int, picture: Picture) -> Described:
    """A box's patches of one feature type, with their places in the whole `picture`."""
    observation = box.explanation.observation
    described = observation.described[feature]
    zoom = picture.width / picture.original_size[0]
    places = described.places.copy()
    places[:, :3] = box.places[observation.features == feature] * zoom - (0.5, 0.5, 0)
    return described._replace(places=places)


def _unseen(threshold: float) -> float:
    """The score of a class without even a weak box."""
    return min(WEAKEST, threshold - 1)


def _look(windows: Classifier, contents: Contents) -> Work[tuple[Observation, Findings | None]]:
    """The image as one window, and what a search finds unless it is a crop.

    A crop is an image that is small, or that one object fills.
    """
    settings, search = windows.settings, Search(windows)
    pyramid = cache(partial(open_pyramid, search, contents))
    picture = windows.pipeline.image.untiled.open(contents)
    if settings.backbones:
        crop = _sampled(windows, picture, pyramid())
        if detection_of(settings).margin:
            # Such a model expects no part of the object in a window's margin.
            return crop, (yield from searching_pyramid(search, pyramid()))
    else:
        crop = Observation.of(windows.pipeline, picture)
    usual = max(settings.image.size, max(detection_of(settings).smallest) / A_LITTLE_UNDER)
    if math.sqrt(math.prod(picture.original_size)) <= _CROP_SIZE * usual:
        return crop, None
    findings = yield from searching_pyramid(search, pyramid())
    is_crop = not settings.image.region and _is_filled(windows, crop, findings.above())
    return crop, None if is_crop else findings


def _sampled(windows: Classifier, picture: Picture, pyramid: Pyramid) -> Observation:
    """A window over the whole image. Its own few pixels would give a network too little to see."""
    whole = np.array([[0, 0, pyramid.size[0] / picture.width]])
    view = View(windows.settings, pyramid, whole, picture.width, picture.height)
    described = []
    for feature in windows.pipeline.features:
        places = feature.locate(picture)
        described.append(Described(view.describe(feature, places), places, view.width, view.height))
    return Observation(windows.pipeline, picture, tuple(described))


def _is_filled(windows: Classifier, crop: Observation, boxes: list[Detection]) -> bool:
    width, height = crop.picture.original_size
    shapes, label = detection_of(windows.settings).shapes, windows.predict(crop).label
    misfit = min(abs(math.log(width / height / shape)) for shape in shapes)
    if misfit > math.log(_CROP_SHAPE) or is_background(label):
        return False
    filled = not boxes or any(b.width * b.height >= _CROP_COVER * width * height for b in boxes)
    return filled and all(box.label == label for box in boxes)
