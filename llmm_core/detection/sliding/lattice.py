"""Where windows and their patches lie.

At each scale the image is covered by a square lattice of nodes, one stride apart. A window is
centred on a node, and its patches are those that the classifier would cut from a picture of its
size, each moved to the nearest node. So neighbouring windows share nearly all their patches.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmm_core.detection.boxes import around
from llmm_core.detection.region import corners
from llmm_core.detection.sliding.pyramid import Pyramid
from llmm_core.detection.sliding.tokens import finest_token
from llmm_core.detection.sliding.view import Alteration, View
from llmm_core.detection.task import box_size_of, detection_of
from llmm_core.features.detectors.base import places
from llmm_core.features.extraction import Described
from llmm_core.features.picture import Picture
from llmm_core.task.settings import Settings

#: Descriptors look this far from a patch's centre, in sides, and their filters a few pixels more.
_SUPPORT, _FILTERS = 0.625, 2
NODES_A_TILE = 128
#: The largest box is a little larger than the image, so that an object that fills it is found.
_LARGEST = 1.15
WINDOWS_A_SHEET = 128


@dataclass(frozen=True, eq=False)
class Shape:
    """A window at the size at which the model sees it."""

    width: int
    height: int
    #: For each feature type, (patches, 2): the nodes from the window's centre to each patch.
    offsets: tuple[np.ndarray, ...]
    #: For each feature type, (patches, 4) places in the window.
    places: tuple[np.ndarray, ...]

    @classmethod
    def of(cls, ratio: float, settings: Settings) -> "Shape":
        side, stride = settings.image.size, detection_of(settings).stride
        width, height = round(side * math.sqrt(ratio)), round(side / math.sqrt(ratio))
        blank, middle = Picture(np.zeros((height, width), np.uint8)), np.array([width, height]) / 2
        offsets, moved = [], []
        for feature in settings.features:
            own = feature.locate(blank)
            offsets.append(np.rint((own[:, :2] + 0.5 - middle) / stride).astype(np.int64))
            x, y = (offsets[-1] * stride + middle - 0.5).T
            moved.append(places(x, y, own[:, 2]))
        return cls(width, height, tuple(offsets), tuple(moved))


class NodeBlock(NamedTuple):
    """A block of the nodes of one scale."""

    #: The pixels of the original to one pixel of a window.
    scale: float
    #: The top left node, in the original.
    x: float
    y: float
    columns: int = 1
    rows: int = 1

    def between(self, corners: np.ndarray, stride: int) -> "NodeBlock | None":
        """Its nodes between (2, 2) `corners` in the original, if it has any there."""
        (low, high), spacing, corner = corners, stride * self.scale, np.array([self.x, self.y])
        first = np.maximum(np.ceil((low - corner) / spacing), 0)
        counts = np.minimum((high - corner) // spacing + 1, (self.columns, self.rows)) - first
        if counts.min() <= 0:
            return None
        x, y = (corner + first * spacing).tolist()
        return NodeBlock(self.scale, x, y, *counts.astype(int).tolist())


def nodes_in(tiles: Sequence[NodeBlock]) -> int:
    return sum(tile.columns * tile.rows for tile in tiles)


class Windows(NamedTuple):
    """Any windows of one image."""

    #: (n, 2), in the original.
    centres: np.ndarray
    scales: np.ndarray
    #: Indices into `Lattice.shapes`.
    shapes: np.ndarray

    def subset(self, rows: np.ndarray) -> "Windows":
        return Windows(self.centres[rows], self.scales[rows], self.shapes[rows])

    @classmethod
    def joined(cls, groups: Sequence["Windows"]) -> "Windows":
        none = cls(np.empty((0, 2)), np.empty(0), np.empty(0, np.int64))
        return cls(*map(np.concatenate, zip(none, *groups, strict=True)))


class Lattice:
    """The geometry of settings whose shapes, margin and least sizes are filled in."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.stride = settings, detection_of(settings).stride
        self.shapes = [Shape.of(ratio, settings) for ratio in detection_of(settings).shapes]
        grown = 1 + 2 * (detection_of(settings).margin or 0)
        #: (shapes, 2): the width and height of each one's box, and its size, at a scale of 1.
        self.box_sides = np.array([(s.width, s.height) for s in self.shapes]) / grown
        self.box_size = box_size_of(settings)
        self.finest = min(detection_of(settings).smallest) / self.box_size
        #: (2,): the most nodes from a window's centre to a patch, across and down.
        self.reach = np.abs(np.concatenate([o for s in self.shapes for o in s.offsets])).max(0)
        patches = [size for feature in settings.features for size in feature.sizes]
        #: (2,): the nodes from there to the last pixel that a patch sees.
        self.rim = self.reach + math.ceil((_SUPPORT * max(patches) + _FILTERS) / self.stride)
        cut = [
            size for own in settings.features if not own.descriptor.backbone for size in own.sizes
        ]
        # Cell descriptors are sampled every eighth of a patch. Nodes lie in the samples' middles.
        self._first = self.rim * self.stride + min(cut, default=0) / 16

    def finest_view(self, size: tuple[float, float]) -> float:
        """The least scale at which an image of this (width, height) is viewed."""
        token = finest_token(size, detection_of(self.settings).token_side)
        return min([self.finest, *(token / each.stride for each in self.settings.backbones)])

    def boxes(self, windows: Windows) -> np.ndarray:
        return around(windows.centres, self.box_sides[windows.shapes] * windows.scales[:, None])

    def nearest_shapes(self, boxes: np.ndarray) -> np.ndarray:
        """(n,): for (n, 4) boxes, the index of the shape that is most like each."""
        ratios = np.log(self.box_sides[:, 0] / self.box_sides[:, 1])
        return np.abs(np.log(boxes[:, 2] / boxes[:, 3])[:, None] - ratios).argmin(1)

    def scales(self, size: tuple[float, float]) -> np.ndarray:
        """Those that are searched in an image of this (width, height)."""
        detection = detection_of(self.settings)
        coarsest = _LARGEST * (size / self.box_sides).min(1).max()
        coarsest = min(coarsest, (detection.largest or math.inf) / self.box_size)
        count = math.floor(math.log2(coarsest / self.finest) * detection.sizes_per_octave + 1e-9)
        return self.finest * 2 ** (np.arange(count + 1) / detection.sizes_per_octave)

    def tiles(self, size: tuple[float, float], region: Sequence[float] = ()) -> list[NodeBlock]:
        """The centres of the windows in `region`, in blocks whose scores stay in the cache."""
        inset = (0.5 - detection_of(self.settings).overhang) * self.box_sides.min(0)
        tiles = []
        for scale in self.scales(size).tolist():
            across, down = (
                _runs(pixels, margin * scale, self.stride * scale)
                for pixels, margin in zip(size, inset.tolist(), strict=True)
            )
            tiles += [
                NodeBlock(scale, x, y, columns, rows) for y, rows in down for x, columns in across
            ]
        if not region:
            return tiles
        kept = (tile.between(corners(region, size), self.stride) for tile in tiles)
        return [tile for tile in kept if tile]

    def view(
        self, pyramid: Pyramid, tiles: Sequence[NodeBlock], alter: Alteration | None = None
    ) -> View:
        """All that the patches of the windows see, for tiles of equal columns and rows."""
        scales, x, y, columns, rows = np.array(tiles).T
        parts = np.column_stack([x - self._first[0] * scales, y - self._first[1] * scales, scales])
        width, height = ((columns[0], rows[0]) + 2 * self.rim) * self.stride
        return View(self.settings, pyramid, parts, int(width), int(height), alter)

    def places(self, columns: np.ndarray, rows: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
        """Patches at these nodes of a tile, as places in its `view`."""
        x, y = self._first - 0.5
        return places(x + columns * self.stride, y + rows * self.stride, sizes)

    def describe(self, view: View, shape: Shape, nodes: np.ndarray) -> list[Described]:
        """The patches of the windows at (n, 2) `nodes` of a tile's view, window by window."""
        described = []
        for feature, offsets, own in zip(
            self.settings.features, shape.offsets, shape.places, strict=True
        ):
            at = nodes[:, None] + offsets
            values = view.describe(feature, self.places(at[..., 0], at[..., 1], own[:, 2]))
            repeated = np.tile(own, (len(nodes), 1))
            described.append(Described(values, repeated, shape.width, shape.height))
        return described

    def cut(
        self, pyramid: Pyramid, windows: Windows, alter: Alteration | None = None
    ) -> list[tuple[np.ndarray, list[Described]]]:
        """Describe windows that lie anywhere. Returns groups of one shape, each with its indices.

        A group's windows are laid below each other, so that one call describes them all.
        """
        groups = []
        for index, shape in enumerate(self.shapes):
            own = np.flatnonzero(windows.shapes == index)
            for start in range(0, len(own), WINDOWS_A_SHEET):
                rows = own[start : start + WINDOWS_A_SHEET]
                tiles = np.column_stack([windows.scales[rows], windows.centres[rows]]).tolist()
                sheet = self.view(pyramid, [NodeBlock(*tile) for tile in tiles], alter)
                nodes = np.arange(len(rows))[:, None] * [0, 1 + 2 * self.rim[1]]
                groups.append((rows, self.describe(sheet, shape, nodes)))
        return groups


def _runs(pixels: float, inset: float, spacing: float) -> list[tuple[float, int]]:
    """Nodes about the middle of an axis, in even runs: each one's first place and its count."""
    half = max(0, math.floor((pixels / 2 - inset) / spacing))
    runs = np.array_split(np.arange(-half, half + 1), math.ceil((2 * half + 1) / NODES_A_TILE))
    return [(pixels / 2 + int(run[0]) * spacing, len(run)) for run in runs]
