"""A classifier's job: preparing and learning, anew, from a saved model or from an earlier fit."""

from dataclasses import replace

import numpy as np

from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.classifier.learning import learn
from llmm_core.classifier.optimising import in_blocks
from llmm_core.classifier.preparation import Prepared, prepare, usable_images
from llmm_core.data.dataset import Dataset
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.contract import Fit, Job


def fit_classifier(job: Job) -> Work[Fit]:
    earlier, settings = job.earlier, job.settings
    prepared = earlier.workings if earlier else None
    if job.start:
        assert isinstance(job.start, Classifier)
        if job.data.train.has_marks:
            raise InputError(
                "marks: a saved model keeps the marks that it was trained with, and cannot learn "
                "new ones; train a new model"
            )
        prepared = yield from _prepare_like(job.start, job)
        return (yield from learn(prepared, start=job.start, steering=job.steering))
    if isinstance(prepared, Prepared) and prepared.serves(settings):
        prepared.check_feasible(settings)
    else:
        prepared = yield from prepare(job.data, settings, store=job.store)
    return (
        yield from learn(
            prepared,
            settings,
            earlier.step if earlier and job.further else None,
            steering=job.steering,
            compare=job.compare,
            share_gaussians=True,
        )
    )


def evaluate_stored(
    classifier: Classifier, data: Dataset, store: FeatureStore
) -> Work[LabelEvaluation]:
    """As training measures its test images, so that the next step's model only has to score."""
    data = yield from usable_images(data, classifier.settings, store.cache)
    encoded = yield from store.encoded(data, classifier.pipeline)
    choices = 2 if classifier.labelling == "tags" else len(classifier.classes)
    corpus = encoded.labelled(data.truth(classifier.classes), choices)
    scores = yield from in_blocks("Classifying", corpus, classifier.scores)
    return LabelEvaluation(data, classifier.classes, scores)


def _prepare_like(start: Classifier, job: Job) -> Work[Prepared]:
    """With the classes, the pipeline and the mirroring of `start`."""
    train = replace(job.data.train.labelled_as(start.labelling), classes=start.classes)
    prepared = yield from prepare(
        replace(job.data, train=train),
        job.settings.with_mirror(start.settings.training.mirror),
        store=job.store,
        pipeline=start.pipeline,
    )
    if missing := [name for name in start.classes if name not in prepared.examples.classes]:
        raise InputError(f"{train.name}: has no image of the model's class {missing[0]!r}")
    known = {
        role: np.array(
            [
                sample.key in start.learned or start.familiarity.recognises(signature)
                for sample, signature in zip(part.samples, prepared.signatures[role], strict=True)
            ]
        )
        for role, part in prepared.data.parts.items()
    }
    return replace(prepared, known=known)
