"""From labelled images to the files that `lflmm` reads, with the features that `train` uses."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from classifire.cli.errors import UsageError
from classifire.cli.extraction.layout import CLASSES_FILE, ExportLayout, SplitFiles, suffixes_for
from classifire.cli.outputs import check_outputs
from llmm_core.atomic import replacing
from llmm_core.cache import Cache
from llmm_core.classifier.preparation import usable_images
from llmm_core.data.dataset import Dataset, Splits
from llmm_core.data.readers.fire_list import write_fire_list
from llmm_core.encoding.pipeline import Pipeline, fit_pipeline
from llmm_core.errors import InputError
from llmm_core.features.descriptors import Histogram, Patches
from llmm_core.features.extraction import Described, Extractor
from llmm_core.features.projection import Pca, Projection
from llmm_core.fire.classes import class_numbers, read_classes, write_classes
from llmm_core.fire.local_features import LocalFeatures, write_local_features
from llmm_core.fire.pca import read_pca, write_pca
from llmm_core.fire.text import write_lines
from llmm_core.models.settings import ModelSettings
from llmm_core.progress import Work, collect
from llmm_core.settings_text import as_toml
from llmm_core.task.settings import Settings
from llmm_core.threads import stream_threads

_SETTINGS_FILE = "settings.toml"


def export(
    splits: Splits,
    settings: Settings,
    out: Path,
    suffixes: Sequence[str],
    pca_files: Sequence[Path],
    *,
    beside: bool,
    force: bool,
) -> Work[ExportLayout]:
    """With `pca_files`, data that has no splits is test data."""
    suffixes = _checked(suffixes, settings) or suffixes_for(settings)
    pcas = _loaded(pca_files, settings) if pca_files else {}
    sets = splits.parts
    sets = {"test": splits.train} if pcas and len(sets) == 1 else sets
    cache, parts = Cache(), {}
    for role, data in sets.items():
        data = yield from usable_images(data.labelled_as(splits.train.labelling), settings, cache)
        parts[role] = SplitFiles.in_place(data) if beside else SplitFiles.copied(data, out / role)
    first = next(iter(parts.values())).data
    numbers = _numbers([part.data for part in parts.values()], pca_files)
    layout = ExportLayout(out, parts, suffixes, numbers)
    _check(layout, settings, fitting=not pcas, beside=beside, force=force)
    try:
        plan = yield from settings.encoding.filled_in(first.facts)
        settings = settings.with_features(plan.image, plan.features)
        if not pcas:
            pcas = yield from _fitted(first, settings, cache)
            _write_recipe(layout, settings, pcas)
        pipeline = _pipeline(settings, pcas)
        for part in parts.values():
            write = partial(
                _write_image, pipeline, pipeline.extractor(cache), suffixes, part, beside
            )
            written = stream_threads(write, range(len(part.names)))
            yield from collect("Writing features", written, len(part.names))
    finally:
        cache.trim()
    # Last, so that a list is never there without its features.
    for path, listing in layout.lists().items():
        write_fire_list(listing, path)
    return layout


def _checked(suffixes: Sequence[str], settings: Settings) -> tuple[str, ...]:
    words, count = tuple(suffix.removeprefix(".") for suffix in suffixes), len(settings.features)
    stems = {word.removesuffix(".gz").casefold() for word in words}
    if words and not len(words) == len(stems) == count:
        raise UsageError(f"--suffix: give {count}, all different, one for each feature type")
    for word in words:
        if not word or not all(letter.isalnum() or letter in "._-+" for letter in word):
            raise UsageError(f"--suffix: {word!r} should have only letters, digits and . _ - +")
    return words


def _reduced(settings: Settings) -> list[int]:
    """The feature types that have a PCA."""
    return [index for index, feature in enumerate(settings.features) if feature.dimensions]


def _loaded(files: Sequence[Path], settings: Settings) -> dict[int, Pca]:
    if len(files) != len(reduced := _reduced(settings)):
        raise UsageError(f"--load-pca: these settings use {len(reduced)} PCAs, not {len(files)}")
    pcas = dict(zip(reduced, map(read_pca, files), strict=True))
    for file, (index, pca) in zip(files, pcas.items(), strict=True):
        feature = settings.features[index]
        if len(pca.mean) != feature.length:
            raise InputError(
                f"{file}: is for {len(pca.mean)} values a patch, but these settings give "
                f"{feature.length}; use the settings that it was made with"
            )
        if feature.whiten and not pca.variances.any():
            raise InputError(f"{file}: has no variances, which features.{index}.whiten needs")
    return pcas


def _fitted(train: Dataset, settings: Settings, cache: Cache) -> Work[dict[int, Pca]]:
    """With all their components, as FIRE's files hold them, and with no codebook."""
    if not (reduced := _reduced(settings)):
        return {}
    features = tuple(
        each.model_copy(update={"dimensions": each.dimensions and each.length})
        for each in settings.features
    )
    whole = settings.model_copy(update={"features": features, "model": ModelSettings()})
    projections = (yield from fit_pipeline(train.samples, whole.encoding, cache)).projections
    return {index: pca for index in reduced if (pca := projections[index].pca)}


def _pipeline(settings: Settings, pcas: dict[int, Pca]) -> Pipeline:
    projections = (
        Projection(
            feature,
            pcas[index].truncated(feature.dimensions) if feature.dimensions else None,
            settings.model.positions,
        )
        for index, feature in enumerate(settings.features)
    )
    return Pipeline(settings.image, tuple(projections))


def _numbers(sets: Sequence[Dataset], pca_files: Sequence[Path]) -> dict[str, int]:
    """Test data that comes later takes the numbers that were saved beside the PCA."""
    if sets[0].labelling == "tags":
        return {}
    if pca_files and (saved := pca_files[0].with_name(CLASSES_FILE)).is_file():
        numbers = read_classes(saved)
    else:
        present = {sample.label for sample in sets[0].samples}
        names = [name for name in sets[0].classes if name in present]
        numbers = dict(zip(names, class_numbers(names), strict=True))
    for data in sets:
        data.truth(list(numbers))
    return numbers


def _check(
    layout: ExportLayout, settings: Settings, *, fitting: bool, beside: bool, force: bool
) -> None:
    few = list(layout.lists())
    if fitting:
        few += [layout.out / _SETTINGS_FILE, *map(layout.pca_file, _reduced(settings))]
        few += [layout.out / CLASSES_FILE] if layout.numbers else []
    many = []
    for part in layout.parts.values():
        many += [] if beside else [part.base / name for name in part.names]
        many += [part.feature_file(n, s) for n in range(len(part.names)) for s in layout.suffixes]
    images = [file for part in layout.parts.values() for file in part.data.files]
    if taken := [path for path in many if os.path.lexists(path)]:
        originals = set(map(os.path.realpath, images))
        for path in taken:
            if os.path.realpath(path) in originals:
                raise InputError(f"{path}: is one of the images; choose another --out or --suffix")
    sources = [part.data.origin for part in layout.parts.values()]
    for source in sources if not beside else ():
        if source and source.is_dir() and layout.out.resolve().is_relative_to(source.resolve()):
            raise InputError(f"{layout.out}: lies within {source}, where it would pass for a class")
    check_outputs(*few, *taken[:1], force=force, inputs=sources)


def _write_recipe(layout: ExportLayout, settings: Settings, pcas: dict[int, Pca]) -> None:
    """All that it takes to extract further images in the same way."""
    for index, pca in pcas.items():
        write_pca(layout.pca_file(index), pca)
    write_lines(layout.out / _SETTINGS_FILE, as_toml(settings).splitlines(), zipped=False)
    if layout.numbers:
        write_classes(layout.out / CLASSES_FILE, layout.numbers)


def _write_image(
    pipeline: Pipeline,
    extractor: Extractor,
    suffixes: Sequence[str],
    part: SplitFiles,
    beside: bool,
    image: int,
) -> None:
    sample, name = part.data.samples[image], part.names[image]
    if not beside:
        # With the images in it, the list is data for the other commands too.
        (part.base / name).parent.mkdir(parents=True, exist_ok=True)
        with (
            sample.file.open("rb") as original,
            replacing(part.base / name, durable=False) as copy,
        ):
            shutil.copyfileobj(original, copy)
    for projection, own, suffix in zip(
        pipeline.projections, extractor(sample), suffixes, strict=True
    ):
        features = replace(_as_fire(projection, own), filename=name)
        write_local_features(part.feature_file(image, suffix), features)


def _as_fire(projection: Projection, described: Described) -> LocalFeatures:
    vectors = projection.bags(projection.apply(*described))[0]
    places = np.column_stack([np.rint(described.places[:, :2]), described.places[:, 2] // 2])
    descriptor, winsize, zsize = projection.feature.descriptor, 0, 0
    if isinstance(descriptor, Patches | Histogram):
        winsize, zsize = projection.feature.side // 2, 3 if descriptor.colour else 1
    return LocalFeatures(vectors, places, winsize, zsize, "", (described.width, described.height))
