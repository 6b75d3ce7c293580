"""Finding copies of one picture, exact or resized, recompressed, brightened or made grey.

Coarse signatures propose a few partners for each image, and the fine detail of the two
fingerprints decides. Large sets are searched in the leaves of random projection trees.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from llmm_core.data.dataset import Sample
from llmm_core.data.fingerprint import SIDE, unpack
from llmm_core.data.survey import facts_of

_COARSE_SIDE = 8
_COARSE_AGREEMENT = 0.93
_FINE_AGREEMENT = 0.9
_PARTNERS = 3
_EXHAUSTIVE = 3000
_LEAF = 400
_TREES = 8
_CHUNK = 1024


def duplicate_groups(samples: Sequence[Sample]) -> list[list[int]]:
    """The positions of surveyed `samples` that show one picture, for groups of two or more."""
    groups = defaultdict(list)
    for position, first in enumerate(first_copies(samples).tolist()):
        groups[first].append(position)
    return [group for group in groups.values() if len(group) > 1]


def first_copies(samples: Sequence[Sample]) -> np.ndarray:
    """For each sample, the position of the first that shows the same picture."""
    facts = [facts_of(sample) for sample in samples]
    first: dict[str, int] = {}
    exact = np.array([first.setdefault(f.digest, at) for at, f in enumerate(facts)], np.intp)
    if len(first) < 2:
        return exact
    distinct = np.array(list(first.values()))
    greys, colours = unpack([facts[at].fingerprint for at in distinct])
    signatures = np.concatenate([_signatures(greys[part]) for part in _chunks(len(greys))])
    roots = np.arange(len(distinct))
    for leaves in _forest(signatures):
        pairs = np.concatenate([leaf[_partners(signatures[leaf])] for leaf in leaves])
        pairs = pairs[roots[pairs[:, 0]] != roots[pairs[:, 1]]]
        same = np.zeros(len(pairs), bool)
        for part in _chunks(len(pairs)):
            same[part] = _same_picture(greys[pairs[part]], colours[pairs[part]])
        roots = joined(roots, pairs[same])
    return distinct[roots][np.searchsorted(distinct, exact)]


def joined(roots: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Each item's first fellow, given those before (`roots`) and further (pairs, 2) links."""
    roots = roots.copy()
    while len(pairs := roots[pairs][roots[pairs[:, 0]] != roots[pairs[:, 1]]]):
        np.minimum.at(roots, pairs.max(axis=1), pairs.min(axis=1))
        while (roots != (higher := roots[roots])).any():
            roots = higher
    return roots


def _chunks(count: int) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, count, _CHUNK)]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def _signatures(greys: np.ndarray) -> np.ndarray:
    """(images, 32, 32) → (images, 112) unit vectors: the steps between 8×8 cells."""
    pool = np.repeat(np.eye(_COARSE_SIDE, dtype=np.float32), SIDE // _COARSE_SIDE, axis=1)
    return _unit(_steps(pool @ greys.astype(np.float32) @ pool.T))


def _steps(greys: np.ndarray) -> np.ndarray:
    """(…, n, n) → (…, 2n(n−1)): differences between neighbours, across and down."""
    steps = [np.diff(greys, axis=axis).reshape(*greys.shape[:-2], -1) for axis in (-1, -2)]
    return np.concatenate(steps, axis=-1)


def _forest(signatures: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Several divisions into leaves. Close signatures share a leaf in nearly every one."""
    everything = np.arange(len(signatures))
    if len(signatures) <= _EXHAUSTIVE:
        yield [everything]
        return
    random = np.random.default_rng(0)
    depth = int(np.ceil(np.log2(len(signatures) / _LEAF)))
    for _ in range(_TREES):
        leaves = [everything]
        for heights in (
            random.standard_normal((depth, signatures.shape[1]), np.float32) @ signatures.T
        ):
            ordered = (leaf[np.argpartition(heights[leaf], len(leaf) // 2)] for leaf in leaves)
            leaves = [half for leaf in ordered for half in np.split(leaf, [len(leaf) // 2])]
        yield leaves


def _partners(signatures: np.ndarray) -> np.ndarray:
    """(pairs, 2): each image with the few earlier ones that agree best, if they agree well."""
    agreement = signatures @ signatures.T.copy()
    agreement *= np.tri(len(signatures), k=-1, dtype=bool)
    rows = np.flatnonzero(agreement.max(axis=1) >= _COARSE_AGREEMENT)
    agreement = agreement[rows]
    every, pairs = np.arange(len(rows)), []
    for _ in range(_PARTNERS):
        best = agreement.argmax(axis=1)
        pairs.append(np.column_stack([rows, best])[agreement[every, best] >= _COARSE_AGREEMENT])
        agreement[every, best] = 0
    return np.concatenate(pairs)


def _same_picture(greys: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """(pairs, 2, 32, 32) and (pairs, 2, 16, RGB) → (pairs,)."""
    detail = _unit(_steps(greys.astype(np.float32)))
    return (detail[:, 0] * detail[:, 1]).sum(axis=1) >= _FINE_AGREEMENT
