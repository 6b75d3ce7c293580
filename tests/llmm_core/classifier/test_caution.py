import numpy as np
from scipy.special import softmax

from llmm_core.classifier.calibration import Calibration


def drawn(random, images):
    """Scores of two classes that are wrong a third of the time."""
    truth = np.arange(images) % 2
    return (random.normal(size=(images, 2)) + 0.6 * np.eye(2)[truth])[..., None], truth[:, None]


def calibrations(grouped, truth):
    plain = Calibration.fit(grouped, truth, np.zeros((1, 2)), False)
    return plain, plain.cautious(grouped)


def test_a_lucky_handful_of_images_promises_little():
    random, wrong_and_ok = np.random.default_rng(0), []
    new, truth = drawn(random, 2000)
    for _ in range(60):
        plain, cautious = (softmax(each.apply(new), 1) for each in calibrations(*drawn(random, 20)))
        assert (plain.argmax(1) == cautious.argmax(1)).all()
        wrong = plain.argmax(1) != truth[:, 0]
        wrong_and_ok.append([(wrong & (p.max(1) >= 0.7)).mean() for p in (plain, cautious)])
    before, after = np.mean(wrong_and_ok, 0)
    assert after < before / 2


def test_many_images_need_no_caution():
    plain, cautious = calibrations(*drawn(np.random.default_rng(0), 2000))
    assert 0.97 < cautious.factors[0] / plain.factors[0] < 1
