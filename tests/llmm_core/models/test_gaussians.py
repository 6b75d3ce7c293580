from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from llmm_core.errors import InputError
from llmm_core.features.bags import Bags
from llmm_core.models.em import GrowingMixtures
from llmm_core.models.gaussians import shares_variances
from llmm_core.models.settings import GmdSettings
from llmm_core.training.generative import Convert, FitGmd, UseSumRule
from llmm_core.training.stage import Learner


def log_densities(g, x):
    """(patches, I): log N(x | μ_i, Σ_i), by SciPy."""
    return norm.logpdf(x[:, None], g.means, np.sqrt(g.variances)).sum(2)


def fitted(reference, pooling="class", positions=0):
    corpus = reference.clusters(images=32, classes=3)
    corpus = replace(corpus, bags=(replace(corpus.bags[0], position_columns=positions),))
    learner = Learner(corpus.subset(np.r_[0:32, 0:30:3]), np.random.default_rng(0))
    list(FitGmd(GmdSettings(pooling=pooling), 4).run(learner))
    return learner


def log_posteriors(learner, reduce):
    corpus, priors = learner.corpus, np.bincount(learner.corpus.truth[:, 0]) / len(learner.corpus)
    joint = np.log(priors) + [
        [
            reduce(log_densities(g, corpus.bags[0][n]) + np.log(g.weights), 1).sum()
            for g in learner.gmds[0]
        ]
        for n in range(len(corpus))
    ]
    return joint - joint[:, :1]


@pytest.mark.parametrize("positions", [0, 2])
@pytest.mark.parametrize(
    ("pooling", "order"),
    [("class", "first"), ("class", "full"), ("cluster", "diagonal"), ("none", "full")],
)
def test_the_converted_model_has_the_posterior_of_the_gaussians(
    reference, pooling, order, positions
):
    learner = fitted(reference, pooling, positions)

    def odds():
        scores = learner.model.scores(learner.corpus)
        return scores - scores[:, :1]

    np.testing.assert_allclose(odds(), log_posteriors(learner, logsumexp), atol=2e-4)
    for soft, reduce in ((True, logsumexp), (False, np.max)):
        list(Convert(order, soft).run(learner))
        np.testing.assert_allclose(odds(), log_posteriors(learner, reduce), atol=2e-4)


@pytest.mark.parametrize("pooling", ["cluster", "none"])
def test_first_order_refuses_variances_that_do_not_cancel(reference, pooling):
    learner = fitted(reference, pooling)
    assert not shares_variances(learner.gmds[0])
    with pytest.raises(InputError, match="first-order"):
        list(Convert("first").run(learner))


def test_the_sum_rule_averages_the_posteriors_of_the_patches(reference):
    learner = fitted(reference, "none")
    priors, x = learner.log_priors(), learner.corpus.bags[0][5]
    joint = [logsumexp(log_densities(g, x), 1, g.weights) for g in learner.gmds[0]]
    list(UseSumRule().run(learner))
    expected = softmax(np.transpose(joint) + priors, 1).mean(0)
    np.testing.assert_allclose(learner.model.scores(learner.corpus)[5], expected, atol=1e-5)


def blobs(offset=0.0):
    random = np.random.default_rng(0)
    centres = np.array([[-6, -6], [6, 3], [0, 12], [14, 14]])
    return (
        centres.repeat([100, 200, 300, 400], 0) + random.normal(size=(1000, 2)) + offset
    ).astype("f4")


@pytest.mark.parametrize("pooling", ["class", "cluster", "none"])
def test_no_reestimation_lowers_the_likelihood(pooling):
    vectors = [blobs(), 2 * blobs()[::2]]
    growing = GrowingMixtures(Bags.of(vectors, 2), GmdSettings(pooling=pooling))
    for _ in range(3):
        growing.split(8)
        values = []
        for _ in range(6):
            growing.reestimate()
            pairs = zip(growing.classes, vectors, strict=True)
            values.append(sum(log_densities(g, x).max(1).sum() for g, x in pairs))
        assert np.diff(values).min() > -1e-2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_soft_reestimation_is_one_step_of_scikit_learn():
    growing = GrowingMixtures(Bags.single(blobs()), GmdSettings(pooling="none", epsilon=0.05))
    growing.split(2)
    (before,) = growing.classes
    starts = {"weights_init": before.weights, "means_init": before.means}
    peer = GaussianMixture(
        2, covariance_type="diag", max_iter=1, precisions_init=1 / before.variances, **starts
    )
    peer.fit(blobs().astype(float))
    growing.reestimate(soft=True)
    np.testing.assert_allclose(growing.classes[0].means, peer.means_, atol=1e-3)
    np.testing.assert_allclose(growing.classes[0].variances, peer.covariances_, rtol=1e-3)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("split", ["all", "largest"])
def test_classes_that_share_no_variances_grow_together_as_they_would_alone(soft, split):
    """The first is cut into several chunks, and the last has too few patches to be split."""
    classes = [np.tile(blobs(), (5, 1)), 2 * blobs()[::3] + 5, blobs()[:6]]
    settings = GmdSettings(pooling="none", split=split, least_variance=0.01, epsilon=0.05)

    def grown(vectors):
        growing = GrowingMixtures(Bags.of(vectors, 2), settings)
        for _ in range(2):
            growing.split(3)
            growing.reestimate(soft=soft)
        return growing.classes

    assert [len(g) for g in grown(classes)] == [3, 3, 1]
    for together, vectors in zip(grown(classes), classes, strict=True):
        for name, alone in vars(grown([vectors])[0]).items():
            np.testing.assert_allclose(getattr(together, name), alone, rtol=5e-3, atol=5e-3)


def test_variances_survive_data_far_from_the_origin():
    x = blobs(offset=30_000)
    (single,) = GrowingMixtures(Bags.single(x.copy()), GmdSettings()).classes
    np.testing.assert_allclose(single.variances[0], x.astype(float).var(0), rtol=1e-4)


@pytest.mark.parametrize("disturb", ["variance", "mean", "constant"])
@pytest.mark.parametrize(
    ("split", "counts"), [("all", [2, 4, 5]), ("largest", [2, 3, 4]), ("variance", [2, 3, 4])]
)
def test_split_modes_add_the_stated_densities_and_children_share_their_parents_hue(
    disturb, split, counts
):
    growing = GrowingMixtures(
        Bags.single(blobs()), GmdSettings(pooling="none", split=split, disturb=disturb)
    )
    for count in counts:
        growing.split(5)
        growing.reestimate()
        (g,) = growing.classes
        assert len(g) == count
        stretches = g.lineage[np.argsort(g.lineage[:, 0])]
        assert (stretches[1:, 0] == stretches[:-1, 1]).all()
        assert (stretches[0, 0], stretches[-1, 1]) == (0, 1)


def test_constant_patches_and_classes_without_patches_convert_to_finite_parameters(reference):
    corpus = reference.clusters(images=4)
    matrices = [np.ones((30, 4)), np.ones((0, 4))] * 2
    learner = Learner(replace(corpus, bags=(Bags.of(matrices, 4),)), np.random.default_rng(0))
    for stage in (FitGmd(GmdSettings(pooling="none"), 4), Convert("diagonal")):
        list(stage.run(learner))
    assert np.isfinite(learner.model.scores(learner.corpus)).all()
