"""The objects in one image, and why each was boxed."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.data.images.decoding import ImageLike
from llmm_core.data.images.scaling import zoomed
from llmm_core.data.images.source import Contents
from llmm_core.detection.boxes import object_classes
from llmm_core.detection.sliding.lattice import NodeBlock
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.search import Candidates, Search
from llmm_core.detection.task import detection_of
from llmm_core.errors import InputError
from llmm_core.features.picture import Picture
from llmm_core.features.tiling import in_rounds
from llmm_core.measures.calibration import sigmoid
from llmm_core.progress import Work, finish
from llmm_core.task.predictor import Predictor, reading
from llmm_core.threads import single_blas

if TYPE_CHECKING:
    from llmm_core.detection.detector import ObjectDetector

#: The log odds, one in 400, below which not even a weak box is kept.
WEAKEST = -6.0
_TILES_A_THREAD = 16


@dataclass(frozen=True, slots=True)
class Detection:
    """A box from the top left, in pixels of the upright original. It may overhang the edge."""

    label: str
    #: The calibrated log odds that it is right.
    score: float
    x: float
    y: float
    width: float
    height: float

    @property
    def probability(self) -> float:
        return float(sigmoid(self.score))


@dataclass(frozen=True, eq=False)
class BoxExplanation:
    detection: Detection
    #: Of the window as a picture of its own, which any view of an image's explanation can show.
    explanation: Explanation
    #: Where that picture lies in the original: x, y, width and height. It includes the margin.
    window: tuple[float, float, float, float]

    @property
    def evidence(self) -> tuple[np.ndarray, float]:
        """The shares of the (patches,) and of the bias. They sum to the box's score."""
        return self.explanation.evidence(self.detection.label)

    @property
    def places(self) -> np.ndarray:
        """(patches, 3): each one's centre and side in the original, measured as boxes are."""
        scale = self.window[2] / self.explanation.observation.picture.width
        return (self.explanation.places[:, :3] + (0.5, 0.5, 0)) * scale + (*self.window[:2], 0)


@dataclass(frozen=True, eq=False)
class Findings:
    """What a search found in one image. A threshold only selects from it."""

    #: Strongest first, with the weak ones.
    boxes: tuple[Detection, ...]
    _search: Search = field(repr=False)
    _pyramid: Pyramid = field(repr=False)
    _tiles: list[NodeBlock] = field(repr=False)
    _found: Candidates = field(repr=False)

    @classmethod
    def of(
        cls, search: Search, pyramid: Pyramid, tiles: list[NodeBlock], peaks: list[Candidates]
    ) -> "Findings":
        found, places = search.distinct(Candidates.joined(peaks), tiles)
        columns, classes = (found.labels, found.scores, places), search.classifier.classes
        boxes = tuple(
            Detection(classes[label], score, *box)
            for label, score, box in zip(*(column.tolist() for column in columns), strict=True)
        )
        return cls(boxes, search, pyramid, tiles, found)

    @property
    def size(self) -> tuple[float, float]:
        """The upright original's width and height."""
        return self._pyramid.size

    @property
    def threshold(self) -> float:
        """The model's own."""
        return threshold_of(self._search.classifier)

    def above(self, threshold: float | None = None) -> list[Detection]:
        """The boxes that reach `threshold`, or the model's own."""
        threshold = self.threshold if threshold is None else threshold
        return [box for box in self.boxes if box.score >= threshold]

    def counts(self, threshold: float | None = None) -> dict[str, int]:
        """How many boxes of each class reach `threshold`."""
        counts = Counter(box.label for box in self.above(threshold))
        return {name: counts[name] for name in object_classes(self._search.classifier.classes)}

    def picture(self, longest_side: int) -> Picture:
        """The whole image, at a size to show."""
        width, height = self.size
        scale = max(width, height) / longest_side
        sides = zoomed(width, height, 1 / scale)
        return Picture(self._pyramid.view(0, 0, scale, *sides), (round(width), round(height)))

    @single_blas
    def explain(self, detection: Detection) -> BoxExplanation:
        """One of `boxes`, as the classifier sees it from the very patches that the search used."""
        index, lattice = self.boxes.index(detection), self._search.lattice
        classifier, nodes = self._search.classifier, self._found.nodes[index]
        tile, shape = self._tiles[nodes[0]], lattice.shapes[self._found.windows.shapes[index]]
        surroundings = lattice.view(self._pyramid, [tile])
        described = lattice.describe(surroundings, shape, nodes[None, 1:])
        width, height = shape.width * tile.scale, shape.height * tile.scale
        left, top = (self._found.windows.centres[index] - (width / 2, height / 2)).tolist()
        pixels = self._pyramid.view(left, top, tile.scale, shape.width, shape.height)
        picture = Picture(pixels, (round(width), round(height)))
        explanation = classifier.explain(Observation(classifier.pipeline, picture, (*described,)))
        return BoxExplanation(detection, explanation, (left, top, width, height))


def threshold_of(classifier: Classifier) -> float:
    return detection_of(classifier.settings).threshold or 0.0


def detect(
    detector: "ObjectDetector", image: ImageLike, threshold: float | None = None
) -> list[Detection]:
    """The objects in an image, the strongest first.

    Parameters:
        detector: A model that was trained with the preset "detector" or "deep-detector".
        image: A path, a file's bytes, a Pillow image, or an array of grey or RGB pixels.
        threshold: The least score, as log odds. By default, the model's own.

    >>> detector = train("scenes/train.csv", quick_detector)
    >>> sorted(box.label for box in detect(detector, "scenes/test-0.png"))
    ['cross', 'ring']
    """
    return finish(searching(detector, image, threshold)).above(threshold)


def find(detector: "ObjectDetector", image: ImageLike) -> Findings:
    """All boxes in an image, the weak ones too, ready to be counted and explained.

    Parameters:
        detector: A model that was trained with the preset "detector" or "deep-detector".
        image: A path, a file's bytes, a Pillow image, or an array of grey or RGB pixels.

    >>> find(train("scenes/train.csv", quick_detector), "scenes/test-0.png").counts()
    {'cross': 1, 'ring': 1}
    """
    return finish(searching(detector, image))


def searching(
    detector: "ObjectDetector", image: ImageLike, floor: float | None = None
) -> Work[Findings]:
    """`find`, step by step, perhaps to a lower `floor`. Raises `InputError` for a bad image."""
    if not isinstance(detector, Predictor):
        raise InputError(
            f"the detector must be a model, not a {type(detector).__name__}; "
            "open a model's file with 'load' first"
        )
    detection_of(detector.settings)
    search = Search(detector.windows)
    with reading(image) as contents:
        pyramid = open_pyramid(search, contents)
    return (yield from searching_pyramid(search, pyramid, floor))


def searching_pyramid(
    search: Search, pyramid: Pyramid, floor: float | None = None, *, everywhere: bool = False
) -> Work[Findings]:
    """Within `image.region`, unless it is to look `everywhere`."""
    lattice, least = search.lattice, _floor(search.classifier, floor)
    region = () if everywhere else lattice.settings.image.region
    tiles = lattice.tiles(pyramid.size, region)
    peaks = yield from in_rounds(
        "Searching",
        lambda n: search.peaks(pyramid, tiles[n], n, least),
        range(len(tiles)),
        _TILES_A_THREAD,
    )
    return Findings.of(search, pyramid, tiles, peaks)


def open_pyramid(search: Search, contents: Contents) -> Pyramid:
    """Raises `UnreadableImageError`."""
    return Pyramid.open(
        contents, search.classifier.pipeline.image.reading, search.lattice.finest_view
    )


def _floor(classifier: Classifier, asked: float | None) -> float:
    """A higher threshold spares nothing, as weak windows still help to place strong boxes."""
    return min(WEAKEST, threshold_of(classifier), WEAKEST if asked is None else asked)
