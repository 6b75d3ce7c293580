"""Blobs of a thumbnail, described alike however the picture is turned, mirrored or lit.

Places are complex numbers x + iy, in pixels from the thumbnail's centre.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from llmm_core.data.audit.copies.thumbnails import blurred, sampled, unit
from llmm_core.data.audit.fingerprint import SIDE

#: Of the patches around blobs. A patch is recognised within half a step of its size.
_RADII = 6.5 * 1.26 ** np.arange(5)
_BLOBS = (9, 8, 6, 4, 2)
_RADIUS_IN_SIGMAS = 3.9
#: A blob lies at least this many of its radii from the edge.
_MARGIN = 0.75
_FAINTEST = 0.3
_GRID = SIDE // 2
_RINGS, _SPOKES = 6, 20
#: How many waves along the radius are kept, for 0, 1, 2… waves around the centre.
_WAVES = (3, 4, 3, 3, 2, 2)
_AROUND = np.repeat(np.arange(len(_WAVES)), _WAVES)
_ALONG = np.concatenate([np.arange(count) for count in _WAVES])
#: Each picture's last two keypoints are the whole of it: turned like any other, and as it stands.
WHOLE = 2
PER_PICTURE = sum(_BLOBS) + WHOLE


@dataclass(frozen=True)
class Keypoints:
    """`PER_PICTURE` rows for each picture. One that was not found has a descriptor of zeros."""

    place: np.ndarray
    #: From the place to the patch's edge, in the patch's own direction.
    axis: np.ndarray
    mirrored: np.ndarray
    #: (keypoints, dimensions) unit vectors, times 127, as int8.
    descriptors: np.ndarray

    @staticmethod
    def joined(parts: list["Keypoints"]) -> "Keypoints":
        return Keypoints(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def keypoints(greys: np.ndarray) -> Keypoints:
    """Those of (pictures, SIDE, SIDE) thumbnails."""
    smooth = blurred(greys, 1.0)
    place, found = _blobs(smooth)
    place = np.pad(place, ((0, 0), (0, WHOLE)))
    found = np.pad(found, ((0, 0), (0, WHOLE)), constant_values=True)
    radius = np.repeat([*_RADII, 0.45 * SIDE], [*_BLOBS, WHOLE]).astype(np.float32)
    disc, basis = _polar_basis()
    points = (place[..., None] + radius[:, None] * disc).reshape(len(greys), -1)
    patches = sampled(smooth, points).reshape(-1, len(disc))
    waves = (patches @ basis).view(np.complex64)
    found = found.ravel() & (np.abs(waves).max(axis=1) > _FAINTEST)
    direction, mirrored, waves = _upright(waves)
    vectors = unit(np.hstack([waves.real, waves.imag[:, _AROUND > 0]])) * found[:, None]
    axis = np.tile(radius, len(greys)) * direction
    return Keypoints(place.ravel(), axis, mirrored, np.rint(127 * vectors).astype(np.int8))


def _blobs(greys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (pictures, blobs) places of the strongest extrema of differences of Gaussians."""
    sigmas = np.append(_RADII, 1.26 * _RADII[-1]) / _RADIUS_IN_SIGMAS
    half = blurred(greys, 0.7, _GRID)
    levels = [blurred(half, np.sqrt(sigma**2 - 1.5) / 2) for sigma in sigmas]
    places, found = [], []
    for level, (radius, count) in enumerate(zip(_RADII, _BLOBS, strict=True)):
        edge = round(_MARGIN * radius / 2) - 1
        strength = np.abs(levels[level] - levels[level + 1])[:, edge:-edge, edge:-edge]
        place, height = _peaks(strength, count)
        places.append(2 * place)
        found.append(height > _FAINTEST)
    return np.hstack(places).astype(np.complex64), np.hstack(found)


def _peaks(maps: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Places, finer than a pixel, and heights of the `count` highest peaks in each square map."""
    import cv2

    side = maps.shape[1]
    flat = maps.ravel()
    highest = cv2.dilate(flat.reshape(-1, side), np.ones((3, 3), np.uint8)).reshape(maps.shape)
    at = np.flatnonzero((maps == highest) & np.pad(np.ones((side - 2,) * 2, bool), 1))
    at = at[flat[at] > _FAINTEST]
    # By picture, then by height, which is below 256.
    at = at[np.argsort(256 * (at // side**2) - flat[at], kind="stable")]
    picture = at // side**2
    rank = np.arange(len(at)) - np.searchsorted(picture, picture)
    at, picture, rank = (values[rank < count] for values in (at, picture, rank))

    def vertex(step: int) -> np.ndarray:
        before, after = flat[at - step], flat[at + step]
        return (after - before) / np.maximum(4 * flat[at] - 2 * (before + after), 1e-6)

    x, y = at % side + vertex(1), at // side % side + vertex(side)
    place, height = np.zeros((len(maps), count), complex), np.zeros((len(maps), count))
    place[picture, rank] = x + 1j * y - (side - 1) / 2 * (1 + 1j)
    height[picture, rank] = flat[at]
    return place, height


@cache
def _polar_basis() -> tuple[np.ndarray, np.ndarray]:
    """Points of the unit disc, and the (points, 2 × waves) real and imaginary parts of its waves.

    Finer waves are fainter in photographs, and are raised to count as much as the coarse.
    """
    r = np.repeat((np.arange(_RINGS) + 0.5) / _RINGS, _SPOKES)[:, None]
    angle = np.tile(2 * np.pi * np.arange(_SPOKES) / _SPOKES, _RINGS)[:, None]
    along = np.cos(np.pi * (_ALONG + (_AROUND == 0)) * r ** (1 + _AROUND / 4))
    basis = along * r ** np.minimum(_AROUND / 2, 1.5) * np.exp(1j * _AROUND * angle)
    basis -= basis.mean(axis=0)
    fineness = np.where(_AROUND == 0, 0.6 + 0.7 * _ALONG, 0.3 + 0.55 * _AROUND + 0.9 * _ALONG)
    basis *= fineness / np.linalg.norm(basis, axis=0) / np.sqrt(len(r))
    disc = (r * np.exp(1j * angle)).ravel()
    return disc.astype(np.complex64), basis.astype(np.complex64).view(np.float32)


def _upright(waves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each patch's direction and handedness, and its waves with both undone.

    Turning a patch by φ multiplies a wave with m periods around by exp(imφ), and mirroring it
    conjugates the wave. The direction is where it is brightest.
    """
    direction = np.exp(1j * np.angle(waves[:, _WAVES[0]])).astype(np.complex64)
    direction[PER_PICTURE - 1 :: PER_PICTURE] = 1
    back = np.vander(direction.conj(), len(_WAVES), increasing=True).astype(np.complex64)
    waves = waves * back[:, _AROUND]
    mirrored = waves[:, _WAVES[0] + _WAVES[1]].imag < 0
    mirrored[PER_PICTURE - 1 :: PER_PICTURE] = False
    return direction, mirrored, np.where(mirrored[:, None], waves.conj(), waves)
