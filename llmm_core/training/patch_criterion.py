"""What training asks of single patches, so that densities stay parts and the rest stays silent.

For an image of L patches, with weight w in the criterion, it adds to F

    w / L · Σ_l [ log p(target_l | x_l, true class) − mean over the wrong classes c of s_cl ]

where p is the softmax over the class's densities and the silent one, and s = max(0, max_i g).
The first term is the held alignment of 3.24, taken patch by patch. Without it, one density would
take over the whole object. The second silences a class in the images of other classes.
"""

from dataclasses import replace

import numpy as np

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture, Totals
from llmm_core.models.silent_kernels import FREE

_IMAGES_A_BLOCK = 128


def patch_value(mixture: Mixture, corpus: Corpus, totals: Totals, weights: np.ndarray) -> float:
    """The term above, for (images, questions) `weights` and the mixture's `totals`."""
    bags, (true, wrong) = corpus.bags[mixture.feature], _factors(mixture, corpus, weights)
    likelihood, _ = mixture.target_likelihood(bags, _targets(mixture, corpus), true)
    return likelihood - float((np.repeat(wrong.T, bags.counts, 1) * totals.spoken).sum())


def patch_gradient(
    mixture: Mixture, corpus: Corpus, totals: Totals, weights: np.ndarray
) -> np.ndarray:
    """∂`patch_value`/∂parameters."""
    bags, (true, wrong) = corpus.bags[mixture.feature], _factors(mixture, corpus, weights)
    _, towards_targets = mixture.target_likelihood(bags, _targets(mixture, corpus), true)
    speaks = (totals.spoken > 0).astype(totals.spoken.dtype)
    return towards_targets - mixture.patch_gradient(bags, wrong, totals.alignment, speaks)


def speaking_classes(corpus: Corpus) -> np.ndarray:
    """The indices of the classes that have parts: all, but for the absence of a tag."""
    classes = np.arange(corpus.questions * corpus.choices)
    return classes[1::2] if corpus.tags else classes


def blank_targets(corpus: Corpus, feature: int) -> Bags:
    """For `Corpus.targets`: every patch is free."""
    offsets = corpus.bags[feature].offsets
    values = np.full((offsets[-1], corpus.questions), FREE, np.int16)
    return Bags(values, np.column_stack([offsets[:-1], offsets[1:]]))


def with_own_targets(corpus: Corpus, mixtures: list[Mixture]) -> Corpus:
    """Where a silent mixture has no targets yet, its present alignment is held."""
    targets = dict(corpus.targets)
    for mixture in mixtures:
        if mixture.silent and mixture.feature not in targets:
            targets[mixture.feature] = _alignment_of(mixture, corpus)
    return replace(corpus, targets=targets)


def _alignment_of(mixture: Mixture, corpus: Corpus) -> Bags:
    targets, silent = blank_targets(corpus, mixture.feature), mixture.alphas.shape[1]
    true_classes = np.arange(corpus.questions) * corpus.choices + corpus.truth.clip(0)
    for start in range(0, len(corpus), _IMAGES_A_BLOCK):
        images = slice(start, start + _IMAGES_A_BLOCK)
        bags = corpus.bags[mixture.feature].subset(images)
        totals = mixture.totals(bags, align=True)
        densities = np.where(totals.spoken > 0, totals.alignment, silent).T
        own = np.take_along_axis(densities, np.repeat(true_classes[images], bags.counts, 0), 1)
        targets.values[targets.offsets[start] :][: len(own)] = own
    return targets


def _targets(mixture: Mixture, corpus: Corpus) -> np.ndarray:
    """(questions, patches)"""
    return np.ascontiguousarray(corpus.targets[mixture.feature].in_a_row().T, np.int16)


def _factors(mixture: Mixture, corpus: Corpus, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """What one patch counts for, (images, classes): at the true classes, and at the wrong ones."""
    counts, members = corpus.bags[mixture.feature].counts, corpus.members()
    each = (weights / np.maximum(counts, 1)[:, None]).repeat(corpus.choices, 1)
    if corpus.tags:
        each[:, ::2] = 0
    return each * members, each * ~members / (corpus.choices - 1)
