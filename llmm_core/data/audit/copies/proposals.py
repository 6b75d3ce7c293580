"""Pairs of pictures whose keypoints match and agree on how one lies in the other.

Keypoints meet in the leaves of random projection trees, so each is compared with a fixed number.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from llmm_core.data.audit.copies.keypoints import PER_PICTURE, WHOLE, Keypoints, keypoints
from llmm_core.data.audit.copies.thumbnails import stacks
from llmm_core.threads import map_threads

_TREES = 5
_LEAF = 96
_MATCH = 0.8
#: A match of whole pictures needs no second one if it is this close.
_WHOLE_MATCH = 0.93
#: Two matches agree if their maps differ by less than this share in turn and scale…
_SAME_TURN = 0.4
#: …and by fewer pixels than this, plus a share of their distance, in where they put a keypoint.
_SAME_PLACE, _DRIFT = 2.0, 0.25
#: Keypoints closer than this are one blob at two sizes.
_APART = 4.0
_COMPARED = 6


@dataclass(frozen=True)
class Proposals:
    """The likeliest first."""

    #: (pairs, 2) positions of pictures. The first shows more, and so has the coarser detail.
    pairs: np.ndarray
    #: (pairs, 3) complex (a, b, c): the place x + iy in the first is ax + by + c in the second.
    maps: np.ndarray


def propose(greys: np.ndarray) -> Proposals:
    points = Keypoints.joined(map_threads(lambda part: keypoints(greys[part]), stacks(len(greys))))
    found = np.concatenate(map_threads(partial(_matches, points.descriptors), range(_TREES)))
    # Several times as fast as np.unique, which hashes.
    found.sort()
    one, other = np.divmod(found[np.diff(found, prepend=-1) > 0], len(points.place))
    return _agreeing(points, one, other)


def _leaves(descriptors: np.ndarray, seed: int) -> np.ndarray:
    """(leaves, size) rows, from halving at the median of one random direction after another."""
    random = np.random.default_rng(seed)
    rows = np.flatnonzero(descriptors.any(axis=1))
    depth = int(np.ceil(np.log2(max(1, len(rows) / _LEAF))))
    directions = np.linalg.qr(random.standard_normal((descriptors.shape[1], depth)))[0]
    directions = directions.astype(np.float32)
    heights = np.concatenate([descriptors[s] @ directions for s in stacks(len(descriptors), 4096)])
    # A few rows come twice, so that all leaves have one size.
    leaves = np.resize(random.permutation(rows), (1, len(rows) + -len(rows) % 2**depth))
    for height in heights.T:
        half = leaves.shape[1] // 2
        order = np.argpartition(height[leaves], half, axis=1)
        leaves = np.take_along_axis(leaves, order, axis=1).reshape(-1, half)
    return np.sort(leaves)


def _matches(descriptors: np.ndarray, seed: int) -> np.ndarray:
    """Keypoints with their nearest of another picture in one tree, as earlier × all + later."""
    leaves, found = _leaves(descriptors, seed), [np.zeros(0, np.int64)]
    for part in stacks(len(leaves) if leaves.size else 0, 32):
        rows = leaves[part]
        vectors = descriptors[rows].astype(np.float32)
        cosines = vectors @ vectors.transpose(0, 2, 1).copy()
        # A leaf is sorted, so the keypoints of one picture are neighbours in it.
        picture, size = rows // PER_PICTURE, rows.shape[1]
        for step in range(size):
            leaf, at = np.nonzero(picture[:, step:] == picture[:, : size - step])
            if not len(at):
                break
            cosines[leaf, at, at + step] = cosines[leaf, at + step, at] = 0
        nearest = cosines.argmax(axis=2)
        close = np.take_along_axis(cosines, nearest[..., None], 2)[..., 0] > _MATCH * 127**2
        one, other = rows[close], np.take_along_axis(rows, nearest, 1)[close]
        found.append(np.minimum(one, other) * len(descriptors) + np.maximum(one, other))
    return np.concatenate(found)


def _agreeing(points: Keypoints, one: np.ndarray, other: np.ndarray) -> Proposals:
    """For each pair of pictures, the map of the match that most of its other matches support."""
    pair = one // PER_PICTURE * len(points.place) + other // PER_PICTURE
    order = np.argsort(pair, kind="stable")
    whole = (one % PER_PICTURE >= PER_PICTURE - WHOLE) & (
        other % PER_PICTURE >= PER_PICTURE - WHOLE
    )
    repeated = np.diff(pair[order], prepend=-1, append=-1) == 0
    order = order[repeated[1:] | repeated[:-1] | whole[order]]
    pair, one, other, whole = pair[order], one[order], other[order], whole[order]
    cosine = (
        np.einsum("ij,ij->i", *points.descriptors[np.stack([one, other])], dtype=np.int32) / 127**2
    )
    weight = (cosine - _MATCH) / (1 - _MATCH)
    mirrored = points.mirrored[one] != points.mirrored[other]
    source, axis = (np.where(mirrored, z[one].conj(), z[one]) for z in (points.place, points.axis))
    target, turn = points.place[other], points.axis[other] / axis

    votes = np.where(whole & (cosine > _WHOLE_MATCH), 2 * weight, 0)
    # Least squares for the turn: Σ conj(Δsource) Δtarget / Σ |Δsource|², the axis included.
    moment, spread = turn * np.abs(axis) ** 2, np.abs(axis) ** 2
    for step in range(1, _COMPARED + 1):
        a = np.flatnonzero((pair[step:] == pair[:-step]) & (mirrored[step:] == mirrored[:-step]))
        b = a + step
        span, image, mean = source[b] - source[a], target[b] - target[a], (turn[a] + turn[b]) / 2
        agree = np.abs(turn[a] - turn[b]) < _SAME_TURN * np.abs(mean)
        agree &= np.abs(mean * span - image) < _SAME_PLACE + _DRIFT * np.abs(image)
        agree &= np.abs(span) > _APART
        a, b, span, image = a[agree], b[agree], span[agree], image[agree]
        for end in (a, b):
            votes[end] += weight[a] + weight[b]
            moment[end] += span.conj() * image
            spread[end] += np.abs(span) ** 2

    ranked = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
    # A subject that moves must not outvote a background that stays.
    stays = ~mirrored & (np.abs(source - target) < _SAME_PLACE) & (np.abs(turn - 1) < _SAME_TURN)
    best = ranked[np.sort(np.unique((2 * pair + stays)[ranked], return_index=True)[1])]
    turn = (moment / spread)[best]
    pairs = np.column_stack([one[best], other[best]]) // PER_PICTURE
    return _wider_first(pairs, mirrored[best], turn, target[best] - turn * source[best])


def _wider_first(
    pairs: np.ndarray, mirrored: np.ndarray, turn: np.ndarray, shift: np.ndarray
) -> Proposals:
    """From maps z → turn·z + shift, with conj(z) if `mirrored`. Those that shrink are inverted."""
    shrinks = np.abs(turn) < 1
    inverse = np.stack([1 / turn, -shift / turn])
    turn, shift = np.where(shrinks, np.where(mirrored, inverse.conj(), inverse), [turn, shift])
    maps = np.column_stack([turn, np.where(mirrored, -1j, 1j) * turn, shift])
    return Proposals(np.where(shrinks[:, None], pairs[:, ::-1], pairs), maps.astype(np.complex64))
