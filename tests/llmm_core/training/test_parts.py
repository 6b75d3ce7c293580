"""The patch criterion, and the start that finds an object's parts."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.settings import ModelSettings
from llmm_core.training.clustering import balanced_clusters
from llmm_core.training.discriminative import Optimise
from llmm_core.training.focus import DIVISIONS
from llmm_core.training.objective import Objective
from llmm_core.training.objective_settings import ObjectiveSettings
from llmm_core.training.optimisers import Adam, RProp
from llmm_core.training.parts import FindParts
from llmm_core.training.patch_criterion import with_own_targets
from llmm_core.training.settings import TrainingSettings
from llmm_core.training.stage import Learner

PARTS, PATCHES, ON_OBJECT = 3, 60, 12


def photos(images, tags=False, seed=0):
    """Three kinds of object, of three parts each, on backgrounds that half give them away.

    All patches of an image share a tint, and those of its object share a breed that is as strong
    as the parts. Returns the corpus, and each patch's part or −1.
    """
    random, axes = np.random.default_rng(seed), np.eye(24)
    kinds, matrices, parts = np.arange(images) % 3, [], []
    for kind in kinds:
        own = np.r_[np.arange(ON_OBJECT) % PARTS, [-1] * (PATCHES - ON_OBJECT)]
        own = random.permutation(own)
        ground = 4 * axes[3 + (kind if random.random() < 0.5 else random.integers(3))]
        thing = (
            5 * axes[kind] + 2.5 * axes[6 + 3 * kind + own] + 2.5 * axes[random.integers(15, 18)]
        )
        x = np.where(own[:, None] < 0, ground, thing) + 0.7 * axes[18 + kind]
        matrices.append(x + random.normal(0, 0.3, x.shape))
        parts.append(own)
    truth = (kinds[:, None] == np.arange(3)).astype(int) if tags else kinds[:, None]
    return Corpus((Bags.of(matrices, 24),), truth, 2 if tags else 3), np.array(parts)


def trained(corpus, focus="object", densities=PARTS, optimiser=None):
    learner = Learner(corpus, np.random.default_rng(0))
    training = TrainingSettings(optimiser=optimiser or Adam(rate=0.02), steps=16, patch_share=0.5)
    start = FindParts(ModelSettings(densities=densities, gain=1.5), DIVISIONS[focus], 2)
    for stage in (start, Optimise(training, 2)):
        list(stage.run(learner))
    return learner.model


@pytest.mark.parametrize("optimiser", [Adam(rate=0.02), RProp()], ids=["adam", "rprop"])
@pytest.mark.parametrize("tags", [False, True])
def test_the_evidence_lies_on_the_object_and_the_densities_are_its_parts(tags, optimiser):
    model, (new, parts) = trained(photos(90, tags)[0], optimiser=optimiser), photos(30, tags, 1)
    scores, alignment = model.parts[0].patch_scores(new.bags[0])
    classes, kinds = np.arange(1, 6, 2) if tags else np.arange(3), np.arange(30) % 3
    assert (model.scores(new)[:, classes].argmax(1) == kinds).all()
    for kind, c in enumerate(classes):
        own, truth = np.repeat(kinds == kind, PATCHES), parts.ravel()
        inside = own & (truth >= 0)
        assert scores[inside, c].sum() > 0.95 * scores[own, c].sum()
        assert (scores[~inside, c] == 0).mean() > 0.9
        assert adjusted_rand_score(truth[inside], alignment[inside, c]) > 0.9
    if tags:
        assert not scores[:, ::2].any()


def test_with_regions_the_background_speaks_too():
    corpus, parts = photos(90)
    scores = trained(corpus, focus="regions").parts[0].patch_scores(corpus.bags[0]).scores
    own = scores[np.repeat(corpus.members(), PATCHES, 0)]
    assert (own[parts.ravel() < 0] > 0).mean() > 0.5


@pytest.mark.parametrize("focus", DIVISIONS)
@pytest.mark.parametrize("counts", [[0, 0, 0, 0], [1, 1, 1, 1], [0, 5, 0, 300], [4, 4, 4, 4]])
@pytest.mark.parametrize("spread", [0, 1])
def test_flat_empty_and_tiny_images_give_a_finite_model(counts, spread, focus):
    random = np.random.default_rng(0)
    bags = Bags.of([spread * random.normal(size=(count, 3)) for count in counts], 3)
    # The third class has no image at all.
    corpus = Corpus((bags,), np.array([[0], [1], [0], [1]]), 3)
    assert np.isfinite(trained(corpus, focus, densities=8).parameters()).all()


@pytest.mark.parametrize("patch_weight", [0, 0.7])
@pytest.mark.parametrize(("order", "power", "gain"), [("first", 1, None), ("diagonal", 2.5, 3)])
@pytest.mark.parametrize(("questions", "choices"), [(1, 3), (3, 2)])
def test_the_gradient_matches_finite_differences(
    reference, questions, choices, order, power, gain, patch_weight
):
    model, corpus = reference.problem(order, gain=gain, questions=questions, choices=choices)
    model = model.with_mixtures(lambda m: m.pooled_by(power))
    corpus = with_own_targets(corpus, model.mixtures)
    settings = ObjectiveSettings(
        patch_weight=patch_weight, regularisation=0.1, smoothing=0.05, balance=True
    )
    objective, theta = Objective(model, corpus, settings), model.parameters()

    def value(theta):
        return objective.value(objective.at(theta))

    expected = [(value(theta + d) - value(theta - d)) / 2e-7 for d in 1e-7 * np.eye(len(theta))]
    np.testing.assert_allclose(objective.gradient(objective.at(theta)), expected, atol=1e-5)


@pytest.mark.parametrize(("share", "mirror"), [(0.3, False), (0.3, True), (1, True)])
def test_targets_stay_with_their_patches(share, mirror):
    numbers = np.split(np.arange(100)[:, None], [7, 7, 60])
    bags = replace(Bags.of(numbers, 1), mirror=-np.ones(1, "f4"))
    corpus = Corpus((bags, bags), np.zeros((4, 1), int), 2, targets={1: Bags.of(numbers, 1, "i2")})
    drawn = corpus.subset(np.array([3, 1, 0])).sample(share, np.random.default_rng(0), mirror)
    twice = drawn.with_mirrors()
    for image in range(6):
        assert (np.abs(twice.bags[1][image]) == twice.targets[1][image]).all()


def test_clusters_are_about_equally_full():
    random = np.random.default_rng(0)
    vectors = np.vstack([random.normal(size=(570, 4)), random.normal(2.5, 1, (30, 4))])
    sizes = np.bincount(balanced_clusters(vectors, 4, random).assign(vectors))
    assert len(sizes) == 4 and sizes.min() > 120
