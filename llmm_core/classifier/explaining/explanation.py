"""Which patches decided: an image's scores, divided exactly among its patches."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from llmm_core.classifier.explaining.legend import Legend, legend_of, mixture_of, part_titles
from llmm_core.classifier.explaining.observation import Observation
from llmm_core.classifier.explaining.regions import Regions, blur_of
from llmm_core.data.dataset import Labelling
from llmm_core.data.images.scaling import zoomed
from llmm_core.data.marks.marks import square_edges
from llmm_core.errors import InputError
from llmm_core.models.part import PatchScores
from llmm_core.task.layers import Heat
from llmm_core.task.prediction import Prediction

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier

_HEAT_BLUR = 0.7
_HEAT_SIDE = 1600
#: A tiled picture is blurred as little as one of this side, so that small signs stay in place.
_TILED_SPAN = 300


class Origin(Enum):
    """Where a share of the log odds comes from."""

    #: The patches that one density of the class explains.
    DENSITY = "density"
    #: The patches that are silent for the class. They can still speak for its rival.
    SILENT = "silent patches"
    #: A feature type that describes the image as a whole, and so belongs to no place.
    WHOLE_IMAGE = "whole image"
    BIAS = "bias"


class Share(NamedTuple):
    """One line of a verdict."""

    origin: Origin
    log_odds: float
    #: Among the model's parts. The bias belongs to none.
    part: int = -1
    density: int | None = None


@dataclass(frozen=True, eq=False)
class Explanation:
    """`bias` + `patch_scores.sum(0)` = `scores`, for every class. For tags they are log odds."""

    verdict: Prediction
    classes: tuple[str, ...]
    labelling: Labelling
    observation: Observation = field(repr=False)
    #: (classes,)
    scores: np.ndarray = field(repr=False)
    bias: np.ndarray = field(repr=False)
    #: The model of the patches.
    classifier: "Classifier" = field(repr=False)
    #: For each part of that model, what it makes of the patches of its feature type.
    parts: tuple[PatchScores, ...] = field(repr=False)
    #: (patches, classes): the sum over the parts.
    patch_scores: np.ndarray = field(init=False, repr=False)
    #: (patches, classes): the density that each class finds best, in its feature type's first part.
    alignment: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        shape = len(self.places), len(self.classes)
        scores, alignment = np.zeros(shape), np.zeros(shape, np.int32)
        for part in reversed(range(len(self.parts))):
            rows = self.rows(part)
            scores[rows] += self.parts[part].scores
            alignment[rows] = self.parts[part].alignment
        object.__setattr__(self, "patch_scores", scores)
        object.__setattr__(self, "alignment", alignment)

    @property
    def silent(self) -> np.ndarray:
        """(patches, classes): whether a patch has no say. `alignment` then names its runner-up."""
        silent = np.ones(self.patch_scores.shape, bool)
        for part in range(len(self.parts)):
            silent[self.rows(part)] &= self._silent(part)
        return silent

    @property
    def likeliest(self) -> str:
        return self.classes[int(self.scores.argmax())]

    @property
    def places(self) -> np.ndarray:
        return self.observation.places

    def rival(self, label: str) -> str | None:
        """The best of the other classes. A tag has none: it stands against its own absence."""
        if self.labelling == "tags":
            return None
        return max(
            (name for name in self.classes if name != label), key=self.verdict.scores.__getitem__
        )

    def evidence(
        self, label: str | None = None, rival: str | None = None
    ) -> tuple[np.ndarray, float]:
        """The shares of the (patches,) and of the bias in the log odds of `label` against `rival`.

        By default these are the best class and the next.
        """
        signs = self._signs(label, rival)
        return self.patch_scores @ signs, float(self.bias @ signs)

    def rows(self, part: int) -> np.ndarray:
        """The indices of the patches that a part of the model scores."""
        feature = self.classifier.model.parts[part].feature
        return np.flatnonzero(self.observation.features == feature)

    def leading_part(self, label: str | None = None) -> int:
        """Of the parts whose patches have places, the one with most of the log odds of `label`."""
        signs = self._signs(label, None)
        totals = np.array([own.scores.sum(0) @ signs for own in self.parts])
        totals *= np.sign(totals.sum()) or 1
        placed = [not self.observation.whole[self.rows(at)].all() for at in range(len(totals))]
        return int(np.where(placed, totals, -np.inf).argmax())

    def legend(self, label: str, part: int) -> Legend:
        return legend_of(self.classifier, part, label)

    def shares(self, label: str | None = None, rival: str | None = None) -> list[Share]:
        """The same log odds as `evidence`, added up by the parts and the densities of `label`.

        Densities come first, the strongest at the top, and the bias comes last.
        """
        signs, at = self._signs(label, rival), self.classes.index(label or self.likeliest)
        densities, others = [], []
        for part, (scores, alignment) in enumerate(self.parts):
            evidence, silent = scores @ signs, self._silent(part)[:, at]
            if self.observation.whole[self.rows(part)].any():
                others.append(Share(Origin.WHOLE_IMAGE, float(evidence.sum()), part))
                continue
            spoken = alignment[~silent, at]
            sums = np.bincount(spoken, evidence[~silent]).tolist()
            used = np.unique(spoken).tolist()
            densities += [Share(Origin.DENSITY, sums[each], part, each) for each in used]
            if silent.any():
                others.append(Share(Origin.SILENT, float(evidence[silent].sum()), part))
        densities.sort(key=lambda share: -share.log_odds)
        return [*densities, *others, Share(Origin.BIAS, float(self.bias @ signs))]

    def regions(self, label: str | None = None, part: int | None = None) -> Regions:
        """Where each density of a `part` speaks for `label`. By default, of the leading part."""
        label, picture = label or self.likeliest, self.observation.picture
        part = self.leading_part(label) if part is None else part
        (scores, alignment), rows = self.parts[part], self.rows(part)
        local, evidence = ~self.observation.whole[rows], scores @ self._signs(label, None)
        return Regions.of(
            self.legend(label, part),
            self.places[rows[local]],
            alignment[local, self.classes.index(label)],
            evidence[local],
            (picture.width, picture.height),
        )

    def heat(self, label: str | None = None) -> Heat:
        """The local evidence for and against `label`, by pixel of the observed picture.

        A picture of more than a few megapixels gets fewer pixels, with the same sum.
        """
        picture, (evidence, _) = self.observation.picture, self.evidence(label)
        zoom = min(1, _HEAT_SIDE / math.sqrt(picture.width * picture.height))
        local, size = ~self.observation.whole, zoomed(picture.width, picture.height, zoom)
        places = (self.places[local] + (0.5, 0.5, 0, 0)) * zoom - (0.5, 0.5, 0, 0)
        squares = evidence_map(places, evidence[local], *size).astype(np.float32)
        # Just enough to take the corners off. Mirrored edges keep the sum.
        span = size if len(picture.tiles) == 1 else (_TILED_SPAN, _TILED_SPAN)
        blur = _HEAT_BLUR * blur_of(places, span)
        return Heat(cv2.GaussianBlur(squares, (0, 0), blur, borderType=cv2.BORDER_REFLECT))

    def _signs(self, label: str | None, rival: str | None) -> np.ndarray:
        """(classes,): what turns scores into the log odds of `label` against `rival`."""
        label = label or self.likeliest
        for name in (name for name in (label, rival) if name and name not in self.classes):
            raise InputError(f"the model has no class {name!r}")
        signs = np.zeros(len(self.classes))
        signs[self.classes.index(label)] = 1
        if rival := rival or self.rival(label):
            signs[self.classes.index(rival)] -= 1
        return signs

    def _silent(self, part: int) -> np.ndarray:
        mixture = mixture_of(self.classifier.model.parts[part])
        return (self.parts[part].scores == 0) & bool(mixture and mixture.silent)

    def as_json(self) -> dict[str, Any]:
        """Places are the patches' centres and sides, in pixels of the upright original."""
        picture = self.observation.picture
        across, down = np.divide(picture.original_size, (picture.width, picture.height)).tolist()

        def by_class(values: list[Any]) -> dict[str, Any]:
            return dict(zip(self.classes, values, strict=True))

        columns = self.observation.features, self.places, self.patch_scores, self.alignment
        return {
            "label": self.verdict.label,
            "status": self.verdict.status,
            "probabilities": self.verdict.probabilities,
            "scores": self.verdict.scores,
            "bias": by_class(self.bias.tolist()),
            "parts": [
                {"name": title, "scores": by_class(own.scores.sum(0).tolist())}
                for title, own in zip(part_titles(self.classifier), self.parts, strict=True)
            ],
            "patches": [
                {
                    "feature": feature,
                    "x": round((x + 0.5) * across, 2),
                    "y": round((y + 0.5) * down, 2),
                    "width": round(size * across, 2),
                    "height": round(size * down, 2),
                    "angle": round(angle, 2),
                    "scores": by_class(scores),
                    "alignment": by_class(alignment),
                }
                for feature, (x, y, size, angle), scores, alignment in zip(
                    *(column.tolist() for column in columns), strict=True
                )
            ],
        }


def evidence_map(places: np.ndarray, evidence: np.ndarray, width: int, height: int) -> np.ndarray:
    """(height, width): each patch's evidence, spread evenly over its square in the picture."""
    left, top, right, bottom = square_edges(places, width, height)
    density = evidence / ((right - left) * (bottom - top))
    corners = np.zeros((height + 1, width + 1))
    for rows, columns, sign in (
        (top, left, 1),
        (top, right, -1),
        (bottom, left, -1),
        (bottom, right, 1),
    ):
        np.add.at(corners, (rows, columns), sign * density)
    return corners.cumsum(0).cumsum(1)[:-1, :-1]
