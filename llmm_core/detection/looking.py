"""Keeping a search to `image.region`. A box counts if its centre lies there."""

from collections.abc import Iterable

import numpy as np

from llmm_core.data.dataset import Box
from llmm_core.detection.sliding.lattice import NodeBlock


def tiles_within(
    tiles: list[NodeBlock], region: tuple[float, ...], size: tuple[float, float], stride: int
) -> list[NodeBlock]:
    """What is left of the `tiles` of an image of this (width, height)."""
    if not region:
        return tiles
    low, high = np.reshape(region, (2, 2)) * size
    kept = []
    for tile in tiles:
        spacing, corner = stride * tile.scale, np.array([tile.x, tile.y])
        first = np.maximum(np.ceil((low - corner) / spacing), 0)
        counts = np.minimum((high - corner) // spacing + 1, (tile.columns, tile.rows)) - first
        if counts.min() > 0:
            x, y = (corner + first * spacing).tolist()
            kept.append(NodeBlock(tile.scale, x, y, *counts.astype(int).tolist()))
    return kept


def boxes_within(
    boxes: Iterable[Box], region: tuple[float, ...], size: tuple[float, float]
) -> tuple[Box, ...]:
    if not region:
        return tuple(boxes)
    (left, top), (right, bottom) = np.reshape(region, (2, 2)) * size
    return tuple(
        box
        for box in boxes
        if left <= box.x + box.width / 2 <= right and top <= box.y + box.height / 2 <= bottom
    )
