"""Writing a model as one ONNX file. This is the way from an image to a network's tokens.

A task derives an `Exporter` that goes on from there. What the file would not reproduce is refused.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from llmm_core.atomic import replacing
from llmm_core.data.images.reading import DEFAULT_READING
from llmm_core.errors import InputError
from llmm_core.features.backbones import weights
from llmm_core.features.backbones.graph import Transformer
from llmm_core.features.backbones.network import load_network, resampled
from llmm_core.features.descriptors import Dinov2
from llmm_core.features.detectors import TilePoints
from llmm_core.portable.graph import Graph, Value
from llmm_core.portable.resampling import Size, bicubic, scaled, sides_of
from llmm_core.task.predictor import Predictor

#: Rounding a long, thin picture to whole tiles adds no more than so many to the side of its area.
_SPARE_TILES = 2


class Exporter(ABC):
    """Making one is quick, and raises `InputError` if the model cannot be exported."""

    #: The preset whose models it writes, and the values of `image.scaling` that it can follow.
    preset: ClassVar[str]
    scalings: ClassVar[tuple[str, ...]]

    def __init__(self, predictor: Predictor) -> None:
        self._classes, self._image = predictor.classes, predictor.settings.image
        self._task = predictor.task
        feature, *others = predictor.settings.features
        advice = f"train with the preset '{self.preset}'"
        if not isinstance(descriptor := feature.descriptor, Dinov2):
            raise refusal(f"ONNX has no operators for its '{descriptor.kind}' features; {advice}")
        if others:
            raise refusal(
                f"it uses several kinds of patch, and an ONNX file can hold only one; {advice}"
            )
        self._descriptor, self._backbone = descriptor, descriptor.backbone
        layout = feature.points, feature.sizes, descriptor.token
        if layout != ((TilePoints(),), (self._backbone.stride,), "patch"):
            raise refusal(
                "its patches differ from those that the network itself uses; keep the points, the "
                f"patch size and the token of preset '{self.preset}'"
            )
        for reason in (*self._image_obstacles(), *self.obstacles()):
            raise refusal(reason)

    @abstractmethod
    def obstacles(self) -> Iterator[str]:
        """What the task's own steps cannot reproduce, and what to do about it."""

    @abstractmethod
    def add_outputs(self, tokens: Value) -> None:
        """From (rows, columns, width) stored values, as float32."""

    @abstractmethod
    def metadata(self) -> dict[str, Any]:
        """JSON values, beside `classes` and `task`."""

    def write(self, path: Path) -> None:
        graph = Graph()
        self.add_outputs(self._tokens(graph.input("image", np.uint8, ["height", "width", 3])))
        facts = {"classes": self._classes, **self.metadata()}
        metadata = {name: json.dumps(value) for name, value in facts.items()}
        with replacing(path) as file:
            file.write(graph.serialised(metadata | {"task": self._task}))

    def _image_obstacles(self) -> Iterator[str]:
        image, stride = self._image, self._backbone.stride
        if image.tiled:
            yield "it looks at a region or at tiles; train without image.region and image.detail"
        if image.scaling not in self.scalings:
            yield f"image.scaling is '{image.scaling}'; keep that of preset '{self.preset}'"
        if image.scaling != "square" and self._backbone.antialias:
            yield f"{self._backbone.title} can be exported only with image.scaling 'square'"
        if image.size % stride:
            yield f"image.size is {image.size}; choose a multiple of {stride}"
        if image.channels:
            yield "it uses only some channels; train without image.channels"
        if (image.white, image.black) != (DEFAULT_READING.white, DEFAULT_READING.black):
            yield (
                "it has its own white level for images of more than 8 bits, and the ONNX file "
                "takes only 8-bit images; train on 8-bit copies of the images"
            )

    def _tokens(self, image: Value) -> Value:
        network, stride = self._network(), self._backbone.stride
        leading, trained = network.leading_offsets, network.tile_offsets
        side, square = self._image.size // stride, self._image.scaling == "square"
        if side > (most := len(trained) - (0 if square else _SPARE_TILES)):
            raise refusal(
                f"image.size is {self._image.size}; the largest that can be exported is "
                f"{most * stride}"
            )
        graph = image.graph
        if square:
            rows = columns = graph.constant(side)
            offsets = graph.constant(resampled(trained, side, side, self._backbone.antialias))
        else:
            rows, columns = _tiles_of_area(sides_of(image), self._image.size, stride)
            offsets = bicubic(graph.constant(trained), (rows, columns))
        pixels = scaled(image, (rows * stride, columns * stride))
        by_tile = pixels.reshape(rows, stride, columns, -1).transpose(0, 2, 1, 3)
        tiles = by_tile.reshape(1, -1, stride * stride * 3)
        tiles = tiles.then("Pad", [0, len(leading), 0, 0, 0, 0])
        offsets = graph.add("Concat", leading, offsets.reshape(-1, leading.shape[1]), axis=0)
        tokens = network.tokens(tiles, offsets.expanded(0), self._descriptor.mixed_layers)
        of_tiles = tokens.then("Slice", [len(leading)], [np.iinfo(np.int64).max], [1])
        return of_tiles.reshape(rows, columns, self._backbone.width).astype(np.float32)

    def _network(self) -> Transformer:
        from safetensors.numpy import load_file

        # It refuses other weights than those of the training.
        load_network(self._backbone, self._descriptor.sha256, self._descriptor.mixed_layers)
        return Transformer(self._backbone, load_file(weights.weights_path(self._backbone)))


def refusal(reason: str) -> InputError:
    return InputError(f"this model cannot be exported: {reason}")


def _tiles_of_area(size: Size, side: int, stride: int) -> Size:
    """The rows and columns of tiles that are nearest to the pixels of `size_of_area`."""
    height, width = (length.astype(np.float64) for length in size)
    zoom = side / (width * height).then("Sqrt")
    rows, columns = (
        ((length * zoom).then("Round") / stride).then("Round").at_least(1).astype(np.int64)
        for length in (height, width)
    )
    return rows, columns
