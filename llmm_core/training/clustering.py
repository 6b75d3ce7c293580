"""k-means whose clusters are about equally full (Cuturi, 2013; Asano et al., 2020).

Plain k-means gives most of an object to one cluster, and spends the others on its rim.
"""

from typing import NamedTuple

import numpy as np

_ROUNDS, _BALANCINGS = 12, 4
#: Of the soft assignment that is balanced, relative to the vectors' mean square.
_TEMPERATURE = 0.05


class Clusters(NamedTuple):
    #: (k, D)
    centres: np.ndarray
    #: (k,): −‖centre‖² / 2, and what evens out the clusters.
    offsets: np.ndarray

    def assign(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors @ self.centres.T + self.offsets).argmax(1)


def cluster_means(vectors: np.ndarray, assigned: np.ndarray, count: int) -> np.ndarray:
    """(count, D). An empty cluster gets the mean of all."""
    members = (assigned == np.arange(count)[:, None]).astype(vectors.dtype)
    members[~members.any(1)] = 1
    return members @ vectors / members.sum(1, keepdims=True)


def balanced_clusters(vectors: np.ndarray, count: int, random: np.random.Generator) -> Clusters:
    """Of at least one (patches, D) vector."""
    centres = vectors[random.choice(len(vectors), count, replace=len(vectors) < count)]
    temperature = _TEMPERATURE * float(np.square(vectors).sum(1).mean()) or 1.0
    lifts = np.zeros(count)
    for _ in range(_ROUNDS):
        closeness = (centres @ vectors.T - np.square(centres).sum(1)[:, None] / 2) / temperature
        lifts = _balanced(closeness.astype(float), lifts)
        centres = cluster_means(vectors, (closeness + lifts[:, None]).argmax(0), count)
    return Clusters(centres, temperature * lifts - np.square(centres).sum(1) / 2)


def _balanced(closeness: np.ndarray, lifts: np.ndarray) -> np.ndarray:
    """Better (k,) `lifts`, with which softmax(closeness + lifts) fills all clusters alike."""
    lifted = closeness + lifts[:, None]
    shares, factors = np.exp(lifted - lifted.max(0)) + 1e-20, np.ones(len(lifts))
    for _ in range(_BALANCINGS):
        factors = shares.shape[1] / len(lifts) / (shares @ (1 / (factors @ shares)))
    return lifts + np.log(factors)
