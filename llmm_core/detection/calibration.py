"""Making a box's score the log odds that it is right, and choosing the threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from llmm_core.classifier.calibration import Calibration
from llmm_core.classifier.classifier import Classifier
from llmm_core.data.dataset import Dataset
from llmm_core.detection.annotated import AnnotatedImage
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.evaluation import IGNORED, BoxEvaluation
from llmm_core.detection.findings import Detection, search_pyramid
from llmm_core.detection.lattice import nodes_in
from llmm_core.detection.search import Search
from llmm_core.detection.task import detection_of, with_detection
from llmm_core.models.model import Model
from llmm_core.progress import Work, collect
from llmm_core.threads import stream_threads

#: Held-out images are searched until this many windows have been seen.
_MOST_SEARCHED = 3_000_000
#: The share of the right boxes below a threshold that is chosen from them alone.
_GIVEN_UP = 0.1


def calibrate(
    classifier: Classifier, fold_models: Sequence[tuple[Model, Sequence[AnnotatedImage]]]
) -> Work[tuple[ObjectDetector, BoxEvaluation | None]]:
    """Search the images that each fold model has not seen. Returns their boxes too."""
    jobs, nodes = [], 0
    exhaustive = any(image.exhaustive for _, images in fold_models for image in images)
    for model, images in fold_models:
        search = Search(replace(classifier, model=model))
        for image in images:
            if image.exhaustive == exhaustive and nodes < _MOST_SEARCHED:
                jobs.append((search, image))
                nodes += nodes_in(search.lattice.tiles(image.size))

    def look(job: tuple[Search, AnnotatedImage]) -> tuple[Detection, ...]:
        return search_pyramid(job[0], job[1].open(job[0].lattice.finest)).boxes

    found = yield from collect("Choosing the threshold", stream_threads(look, jobs), len(jobs))
    classes = object_classes(classifier.classes)
    samples = tuple(image.sample for _, image in jobs if image.sample)
    true = [image.objects for _, image in jobs]
    raw = BoxEvaluation(Dataset(samples, classes, "tags"), classes, 0.0, found, true)
    scores, right, _ = raw.ranking()
    if not right.any():
        return _with_threshold(classifier, 0.0), None
    if not exhaustive:
        # No box is known to be wrong, so only the right ones can place the threshold.
        threshold = round(float(np.quantile(scores[right], _GIVEN_UP)), 2)
        return _with_threshold(classifier, threshold), None
    factor, shifts = _platt(raw)
    shift = dict(zip(classes, shifts.tolist(), strict=True))
    rescored = [[replace(b, score=factor * b.score + shift[b.label]) for b in own] for own in found]
    held_out = replace(raw, found=[sorted(own, key=lambda b: -b.score) for own in rescored])
    old = classifier.calibration
    calibration = Calibration(factor * old.factors, factor * old.shifts + np.append(shifts, 0))
    classifier = replace(classifier, calibration=calibration, held_out=None)
    detector = _with_threshold(classifier, _best_threshold(held_out))
    models = [search.classifier.model for search, _ in jobs] if samples else []
    judges = {
        model: ObjectDetector.of(replace(detector.windows, model=model)) for model in {*models}
    }
    return detector, replace(
        held_out, threshold=detector.threshold, judges=[judges[m] for m in models]
    )


def _platt(boxes: BoxEvaluation) -> tuple[float, np.ndarray]:
    """One factor, and a shift for each class. "Is this box right?" is asked as a tag would be."""
    found, verdicts = [box for own in boxes.found for box in own], np.concatenate(boxes.verdicts)
    own = np.array([box.label for box in found])[:, None] == boxes.classes
    scores = np.zeros((*own.shape, 2))
    scores[..., 1] = np.array([box.score for box in found])[:, None]
    truth = np.where(own, verdicts[:, None], IGNORED)
    directions = np.tile([0.0, 1.0], (len(boxes.classes), 1))
    fitted = Calibration.fit(scores.reshape(len(found), -1, 1), truth, directions, False)
    return float(fitted.factors[0]), fitted.shifts[1::2]


def _best_threshold(boxes: BoxEvaluation) -> float:
    """A box raises F1 if its probability exceeds half the best F1.

    That is steadier than the score at which a few held-out boxes happen to reach it.
    """
    curve = boxes.curve()
    assert curve is not None
    half = (curve.precision * curve.recall / np.maximum(curve.precision + curve.recall, 1e-9)).max()
    return round(float(np.log(half / (1 - half))), 2) + 0.0


def _with_threshold(classifier: Classifier, chosen: float) -> ObjectDetector:
    """A threshold that was asked for stays."""
    detector, settings = ObjectDetector.of(classifier), classifier.settings
    if detection_of(settings).threshold is not None:
        return detector
    return detector.with_settings(with_detection(settings, threshold=chosen))
