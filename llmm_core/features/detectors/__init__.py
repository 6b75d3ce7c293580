"""Where patches are cut (section 2.1)."""

from typing import Annotated, TypeAlias

from pydantic import Field

from llmm_core.features.detectors.dense import DensePoints
from llmm_core.features.detectors.dog import DogPoints
from llmm_core.features.detectors.grid import GridPoints
from llmm_core.features.detectors.random import RandomPoints
from llmm_core.features.detectors.sift import SiftPoints
from llmm_core.features.detectors.tiles import TilePoints
from llmm_core.features.detectors.wavelet import WaveletPoints
from llmm_core.features.detectors.whole import WholeImage

Detector: TypeAlias = Annotated[
    WaveletPoints
    | DensePoints
    | GridPoints
    | RandomPoints
    | DogPoints
    | SiftPoints
    | TilePoints
    | WholeImage,
    Field(discriminator="kind"),
]

__all__ = [
    "DensePoints",
    "Detector",
    "DogPoints",
    "GridPoints",
    "RandomPoints",
    "SiftPoints",
    "TilePoints",
    "WaveletPoints",
    "WholeImage",
]
