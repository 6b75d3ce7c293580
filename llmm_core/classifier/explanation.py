"""Which patches decided: an image's scores, divided exactly among its patches."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from llmm_core.data.dataset import Labelling
from llmm_core.encoding.pipeline import Encoded, Pipeline
from llmm_core.errors import InputError
from llmm_core.features.detectors import WholeImage
from llmm_core.features.extraction import Described, describe
from llmm_core.features.picture import Picture
from llmm_core.task.layers import Heat
from llmm_core.task.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Observation:
    """An image's patches, of all feature types in order. Any model of its pipeline can score it."""

    pipeline: Pipeline
    picture: Picture
    described: tuple[Described, ...]
    encoded: Encoded = field(init=False)

    def __post_init__(self) -> None:
        # Not a cached property, whose lock would make all threads take turns in Python 3.11.
        object.__setattr__(self, "encoded", self.pipeline.encode(self.described))

    @classmethod
    def of(cls, pipeline: Pipeline, picture: Picture) -> "Observation":
        return cls(pipeline, picture, tuple(describe(picture, each) for each in pipeline.features))

    @cached_property
    def places(self) -> np.ndarray:
        """(patches, 4): x, y, size and angle in `picture`."""
        return np.concatenate([own.places for own in self.described])

    @cached_property
    def features(self) -> np.ndarray:
        """(patches,): the index of each one's feature type."""
        return np.repeat(np.arange(len(self.described)), [len(d.places) for d in self.described])

    @cached_property
    def whole(self) -> np.ndarray:
        """(patches,): whether a patch is the whole image. Its evidence belongs to no place."""
        types = [
            all(isinstance(points, WholeImage) for points in feature.points)
            for feature in self.pipeline.features
        ]
        return np.array(types)[self.features]

    def without(self, erased: np.ndarray) -> "Observation":
        """The same image less the patches that a (patches,) mask or a list of indices names."""
        kept = np.ones(len(self.places), bool)
        kept[erased] = False
        masks = (kept[self.features == index] for index in range(len(self.described)))
        described = tuple(
            own._replace(values=own.values[mask], places=own.places[mask])
            for own, mask in zip(self.described, masks, strict=True)
        )
        return Observation(self.pipeline, self.picture, described)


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
    #: The index of the feature type, for a density or a whole image.
    feature: int | None = None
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
    #: (patches, classes)
    patch_scores: np.ndarray = field(repr=False)
    #: (patches, classes): the density, within the patch's feature type, that each class finds best.
    alignment: np.ndarray = field(repr=False)
    #: (features,): whether the model of each feature type has a silent density.
    can_be_silent: np.ndarray | None = field(default=None, repr=False)

    @property
    def silent(self) -> np.ndarray:
        """(patches, classes): whether a patch has no say. `alignment` then names its runner-up."""
        if self.can_be_silent is None:
            return np.zeros(self.patch_scores.shape, bool)
        return self.can_be_silent[self.observation.features, None] & (self.patch_scores == 0)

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
        label = label or self.classes[int(self.scores.argmax())]
        for name in (name for name in (label, rival) if name and name not in self.classes):
            raise InputError(f"the model has no class {name!r}")
        signs = np.zeros(len(self.classes))
        signs[self.classes.index(label)] = 1
        if rival := rival or self.rival(label):
            signs[self.classes.index(rival)] -= 1
        return self.patch_scores @ signs, float(self.bias @ signs)

    def shares(self, label: str | None = None, rival: str | None = None) -> list[Share]:
        """The same log odds as `evidence`, added up by the densities of `label`.

        Densities come first, the strongest at the top, and the bias comes last.
        """
        evidence, bias = self.evidence(label, rival)
        at = self.classes.index(label) if label else int(self.scores.argmax())
        features, whole = self.observation.features, self.observation.whole
        silent = self.silent[:, at] & ~whole
        spoken = ~silent & ~whole
        pairs = np.column_stack([features, self.alignment[:, at]])[spoken]
        used, groups = np.unique(pairs, axis=0, return_inverse=True)
        sums = np.bincount(groups.ravel(), evidence[spoken], len(used))
        shares = [
            Share(Origin.DENSITY, float(sums[row]), *used[row].tolist())
            for row in np.argsort(-sums, kind="stable")
        ]
        if silent.any():
            shares.append(Share(Origin.SILENT, float(evidence[silent].sum())))
        for feature in np.unique(features[whole]).tolist():
            total = float(evidence[features == feature].sum())
            shares.append(Share(Origin.WHOLE_IMAGE, total, feature))
        return [*shares, Share(Origin.BIAS, bias)]

    def heat(self, label: str | None = None) -> Heat:
        """The local evidence for and against `label`, by pixel of the observed picture."""
        picture, (evidence, _) = self.observation.picture, self.evidence(label)
        local = ~self.observation.whole
        places, evidence = self.places[local], evidence[local]
        return Heat(evidence_map(places, evidence, picture.width, picture.height))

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
    x, y, half = places[:, 0] + 0.5, places[:, 1] + 0.5, places[:, 2] / 2
    left, top = (np.rint(v - half).clip(0, n - 1).astype(int) for v, n in ((x, width), (y, height)))
    right = np.rint(x + half).clip(left + 1, width).astype(int)
    bottom = np.rint(y + half).clip(top + 1, height).astype(int)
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
