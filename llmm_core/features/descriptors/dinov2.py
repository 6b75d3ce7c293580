"""The tokens of a pretrained vision transformer (Oquab et al., 2023)."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from llmm_core.errors import InputError
from llmm_core.features.backbones import BACKBONES, DINOV2_SMALL, Backbone, weights
from llmm_core.features.backbones.backbone import TOKEN_UNIT
from llmm_core.features.backbones.network import GRAPH_VERSION, load_network
from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.picture import Picture
from llmm_core.options import option
from llmm_core.progress import Progress, Work

if TYPE_CHECKING:
    NetworkName = str
else:
    NetworkName = Literal[tuple(BACKBONES)]


class Dinov2(BaseDescriptor):
    """Describes patches with the pretrained network DINOv2, which is downloaded once."""

    version: ClassVar[int] = GRAPH_VERSION
    unit: ClassVar[float] = TOKEN_UNIT

    kind: Literal["dinov2"] = "dinov2"
    network: NetworkName = option(DINOV2_SMALL.name, "The pretrained network that is used.")
    token: Literal["patch", "class"] = option(
        "patch",
        "With 'patch', the network describes the area around each point. With 'class', it "
        "describes the image as a whole.",
        common=True,
    )
    sha256: str = option(
        "",
        "The checksum of the network's weights. Training fills it in, so that the model is never "
        "used with other weights.",
        title="Weights' SHA-256",
        pattern="^([0-9a-f]{64})?$",
    )

    @property
    def backbone(self) -> Backbone:
        return BACKBONES[self.network]

    @property
    def mixed_layers(self) -> tuple[int, ...]:
        """The layers whose mean it takes. With none, it takes the last."""
        return ()

    def length(self, side: int) -> int:
        return self.backbone.width

    def ready(self) -> Work[Self]:
        if not weights.is_installed():
            raise InputError(weights.HOW_TO_INSTALL)
        yield from weights.fetch(self.backbone, self.sha256)
        yield Progress(f"Loading {self.backbone.title}", 0, 0)
        load_network(self.backbone, self.sha256, self.mixed_layers)
        found = weights.sha256_of(weights.weights_path(self.backbone))
        return self.model_copy(update={"sha256": found})

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        network = self.sha256, self.mixed_layers
        whole, tiles = picture.derived(
            (self.backbone, *network), lambda: self.backbone.tokens(picture.colour, *network)
        )
        if self.token == "class":
            return np.tile(whole, (len(places), 1))
        rows = _tiles_under(places[:, 1], picture.height, tiles.shape[0])
        return tiles[rows, _tiles_under(places[:, 0], picture.width, tiles.shape[1])]

    def describe_alone(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        if self.token == "class":
            return self.describe(picture, places, side)
        rows, columns = (pixels // self.backbone.stride for pixels in picture.pixels.shape[:2])
        under = _tiles_under(places[:, 1], picture.height, rows) * columns
        under += _tiles_under(places[:, 0], picture.width, columns)
        seen = np.isin(np.arange(rows * columns), under).reshape(rows, columns)
        network = load_network(self.backbone, self.sha256, self.mixed_layers)
        return network.tokens_of(picture.colour, seen)[np.unique(under, return_inverse=True)[1]]


class Dinov2Layers(Dinov2):
    """Uses the mean of some inner layers of DINOv2. They show texture better than the last."""

    kind: Literal["dinov2-layers"] = "dinov2-layers"  # type: ignore[assignment]
    layers: tuple[Annotated[int, Field(ge=1, le=12)], ...] = option(
        (3, 4, 5, 6, 7, 8, 9, 10),
        "The layers of the network that are used, counted from 1 to 12.",
        min_length=1,
        max_length=12,
    )

    @property
    def mixed_layers(self) -> tuple[int, ...]:
        return self.layers


def _tiles_under(centres: np.ndarray, pixels: int, tiles: int) -> np.ndarray:
    return ((centres + 0.5) * (tiles / pixels)).astype(np.intp).clip(0, tiles - 1)
