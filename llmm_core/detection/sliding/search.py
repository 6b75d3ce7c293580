"""Scoring every window of an image, with each patch described and multiplied only once."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

import cv2
import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.detection.boxes import is_background, overlaps
from llmm_core.detection.sliding.kernels import add_window_scores, suppress
from llmm_core.detection.sliding.lattice import Lattice, NodeBlock, Windows, nodes_in
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.view import View
from llmm_core.detection.task import detection_of
from llmm_core.features.projection import Projection
from llmm_core.models.kernels import expand
from llmm_core.models.mixture import Mixture
from llmm_core.models.settings import Order

#: A box that shares this much of itself, or of a smaller one, with a stronger box is a part of it.
_INSIDE = 0.7
#: Boxes of two classes with this intersection over union are one object.
_SAME_OBJECT = 0.5
#: A window with this intersection over union has a vote, which falls with its log odds over this.
_AGREE, _TEMPERATURE = 0.4, 1.5
_NEAR = np.ones((3, 3), np.uint8)
#: A crowd of the smallest objects gives about one peak in 65 nodes. Further ones are only noise,
#: and suppression would take longer than the search.
_NODES_A_CANDIDATE, _FEWEST_CANDIDATES, _MOST_CANDIDATES = 60, 1500, 100_000
_PATCHES_A_BLOCK = 2048


class Candidates(NamedTuple):
    """Windows that may hold an object."""

    windows: Windows
    #: Indices into the classifier's classes.
    labels: np.ndarray
    #: The calibrated log odds of each label against the best other class.
    scores: np.ndarray
    #: (n, 3): the index of the tile in which each was found, and its column and row there.
    nodes: np.ndarray

    def subset(self, rows: np.ndarray) -> "Candidates":
        return Candidates(
            self.windows.subset(rows), self.labels[rows], self.scores[rows], self.nodes[rows]
        )

    def strongest(self, most: int | None = None) -> "Candidates":
        return self.subset(np.argsort(-self.scores, kind="stable")[:most])

    @classmethod
    def joined(cls, groups: Sequence["Candidates"]) -> "Candidates":
        none = np.empty(0, np.int64), np.empty(0), np.empty((0, 3), np.int64)
        columns = zip(none, *(group[1:] for group in groups), strict=True)
        return cls(Windows.joined([g.windows for g in groups]), *map(np.concatenate, columns))


class _SharedPart:
    """A mixture, divided into what depends on a patch's looks and what on its place in a window."""

    def __init__(
        self, part: Mixture, projection: Projection, factor: float, lattice: Lattice
    ) -> None:
        self._part, self._lattice = part, lattice
        self._feature = feature = projection.feature
        self._looks = Projection(feature, projection.pca, "none")
        self._sizes = sorted(set(feature.sizes))
        position = slice(self._looks.dimensions, projection.dimensions)
        self._weights = np.delete(part.weights, position, 2).reshape(part.alphas.size, -1)
        self._live = np.arange(part.alphas.shape[1]) < part.live[:, None]
        self._placed, self._factors = [], []
        for shape in lattice.shapes:
            own = shape.places[part.feature]
            blank = np.zeros((len(own), feature.length))
            u = projection.bags(projection.apply(blank, own, shape.width, shape.height))[0]
            placed = part.alphas + np.einsum(
                "lp,cip->lci", u[:, position], part.weights[..., position]
            )
            self._placed.append(np.ascontiguousarray(placed, np.float32))
            self._factors.append(factor * (1 if part.gain is None else part.gain / len(own)))

    def scores(self, view: View, tile: NodeBlock) -> np.ndarray:
        """(shapes, classes, rows, columns): this part's share of each window's scores."""
        lattice, part = self._lattice, self._part
        across, down = lattice.reach.tolist()
        columns = np.arange(-across, tile.columns + across)
        rows = np.arange(-down, tile.rows + down)
        places = [lattice.places(columns[None], rows[:, None], size) for size in self._sizes]
        appearance = self._appearance(view, np.concatenate(places))
        lowest, highest = appearance.min(2), appearance.max(2)
        # Windows are taken as one run through the rows. Those that wrap around are dropped.
        run = (tile.rows - 1) * len(columns) + tile.columns
        scores = np.zeros((len(lattice.shapes), len(part.live), tile.rows * len(columns)), "f4")
        for index, shape in enumerate(lattice.shapes):
            planes = np.searchsorted(self._sizes, shape.places[part.feature][:, 2])
            x, y = (shape.offsets[part.feature] + lattice.reach).T
            totals = np.zeros((len(part.live), run), np.float32)
            starts = (planes * len(rows) + y) * len(columns) + x
            placed = self._placed[index]
            # Most densities are too far from a patch's place to win there, whatever it looks like.
            surely = np.where(self._live, placed + lowest, -np.inf).max(2, keepdims=True)
            contending = self._live & (placed + highest >= surely)
            add_window_scores(appearance, starts, placed, contending, totals)
            scores[index, :, :run] = totals * np.float32(self._factors[index])
        return scores.reshape(*scores.shape[:2], tile.rows, -1)[..., : tile.columns]

    def _appearance(self, view: View, places: np.ndarray) -> np.ndarray:
        """(C, I, patches): λ·x, with the second-order terms if there are any."""
        values, looks = view.describe(self._feature, places), self._looks
        order = get_args(Order).index(self._part.order)
        scores = np.empty((len(self._weights), len(places)), np.float32)
        scratch = np.empty((_PATCHES_A_BLOCK, self._weights.shape[1]), np.float32)
        for start in range(0, len(places), _PATCHES_A_BLOCK):
            block = slice(start, start + _PATCHES_A_BLOCK)
            vectors = looks.bags(looks.apply(values[block], places[block], 1, 1))[0]
            expanded = expand(vectors, order, looks.dimensions, scratch)
            np.matmul(self._weights, expanded.T, out=scores[:, block])
        return scores.reshape(*self._part.alphas.shape, -1)


class Search:
    """A detector made ready to score windows. It can be used from several threads."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self.lattice = classifier, Lattice(classifier.settings)
        model, calibration = classifier.model, classifier.calibration
        self._bias = calibration.bias(model).astype(np.float32)[:, None, None]
        self._parts = [
            _SharedPart(part, classifier.pipeline.projections[part.feature], factor, self.lattice)
            for part, factor in zip(model.mixtures, calibration.part_factors(model), strict=True)
        ]
        objects = [at for at, name in enumerate(classifier.classes) if not is_background(name)]
        least = np.broadcast_to(detection_of(classifier.settings).smallest, len(objects))
        half_step = 2 ** (0.5 / detection_of(classifier.settings).sizes_per_octave)
        self._finest = dict(zip(objects, least / self.lattice.box_size / half_step, strict=True))

    def scores(self, pyramid: Pyramid, tile: NodeBlock) -> np.ndarray:
        """(shapes, classes, rows, columns): the classifier's scores for each window of a tile."""
        view = self.lattice.view(pyramid, [tile])
        return sum((part.scores(view, tile) for part in self._parts), self._bias)

    def peaks(self, pyramid: Pyramid, tile: NodeBlock, number: int, floor: float) -> Candidates:
        """The windows of tile `number` that reach `floor` and that no neighbour beats."""
        found = []
        for shape, scores in enumerate(self.scores(pyramid, tile)):
            best, second = _best_two(scores)
            for label in (label for label, finest in self._finest.items() if tile.scale >= finest):
                odds = scores[label] - np.where(scores[label] == best, second, best)
                rows, columns = np.nonzero((odds >= floor) & (odds >= cv2.dilate(odds, _NEAR)))
                nodes, each = np.column_stack([columns, rows]), np.ones(len(rows), np.int64)
                centres = (tile.x, tile.y) + nodes * self.lattice.stride * tile.scale
                windows = Windows(centres, tile.scale * each, shape * each)
                origins = np.column_stack([number * each, nodes])
                found.append(Candidates(windows, label * each, odds[rows, columns], origins))
        return Candidates.joined(found).strongest(_FEWEST_CANDIDATES)

    def distinct(
        self, found: Candidates, tiles: Sequence[NodeBlock]
    ) -> tuple[Candidates, np.ndarray]:
        """One candidate for each object, strongest first, and its (n, 4) box.

        A box is the weighted mean of the windows that nearly coincide with the best, which places
        it more finely than the steps of the search.
        """
        most = nodes_in(tiles) // _NODES_A_CANDIDATE
        found = found.strongest(min(max(most, _FEWEST_CANDIDATES), _MOST_CANDIDATES))
        boxes = self.lattice.boxes(found.windows)
        overlap = detection_of(self.classifier.settings).overlap
        inside = max(_INSIDE, 2 * overlap / (1 + overlap))
        winners = suppress(boxes, found.labels, overlap, inside, _SAME_OBJECT)
        agree = (found.labels == found.labels[winners]) & (overlaps(boxes, boxes[winners]) > _AGREE)
        votes = agree * np.exp((found.scores - found.scores[winners]) / _TEMPERATURE)
        sums = np.zeros((len(boxes), 5))
        np.add.at(sums, winners, np.column_stack([boxes * votes[:, None], votes]))
        kept = np.unique(winners)
        return found.subset(kept), sums[kept, :4] / sums[kept, 4:]


def _best_two(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The highest and the next along the first axis."""
    best, second = scores[0], np.full_like(scores[0], -np.inf)
    for own in scores[1:]:
        best, second = np.maximum(best, own), np.maximum(second, np.minimum(best, own))
    return best, second
