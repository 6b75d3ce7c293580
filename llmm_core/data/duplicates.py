"""Finding copies of one picture, exact or resized, recompressed, brightened or made grey.

Coarse signatures propose a few partners for each image, and the fine detail of the two
fingerprints decides. Large sets are searched in the leaves of random projection trees.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from llmm_core.data.dataset import Dataset, Facts
from llmm_core.data.fingerprint import SIDE, unpack
from llmm_core.data.survey import facts_of
from llmm_core.threads import single_blas

_COARSE_SIDE = 8
_COARSE_AGREEMENT = 0.93
_FINE_AGREEMENT = 0.925
_CLEAR_COLOUR = 8
_COLOUR_AGREEMENT = 0.7
_CROWD = 10
_CLOSER_IN_CROWD = 20
_PARTNERS = 3
_EXHAUSTIVE = 2500
_LEAF = 400
_TREES = 12
_CHUNK = 1024


@dataclass(frozen=True, eq=False)
class Copies:
    """Which images belong together. It rests on their contents alone, never on their labels."""

    #: For each image, the position of the first that shows the same picture.
    first: np.ndarray
    #: For each, whether it is one of many that look alike, as a fixed camera's do.
    look_alike: np.ndarray

    @property
    def groups(self) -> list[list[int]]:
        return _groups(self.first)

    def subset(self, rows: Iterable[int]) -> "Copies":
        """That of the images at `rows`, in this order. Those linked through others stay linked."""
        kept = np.fromiter(rows, np.intp)
        _, earliest, unit = np.unique(self.first[kept], return_index=True, return_inverse=True)
        return Copies(earliest[unit], self.look_alike[kept])


@single_blas
def find_copies(facts: Sequence[Facts]) -> Copies:
    """Where many images look alike, only those far closer than is usual among them are copies."""
    first: dict[str, int] = {}
    exact = np.array([first.setdefault(f.digest, at) for at, f in enumerate(facts)], np.intp)
    if len(first) < 2:
        return Copies(exact, np.zeros(len(facts), bool))
    distinct = np.array(list(first.values()))
    greys, colours = unpack([facts[at].fingerprint for at in distinct])
    roots = _search(greys, colours, _FINE_AGREEMENT)
    look_alike = np.zeros(len(distinct), bool)
    for group in _groups(roots):
        if len(group) > _CROWD:
            crowd = np.array(group)
            pairs = np.random.default_rng(0).choice(crowd, (_CHUNK, 2))
            usual = 1 - float(np.median(_agreement(greys[pairs], colours[pairs])))
            least = max(_FINE_AGREEMENT, 1 - usual / _CLOSER_IN_CROWD)
            roots[crowd] = crowd[_search(greys[crowd], colours[crowd], least)]
            look_alike[crowd] = True
    picture = np.searchsorted(distinct, exact)
    return Copies(distinct[roots][picture], look_alike[picture])


def copies_in(*datasets: Dataset) -> Copies:
    """Those of surveyed data, with the images of all `datasets` in a row."""
    return find_copies([facts_of(sample) for dataset in datasets for sample in dataset.samples])


def _groups(first: np.ndarray) -> list[list[int]]:
    groups = defaultdict(list)
    for position in np.flatnonzero(np.bincount(first)[first] > 1).tolist():
        groups[first[position]].append(position)
    return list(groups.values())


def _search(greys: np.ndarray, colours: np.ndarray, least: float) -> np.ndarray:
    """For each fingerprint, the first to which agreements above `least` link it."""
    signatures = np.concatenate([_signatures(greys[part]) for part in _chunks(len(greys))])
    roots = np.arange(len(greys))
    for leaves in _forest(signatures):
        pairs = np.concatenate([leaf[_partners(signatures[leaf])] for leaf in leaves])
        pairs = pairs[roots[pairs[:, 0]] != roots[pairs[:, 1]]]
        same = np.zeros(len(pairs), bool)
        for part in _chunks(len(pairs)):
            same[part] = _agreement(greys[pairs[part]], colours[pairs[part]]) > least
        roots = joined(roots, pairs[same])
    return roots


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
    """(images, 16, 16) → (images, 112) unit vectors: the steps between 8×8 cells."""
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


def _agreement(greys: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """(pairs, 2, 16, 16) and (pairs, 2, 16, RGB) → (pairs,) cosines of the steps' square roots.

    The roots keep a shared outline on a plain background from outweighing the detail within it.
    One shape in two different colours has no agreement.
    """
    steps = _steps(greys.astype(np.float32))
    detail = _unit(np.copysign(np.sqrt(np.abs(steps)), steps))
    hues = (colours - colours.mean(axis=-1, keepdims=True)).reshape(len(colours), 2, -1)
    both_coloured = (np.abs(hues).max(axis=-1) > _CLEAR_COLOUR).all(axis=1)
    recoloured = both_coloured & (_unit(hues).prod(axis=1).sum(axis=1) < _COLOUR_AGREEMENT)
    return np.where(recoloured, 0, detail.prod(axis=1).sum(axis=1))
