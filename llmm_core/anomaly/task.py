"""The task of finding defects: patches that are unlike those of good parts."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from llmm_core.errors import InputError
from llmm_core.measures.positive import usual_classes
from llmm_core.options import option
from llmm_core.progress import Work
from llmm_core.task.contract import Fit, Job, Preset, Rank, Task
from llmm_core.wording import decimal, listed, percent

if TYPE_CHECKING:
    from llmm_core.anomaly.finder import DefectFinder
    from llmm_core.data.dataset import Dataset
    from llmm_core.encoding.store import FeatureStore
    from llmm_core.task.evaluation import Evaluation
    from llmm_core.task.settings import Settings

GOOD = "good"
_WITHOUT_EFFECT = re.compile(
    r"(model|gmd|training|validation|features\.\d+\.(points|dimensions|whiten))(\.|$)"
)


class AnomalyDetection(Task):
    """Finds defects as places that differ from the good parts. It needs no images of defects."""

    unlabelled_class: ClassVar[str | None] = GOOD
    heeds_marks: ClassVar[bool] = True

    kind: Literal["anomaly"] = "anomaly"
    false_alarms: float = option(
        0.02,
        "The fraction of good parts that may be wrongly rejected, such as 0.02 for 2 %. The "
        "threshold is set to meet this rate.",
        common=True,
        gt=0,
        le=0.5,
    )
    misses: float | None = option(
        None,
        "The fraction of defects that may be missed. If it is set, the threshold meets this rate "
        "instead of the false alarm rate. This needs images of defects.",
        gt=0,
        le=0.5,
    )
    good: str = option(
        "",
        "The name of the class that holds the good parts. All other classes count as defects. If "
        "it is empty, training takes the class called 'good', or one with a name such as 'ok', or "
        "the only class.",
        title="Good class",
    )
    align: bool = option(
        True,
        "Rotate every part to the same angle before it is inspected. This is done only if each "
        "good image shows a single part, and their angles vary.",
    )
    centres: int = option(
        2048,
        "The largest number of typical good patches (cluster centres) that the model keeps. More "
        "of them cover more varied parts, and take more time.",
        ge=16,
        le=16384,
    )

    @classmethod
    def presets(cls) -> dict[str, Preset]:
        from llmm_core.anomaly.presets import PRESETS

        return PRESETS

    def check(self, job: Job) -> None:
        super().check(job)
        job.data.train.labelled_as("classes")
        good = self.good_class(job.data.train)
        known = (each for each in (job.data.train, job.data.validation) if each)
        if self.misses and all(s.label == good for each in known for s in each.samples):
            raise InputError(
                "task.misses: needs images of defects; without those, set task.false_alarms instead"
            )

    def ignores(self, key: str) -> bool:
        return bool(_WITHOUT_EFFECT.match(key))

    def good_class(self, train: Dataset) -> str:
        """Raises `InputError` unless one class of the training images is that of good parts."""
        classes = list(dict.fromkeys(sample.label for sample in train.samples))
        named = good_among(classes, self.good or GOOD)
        if self.good and self.good not in classes:
            raise InputError(f"task.good: there is no {self.good!r} among {listed(classes)}")
        if len(found := named or classes) != 1:
            raise InputError(
                f"{train.name}: which of {listed(found)} shows the good parts? "
                f"Call it {GOOD!r}, or set task.good"
            )
        return found[0]

    def fit(self, job: Job) -> Work[Fit]:
        from llmm_core.anomaly.training import fit

        return fit(job)

    def evaluate(self, predictor: DefectFinder, data: Dataset) -> Work[Evaluation]:
        from llmm_core.encoding.store import FeatureStore

        return self.evaluate_again(predictor, data, FeatureStore())

    def evaluate_again(
        self, predictor: DefectFinder, data: Dataset, store: FeatureStore
    ) -> Work[Evaluation]:
        from llmm_core.anomaly.measuring import evaluating

        return evaluating(predictor, data, store.cache)

    def load(self, tree: Mapping[str, Any], settings: Settings) -> DefectFinder:
        from llmm_core.anomaly.finder import DefectFinder

        return DefectFinder.from_tree(tree, settings)

    def rank(self, metrics: Mapping[str, float]) -> Rank:
        """Good parts alone cannot tell which settings find more, so those then tie."""
        if (auc := metrics.get("auc")) is None:
            return Rank(0.5, 0.5, f"false alarms {percent(metrics.get('false_alarm_rate'))}")
        return Rank(1 - auc, 1 - metrics.get("pixel_auc", auc), f"AUC {decimal(auc)}")


def good_among(classes: Sequence[str], name: str) -> list[str]:
    """The class of that `name` or, if there is none, those whose names mean the same."""
    if name in classes:
        return [name]
    return [each for each in classes if each.casefold() == GOOD] or usual_classes(classes)


def anomaly_of(settings: Settings) -> AnomalyDetection:
    assert isinstance(settings.task, AnomalyDetection)
    return settings.task


def with_anomaly(settings: Settings, **values: Any) -> Settings:
    """Raises `InputError` for a value that is out of range."""
    from llmm_core.classifier.overrides import changed

    return changed(settings, {f"task.{name}": value for name, value in values.items()})
