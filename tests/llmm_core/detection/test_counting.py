"""At a model's own threshold, each class has as many boxes as objects on validation images."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core import changed, find, finish, open_data
from llmm_core.data.dataset import Box, Dataset, Splits
from llmm_core.detection.calibration import counting_scale
from llmm_core.detection.evaluation import BoxEvaluation
from llmm_core.detection.findings import Detection
from llmm_core.experiments.fitting import fit


def held_out(random, classes):
    """Each class has so many objects, a share of them missed, and its own lead over false boxes."""
    found, true = [], []
    for label, (objects, missed, lead) in classes.items():
        true += [Box(label, 20 * at, 0, 10, 10) for at in range(objects)]
        seen = range(int(missed * objects), objects)
        found += [Detection(label, random.normal(lead), 20 * at, 0, 10, 10) for at in seen]
        found += [Detection(label, score, 0, 50, 10, 10) for score in random.normal(0, 1, 300)]
    found.sort(key=lambda box: -box.score)
    return BoxEvaluation(Dataset((), tuple(classes), "tags"), tuple(classes), 0, [found], [true])


kinds = st.tuples(st.integers(1, 120), st.floats(0, 0.6), st.floats(1, 12))


@given(st.integers(0, 999), st.dictionaries(st.sampled_from("abc"), kinds, min_size=1))
def test_every_class_is_counted_rightly_however_hard_it_is(seed, classes):
    boxes = held_out(np.random.default_rng(seed), classes)
    factor, shifts, threshold = counting_scale(boxes)
    for (label, (objects, *_)), shift in zip(classes.items(), shifts, strict=True):
        assert (factor * boxes.ranking(label)[0] + shift >= threshold).sum() == objects


def test_a_class_that_is_never_found_is_not_made_up_of_false_boxes():
    classes = {"found": (50, 0, 4), "missed": (20, 1, 0), "absent": (0, 0, 0)}
    boxes = held_out(np.random.default_rng(0), classes)
    factor, shifts, threshold = counting_scale(boxes)
    for label, shift in zip(["missed", "absent"], shifts[1:], strict=True):
        assert (factor * boxes.ranking(label)[0] + shift < threshold).all()


def test_scores_stay_log_odds():
    boxes = held_out(np.random.default_rng(0), {"a": (300, 0, 2)})
    factor, (shift,), _ = counting_scale(boxes)
    # As many from N(2, 1) as from N(0, 1) have the log odds 2 · score − 2.
    assert (factor, shift) == pytest.approx((2, -2), abs=0.35)


def test_a_few_images_that_stand_for_many_come_from_all_over(scenes, quick_detector, monkeypatch):
    monkeypatch.setattr("llmm_core.detection.calibration.nodes_in", lambda tiles: 1)
    monkeypatch.setattr("llmm_core.detection.calibration._MOST_SEARCHED", 3)
    data = Splits(*(open_data(scenes / name).train for name in ("test.csv", "train.csv")))
    fitted = finish(fit(data, changed(quick_detector, {"rounds": 0})))
    searched = fitted.evaluations["validation"].data.files
    assert [data.validation.files.index(file) // 4 for file in searched] == [0, 1, 2]


def test_a_weak_detector_counts_its_validation_images_rightly(scenes, quick_detector):
    data = Splits(*(open_data(scenes / name).train for name in ("test.csv", "train.csv")))
    detector = finish(fit(data, changed(quick_detector, {"steps": 1, "rounds": 0}))).predictor
    counts = [find(detector, file).counts() for file in data.validation.files]
    assert [sum(own[label] for own in counts) for label in ("ring", "cross")] == [12, 12]
