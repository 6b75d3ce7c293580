"""Settings for a detector: refusing those that cannot slide, and filling in the rest."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Dataset
from llmm_core.detection.annotated import A_LITTLE_UNDER, objects_of
from llmm_core.detection.boxes import BACKGROUND, as_array, is_background, sizes
from llmm_core.detection.task import FEWEST_TOKENS, detection_of, with_detection
from llmm_core.errors import InputError
from llmm_core.features.descriptors import Dinov2
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings

P = TypeVar("P", bound=Predictor)

#: A token has seen its surroundings, so a window must reach farther to tell where an object ends.
_MARGIN, _TOKEN_MARGIN = 0.125, 0.2
_USUAL_TOKENS = 4
#: The share of a class's objects that may be smaller than the size from which the search is set.
_SMALL_SHARE = 0.05
#: An image is never enlarged more than this for the smallest size: there would be nothing to see.
_MOST_ZOOM = 4
#: Shapes are added until this share of each class has one within this factor of its own.
_COVERED, _NEAR = 0.9, 1.25
_MOST_SHAPES = 6
_LARGEST_WINDOW = 256


def check_slides(settings: Settings) -> None:
    """Raises `InputError` unless the patches' scores can be shared among windows."""
    needs: dict[str, tuple[object, tuple[object, ...]]] = {
        "image.scaling": (settings.image.scaling, ("area",)),
        "model.kind": (settings.model.kind, ("llmm",)),
        "model.fisher_densities": (settings.model.fisher_densities, (0,)),
        "model.positions": (settings.model.positions, ("none", "place", "place-and-size")),
        "model.silent": (settings.model.silent, (False,)),
        "training.criterion": (settings.training.criterion, ("max", "max-numerator")),
    }
    for index, feature in enumerate(settings.features):
        descriptors = "dense-sift", "colour-moments", "patches", "histogram", "dinov2"
        needs[f"features.{index}.descriptor"] = feature.descriptor.kind, descriptors
        if isinstance(feature.descriptor, Dinov2):
            needs[f"features.{index}.descriptor.token"] = feature.descriptor.token, ("patch",)
        for number, points in enumerate(feature.points):
            needs[f"features.{index}.points.{number}"] = points.kind, ("dense",)
    for key, (value, allowed) in needs.items():
        if value not in allowed:
            raise InputError(
                f"{key}: a detector needs {' or '.join(map(repr, allowed))}, not {value!r}; "
                "start from the preset 'detector'"
            )
    chooses = settings.validation.choose_densities or settings.validation.choose_regularisation
    if chooses and detection_of(settings).regions:
        raise InputError(
            "validation: several values of a setting can be tried only with detection.regions=false"
        )
    if settings.image.size > _LARGEST_WINDOW:
        raise InputError(f"image.size: a detector's window can be at most {_LARGEST_WINDOW} pixels")


def window_classes(data: Dataset, region: Sequence[float]) -> tuple[str, ...]:
    """The classes that have objects, and then the background as the data spells it."""
    source, present = data.name, {box.label for box in objects_of(data, region)}
    if data.labelling == "tags" and not data.has_boxes:
        raise InputError(f"{source}: has tags but no boxes; a detector needs boxes or crops")
    spellings = [s.label for s in data.samples if is_background(s.label)]
    if not data.has_boxes and not spellings:
        raise InputError(
            f"{source}: has neither boxes nor a class '{BACKGROUND}'; a detector also needs "
            "examples that show no object"
        )
    if not present:
        where = " whose centre lies in image.region" if objects_of(data) else ""
        raise InputError(f"{source}: has no object to learn from{where}")
    return *(name for name in data.classes if name in present), [*spellings, BACKGROUND][0]


def planned(settings: Settings, data: Dataset, classes: tuple[str, ...]) -> Settings:
    """With the margin, shapes and least sizes that scanned `data` calls for."""
    asked, objects = detection_of(settings), objects_of(data, settings.image.region)
    boxes = [as_array(box for box in objects if box.label == name) for name in classes[:-1]]
    if len(asked.smallest) not in (0, 1, len(boxes)):
        raise InputError(
            f"detection.smallest: give one size, or one for each of {len(boxes)} classes"
        )
    margin = asked.margin
    if margin is None:
        margin = (_TOKEN_MARGIN if settings.backbones else _MARGIN) * data.has_boxes
    least = _least_size(settings, margin)
    detail = settings.image.detail
    smallest = (
        asked.smallest
        or (detail and (max(least, detail),))
        or tuple(
            max(least, round(A_LITTLE_UNDER * float(np.quantile(sizes(own), _SMALL_SHARE)), 1))
            for own in boxes
        )
    )
    found = {"margin": margin, "smallest": smallest, "shapes": asked.shapes or _shapes(boxes)}
    if settings.backbones and asked.least_tokens is None:
        found["least_tokens"] = _least_tokens(min(smallest), sizes(np.concatenate(boxes)))
    return _checked(with_detection(settings, **found))


def with_sizes(detector: P, smallest: float | None = None, largest: float | None = None) -> P:
    """The same detector, searching from and to other sizes. None leaves a limit as it is."""
    changes: dict[str, object] = {} if smallest is None else {"detection.smallest": [smallest]}
    changes |= {} if largest is None else {"detection.largest": largest}
    return detector.with_settings(_checked(changed(detector.settings, changes)))


def _least_size(settings: Settings, margin: float) -> float:
    return max(4, math.ceil(settings.image.size / (1 + 2 * margin) / _MOST_ZOOM))


def _least_tokens(smallest: float, object_sizes: np.ndarray) -> float:
    share = min(1, smallest / float(np.median(object_sizes)))
    return round(max(FEWEST_TOKENS, _USUAL_TOKENS * share), 1)


def _checked(settings: Settings) -> Settings:
    detection = detection_of(settings)
    if min(detection.smallest) < (least := _least_size(settings, detection.margin or 0)):
        raise InputError(
            f"detection.smallest: this model cannot find objects smaller than {least} pixels"
        )
    if detection.largest is not None and detection.largest < min(detection.smallest):
        raise InputError(
            f"detection.largest: is below detection.smallest, which is {min(detection.smallest):g} "
            "pixels"
        )
    return settings


def _shapes(boxes: list[np.ndarray]) -> tuple[float, ...]:
    """The fewest widths over heights that suit most of each class's boxes: k-means on the logs."""
    logs = np.concatenate([np.log(own[:, 2] / own[:, 3]) for own in boxes]).clip(-2.3, 2.3)
    owners = np.repeat(np.arange(len(boxes)), [len(own) for own in boxes])
    weights = 1 / np.bincount(owners)[owners]
    for count in range(1, _MOST_SHAPES + 1):
        shares = (np.arange(count) + 0.5) / count
        means = np.quantile(logs, shares, weights=weights, method="inverted_cdf")
        for _ in range(20):
            nearest = np.unique(np.abs(logs[:, None] - means).argmin(1), return_inverse=True)[1]
            means = np.bincount(nearest, weights * logs) / np.bincount(nearest, weights)
        suited = np.abs(logs - means[nearest]) <= np.log(_NEAR)
        if np.bincount(owners, weights * suited).min() >= _COVERED:
            break
    return tuple(np.exp(means).round(2).tolist())
