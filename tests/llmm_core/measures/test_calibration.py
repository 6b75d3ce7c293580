import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from llmm_core.measures.calibration import coverage_curve, expected_calibration_error, reliability

CONFIDENCE = np.array([1.0, 0.92, 0.65, 0.65])
CORRECT = np.array([True, False, True, True])


def test_reliability_agrees_with_scikit_learn():
    confidence, luck = np.random.default_rng(0).random((2, 500))
    accuracy, stated = calibration_curve(
        luck < confidence, confidence, n_bins=10, strategy="uniform"
    )
    np.testing.assert_allclose(reliability(confidence, luck < confidence)[:2], (stated, accuracy))


def test_calibration_error_by_hand():
    assert expected_calibration_error(CONFIDENCE, CORRECT) == pytest.approx((0.46 + 0.35) / 2)
    assert expected_calibration_error(CONFIDENCE[:0], CORRECT[:0]) is None


def test_coverage_by_hand():
    expected = [0.25, 0.5, 1], [0, 0.5, 0.25], [1, 0.92, 0.65]
    np.testing.assert_allclose(coverage_curve(CONFIDENCE, CORRECT), expected)
