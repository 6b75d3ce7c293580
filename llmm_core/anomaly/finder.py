"""A trained model of good parts: all that it takes to inspect a new image."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from llmm_core.anomaly import frames
from llmm_core.anomaly.findings import Inspection, InspectionTable, ScoreMap
from llmm_core.anomaly.grids import Grid, GridPipeline
from llmm_core.anomaly.scoring import Scorer
from llmm_core.anomaly.task import anomaly_of, with_anomaly
from llmm_core.anomaly.threshold import HeldOut
from llmm_core.data.images.decoding import ImageLike, read_image
from llmm_core.data.images.scaling import zoomed
from llmm_core.data.images.source import Contents
from llmm_core.errors import InputError
from llmm_core.progress import Work, finish
from llmm_core.task.exporting import Exporter
from llmm_core.task.predictor import Predictor, reading
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas


class Exemplars(NamedTuple):
    """For each centre, where its most typical patch lies. A model holds no pixels."""

    #: The content keys of the good images, and (centres,) indices into them.
    keys: list[str]
    images: np.ndarray
    #: (centres, 2, 3)
    frames: np.ndarray


class GoodPatch(NamedTuple):
    #: The content key of its training image, and its frame there.
    key: str
    frame: np.ndarray


@dataclass(frozen=True, eq=False)
class DefectFinder(Predictor):
    """Finds defects. `train` gives one with the preset "anomaly", and `predict` an `Inspection`.

    Attributes:
        classes: That of the good parts, and "defect".
        settings: All settings, with what training filled in.
        validation: The figures on held-out images, such as `"false_alarm_rate"`.

    >>> finder = train("photos", "anomaly-sift", {"task.good": "rings", "image.size": 70})
    >>> finder.classes, finder.predict("new.jpg").label
    (('rings', 'defect'), 'rings')
    """

    pipeline: GridPipeline = field(repr=False)
    scorer: Scorer = field(repr=False)
    exemplars: Exemplars = field(repr=False)
    held_out: HeldOut = field(repr=False)

    @cached_property
    def threshold(self) -> float:
        """An image with a higher score is a defect."""
        return self.held_out.threshold(anomaly_of(self.settings))

    @property
    def purpose(self) -> str:
        return "to find defects"

    @property
    def table(self) -> InspectionTable:
        return InspectionTable(self.classes)

    def with_limit(self, *, false_alarms: float | None = None, misses: float | None = None) -> Self:
        """The same model with the threshold for one of the two rates, such as 0.01 for 1 %."""
        if (false_alarms is None) == (misses is None):
            raise InputError("with_limit: give either false_alarms or misses")
        if misses is not None and not len(self.held_out.bad):
            raise InputError("misses: this model has seen no defects; give false_alarms instead")
        rate = {} if false_alarms is None else {"false_alarms": false_alarms}
        settings = with_anomaly(self.settings, misses=misses, **rate)
        # The other figures were those of the old threshold.
        kept = {name: self.validation.get(name) for name in ("auc", "pixel_auc", "images")}
        return replace(self, settings=settings, validation=kept)

    def judge(self, contents: Contents) -> Inspection:
        return finish(self.judging(contents))

    def judging(self, contents: Contents) -> Work[Inspection]:
        grid = yield from self.pipeline.describing(contents)
        return self.inspection((yield from self.mapping(grid)))

    def mapping(self, grid: Grid) -> Work[ScoreMap]:
        return ScoreMap(grid, self.scorer.scores(grid, (yield from self.scorer.comparing(grid))))

    def inspection(self, scores: ScoreMap) -> Inspection:
        """At this model's threshold."""
        score, threshold = scores.score, self.threshold
        return Inspection(
            (self.classes[score > threshold],),
            "ok",
            score=score,
            threshold=threshold,
            defects=scores.defects(threshold),
            map=scores,
        )

    @single_blas
    def illustrate(self, image: ImageLike, label: str | None = None) -> Inspection:
        return finish(self.illustrating(image))

    def illustrating(self, image: ImageLike, label: str | None = None) -> Work[Inspection]:
        """The warm colour is that of defects, whatever the `label`."""
        with reading(image) as contents:
            found = yield from self.judging(contents)
        return replace(found, layers=found.drawn())

    def nearest_good(self, grid: Grid, cell: int, count: int = 3) -> list[GoodPatch]:
        """The kinds of good patch that one of the watched cells is most like, the nearest first."""
        good, (keys, images, places) = self.scorer.good, self.exemplars
        residuals = good.centres - good.whitened(grid.patches[cell])
        ranked = np.argsort(np.square(residuals).sum(1))
        if (allowed := self.scorer.allowed(grid)) is not None:
            ranked = ranked[np.unpackbits(allowed[cell])[ranked] > 0]
        return [GoodPatch(keys[images[k]], places[k]) for k in ranked[:count]]

    def close_up(self, image: ImageLike, frame: np.ndarray, side: int) -> np.ndarray:
        """The pixels in a square frame of an image, `side` wide, turned as the model sees them."""

        def size_for(width: int, height: int) -> tuple[int, int]:
            zoom = min(1, side / float(np.hypot(*frame[:, 0] * (width, height))))
            return zoomed(width, height, zoom)

        with reading(image) as contents:
            pixels = read_image(contents, self.settings.image, at_least=size_for).pixels
        return frames.cut(pixels, frame, (side, side), cv2.INTER_CUBIC)

    def exporter(self) -> Exporter:
        from llmm_core.anomaly.exporting import DefectExporter

        return DefectExporter(self)

    def tree(self) -> dict[str, Any]:
        return {
            "pipeline": self.pipeline.tree(),
            "scorer": self.scorer.tree(),
            "exemplars": self.exemplars._asdict(),
            "held_out": self.held_out._asdict(),
        }

    @classmethod
    def from_tree(cls, tree: Mapping[str, Any], settings: Settings) -> Self:
        pipeline = GridPipeline.from_tree(tree["pipeline"], settings.image, settings.features)
        scorer, exemplars = Scorer.from_tree(tree["scorer"]), Exemplars(**tree["exemplars"])
        good, defect = tree["classes"]
        finder = cls(
            (good, defect), settings, pipeline, scorer, exemplars, HeldOut(**tree["held_out"])
        )
        # Arrays that do not fit together must fail now, and not at the first image.
        cell = np.zeros((1, pipeline.length), np.float32)
        probe = Grid(cell, np.ones((1, 1), bool), frames.WHOLE, np.ones(2))
        finder.nearest_good(probe, 0, len(scorer.good.centres))
        if len(finder.held_out.good) < 2 or not np.isfinite(finish(finder.mapping(probe)).score):
            raise ValueError("its scores are damaged")
        return finder
