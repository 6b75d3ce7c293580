"""Dividing a linear score of an image's point among its patches."""

from typing import NamedTuple

import numpy as np

from llmm_core.classifier.explaining.explanation import evidence_map
from llmm_core.labelling.pile import Pile
from llmm_core.task.layers import Heat

#: The heat has so many cells along the longer side, each summed from finer ones.
_CELLS, _FINER = 16, 7


class Reason(NamedTuple):
    """`heat.values.sum() + bias` is `lead`: how far `label` scores above `rival`."""

    label: str
    rival: str
    heat: Heat
    bias: float
    lead: float


def reason_of(pile: Pile, row: int, label: str, rival: str, weights: np.ndarray) -> Reason:
    """`weights` give the lead from the row's `Pile.inputs`."""
    image, pooling, space = pile.patches(row), pile.pooling, pile.space
    pulled_back = space.pulled_back(weights[:-1], pooling.vector(image))
    shares = pooling.shares(image, pulled_back).astype(np.float64)
    # A patch speaks by how it differs from the average one of the pile.
    shares -= pulled_back @ space.mean / max(1, len(shares))
    width, height = image[0].width, image[0].height
    across, down = (max(1, round(_CELLS * side / max(width, height))) for side in (width, height))
    zoom = _FINER * np.array([across / width, down / height, _CELLS / max(width, height)])
    places = np.concatenate([own.places[:, :3] for own in image])
    half_pixel = np.array([0.5, 0.5, 0])
    places = zoom * (places + half_pixel) - half_pixel
    heat = evidence_map(places, shares, _FINER * across, _FINER * down)
    heat = heat.reshape(down, _FINER, across, _FINER).sum((1, 3))
    lead = float(pile.inputs[row] @ weights)
    bias = float(weights[-1] * pile.inputs[row, -1]) if len(shares) else lead
    return Reason(label, rival, Heat(heat), bias, lead)
