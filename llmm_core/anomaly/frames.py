"""A frame is a (2, 3) affine map from shares of a view's width and height to those of its picture.

A view is what the model looks at: the whole picture, a region of it, or a part that was turned.
"""

import cv2
import numpy as np

WHOLE = np.eye(2, 3)


def window(left: float, top: float, width: float, height: float) -> np.ndarray:
    """The frame of an upright rectangle, which is given in shares."""
    return np.array([[width, 0, left], [0, height, top]])


def within(frame: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """The frame in the picture of what has the frame `inner` in the view."""
    return frame @ np.vstack([inner, [0, 0, 1]])


def mapped(frame: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(points, 2) in the picture, for (points, 2) in the view."""
    return points @ frame[:, :2].T + frame[:, 2]


def inverse(frame: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(frame)


def cut(
    picture: np.ndarray, frame: np.ndarray, size: tuple[int, int], way: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """The view at this (width, height). Past the picture's edge, that edge goes on."""
    between_centres = _on_pixels(frame, size, picture.shape[1::-1])
    flags = way | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, between_centres, size, None, flags, cv2.BORDER_REPLICATE)


def pasted(view: np.ndarray, frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The picture of this (width, height) that shows only the view, and 0 around it."""
    back = inverse(frame)
    inside = _on_pixels(back, size, view.shape[1::-1])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cut(view, back, size) * cv2.warpAffine(np.ones_like(view), inside, size, None, flags)


def _on_pixels(frame: np.ndarray, size: tuple[int, ...], other: tuple[int, ...]) -> np.ndarray:
    """From the centres of the pixels of one (width, height) to those of the other."""
    to_shares = window(0.5 / size[0], 0.5 / size[1], 1 / size[0], 1 / size[1])
    return within(window(-0.5, -0.5, *other), within(frame, to_shares))
