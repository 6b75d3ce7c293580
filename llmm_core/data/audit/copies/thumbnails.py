"""Blurring and sampling stacks of square thumbnails, a few calls for the whole stack."""

from functools import cache

import numpy as np

#: Thumbnails in a stack: few enough for the processor's cache, and for OpenCV's 16-bit rows.
STACK = 64


def stacks(count: int, size: int = STACK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def blurred(stack: np.ndarray, sigma: float, side: int | None = None) -> np.ndarray:
    """(pictures, n, n) → float32 (pictures, side, side), under a Gaussian of `sigma` pixels."""
    n = stack.shape[-1]
    weights, transposed = _gaussian(n, side or n, sigma)
    across = stack.reshape(-1, n).astype(np.float32, copy=False) @ transposed
    return weights @ across.reshape(len(stack), n, -1)


@cache
def _gaussian(n: int, side: int, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    centres = (np.arange(side) + 0.5) * n / side - 0.5
    distance = np.abs(np.arange(n) - centres[:, None]) / sigma
    # Cut off, because subnormal numbers are slow.
    weights = np.exp(-(distance**2) / 2) * (distance < 5)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return weights, weights.T.copy()


def sampled(stack: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each picture's values at its row of `places`, x + iy from its centre. Edges continue."""
    import cv2

    n = stack.shape[1]
    points = np.ascontiguousarray(places, np.complex64).view(np.float32)
    points = np.clip(points + (n - 1) / 2, 0, n - 1).view(np.complex64)
    points += (1j * n * np.arange(len(stack))[:, None]).astype(np.complex64)
    column = stack.reshape(-1, *stack.shape[2:])
    where = points.view(np.float32).reshape(len(stack), -1, 2)
    return cv2.remap(column, where, None, cv2.INTER_LINEAR)
