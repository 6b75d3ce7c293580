"""Which pictures are copies or frames of one another, and which only look alike.

Parts under a fixed camera resemble each other more than a damaged copy resembles its original.
So a pair that agrees in every spot is linked, and a looser pair only if few others look like it.
"""

from dataclasses import dataclass

import numpy as np

from llmm_core.data.audit.copies.alignment import COMPARISON, compare
from llmm_core.data.audit.copies.components import joined
from llmm_core.data.audit.copies.proposals import Proposals, propose
from llmm_core.data.audit.fingerprint import SIDE

#: In each round a picture is compared with one more: its likeliest, shifted by this many pixels.
_ROUNDS = (0, 0, 3, 3, 0)
#: Bounds on the fields of `COMPARISON`.
_SAME, _SAME_AT_WORST = 0.02, 0.045
_NEAR, _NEAR_AT_WORST = 0.1, 0.3
_LOOSE, _RESEMBLING = 0.2, 0.3
_SAME_BACKDROP, _OTHER_SUBJECT, _MOSTLY_BACKDROP = 0.04, 0.5, 0.5
_LEAST_OVERLAP, _WIDE_OVERLAP = 0.3, 0.6
_LEAST_DETAIL, _PLAIN_RIM = 0.05, 0.1
_UNMOVED, _STEADY, _SHAKEN = 0.3, 1.0, 1.5
#: The most pictures that may resemble each other if loose links of each sort are to count.
_FEW_NEAR, _FEW_PLAIN, _FEW_BACKDROPS = 4, 8, 12
#: More than this share of all pictures is the data's own look, and not one picture's copies.
_DOMINANT = 0.25
_CLOSER_THAN_USUAL = 5
_LEAST_STILL = 5


@dataclass(frozen=True)
class Links:
    #: (links, 2) positions of pictures, the closest first.
    pairs: np.ndarray
    #: For each link, whether the view or the subject has moved, as between frames of a video.
    frames: np.ndarray
    #: For each picture, whether it is one of many that look alike, as a fixed camera's do.
    look_alike: np.ndarray


def find_links(greys: np.ndarray, colours: np.ndarray) -> Links:
    """Among thumbnails, by comparing each with a fixed number of others."""
    count, proposals = len(greys), propose(greys)
    seen = _Resemblances(count, np.zeros((0, 2), np.intp), np.zeros(0, COMPARISON))
    untried = np.ones(len(proposals.pairs), bool)
    for least_shift in _ROUNDS:
        unit = seen.units(seen.sure())
        wanted = untried & np.not_equal(*unit[proposals.pairs.T])
        rows = _likeliest(proposals, wanted & (np.abs(proposals.maps[:, 2]) >= least_shift))
        untried[rows] = False
        pairs = proposals.pairs[rows]
        seen = seen.extended(pairs, compare(greys, colours, pairs, proposals.maps[rows]))
    linked = seen.linked()
    distance = seen.found["difference"] + seen.found["shift"] / SIDE
    rows = np.flatnonzero(linked)[np.argsort(distance[linked], kind="stable")]
    return Links(seen.pairs[rows], seen.frames()[rows], seen.look_alike(linked))


def _likeliest(proposals: Proposals, wanted: np.ndarray) -> np.ndarray:
    """The rows that are some picture's first among the `wanted`."""
    rows = np.flatnonzero(wanted)
    return np.unique(rows[np.unique(proposals.pairs[rows], return_index=True)[1] // 2])


def _backdrop(found: np.ndarray) -> np.ndarray:
    """Whether the camera stood still, and only something in front of it changed."""
    return (
        (np.maximum(found["shift"], found["turn"]) < _STEADY)
        & (found["median"] < _SAME_BACKDROP)
        & (found["worst"] > _OTHER_SUBJECT)
        & (found["difference"] < _MOSTLY_BACKDROP)
    )


@dataclass(frozen=True)
class _Resemblances:
    """The compared pairs that resemble each other at all. Links are masks over them."""

    count: int
    pairs: np.ndarray
    found: np.ndarray

    def extended(self, pairs: np.ndarray, found: np.ndarray) -> "_Resemblances":
        kept = (found["difference"] < _RESEMBLING) | _backdrop(found)
        return _Resemblances(
            self.count, np.vstack([self.pairs, pairs[kept]]), np.append(self.found, found[kept])
        )

    def units(self, links: np.ndarray | slice = slice(None)) -> np.ndarray:
        return joined(np.arange(self.count), self.pairs[links])

    def sure(self) -> np.ndarray:
        """The links that hold however many pictures look alike."""
        found = self.found
        # One shape on a plain ground may be drawn anywhere, and its mirror image be another class.
        unmoved = np.maximum(found["shift"], found["turn"]) < _UNMOVED
        sure = self._same() & (unmoved | (found["rim"] > _PLAIN_RIM))
        crowd = self.units()
        # Where most pairs differ, a narrow strip in common is a shared backdrop.
        within = crowd[self.pairs[:, 0]]
        sure_share = np.bincount(within, sure)[within] / np.bincount(within)[within]
        sure &= (found["overlap"] > _WIDE_OVERLAP) | (sure_share > _DOMINANT)
        for root in np.flatnonzero(np.bincount(crowd) > max(_FEW_PLAIN, _DOMINANT * self.count)):
            standing = (within == root) & (found["shift"] < _SHAKEN)
            if standing.any():
                usual = np.quantile(found["worst"][standing], 0.75)
                sure &= ~standing | (_CLOSER_THAN_USUAL * found["worst"] <= usual)
        return sure

    def linked(self) -> np.ndarray:
        """The sure links, and the looser ones between pictures that few others resemble."""
        sure, found = self.sure(), self.found
        unit = self.units(sure)
        alike = self._units_in(self.units(), unit)[self.pairs[:, 0]]
        degraded = (found["difference"] < _NEAR) & (found["worst"] < _NEAR_AT_WORST)
        patched = (found["median"] < _SAME) & (found["overlap"] > _WIDE_OVERLAP)
        patched &= found["difference"] < _LOOSE
        near = (degraded | patched) & self._telling()
        few = np.select(
            [_backdrop(found), self._same(), near], [_FEW_BACKDROPS, _FEW_PLAIN, _FEW_NEAR]
        )
        rare = alike <= np.minimum(few, max(2, _DOMINANT * len(np.unique(unit))))
        return sure | rare | self._filmed(sure)

    def _filmed(self, sure: np.ndarray) -> np.ndarray:
        """The links within the video of a camera that stands, where something moves.

        Such a video is known by its many stills: runs of frames in which nothing changes.
        """
        standing = np.maximum(self.found["shift"], self.found["turn"]) < _SHAKEN
        still, crowd = self.units(sure & standing), self.units()
        in_still = np.bincount(still)[still] >= _LEAST_STILL
        filmed = np.bincount(crowd, in_still) > _DOMINANT * np.bincount(crowd)
        return filmed[crowd[self.pairs[:, 0]]] & standing & (self.found["difference"] < _LOOSE)

    def frames(self) -> np.ndarray:
        panned = (self.found["turn"] < _SHAKEN) & (self.found["shift"] > _UNMOVED)
        return panned | _backdrop(self.found)

    def look_alike(self, links: np.ndarray) -> np.ndarray:
        standing = (self.found["shift"] < _SHAKEN) & (self.found["difference"] < _NEAR)
        crowd = self.units(standing | _backdrop(self.found) | links)
        return self._units_in(crowd, self.units(links)) > _FEW_BACKDROPS

    def _same(self) -> np.ndarray:
        close = (self.found["difference"] < _SAME) & (self.found["worst"] < _SAME_AT_WORST)
        return close & self._telling()

    def _telling(self) -> np.ndarray:
        found = self.found
        enough = (found["overlap"] > _LEAST_OVERLAP) & (found["detail"] > _LEAST_DETAIL)
        return enough & ~found["recoloured"]

    def _units_in(self, crowd: np.ndarray, unit: np.ndarray) -> np.ndarray:
        """For each picture, how many units its crowd has."""
        return np.bincount(crowd[np.unique(unit)], minlength=self.count)[crowd]
