"""Making a box's score the log odds that it is right, and choosing a threshold that counts."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from llmm_core.classifier.calibration import Calibration
from llmm_core.classifier.classifier import Classifier
from llmm_core.data.dataset import Dataset
from llmm_core.detection.annotated import AnnotatedImage
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.detector import ObjectDetector
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.detection.findings import Detection, searching_pyramid
from llmm_core.detection.matching import IGNORED
from llmm_core.detection.sliding.lattice import nodes_in
from llmm_core.detection.sliding.search import Search
from llmm_core.detection.task import detection_of, with_detection
from llmm_core.models.model import Model
from llmm_core.progress import Work, collect, finish
from llmm_core.threads import stream_threads

#: Held-out images with about this many windows in all are searched.
_MOST_SEARCHED = 3_000_000
#: The share of the right boxes below a threshold that is chosen from them alone.
_GIVEN_UP = 0.1
#: A threshold keeps this share of the gap between two held-out scores from either.
_CLEARANCE = 0.1


def calibrate(
    classifier: Classifier, fold_models: Sequence[tuple[Model, Sequence[AnnotatedImage]]]
) -> Work[tuple[ObjectDetector, BoxEvaluation | None]]:
    """Search the images that each fold model has not seen. Returns their boxes too."""
    jobs = []
    exhaustive = any(image.exhaustive for _, images in fold_models for image in images)
    for model, images in fold_models:
        search = Search(replace(classifier, model=model))
        jobs += [(search, image) for image in images if image.exhaustive == exhaustive]
    nodes = sum(nodes_in(search.lattice.tiles(image.size, image.region)) for search, image in jobs)
    jobs = [jobs[at] for at in _spread(len(jobs), _MOST_SEARCHED / max(1, nodes))]

    def look(job: tuple[Search, AnnotatedImage]) -> tuple[Detection, ...]:
        search, image = job
        pyramid = image.open(search.lattice.finest_view)
        return finish(searching_pyramid(search, pyramid, everywhere=not image.region)).boxes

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
    factor, shifts, threshold = counting_scale(raw)
    shift = dict(zip(classes, shifts.tolist(), strict=True))
    rescored = [[replace(b, score=factor * b.score + shift[b.label]) for b in own] for own in found]
    held_out = replace(raw, found=[sorted(own, key=lambda b: -b.score) for own in rescored])
    old = classifier.calibration
    calibration = Calibration(factor * old.factors, factor * old.shifts + np.append(shifts, 0))
    classifier = replace(classifier, calibration=calibration, held_out=None)
    detector = _with_threshold(classifier, threshold)
    models = [search.classifier.model for search, _ in jobs] if samples else []
    judges = {
        model: ObjectDetector.of(replace(detector.windows, model=model)) for model in {*models}
    }
    return detector, replace(
        held_out, threshold=detector.threshold, judges=[judges[m] for m in models]
    )


def _spread(count: int, share: float) -> list[int]:
    """A share of the indices, from all over: a set's first images are often unlike the rest."""
    taken = min(count, math.ceil(share * count))
    return [int((rank + 0.5) * count / taken) for rank in range(taken)]


def counting_scale(boxes: BoxEvaluation) -> tuple[float, np.ndarray, float]:
    """A factor and (classes,) shifts for the scores, and a threshold for the new scores.

    Each class has a score a_c that as many of its boxes reach as it has objects. The new scores are
    factor · (score − a_c) + threshold, so that one threshold counts all classes without bias.
    """
    rankings = [boxes.ranking(name) for name in boxes.classes]
    scores, right = [own[0] for own in rankings], [own[1] for own in rankings]
    factor, shifts = _platt(scores, right)
    evens = np.array([*map(break_even, rankings, -shifts / factor)])
    centred = [own - even for own, even in zip(scores, evens, strict=True)]
    factor, (shift,) = _platt([np.concatenate(centred)], [np.concatenate(right)])
    threshold = round(float(shift), 2) + 0.0
    return factor, threshold - factor * evens, threshold


def break_even(ranking: tuple[np.ndarray, np.ndarray, int], wanted: float) -> float:
    """The score nearest to `wanted` that as many boxes of a class reach as it has objects."""
    scores, right, objects = ranking
    if not right.any():
        return wanted
    falling = np.sort(scores)[::-1]
    last = falling[min(objects, len(falling)) - 1]
    following = falling[objects] if objects < len(falling) else min(wanted, last) - 1
    clearance = _CLEARANCE * (last - following)
    return float(np.clip(wanted, following + clearance, last - clearance))


def _platt(scores: Sequence[np.ndarray], right: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
    """One factor, and a shift for each group of boxes. Each group is asked about as a tag."""
    groups = np.arange(len(scores))
    own = groups.repeat([len(each) for each in scores])[:, None] == groups
    pairs = np.zeros((*own.shape, 2))
    pairs[..., 1] = np.concatenate(scores)[:, None]
    truth = np.where(own, np.concatenate(right)[:, None], IGNORED)
    directions = np.tile([0.0, 1.0], (len(groups), 1))
    fitted = Calibration.fit(pairs.reshape(len(own), -1, 1), truth, directions, False)
    return float(fitted.factors[0]), fitted.shifts[1::2]


def _with_threshold(classifier: Classifier, chosen: float) -> ObjectDetector:
    """A threshold that was asked for stays."""
    detector, settings = ObjectDetector.of(classifier), classifier.settings
    if detection_of(settings).threshold is not None:
        return detector
    return detector.with_settings(with_detection(settings, threshold=chosen))
