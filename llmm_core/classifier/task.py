"""The task of labelling whole images, with one class each or with any number of tags."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.contract import Fit, Job, Preset, Rank, Task
from llmm_core.wording import decimal, percent

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.data.dataset import Dataset
    from llmm_core.encoding.store import FeatureStore
    from llmm_core.task.evaluation import Evaluation
    from llmm_core.task.settings import Settings

_FIXED = ("task", "image", "features", "model", "training.mirror")


class Classification(Task):
    """Gives each image one class or, if the training images have tags, any number of tags."""

    heeds_marks: ClassVar[bool] = True

    kind: Literal["classifier"] = "classifier"

    @classmethod
    def presets(cls) -> dict[str, Preset]:
        from llmm_core.classifier.presets import PRESETS

        return PRESETS

    def check(self, job: Job) -> None:
        if job.start:
            if changed := _fixed_but_changed(job.start.settings, job.settings):
                raise InputError(
                    f"{changed[0]}: cannot change when a saved model is trained further"
                )
            job.data.train.truth(job.start.classes)

    def can_go_on(self, earlier: Settings, settings: Settings) -> bool:
        return settings.model.trainable and not _fixed_but_changed(earlier, settings)

    def fit(self, job: Job) -> Work[Fit]:
        from llmm_core.classifier.training import fit_classifier

        return fit_classifier(job)

    def evaluate(self, predictor: Classifier, data: Dataset) -> Work[Evaluation]:
        from llmm_core.classifier.evaluation import evaluate_labels

        return evaluate_labels(predictor, data.labelled_as(predictor.labelling))

    def evaluate_again(
        self, predictor: Classifier, data: Dataset, store: FeatureStore
    ) -> Work[Evaluation]:
        from llmm_core.classifier.training import evaluate_stored

        return evaluate_stored(predictor, data.labelled_as(predictor.labelling), store)

    def load(self, tree: Mapping[str, Any], settings: Settings) -> Classifier:
        from llmm_core.classifier.storage import classifier_from

        return classifier_from(tree, settings)

    def rank(self, metrics: Mapping[str, float]) -> Rank:
        """By the balanced error or, for tags, the mean AUC, and then by the log loss."""
        error, loss = metrics["balanced_error"], metrics["log_loss"]
        merit = f"balanced error {percent(error)}"
        if "mean_auc" in metrics:
            error, merit = 1 - metrics["mean_auc"], f"mean AUC {decimal(metrics['mean_auc'])}"
        return Rank(error, loss, f"{merit}, log loss {decimal(loss)}")


def _fixed_but_changed(earlier: Settings, settings: Settings) -> list[str]:
    """The keys that differ although a model's features and shape must stay."""
    from llmm_core.classifier.overrides import differences

    changes = differences(settings, earlier)
    if earlier.model.kind == "gmd":
        changes.pop("model.kind", None)
    if settings.training.mirror is None:
        changes.pop("training.mirror", None)
    return [key for key in changes if key.startswith(_FIXED)]
