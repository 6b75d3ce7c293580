from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from llmm_core.labelling.suspects import rank_suspects


def test_wrong_labels_come_first_with_their_right_class(blobs):
    pile, truth = blobs([100] * 4, noise=0.7)
    labels = truth.copy()
    labels[:20] = np.where(truth[:20] == "a", "b", "a")
    ranked = rank_suspects(pile, [*labels[:-50], *[None] * 50]).ranked
    assert len(ranked) == 350 and {each.row for each in ranked[:20]} == set(range(20))
    assert all(each.suggested == truth[each.row] for each in ranked[:20])
    assert sum(each.score for each in ranked) == pytest.approx(20, abs=3)
    assert sum(each.score > 0.5 for each in rank_suspects(pile, truth).ranked) <= 1


def test_the_evidence_is_that_of_a_model_without_the_image(shape_pile):
    pile, truth = shape_pile
    labels = ["stripes", *truth[1:]]
    found = rank_suspects(pile, labels)
    targets = np.array(labels)[:, None] == np.array(found.classes)
    model = Ridge(3, fit_intercept=False).fit(pile.inputs[1:], 1.0 * targets[1:])
    crosses, _, stripes = model.predict(pile.inputs[:1])[0] @ found.mixing + found.offsets
    reason = found.reason(0)
    assert (found.ranked[0].row, reason.label, reason.rival) == (0, "crosses", "stripes")
    assert reason.heat.values.sum() + reason.bias == pytest.approx(crosses - stripes, rel=2e-4)
    assert 0 not in found.neighbours(0, 4) and truth[found.neighbours(0, 1)] == "crosses"


@pytest.mark.parametrize("sizes", [[1, 1], [2, 2], [30, 1], [4, 4, 4], [200, 6]])
def test_small_classes_are_ranked_without_false_certainty(blobs, sizes):
    pile, truth = blobs(sizes, noise=0.6)
    ranked = rank_suspects(pile, truth).ranked
    assert all(0 <= each.score <= 1 for each in ranked)
    assert min(sizes) == 1 or ranked[0].score < 0.5


@pytest.mark.parametrize("size", [5, 10])
def test_one_slip_among_few_images(blobs, size):
    pile, truth = blobs([size] * 3, noise=0.6)
    first = rank_suspects(pile, ["a" if truth[0] != "a" else "b", *truth[1:]]).ranked[0]
    assert (first.row, first.suggested) == (0, truth[0])


def test_copies_of_a_file_do_not_vouch_for_it(blobs):
    pile, truth = blobs([15, 15], noise=0.6)
    rows = [*range(30), *[0] * 12]
    pile = replace(pile, samples=[pile.samples[at] for at in rows], points=pile.points[rows])
    labels = [truth[at] if at else "ab".replace(truth[0], "") for at in rows]
    first = rank_suspects(pile, labels).ranked[:13]
    assert {(rows[each.row], each.suggested) for each in first} == {(0, truth[0])}
