import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.data.splits import assign_folds, hold_out

ROWS = st.lists(
    st.tuples(
        st.sets(st.sampled_from("abcd")),
        st.integers(0, 40),
        st.none() | st.sampled_from("pqr"),
    ),
    min_size=1,
    max_size=25,
)
TASKS = st.sampled_from(["classes", "tags"])


def drawn(scanned, rows, labelling):
    tags, pictures, groups = zip(*rows, strict=True)
    labels = [sorted(t) if labelling == "tags" else min(t, default="e") for t in tags]
    return scanned(labels, labelling=labelling, pictures=pictures, groups=groups)


def answers(dataset):
    return [set(column) for column in dataset.truth().T.tolist()]


def identities(dataset):
    return {key for s in dataset.samples for key in (s.facts.digest, s.group)} - {None}


@given(ROWS, TASKS, st.integers(2, 6))
def test_folds_leak_nothing_and_leave_every_answer(scanned, rows, labelling, folds):
    data = drawn(scanned, rows, labelling)
    fold = assign_folds(data, folds, 0)
    assert set(fold) <= set(range(-1, folds))
    for held in range(folds):
        train, test = (data.subset(np.flatnonzero(r)) for r in (fold != held, fold == held))
        assert answers(train) == answers(data)
        assert not identities(train) & identities(test)


@given(ROWS, TASKS)
def test_holding_out_leaks_nothing_and_leaves_every_answer(scanned, rows, labelling):
    data = drawn(scanned, rows, labelling)
    train, test = hold_out(data, 0)
    assert sorted(train.files + test.files) == sorted(data.files)
    assert answers(train) == answers(data)
    assert not identities(train) & identities(test)


def test_classes_are_spread_evenly_and_by_the_seed(scanned):
    data = scanned("a" * 95 + "b" * 5 + "c" * 12 + "d" * 3 + "e")
    fold, truth = assign_folds(data, 5, 0), data.truth()[:, 0]
    assert fold[-1] == -1
    assert all(np.ptp(np.bincount(fold[truth == c], minlength=5)) <= 1 for c in range(4))
    assert np.bincount(fold[:-1]).tolist() == [23] * 5
    assert (assign_folds(data, 5, 0) == fold).all() and (assign_folds(data, 5, 1) != fold).any()
    assert np.bincount(hold_out(data, 0)[1].truth()[:, 0]).tolist() == [19, 1, 2, 1]


def test_tags_are_spread_evenly(scanned):
    present = np.random.default_rng(0).random((300, 4)) < [0.02, 0.05, 0.3, 0.9]
    data = scanned([np.array(list("abcd"))[row].tolist() for row in present], labelling="tags")
    fold = assign_folds(data, 5, 0)
    counts = np.array([present[fold == held].sum(axis=0) for held in range(5)])
    assert np.ptp(counts, axis=0).max() <= 2 and np.ptp(np.bincount(fold)) <= 2


def test_two_images_a_class(scanned):
    train, test = hold_out(scanned("aabb"), 0)
    assert [s.label for s in train.samples] == [s.label for s in test.samples] == ["a", "b"]
    assert np.bincount(assign_folds(scanned("aabb"), 5, 0)).max() == 1
