"""The tokens of a pretrained vision transformer (Oquab et al., 2023)."""

from typing import ClassVar, Literal, Self

import numpy as np

from llmm_core.errors import InputError
from llmm_core.features.descriptors.base import BaseDescriptor
from llmm_core.features.picture import Picture
from llmm_core.features.pretrained import weights
from llmm_core.features.pretrained.network import GRAPH_VERSION, load_network
from llmm_core.features.pretrained.shape import TOKEN_UNIT, WIDTH
from llmm_core.options import option
from llmm_core.progress import Progress, Work


class Dinov2(BaseDescriptor):
    """What the pretrained network DINOv2 sees. It needs the extra `deep` and one download."""

    version: ClassVar[int] = GRAPH_VERSION
    unit: ClassVar[float] = TOKEN_UNIT

    kind: Literal["dinov2"] = "dinov2"
    token: Literal["patch", "class"] = option(
        "patch", "Describe the spot under each point, or the image as a whole.", common=True
    )
    sha256: str = option(
        "",
        "The hash of the weights. Training fills it in, and other weights are then refused.",
        title="Weights' SHA-256",
        pattern="^([0-9a-f]{64})?$",
    )

    def length(self, side: int) -> int:
        return WIDTH

    def ready(self) -> Work[Self]:
        if not weights.is_installed():
            raise InputError(weights.HOW_TO_INSTALL)
        yield from weights.fetch(self.sha256)
        yield Progress("Loading DINOv2", 0, 0)
        return self.model_copy(update={"sha256": load_network(self.sha256).sha256})

    def describe(self, picture: Picture, places: np.ndarray, side: int) -> np.ndarray:
        network = load_network(self.sha256)
        whole, tiles = picture.derived(network, lambda: network.tokens(picture.colour))
        if self.token == "class":
            return np.tile(whole, (len(places), 1))
        rows = _tiles_under(places[:, 1], picture.height, tiles.shape[0])
        return tiles[rows, _tiles_under(places[:, 0], picture.width, tiles.shape[1])]


def _tiles_under(centres: np.ndarray, pixels: int, tiles: int) -> np.ndarray:
    return ((centres + 0.5) * (tiles / pixels)).astype(np.intp).clip(0, tiles - 1)
