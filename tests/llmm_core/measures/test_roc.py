import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn import metrics

from llmm_core.measures import roc


@given(st.lists(st.tuples(st.integers(-4, 4), st.booleans())))
def test_against_scikit_learn_with_ties(rows):
    scores, positive = map(np.array, zip(*rows, (0, True), (1, False), strict=True))
    fpr, tpr, thresholds = metrics.roc_curve(positive, scores, drop_intermediate=False)
    np.testing.assert_allclose(roc.roc_curve(scores, positive), (fpr, tpr, thresholds))
    precision, recall, cuts = metrics.precision_recall_curve(positive, scores)
    expected = precision[-2::-1], recall[-2::-1], cuts[::-1]
    np.testing.assert_allclose(roc.precision_recall(scores, positive), expected)
    assert roc.auc(scores, positive) == pytest.approx(metrics.roc_auc_score(positive, scores))
    assert roc.average_precision(scores, positive) == pytest.approx(
        metrics.average_precision_score(positive, scores)
    )
    crossing = brentq(lambda x: 1 - x - np.interp(x, fpr, tpr), -1e-9, 1 + 1e-9)
    assert roc.eer(scores, positive) == pytest.approx(crossing, abs=1e-6)


def test_the_equal_error_rate_ignores_the_ratio_of_the_classes():
    negatives, positives = (norm.ppf((np.arange(n) + 0.5) / n) for n in (9000, 1000))
    scores = np.concatenate([negatives, positives + 2])
    assert roc.eer(scores, np.arange(10_000) >= 9000) == pytest.approx(norm.cdf(-1), abs=1e-3)


@pytest.mark.parametrize("positive", [[], [False, False], [True, True]])
def test_one_class_has_no_curve(positive):
    scores, positive = np.arange(len(positive)), np.array(positive, bool)
    assert roc.auc(scores, positive) is None and roc.eer(scores, positive) is None


def test_objects_that_were_never_found_lower_the_average_precision():
    found = np.array([True, False, True])
    assert roc.average_precision([3, 2, 1], found, 4) == pytest.approx((1 + 2 / 3) / 4)
    assert roc.average_precision(np.empty(0), found[:0], 4) == 0
