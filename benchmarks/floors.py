"""The time that cannot be avoided, and where the rest of an image's time goes."""

import itertools
import tempfile

import numpy as np
from PIL import Image
from timing import best_seconds, print_table, timed

from llmm_core import Cache
from llmm_core.cache import stage_key
from llmm_core.classifier.examples import held_out_folds
from llmm_core.data.images.decoding import read_image
from llmm_core.data.images.scaling import resized
from llmm_core.detection.sliding.lattice import Lattice, nodes_in
from llmm_core.features.extraction import describe
from llmm_core.features.picture import Picture
from llmm_core.models.tied import Tied
from llmm_core.threads import map_threads, single_blas, thread_count


def decode(file):
    with Image.open(file) as image:
        image.draft(None, (240, 240))
        image.load()


def products_a_second():
    a, b = np.ones((2048, 1024), np.float32), np.ones((1024, 1024), np.float32)
    cores = range(thread_count())
    return len(cores) * a.size * 1024 / best_seconds(lambda: map_threads(lambda _: a @ b, cores))


def floors(classifier, files):
    """Seconds for training cold, training warm and classifying."""
    described, settings = classifier.observe(files[0]).described, classifier.settings
    patches = [len(own.places) for own in described]
    encoding = sum(
        n * p.feature.length * p.dimensions
        for n, p in zip(patches, classifier.pipeline.projections, strict=True)
    )
    scoring = 0
    for part in classifier.model.parts:
        if isinstance(part, Tied):
            views = 1 if part.codebook.mirror is None else 2
            encoding += patches[part.feature] * 2 * part.codebook.length * views
        else:
            scoring += patches[part.feature] * part.weights.size
    fold_models = len(held_out_folds(np.arange(len(files)) % 5, settings))
    learning = scoring * settings.training.patch_share * settings.training.steps * (1 + fold_models)
    decoding, each = timed(lambda: map_threads(decode, files)), len(files) / products_a_second()
    warm = each * (encoding + learning)
    return decoding + warm, warm, decoding + each * (encoding + scoring)


def search_floor(detector, file):
    """Seconds for the products of one search: the PCA and the densities, once at every node."""
    with Image.open(file) as image:
        nodes = nodes_in(Lattice(detector.settings).tiles(image.size))
    each = sum(p.feature.length * p.dimensions for p in detector.pipeline.projections)
    each += sum(part.weights.size for part in detector.model.parts)
    return nodes * each / products_a_second()


@single_blas
def print_steps(classifier, files, scratch):
    """Each step over all `files` in turn, on one thread."""
    pipeline, rows = classifier.pipeline, []

    def step(name, work, items):
        results = list(map(work, items))
        seconds = best_seconds(lambda: sum(1 for _ in map(work, items)), 3)
        rows.append([name, f"{1000 * seconds / len(items):.2f}"])
        return results

    def scaled(image):
        return resized(image.pixels, *pipeline.image.scaled_size(image.width, image.height))

    def stored(described):
        for own in described:
            arrays = {"values": own.values, "places": own.places}
            cache.remember(stage_key(next(keys)), lambda arrays=arrays: arrays)

    def projected(described):
        pairs = zip(pipeline.projections, described, strict=True)
        return [each.bags(each.apply(*own))[0] for each, own in pairs]

    def encoded(vectors):
        return [book.encode(vectors[feature]) for feature, book in pipeline.codebooks.items()]

    cache, keys = Cache(tempfile.mkdtemp(dir=scratch)), itertools.count()
    images = step("Decoding", lambda f: read_image(f, at_least=pipeline.image.scaled_size), files)
    pictures = step("Scaling", scaled, images)
    described = step(
        "Descriptors", lambda p: [describe(Picture(p), f) for f in pipeline.features], pictures
    )
    step("Writing them to the cache, in training", stored, described)
    step("Fisher vectors", encoded, step("PCA", projected, described))
    step("Scores and verdict", classifier.predict, list(map(classifier.observe, files)))
    print_table(["One image on one thread", "ms"], rows)
