"""Discriminative splitting (section 3.10).

The thesis shifts the parameters "by a factor ε" and gives no direction. One shared direction
leaves most children without patches. Here each density gets a random one of its own, and the
boundary between its children passes through the mean of its patches.
"""

import math
from dataclasses import replace

import numpy as np

from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture


def split_densities(
    mixture: Mixture, corpus: Corpus, epsilon: float, most: int, random: np.random.Generator
) -> Mixture:
    """(λ, α) becomes (λ ± εv, α ∓ εv·mean), for the fullest densities first."""
    bags = corpus.bags[mixture.feature]
    alignment = mixture.totals(bags, align=True).alignment
    sums = mixture.with_parameters(mixture.gradient(bags, corpus.members() * 1.0, alignment))
    means = sums.weights[..., : bags.dimensions] / np.maximum(sums.alphas, 1e-30)[..., None]
    live = np.maximum(mixture.live, np.minimum(2 * mixture.live, most))
    padding = (0, 0), (0, max(0, live.max() - mixture.alphas.shape[1]))
    alphas = np.pad(mixture.alphas, padding)
    weights, lineage = (np.pad(a, (*padding, (0, 0))) for a in (mixture.weights, mixture.lineage))
    for c, (before, after) in enumerate(zip(mixture.live, live, strict=True)):
        parents = np.sort(np.argsort(-sums.alphas[c, :before], kind="stable")[: after - before])
        children = np.arange(before, after)
        # A sum over two copies would double the likelihood.
        alphas[c, parents] -= math.log(2) if mixture.soft else 0
        for array in (weights, alphas, lineage):
            array[c, children] = array[c, parents]
        shifts = random.normal(size=(len(parents), bags.dimensions))
        shifts *= epsilon / np.linalg.norm(shifts, axis=1, keepdims=True)
        for sign, half in ((1, parents), (-1, children)):
            weights[c, half, : bags.dimensions] += sign * shifts
            alphas[c, half] -= sign * (shifts * means[c, parents]).sum(1)
        lineage[c, parents, 1] = lineage[c, children, 0] = lineage[c, parents].mean(1)
    return replace(mixture, weights=weights, alphas=alphas, live=live, lineage=lineage)
