import pytest

from llmm_core.data.dataset import Box, Dataset
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.detection.findings import Detection
from llmm_core.detection.matching import IGNORED, RIGHT, WRONG, judge

TRUE = [Box("a", 0, 0, 10, 10), Box("a", 50, 0, 10, 10), Box("a", 90, 0, 10, 10, difficult=True)]
FOUND = [
    Detection("a", 5, 1, 0, 10, 10),
    Detection("a", 4, 0, 0, 10, 10),  # the same object again
    Detection("a", 3, 90, 0, 10, 10),
    Detection("b", 2, 50, 0, 10, 10),  # another class
    Detection("a", 1, 54, 0, 10, 10),  # 6/14 of overlap
    Detection("a", -1, 50, 0, 10, 20),  # exactly a half
]


def test_each_object_is_found_once():
    assert judge(FOUND, TRUE).tolist() == [RIGHT, WRONG, IGNORED, WRONG, WRONG, RIGHT]


def test_measures_worked_by_hand():
    missed = [Box("a", 0, 0, 5, 5)]
    evaluation = BoxEvaluation(Dataset((), ()), ("a", "b"), 0.0, [FOUND, []], [TRUE, missed])
    precision = (1 + 2 / 4) / 3
    assert evaluation.measures("a") == pytest.approx((3, precision, 1 / 3, 3, 1 / 3, 1 / 3))
    assert evaluation.measures("b") == (0, None, None, 1, 0, None)
    assert evaluation.mean_average_precision == pytest.approx(precision)
    assert (evaluation.precision_at(0.5, "a"), evaluation.precision_at(0.9, "a")) == (0.5, None)
    assert evaluation.as_json()["classes"]["a"]["curve"]["precision"] == [1, 0.5]


def test_finding_nothing_scores_nothing():
    assert BoxEvaluation(Dataset((), ()), ("a",), 0.0, [[]], [TRUE]).measures() == (
        2,
        0,
        0,
        0,
        None,
        0,
    )
