"""The first half of training: from labelled images to the examples that a model learns from."""

from dataclasses import dataclass, field, replace

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.congealing import as_saved, with_templates
from llmm_core.classifier.examples import Examples, held_out_folds, mirrors
from llmm_core.classifier.feasibility import check_feasible
from llmm_core.classifier.task import Classification
from llmm_core.data.audit.scan import scan
from llmm_core.data.dataset import Dataset, Rejected, Splits
from llmm_core.data.images.source import UnreadableImageError
from llmm_core.data.splits import assign_folds
from llmm_core.data.unlabelled import to_learn_from
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.pipeline import Pipeline
from llmm_core.encoding.store import FeatureStore
from llmm_core.errors import InputError
from llmm_core.progress import Work
from llmm_core.task.settings import FOLDS, Settings
from llmm_core.training.generative import Fitted


@dataclass(frozen=True, eq=False)
class Prepared:
    """Extracted data. It serves every model whose settings ask for the same features."""

    #: Scanned, without the images that cannot be used.
    data: Splits
    #: As they were asked for.
    settings: Settings
    examples: Examples
    #: What `training.mirror` came to.
    mirror: bool
    #: By split, one row an image.
    signatures: dict[str, np.ndarray] = field(repr=False)
    #: By split, which images the model that training starts from has learned from.
    known: dict[str, np.ndarray] = field(default_factory=dict, repr=False)
    #: The Gaussian starts so far, which later models can share.
    gaussians: Fitted = field(default_factory=dict, repr=False)

    def serves(self, settings: Settings) -> bool:
        same_sides = settings.training.mirror == self.settings.training.mirror
        return same_sides and settings.encoding == self.settings.encoding

    def check_feasible(self, settings: Settings) -> None:
        check_feasible(
            settings, self.data.train, 0, _learners(self.data, self.examples.folds, settings)
        )


def prepare(
    data: Splits | Dataset,
    settings: Settings,
    *,
    cache: Cache | None = None,
    store: FeatureStore | None = None,
    pipeline: Pipeline | None = None,
) -> Work[Prepared]:
    """Check the images and extract their features, for `learn`.

    Parameters:
        data: What `open_data` gives, or one set of images to train on.
        settings: Those of the features count. `learn` can be given others for the model.
        cache: Where descriptors are kept on disk. By default, the user's cache folder.
        store: In the place of `cache`: what an earlier call has extracted from the same images.
        pipeline: The features of a saved model. By default they are fitted to the training images.

    >>> prepared = finish(prepare(open_data("photos"), preset("thesis-baseline")))
    >>> len(prepared.data.train)
    45
    """
    if not isinstance(settings.task, Classification):
        raise InputError(
            f"task: only a classifier is prepared in this way; for the task {settings.task.kind}, "
            "call train"
        )
    store, given = store or FeatureStore(cache), to_learn_from(data)
    train = _trainable((yield from usable_images(given.train, settings, store.cache)))
    parts = {"train": train}
    for role, other in (("validation", given.validation), ("test", given.test)):
        if other:
            labelled = other.labelled_as(train.labelling)
            parts[role] = yield from usable_images(labelled, settings, store.cache)
    truths = {role: part.truth(train.classes) for role, part in parts.items()}
    data, folds = Splits(**parts), assign_folds(train, FOLDS, settings.seed, store.copies(train))
    images = sum(map(len, parts.values()))
    check_feasible(settings, train, images, _learners(data, folds, settings))
    pipeline = pipeline or (yield from store.pipeline(train, settings.encoding))
    if settings.model.positions == "object" and not pipeline.templates:
        pipeline = yield from with_templates(pipeline, train, folds, store.cache, settings.seed)
    choices = 2 if train.labelling == "tags" else len(train.classes)
    encoded = yield from store.encoded(train, pipeline)
    if pipeline.sieve and not np.median(sum(bags.counts for bags in encoded.bags)):
        raise InputError(
            "marks: they leave no patch to learn from in most images; erase some of the marks"
        )
    if not (mirror := mirrors(encoded.labelled(truths["train"], choices), folds, settings)):
        pipeline = pipeline.one_sided
    corpora, signatures = {}, {}
    for role, part in parts.items():
        encoded = yield from store.encoded(part, pipeline)
        corpora[role], signatures[role] = (
            encoded.labelled(truths[role], choices),
            encoded.signatures,
        )
    familiarity = Familiarity.fit(signatures["train"], folds, pipeline.profilers)
    pipeline = as_saved(pipeline)
    examples = Examples(train.classes, train.labelling, pipeline, corpora, folds, familiarity)
    return Prepared(data, settings, examples, mirror, signatures)


def usable_images(data: Dataset, settings: Settings, cache: Cache) -> Work[Dataset]:
    """Scanned, without the images that cannot be read or scaled."""
    data = scalable_images((yield from scan(data, cache)), settings)
    if not data:
        example = f" ({data.rejected[0]})" if data.rejected else ""
        raise InputError(f"{data.name}: none of its images can be used{example}")
    return data


def scalable_images(data: Dataset, settings: Settings) -> Dataset:
    """Scanned data, in which the images that cannot be scaled are left out."""
    kept, rejected = [], list(data.rejected)
    for sample, facts in zip(data.samples, data.facts, strict=True):
        try:
            settings.image.scaled_size(facts.width, facts.height)
            kept.append(sample)
        except UnreadableImageError as error:
            rejected.append(Rejected(sample.source, str(error)))
    return replace(data, samples=tuple(kept), rejected=tuple(rejected))


def _learners(data: Splits, folds: np.ndarray, settings: Settings) -> int:
    return 1 if data.validation else 1 + len(held_out_folds(folds, settings))


def _trainable(data: Dataset) -> Dataset:
    """Without the classes that have no image left."""
    if data.labelling == "tags":
        truth = data.truth()
        if not ((truth == 0).any(0) & (truth == 1).any(0)).any():
            advice = ". To learn where the boxes are, use the preset 'detector'" * data.has_boxes
            raise InputError(
                f"{data.name}: no label is present in some images and absent from others, so a "
                f"classifier has nothing to learn{advice}"
            )
        return data
    present = {sample.label for sample in data.samples}
    if len(present) < 2:
        raise InputError(
            f"{data.name}: has only the class {present.pop()!r}; training needs two or more. "
            "If all show good parts, use the preset 'anomaly'"
        )
    return replace(data, classes=tuple(name for name in data.classes if name in present))
