"""The first half of training: from labelled files to the corpora that a model learns from."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from llmm_core.cache import Cache
from llmm_core.classifier.feasibility import check_feasible
from llmm_core.data.audit.scan import facts_of, scan, white_levels
from llmm_core.data.dataset import Dataset, Rejected, Splits
from llmm_core.data.images.decoding import UnreadableImageError
from llmm_core.data.images.white import WhiteLevels
from llmm_core.data.splits import assign_folds
from llmm_core.encoding.familiarity import Familiarity
from llmm_core.encoding.pipeline import Pipeline, codebook_plan, fit_pipeline
from llmm_core.errors import InputError
from llmm_core.models.corpus import Corpus
from llmm_core.progress import Work
from llmm_core.task.settings import FOLDS, Settings

#: Calibration wants about this many held-out images.
_HELD_OUT = 250


@dataclass(frozen=True, eq=False)
class Prepared:
    """Extracted data. It serves every model whose settings ask for the same features."""

    #: Scanned, without the images that cannot be used.
    data: Splits
    #: As they were asked for. The pipeline has them as they were filled in.
    settings: Settings
    pipeline: Pipeline = field(repr=False)
    #: Under "train", and under "validation" and "test" where the data has them.
    corpora: dict[str, Corpus] = field(repr=False)
    #: For each training image, the fold in which it is held out, or −1 for none.
    folds: np.ndarray = field(repr=False)
    familiarity: Familiarity = field(repr=False)

    def serves(self, settings: Settings) -> bool:
        return _needs(settings) == _needs(self.settings)

    def without_test(self) -> "Prepared":
        corpora = {name: corpus for name, corpus in self.corpora.items() if name != "test"}
        return replace(self, data=replace(self.data, test=None), corpora=corpora)

    def recorded(self, settings: Settings) -> Settings:
        """`settings` as a model records them: with white levels and the hashes of weights."""
        filled = {"image": self.pipeline.image, "features": self.pipeline.features}
        return settings.model_copy(update=filled)


def _needs(settings: Settings) -> tuple[object, ...]:
    """All that preparation depends on."""
    plan, mirror = codebook_plan(settings), settings.training.mirror
    words = (settings.gmd, settings.model.kind) if plan and plan[0] == "words" else None
    return (
        settings.image,
        settings.features,
        settings.model.positions,
        mirror,
        plan,
        words,
        settings.seed,
    )


def held_out_folds(folds: np.ndarray, settings: Settings) -> list[np.ndarray]:
    """For each twin, a mask of the training images that it does not see."""
    wanted = settings.validation.folds
    wanted = math.ceil(_HELD_OUT * FOLDS / len(folds)) if wanted is None else wanted
    return [mask for fold in range(FOLDS) if (mask := folds == fold).any()][:wanted]


def prepare(
    data: Splits | Dataset,
    settings: Settings,
    *,
    cache: Cache | None = None,
    pipeline: Pipeline | None = None,
) -> Work[Prepared]:
    """Check and extract. The PCA is fitted to the training images, unless a `pipeline` is given."""
    refuse_detector(settings)
    cache = cache or Cache()
    data = data if isinstance(data, Splits) else Splits(data)
    try:
        sets = {"train": _trainable((yield from usable_images(data.train, settings, cache)))}
        train = sets["train"]
        for name, other in (("validation", data.validation), ("test", data.test)):
            if other:
                sets[name] = yield from usable_images(
                    other.labelled_as(train.labelling), settings, cache
                )
        truths = {name: each.truth(train.classes) for name, each in sets.items()}
        folds = assign_folds(train, FOLDS, settings.seed)
        twins = 0 if "validation" in sets else len(held_out_folds(folds, settings))
        check_feasible(settings, train, sum(map(len, sets.values())), 1 + twins)
        if pipeline is None:
            filled = yield from filled_in(settings, train)
            pipeline = yield from fit_pipeline(train.samples, filled, cache)
        choices = 2 if train.labelling == "tags" else len(train.classes)
        corpora, signatures = {}, {}
        for name, each in sets.items():
            encoded = yield from pipeline.corpus(each.samples, truths[name], choices, cache)
            corpora[name], signatures[name] = encoded
    finally:
        cache.trim()
    familiarity = Familiarity.fit(signatures["train"], folds)
    return Prepared(Splits(**sets), settings, pipeline, corpora, folds, familiarity)


def refuse_detector(settings: Settings) -> None:
    """A detector learns from windows, which `detection.training` prepares."""
    if settings.detection.enabled:
        raise InputError(
            "detection.enabled: this works only with models that label whole images; "
            "measure a detector with 'train --test' or 'evaluate'"
        )


def usable_images(data: Dataset, settings: Settings, cache: Cache) -> Work[Dataset]:
    """Scanned, without the images that cannot be read or scaled."""
    data = yield from scan(data, cache)
    kept, rejected = [], list(data.rejected)
    for sample in data.samples:
        try:
            settings.image.scaled_size(facts_of(sample).width, facts_of(sample).height)
            kept.append(sample)
        except UnreadableImageError as error:
            rejected.append(Rejected(sample.source, str(error)))
    if not kept:
        example = f" ({rejected[0]})" if rejected else ""
        raise InputError(f"{data.name}: none of its images can be used{example}")
    return replace(data, samples=tuple(kept), rejected=tuple(rejected))


def _trainable(data: Dataset) -> Dataset:
    """Without the classes that have no image left."""
    source = data.name
    if data.labelling == "tags":
        truth = data.truth()
        if not ((truth == 0).any(0) & (truth == 1).any(0)).any():
            raise InputError(f"{source}: no label is present in some images and absent from others")
        return data
    present = {sample.label for sample in data.samples}
    if len(present) < 2:
        raise InputError(
            f"{source}: has only the class {present.pop()!r}; training needs two or more"
        )
    return replace(data, classes=tuple(name for name in data.classes if name in present))


def filled_in(settings: Settings, train: Dataset) -> Work[Settings]:
    """With what scanned data decides, and with whatever the descriptors need fetched."""
    asked, found = settings.image.white, white_levels(train)
    white = WhiteLevels(integer=asked.integer or found.integer, real=asked.real or found.real)
    features = []
    for feature in settings.features:
        descriptor = yield from feature.descriptor.ready()
        # A lone feature type must take every image, and so must those of sliding windows.
        if len(settings.features) > 1 and not settings.detection.enabled:
            descriptor = descriptor.suited_to([facts_of(sample) for sample in train.samples])
        features.append(feature.model_copy(update={"descriptor": descriptor}))
    image = settings.image.model_copy(update={"white": white})
    return settings.model_copy(update={"image": image, "features": tuple(features)})
