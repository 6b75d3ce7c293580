"""All that the program knows about one pretrained network."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

#: Tokens are stored as int8 in steps of this. Their values spread by 2.5 and rarely pass 20.
TOKEN_UNIT = 0.2


class Tokens(NamedTuple):
    """int8, in steps of `TOKEN_UNIT`."""

    #: (width,): the class token.
    whole: np.ndarray
    #: (rows, columns, width)
    tiles: np.ndarray


@dataclass(frozen=True)
class Backbone:
    #: As settings and the cache folder name it.
    name: str
    #: As messages name it.
    title: str
    #: On the Hugging Face Hub.
    repository: str
    #: The commit, so that a later upload by the publisher changes nothing.
    revision: str
    #: Of the published weights.
    sha256: str
    file_bytes: int
    #: The side in pixels of the square that becomes one token.
    stride: int
    #: The number of values in a token.
    width: int
    #: Of its attention. The rest of its shape is read from the weights.
    heads: int
    #: Whether its positions are smoothed when they are resampled, as in DINOv2 with registers.
    antialias: bool = False
    #: Whether a few of its tiles reach huge activations, so that each token needs its own scale.
    outlier_tiles: bool = False

    def tokens(self, colour: np.ndarray, sha256: str = "", layers: tuple[int, ...] = ()) -> Tokens:
        """Of RGB bytes, by the weights on this computer, which must have `sha256` if given.

        They are those of the last layer, or else the mean of these `layers`.
        """
        from llmm_core.features.backbones.network import load_network

        return load_network(self, sha256, layers).tokens(colour)
