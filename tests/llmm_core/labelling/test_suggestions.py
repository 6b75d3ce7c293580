import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from llmm_core import changed, finish, open_data, preset
from llmm_core.labelling.asking import Why, next_questions
from llmm_core.labelling.estimate import advice, checked_rows, estimate_wrong
from llmm_core.labelling.pile import describe_pile
from llmm_core.labelling.suggestions import learn_labels


def answered(pile, truth, count, at_once=10):
    """The suggestions after so many of their own questions, and the reasons for asking."""
    labels, reasons = [None] * len(pile), []
    for _ in range(count // at_once):
        for row, why in next_questions(learn_labels(pile, labels), at_once):
            assert labels[row] is None
            labels[row] = truth[row]
            reasons.append(why)
    return learn_labels(pile, labels), reasons


def wrong(found, truth):
    return (np.array(found.classes)[found.suggested] != truth) & (found.given < 0)


def test_its_questions_teach_more_than_as_many_random_labels(blobs):
    ours = theirs = 0
    for seed in range(3):
        pile, truth = blobs([100] * 6, noise=1.5, seed=seed)
        ours += wrong(answered(pile, truth, 50)[0], truth).sum()
        probe = LogisticRegression(C=10).fit(pile.points[:50], truth[:50])
        theirs += (probe.predict(pile.points[50:]) != truth[50:]).sum()
    assert ours < 0.9 * theirs


@pytest.mark.parametrize("at_once", [1, 10])
def test_typical_images_come_first_and_then_every_fifth_is_a_check(blobs, at_once):
    pile, truth = blobs([60] * 4, noise=1.5)
    found, reasons = answered(pile, truth, 60, at_once)
    typical = len(pile.grouping.members)
    assert reasons[0] is Why.TYPICAL and set(reasons[:typical]) <= {Why.TYPICAL, Why.NOVEL}
    assert reasons[-30:].count(Why.CHECK) == 6 and reasons[-30:].count(Why.UNSURE) > 15
    assert len(checked_rows(found, ())) >= reasons.count(Why.CHECK)


def test_a_rare_class_is_asked_for_and_not_swallowed(blobs):
    pile, truth = blobs([1500, 1400, 12], noise=0.6)
    found, _ = answered(pile, truth, 50)
    assert found.classes == ("a", "b", "c") and not wrong(found, truth).any()


def test_a_group_unlike_all_answers_is_asked_for_and_never_sure(blobs):
    pile, truth = blobs([100] * 3, noise=0.6)
    found = learn_labels(pile, [n if n != "c" and at < 60 else None for at, n in enumerate(truth)])
    assert not found.sure[truth == "c"].any() and found.sure[truth != "c"].mean() > 0.5
    assert ("c", Why.NOVEL) in [(truth[row], why) for row, why in next_questions(found, 2)]


def test_nothing_is_sure_if_the_labels_do_not_follow_the_looks(blobs):
    pile, _ = blobs([100] * 4, noise=0.6)
    truth = np.random.default_rng(1).choice(["x", "y"], len(pile))
    found, _ = answered(pile, truth, 80)
    estimate = estimate_wrong(found)
    assert not found.sure.any() and not estimate.can_stop
    assert estimate.low <= wrong(found, truth).sum() <= estimate.high


@pytest.mark.parametrize("confirm_pages", [False, True])
def test_the_interval_holds_the_true_number(blobs, confirm_pages):
    held = []
    for seed, noise in enumerate(np.linspace(1, 2.6, 20)):
        pile, truth = blobs([80] * 4, noise, seed)
        found, _ = answered(pile, truth, 80, 20)
        if confirm_pages:
            known = (found.given >= 0) | (found.confidence > np.median(found.confidence))
            found = learn_labels(pile, np.where(known, truth, None))
        estimate = estimate_wrong(found)
        assert estimate.high - estimate.low < 0.45 * estimate.remaining
        held.append(estimate.low <= wrong(found, truth).sum() <= estimate.high)
    assert sum(held) >= 18


def test_it_says_when_to_stop_but_not_without_checks(blobs):
    pile, truth = blobs([200] * 3, noise=0.6)
    chosen = learn_labels(pile, [name if at < 100 else None for at, name in enumerate(truth)])
    assert estimate_wrong(chosen) is None and "more answers" in advice(None)
    assert estimate_wrong(chosen, pile.keys[:10]).checks >= 10
    assert "You can stop" in advice(estimate_wrong(answered(pile, truth, 60)[0]))


@pytest.fixture
def token_pile(shapes, random_weights, tmp_path, monkeypatch):
    random_weights(tmp_path / "weights", registers=4)
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path / "weights"))
    data = open_data(shapes).test
    pile = finish(describe_pile(data.files, changed(preset("deep"), {"image.size": 56})))
    return pile, np.array([sample.label for sample in data.samples])


@pytest.mark.parametrize("which", ["shape_pile", "token_pile"])
def test_the_patches_add_up_to_what_decides(which, request):
    pile, truth = request.getfixturevalue(which)
    found = learn_labels(pile, [None if at % 2 else name for at, name in enumerate(truth)])
    for row in (1, 7, 13):
        reason, scores = found.reason(row), pile.inputs[row] @ found.weights
        assert [reason.label, reason.rival] == [found.classes[at] for at in np.argsort(-scores)[:2]]
        assert reason.heat.values.sum() + reason.bias == pytest.approx(reason.lead, abs=2e-3)
        assert reason.lead > 0
