from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmm_core.features import spool
from llmm_core.features.bags import Bags

COUNTS = st.lists(st.integers(0, 40), min_size=1, max_size=8)


def numbered(counts):
    """Each patch is (its image + 1, its rank)."""
    matrices = [
        np.column_stack([np.full(count, n + 1), np.arange(count)]) for n, count in enumerate(counts)
    ]
    return replace(Bags.of(matrices, 2, "i1"), mirror=np.float32([-1, 1]))


@given(COUNTS, st.floats(0.01, 1), st.booleans())
def test_a_sample_takes_each_images_own_patches_and_mirrors_images_whole(counts, share, mirror):
    sample = numbered(counts).sample(share, np.random.default_rng(0), mirror)
    assert sample.counts.tolist() == np.ceil(np.multiply(counts, share)).tolist()
    for n, count in enumerate(counts):
        assert len(set(sample[n][:, 0])) <= 1
        assert set(sample[n][:, 0]) <= ({n + 1, -n - 1} if mirror else {n + 1})
        assert (sample[n][:, 1] < count).all()


def test_sampling_neither_changes_the_source_nor_favours_a_patch():
    bags, random = numbered([10]).floats(), np.random.default_rng(0)
    drawn = np.concatenate([bags.sample(0.3, random, mirror=True)[0] for _ in range(2000)])
    np.testing.assert_allclose(np.bincount(drawn[:, 1].astype(int)) / 2000, 0.3, atol=0.04)
    assert abs(drawn[:, 0].mean()) < 0.1
    assert (bags[0][:, 0] == 1).all()


@given(COUNTS, st.integers(1, 100))
def test_pooling_a_subset_takes_only_its_patches(counts, most):
    pooled = numbered(counts).subset(slice(None, None, 2)).pooled(most, np.random.default_rng(0))
    assert len(pooled) == min(most, sum(counts[::2]))
    assert all(image % 2 == 1 and rank < counts[int(image) - 1] for image, rank in pooled)


@pytest.mark.parametrize("limit", [0, 100, 10**6])
def test_bags_are_the_same_in_memory_and_mapped(monkeypatch, limit):
    monkeypatch.setattr(spool, "MOST_BYTES_IN_MEMORY", limit)
    matrices = [
        np.random.default_rng(count).random((count, 3), np.float32) for count in (0, 5, 9, 0, 2)
    ]
    bags = Bags.of(matrices, 3)
    assert all(np.array_equal(bags[n], matrix) for n, matrix in enumerate(matrices))
