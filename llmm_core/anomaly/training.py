"""Training a `DefectFinder`, setting its threshold on held-out images, and measuring it."""

from dataclasses import replace

import numpy as np

from llmm_core.anomaly.evaluation import DefectEvaluation
from llmm_core.anomaly.finder import DefectFinder
from llmm_core.anomaly.learning import Folded, Judges, learning
from llmm_core.anomaly.measuring import evaluating, evaluation_of, measured
from llmm_core.anomaly.preparation import ImageGrids, describing, pipeline_for
from llmm_core.anomaly.task import anomaly_of, with_anomaly
from llmm_core.anomaly.threshold import HeldOut
from llmm_core.data.dataset import Dataset
from llmm_core.data.splits import assign_folds
from llmm_core.errors import InputError
from llmm_core.progress import Work, collect
from llmm_core.task.contract import Fit, Job
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.settings import FOLDS
from llmm_core.threads import stream_threads

DEFECT = "defect"


def fit(job: Job) -> Work[Fit]:
    data, cache, task = job.data, job.store.cache, anomaly_of(job.settings)
    train, name = data.train, task.good_class(data.train)
    is_good = np.array([sample.label == name for sample in train.samples])
    good, bad = (train.subset(np.flatnonzero(rows)) for rows in (is_good, ~is_good))
    if len(good.keys) < 2:
        raise InputError(f"{train.name}: needs at least 2 different images of good parts")
    pipeline, warnings = yield from pipeline_for(job.settings, train, good)
    try:
        goods = yield from describing(pipeline, good, cache, more_views=True)
        bads = yield from describing(pipeline, bad, cache)
    finally:
        cache.trim()
    if not all(len(grid.patches) for grid in goods.grids):
        raise InputError("marks: they hide all of an image, so nothing is left to look at")
    random = np.random.default_rng(job.settings.seed)
    learned = yield from learning(
        Folded(goods, _folds(good, job)),
        Folded(bads, _folds(bad, job)),
        task.centres,
        pipeline.zoom,
        random,
    )
    scores = np.array([each.score for each in learned.maps])
    finder = DefectFinder(
        (name, DEFECT if name != DEFECT else "other"),
        with_anomaly(job.settings, good=name).with_features(pipeline.image, pipeline.features),
        pipeline,
        learned.final.scorer,
        goods.exemplars(learned.final.typical),
        HeldOut(scores[: len(good)], scores[len(good) :]),
    )
    if data.validation:
        given = yield from evaluating(finder, data.validation, cache)
        finder = replace(finder, held_out=finder.held_out.joined(given.by_truth))
        validation = given.under(finder)
    else:
        validation = yield from _by_folds(finder, good.joined(bad), learned, goods)
    evaluations: dict[str, Evaluation] = {"validation": validation}
    if data.test:
        evaluations["test"] = yield from evaluating(finder, data.test, cache)
    return Fit(finder, data, evaluations, warnings)


def _folds(data: Dataset, job: Job) -> np.ndarray:
    """One for each image, from 0 without gaps. A single recording is cut into stretches."""
    if not data:
        return np.zeros(0, int)
    alike = tuple(replace(sample, labels=data.classes[:1]) for sample in data.samples)
    copies = job.store.copies(data)
    folds = assign_folds(replace(data, samples=alike), FOLDS, job.settings.seed, copies)
    if folds.max() == folds.min():
        order = {key: at for at, key in enumerate(dict.fromkeys(s.key for s in data.samples))}
        folds = np.array([order[sample.key] * FOLDS // len(order) for sample in data.samples])
    return np.unique(folds, return_inverse=True)[1]


def _by_folds(
    finder: DefectFinder, data: Dataset, learned: Judges, goods: ImageGrids
) -> Work[DefectEvaluation]:
    pairs = zip(learned.maps, data.samples, strict=True)
    results = stream_threads(lambda pair: measured(*pair), pairs)
    found = yield from collect("Measuring", results, len(data))
    models = {
        judge: replace(finder, scorer=judge.scorer, exemplars=goods.exemplars(judge.typical))
        for judge in set(learned.judges)
    }
    judges = [models[judge] for judge in learned.judges]
    return replace(evaluation_of(finder, data, found), judges=judges)
