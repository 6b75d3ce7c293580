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
    """Finds defects by how unlike the good parts they are. It needs no bad examples."""

    unlabelled_class: ClassVar[str | None] = GOOD
    heeds_marks: ClassVar[bool] = True

    kind: Literal["anomaly"] = "anomaly"
    false_alarms: float = option(
        0.02,
        "The share of good parts that may be rejected. It sets the threshold.",
        common=True,
        gt=0,
        le=0.5,
    )
    misses: float | None = option(
        None,
        "The share of defects that may pass. If it is given, it sets the threshold instead.",
        gt=0,
        le=0.5,
    )
    good: str = option(
        "",
        "The class of the good parts. Every other class is a defect. If it is empty, training "
        "takes 'good', a name such as 'ok', or the only class.",
        title="Good class",
    )
    align: bool = option(
        True, "If good images show one part at varying angles, turn each part to the same angle."
    )
    centres: int = option(2048, "How many kinds of good patch are kept, at most.", ge=16, le=16384)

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
            raise InputError("task.misses: needs images of defects; or set task.false_alarms")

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
