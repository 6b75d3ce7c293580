"""Evidence and alignment as pictures."""

import numpy as np

from llmm_core.classifier.explaining.explanation import Explanation
from llmm_core.data.images.scaling import resized, zoomed
from llmm_core.task.layers import Layer, painted


def overlay(
    explanation: Explanation, label: str | None = None, longest_side: int = 640
) -> np.ndarray:
    """The image in grey, with orange where its patches speak for a class and blue where against.

    Parameters:
        explanation: What `explain` gives.
        label: The class or tag. By default, the likeliest.
        longest_side: Of the result, in pixels.

    Returns:
        (height, width, RGB) bytes.

    >>> overlay(train("photos").explain("new.jpg"), longest_side=200).shape
    (200, 200, 3)
    """
    return under(explanation, explanation.heat(label), longest_side)


def under(explanation: Explanation, layer: Layer, longest_side: int = 640) -> np.ndarray:
    """(height, width, RGB) bytes: the explained image in grey, under a `layer`."""
    picture = explanation.observation.picture
    width, height = picture.original_size
    size = zoomed(width, height, longest_side / max(width, height))
    return painted(resized(picture.grey, *size), [layer])
