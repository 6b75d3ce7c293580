"""Whether left and right matter in some training data.

A small Fisher vector describes a sample of the images. Its densities come in mirrored pairs, so
mirroring an image only swaps the halves of the vector and changes signs. Ridge regression is
cross-validated twice: on the vectors, and on their part that mirroring leaves alone. Left and right
matter if the first errs clearly less, in all or for any one class.
"""

from dataclasses import replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.codebook import Codebook
from llmm_core.models.corpus import Corpus
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.gaussians import Gaussians
from llmm_core.models.settings import GmdSettings
from llmm_core.threads import map_threads, single_blas
from llmm_core.training.criterion import true_log_odds

_PAIRS = 8
_GROWTH = GmdSettings(pooling="none", iterations=1, patches_per_density=200, epsilon=0.1)
#: The sample has about this many images, or more if a class would get too few, up to a limit.
_USUAL_IMAGES, _LEAST_A_CLASS, _MOST_IMAGES = 240, 12, 1200
_PATCHES_AN_IMAGE, _IMAGES_A_BLOCK = 600, 8
_RIDGE = 0.3
#: Turns the scores of ridge regression into log odds.
_SHARPNESS = 12
_FEWEST_JUDGED = 4
#: In standard errors.
_CLEAR = 2.5
#: The least fall in error that is worth giving up the mirror images for.
_WORTHWHILE, _WORTHWHILE_FOR_ONE_CLASS = 0.03, 0.15


@single_blas
def sides_matter(corpus: Corpus, folds: np.ndarray, random: np.random.Generator) -> bool:
    """`folds` has each image's fold, or −1 if it is never held out."""
    rows = _stratified(corpus, random)
    sample, folds = corpus.subset(rows), folds[rows]
    kernels = [_kernels(bags, random) for bags in sample.bags if bags.offsets[-1]]
    if not kernels or len(np.unique(folds)) < 2:
        return False
    plain, blind = map_threads(
        lambda each: _held_out_scores(each, sample, folds), np.sum(kernels, 0)
    )
    gains = _soft_errors(blind, sample.truth) - _soft_errors(plain, sample.truth)
    judged = (folds >= 0)[:, None] & (sample.truth >= 0)
    if _is_clear(gains[judged], _WORTHWHILE):
        return True
    return any(
        _is_clear(own[counted & (truth == answer)], _WORTHWHILE_FOR_ONE_CLASS)
        for own, counted, truth in zip(gains.T, judged.T, sample.truth.T, strict=True)
        for answer in range(sample.choices)
    )


def _soft_errors(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(images, questions): 1 − p of the right answer, which tells more than a count of errors."""
    return np.exp(-np.logaddexp(0, true_log_odds(_SHARPNESS * scores, truth)))


def _is_clear(gains: np.ndarray, least_mean: float) -> bool:
    """A paired t test: t = mean / (s / √n)."""
    if len(gains) < _FEWEST_JUDGED:
        return False
    mean, standard_error = gains.mean(), gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(mean >= max(least_mean, _CLEAR * standard_error))


def _stratified(corpus: Corpus, random: np.random.Generator) -> np.ndarray:
    """The rows of a sample in which every class has the same share, if it has enough images."""
    members = corpus.members()
    each = max(_LEAST_A_CLASS, _USUAL_IMAGES // members.shape[1])
    chosen = [random.permutation(np.flatnonzero(own))[:each] for own in members.T]
    rows = np.unique(np.concatenate(chosen))
    return np.sort(random.permutation(rows)[:_MOST_IMAGES])


def _kernels(bags: Bags, random: np.random.Generator) -> np.ndarray:
    """(2, images, images): the products of the images' vectors, and of their even parts."""
    assert bags.mirror is not None, "the settings ask for a PCA"
    codebook = Codebook(_paired_gaussians(bags, bags.mirror, random), "fisher")
    share = min(1, _PATCHES_AN_IMAGE / bags.counts.mean())
    blocks = np.array_split(np.arange(len(bags)), -(-len(bags) // _IMAGES_A_BLOCK))

    def encoded(job: tuple[np.ndarray, np.random.Generator]) -> list[np.ndarray]:
        sample = bags.subset(job[0]).sample(share, job[1])
        return [codebook.encode(sample[image]) for image in range(len(sample))]

    jobs = list(zip(blocks, random.spawn(len(blocks)), strict=True))
    vectors = np.concatenate(map_threads(encoded, jobs))
    halves = vectors.reshape(len(bags), 2, -1, 2, bags.dimensions)
    # The first-order statistics change their signs with the patches, and the second do not.
    signs = np.stack([bags.mirror, np.ones_like(bags.mirror)])
    even = (halves[:, 0] + signs * halves[:, 1]).reshape(len(bags), -1)
    return np.stack([vectors @ vectors.T, even @ even.T / 2])


def _paired_gaussians(bags: Bags, mirror: np.ndarray, random: np.random.Generator) -> Gaussians:
    """Some densities, and then their mirror images."""
    vectors = bags.pooled(_GROWTH.sample_size(_PAIRS), random)
    growing = GrowingMixtures(Bags.single(vectors), _GROWTH)
    for _ in range(_GROWTH.rounds(_PAIRS)):
        growing.split(_PAIRS)
        growing.reestimate()
    own = growing.classes[0]
    twice = {name: np.concatenate([values, values]) for name, values in vars(own).items()}
    return replace(Gaussians(**twice), means=np.concatenate([own.means, own.means * mirror]))


def _held_out_scores(kernel: np.ndarray, sample: Corpus, folds: np.ndarray) -> np.ndarray:
    """(images, classes) = K_held,rest (K_rest,rest + λI)⁻¹ T_rest, for each fold in turn.

    Vectors and targets are centred. Every class weighs the same, so that a rare one can win.
    """
    kernel = kernel - kernel.mean(0) - kernel.mean(1, keepdims=True) + kernel.mean()
    ridge = _RIDGE * np.trace(kernel) / len(kernel) + 1e-9
    members = sample.members()
    targets = members * (len(members) / sample.choices / np.maximum(members.sum(0), 1))
    scores = np.zeros(members.shape)
    for fold in np.unique(folds[folds >= 0]):
        held, rest = folds == fold, folds != fold
        system = kernel[np.ix_(rest, rest)] + ridge * np.eye(rest.sum())
        solved = np.linalg.solve(system, targets[rest] - targets[rest].mean(0))
        scores[held] = kernel[np.ix_(held, rest)] @ solved
    return scores
