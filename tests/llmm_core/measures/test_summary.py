import json

import numpy as np
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics

from llmm_core.errors import InputError
from llmm_core.measures.calibration import expected_calibration_error
from llmm_core.measures.summary import measure, wilson_interval

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_classes_against_scikit_learn(classes):
    random = np.random.default_rng(0)
    truth = random.integers(0, len(classes), 200)
    scores = random.normal(size=(200, len(classes))) + np.eye(len(classes))[truth]
    answers, probabilities = scores.argmax(axis=1), softmax(scores, axis=1)
    result = measure(scores, truth[:, None], classes, "classes")
    assert result.error_rate == approx(1 - metrics.accuracy_score(truth, answers))
    assert result.balanced_error == approx(1 - metrics.balanced_accuracy_score(truth, answers))
    assert (result.confusion == metrics.confusion_matrix(truth, answers)).all()
    precision, recall, _, images = metrics.precision_recall_fscore_support(
        truth, answers, average=None
    )
    for at, entry in enumerate(result.per_class):
        area = metrics.roc_auc_score(truth == at, probabilities[:, at])
        assert (entry.precision, entry.recall, entry.images, entry.auc) == approx(
            (precision[at], recall[at], images[at], area)
        )
    assert result.ece == approx(expected_calibration_error(probabilities.max(1), answers == truth))
    assert ("eer" in result.as_json()) == (len(classes) == 2) and not result.caveats


def test_tags_leave_out_what_is_undecided():
    random = np.random.default_rng(0)
    truth = random.integers(-1, 2, (200, 3))
    truth[:, 2] = 0
    odds = random.normal(size=truth.shape) + truth
    result = measure(odds - (0.5, 0, 9), truth, "abc", "tags")
    pairs = [(truth[truth[:, at] >= 0, at], odds[truth[:, at] >= 0, at]) for at in (0, 1)]
    assert result.mean_auc == approx(np.mean([metrics.roc_auc_score(*pair) for pair in pairs]))
    assert result.per_class[1].average_precision == approx(
        metrics.average_precision_score(*pairs[1])
    )
    assert result.per_class[0].recall == approx(
        metrics.recall_score(pairs[0][0], pairs[0][1] > 0.5)
    )
    assert result.per_class[2].auc is None
    json.dumps(result.as_json(), allow_nan=False)


@pytest.mark.parametrize(("wrong", "images"), [(0, 1), (0, 40), (3, 40), (40, 40)])
def test_wilson_against_scipy(wrong, images):
    expected = binomtest(wrong, images).proportion_ci(method="wilson")
    assert wilson_interval(wrong / images, images) == approx(tuple(expected))


def test_saturated_probabilities_still_rank():
    scores = np.array([[0, 900], [0, 1000], [0, 1100], [-np.inf, 0]])
    result = measure(scores, np.array([[0], [0], [1], [1]]), "ab", "classes")
    assert (result.auc, result.eer, result.ece) == (1, 0, 0.5)


def test_always_answering_good_does_not_look_good():
    truth = np.array([0] * 95 + [1] * 5)[:, None]
    result = measure(np.tile([1.0, 0], (100, 1)), truth, ["good", "bad"], "classes")
    assert result.headline.startswith("Balanced error 50.0 %")
    assert (
        "looks too good" in " ".join(result.caveats)
        and "'bad' was recognised" in result.caveats[-1]
    )


def test_one_class_and_few_images():
    result = measure(np.array([[1.0, 0], [2, 0]]), np.zeros((2, 1), int), "ab", "classes")
    figures = json.loads(json.dumps(result.as_json(), allow_nan=False))
    assert (figures["error_rate"], figures["eer"], figures["auc"]) == (0, None, None)
    assert "are uncertain" in result.caveats[0] and "65.8 %" in result.headline


def test_no_images():
    with pytest.raises(InputError, match="no labelled images"):
        measure(np.empty((0, 2)), np.empty((0, 1), int), "ab", "classes")
