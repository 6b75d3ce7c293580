from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from llmm_core import InputError, finish, open_data, train
from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.data.dataset import Dataset, Sample, Splits
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.comparing import compare
from llmm_core.experiments.data_changes import data_changes


def images(labels, groups=None, first=0):
    samples = (
        Sample(Path(f"{first + at}.png"), (label,), group=groups and groups[at])
        for at, label in enumerate(labels)
    )
    return Dataset(tuple(samples), tuple(sorted(set(labels))))


def answering(data, answers, **more):
    scores = np.array([[name == answer for name in data.classes] for answer in answers], float)
    return LabelEvaluation(data, data.classes, scores, **more)


def names(pairs):
    return [pair.sample.source.stem for pair in pairs]


def test_images_are_paired_whatever_their_order():
    data = images("aaaaaaaabb")
    first = answering(data, "bbbbbbbaba")
    second = answering(data, "aaaaaaabba").subset(range(9, -1, -1))
    comparison = compare(first, second)
    assert names(comparison.fixed) == list("6543210") and names(comparison.broken) == ["7"]
    assert comparison.p_value == pytest.approx(2 * 9 / 256)
    assert comparison.summary().endswith(
        "7 and breaks 1 of 10 images. That could be chance (p = 0.07)."
    )


def test_the_frames_of_a_recording_are_one_case():
    labels = "a" * 12 + "b"
    alone = compare(*(answering(images(labels), own) for own in ("b" * 13, labels)))
    assert alone.significant and "better by more than chance" in alone.summary()
    data = images(labels, ["one"] * 6 + ["two"] * 6 + [None])
    for first, second in ((data, images(labels)), (images(labels), data)):
        grouped = compare(answering(first, "b" * 13), answering(second, labels))
        assert grouped.p_value == pytest.approx(0.5) and "3 cases" in grouped.notes[0]


def test_what_is_not_alike_for_both_is_left_out_and_named():
    first = answering(images("aabbb"), "bbaaa", seen=[False, True, False, False, False])
    second = answering(images("ababb", first=1), "ababb")
    comparison = compare(first.without_seen(), second)
    assert names(comparison.pairs) == ["2", "4"]
    assert comparison.notes == (
        "Left out: 2 images that only one model was tested on.",
        "Left out: 1 image whose labels differ between the two.",
        "Left out: 1 image that a model learned from.",
    )
    with pytest.raises(InputError, match="not tested on any of the same images"):
        compare(first, answering(images("ab", first=50), "ab"))
    with pytest.raises(InputError, match="different jobs"):
        compare(first, replace(second, data=second.data.labelled_as("tags")))


def test_a_renamed_class_is_the_same_class():
    comparison = compare(answering(images("aabb"), "abbb"), answering(images("zzbb"), "zzbb"))
    assert names(comparison.fixed) == ["1"] and len(comparison.pairs) == 4 and not comparison.notes


def test_changes_to_the_data_are_told_in_words():
    before, after = images("aaabbb"), images("zbbbbzz", first=1)
    assert data_changes(
        Splits(before), Splits(after.subset(range(1, 7)), test=after.subset([0]))
    ) == [
        "2 images were added.",
        "1 image was removed.",
        "1 image was labelled differently.",
        "1 image was moved between training and testing.",
        "The class a is now called z.",
    ]


def test_stored_features_give_the_scores_of_new_ones(shapes, quick):
    model, test = train(shapes, quick), open_data(shapes).test
    again = finish(quick.task.evaluate_again(model, test, FeatureStore()))
    np.testing.assert_allclose(again.scores, model.evaluate(test).scores, atol=1e-3)
