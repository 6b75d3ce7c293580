"""An alignment as smooth regions: each place goes to the density that says most there."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np

from llmm_core.classifier.explaining.legend import Legend
from llmm_core.task.layers import Tint, heat_scale

#: Stands for all densities that have no colour of their own.
OTHERS = -1
OPACITY = 0.6
_DRAWN_SIDE = 560
#: The blur's deviation: as a share of a patch's side, at least of the picture's, and in cells.
_OF_PATCH, _OF_PICTURE, _IN_CELLS = 0.45, 0.02, 1.5
#: Many densities take turns from patch to patch, and need this much more blur to form regions.
_CROWD_BLUR = 1.6
#: As a share of the picture. The large patches of a small window would be blurred into one.
_WIDEST_BLUR = 0.06
#: As shares of the strongest evidence: where a tint begins, and where it is full.
_FAINTEST, _FULLEST = 0.06, 0.55
_OTHERS_OPACITY, _SUNK_OPACITY, _RIM_OPACITY = 0.85, 0.12, 1.5
#: The least radius of a region that carries its name, as a share of the picture's longer side.
_ROOM_FOR_A_NAME = 0.022


class LabelSpot(NamedTuple):
    """The middle of a density's largest region, in shares of the picture's width and height."""

    density: int
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Regions:
    """Arrays are stretched over the whole picture."""

    legend: Legend
    #: Bytes: a place in `legend.inks`, or one past the last for the densities without a colour.
    slots: np.ndarray = field(repr=False)
    #: From 0, where the patches say nothing for the class, to 1.
    strength: np.ndarray = field(repr=False)
    #: Coarser than `slots`: the very density, also where it has no colour.
    densities: np.ndarray = field(repr=False)

    @classmethod
    def of(
        cls,
        legend: Legend,
        places: np.ndarray,
        densities: np.ndarray,
        evidence: np.ndarray,
        size: tuple[int, int],
    ) -> "Regions":
        """From the (patches, 4) `places` in a picture of `size`, with their shares of log odds."""
        fields = _fields(places, densities, evidence, size, legend)
        drawn = np.maximum(1, np.multiply(size, _DRAWN_SIDE) // max(size)).tolist()

        def enlarged(coarse: np.ndarray) -> np.ndarray:
            return cv2.resize(coarse, drawn, interpolation=cv2.INTER_CUBIC)

        leaders = [fields[density] for density in legend.inks]
        if len(leaders) < legend.count:
            leaders.append(np.delete(fields, list(legend.inks), 0).max(0))
        best, slots = enlarged(leaders[0]), np.zeros(drawn[::-1], np.uint8)
        for slot, own in enumerate(map(enlarged, leaders[1:]), 1):
            np.putmask(slots, own > best, slot)
            np.maximum(best, own, out=best)
        total = fields.sum(0)
        # Less than one unit of log odds over the whole picture is not made to look like much.
        scale = max(heat_scale(total), 1 / total.size)
        strength = (enlarged(total) / scale - _FAINTEST) / (_FULLEST - _FAINTEST)
        return cls(legend, slots, strength.clip(0, 1), fields.argmax(0))

    def density_at(self, x: float, y: float) -> int | None:
        """At shares of the width and the height. None where nothing speaks for the class."""
        if not (0 <= x < 1 and 0 <= y < 1) or _at(self.strength, x, y) == 0:
            return None
        slot, coloured = _at(self.slots, x, y), list(self.legend.inks)
        return coloured[slot] if slot < len(coloured) else int(_at(self.densities, x, y))

    def tint(self, lifted: int | None = None) -> Tint:
        """All but a `lifted` density, which may be `OTHERS`, sink back."""
        owners = [*self.legend.inks, OTHERS]
        table = np.zeros((256, 1, 4), np.uint8)
        for slot, density in enumerate(owners):
            share = _OTHERS_OPACITY if density == OTHERS else 1
            if lifted is not None:
                share = 1 if density == lifted else _SUNK_OPACITY
            table[slot] = *self.legend.ink(density).rgb, round(255 * OPACITY * share)
        colours = cv2.LUT(cv2.merge([self.slots] * 4), table)
        # A firmer rim parts the regions even in grey.
        rims = cv2.morphologyEx(self.slots, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        opacity = colours[..., 3] * self.strength
        opacity[rims] *= _RIM_OPACITY
        colours[..., 3] = opacity
        seen = np.bincount(self.slots[::4, ::4][self.strength[::4, ::4] > 0], minlength=len(owners))
        key = [
            ("other densities" if at == OTHERS else self.legend.name(at), self.legend.ink(at))
            for at, count in zip(owners, seen, strict=True)
            if count
        ]
        return Tint(cv2.GaussianBlur(colours, (3, 3), 0), tuple(key))

    def spots(self) -> list[LabelSpot]:
        """Where the names of the coloured densities can stand."""
        slots, clear = self.slots[::4, ::4], self.strength[::4, ::4] > 0.5
        spots, (height, width) = [], slots.shape
        for slot, density in enumerate(self.legend.inks):
            inside = np.pad((slots == slot) & clear, 1).astype(np.uint8)
            _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 3))
            if depth >= _ROOM_FOR_A_NAME * max(height, width):
                spots.append(LabelSpot(density, (x - 1) / width, (y - 1) / height))
        return spots


def blur_of(places: np.ndarray, size: tuple[int, int]) -> float:
    """In pixels: the deviation of a blur that joins neighbouring patches, and no more."""
    usual = float(np.median(places[:, 2])) if len(places) else 0
    return max(_OF_PATCH * usual, _OF_PICTURE * max(size))


def _bells(centres: np.ndarray, side: int, blur: float) -> np.ndarray:
    """(patches, cells) along one side of the picture. Each row sums to 1."""
    cells = max(2, round(_IN_CELLS * side / blur))
    distances = centres[:, None] + 0.5 - (np.arange(cells) + 0.5) * side / cells
    bells = np.exp(-0.5 * (distances / blur) ** 2)
    # Tiny numbers would make the products slow.
    bells[bells < 1e-6] = 0
    return (bells / (bells.sum(1, keepdims=True) + 1e-9)).astype(np.float32)


def _fields(
    places: np.ndarray,
    densities: np.ndarray,
    evidence: np.ndarray,
    size: tuple[int, int],
    legend: Legend,
) -> np.ndarray:
    """(densities, rows, columns): the evidence of each density's patches, as Gaussian bells."""
    blur = blur_of(places, size) * (_CROWD_BLUR if legend.count > len(legend.inks) else 1)
    blur = min(blur, _WIDEST_BLUR * max(size))
    across = _bells(places[:, 0], size[0], blur)
    down = _bells(places[:, 1], size[1], blur) * evidence[:, None].astype(np.float32)
    fields = np.zeros((legend.count, down.shape[1], across.shape[1]), np.float32)
    for density in np.unique(densities).tolist():
        own = densities == density
        fields[density] = down[own].T @ across[own]
    return fields


def _at(stretched: np.ndarray, x: float, y: float) -> Any:
    height, width = stretched.shape
    return stretched[int(y * height), int(x * width)]
