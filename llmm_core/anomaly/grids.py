"""From a picture to a grid of cells, each with the descriptors of the patches around it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from llmm_core.anomaly import frames
from llmm_core.anomaly.alignment import Alignment, Silhouette
from llmm_core.cache import Cache, stage_key
from llmm_core.data.dataset import Sample
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import PIXELS_VERSION, resized
from llmm_core.data.images.source import Contents, UnreadableImageError, content_key
from llmm_core.data.marks.marks import Brush, Marks
from llmm_core.features.detectors.base import places
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.marking.sieve import covered
from llmm_core.features.picture import ImageSettings, Picture
from llmm_core.features.tiling import CELL, Tile
from llmm_core.progress import Progress, Work, finish
from llmm_core.task.predictor import reading
from llmm_core.threads import stream_threads

T = TypeVar("T")

#: In pixels of the view: how far each further view of an image is moved. The first is not.
NUDGES = (0, 0), (7, 7), (-5, 3), (2, -5), (-3, -2), (4, 1)
#: A patch is shown with its neighbours: in a square of so many cells a side.
SHOWN_CELLS = 5
#: The ground is watched this many pixels of the view past a part's edge.
_FRINGE = np.ones((7, 7), np.uint8)
#: A part that fills less of its window gets no closer look. Nor does it get more pixels than this.
_LEAST_BODY, _MOST_TURNED_SIDE = 0.5, 48 * CELL
#: Raise it when the same picture gives another grid.
_VERSION = 2


class Grid(NamedTuple):
    #: (watched cells, length) stored values, row by row.
    patches: np.ndarray
    #: (rows, columns): the cells that count. The others show the ground, or are to be ignored.
    watched: np.ndarray
    frame: np.ndarray
    #: The width and height of the upright original.
    size: np.ndarray

    def shares(self, marks: Marks | None, brush: Brush) -> np.ndarray:
        """(rows, columns): how much of each cell `brush` has painted."""
        if marks is None or brush not in marks.brushes:
            return np.zeros(self.watched.shape, np.float32)
        rows, columns = self.watched.shape
        mask = (marks.cells == brush).astype(np.float32)
        return _by_cell(frames.cut(mask, self.frame, (columns * CELL, rows * CELL)))

    def laid_out(self, values: np.ndarray | float) -> np.ndarray:
        """(rows, columns) from a value for each watched cell. The others are 0."""
        cells = np.zeros(self.watched.shape, np.float32)
        cells[self.watched] = values
        return cells

    def around(self, row: int, column: int, cells: int = SHOWN_CELLS) -> np.ndarray:
        """The frame of a square of so many `cells` a side, around one of them."""
        across, down = 1 / self.watched.shape[1], 1 / self.watched.shape[0]
        left, top = (column + (1 - cells) / 2) * across, (row + (1 - cells) / 2) * down
        return frames.within(self.frame, frames.window(left, top, cells * across, cells * down))


class _View(NamedTuple):
    picture: Picture
    #: Of the picture's region.
    frame: np.ndarray
    #: For a part that was turned: (rows, columns), the cells on it.
    on_part: np.ndarray | bool = True


@dataclass(frozen=True, eq=False)
class GridPipeline:
    image: ImageSettings
    features: tuple[FeatureType, ...]
    alignment: Alignment | None = None
    #: Painted at the same place in all images.
    marks: Marks | None = None

    @property
    def length(self) -> int:
        """The number of values a cell."""
        return sum(each.length * len(each.sizes) for each in self.features)

    @property
    def zoom(self) -> float:
        """The ground around a turned part is not described, which leaves time for a closer look."""
        return 1 / math.sqrt(max(self.alignment.body.mean(), _LEAST_BODY)) if self.alignment else 1

    def describing(self, contents: Contents, nudge: Sequence[int] = NUDGES[0]) -> Work[Grid]:
        """Raises `UnreadableImageError`."""
        view = self._turned(contents, nudge) if self.alignment else self._upright(contents, nudge)
        picture, region = view.picture, view.picture.region
        size = region.right - region.left, region.bottom - region.top
        watched = np.ones((size[1] // CELL, size[0] // CELL), bool) & view.on_part
        if self.marks:
            hidden = np.zeros((picture.height, picture.width), bool)
            hidden[region.slices()] = within = _hidden(self.marks, view.frame, size)
            picture, watched = covered(picture, hidden), watched & (_by_cell(within) <= 0.25)
        if self.alignment:
            y, x = np.argwhere(watched).T * CELL + (CELL - 1) / 2
            patches = self._described(picture, x, y, alone=True)
        else:
            patches = (yield from self._of_tiles(picture))[watched]
        return Grid(patches, watched, view.frame, np.array(picture.original_size))

    def grids(
        self,
        samples: Sequence[Sample],
        cache: Cache,
        then: Callable[[Grid, Sample], Work[T]],
        nudge: Sequence[int] = NUDGES[0],
    ) -> Iterator[T | Progress]:
        """`then` for each scanned image in order, and the progress within large ones."""

        def describing(sample: Sample) -> Work[T]:
            how = self.image.key(wide=bool(sample.scanned.ranges))
            key = stage_key(sample.key, self._key, how, nudge)
            if (found := cache.find(key)) is None:
                with reading(sample.source) as contents:
                    if content_key(contents) != sample.key:
                        raise UnreadableImageError(
                            "the file has changed since the data was opened: open the data again"
                        )
                    grid = yield from self.describing(contents, nudge)
                found = cache.keep(key, grid._asdict())
            return (yield from then(Grid(**found), sample))

        sizes = (each.scanned.size for each in samples)
        if self.image.tiled and any(self.image.is_large(*size) for size in sizes):
            for sample in samples:
                yield (yield from describing(sample))
        else:
            yield from stream_threads(lambda sample: finish(describing(sample)), samples)

    def tree(self) -> dict[str, Any]:
        alignment, marks = self.alignment, self.marks
        return {"alignment": alignment and vars(alignment), "marks": marks and marks.tree()}

    @classmethod
    def from_tree(
        cls, tree: Mapping[str, Any], image: ImageSettings, features: tuple[FeatureType, ...]
    ) -> "GridPipeline":
        alignment = tree["alignment"] and Alignment(**tree["alignment"])
        return cls(image, features, alignment, tree["marks"] and Marks.from_tree(tree["marks"]))

    @cached_property
    def _key(self) -> str:
        pose = vars(self.alignment).values() if self.alignment else ()
        return stage_key(
            _VERSION,
            PIXELS_VERSION,
            self.image.model_dump_json(include={"scaling", "size", "detail", "region"}),
            [(own.sizes, own.descriptor, own.descriptor.version) for own in self.features],
            [np.asarray(each).tobytes() for each in pose],
            self.marks and (self.marks.rows, self.marks.packed),
        )

    def _upright(self, contents: Contents, nudge: Sequence[int]) -> _View:
        def size_for(width: int, height: int) -> tuple[int, int]:
            return _in_whole_cells(*self.image.scaled_size(width, height))

        image = read_image(contents, self.image, at_least=size_for)
        width, height = size = size_for(image.width, image.height)
        pixels, frame = resized(image.pixels, *size), _nudged(frames.WHOLE, nudge, size)
        pixels = frames.cut(pixels, frame, size) if any(nudge) else pixels
        picture = self.image.picture(pixels, (image.width, image.height))
        left, top, right, bottom = np.divide(picture.region, (width, height, width, height))
        region = frames.window(left, top, right - left, bottom - top)
        return _View(picture, frames.within(frame, region))

    def _turned(self, contents: Contents, nudge: Sequence[int]) -> _View:
        alignment = self.alignment
        assert alignment is not None

        def zoom_for(width: int, height: int) -> float:
            side = min(self.image.size * self.zoom, _MOST_TURNED_SIDE)
            return side / math.sqrt(math.prod(alignment.size(width, height)))

        def size_for(width: int, height: int) -> tuple[int, int]:
            zoom = min(1, zoom_for(width, height))
            return math.ceil(width * zoom), math.ceil(height * zoom)

        image = read_image(contents, self.image, at_least=size_for)
        original = image.width, image.height
        pixels = resized(image.pixels, *size_for(*original))
        size = _in_whole_cells(*np.multiply(alignment.size(*original), zoom_for(*original)))
        part = Silhouette.of(pixels)
        frame = _nudged(alignment.frame(part), nudge, size)
        # Where the part ought to be is watched too, so that a missing piece shows.
        body = cv2.resize(alignment.body.astype(np.float32), size)
        on_part = np.maximum(frames.cut(part.mask, frame, size), body) > 0.5
        on_part = _by_cell(cv2.dilate(on_part.astype(np.uint8), _FRINGE)) > 0
        return _View(
            Picture(frames.cut(pixels, frame, size, cv2.INTER_CUBIC), original), frame, on_part
        )

    def _of_tiles(self, picture: Picture) -> Work[np.ndarray]:
        """(rows, columns, length) for the cells of its region."""

        def of_tile(cut: Picture, tile: Tile) -> np.ndarray:
            left, top, right, bottom = np.add(tile.inner, (CELL - 1) / 2)
            x, y = np.arange(left, right, CELL), np.arange(top, bottom, CELL)
            return self._described(cut, x, y[:, None]).reshape(len(y), len(x), -1)

        by_tile = yield from picture.through_tiles(of_tile)
        shape = picture.height // CELL, picture.width // CELL, self.length
        values = np.empty(shape, by_tile[0].dtype)
        for tile, own in zip(picture.tiles, by_tile, strict=True):
            values[tile.own.slices(CELL)] = own
        return values[picture.region.slices(CELL)]

    def _described(
        self, picture: Picture, x: np.ndarray, y: np.ndarray, *, alone: bool = False
    ) -> np.ndarray:
        """(points, length): each feature type at each of its sizes."""
        described = []
        for feature in self.features:
            own = feature.descriptor
            describe = own.describe_alone if alone else own.describe
            described += [describe(picture, places(x, y, n), feature.side) for n in feature.sizes]
        return np.hstack(described)


def _in_whole_cells(width: float, height: float) -> tuple[int, int]:
    return CELL * max(1, round(width / CELL)), CELL * max(1, round(height / CELL))


def _nudged(frame: np.ndarray, nudge: Sequence[int], size: tuple[int, int]) -> np.ndarray:
    return frames.within(frame, frames.window(nudge[0] / size[0], nudge[1] / size[1], 1, 1))


def _by_cell(pixels: np.ndarray) -> np.ndarray:
    """The mean of each cell."""
    return pixels.reshape(len(pixels) // CELL, CELL, -1, CELL).mean((1, 3), np.float32)


def _hidden(marks: Marks, frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(height, width) of a view: what is ignored, or lies outside the place to look at."""
    wanted = Brush.LOOK if Brush.LOOK in marks.brushes else Brush.NONE
    return frames.cut((marks.cells != wanted).astype(np.float32), frame, size) > 0
