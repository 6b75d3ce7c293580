import numpy as np
import pytest

from llmm_core.measures.summary import measure
from llmm_core.wording import chance, decimal, percent


@pytest.mark.parametrize(
    ("fraction", "text"),
    [
        (None, "-"),
        (0, "0.0 %"),
        (1, "100.0 %"),
        (0.1234, "12.3 %"),
        (1 / 3000, "0.03 %"),
        (2999 / 3000, "99.97 %"),
        (1e-6, "0.0001 %"),
        (1e-12, "< 0.00001 %"),
        (1 - 1e-12, "> 99.99999 %"),
    ],
)
def test_percent(fraction, text):
    assert percent(fraction) == text


@pytest.mark.parametrize("images", [3, 199, 201, 1999, 2001, 3000, 20_001, 1_000_000])
def test_one_among_many_is_never_rounded_away(images):
    for share in (1 / images, 1 - 1 / images):
        assert 0 < float(decimal(share)) < 1
        for decimals in (0, 1):
            shown = float(percent(share, decimals).removesuffix(" %"))
            assert 0 < shown < 100 and shown == pytest.approx(100 * share, abs=0.51)


def test_a_probability_is_never_certainty():
    given = (0, 0.004, 0.005, 0.75, 0.995, 1)
    assert list(map(chance, given)) == ["< 1 %"] * 3 + ["75 %"] + ["> 99 %"] * 2


def test_the_ends_of_an_interval_are_not_rounded_away():
    truth = np.arange(3000) % 2
    scores = np.eye(2)[truth]
    scores[0] = 0, 1
    headline = measure(scores, truth, "ab").headline
    assert headline == "Error 0.03 % on 3,000 images (95 % interval 0.01 % to 0.2 %)."
