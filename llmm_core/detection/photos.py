"""A detector's verdict on a whole image: the labels of what it finds, unless it is a crop."""

import math
from collections.abc import Sequence

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explanation import Explanation, Observation
from llmm_core.classifier.verdict import Verdict, confidence, probabilities
from llmm_core.data.images.decoding import ImageSource
from llmm_core.detection.annotated import A_LITTLE_UNDER
from llmm_core.detection.boxes import is_background
from llmm_core.detection.findings import (
    WEAKEST,
    BoxExplanation,
    Detection,
    Findings,
    search_pyramid,
    threshold_of,
)
from llmm_core.detection.pyramid import Pyramid
from llmm_core.detection.search import Search
from llmm_core.features.extraction import Described
from llmm_core.features.picture import Picture

#: An image up to this many times the size of the training objects has room for only one.
_CROP_SIZE = 1.25
#: A larger crop has a window's shape within this factor, and its object covers this share of it.
_CROP_SHAPE, _CROP_COVER = 1.5, 0.4
_SHOWN_SIDE = 640


def predict_image(detector: Classifier, image: ImageSource, crop: Observation) -> Verdict:
    """`crop` is the same `image`, observed as one window."""
    findings = _findings(detector, image, crop)
    return detector.predict(crop) if findings is None else verdict_of(detector, findings.boxes)


def verdict_of(
    detector: Classifier, boxes: Sequence[Detection], threshold: float | None = None
) -> Verdict:
    """Each class scores by how far its strongest box passes the threshold, as a tag would.

    The background scores 0, so it is the best class exactly where nothing is found.
    """
    threshold = threshold_of(detector) if threshold is None else threshold
    strongest = {box.label: box.score for box in reversed(boxes)}
    objects = [name for name in detector.classes if not is_background(name)]
    margins = np.array([strongest.get(n, _unseen(threshold)) - threshold for n in objects])
    found = [name for name, margin in zip(objects, margins, strict=True) if margin >= 0]
    chances = probabilities(np.append(margins, -margins.max()), "tags").tolist()
    sure = float(confidence(margins, "tags"))
    return Verdict(
        tuple(found) or detector.classes[-1:],
        "unsure" if sure < detector.settings.validation.unsure_below else "ok",
        dict(zip(detector.classes, chances, strict=True)),
        dict(zip(detector.classes, [*margins.tolist(), 0.0], strict=True)),
        sure,
        # Only windows can be compared with what the model has seen.
        novelty=math.nan,
    )


def explain_image(detector: Classifier, image: ImageSource, crop: Observation) -> Explanation:
    """Of a photograph: each class's score, divided among the patches of its strongest box."""
    findings = _findings(detector, image, crop)
    if findings is None:
        return detector.explain(crop)
    verdict, classes = verdict_of(detector, findings.boxes), detector.classes
    strongest = {box.label: box for box in reversed(findings.boxes)}
    boxes = [findings.explain(box) for box in strongest.values()]
    picture = findings.picture(_SHOWN_SIDE)
    described, shares, alignment = [], [np.zeros((0, len(classes)))], []
    for feature, blank in enumerate(crop.described):
        parts = [_placed(box, feature, picture) for box in boxes]
        values = np.concatenate([blank.values[:0], *(part.values for part in parts)])
        places = np.concatenate([blank.places[:0], *(part.places for part in parts)])
        described.append(Described(values, places, picture.width, picture.height))
        for box in boxes:
            own = box.explanation.observation.features == feature
            shares.append(np.outer(box.evidence[0][own], np.equal(classes, box.detection.label)))
            alignment.append(box.explanation.alignment[own])
    scores, patch_scores = np.array([*verdict.scores.values()]), np.concatenate(shares)
    return Explanation(
        verdict,
        classes,
        # Objects do not compete: each stands against its own absence.
        "classes" if is_background(verdict.label) else "tags",
        Observation(detector.pipeline, picture, tuple(described)),
        scores,
        scores - patch_scores.sum(0),
        patch_scores,
        np.concatenate([np.zeros((0, len(classes)), np.int32), *alignment]),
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


def _findings(detector: Classifier, image: ImageSource, crop: Observation) -> Findings | None:
    """What a search finds, or None for a crop: an image that is small, or that one object fills."""
    settings = detector.settings
    width, height = crop.picture.original_size
    usual = max(settings.image.size, max(settings.detection.smallest) / A_LITTLE_UNDER)
    if math.sqrt(width * height) <= _CROP_SIZE * usual:
        return None
    search = Search(detector)
    pyramid = Pyramid.open(image, settings.image.white, search.lattice.finest)
    findings = search_pyramid(search, pyramid)
    misfit = min(abs(math.log(width / height / shape)) for shape in settings.detection.shapes)
    label, boxes = detector.predict(crop).label, findings.above()
    if misfit > math.log(_CROP_SHAPE) or is_background(label):
        return findings
    filled = not boxes or any(b.width * b.height >= _CROP_COVER * width * height for b in boxes)
    return None if filled and all(box.label == label for box in boxes) else findings
