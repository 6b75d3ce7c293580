"""Which patches decided: an image's scores, divided exactly among its patches."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from llmm_core.data.dataset import Labelling
from llmm_core.encoding.pipeline import Encoded, Pipeline
from llmm_core.errors import InputError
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

    def heat(self, label: str | None = None) -> Heat:
        """The evidence for and against `label`, by pixel of the observed picture."""
        picture, (evidence, _) = self.observation.picture, self.evidence(label)
        return Heat(evidence_map(self.places, evidence, picture.width, picture.height))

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
