"""Finding where a class's object lies, from the labels of whole images alone.

The answer is one direction w for each class: the object's patches have a high w·x. Starting from
the difference of the class means, each round moves w towards

    the patches that it likes best in the class's own images − a contrast

At first the contrast is what it likes best in other images, which tells the cow from the grass
that sheep stand on too. Then it is mostly the rest of the class's own images. A network's token
knows something of its whole image, and that cancels only within the image.
"""

from collections.abc import Generator

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.threads import single_blas

_ROUNDS_ACROSS_IMAGES, _ROUNDS_WITHIN_IMAGES = 4, 6
_TINY = 1e-30


def object_directions(
    bags: Bags, own: np.ndarray, others: np.ndarray, within: float
) -> Generator[None, None, np.ndarray]:
    """(classes, D) unit vectors, for centred `bags` whose values are packed in order.

    `own` and `others` are (images, classes) masks. `within` is the share of the contrast that
    comes from a class's own images. With 0 there is no search: w is the difference of the means.
    """
    own, others = _summing_to_one(own), _summing_to_one(others)
    means = bags.sums[:, :-1] / np.maximum(bags.counts, 1)[:, None]
    own_means = np.einsum("nc,nd->cd", own, means)
    difference = own_means - np.einsum("nc,nd->cd", others, means)
    if not within:
        return _unit(difference)
    # Damping the widest components keeps a large background from winning the first rounds.
    variances = np.square(bags.values).mean(0)
    damping = 1 / (variances + variances.mean() + _TINY)
    directions = _unit(difference * damping)
    for done in range(_ROUNDS_ACROSS_IMAGES + _ROUNDS_WITHIN_IMAGES):
        liked, rivals = _favourites(bags, directions, own, others)
        if done < _ROUNDS_ACROSS_IMAGES:
            towards = (liked - rivals) * damping
        else:
            towards = liked - (1 - within) * rivals - within * own_means
        directions = _unit(directions + _unit(towards))
        yield
    return directions


@single_blas
def _favourites(
    bags: Bags, directions: np.ndarray, own: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(classes, D) means of the patches, weighted by max(0, w·x)⁴: in own, and in other images.

    Own images count alike, as each holds the object. Others count by how much they mislead.
    """
    liking = np.square(np.square(np.maximum(bags.values @ directions.T, 0)))
    totals = Bags(liking, bags.spans).sums[:, :-1]
    misleading = (others * totals).sum(0)
    factors = np.stack([own / (totals + _TINY), others / (misleading + _TINY)], 1)
    weights = liking[:, None] * factors.astype(liking.dtype).repeat(bags.counts, 0)
    liked, rivals = np.split(weights.reshape(len(liking), -1).T @ bags.values, 2)
    return liked, rivals


def _summing_to_one(mask: np.ndarray) -> np.ndarray:
    return mask / np.maximum(mask.sum(0), 1)


def _unit(rows: np.ndarray) -> np.ndarray:
    return (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + _TINY)).astype(np.float32)
